package operations_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
)

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// requireHidden looks for each secret in plain, and in base64 at each of its three alignments.
func requireHidden(t *testing.T, text string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		forms := []string{secret}
		for skip := range 3 {
			rest := secret[skip:]
			forms = append(forms, inBase64(rest[:len(rest)/3*3]))
		}
		for line := range strings.Lines(text) {
			for _, form := range forms {
				require.NotContains(t, line, form)
			}
		}
	}
}

const planted = "planted-marker"

var everyOperation = []string{"plan", "create", "read", "check_status", "check_drift", "update", change, "heal", "delete"}

func jsonOf(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

// googleKey returns a key file whose token endpoint, on loopback, gives this answer, and a line of its private key.
func googleKey(t *testing.T, status int, answer string) (file, keyLine string) {
	t.Helper()
	endpoint := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		response.Header().Set("Content-Type", "application/json")
		response.WriteHeader(status)
		_, _ = response.Write([]byte(answer))
	}))
	t.Cleanup(endpoint.Close)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	text := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	return jsonOf(t, map[string]string{
		"type": "service_account", "client_email": "robot@example.com", "private_key": text, "token_uri": endpoint.URL,
	}), strings.Split(text, "\n")[8]
}

func TestNoCredentialIsEverSaid(t *testing.T) {
	w := newWorld(t)
	token := w.Config.BearerToken
	certificate, key := w.ClientCertificate(t, "robot", "system:masters")
	keyLine := strings.Split(string(key), "\n")[1]
	goodKey, goodLine := googleKey(t, http.StatusOK, fmt.Sprintf(`{"access_token":%q,"token_type":"Bearer","expires_in":3600}`, token))
	refusedKey, refusedLine := googleKey(t, http.StatusBadRequest, `{"error":"invalid_grant"}`)
	kubeconfig := func(user string) string {
		return fmt.Sprintf(`{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], users: [{name: u, user: {%s}}],
  clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}]}`, user, w.Config.Host, inBase64(string(w.Config.CAData)))
	}
	options := func(more string) string {
		return fmt.Sprintf("configuration: {api_options: {debug: true, host: %q, ssl_ca_cert: %q, %s}}", w.Config.Host, w.Config.CAData, more)
	}
	debugged := func(form string) string { return "configuration: {api_options: {debug: true}, " + form + "}" }
	google := func(file string) string {
		return options("") + fmt.Sprintf(", authentication: {gcp_service_account: %q}", file)
	}
	working, path := kubeconfig(fmt.Sprintf("token: %q", token)), filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(path, []byte(working), 0o600))
	for works, configs := range map[bool]map[string]string{true: {
		"token":          options(fmt.Sprintf("api_key: %q", token)),
		"key":            options(fmt.Sprintf("cert_file: %q, key_file: %q", certificate, key)),
		"text":           debugged(fmt.Sprintf("file_content: %q", working)),
		"base64":         debugged("file_content: " + inBase64(working)),
		"map":            debugged("file_content: " + kubeconfig("client-certificate-data: "+inBase64(string(certificate))+", client-key-data: "+inBase64(string(key)))),
		"direct":         debugged(working[1 : len(working)-1]),
		"blueprint file": debugged("blueprint_file_name: kubeconfig"),
		"manager file":   debugged(fmt.Sprintf("manager_file_path: %q", path)),
		"google":         google(goodKey),
	}, false: {
		"wrong token":       options("api_key: " + planted),
		"token with breaks": options(`api_key: "a\n` + planted + `"`),
		"broken key":        options(fmt.Sprintf("cert_file: %q, key_file: %q", certificate, key[:len(key)-40])),
		"key that is none":  options(fmt.Sprintf("cert_file: %q, key_file: %s", certificate, planted)),
		"alias":             debugged(fmt.Sprintf("file_content: %q", kubeconfig("token: *"+planted))),
		"wrong type":        debugged("file_content: " + kubeconfig("token: ["+planted+"]")),
		"text as a path":    debugged(fmt.Sprintf("manager_file_path: %q", working)),
		"google refuses":    google(refusedKey),
		"broken google key": google(goodKey[:len(goodKey)-2]),
	}} {
		for name, config := range configs {
			t.Run(name, func(t *testing.T) {
				w := newWorld(t)
				node := w.node(configMap("a", "k: v")).Write("kubeconfig", working).
					Set("{client_config: {" + config + "}}").Input("resource_definition_changes: {data: {k: w}}")
				for _, method := range everyOperation {
					_, err := node.Call(t.Context(), method)
					if works {
						require.NoError(t, err, method)
					} else if method == "create" {
						require.Error(t, err)
					}
					requireHidden(t, node.Said()+string(node.Params.Instance.RuntimeProperties), planted, token, keyLine, goodLine, refusedLine)
				}
				require.True(t, !works || strings.Contains(node.Said(), "debug: "), "debug is on")
			})
		}
	}
}

