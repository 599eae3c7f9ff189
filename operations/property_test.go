package operations_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
)

// modelObject is what the blueprint and update_resource_definition have said about one ConfigMap.
type modelObject struct {
	file             int
	data, remembered map[string]any
}

type randomEdit struct {
	Verb, Name, Other, Key string
}

var randomEdits = rapid.Custom(func(t *rapid.T) randomEdit {
	names := rapid.SampledFrom([]string{"a", "b", "c", "d"})
	return randomEdit{
		Verb: rapid.SampledFrom([]string{"set", "remember", "hand edit", "unset", "rename", "move", "remove", "hand deletion"}).Draw(t, "verb"),
		Name: names.Draw(t, "name"), Other: names.Draw(t, "other"), Key: rapid.SampledFrom([]string{"k", "l"}).Draw(t, "key"),
	}
})

type editModel struct {
	*world
	instance *hosttest.Instance
	objects  map[string]*modelObject
}

func (m *editModel) render() {
	files := [2][]string{{configMap("first", "")}, {configMap("second", "")}}
	for _, name := range slices.Sorted(maps.Keys(m.objects)) {
		object := m.objects[name]
		data, err := json.Marshal(object.data)
		require.NoError(m.t, err)
		files[object.file] = append(files[object.file], configMap(name, string(data[1:len(data)-1])))
	}
	m.instance.Write("0.yaml", joined(files[0]...)).Write("1.yaml", joined(files[1]...))
}

// editCluster makes the edits that go around the blueprint.
func (m *editModel) editCluster(edit randomEdit, value string) {
	object := m.objects[edit.Name]
	switch {
	case object == nil || m.get("ConfigMap", edit.Name) == nil:
	case edit.Verb == "hand deletion":
		m.Delete(m.t, "v1", "ConfigMap", m.namespace, edit.Name)
	case edit.Verb == "hand edit":
		m.edit("ConfigMap", edit.Name, fmt.Sprintf(`{"data":{"fixed":%q}}`, value))
	case edit.Verb == "remember":
		m.instance.Input(fmt.Sprintf("resource_definition_changes: {metadata: {name: %s}, data: {%s: %s}}", edit.Name, edit.Key, value)).Done(change)
		m.instance.Input("{}")
		object.remembered[edit.Key] = value
	}
}

// editBlueprint adds the object if it is absent, and otherwise changes it.
func (m *editModel) editBlueprint(edit randomEdit, value string) {
	object := m.objects[edit.Name]
	switch {
	case object == nil:
		m.objects[edit.Name] = &modelObject{data: map[string]any{"fixed": "x", edit.Key: value}, remembered: map[string]any{}}
	case edit.Verb == "set":
		object.data[edit.Key] = value
		delete(object.remembered, edit.Key)
	case edit.Verb == "unset" && object.data[edit.Key] != nil:
		delete(object.data, edit.Key)
		delete(object.remembered, edit.Key)
	case edit.Verb == "move":
		object.file = 1 - object.file
	case edit.Verb == "remove":
		delete(m.objects, edit.Name)
	case edit.Verb == "rename" && m.objects[edit.Other] == nil:
		delete(m.objects, edit.Name)
		m.objects[edit.Other], object.remembered = object, map[string]any{}
	}
}

func (m *editModel) snapshot() map[string]map[string]any {
	objects := map[string]map[string]any{}
	for _, name := range []string{"a", "b", "c", "d", "first", "second"} {
		if object := m.get("ConfigMap", name); object != nil {
			objects[name] = object.Object
		}
	}
	return objects
}

func (m *editModel) converge() {
	m.render()
	before, state := m.snapshot(), m.instance.State()
	planned := writesOf(m.instance.Done("plan"))
	require.Equal(m.t, len(planned) > 0, *m.instance.Done("check_drift").Result.Drift)
	m.instance.Done("check_status")
	require.Equal(m.t, before, m.snapshot())
	require.Equal(m.t, state, m.instance.State())

	m.updateAsPlanned(m.instance)
	after, happened := m.snapshot(), map[string]string{}
	for name := range before {
		happened["ConfigMap/"+name] = "delete"
	}
	for name, object := range after {
		switch {
		case before[name] == nil:
			happened["ConfigMap/"+name] = "create"
		case hosttest.At(before[name], "metadata", "resourceVersion") != hosttest.At(object, "metadata", "resourceVersion"):
			happened["ConfigMap/"+name] = "update"
		default:
			delete(happened, "ConfigMap/"+name)
		}
	}
	require.Equal(m.t, planned, happened)
	require.Len(m.t, after, len(m.objects)+2)
	for name, object := range m.objects {
		expected := maps.Clone(object.data)
		maps.Copy(expected, object.remembered)
		require.Equal(m.t, expected, after[name]["data"], name)
	}
}

func TestUpdateDoesWhatPlanSaidAfterAnyEdits(t *testing.T) {
	for seed := range 4 {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			w := newWorld(t)
			node := w.inline("MultipleFileDefinedResources", "{files: [{resource_path: 0.yaml}, {resource_path: 1.yaml}], validate_resource_status: false}")
			model := &editModel{w, node, map[string]*modelObject{}}
			model.render()
			node.Done("create")
			for round, edits := range rapid.SliceOfN(rapid.SliceOfN(randomEdits, 3, 6), 8, 8).Example(seed) {
				t.Logf("round %d: %v", round, edits)
				for at, edit := range edits {
					model.editCluster(edit, fmt.Sprintf("cluster-%d-%d", round, at))
				}
				// One edit a name, so that no change is undone before an update has seen it.
				touched := map[string]bool{}
				for _, edit := range edits {
					if !touched[edit.Name] && (edit.Verb != "rename" || !touched[edit.Other]) {
						model.editBlueprint(edit, fmt.Sprintf("blueprint-%d", round))
						touched[edit.Other] = touched[edit.Other] || edit.Verb == "rename"
						touched[edit.Name] = true
					}
				}
				model.converge()
			}
			node.Done("delete")
			require.Empty(t, model.snapshot())
		})
	}
}
