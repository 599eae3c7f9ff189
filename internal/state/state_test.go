package state

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

func TestFormat1OpensWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/format1.json")
	require.NoError(t, err)
	opened, err := Open(stored)
	require.NoError(t, err)
	// Storing a record again makes the state encode itself afresh.
	opened.Put(opened.Records()[0])
	encoded, err := opened.JSON()
	require.NoError(t, err)
	require.NotEqual(t, stored, []byte(encoded))
	require.JSONEq(t, string(stored), string(encoded))
	require.Contains(t, string(encoded), "9007199254740993")
}

func TestAnInventoryThatCannotBeReadWholeIsRefused(t *testing.T) {
	for _, inventory := range []string{
		`{"version":99}`, `{}`, `[]`, `"text"`, `{"version":1,"objects":{}}`, `{"version":1,"objects":[{"kind":"Pod"}]}`,
		`{"version":1,"objects":[{"apiVersion":"v1","kind":"Pod","plural":"pods","name":"p","edits":[{"path":[],"value":"1","anchor":3}]}]}`,
		`{"version":1,"objects":[{"apiVersion":"v1","kind":"Pod","plural":"pods","name":"p","uid":"1"},{"apiVersion":"v1","kind":"Pod","plural":"pods","name":"p"}]}`,
		`{"version":1,"clock":{"operation":"create","start":"2026-01-02T03:04:05+24:00"}}`,
	} {
		_, err := Open([]byte(`{"__cfy_kube":` + inventory + `}`))
		require.True(t, fault.Is(err, fault.InvalidState), "%s: %v", inventory, err)
	}
}

func TestAKeyShowsOneObject(t *testing.T) {
	opened, err := Open(nil)
	require.NoError(t, err)
	for _, name := range []string{"old", "new"} {
		record := Record{APIVersion: "v1", Kind: "Pod", Plural: "pods", Name: name, Key: InlineKey}
		opened.Put(record)
		opened.Show(record.Ref().ID(), map[string]any{"name": name})
	}
	encoded, err := opened.JSON()
	require.NoError(t, err)
	require.Contains(t, string(encoded), `"kubernetes":{"name":"new"}`)
	require.Len(t, opened.Records(), 2)
}
