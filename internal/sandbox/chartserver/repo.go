package chartserver

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
)

// Repo is a chart repository.
type Repo struct {
	Server
	t       testing.TB
	entries map[string][]map[string]any
}

// NewRepo starts an empty repository.
func NewRepo(t testing.TB, options Options) *Repo {
	t.Helper()
	r := &Repo{t: t, entries: map[string][]map[string]any{}}
	r.start(t, options, r.admitBasic)
	r.writeIndex()
	return r
}

// Add serves and lists the chart of Files in each version, at /NAME-VERSION.tgz.
func (r *Repo) Add(name string, versions ...string) *Repo {
	r.t.Helper()
	for _, version := range versions {
		packed, file := Pack(r.t, name, Files(name, version)), name+"-"+version+".tgz"
		r.Put("/"+file, packed)
		r.List(name, version, file, packed)
	}
	return r
}

// List puts a chart in the index, with the digest of packed, wherever it is served.
func (r *Repo) List(name, version, location string, packed []byte) {
	r.t.Helper()
	r.entries[name] = append(r.entries[name], map[string]any{
		"apiVersion": "v2", "name": name, "version": version, "urls": []string{location}, "digest": fmt.Sprintf("%x", sha256.Sum256(packed)),
	})
	r.writeIndex()
}

func (r *Repo) writeIndex() {
	index, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "entries": r.entries})
	require.NoError(r.t, err)
	r.Put("/index.yaml", index)
}
