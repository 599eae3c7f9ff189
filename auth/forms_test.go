package auth_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// It is not parallel, because it watches the process's temporary and home folders.
func TestEveryFormReachesTheServerAndWritesNoFile(t *testing.T) {
	cluster := sandboxtest.Shared(t)
	server, token, ca := cluster.Config.Host, cluster.Config.BearerToken, string(cluster.Config.CAData)
	admin := whoAmI(t, cluster.Config)
	certPEM, keyPEM := cluster.ClientCertificate(t, "carol")
	cert, key := string(certPEM), string(keyPEM)
	trusted := fmt.Sprintf("server: %q, certificate-authority-data: %s", server, b64(ca))
	beside := fmt.Sprintf("server: %q, certificate-authority: tls/ca.pem", server)
	text := kubeconfig(trusted, "token: "+token)
	files := map[string]string{
		".kube/config": kubeconfig(beside, "tokenFile: ./token"), ".kube/token": token + "\n",
		".kube/certs":      kubeconfig(beside, "client-certificate: tls/cert.pem, client-key: tls/key.pem"),
		".kube/tls/ca.pem": ca, ".kube/tls/cert.pem": cert, ".kube/tls/key.pem": key,
		"more": fmt.Sprintf("users: [{name: v, user: {token: %s, as: dave}}]\ncontexts: [{name: other, context: {cluster: c, user: v}}]", token),
	}
	home := writeFiles(t, files)
	at := func(name string) string { return filepath.Join(home, name) }
	asMap := func(extra object) object {
		require.NoError(t, yaml.Unmarshal([]byte(text), &extra))
		return extra
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	files["utf16"] = utf16
	content := func(value any) object {
		return object{"file_content": value, "api_options": object{}, "manager_file_path": ""}
	}

	type form struct {
		configuration object
		user          string
		env           map[string]string
	}
	forms := map[string]form{
		"blueprint file":       {object{"blueprint_file_name": ".kube/config"}, admin, nil},
		"blueprint file, cert": {object{"blueprint_file_name": ".kube/certs"}, "carol", nil},
		"UTF-16":               {object{"blueprint_file_name": "utf16"}, admin, nil},
		"manager file":         {object{"manager_file_path": at(".kube/certs")}, "carol", nil},
		"manager file in home": {object{"manager_file_path": "~/.kube/config"}, admin, map[string]string{"HOME": home}},
		"text":                 {content(text), admin, nil},
		"BOM and CRLF":         {content("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")), admin, nil},
		"empty documents":      {content("---\n# none\n---\n" + text + "---\n"), admin, nil},
		"base64":               {content(b64(text)), admin, nil},
		"map":                  {content(asMap(object{})), admin, nil},
		"direct":               {asMap(object{"api_options": object{}}), admin, nil},
		"only context":         {content(strings.Replace(text, "current-context: main", "", 1)), admin, nil},
		"inline certificate":   {content(kubeconfig(trusted, "client-certificate-data: "+b64(cert)+", client-key-data: "+b64(key))), "carol", nil},
		"token before exec":    {content(kubeconfig(trusted, "exec: {command: x}, token: "+token)), admin, nil},
		"first variant wins":   {object{"blueprint_file_name": ".kube/certs", "file_content": text}, "carol", nil},
		"pasted token":         {options(object{"host": server + "/", "api_key": "Bearer " + token + "\n", "ssl_ca_cert": ca}), admin, nil},
		"no scheme":            {options(object{"host": strings.TrimPrefix(server, "https://"), "api_key": token, "ssl_ca_cert": ca}), admin, nil},
		"unverified":           {options(object{"host": server, "api_key": token, "verify_ssl": false}), admin, nil},
		"unverified with CA":   {options(object{"host": server, "api_key": token, "verify_ssl": "False", "ssl_ca_cert": ca}), admin, nil},
		"ambient home":         {options(object{}), admin, map[string]string{"HOME": home}},
		"ambient variable":     {nil, "carol", map[string]string{"HOME": home, "KUBECONFIG": at(".kube/certs")}},
		"ambient list and context": {nil, "dave", map[string]string{
			"KUBE_CTX": "other", "KUBECONFIG": strings.Join([]string{at("absent"), at("more"), at(".kube/config")}, string(os.PathListSeparator)),
		}},
	}
	for name, spell := range map[string]func(file string) string{
		"PEM":            func(file string) string { return files[file] },
		"escaped PEM":    func(file string) string { return strings.ReplaceAll(files[file], "\n", `\n`) },
		"folded PEM":     func(file string) string { return strings.ReplaceAll(files[file], "\n", " ") },
		"base64 PEM":     func(file string) string { return b64(files[file]) },
		"blueprint path": func(file string) string { return file },
		"host path":      at,
	} {
		forms[name] = form{options(object{
			"host": server, "api_key": "", "ssl_ca_cert": spell(".kube/tls/ca.pem"),
			"cert_file": spell(".kube/tls/cert.pem"), "key_file": spell(".kube/tls/key.pem"),
		}), "carol", nil}
	}

	watched := t.TempDir()
	t.Setenv("TMPDIR", watched)
	t.Setenv("HOME", watched)
	for name, form := range forms {
		t.Run(name, func(t *testing.T) {
			w := &world{blueprint: files, env: form.env, ambient: true}
			config := w.connect(t, form.configuration, object{})
			require.Equal(t, form.user, whoAmI(t, config))
			require.Empty(t, config.CAFile+config.CertFile+config.KeyFile+config.BearerTokenFile)
			if strings.HasPrefix(name, "unverified") {
				require.Contains(t, w.warn[0], "not verified")
			} else {
				require.Equal(t, ca, string(config.CAData))
			}
			credential := token
			if form.user == "carol" {
				credential = strings.Split(key, "\n")[1]
			}
			require.Equal(t, "***", w.redactor.Text(credential))
			require.Empty(t, w.debug)
		})
	}
	written, err := os.ReadDir(watched)
	require.NoError(t, err)
	require.Empty(t, written)
}

