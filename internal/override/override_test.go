package override_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/override"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

const (
	web     = "{kind: Deployment, metadata: {name: web}, spec: {replicas: 1, none: null, big: 9007199254740993, containers: [{name: a, image: old, args: [p, q]}, {name: b}]}}"
	service = "{kind: Service, metadata: {name: web, namespace: shop}, spec: {type: ClusterIP}}"
	secret  = "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}"
	both    = web + "\n---\n" + service
)

func overridden(text, overrides string, conceal func(...string)) ([]manifest.Document, error) {
	documents, err := manifest.Decode("m.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	value, err := yamltext.Parse("overrides", []byte(overrides), yamltext.Kubernetes)
	if err != nil {
		return nil, err
	}
	list, err := override.Parse("file.overrides", value)
	if err != nil {
		return nil, err
	}
	return documents, list.Apply(context.Background(), documents, conceal)
}

func ignore(...string) {}

func asJSON(t *testing.T, documents []manifest.Document) string {
	t.Helper()
	var objects []any
	for _, document := range documents {
		objects = append(objects, document.Object)
	}
	encoded, err := json.Marshal(objects)
	require.NoError(t, err)
	return string(encoded)
}

// Each case replaces one piece of the manifest's text, and must leave the rest alone.
var changes = []struct{ overrides, before, after string }{
	{`[{target: {kind: Deployment, name: web}, patch: {spec: {containers: [{name: a, image: new}]}}}]`, "image: old", "image: new"},
	{`[{target: {kind: Deployment}, patch: {spec: {containers: [{name: a, args: [r]}]}}}]`, "[p, q]", "[r]"},
	{`[{target: {kind: Deployment}, patch: {spec: {containers: [{name: c}]}}}]`, "{name: b}", "{name: b}, {name: c}"},
	{`[{target: {kind: Deployment}, patch: {spec: {replicas: null}}}]`, "replicas: 1, ", ""},
	{`[{target: {namespace: shop}, patch: "spec: {type: NodePort}"}]`, "ClusterIP", "NodePort"},
	{`[{patch: {kind: Service, metadata: {name: web}, spec: {type: NodePort}}}]`, "ClusterIP", "NodePort"},
	{`[{target: {name: web}, patch: {metadata: {name: api}}}]`, "name: web", "name: api"},
	{`[{target: {kind: Deployment}, patch: [{op: remove, path: /spec/containers/1}]}]`, ", {name: b}", ""},
	{`[{target: {kind: Deployment}, patch: [{op: test, path: /spec/replicas, value: 1}, {op: replace, path: /spec/replicas, value: 9007199254740995}]}]`, "replicas: 1", "replicas: 9007199254740995"},
	{`[{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/containers/0/args/-", "value": "<r>"}]'}]`, "[p, q]", "[p, q, <r>]"},
	{`["['spec']['replicas'] = 9007199254740995"]`, "replicas: 1", "replicas: 9007199254740995"},
	{`"['spec']['replicas']=2"`, "replicas: 1", "replicas: 2"},
	{`["['spec']['replicas'] = 2", "['spec']['replicas'] = None"]`, "replicas: 1, ", ""},
	{`["['spec']['containers'][0]['args'][-1] = u'a = b]'"]`, "[p, q]", "[p, 'a = b]']"},
	{`[{target: {kind: Service}, patch: "['spec']['selector'] = {'live': True}"}]`, "type: ClusterIP", "type: ClusterIP, selector: {live: true}"},
}

func TestAnOverrideChangesOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	for _, c := range changes {
		got, err := overridden(both, c.overrides, ignore)
		require.NoError(t, err, c.overrides)
		want, err := manifest.Decode("want", []byte(strings.ReplaceAll(both, c.before, c.after)))
		require.NoError(t, err)
		require.Equal(t, asJSON(t, want), asJSON(t, got), c.overrides)
	}
}

var mistakes = [][3]string{
	{both, `[{target: {kind: Deployment, name: wob}, patch: {}}]`, `file.overrides[0] matches nothing: it looks for Deployment "wob", and the manifest has Deployment "web", Service "web" in "shop"`},
	{both, `["['spec']['replicas'] = 2", "['spec']['replica'] = 2"]`, `file.overrides[1] matches nothing: it looks for an object with ["spec"]["replica"]`},
	{both, `[{patch: {spec: {}}}]`, "needs a target"},
	{both, `[{target: {name: ""}, patch: {}}]`, "target.name must be a string that is not empty"},
	{web, `[{target: {knd: Pod}, patch: {}}]`, `target has no key "knd"`},
	{web, `[{target: Pod, patch: {}}]`, "target must be a map"},
	{web, `[{target: {kind: Pod}}]`, "patch must be a map to merge"},
	{web, `{patch: {}}`, "must be a list"},
	{web, `[3]`, "must be a map of target and patch"},
	{web, `[{patch: {spec: {containers: [{name: a, $patch: delete}]}}}]`, "only a strategic merge"},
	{web, `["['spec']['containers'][2]['image'] = 'x'"]`, `there is no ["spec"]["containers"][2];`},
	{web, `["['spec']['containers']['a'] = 'x'"]`, `there is no ["spec"]["containers"]["a"];`},
	{web, `["['spec'][0] = 'x'"]`, `there is no ["spec"][0];`},
	{web, `["['spec']['replicas'] = 1 + 1"]`, "text follows the end"},
	{web, `["['spec']['replicas'] = 2; print(2)"]`, "must assign plain data"},
	{web, `["['spec']['replicas'] += 1"]`, "expected [ or ="},
	{web, `["['spec'][1.5] = 1"]`, "a subscript must be"},
	{web, `[{patch: [{op: add, path: spec, value: 1}]}]`, "patch[0].path must be a JSON pointer"},
	{web, `[{patch: [{op: add, path: /spec}]}]`, "patch[0].value is required"},
	{web, `[{patch: [{op: remove, path: /spec/replicas}, {op: replace, path: /spec/replicas, value: 1}, {op: remove, path: /spec}]}]`, `patch[1], replace "/spec/replicas": the object has no such place`},
	{web, `[{patch: [{op: test, path: /spec/containers/0/args, value: [null, null]}]}]`, "does not hold that value"},
	{secret, `[{patch: [{op: test, path: /stringData/password, value: hunter3}]}]`, `file.overrides[0], on Secret "login" at m.yaml:1: patch[0], test`},
	{secret, `[{patch: [{op: put, path: /stringData/password, value: hunter3}]}]`, "op must be"},
	{secret, `["['stringData']['password'] = hunter3"]`, "column 30"},
	{secret, `["['data']['password'] = 'hunter3'"]`, `there is no ["data"]`},
	{secret, `[{patch: "stringData: {password: hunter3"}]`, "file.overrides[0].patch"},
	{secret, `[{patch: hunter3}]`, "not a string"},
}

func TestAMistakeNamesItsEntryAndNoValue(t *testing.T) {
	t.Parallel()
	for _, c := range mistakes {
		_, err := overridden(c[0], c[1], ignore)
		require.ErrorContains(t, err, c[2], c[1])
		require.Contains(t, err.Error(), "file.overrides")
		require.NotContains(t, err.Error(), "hunter")
	}
}

func TestASecretsValuesAreConcealedAndDataBeatsTheManifestsStringData(t *testing.T) {
	t.Parallel()
	var concealed []string
	documents, err := overridden(secret, `[{patch: {data: {password: bmV3}}}]`, func(values ...string) { concealed = append(concealed, values...) })
	require.NoError(t, err)
	require.Subset(t, concealed, []string{"hunter2", "new", "bmV3"})
	require.NoError(t, manifest.Normalize(documents[0]))
	require.Equal(t, map[string]any{"password": "bmV3"}, documents[0].Object["data"])
}

func TestGrowthIsBounded(t *testing.T) {
	t.Parallel()
	var copies, separately, many []string
	for i := range 100 {
		copies = append(copies, fmt.Sprintf("{op: copy, from: /spec, path: /spec/k%d}", i))
		separately = append(separately, "{patch: ["+copies[i]+"]}")
		many = append(many, fmt.Sprintf("{kind: Pod, metadata: {name: p%d}}", i))
	}
	for _, c := range [][2]string{
		{web, "[{patch: [" + strings.Join(copies, ", ") + "]}]"},
		{web, "[" + strings.Join(separately, ", ") + "]"},
		{web, "[{patch: [" + strings.Repeat("{op: remove, path: /a}, ", 1001) + "]}]"},
		{strings.Join(many, "\n---\n"), "[{target: {kind: Pod}, patch: {a: " + strings.Repeat("x", 1<<19) + "}}]"},
	} {
		_, err := overridden(c[0], c[1], ignore)
		require.True(t, fault.Is(err, fault.LimitExceeded), "%.80s: %v", c[1], err)
	}
}
