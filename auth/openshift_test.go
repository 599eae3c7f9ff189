package auth_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/auth"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/cloudmock"
)

func openShiftSettings(mock *cloudmock.OpenShift, password string) (configuration, authentication object) {
	return options(object{"host": mock.URL, "ssl_ca_cert": mock.CA}),
		object{"openshift": object{"username": cloudmock.OpenShiftUser, "password": password}}
}

func openShiftLogin(t *testing.T, mock *cloudmock.OpenShift, password string) *rest.Config {
	t.Helper()
	configuration, authentication := openShiftSettings(mock, password)
	return (&world{}).connect(t, configuration, authentication)
}

func TestOpenShiftLogsInRenewsAndLogsOut(t *testing.T) {
	t.Parallel()
	mock, w := cloudmock.NewOpenShift(t), &world{}
	var settings auth.Settings
	settings.Configuration, settings.Authentication = openShiftSettings(mock, cloudmock.OpenShiftPassword+"\n")
	var logout func(context.Context)
	config, err := auth.RESTConfig(t.Context(), settings, auth.Host{
		Secret: w.redactor.Add, Warn: func(message string) { t.Error(message) },
		AtEnd: func(release func(context.Context)) { logout = release },
	})
	require.NoError(t, err)
	require.Equal(t, cloudmock.OpenShiftUser, whoAmI(t, config))
	require.Equal(t, cloudmock.OpenShiftUser, whoAmI(t, config))
	require.Len(t, mock.Tokens(), 1)

	mock.ExpireTokens()
	client, err := kube.New(config, kube.Options{})
	require.NoError(t, err)
	_, err = client.Get(t.Context(), kube.Ref{Resource: kube.Resource{Version: "v1", Kind: "Namespace", Plural: "namespaces"}, Name: "default"})
	require.NoError(t, err)
	require.Len(t, mock.Tokens(), 2)

	logout(t.Context())
	for token, valid := range mock.Tokens() {
		require.False(t, valid)
		require.NotContains(t, w.redactor.Text(token), token)
	}
	require.NotContains(t, w.redactor.Text(cloudmock.OpenShiftPassword), "word")
}

func TestOpenShiftTriesAWrongPasswordOnce(t *testing.T) {
	t.Parallel()
	mock := cloudmock.NewOpenShift(t)
	config := openShiftLogin(t, mock, "hunter2")
	for range 3 {
		require.ErrorContains(t, sendOnce(t.Context(), t, config), "refused the user name or the password")
	}
	require.Equal(t, 1, mock.Attempts())
}

func TestOpenShiftOAuthServerTrouble(t *testing.T) {
	t.Parallel()
	mock := cloudmock.NewOpenShift(t)
	elsewhere := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the login left its host") }))
	t.Cleanup(elsewhere.Close)
	oauth := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _, hasPassword := r.BasicAuth()
		redirect := func(to string) { http.Redirect(w, r, to, http.StatusFound) }
		switch path := r.URL.Path; {
		case path == "/step":
			redirect("/authorize?" + r.URL.RawQuery)
		case path == "/authorize", path == "/away" && !hasPassword:
			mock.Authorize(w, r)
		case path == "/away":
			redirect(elsewhere.URL)
		case path == "/plain":
			redirect("http://" + r.Host)
		case path == "/loop":
			redirect("/loop")
		case path == "/denied":
			redirect("/implicit?error=access_denied&error_description=not+allowed")
		case path == "/browser":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(oauth.Close)
	for endpoint, message := range map[string]string{
		oauth.URL + "/away": "redirects to " + elsewhere.URL, oauth.URL + "/plain": "redirects to http://",
		oauth.URL + "/loop": "in a loop", oauth.URL + "/denied": "access_denied: not allowed",
		oauth.URL + "/browser": "no identity provider", oauth.URL + "/down": "answered 503",
		strings.Replace(oauth.URL, "https", "http", 1): "not https", "": "names no OAuth server",
		mock.Cluster.Config.Host: "add the CA of the cluster's ingress",
	} {
		mock.Endpoint = endpoint
		err := sendOnce(t.Context(), t, openShiftLogin(t, mock, cloudmock.OpenShiftPassword))
		require.ErrorContains(t, err, message)
		var class *fault.Error
		require.ErrorAs(t, err, &class)
		require.Equal(t, message == "answered 503", class.Retryable, message)
	}
	require.Zero(t, mock.Attempts())
	mock.Endpoint = oauth.URL + "/step"
	require.Equal(t, cloudmock.OpenShiftUser, whoAmI(t, openShiftLogin(t, mock, cloudmock.OpenShiftPassword)))
}

func TestOpenShiftBadAccounts(t *testing.T) {
	t.Parallel()
	for message, account := range map[string]any{
		"openshift: must be a map":        "hunter2",
		"username: is missing":            object{"password": "hunter2"},
		"password: is missing":            object{"username": "a"},
		"password: must be text":          object{"username": "a", "password": 1234},
		"username: may not hold a colon":  object{"username": "kube:admin", "password": "hunter2"},
		"token: belongs in configuration": object{"token": "hunter2"},
	} {
		_, err := (&world{}).resolve(options(object{"host": "cluster.invalid"}), object{"openshift": account})
		require.ErrorContains(t, err, message)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