func groups(t *testing.T, w *world, configuration object) error {
	t.Helper()
	client, err := kube.New(w.connect(t, configuration, nil), kube.Options{})
	require.NoError(t, err)
	_, err = client.Groups(t.Context())
	return err
}

func TestVerificationIsOnByDefault(t *testing.T) {
	t.Parallel()
	admin := sandboxtest.Shared(t).Config
	err := groups(t, &world{}, options(object{"host": admin.Host, "api_key": admin.BearerToken, "verify_ssl": ""}))
	require.True(t, fault.Is(err, fault.TLSFailed), err)
}

func TestDebugLogsOneLinePerRequest(t *testing.T) {
	t.Parallel()
	admin, w := sandboxtest.Shared(t).Config, &world{}
	whoAmI(t, w.connect(t, options(object{"host": admin.Host, "api_key": admin.BearerToken, "ssl_ca_cert": string(admin.CAData), "debug": true}), nil))
	require.Equal(t, []string{"POST /apis/authentication.k8s.io/v1/selfsubjectreviews: 201"}, w.debug)
}

func TestPlainHTTPOnLoopbackKeepsTheToken(t *testing.T) {
	t.Parallel()
	var header atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		header.Store(request.Header.Get("Authorization"))
		_, _ = reply.Write([]byte(`{"kind": "APIGroupList"}`))
	}))
	defer server.Close()
	require.NoError(t, groups(t, &world{}, object{"file_content": kubeconfig(fmt.Sprintf("server: %q", server.URL), "token: sesame")}))
	require.Equal(t, "Bearer sesame", header.Load())
}

func TestCredentialsDoNotFollowARedirect(t *testing.T) {
	t.Parallel()
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	server := httptest.NewTLSServer(http.RedirectHandler(other.URL, http.StatusFound))
	defer server.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	require.ErrorContains(t, groups(t, &world{}, options(object{"host": server.URL, "api_key": "sesame", "ssl_ca_cert": string(ca)})), "redirects to")
	require.False(t, reached.Load())
}
