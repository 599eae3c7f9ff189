package charts

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/internal/resource"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/chartserver"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
)

func loadArchive(t *testing.T, packed []byte, delay time.Duration) error {
	_, err := Load(t.Context(), release.Chart{Reference: "web.tgz"}, resource.Hosted{Content: func(ctx context.Context, _ string) ([]byte, error) {
		select {
		case <-time.After(delay):
			return packed, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}})
	return err
}

func TestLimitsOfAnArchive(t *testing.T) {
	t.Parallel()
	unpackAfter := func(spent budget) error {
		_, err := (&loading{budget: spent}).unpack(chartserver.Pack(t, "web", map[string]string{"a": "12", "b": "345"}))
		return err
	}
	limittest.BothSides(t, "Size of a chart, unpacked", func(size int) error { return unpackAfter(budget{bytes: int64(size - 5)}) })
	limittest.BothSides(t, "Files of a chart", func(count int) error { return unpackAfter(budget{files: count - 2}) })
	limittest.BothSides(t, "Nesting of subcharts", func(depth int) error {
		files := chartserver.Files("web", "1.0.0")
		for range depth {
			files["charts/web.tgz"] = string(chartserver.Pack(t, "web", files))
		}
		return loadArchive(t, chartserver.Pack(t, "web", files), 0)
	})
	synctest.Test(t, func(t *testing.T) {
		limit, packed := time.Duration(limittest.Stated(t, "Time to load a chart")), chartserver.Pack(t, "web", chartserver.Files("web", "1.0.0"))
		require.NoError(t, loadArchive(t, packed, limit-1))
		require.ErrorContains(t, loadArchive(t, packed, limit+1), "longer than the limit of "+limit.String())
	})
}

func TestLimitsOfRepositoriesAndRegistries(t *testing.T) {
	t.Parallel()
	repo := chartserver.NewRepo(t, chartserver.Options{}).Add("web", "1.0.0")
	// Zeros that fit the limit are read whole, and then fail as what they are.
	zeros := func(path, verdict string) func(int) error {
		return func(size int) error {
			repo.Put(path, make([]byte, size))
			_, err := Load(t.Context(), release.Chart{Reference: "web", RepoURL: repo.URL}, resource.Folder(t.TempDir()))
			if fault.Is(err, fault.LimitExceeded) {
				return err
			}
			require.ErrorContains(t, err, verdict)
			return nil
		}
	}
	limittest.BothSides(t, "Size of a chart's archive", zeros("/web-1.0.0.tgz", "digest"))
	limittest.BothSides(t, "Size of a repository's index", zeros("/index.yaml", "no chart repository's index"))

	registry := chartserver.NewRegistry(t, chartserver.Options{})
	registry.Push("web", "1.0.0")
	limittest.BothSides(t, "Versions in a registry", func(count int) error {
		registry.Put("/v2/charts/web/tags/list", []byte(`{"tags": [`+strings.Repeat(`"0.1.0",`, count-1)+`"1.0.0"]}`))
		_, err := Load(t.Context(), release.Chart{Reference: "oci://" + registry.Host + "/charts/web", Access: release.Access{PlainHTTP: true}}, nil)
		return err
	})
}
