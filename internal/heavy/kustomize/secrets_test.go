package kustomize

import (
	"bytes"
	"log"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

const writtenSecret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {p: " + password + "}}"

func TestAFailedBuildNamesItsCauseAndNoValueOfASecret(t *testing.T) {
	t.Parallel()
	replace := func(options, target string) string {
		return "replacements: [{source: {kind: Secret, fieldPath: stringData.p, options: " + options + "}, targets: [{select: {kind: Secret}, fieldPaths: [" + target + "]}]}]"
	}
	for _, test := range []struct{ kustomization, objects, want string }{
		{replace("{delimiter: /, index: 4}", "metadata.name"), writtenSecret, "out of bounds"},
		{replace("{}", "metadata.name") + "\nsecretGenerator: [{name: " + password + "}]", "{apiVersion: v1, kind: List, items: [" + writtenSecret + "]}", "multiple matches"},
		{"", "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {80: " + password + "}}", "put that key in quotes"},
		// Kustomize calls log.Fatal for this one.
		{"secretGenerator: [{name: s, behavior: merge, literals: [a=b]}]", "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {'': " + password + "}}", "cannot handle these files"},
	} {
		_, err := build(t, onDisk(t, tree{"kustomization.yaml": "resources: [all.yaml]\n" + test.kustomization, "all.yaml": test.objects}), ".")
		require.ErrorContains(t, err, test.want)
		require.True(t, fault.Is(err, fault.InvalidDefinition), err)
		require.NotContains(t, err.Error(), password)
	}
}

// It is not parallel, since it takes the standard log.
func TestABuildLogsNothing(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	_, err := build(t, onDisk(t, tree{
		"kustomization.yaml": "resources: [secret.yaml, pod.yaml]\nvars: [{name: V, objref: {apiVersion: v1, kind: Secret, name: s}, fieldref: {fieldPath: stringData}}]",
		"secret.yaml":        writtenSecret,
		"pod.yaml":           "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, args: [$(V)]}]}}",
	}), ".")
	require.NoError(t, err)
	require.Empty(t, logged.String())
	require.Same(t, &logged, log.Writer())
}
