package render

import (
	"context"

	"github.com/flosch/pongo2/v6"
	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

func renderJinja(_ context.Context, name, text string, options Options) (string, error) {
	environment := &exec.Environment{Context: builtins.GlobalFunctions, Filters: builtins.Filters, Tests: builtins.Tests, ControlStructures: builtins.ControlStructures, Methods: builtins.Methods}
	template, err := exec.NewTemplate("/t", config.New(), loaders.MustNewMemoryLoader(map[string]string{"/t": text}), environment)
	if err == nil {
		variables, _ := ordered.Plain(options.Variables).(map[string]any)
		if text, err = template.ExecuteToString(exec.NewContext(variables)); err == nil {
			return text, nil
		}
	}
	return "", fault.Permanent(fault.InvalidTemplate, "%s: not a valid template", name)
}

func renderPongo(_ context.Context, name, text string, options Options) (string, error) {
	set := pongo2.NewSet(name, pongo2.DefaultLoader)
	for _, tag := range []string{"ssi", "include", "import", "extends"} {
		if err := set.BanTag(tag); err != nil {
			return "", err
		}
	}
	template, err := set.FromString("{% autoescape off %}" + text + "{% endautoescape %}")
	if err == nil {
		variables, _ := ordered.Plain(options.Variables).(map[string]any)
		if text, err = template.Execute(variables); err == nil {
			return text, nil
		}
	}
	return "", fault.Permanent(fault.InvalidTemplate, "%s: not a valid template", name)
}
