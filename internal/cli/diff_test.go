package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/runner"
)

func TestThePlanAsText(t *testing.T) {
	t.Parallel()
	var plan runner.Plan
	decoder := json.NewDecoder(strings.NewReader(`{"nodes": [
	 {"node_id": "web", "node_instance_id": "w"}, {"node_id": "late", "node_instance_id": "l", "added": true, "known_after": ["web"]},
	 {"node_id": "old", "node_instance_id": "o", "removed": true}], "changes": [
	 {"node_instance_id": "w", "kind": "ConfigMap", "name": "a", "action": "update", "fields": [
	  {"path": "data.text", "live": "1\n2\n3\n4\n5\n6\n", "desired": "1\n2\n3\n4\n5\n\u001b[2J hunter22\n"},
	  {"path": "ports", "desired": [{"port": 80}]}, {"path": "replicas", "live": 1, "desired": 2}]},
	 {"node_instance_id": "w", "kind": "Secret", "name": "b", "action": "replace", "fields": [{"path": "data.key", "live": "***", "desired": "***"}]},
	 {"node_instance_id": "w", "kind": "Service", "name": "c", "action": "unchanged", "moved_from": "o"},
	 {"node_instance_id": "o", "kind": "Service", "name": "c", "action": "keep", "pruned": true, "moved_to": "w"}]}`))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&plan))
	var out strings.Builder
	a := app{Options: Options{Stdout: &out}}
	a.redactor.Add("hunter22")
	require.NoError(t, a.printPlan(&plan))
	require.Equal(t, `web:
  ~ ConfigMap a
      ~ data.text:
            ... 2 unchanged
            3
            4
            5
          - 6
          + \u001b[2J ***
      + ports:
          + - port: 80
      ~ replicas: 1 -> 2
  -/+ Secret b
      ~ data.key: (sensitive) -> (sensitive)
  > Service c (moved from old)

late (added):
  ? known after installing web

old (removed)

Plan: 0 to add, 1 to change, 1 to replace, 1 to move, 0 to delete. Nodes not yet known: 1.
`, out.String())
	require.Contains(t, renderPlan(&plan, true), "\x1b[31m- 6\x1b[0m")
	require.True(t, allowsColour([]string{"NO_COLOR="}))
	require.False(t, allowsColour([]string{"NO_COLOR=1"}))
}
