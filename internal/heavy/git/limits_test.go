package git

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/gitserver"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
	"github.com/cfy-kube/cfy-kube/internal/source"
)

func TestTheStatedLimits(t *testing.T) {
	t.Parallel()
	stated := New().(client)
	limittest.Pin(t, "Size of a git download", stated.maxDownload)
	limittest.Pin(t, "Size of a git download, unpacked", stated.maxUnpacked)
	limittest.Pin(t, "Files of a commit", stated.maxFiles)
	limittest.Pin(t, "Time of a git fetch", stated.timeout)

	download := func(size int) error {
		_, err := io.ReadAll(meteredReader{io.NopCloser(bytes.NewReader(make([]byte, size))), &meter{limit: 1 << 20}})
		return err
	}
	require.NoError(t, download(1<<20))
	requireFault(t, download(1<<20+1), fault.LimitExceeded, false, "limit of 1 MiB")

	repo := gitserver.New(t)
	commit := repo.Commit(map[string]string{"folder/file": strings.Repeat("x", 1<<20)})
	request, exact := source.GitRequest{URL: repo.HTTP("")}, stated
	exact.maxFiles, exact.maxUnpacked = 2, 0
	for _, object := range []string{"", ":", ":folder", ":folder/file"} {
		size, err := strconv.ParseInt(strings.TrimSpace(repo.Git("cat-file", "-s", commit+object)), 10, 64)
		require.NoError(t, err)
		exact.maxUnpacked += size + objectOverhead
	}
	require.NoError(t, fetchError(t, exact, request))
	fewer, smaller := exact, exact
	fewer.maxFiles--
	smaller.maxUnpacked--
	requireFault(t, fetchError(t, fewer, request), fault.LimitExceeded, false, "limit of 1 files")
	requireFault(t, fetchError(t, smaller, request), fault.LimitExceeded, false, "unpacked, it is larger than the limit of 1 MiB")
}
