package store

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// requireWrittenBackWhole opens a record as both stores do, and returns nil if it is refused.
func requireWrittenBackWhole[T any](t *testing.T, stored []byte) *T {
	t.Helper()
	var record, again T
	refuse := func(cause error) error { return damaged("f", cause) }
	if err := openEnvelope("f", stored, &record, refuse); err != nil {
		require.NotContains(t, err.Error(), "hunter2")
		return nil
	}
	written, err := json.Marshal(envelope[T]{Format: Format, Record: record})
	require.NoError(t, err)
	require.NoError(t, openEnvelope("f", written, &again, refuse))
	rewritten, err := json.Marshal(envelope[T]{Format: Format, Record: again})
	require.NoError(t, err)
	require.Equal(t, string(written), string(rewritten))
	return &record
}

func FuzzRecords(f *testing.F) {
	for _, pattern := range []string{"*.json", "instances/*.json"} {
		paths, _ := filepath.Glob("../testdata/format1/deployments/*/" + pattern)
		require.NotEmpty(f, paths)
		for _, path := range paths {
			stored, err := os.ReadFile(path)
			require.NoError(f, err)
			f.Add(stored)
		}
	}
	for _, record := range []string{
		`null`, `{"id":"a","index":"hunter2"}`, `{"inputs":["hunter2"]}`, `{"inputs":{"a":hunter2}}`,
		`{"blueprint":{"nodes":[null]}}`, `{"blueprint":{"nodes":[{"id":"a","instances":-1}]}}`,
		`{"blueprint":{"nodes":[{"id":"a","instances":1,"groups":["g"],"relationships":[{"target":"b"}]}]}}`,
		`{"blueprint":{"inputs":[{"name":"a","type":"list","default":[1.0],"constraints":[{"max_length":1}]}],"outputs":[{"name":"o","value":{"get_input":"a"}}]},"inputs":{"a":[]}}`,
		`{"blueprint":{"groups":[{"name":"g","instances":2}],"nodes":[{"id":"a","instances":2,"groups":["g"]},{"id":"b","instances":1,"relationships":[{"type_hierarchy":["cloudify.relationships.contained_in"],"target":"a"}]}]}}`,
		`{"blueprint":{},"former":[{"blueprint":{},"instances":["a"]}],"labels":{"a":["b"]}}`,
	} {
		f.Add([]byte(`{"format":1,"record":` + record + `}`))
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		requireWrittenBackWhole[Instance](t, stored)
		deployment := requireWrittenBackWhole[Deployment](t, stored)
		if deployment == nil || deployment.lacksBlueprint() {
			return
		}
		// Every workflow begins with these. They may refuse, but not panic.
		if places, err := deployment.Blueprint.Places(); err == nil {
			for _, node := range deployment.Blueprint.Nodes {
				if len(places[node.ID]) > 0 {
					require.Zero(t, len(places[node.ID])%node.Instances)
				}
			}
		}
		for _, output := range deployment.Blueprint.Outputs {
			deployment.Blueprint.Secrets(output.Value, deployment.Inputs)
		}
	})
}
