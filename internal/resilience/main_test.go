package resilience

import (
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/faultproxy"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { os.Exit(sandboxtest.Main(m)) }

func setting(t *testing.T, variable string, otherwise uint64) uint64 {
	t.Helper()
	text := os.Getenv(variable)
	if text == "" {
		return otherwise
	}
	value, err := strconv.ParseUint(text, 10, 64)
	require.NoError(t, err, variable)
	return value
}

// seeded returns one of the seed's independent streams.
func seeded(t *testing.T, stream int) *rand.Rand {
	t.Helper()
	return rand.New(rand.NewPCG(setting(t, "CFY_KUBE_SEED", 1), uint64(stream)))
}

func fork(random *rand.Rand) *rand.Rand { return rand.New(rand.NewPCG(random.Uint64(), 0)) }

// world is a namespace, and a proxy through which the code under test reaches it.
type world struct {
	*sandboxtest.Cluster
	t         *testing.T
	namespace string
	proxy     *faultproxy.Proxy
}

func newWorld(t *testing.T, cluster *sandboxtest.Cluster) *world {
	t.Helper()
	proxy, err := faultproxy.Start(cluster.Config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, proxy.Close()) })
	return &world{cluster, t, cluster.Namespace(t), proxy}
}

func (w *world) node(objects ...object) *hosttest.Instance {
	return hosttest.WithManifest(w.t, w.Cluster, w.namespace, manifestOf(objects)).Connect(w.proxy.Config())
}
