// Command dist builds what a release ships: an archive for each platform, the
// bundles that a Cloudify manager takes as plugins, and their checksums.
// Run it from the repository's root.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
)

func main() {
	r := release{log: os.Stderr}
	flag.StringVar(&r.version, "version", "dev", "the version that the executables report")
	flag.StringVar(&r.outputDir, "o", "dist", "the output folder")
	platforms := flag.String("platforms", "", "`GOOS/GOARCH` pairs, separated by spaces or commas (default all)")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := r.build(ctx, *platforms)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

// release is one run of the command.
type release struct {
	version   string
	outputDir string
	log       io.Writer
}

func (r release) build(ctx context.Context, platformList string) error {
	if !regexp.MustCompile(`^[\w.+-]+$`).MatchString(r.version) {
		return fmt.Errorf("the version %q goes into file names: use only letters, digits and . _ + -", r.version)
	}
	selected, err := selectPlatforms(platformList)
	if err != nil {
		return err
	}
	sums := file{name: "SHA256SUMS"}
	for _, target := range selected {
		executables, err := compile(ctx, target, r.version, r.log)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		packed, err := pack(os.DirFS("."), r.version, target, executables)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		for _, f := range packed {
			if err := r.write(f); err != nil {
				return err
			}
			sums.data = fmt.Appendf(sums.data, "%x  %s\n", sha256.Sum256(f.data), f.name)
		}
	}
	return r.write(sums)
}

// pack returns a platform's archive and, if a manager runs there, its bundles.
func pack(repository fs.FS, version string, target platform, executables []file) ([]file, error) {
	archive, err := userArchive(repository, version, target, executables)
	if err != nil {
		return nil, err
	}
	packed := []file{archive}
	if target.wheelTag == "" {
		return packed, nil
	}
	for _, p := range plugins {
		upload, err := bundle(repository, p, target, executables)
		if err != nil {
			return nil, err
		}
		packed = append(packed, upload)
	}
	return packed, nil
}

// write renames the file into place, so that an interrupted run leaves no half of one to upload.
func (r release) write(f file) error {
	if err := os.MkdirAll(r.outputDir, 0o755); err != nil {
		return err
	}
	path := filepath.Join(r.outputDir, f.name)
	partial := fmt.Sprintf("%s.%d.partial", path, os.Getpid())
	if err := os.WriteFile(partial, f.data, f.mode()); err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	if err := os.Rename(partial, path); err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	_, err := fmt.Fprintln(r.log, path)
	return err
}
