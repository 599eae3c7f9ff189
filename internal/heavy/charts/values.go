package charts

import (
	"context"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/internal/resource"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// Values merges a release's values. Helm's own errors quote values, so none is passed on.
func Values(ctx context.Context, given release.Values, files resource.Files) (map[string]any, error) {
	values := map[string]any{}
	for _, location := range given.Files {
		documents, err := readValuesFile(ctx, location, files)
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			values = loader.MergeMaps(values, document)
		}
	}
	for _, each := range given.Maps {
		values = loader.MergeMaps(values, field.Copy(each))
	}
	for _, name := range release.SetFlags() {
		for _, flag := range given.Flags {
			if flag.Name != name {
				continue
			}
			var err error
			if values, err = applyFlag(ctx, values, flag, files); err != nil {
				return nil, err
			}
		}
		if name == "set" {
			if err := applySettings(values, given.Settings); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

func readValuesFile(ctx context.Context, location string, files resource.Files) (documents []map[string]any, err error) {
	var content []byte
	if download.IsURL(location) {
		content, err = download.Get(ctx, location, download.Options{})
		location = download.Shown(location)
	} else {
		content, err = files.Read(ctx, location)
	}
	if err != nil {
		return nil, fmt.Errorf("values file: %w", err)
	}
	nodes, err := yamltext.Documents(location, content)
	if err != nil {
		return nil, invalid("values file %w", err)
	}
	for _, node := range nodes {
		value, _, err := yamltext.Manifest(location, node)
		if err != nil {
			return nil, invalid("values file %w", err)
		}
		document, isMap := withFloats(ordered.Plain(value)).(map[string]any)
		if !isMap {
			return nil, invalid("values file %s:%d: it must hold a map, not %s", location, node.Line, ordered.Describe(value))
		}
		documents = append(documents, document)
	}
	return documents, nil
}

// withFloats makes a file's numbers floats, which charts expect of Helm, unless that would change them.
func withFloats(value any) any {
	const exact = 1 << 53
	switch value := value.(type) {
	case int64:
		if -exact <= value && value <= exact {
			return float64(value)
		}
	case []any:
		for i, item := range value {
			value[i] = withFloats(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = withFloats(item)
		}
	}
	return value
}

func applyFlag(ctx context.Context, values map[string]any, flag release.SetFlag, files resource.Files) (map[string]any, error) {
	var err, readErr error
	switch flag.Name {
	case "set":
		err = strvals.ParseInto(flag.Text, values)
	case "set-string":
		err = strvals.ParseIntoString(flag.Text, values)
	case "set-literal":
		err = strvals.ParseLiteralInto(flag.Text, values)
	case "set-file":
		err = strvals.ParseIntoFile(flag.Text, values, func(path []rune) (any, error) {
			var content []byte
			content, readErr = files.Read(ctx, string(path))
			return string(content), readErr
		})
	case "set-json":
		if !strings.HasPrefix(strings.TrimSpace(flag.Text), "{") {
			err = strvals.ParseJSON(flag.Text, values)
			break
		}
		var whole *ordered.Map
		if whole, err = ordered.DecodeMap([]byte(flag.Text)); err == nil {
			document, _ := withFloats(ordered.Plain(whole)).(map[string]any)
			values = loader.MergeMaps(values, document)
		}
	}
	if readErr != nil {
		return nil, fmt.Errorf("the flag set-file: %w", readErr)
	}
	if err != nil {
		return nil, fault.Permanent(fault.InvalidProperty,
			`the flag %s is malformed, or sets a key below a single value; write NAME=VALUE, with \, for a comma, or use set_values`, flag.Name)
	}
	return values, nil
}
