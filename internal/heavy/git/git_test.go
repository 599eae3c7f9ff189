package git

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/gitserver"
	"github.com/cfy-kube/cfy-kube/internal/source"
)

const token = "s3cr3t-token"

func requireFault(t *testing.T, err error, reason fault.Reason, retryable bool, text string) {
	t.Helper()
	require.ErrorContains(t, err, text)
	require.Equal(t, reason, fault.Of(err).Reason, "%v", err)
	require.Equal(t, retryable, fault.Of(err).Retryable, "%v", err)
	require.NotContains(t, err.Error(), token)
}

func fetchError(t *testing.T, git source.Git, request source.GitRequest) error {
	_, _, err := git.Fetch(t.Context(), request)
	return err
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + gitserver.Path
}

func TestEveryRefOverEveryTransport(t *testing.T) {
	t.Parallel()
	repo := gitserver.New(t)
	commits := map[string]string{}
	commit := func(name string) { commits[name] = repo.Commit(map[string]string{"app/name": name}) }
	commit("old")
	commit("tagged")
	repo.Git("tag", "light")
	repo.Git("tag", "-a", "-m", "Release", "v1")
	commit("branched")
	repo.Git("branch", "feature/x")
	repo.Git("branch", commits["old"])
	commit("newest")
	repo.Git("gc", "--quiet")
	https, ca := repo.HTTPS(token)
	sshURL, key, hosts := repo.SSH()
	for name, request := range map[string]source.GitRequest{
		"https": {URL: https, Token: token + "\n", CACert: ca},
		"http":  {URL: strings.Replace(repo.HTTP(token), "://", "://user:"+token+"@", 1)},
		"ssh":   {URL: sshURL, SSHKey: strings.ReplaceAll(key, "\n", "\r\n"), KnownHosts: hosts},
		"file":  {URL: repo.FileURL()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for ref, want := range map[string]string{
				"": "newest", "light": "tagged", "v1": "tagged", "feature/x": "branched", "refs/heads/main": "newest",
				commits["old"]: "old", commits["old"][:8]: "old", commits["branched"]: "branched",
			} {
				request.Ref = ref
				files, commit, err := New().Fetch(t.Context(), request)
				require.NoError(t, err, ref)
				require.Equal(t, commits[want], commit, ref)
				content, err := files.Read(t.Context(), "app/name")
				require.NoError(t, err)
				require.Equal(t, want, string(content))
			}
			for _, request.Ref = range []string{"absent", "../config", "abcdef12", strings.Repeat("a", 40)} {
				requireFault(t, fetchError(t, New(), request), fault.FileNotFound, false, "no branch, tag or commit")
			}
			request.Ref, request.URL = "", request.URL+"x"
			requireFault(t, fetchError(t, New(), request), fault.FileNotFound, false, "no such repository")
		})
	}
}

func TestEmptyRepository(t *testing.T) {
	t.Parallel()
	repo := gitserver.New(t)
	sshURL, key, hosts := repo.SSH()
	for _, url := range []string{repo.FileURL(), repo.HTTP(""), sshURL} {
		requireFault(t, fetchError(t, New(), source.GitRequest{URL: url, SSHKey: key, KnownHosts: hosts}), fault.FileNotFound, false, "empty")
	}
}

