package auth

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

const (
	pemFence     = "-----"
	maxPathBytes = 1024
)

// asPEM accepts PEM or base64 of it, and mends the line breaks that secret
// stores and YAML folding turn into backslash-n or spaces. The result is
// canonical, so that one CA has one hash. It is nil for anything else.
func asPEM(data []byte) []byte {
	clean, err := yamltext.Text(data)
	if err != nil {
		return nil
	}
	text := strings.NewReplacer(`\n`, "\n", `\r`, "").Replace(string(clean))
	if decoded, ok := decodeBase64(text); ok {
		text = string(decoded)
	}
	var mended []byte
	parts := strings.Split(text, pemFence)
	for i := 0; i+2 < len(parts); i++ {
		if label, ok := strings.CutPrefix(parts[i], "BEGIN "); ok && parts[i+2] == "END "+label {
			body, ok := decodeBase64(parts[i+1])
			if !ok {
				return nil
			}
			mended = append(mended, pem.EncodeToMemory(&pem.Block{Type: label, Bytes: body})...)
		}
	}
	return mended
}

func decodeBase64(text string) ([]byte, bool) {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(text), ""), "="))
	return decoded, err == nil
}

// pemSource is a setting that holds PEM, base64 PEM or a path.
type pemSource struct {
	property
	read readFile
}

// load tells secret each form of the value that it meets.
func (s pemSource) load(ctx context.Context, secret func(...string)) ([]byte, error) {
	text, err := s.text()
	if err != nil || text == "" {
		return nil, err
	}
	secret(text)
	data := asPEM([]byte(text))
	if data == nil {
		if len(text) > maxPathBytes || strings.Contains(text, pemFence) || strings.Contains(text, "\n") {
			return nil, s.invalid("is not whole, unencrypted PEM, nor base64 of that, nor a path")
		}
		content, err := s.read(ctx, text)
		if fault.Is(err, fault.FileNotFound) {
			return nil, s.invalid("is not PEM or base64 PEM, and as a path: %w", err)
		} else if err != nil {
			return nil, s.unreadable(err)
		}
		if data = asPEM(content); data == nil {
			return nil, s.invalid("the file holds no whole, unencrypted PEM")
		}
	}
	secret(string(data))
	return data, nil
}

func notSecret(...string) {}

func loadCA(ctx context.Context, source pemSource) ([]byte, error) {
	data, err := source.load(ctx, notSecret)
	if err != nil || data == nil {
		return nil, err
	}
	// As in kubectl, a bundle may also hold certificates that Go cannot parse.
	if !x509.NewCertPool().AppendCertsFromPEM(data) {
		return nil, source.invalid("holds no valid certificate")
	}
	return data, nil
}

func (c *connection) loadClientCertificate(ctx context.Context, config *rest.Config, certificate, key pemSource) (err error) {
	if config.KeyData, err = key.load(ctx, c.host.Secret); err != nil {
		return err
	}
	if config.CertData, err = certificate.load(ctx, notSecret); err != nil {
		return err
	}
	if config.KeyData == nil && strings.Contains(string(config.CertData), "PRIVATE KEY"+pemFence) {
		config.KeyData = config.CertData
		c.host.Secret(string(config.KeyData))
	}
	switch {
	case config.CertData == nil && config.KeyData == nil:
		return nil
	case config.CertData == nil:
		return certificate.invalid("is missing; a client key needs its certificate")
	case config.KeyData == nil:
		return key.invalid("is missing; a client certificate needs its key")
	}
	if _, err := tls.X509KeyPair(config.CertData, config.KeyData); err != nil {
		return certificate.invalid("does not form a pair with %s: %w", key.name, err)
	}
	return nil
}
