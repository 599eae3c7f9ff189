package render

import (
	"context"
	"fmt"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/jinja"
	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// CheckSyntax reports a Jinja template that no variables could render. It also
// says whether the source is a template at all, for the given engine.
func CheckSyntax(ctx context.Context, name string, source []byte, engine string) (isTemplate bool, err error) {
	text, err := yamltext.Text(source)
	if err != nil {
		return false, fmt.Errorf("%s: %w", name, err)
	}
	isTemplate = engine != "none" && hasTags(text)
	if isTemplate && (engine == "" || engine == "jinja") {
		_, err = session.Run(ctx, name, string(text), session.Host{}, func(s *session.Session) string {
			jinja.Parse(s, string(text))
			return ""
		})
	}
	return isTemplate, err
}
