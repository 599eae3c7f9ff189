package auth_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// No case sends a request: resolving the settings is all that runs.
func TestBadSettingsAreRefusedByNameAndNeverQuoted(t *testing.T) {
	t.Parallel()
	const secret, server = "hunter2hunter2", "server: 'https://cluster.invalid'"
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("cluster.invalid", nil, nil)
	require.NoError(t, err)
	good := kubeconfig(server, "token: "+secret)
	content := func(text string) object { return object{"file_content": text} }
	edited := func(pairs ...string) object { return content(strings.NewReplacer(pairs...).Replace(good)) }
	with := func(fields object) object {
		fields["host"] = "cluster.invalid"
		return options(fields)
	}
	plugin := func(fields string) object { return content(kubeconfig(server, execUser("v1", fields))) }
	home := writeFiles(t, map[string]string{".kube/config": good})
	for want, configuration := range map[string]object{
		".file_contents: unknown property":               {"file_contents": good},
		".api_options: must be a map":                    {"api_options": secret},
		".api_options.host: is missing":                  options(object{"host": "", "api_key": secret}),
		".api_options.host: must be a URL":               options(object{"host": "https://me:" + secret + "@cluster.invalid"}),
		".api_options.host: must be text":                options(object{"host": 5}),
		".api_options.host: http:// would send":          options(object{"host": "http://cluster.invalid", "api_key": secret}),
		"a client certificate cannot be used with http":  options(object{"host": "http://localhost", "cert_file": string(certPEM), "key_file": string(keyPEM)}),
		".api_options.api_key: is not a token":           with(object{"api_key": secret + "\nX-Other: 1"}),
		".api_options.verify_ssl: must be true or false": with(object{"verify_ssl": "flase"}),
		".api_options.token: unknown property":           with(object{"token": secret}),
		".ssl_ca_cert: is not whole":                     with(object{"ssl_ca_cert": string(certPEM[:200])}),
		".ssl_ca_cert: holds no valid certificate":       with(object{"ssl_ca_cert": string(keyPEM)}),
		".key_file: is not PEM or base64 PEM":            with(object{"key_file": secret}),
		".key_file: is missing":                          with(object{"cert_file": string(certPEM)}),
		".cert_file: is missing":                         with(object{"key_file": string(keyPEM)}),
		".cert_file: does not form a pair":               with(object{"cert_file": string(certPEM), "key_file": rsaKeyPEM(t)}),
		".blueprint_file_name (absent): not in the":      {"blueprint_file_name": "absent", "file_content": good},
		"absent): no such file on this host":             {"manager_file_path": filepath.Join(home, "absent")},
		"not a regular file":                             {"manager_file_path": home},
		".manager_file_path: must be a path":             {"manager_file_path": good},
		".file_content: must be a kubeconfig":            {"file_content": []any{secret}},
		".file_content: is not a kubeconfig":             content(secret),
		".file_content: is not valid YAML or JSON":       edited(secret, "*"+secret),
		"near line":                                       edited(secret, "["+secret),
		"token has the wrong type":                        edited(secret, "["+secret+"]"),
		"has no contexts":                                 content("kind: Config"),
		`has no context "gone"; it has ["main"]`:          edited("current-context: main", "current-context: gone"),
		"has no current-context":                          edited("current-context: main", "", "contexts:", "contexts:\n- {name: b}"),
		`the context "main" is defined twice`:             edited("contexts:", "contexts:\n- {name: main}"),
		`names the cluster "x"`:                           edited("cluster: c", "cluster: x"),
		`names the user "x"`:                              edited("user: u", "user: x"),
		"clusters[c].server: is missing":                  edited(server, ""),
		"clusters[c].server: http:// would send":          edited("https:", "http:"),
		"remove insecure-skip-tls-verify":                 edited(server, server+", insecure-skip-tls-verify: true, certificate-authority: ca"),
		"users[u].exec.apiVersion: must be":               content(kubeconfig(server, "exec: {command: aws}")),
		"v1alpha1 was removed":                            content(kubeconfig(server, "exec: {command: aws, apiVersion: client.authentication.k8s.io/v1alpha1}")),
		"interactiveMode: is Always":                      plugin("command: sh, interactiveMode: Always"),
		"exec.command: is missing":                        plugin(""),
		"put its arguments in args":                       plugin("command: login --password " + secret),
		"./get.sh was not found":                          plugin("command: ./get.sh"),
		"install it (see the wiki)":                       plugin("command: cfy-kube-absent, installHint: see the wiki"),
		"or set authentication.aws_access_key_id":         plugin("command: " + filepath.Join(home, "aws")),
		"or set authentication.gcp_service_account":       plugin("command: " + filepath.Join(home, "gke-gcloud-auth-plugin.exe")),
		"or set authentication.azure_service_account":     plugin("command: " + filepath.Join(home, "kubelogin")),
		"; set authentication.gcp_service_account":        content(kubeconfig(server, "auth-provider: {name: gcp}")),
		"; set authentication.azure_service_account":      content(kubeconfig(server, "auth-provider: {name: azure}")),
		"and no refresh-token":                            content(kubeconfig(server, "auth-provider: {name: oidc}")),
		"idp-issuer-url: must be an https":                content(kubeconfig(server, "auth-provider: {name: oidc, config: {idp-issuer-url: 'http://idp.invalid', refresh-token: "+secret+"}}")),
		"username: is given together with a token":        content(kubeconfig(server, "username: u, token: "+secret)),
		"username: is missing":                            content(kubeconfig(server, "password: "+secret)),
		"proxy-url: must be":                              content(kubeconfig(server+", proxy-url: 'ftp://u:"+secret+"@proxy.invalid'", "")),
		`.context: the kubeconfig has no context "x"`:     {"file_content": good, "context": "x"},
		`.context_cluster: the kubeconfig has no cluster`: {"file_content": good, "context_cluster": "x"},
		`.context_user: the kubeconfig has no user "x"`:   {"file_content": good, "context_user": "x"},
		".context: chooses from a kubeconfig":             {"api_options": object{"host": "cluster.invalid"}, "context": "main"},
		"users[u].tokenFile: no such file":                content(kubeconfig(server, "tokenFile: absent")),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			_, err := (&world{ambient: true, env: map[string]string{"HOME": home}}).resolve(configuration, nil)
			require.ErrorContains(t, err, want)
			require.ErrorContains(t, err, "client_config.configuration")
			require.NotContains(t, err.Error(), secret)
			require.True(t, fault.Is(err, fault.InvalidCredentials))
			require.False(t, fault.Of(err).Retryable)
		})
	}
}

