package operations

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// chartAndValues reads where a Release's chart and values come from. The flags are left to the caller.
func (r *run) chartAndValues(inputs *ordered.Map) (release.Chart, release.Values, error) {
	chart := release.Chart{Access: release.Access{Secret: r.redactor.Add}}
	values := release.Values{Secret: r.redactor.Add}
	config, err := resourceConfigOf(r.params.Node)
	if err != nil {
		return chart, values, err
	}
	var valuesFile string
	for _, source := range []struct {
		prefix string
		given  *ordered.Map
	}{{"resource_config.", config}, {"the input ", inputs}} {
		for _, err := range []error{
			readOptionalText(&chart.Reference, source.prefix+"chart", source.given.Get("chart")),
			readOptionalText(&valuesFile, source.prefix+"values_file", source.given.Get("values_file")),
			readValuesMap(&values, source.prefix+"values", source.given.Get("values")),
			readSetValues(&values, source.prefix+"set_values", source.given.Get("set_values")),
		} {
			if err != nil {
				return chart, values, err
			}
		}
	}
	if chart.Reference == "" {
		return chart, values, invalidProperty("resource_config.chart", "is required: a path in the blueprint, REPO/CHART, a URL or oci://HOST/PATH")
	}
	chart.Access.HideURL(chart.Reference)
	if valuesFile != "" {
		values.AddFile(valuesFile)
	}
	err = r.addChartServers(&chart)
	return chart, values, err
}

func resourceConfigOf(given protocol.Node) (*ordered.Map, error) {
	properties, err := ordered.DecodeMap(given.Properties)
	if err != nil {
		return nil, fault.Permanent(fault.InvalidParams, "the properties of node %s: %w", given.ID, err)
	}
	return properties.Child("resource_config"), nil
}

// readOptionalText leaves into as it is if the value is absent or empty.
func readOptionalText(into *string, property string, value any) error {
	text, isText := value.(string)
	if !isText && value != nil {
		return invalidProperty(property, "must be a string, not %s", ordered.Describe(value))
	}
	if text = strings.TrimSpace(text); text != "" {
		*into = text
	}
	return nil
}

func readValuesMap(values *release.Values, property string, value any) error {
	if value == nil || value == "" {
		return nil
	}
	plain, isMap := ordered.Plain(value).(map[string]any)
	if !isMap {
		return invalidProperty(property, "must be a map, not %s", ordered.Describe(value))
	}
	values.Maps = append(values.Maps, plain)
	return nil
}

func readSetValues(values *release.Values, property string, list any) error {
	entries, err := namedEntries(property, list)
	for i, entry := range entries {
		property := fmt.Sprintf("%s[%d]", property, i)
		value, given := entry.Lookup("value")
		if !given {
			return invalidProperty(property+".value", "is required; null removes the chart's default")
		}
		values.Settings = append(values.Settings, release.Setting{Property: property, Name: entry.Text("name"), Value: ordered.Plain(value)})
	}
	return err
}

// namedEntries reads a list of {name, value}.
func namedEntries(property string, list any) ([]*ordered.Map, error) {
	items, isList := list.([]any)
	if !isList && list != nil && list != "" {
		return nil, invalidProperty(property, "must be a list of {name, value}, not %s", ordered.Describe(list))
	}
	keys := []string{"name", "value"}
	entries := make([]*ordered.Map, len(items))
	for i, item := range items {
		property := fmt.Sprintf("%s[%d]", property, i)
		entry, _ := item.(*ordered.Map)
		if entry.Text("name") == "" {
			return nil, invalidProperty(property, "must be a map of name and value, whose name is a string")
		}
		for key := range entry.All() {
			if !slices.Contains(keys, key) {
				return nil, invalidProperty(property, "has no key %q%s", key, dsltype.Suggest(key, keys))
			}
		}
		entries[i] = entry
	}
	return entries, nil
}

// addChartServers tells a chart of the Repo and Registry nodes that the host has sent.
func (c *Call) addChartServers(chart *release.Chart) error {
	seen := map[string]bool{}
	for _, relationship := range c.params.Relationships {
		target := relationship.Target.Node
		if seen[target.ID] {
			continue
		}
		seen[target.ID] = true
		switch {
		case hasType(target, helmRepoType):
			repo, err := c.readRepo(target, nil)
			if err != nil {
				return fmt.Errorf("node %s: %w", target.ID, err)
			}
			chart.Repos = append(chart.Repos, repo)
		case hasType(target, helmRegistryType):
			registry, err := c.readRegistry(target, nil)
			if err != nil {
				return fmt.Errorf("node %s: %w", target.ID, err)
			}
			chart.Registries = append(chart.Registries, registry)
		}
	}
	return nil
}
