package state

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

func asJSON(t *testing.T, value any) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return string(encoded)
}

func FuzzRuntimeProperties(f *testing.F) {
	for _, name := range []string{"format1.json", "format1-releases.json"} {
		stored, err := os.ReadFile("testdata/" + name)
		require.NoError(f, err)
		f.Add(strings.Join(strings.Fields(string(stored)), ""))
	}
	const pod = `{"api_version":"v1","kind":"Pod","metadata":{"name":"a","namespace":"b","uid":"c"}}`
	const record = `{"apiVersion":"v1","kind":"Pod","plural":"pods","name":"a","uid":"1","held":true,"key":"definition"}`
	for _, seed := range []string{
		``, `null`, `["hunter2"]`, `{"__cfy_kube":{"version":"hunter2"}}`, `{"__cfy_kube":{"version":2}}`,
		`{"kubernetes":` + pod + `,"__perform_task":true}`,
		`{"kubernetes":{"f#0":` + pod + `,"f#1":` + pod + `},"__resource_definitions":[` + pod + `]}`,
		`{"kubernetes":{"":` + pod + `}}`,
		`{"a_response":` + pod + `,"install_output":{"name":"a","namespace":"b","info":{"first_deployed":"2026-01-02T03:04:05+01:00"}}}`,
		`{"__cfy_kube":{"version":1,"objects":[` + record + `]},"kubernetes":` + pod + `,"git_sources":[]}`,
		`{"__cfy_kube":{"version":1,"objects":[` + record + `,` + strings.Replace(record, `"1"`, `"2"`, 1) + `]}}`,
		`{"__cfy_kube":{"version":1,"clock":{"operation":"create","start":"2026-01-02T03:04:05+24:00"}}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stored string) {
		opened, err := Open(json.RawMessage(stored))
		if err != nil {
			require.True(t, fault.Is(err, fault.InvalidState) || fault.Is(err, fault.InvalidParams), err)
			require.NotContains(t, err.Error(), "hunter2")
			return
		}
		var properties map[string]json.RawMessage
		if opened.hadInventory {
			var plain inventory
			require.NoError(t, json.Unmarshal([]byte(stored), &properties))
			require.NoError(t, json.Unmarshal(properties[inventoryProperty], &plain))
			require.Len(t, opened.Records(), len(plain.Objects), "every stored record is opened")
		}
		opened.ReadLegacyRelease()
		opened.ReadLegacyResponses("a")
		opened.changed = true
		written, err := opened.JSON()
		require.NoError(t, err)

		again, err := Open(written)
		require.NoError(t, err)
		require.Equal(t, asJSON(t, opened.Records()), asJSON(t, again.Records()))
		require.ElementsMatch(t, opened.Releases(), again.Releases())
		if len(opened.Records()) > 0 {
			require.Equal(t, opened.Cluster(), again.Cluster())
			require.Equal(t, opened.Unfinished(), again.Unfinished())
		} else {
			delete(opened.foreign, gitSourcesProperty)
		}
		require.Equal(t, asJSON(t, opened.foreign), asJSON(t, again.foreign))
		for _, record := range opened.Records() {
			require.Equal(t, asJSON(t, opened.Shown(record.Key)), asJSON(t, again.Shown(record.Key)))
		}
	})
}
