package auth

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/client-go/rest"
)

func (c *connection) fromBlueprintFile(ctx context.Context, source property) (*rest.Config, error) {
	return c.fromFile(ctx, source, c.host.readBlueprintFile, c.host.blueprintOrigin)
}

func (c *connection) fromManagerFile(ctx context.Context, source property) (*rest.Config, error) {
	read := func(_ context.Context, name string) ([]byte, error) { return c.host.readHostFile(name) }
	return c.fromFile(ctx, source, read, c.host.hostOrigin)
}

func (c *connection) fromFile(ctx context.Context, source property, read readFile, beside func(string) origin) (*rest.Config, error) {
	name, err := source.text()
	if err != nil {
		return nil, err
	}
	if len(name) > maxPathBytes || strings.Contains(name, "{") || isKubeconfigText(name) {
		return nil, source.invalid("must be a path; a kubeconfig's text belongs in file_content")
	}
	source.name = fmt.Sprintf("%s (%s)", source.name, name)
	data, err := read(ctx, name)
	if err != nil {
		return nil, source.unreadable(err)
	}
	return c.fromOrigin(ctx, source, data, beside(name))
}

// isKubeconfigText finds content where a path belongs, which an error about the file would quote.
func isKubeconfigText(value string) bool {
	if data, ok := decodeBase64(value); ok && bytes.Contains(data, []byte("clusters")) {
		return true
	}
	return strings.Contains(strings.TrimSpace(value), "\n") || strings.Contains(value, "clusters: ") || strings.Contains(value, `"clusters"`)
}

// fromContent takes a kubeconfig as a map, as text, or as base64 of the text.
func (c *connection) fromContent(ctx context.Context, source property) (*rest.Config, error) {
	var data []byte
	switch content := source.value.(type) {
	case string:
		var ok bool
		if data, ok = decodeBase64(content); !ok || !bytes.Contains(data, []byte("clusters")) {
			data = []byte(content)
		}
	case map[string]any:
		var err error
		if data, err = json.Marshal(content); err != nil {
			return nil, source.invalid("is not plain JSON data")
		}
	default:
		return nil, source.invalid("must be a kubeconfig, as text or as a map")
	}
	return c.fromData(ctx, source, data, c.host.readAnywhere)
}

func (c *connection) fromData(ctx context.Context, source property, data []byte, read readFile) (*rest.Config, error) {
	return c.fromOrigin(ctx, source, data, origin{read: read})
}

func (c *connection) fromOrigin(ctx context.Context, source property, data []byte, from origin) (*rest.Config, error) {
	config := newKubeconfig()
	if err := config.add(c.host, source, data, from); err != nil {
		return nil, err
	}
	return c.fromKubeconfig(ctx, source, config)
}