func TestNoClusterIsEverGuessed(t *testing.T) {
	t.Parallel()
	home := writeFiles(t, map[string]string{".kube/config": kubeconfig("server: 'https://cluster.invalid'", "")})
	for _, w := range []*world{
		{env: map[string]string{"HOME": home, "KUBECONFIG": filepath.Join(home, ".kube/config")}},
		{ambient: true, env: map[string]string{"HOME": home, "KUBECONFIG": filepath.Join(home, "absent")}},
		{ambient: true},
	} {
		_, err := w.resolve(options(object{}), nil)
		require.ErrorContains(t, err, "client_config.configuration: names no cluster")
	}
}

func TestOversizedKubeconfig(t *testing.T) {
	t.Parallel()
	_, err := (&world{}).resolve(object{"file_content": strings.Repeat("#", 8<<20+1)}, nil)
	require.True(t, fault.Is(err, fault.LimitExceeded), err)
}

func TestAnEmptyAccountIsNone(t *testing.T) {
	t.Parallel()
	(&world{}).connect(t, options(object{"host": "cluster.invalid"}), object{"azure_service_account": object{}, "gcp_service_account": ""})
}

func TestAnonymousAccessIsPointedOut(t *testing.T) {
	t.Parallel()
	w := &world{}
	w.connect(t, options(object{"host": "cluster.invalid", "api_key": ""}), nil)
	require.Equal(t, []string{"no credentials are given for cluster.invalid, so requests are anonymous"}, w.warn)
}
