package store

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// No one install sets every optional field, so this fixture is written by hand.
func TestEveryFieldOfFormatOneKeepsItsName(t *testing.T) {
	t.Parallel()
	stored, err := os.ReadFile("testdata/deployment-format1.json")
	require.NoError(t, err)
	var deployment Deployment
	require.NoError(t, json.Unmarshal(stored, &deployment))
	written, err := json.Marshal(deployment)
	require.NoError(t, err)
	require.JSONEq(t, string(stored), string(written))
}