func TestLimitsAndShallowFetches(t *testing.T) {
	t.Parallel()
	repo := gitserver.New(t)
	large := strings.Repeat("line of text\n", 50_000)
	old := repo.Commit(map[string]string{"a": large, "b": large + "b", "c": large + "c"})
	repo.Git("rm", "b", "c")
	middle := repo.Commit(nil)
	repo.Commit(map[string]string{"small": ""})
	repo.Git("config", "uploadpack.allowReachableSHA1InWant", "true")
	url := repo.HTTP("")
	tight := client{maxDownload: 1 << 20, maxUnpacked: 1 << 20, maxFiles: 10, timeout: time.Minute}
	for _, ref := range []string{"main", middle} {
		require.NoError(t, fetchError(t, tight, source.GitRequest{URL: url, Ref: ref}), "history is not fetched")
	}
	requireFault(t, fetchError(t, tight, source.GitRequest{URL: url, Ref: old}), fault.LimitExceeded, false, "unpacked")
	requireFault(t, fetchError(t, tight, source.GitRequest{URL: url, Ref: strings.Repeat("a", 40)}), fault.FileNotFound, false, "no branch")
	tight.maxFiles = 1
	requireFault(t, fetchError(t, tight, source.GitRequest{URL: url}), fault.LimitExceeded, false, "files")
	tight.maxDownload = 600
	sshURL, key, hosts := repo.SSH()
	for _, url := range []string{url, sshURL} {
		requireFault(t, fetchError(t, tight, source.GitRequest{URL: url, SSHKey: key, KnownHosts: hosts}), fault.LimitExceeded, false, "download")
	}
	tight.timeout = 50 * time.Millisecond
	silent := serve(t, func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
	requireFault(t, fetchError(t, tight, source.GitRequest{URL: silent}), fault.DownloadFailed, true, "longer than the limit")
}

func TestHTTPFaults(t *testing.T) {
	t.Parallel()
	repo := gitserver.New(t)
	repo.Commit(map[string]string{"a": "a"})
	open := repo.Handler("")
	fetch := func(url string) error { return fetchError(t, New(), source.GitRequest{URL: url, Token: token}) }
	echo := func(status int) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, token, status) })
	}
	requireFault(t, fetch(repo.HTTP("another")), fault.DownloadFailed, false, "check token")
	requireFault(t, fetch(echo(http.StatusBadGateway)), fault.DownloadFailed, true, "502")
	requireFault(t, fetch(echo(http.StatusOK)), fault.DownloadFailed, false, "smart protocol")
	untrusted, _ := repo.HTTPS(token)
	requireFault(t, fetch(untrusted), fault.TLSFailed, false, "authority")
	cut := serve(t, func(w http.ResponseWriter, request *http.Request) {
		whole := httptest.NewRecorder()
		open.ServeHTTP(whole, request)
		if request.Method == http.MethodPost {
			w.Header().Set("Content-Length", "100000")
			whole.Body.Truncate(whole.Body.Len() / 2)
		}
		_, _ = whole.Body.WriteTo(w)
	})
	requireFault(t, fetch(cut), fault.DownloadFailed, true, "connection failed")
	for _, url := range []string{"", "ftp://127.0.0.1/x", "https://u:" + token + "/x@127.0.0.1/r", "https://u:1/" + token + "@127.0.0.1/r", "u:" + token + "@127.0.0.1:r", "file://relative/x"} {
		requireFault(t, fetch(url), fault.InvalidProperty, false, "malformed")
	}

	var leaked atomic.Bool
	other := serve(t, func(w http.ResponseWriter, request *http.Request) {
		leaked.CompareAndSwap(false, request.Header.Get("Authorization") != "")
		open.ServeHTTP(w, request)
	})
	require.NoError(t, fetch(serve(t, func(w http.ResponseWriter, request *http.Request) {
		http.Redirect(w, request, other+"/info/refs?service=git-upload-pack", http.StatusFound)
	})))
	require.False(t, leaked.Load())
}

func TestSSHKeysAndHosts(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	repo := gitserver.New(t)
	repo.Commit(nil)
	url, key, hosts := repo.SSH()
	_, otherKey, otherHosts := repo.SSH()
	fetch := func(key, passphrase, hosts string) error {
		return fetchError(t, New(), source.GitRequest{URL: url, SSHKey: key, Passphrase: passphrase, KnownHosts: hosts})
	}
	changed := strings.Fields(hosts)[0] + " " + strings.SplitN(otherHosts, " ", 2)[1]
	requireFault(t, fetch(key, "", ""), fault.DownloadFailed, false, "is unknown")
	requireFault(t, fetch(key, "", otherHosts), fault.DownloadFailed, false, "is unknown")
	requireFault(t, fetch(key, "", changed), fault.DownloadFailed, false, "has changed")
	requireFault(t, fetch(key, "", token), fault.InvalidProperty, false, "malformed")
	requireFault(t, fetch(otherKey, "", hosts), fault.DownloadFailed, false, "refused ssh_key")
	requireFault(t, fetch(token, "", hosts), fault.InvalidCredentials, false, "no private key")

	require.NoError(t, os.Mkdir(filepath.Join(home, ".ssh"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(home, ".ssh", "known_hosts"), []byte(hosts), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(home, ".ssh", "id_ed25519"), []byte(key), 0o600))
	requireFault(t, fetch("", "", ""), fault.InvalidCredentials, false, "needs ssh_key")
	private, err := ssh.ParseRawPrivateKey([]byte(key))
	require.NoError(t, err)
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte(token))
	require.NoError(t, err)
	requireFault(t, fetch(string(pem.EncodeToMemory(locked)), "", ""), fault.InvalidCredentials, false, "passphrase")
	require.NoError(t, fetch(string(pem.EncodeToMemory(locked)), token, ""))

	location, err := parseURL("deploy@example.com:team/app.git")
	require.NoError(t, err)
	require.Equal(t, []string{"ssh", "deploy", "example.com", "team/app.git"}, []string{location.Scheme, location.User.Username(), location.Host, location.Path})
}

