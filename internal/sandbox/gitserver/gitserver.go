// Package gitserver makes git repositories for tests, and serves them on
// loopback with the real git program.
package gitserver

import (
	"crypto/ed25519"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/cgi" //nolint:gosec // git http-backend is a CGI program
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sshserver "github.com/gliderlabs/ssh"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// Path is where every server offers its repository.
const Path = "/repo.git"

// Repo is a repository with a work tree, on the branch main.
type Repo struct {
	Dir string
	t   testing.TB
}

// New makes an empty repository.
func New(t testing.TB) *Repo {
	t.Helper()
	r := &Repo{Dir: filepath.Join(t.TempDir(), Path), t: t}
	require.NoError(t, os.Mkdir(r.Dir, 0o700))
	r.Git("init", "--quiet", "--initial-branch=main", "--template=")
	return r
}

func environment() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
}

// Git runs the git program in the repository, and returns its output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	command := exec.CommandContext(r.t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...) //nolint:gosec // a test's own arguments
	command.Dir, command.Env = r.Dir, environment()
	output, err := command.CombinedOutput()
	require.NoError(r.t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

// Commit writes files, commits the whole work tree, and returns the commit's hash.
func (r *Repo) Commit(files map[string]string) string {
	r.t.Helper()
	for name, content := range files {
		name = filepath.Join(r.Dir, name)
		require.NoError(r.t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(r.t, os.WriteFile(name, []byte(content), 0o600))
	}
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message=Change")
	return r.Git("rev-parse", "HEAD")
}

// FileURL returns the repository's file:// URL.
func (r *Repo) FileURL() string { return "file://" + filepath.ToSlash(r.Dir) }

// Handler serves the repository at Path. A token, unless empty, must come as the password.
func (r *Repo) Handler(token string) http.Handler {
	r.t.Helper()
	program, err := exec.LookPath("git")
	require.NoError(r.t, err)
	backend := &cgi.Handler{
		Path: program, Args: []string{"http-backend"},
		Env: append(environment(), "GIT_PROJECT_ROOT="+filepath.Dir(r.Dir), "GIT_HTTP_EXPORT_ALL=1"),
	}
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, password, _ := request.BasicAuth(); token != "" && password != token {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, request)
	})
}

// HTTP serves Handler until the test ends.
func (r *Repo) HTTP(token string) (url string) {
	server := httptest.NewServer(r.Handler(token))
	r.t.Cleanup(server.Close)
	return server.URL + Path
}

// HTTPS is HTTP with a certificate of a private authority.
func (r *Repo) HTTPS(token string) (url, caCert string) {
	server := httptest.NewTLSServer(r.Handler(token))
	r.t.Cleanup(server.Close)
	return server.URL + Path, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

// SSH serves the repository to one new private key until the test ends.
func (r *Repo) SSH() (url, key, knownHosts string) {
	r.t.Helper()
	host, _ := r.newKey()
	user, key := r.newKey()
	listener, err := new(net.ListenConfig).Listen(r.t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	server := &sshserver.Server{
		Handler:     r.uploadPack,
		HostSigners: []sshserver.Signer{host},
		PublicKeyHandler: func(_ sshserver.Context, offered sshserver.PublicKey) bool {
			return sshserver.KeysEqual(offered, user.PublicKey())
		},
	}
	go func() { _ = server.Serve(listener) }()
	r.t.Cleanup(func() { _, _ = server.Close(), listener.Close() })
	address := listener.Addr().String()
	return "ssh://git@" + address + Path, key, knownhosts.Line([]string{address}, host.PublicKey()) + "\n"
}

func (r *Repo) newKey() (ssh.Signer, string) {
	_, private, err := ed25519.GenerateKey(nil)
	require.NoError(r.t, err)
	signer, err := ssh.NewSignerFromKey(private)
	require.NoError(r.t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	require.NoError(r.t, err)
	return signer, string(pem.EncodeToMemory(block))
}

func (r *Repo) uploadPack(session sshserver.Session) {
	if session.RawCommand() != "git-upload-pack '"+Path+"'" {
		_, _ = session.Stderr().Write([]byte("no such repository\n"))
		_ = session.Exit(1)
		return
	}
	command := exec.CommandContext(session.Context(), "git", "upload-pack", r.Dir) //nolint:gosec // the test's own folder
	command.Env, command.Stdin, command.Stdout, command.Stderr = environment(), session, session, session.Stderr()
	if command.Run() != nil {
		_ = session.Exit(1)
	}
}
