package limittest

import (
	"io/fs"
	"maps"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryStatedLimitHasATest(t *testing.T) {
	untested, files := table(t), os.DirFS(checkout(t))
	require.NotEmpty(t, untested)
	require.NoError(t, fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(files, path)
		maps.DeleteFunc(untested, func(name, _ string) bool { return strings.Contains(string(text), "(t, "+strconv.Quote(name)) })
		return err
	}))
	require.Empty(t, untested)
}
