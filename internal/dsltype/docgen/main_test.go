package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPageIsCurrent(t *testing.T) {
	t.Parallel()
	want, err := render()
	require.NoError(t, err)
	got, err := os.ReadFile(pagePath)
	require.NoError(t, err)
	require.Equal(t, want, string(got), "run: go generate ./internal/dsltype/docgen")
}