func TestNoSecretValueIsEverSaid(t *testing.T) {
	w := newWorld(t)
	path := filepath.Join(t.TempDir(), "secret.yaml")
	require.NoError(t, os.WriteFile(path, []byte(secretWith("stringData: {old: "+planted+"-applied}")), 0o600))
	w.Kubectl(t, "-n", w.namespace, "apply", "-f", path)
	good := secretWith("data: {a: " + inBase64(planted+"-data") + "}\nstringData: {b: " + planted + "-text, c: '{{ password }}'}")
	node := w.node(good).Set("{store_secret_data: false, file: {resource_path: app.yaml, template_variables: {password: " + planted + "-variable}}}").
		Input("resource_definition_changes: {stringData: {b: " + planted + "-change}}")
	run := func(methods ...string) (failures int) {
		t.Helper()
		for _, method := range methods {
			if _, err := node.Call(t.Context(), method); err != nil {
				failures++
			}
			requireHidden(t, node.Said()+string(node.Params.Instance.RuntimeProperties), planted, "48151623")
		}
		return failures
	}
	node.Checkpoint = func(state json.RawMessage) error {
		requireHidden(t, string(state), planted)
		return nil
	}
	require.Zero(t, run("plan", "create", "check_drift"), node.Said())
	node.Set("take_ownership: true")
	require.Zero(t, run(everyOperation[:8]...), node.Said())
	w.edit("Secret", "s", `{"stringData":{"a":"`+planted+`-edit"}}`)
	require.Zero(t, run("check_drift", "plan", "heal"), node.Said())
	require.Contains(t, node.Said(), "data.a", "keys are named")
	for _, body := range []string{
		"stringData: {pin: 48151623}", "stringData: {pin: *" + planted + "}", "data: {pin: " + planted + "}", "stringData: " + planted,
		"stringData: {pin: [" + planted + "]}", "stringData: {pin: '{{ password | nothing }}'}", "stringData: {pin: \"" + planted,
		"strinData: {pin: " + planted + "}", "type: kubernetes.io/dockerconfigjson\nstringData: {.dockerconfigjson: " + planted + "}",
	} {
		redefine(node, secretWith(body))
		require.NotZero(t, run("plan", "check_drift", "update", "heal", change), body)
	}
	redefine(node, good)
	for _, changes := range []string{"{stringData: {pin: 48151623}}", "{data: {pin: " + planted + "}}", `"{'stringData': {'pin': '` + planted + `"`} {
		node.Input("resource_definition_changes: " + changes)
		require.Equal(t, 1, run(change), changes)
	}
	redefine(node, good+"\ntype: example.com/other").Set("replace_on_immutable: true")
	require.Zero(t, run("plan", "update", "delete"), node.Said())
}

func TestWithoutStoredSecretDataKeysAndChangesRemain(t *testing.T) {
	w := newWorld(t)
	node := w.installed(secretWith("stringData: {a: " + planted + ", b: second}"))
	shown := func() any { return node.State("kubernetes", hosttest.ManifestFile+"#0", "data") }
	require.Equal(t, inBase64(planted), hosttest.At(shown(), "a"))
	w.updateAsPlanned(node.Set("store_secret_data: false"))
	require.Contains(t, shown(), "a")
	node.Input("resource_definition_changes: {stringData: {b: " + planted + "-change}}").Done(change)
	w.requireSettled(node.Input("{}"))
	w.edit("Secret", "s", `{"data":{"a":null}}`)
	node.Done("heal")
	require.Equal(t, map[string]any{"a": inBase64(planted), "b": inBase64(planted + "-change")}, w.at("Secret", "s", "data"))
	requireHidden(t, string(node.Params.Instance.RuntimeProperties), planted)
}
