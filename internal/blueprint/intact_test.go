package blueprint

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestADamagedStoredBlueprintIsNotIntact(t *testing.T) {
	t.Parallel()
	require.True(t, forms(t).Intact())
	for _, stored := range []string{
		`null`, `{"nodes":[null]}`, `{"nodes":[{"id":"a"},{"id":"a"}]}`, `{"nodes":[{"id":"a","instances":-1}]}`,
		`{"nodes":[{"id":"a","relationships":[{"target":"a"}]}]}`, `{"nodes":[{"id":"a","relationships":[{"target":"b"}]}]}`,
		`{"groups":[{"name":"g","instances":4611686018427387904}]}`,
	} {
		var b *Blueprint
		require.NoError(t, json.Unmarshal([]byte(stored), &b))
		require.False(t, b.Intact(), stored)
	}
}
