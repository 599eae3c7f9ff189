// Package chartserver serves Helm charts on loopback for tests, as a repository and as an OCI registry.
package chartserver

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/pem"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Options may be left zero, for an open server without TLS.
type Options struct {
	Username, Password string
	TLS                bool
}

// Server is what a repository and a registry have in common.
type Server struct {
	URL, Host string
	// CA is the PEM certificate of a server with TLS.
	CA string

	options    Options
	server     *httptest.Server
	mutex      sync.Mutex
	handlers   map[string]http.HandlerFunc
	authorized int
}

// start serves the handlers to the requests that admit lets in.
func (s *Server) start(t testing.TB, options Options, admit func(http.ResponseWriter, *http.Request) bool) {
	t.Helper()
	s.options, s.handlers = options, map[string]http.HandlerFunc{}
	s.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		handler := s.handlers[r.URL.Path]
		if r.Header.Get("Authorization") != "" {
			s.authorized++
		}
		s.mutex.Unlock()
		if handler == nil {
			handler = http.NotFound
		}
		if options.Username == "" || admit(w, r) {
			handler(w, r)
		}
	}))
	if options.TLS {
		s.server.StartTLS()
		s.CA = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.server.Certificate().Raw}))
	} else {
		s.server.Start()
	}
	t.Cleanup(s.Close)
	s.URL, s.Host = s.server.URL, s.server.Listener.Addr().String()
}

func (s *Server) admitBasic(w http.ResponseWriter, r *http.Request) bool {
	if username, password, _ := r.BasicAuth(); username == s.options.Username && password == s.options.Password {
		return true
	}
	w.Header().Set("Www-Authenticate", `Basic realm="charts"`)
	w.WriteHeader(http.StatusUnauthorized)
	return false
}

// Close stops the server before the test ends.
func (s *Server) Close() { s.server.Close() }

// Handle sets what a path answers.
func (s *Server) Handle(path string, handler http.HandlerFunc) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.handlers[path] = handler
}

// Put serves content at a path, and returns its URL.
func (s *Server) Put(path string, content []byte) string {
	s.Handle(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
	return s.URL + path
}

// Logins counts the requests that came with an Authorization header.
func (s *Server) Logins() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.authorized
}

// Files returns a chart of one ConfigMap, RELEASE-NAME, which holds the chart's version and its values as JSON.
func Files(name, version string) map[string]string {
	return map[string]string{
		"Chart.yaml": "apiVersion: v2\nname: " + name + "\nversion: " + version + "\n",
		"templates/map.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
data:
  version: {{ .Chart.Version | quote }}
  values: {{ .Values | toJson | quote }}
`,
	}
}

// Pack archives files under one folder, and then any entries without content.
func Pack(t testing.TB, folder string, files map[string]string, extra ...tar.Header) []byte {
	t.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	entries := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		require.NoError(t, entries.WriteHeader(&tar.Header{Name: folder + "/" + name, Mode: 0o644, Size: int64(len(files[name]))}))
		_, err := entries.Write([]byte(files[name]))
		require.NoError(t, err)
	}
	for _, header := range extra {
		require.NoError(t, entries.WriteHeader(&header))
	}
	// It fails after an entry that claims a size, which is how tests make a huge one.
	_ = entries.Close()
	require.NoError(t, zipped.Close())
	return packed.Bytes()
}
