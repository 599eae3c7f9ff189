package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

func TestGeneratedFileIsFresh(t *testing.T) {
	data, err := os.ReadFile("../schema_generated.go")
	require.NoError(t, err)
	committed := string(data)
	api, err := download(t.Context(), sandboxtest.Shared(t).Config)
	require.NoError(t, err)
	if strings.HasPrefix(committed, api.header()) {
		fresh, err := api.source()
		require.NoError(t, err)
		require.Equal(t, string(fresh), committed, "run go generate with KUBECONFIG set to the sandbox's")
		return
	}

	// A server of another version must agree on the fields that both have.
	_, fields := api.tables()
	shared := 0
	for key, shape := range fields {
		if _, row, ok := strings.Cut(committed, fmt.Sprintf("{%q, ", key)); ok {
			shared++
			isType := func(shape string) bool { return strings.Contains(shape, ".") }
			if was := strings.SplitN(row, `"`, 3)[1]; !isType(was) || !isType(shape) {
				require.Equal(t, was, shape, key)
			}
		}
	}
	require.Greater(t, shared, 300)
}
