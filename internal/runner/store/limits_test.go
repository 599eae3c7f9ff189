package store

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
)

func TestTheLimitOfARecord(t *testing.T) {
	t.Parallel()
	limittest.Pin(t, "Size of a record in Secrets", maxRecordBytes)
	const limit = 1 << 20
	record := strings.Repeat("x", limit-len(`{"format":1,"record":""}`))
	_, err := encodeWithin(limit, record)
	require.NoError(t, err)
	_, err = encodeWithin(limit, record+"x")
	require.ErrorContains(t, err, "more than 1 MiB")
}
