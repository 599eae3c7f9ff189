package programs

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	etcdVersion  = "v3.5.21"
	maxTextBytes = 1 << 20
	maxFileBytes = 1 << 30
)

// download fetches the official builds, and checks each against its published SHA-256.
func (f Finder) download(ctx context.Context, release, prefix string) error {
	if runtime.GOOS != "linux" {
		return errors.New("the Kubernetes project builds its servers only for Linux")
	}
	if strings.Count(release, ".") == 1 {
		latest, err := fetchText(ctx, f.KubernetesURL+"/stable-"+release+".txt")
		if err != nil {
			return err
		}
		release = strings.TrimPrefix(strings.TrimSpace(latest), "v")
	}
	bin := filepath.Join(prefix, "bin")
	if err := os.MkdirAll(bin, 0o700); err != nil {
		return err
	}
	for _, name := range []string{APIServer, ControllerManager, Scheduler, Kubectl} {
		url := fmt.Sprintf("%s/v%s/bin/linux/%s/%s", f.KubernetesURL, release, runtime.GOARCH, name)
		if err := fetchVerified(ctx, url, url+".sha256", filepath.Join(bin, name)); err != nil {
			return err
		}
	}
	folder := fmt.Sprintf("etcd-%s-linux-%s", etcdVersion, runtime.GOARCH)
	root, archive := f.EtcdURL+"/"+etcdVersion, filepath.Join(prefix, "etcd.tar.gz")
	if err := fetchVerified(ctx, root+"/"+folder+".tar.gz", root+"/SHA256SUMS", archive); err != nil {
		return err
	}
	if err := extract(archive, folder+"/"+Etcd, filepath.Join(bin, Etcd)); err != nil {
		return fmt.Errorf("unpack etcd: %w", err)
	}
	return os.Remove(archive)
}

func fetchVerified(ctx context.Context, url, sumsURL, target string) error {
	sums, err := fetchText(ctx, sumsURL)
	if err != nil {
		return err
	}
	published := checksumOf(path.Base(url), sums)
	if published == "" {
		return fmt.Errorf("%s has no checksum for %s", sumsURL, path.Base(url))
	}
	body, err := fetch(ctx, url)
	if err != nil {
		return err
	}
	defer body.Close()
	hash := sha256.New()
	if err := save(io.TeeReader(body, hash), target); err != nil {
		return fmt.Errorf("download %s: %w", url, err)
	}
	if actual := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(actual, published) {
		return fmt.Errorf("%s has the checksum %s, not the published %s", url, actual, published)
	}
	return nil
}

// checksumOf reads a bare checksum, or the output of sha256sum.
func checksumOf(name, sums string) string {
	for line := range strings.Lines(sums) {
		fields := strings.Fields(line)
		if len(fields) == 1 || len(fields) == 2 && strings.TrimPrefix(fields[1], "*") == name {
			return fields[0]
		}
	}
	return ""
}

func fetch(ctx context.Context, url string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("%s: %s", url, response.Status), response.Body.Close())
	}
	return response.Body, nil
}

func fetchText(ctx context.Context, url string) (string, error) {
	body, err := fetch(ctx, url)
	if err != nil {
		return "", err
	}
	defer body.Close()
	text, err := io.ReadAll(io.LimitReader(body, maxTextBytes))
	if err != nil {
		return "", fmt.Errorf("download %s: %w", url, err)
	}
	return string(text), nil
}

func save(content io.Reader, target string) error {
	file, err := os.OpenFile(target, os.O_CREATE|os.O_WRONLY|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, io.LimitReader(content, maxFileBytes+1))
	if size > maxFileBytes {
		err = errors.New("it is larger than 1 GiB")
	}
	return errors.Join(err, file.Close())
}

// extract saves one member of a .tar.gz; no name in the archive becomes a path.
func extract(archive, member, target string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	for members := tar.NewReader(unzipped); ; {
		header, err := members.Next()
		if err != nil {
			return fmt.Errorf("look for %s: %w", member, err)
		}
		if path.Clean(header.Name) == member {
			return save(members, target)
		}
	}
}
