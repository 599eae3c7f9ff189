package blueprint

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/manifest/render"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// checkManifest renders a template only if all that it can read is known, and otherwise checks its syntax.
func (l *loader) checkManifest(ctx context.Context, file resource, data []byte) {
	if holdsUnknown(file.settings.Get("template_engine")) {
		return
	}
	engine := file.settings.Text("template_engine")
	isTemplate, err := render.CheckSyntax(ctx, file.path, data, engine)
	if err != nil {
		l.reportInFile(file, data, err)
		return
	}
	open := isTemplate && (holdsUnknown(file.settings) || readsContext(data))
	if open {
		return
	}
	var warnings []string
	options := render.Options{
		Engine: engine,
		Strict: file.settings.Get("strict_variables") == true,
		Warn:   func(message string) { warnings = append(warnings, message) },
		Include: func(path string) ([]byte, error) {
			included, err := manifest.ReadFile(l.blueprint.Dir, path)
			open = open || readsContext(included)
			return included, err
		},
	}
	if isTemplate {
		options.Variables = file.settings.Child("template_variables")
	}
	rendered, err := render.Render(ctx, file.path, data, options)
	if open {
		return
	}
	for _, warning := range warnings {
		l.warnings.Add(file.at, "node %q: %s", file.node.ID, warning)
	}
	if err != nil {
		l.reportInFile(file, data, err)
		return
	}
	for _, err := range manifestFaults(file, rendered) {
		if isTemplate {
			// Its lines are not the file's.
			l.problems.Add(file.at, "node %q: once rendered, %v", file.node.ID, err)
		} else {
			l.reportInFile(file, data, err)
		}
	}
}

func readsContext(template []byte) bool {
	text, _ := yamltext.Text(template)
	return bytes.Contains(text, []byte("ctx"))
}

func manifestFaults(file resource, text []byte) []error {
	documents, err := manifest.Decode(file.path, text)
	if err != nil {
		return []error{err}
	}
	if known, err := rehearseOverrides(file, documents); err != nil {
		return []error{err}
	} else if !known {
		return nil
	}
	for _, operation := range file.node.Operations {
		if operation.Inputs.Get("definitions_additions") != nil {
			return nil
		}
	}
	if allowed := file.node.Properties.Get("allow_empty"); len(documents) == 0 && !file.inFolder && (allowed == nil || allowed == false) && file.node.is("FileDefinedResource") {
		return []error{errors.New(file.path + ": the file holds no object; add one, or set allow_empty")}
	}
	var faults []error
	for _, document := range documents {
		if err := manifest.Normalize(document); err != nil {
			faults = append(faults, err)
		}
	}
	return faults
}

// reportInFile places an error at the line of the resource file that it starts with, if any.
func (l *loader) reportInFile(file resource, data []byte, err error) {
	place, message, _ := strings.Cut(strings.TrimPrefix(err.Error(), file.path), ": ")
	line, notPlaced := strconv.Atoi(strings.TrimPrefix(strings.TrimPrefix(place, ":"), ", line "))
	if notPlaced != nil {
		l.problems.Add(file.at, "node %q: %v", file.node.ID, err)
		return
	}
	name := filepath.Join(l.shownDir, filepath.FromSlash(file.path))
	l.texts[name] = data
	l.problems.AddAt(name, line, message)
}
