// Command dist builds what a release ships: for each platform, the bundles that
// a Cloudify manager takes as plugins. Run it from the repository's root.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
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
	selected, err := selectPlatforms(platformList)
	if err != nil {
		return err
	}
	for _, target := range selected {
		if err := r.buildPlatform(ctx, target); err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
	}
	return nil
}

func (r release) buildPlatform(ctx context.Context, target platform) error {
	executables, err := compile(ctx, target, r.version, r.log)
	if err != nil {
		return err
	}
	for _, p := range plugins {
		archive, err := bundle(os.DirFS("."), p, target, executables)
		if err != nil {
			return err
		}
		if err := r.write(archive); err != nil {
			return err
		}
	}
	return nil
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
