package chartserver

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const manifestType = "application/vnd.oci.image.manifest.v1+json"

// Registry is the reading half of an OCI registry. A login is traded for a bearer token.
type Registry struct {
	Server
	t     testing.TB
	token string
	tags  map[string][]string
}

// Pushed tells where the parts of a chart are.
type Pushed struct {
	// Digest is the manifest's.
	Digest    string
	LayerPath string
	Layer     []byte
}

// NewRegistry starts an empty registry.
func NewRegistry(t testing.TB, options Options) *Registry {
	t.Helper()
	r := &Registry{t: t, token: rand.Text(), tags: map[string][]string{}}
	r.start(t, options, r.admitBearer)
	r.Put("/v2/", []byte("{}"))
	r.Put("/token", r.encode(map[string]any{"token": r.token}))
	return r
}

func (r *Registry) admitBearer(w http.ResponseWriter, request *http.Request) bool {
	if request.URL.Path == "/token" {
		return r.admitBasic(w, request)
	}
	if request.Header.Get("Authorization") == "Bearer "+r.token {
		return true
	}
	w.Header().Set("Www-Authenticate", `Bearer realm="`+r.URL+`/token",service="charts"`)
	w.WriteHeader(http.StatusUnauthorized)
	return false
}

// Push serves the chart of Files as oci://HOST/charts/NAME.
func (r *Registry) Push(name, version string) Pushed {
	r.t.Helper()
	base, tag := "/v2/charts/"+name, strings.ReplaceAll(version, "+", "_")
	blob := func(mediaType string, content []byte) map[string]any {
		r.serve(base+"/blobs/"+digestOf(content), "application/octet-stream", content)
		return map[string]any{"mediaType": mediaType, "digest": digestOf(content), "size": len(content)}
	}
	layer := Pack(r.t, name, Files(name, version))
	manifest := r.encode(map[string]any{
		"schemaVersion": 2,
		"config":        blob("application/vnd.cncf.helm.config.v1+json", r.encode(map[string]any{"apiVersion": "v2", "name": name, "version": version})),
		"layers":        []any{blob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", layer)},
	})
	r.serve(base+"/manifests/"+tag, manifestType, manifest)
	r.serve(base+"/manifests/"+digestOf(manifest), manifestType, manifest)
	r.tags[name] = append(r.tags[name], tag)
	r.Put(base+"/tags/list", r.encode(map[string]any{"name": "charts/" + name, "tags": r.tags[name]}))
	return Pushed{Digest: digestOf(manifest), LayerPath: base + "/blobs/" + digestOf(layer), Layer: layer}
}

func (r *Registry) serve(path, mediaType string, content []byte) {
	r.Handle(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		w.Header().Set("Docker-Content-Digest", digestOf(content))
		_, _ = w.Write(content)
	})
}

func (r *Registry) encode(value any) []byte {
	encoded, err := json.Marshal(value)
	require.NoError(r.t, err)
	return encoded
}

func digestOf(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }
