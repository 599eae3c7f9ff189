package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
)

func TestLimitsOfWhatACommandReads(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	limittest.BothSides(t, "Size of a file on the command line", func(size int) error {
		require.NoError(t, os.Truncate(path, int64(size)))
		_, err := readFile(path)
		return err
	})
	limittest.BothSides(t, "Size of a file on the command line", func(size int) error {
		_, err := readStdin(t.Context(), bytes.NewReader(make([]byte, size)))
		return err
	})
	gather := func(files, size int) (err error) {
		g := &gatherer{bytes: size - files}
		for i := 0; i < files && err == nil; i++ {
			err = g.add(fmt.Sprint(i), []byte("x"))
		}
		return err
	}
	limittest.BothSides(t, "Files of one apply", func(count int) error { return gather(count, count) })
	limittest.BothSides(t, "Size of one apply", func(size int) error { return gather(2, size) })
}
