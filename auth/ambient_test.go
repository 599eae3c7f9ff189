package auth_test

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/cloudmock"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

type variables = map[string]string

// twoOfEach has a current context that leads nowhere.
const twoOfEach = `current-context: far
clusters: [{name: near, cluster: {%s}}, {name: far, cluster: {server: "https://cluster.invalid"}}]
users: [{name: erin, user: {token: %[2]s, as: erin}}, {name: fred, user: {token: %[2]s, as: fred}}]
contexts: [{name: near, context: {cluster: near, user: erin}}, {name: far, context: {cluster: far, user: fred}}]
`

func TestSelectorsAndVariablesChooseTheClusterAndTheUser(t *testing.T) {
	t.Parallel()
	cluster := sandboxtest.Shared(t)
	server, token, ca, admin := cluster.Config.Host, cluster.Config.BearerToken, string(cluster.Config.CAData), whoAmI(t, cluster.Config)
	certificate, key := cluster.ClientCertificate(t, "carol")
	text := fmt.Sprintf(twoOfEach, trustedCluster(cluster), token)
	home := writeFiles(t, map[string]string{
		".kube/config": text, "pod/token": token, "pod/ca.crt": ca,
		"plain": kubeconfig(trustedCluster(cluster), "token: "+token),
	})
	two, plain := filepath.Join(home, ".kube/config"), filepath.Join(home, "plain")
	address, err := url.Parse(server)
	require.NoError(t, err)
	with := func(base, more variables) variables {
		maps.Copy(more, base)
		return more
	}
	carol := variables{"KUBE_CLIENT_CERT_DATA": string(certificate), "KUBE_CLIENT_KEY_DATA": string(key)}
	pod := variables{"KUBERNETES_SERVICE_HOST": address.Hostname(), "KUBERNETES_SERVICE_PORT": address.Port()}
	for name, c := range map[string]struct {
		configuration object
		env           variables
		// Exactly one of user and refusal is set.
		user, refusal, warning string
	}{
		"context":             {configuration: object{"file_content": text, "context": "near"}, user: "erin"},
		"context_cluster":     {configuration: object{"file_content": text, "context_cluster": "near"}, user: "fred"},
		"context_user":        {configuration: object{"file_content": text, "context": "near", "context_user": "fred"}, user: "fred"},
		"no context at all":   {configuration: object{"file_content": strings.Split(text, "contexts:")[0], "context_cluster": "near", "context_user": "erin"}, user: "erin"},
		"a named cluster":     {configuration: object{"manager_file_path": plain}, env: with(carol, variables{"KUBE_HOST": "cluster.invalid", "KUBE_CTX": "far"}), user: admin},
		"node beats KUBE_CTX": {configuration: object{"context": "near"}, env: variables{"HOME": home, "KUBE_CTX": "far", "KUBE_CTX_CLUSTER": "far"}, user: "erin"},
		"node beats KUBE_HOST": {
			configuration: object{"context": "near"}, env: with(carol, variables{"HOME": home, "KUBE_HOST": "cluster.invalid"}),
			user: "erin", warning: "KUBE_HOST is ignored",
		},
		"KUBE_CTX_CLUSTER":   {env: variables{"HOME": home, "KUBE_CTX_CLUSTER": "near"}, user: "fred"},
		"KUBE_CTX_AUTH_INFO": {env: variables{"HOME": home, "KUBE_CTX": "near", "KUBE_CTX_AUTH_INFO": "fred"}, user: "fred"},
		"KUBE_CONFIG_PATH":   {env: variables{"HOME": home, "KUBECONFIG": two, "KUBE_CONFIG_PATH": "~/plain", "KUBE_INSECURE": "false"}, user: admin},
		"KUBE_CONFIG_PATHS":  {env: variables{"KUBE_CONFIG_PATHS": plain + string(os.PathListSeparator) + two, "KUBE_CTX": "near"}, user: "erin"},
		"KUBE_TOKEN": {
			env:  variables{"KUBECONFIG": two, "KUBE_CTX": "near", "KUBE_HOST": server, "KUBE_TOKEN": token, "KUBE_CLUSTER_CA_CERT_DATA": ca},
			user: admin, warning: "KUBE_CTX is ignored",
		},
		"KUBE_INSECURE":           {env: with(carol, variables{"KUBE_HOST": server, "KUBE_INSECURE": "true"}), user: "carol", warning: "not verified"},
		"credentials over a file": {env: with(carol, variables{"KUBE_CONFIG_PATH": plain}), user: "carol"},
		"the file's own host":     {env: variables{"KUBE_CONFIG_PATH": plain, "KUBE_HOST": server + "/"}, user: admin},
		"another host, own user":  {env: with(carol, variables{"KUBE_CONFIG_PATH": plain, "KUBE_HOST": "localhost:" + address.Port()}), user: "carol"},
		"in a Pod":                {env: pod, user: admin},
		"a file before the Pod":   {env: with(pod, variables{"HOME": home, "KUBE_CTX": "near"}), user: "erin"},

		"another host":           {env: variables{"KUBE_CONFIG_PATH": plain, "KUBE_HOST": "cluster.invalid"}, refusal: "KUBE_HOST: is not the server of"},
		"a token for no cluster": {env: with(pod, variables{"KUBECONFIG": plain, "KUBE_TOKEN": token}), refusal: "KUBE_TOKEN: is set without KUBE_HOST"},
		"a user for KUBE_HOST":   {configuration: object{"context_user": "erin"}, env: variables{"HOME": home, "KUBE_HOST": server}, refusal: "is not sent to KUBE_HOST"},
		"CA and insecure":        {env: variables{"KUBE_HOST": server, "KUBE_INSECURE": "1", "KUBE_CLUSTER_CA_CERT_DATA": ca}, refusal: "together with KUBE_INSECURE"},
		"a bad boolean":          {env: variables{"KUBE_HOST": server, "KUBE_INSECURE": "maybe"}, refusal: "KUBE_INSECURE: must be true or false"},
		"an unknown context":     {env: variables{"HOME": home, "KUBE_CTX": "x"}, refusal: `KUBE_CTX: the kubeconfig has no context "x"`},
		"a lost file in a Pod":   {env: with(pod, variables{"HOME": home, "KUBE_CONFIG_PATH": two + ".old"}), refusal: "no file was found at KUBE_CONFIG_PATH"},
		"a lost list in a Pod":   {env: with(pod, variables{"KUBECONFIG": two + ".old"}), refusal: "no file was found at KUBECONFIG"},
		"a context in a Pod":     {env: with(pod, variables{"KUBE_CTX": "near"}), refusal: "names no cluster"},
	} {
		t.Run(name, func(t *testing.T) {
			w := &world{ambient: true, env: c.env, podDir: filepath.Join(home, "pod")}
			config, err := w.resolve(c.configuration, nil)
			if c.refusal != "" {
				require.ErrorContains(t, err, c.refusal)
				return
			}
			require.NoError(t, err)
			require.NotContains(t, config.Host, "invalid")
			require.Equal(t, c.user, whoAmI(t, config))
			require.Contains(t, strings.Join(w.warn, "\n"), c.warning)
			require.Equal(t, c.warning == "", len(w.warn) == 0)
			if c.configuration == nil {
				w.ambient = false
				_, err := w.resolve(nil, nil)
				require.ErrorContains(t, err, "names no cluster")
			}
		})
	}
}

