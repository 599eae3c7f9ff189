package examples_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/gitserver"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func init() {
	exampleTests["url"] = fromURL
	exampleTests["git"] = fromGit
	exampleTests["kustomize"] = fromKustomization
}

func fromURL(t *testing.T, folder string) {
	server := httptest.NewServer(http.FileServer(http.Dir("kustomize/base")))
	t.Cleanup(server.Close)
	d := newAmbientDeployment(t, folder)
	d.inputs["url"] = server.URL + "/web.yaml"
	d.inputs["checksum"] = fmt.Sprintf("%x", sha256.Sum256([]byte(readFile(t, "kustomize/base/web.yaml"))))
	d.install()

	require.EqualValues(t, 1, field(t, d.object("apps/v1", "Deployment", "web"), "status", "readyReplicas"))
	d.run("drift")
	server.Close()
	d.run("status")
	d.uninstall()
}

func fromGit(t *testing.T, folder string) {
	const token = "git-token-marker"
	sandboxtest.NeedRender(t)
	repository := gitserver.New(t)
	require.NoError(t, os.CopyFS(repository.Dir, os.DirFS("kustomize")))
	first := repository.Commit(nil)
	d := newAmbientDeployment(t, folder)
	d.inputs["repository"], d.secrets["git_token"] = repository.HTTP(token), token
	d.install()
	require.EqualValues(t, 2, field(t, d.object("apps/v1", "Deployment", "prod-web"), "status", "readyReplicas"))
	require.Equal(t, map[string]any{"commit": first}, d.outputs())

	second := repository.Commit(map[string]string{"overlays/prod/kustomization.yaml": "resources: [../../base]\nnamePrefix: next-\n"})
	_, err := d.try("drift")
	require.EqualError(t, err, "exit status 3")
	d.run("update")
	d.object("apps/v1", "Deployment", "next-web")
	require.Nil(t, d.cluster.Get(t, "apps/v1", "Deployment", d.namespace, "prod-web"))
	require.Equal(t, map[string]any{"commit": second}, d.outputs())

	requireNotStored(t, d, token)
	clear(d.secrets)
	d.uninstall()
	require.NotContains(t, d.printed.String(), token)
}

func fromKustomization(t *testing.T, folder string) {
	sandboxtest.NeedRender(t)
	d := newAmbientDeployment(t, folder)
	d.install()

	web := d.object("apps/v1", "Deployment", "prod-web")
	require.EqualValues(t, 2, field(t, web, "status", "readyReplicas"))
	settings := field(t, web, "spec", "template", "spec", "containers", 0, "envFrom", 0, "configMapRef", "name").(string)
	require.Equal(t, "production", field(t, d.object("v1", "ConfigMap", settings), "data", "STAGE"))
	require.Equal(t, map[string]any{"deployment": "prod-web"}, d.outputs())
	d.uninstall()
}
