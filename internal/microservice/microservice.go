// Package microservice reads the properties of a Microservice node, for the
// plugin and for validate alike.
package microservice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/workload"
)

// The properties that choose a mode. The last two are one mode's spellings.
const (
	Image       = "image"
	Config      = "config"
	ConfigPath  = "config_path"
	ConfigFiles = "config_files"
)

// Modes lists the properties of which exactly one is set.
func Modes() []string { return []string{Image, Config, ConfigPath, ConfigFiles} }

// IsSet is false for the blanks that the first plugin had as defaults.
func IsSet(value any) bool {
	return value != "" && value != int64(-1) && !field.IsEmpty(ordered.Plain(value))
}

// Mode returns the one of Modes that is set.
func Mode(properties *ordered.Map) (string, error) {
	set := slices.DeleteFunc(Modes(), func(name string) bool { return !IsSet(properties.Get(name)) })
	switch {
	case len(set) == 0:
		return "", invalid("a Microservice needs one of: image, with name and port; config; config_path or config_files")
	case len(set) > 1:
		return "", invalid("a Microservice takes only one of image, config, config_path and config_files, but has %s", strings.Join(set, " and "))
	case set[0] != ConfigPath && IsSet(properties.Get("config_overrides")):
		return "", invalid("config_overrides goes with config_path, not with %s", set[0])
	}
	for _, name := range []string{"run_overrides", "expose_overrides"} {
		if set[0] != Image && IsSet(properties.Get(name)) {
			return "", invalid("%s goes with image, not with %s", name, set[0])
		}
	}
	return set[0], nil
}

// Unused lists the image mode's values that a node of another mode sets in vain.
func Unused(properties *ordered.Map) []string {
	defaults := map[string]any{"protocol": "TCP", "replicas": int64(1)}
	return slices.DeleteFunc([]string{"port", "target_port", "protocol", "replicas"}, func(name string) bool {
		return IsSet(properties.Get(Image)) || !IsSet(properties.Get(name)) || properties.Get(name) == defaults[name]
	})
}

// Workload returns the image mode's Deployment and Service.
func Workload(properties *ordered.Map) ([]manifest.Document, error) {
	if !IsSet(properties.Get("name")) {
		return nil, invalid("name is required with image: it names the Deployment and the Service")
	}
	spec := workload.Spec{Name: fmt.Sprint(properties.Get("name")), Image: fmt.Sprint(properties.Get(Image)), Protocol: properties.Text("protocol"), Replicas: 1}
	for _, number := range []struct {
		name string
		into *int64
	}{{"port", &spec.Port}, {"target_port", &spec.TargetPort}, {"replicas", &spec.Replicas}} {
		value := properties.Get(number.name)
		if text, isText := value.(string); isText {
			value = dsltype.FromText("integer", text)
		}
		if whole, isWhole := value.(int64); isWhole && (whole != -1 || number.name == "replicas") {
			*number.into = whole
		} else if IsSet(value) {
			return nil, invalid("%s must be an integer, not %s", number.name, ordered.Describe(value))
		}
	}
	var documents []manifest.Document
	for index, part := range []struct {
		build     func(workload.Spec) (map[string]any, error)
		overrides string
	}{{workload.Deployment, "run_overrides"}, {workload.Service, "expose_overrides"}} {
		object, err := part.build(spec)
		if err != nil {
			return nil, err
		}
		if err := workload.Override(object, part.overrides, properties.Get(part.overrides)); err != nil {
			return nil, err
		}
		documents = append(documents, manifest.Document{Object: object, Source: "the Microservice's properties", Index: index})
	}
	return documents, nil
}

// Embedded returns the objects of config: a map, a list of maps, or text.
func Embedded(properties *ordered.Map) (documents []manifest.Document, err error) {
	switch config := ordered.Plain(properties.Get(Config)).(type) {
	case string:
		documents, err = manifest.Decode(Config, []byte(config))
	case map[string]any:
		documents, err = manifest.Expand(Config, config)
	case []any:
		documents, err = manifest.Expand(Config, map[string]any{"apiVersion": "v1", "kind": "List", "items": config})
	default:
		err = invalid("config must be an object, a list of objects, or YAML text, not %s", ordered.Describe(config))
	}
	if err == nil && len(documents) == 0 {
		err = invalid("config holds no object")
	}
	return documents, err
}

func invalid(format string, args ...any) error {
	return fault.Permanent(fault.InvalidProperty, format, args...)
}