func TestKubeHostAloneBorrowsNoCredentials(t *testing.T) {
	t.Parallel()
	home := writeFiles(t, map[string]string{".kube/config": kubeconfig("server: 'https://cluster.invalid'", "token: sesame")})
	w := &world{ambient: true, env: variables{"HOME": home, "KUBE_HOST": "other.invalid"}}
	config := w.connect(t, nil, nil)
	require.Equal(t, "https://other.invalid", config.Host)
	require.Empty(t, config.BearerToken)
	require.Contains(t, w.warn[0], "anonymous")
}

func TestAnAccountIsNotSentToWhicheverClusterIsCurrent(t *testing.T) {
	t.Parallel()
	google := object{"gcp_service_account": cloudmock.NewGoogle(t, time.Hour).Key}
	openShift := object{"openshift": object{"username": "developer", "password": "sesame"}}
	gcloud, oc := execUser("v1beta1", "command: gke-gcloud-auth-plugin"), "token: sha256~abc"
	for _, c := range []struct {
		account       object
		user, context string
		sent          bool
	}{
		{google, gcloud, "", true}, {google, "auth-provider: {name: gcp}", "", true}, {openShift, oc, "", true},
		{google, "", "", true}, {google, "token: other", "main", true},
		{google, "token: other", "", false}, {google, oc, "", false}, {openShift, gcloud, "", false},
	} {
		home := writeFiles(t, map[string]string{".kube/config": kubeconfig("server: 'https://cluster.invalid'", c.user)})
		_, err := (&world{ambient: true, env: variables{"HOME": home}}).resolve(object{"file_content": "", "context": c.context}, c.account)
		if c.sent {
			require.NoError(t, err, c.user)
		} else {
			require.ErrorContains(t, err, "the account under authentication is not sent there", c.user)
		}
	}
}
