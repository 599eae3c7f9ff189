package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// checksum is a SHA-256 or SHA-512 digest, told apart by length. Empty accepts anything.
type checksum []byte

func parseChecksum(text string) (checksum, error) {
	if text = strings.ToLower(strings.TrimSpace(text)); text == "" {
		return nil, nil
	}
	for prefix, size := range map[string]int{"sha256:": sha256.Size, "sha512:": sha512.Size} {
		if digest, err := hex.DecodeString(strings.TrimPrefix(text, prefix)); err == nil && len(digest) == size {
			return digest, nil
		}
	}
	return nil, invalid("checksum must be sha256: and 64 hex digits, or sha512: and 128")
}

func (c checksum) verify(name string, data []byte) error {
	if len(c) == 0 {
		return nil
	}
	algorithm, hash := "sha256", sha256.New()
	if len(c) == sha512.Size {
		algorithm, hash = "sha512", sha512.New()
	}
	hash.Write(data)
	if actual := hash.Sum(nil); !bytes.Equal(actual, c) {
		return fault.Permanent(fault.DownloadFailed, "%s has the checksum %s:%x, not the one given; if its new content is right, change checksum", name, algorithm, actual)
	}
	return nil
}

func (s Source) download(ctx context.Context) (Content, error) {
	options := download.Options{Headers: s.headers}
	if s.authority != "" {
		authorities := x509.NewCertPool()
		if !authorities.AppendCertsFromPEM([]byte(s.authority)) {
			return Content{}, invalid("ca_cert of %s must hold a certificate in PEM, not a file's name", s)
		}
		transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: authorities, MinVersion: tls.VersionTLS12}}
		defer transport.CloseIdleConnections()
		options.Transport = transport
	}
	data, err := download.Get(ctx, s.location, options)
	if err != nil {
		return Content{}, err
	}
	text, err := yamltext.Text(data)
	if err == nil && bytes.HasPrefix(bytes.TrimSpace(text), []byte("<")) {
		return Content{}, fault.Permanent(fault.DownloadFailed, "%s answers with a web page, not a manifest; give the URL of the raw file, and check whether it needs a login", s)
	}
	if mismatch := s.checksum.verify(s.String(), data); mismatch != nil {
		return Content{}, mismatch
	}
	if err != nil {
		return Content{}, fmt.Errorf("%s: %w", s, err)
	}
	return Content{Texts: []Text{{s.String(), data}}}, nil
}
