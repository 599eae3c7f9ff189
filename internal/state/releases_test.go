package state

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFormat1WithReleasesOpensWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/format1-releases.json")
	require.NoError(t, err)
	opened, err := Open(stored)
	require.NoError(t, err)
	opened.ReadLegacyRelease()
	require.Len(t, opened.Releases(), 2)
	// Storing a record again makes the state encode itself afresh.
	opened.PutRelease(opened.Releases()[1])
	encoded, err := opened.JSON()
	require.NoError(t, err)
	require.JSONEq(t, string(stored), string(encoded))
}