func TestLinksSubmodulesAndLFS(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	repo := gitserver.New(t)
	link := func(name, target string) { require.NoError(t, os.Symlink(target, filepath.Join(repo.Dir, name))) }
	first := repo.Commit(map[string]string{"shared/a.yaml": "a", "app/b.yaml": "b", "big/c.yaml": lfsPointer + "\noid sha256:0\nsize 1\n"})
	link("app/a.yaml", "../shared/a.yaml")
	link("app/more", "../shared")
	link("app/self", ".")
	link("circle", "circle")
	repo.Commit(nil)
	repo.Git("update-index", "--add", "--cacheinfo", "160000,"+first+",vendor/lib")
	repo.Git("commit", "-m", "Add a submodule")
	request := source.GitRequest{URL: repo.FileURL()}
	files, _, err := New().Fetch(ctx, request)
	require.NoError(t, err)

	names, err := files.List(ctx, "app")
	require.NoError(t, err)
	require.Equal(t, []string{"a.yaml", "b.yaml", "more/a.yaml"}, names)
	content, err := files.Read(ctx, "app/more/a.yaml")
	require.NoError(t, err)
	require.Equal(t, "a", string(content))
	_, err = files.List(ctx, "vendor")
	requireFault(t, err, fault.InvalidDefinition, false, "vendor/lib is a git submodule")
	for name, text := range map[string]string{"vendor/lib/x": "submodule", "big/c.yaml": "LFS", "circle": "circle", "../x": "leaves", "app/none": "not in the repository"} {
		_, err = files.Read(ctx, name)
		require.ErrorContains(t, err, text)
	}

	for _, target := range []string{repo.Dir, "../../x", "more/../..", "none/../../../x"} {
		link("app/out", target)
		repo.Commit(nil)
		requireFault(t, fetchError(t, New(), request), fault.InvalidProperty, false, `"app/out" leaves`)
		require.NoError(t, os.Remove(filepath.Join(repo.Dir, "app/out")))
	}
	for _, name := range []string{"..", ".GIT", `..\x`} {
		raw := filepath.Join(t.TempDir(), "tree")
		blob := plumbing.NewHash(repo.Git("rev-parse", "HEAD:app/b.yaml"))
		require.NoError(t, os.WriteFile(raw, append([]byte("100644 "+name+"\x00"), blob[:]...), 0o600))
		request.Ref = repo.Git("commit-tree", "-m", "Bad name", repo.Git("hash-object", "-w", "--literally", "-t", "tree", raw))
		requireFault(t, fetchError(t, New(), request), fault.InvalidProperty, false, "leaves")
	}
}

func TestAnSSHConnectionCutAnywhereIsTransient(t *testing.T) {
	t.Parallel()
	repo := gitserver.New(t)
	repo.Commit(map[string]string{"a": "a"})
	url, key, hosts := repo.SSH()
	address := strings.TrimSuffix(strings.TrimPrefix(url, "ssh://git@"), gitserver.Path)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	request := source.GitRequest{
		URL: strings.Replace(url, address, listener.Addr().String(), 1), SSHKey: key,
		KnownHosts: knownhosts.Normalize(listener.Addr().String()) + " " + strings.SplitN(hosts, " ", 2)[1],
	}
	for passed := int64(0); ; passed += 100 {
		go func() {
			near, _ := listener.Accept()
			defer near.Close()
			if far, err := net.Dial("tcp", address); err == nil {
				defer far.Close()
				go func() { _, _ = io.Copy(far, near) }()
				_, _ = io.CopyN(near, far, passed)
			}
		}()
		err := fetchError(t, New(), request)
		if err == nil {
			require.NotZero(t, passed)
			return
		}
		require.True(t, fault.Of(err).Retryable, "after %d bytes: %v", passed, err)
		require.Less(t, passed, int64(20_000))
	}
}
