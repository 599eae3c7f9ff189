// Package render fills in a manifest's template, written for Jinja or pongo2.
package render

import (
	"bytes"
	"context"
	"fmt"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest/render/jinja"
	"github.com/cfy-kube/cfy-kube/internal/manifest/render/pongo"
	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// Options says how to render one file.
type Options struct {
	// Engine is "jinja" (also ""), "pongo2" or "none".
	Engine string
	// Variables are the template's names. Render never changes them.
	Variables *ordered.Map
	// Strict makes printing an undefined variable an error, not a warning.
	Strict bool
	// Include reads another file, by its path from the blueprint's root. It is
	// the only way in which a template reads anything. It reports a missing
	// file as fault.FileNotFound or fs.ErrNotExist.
	Include func(path string) ([]byte, error)
	// Warn receives each warning once.
	Warn func(message string)
}

// Render returns the text that the template in source stands for. The name
// appears in errors and warnings.
func Render(ctx context.Context, name string, source []byte, options Options) ([]byte, error) {
	var engine func(*session.Session, string, *ordered.Map) string
	switch options.Engine {
	case "", "jinja":
		engine = jinja.Render
	case "pongo2":
		engine = pongo.Render
	case "none":
	default:
		return nil, fault.Permanent(fault.InvalidProperty, "template_engine is %q; use jinja, pongo2 or none", options.Engine)
	}
	text, err := yamltext.Text(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if engine == nil || !hasTags(text) {
		return text, nil
	}
	template := string(text)
	host := session.Host{Strict: options.Strict, Include: options.Include, Warn: options.Warn}
	rendered, err := session.Run(ctx, name, template, host, func(s *session.Session) string {
		return engine(s, template, options.Variables)
	})
	if err != nil {
		return nil, err
	}
	return []byte(rendered), nil
}

func hasTags(text []byte) bool {
	return bytes.Contains(text, []byte("{{")) || bytes.Contains(text, []byte("{%")) || bytes.Contains(text, []byte("{#"))
}
