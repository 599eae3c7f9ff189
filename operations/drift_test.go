package operations_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/hosttest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

func (w *world) installed(documents ...string) *hosttest.Instance {
	w.t.Helper()
	node := w.node(documents...)
	node.Done("create")
	return node
}

func redefine(node *hosttest.Instance, documents ...string) *hosttest.Instance {
	return node.Write(hosttest.ManifestFile, joined(documents...))
}

// writesOf maps each object that a reply says is written to its action.
func writesOf(reply *protocol.Reply) map[string]string {
	actions := hosttest.Actions(reply)
	for object, action := range actions {
		if action == protocol.ActionUnchanged || action == protocol.ActionKeep {
			delete(actions, object)
		}
	}
	return actions
}

func fieldsOf(reply *protocol.Reply) (fields []protocol.Field) {
	for _, change := range reply.Result.Changes {
		fields = append(fields, change.Fields...)
	}
	return fields
}

func (w *world) requireSettled(node *hosttest.Instance) {
	w.t.Helper()
	reply := node.Done("check_drift")
	require.False(w.t, *reply.Result.Drift, "%+v", reply.Result.Changes)
	require.Empty(w.t, writesOf(node.Done("plan")))
}

// updateAsPlanned returns the reply of an update that did what plan said and left nothing to do.
func (w *world) updateAsPlanned(node *hosttest.Instance) *protocol.Reply {
	w.t.Helper()
	plan := node.Done("plan")
	reply := node.Done("update")
	require.Equal(w.t, hosttest.Actions(plan), hosttest.Actions(reply))
	require.ElementsMatch(w.t, fieldsOf(plan), fieldsOf(reply))
	w.requireSettled(node)
	return reply
}

// workload is the Deployment web, with more fields in its spec and its container.
func workload(spec, container string) string {
	document := strings.Replace(deployment("web", "web:1", ""), "\nspec:\n", "\nspec:\n  "+spec+"\n", 1)
	return strings.Replace(document, "ports: [{containerPort: 80}]", container, 1)
}

func (w *world) container(path ...string) any {
	w.t.Helper()
	return w.at("Deployment", "web", append([]string{"spec", "template", "spec", "containers"}, path...)...)
}

func (w *world) editContainer(fields string) {
	w.t.Helper()
	w.edit("Deployment", "web", `{"spec":{"template":{"spec":{"containers":[{"name":"web",`+fields+`}]}}}}`)
}

func serviceWith(spec string) string {
	return "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {" + spec + "}"
}

func secretWith(body string) string {
	return "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n" + body
}

func TestWhatTheServerNormalizesIsNotDrift(t *testing.T) {
	for name, container := range map[string]string{
		"quantities":   "resources: {requests: {cpu: 0.5, memory: 1000000000}, limits: {cpu: 2000m, memory: 1.5Gi}}",
		"empty values": `env: [{name: A, value: ""}], args: [], tty: false`,
		"defaults":     "ports: [{containerPort: 80}]",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			node := w.installed(workload("", container), serviceWith("ports: [{port: 80}]"))
			version := w.get("Service", "web").GetResourceVersion()
			require.Empty(t, writesOf(w.updateAsPlanned(node)))
			require.EqualValues(t, 1, w.get("Deployment", "web").GetGeneration())
			require.Equal(t, version, w.get("Service", "web").GetResourceVersion())
		})
	}
}

// injectSidecars has the server add a container to the namespace's Deployments, and move their image to a mirror.
func (w *world) injectSidecars() {
	server := httptest.NewTLSServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		var review map[string]any
		if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
			http.Error(response, err.Error(), http.StatusBadRequest)
			return
		}
		containers := hosttest.At(review, "request", "object", "spec", "template", "spec", "containers")
		image, _ := hosttest.At(containers, "0", "image").(string)
		patch := fmt.Sprintf(`{"op":"replace","path":"/spec/template/spec/containers/0/image","value":%q}`, "mirror/"+strings.TrimPrefix(image, "mirror/"))
		if hosttest.At(containers, "1") == nil {
			patch += `,{"op":"add","path":"/spec/template/spec/containers/-","value":{"name":"sidecar","image":"proxy:1"}}`
		}
		review["response"] = map[string]any{"uid": hosttest.At(review, "request", "uid"), "allowed": true, "patchType": "JSONPatch", "patch": []byte("[" + patch + "]")}
		response.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(response).Encode(review)
	}))
	w.t.Cleanup(server.Close)
	name := sandboxtest.UniqueName("inject")
	w.Create(w.t, "", fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %s}
webhooks:
- name: inject.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}
  rules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [CREATE, UPDATE]}]
  clientConfig: {url: "%s", caBundle: %s}`, name, w.namespace, server.URL,
		inBase64(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))))
	w.t.Cleanup(func() { w.Kubectl(w.t, "delete", "mutatingwebhookconfiguration", name) })
	for deadline := time.Now().Add(time.Minute); !strings.Contains(w.Kubectl(w.t, "-n", w.namespace, "create", "deployment", "probe", "--image=probe", "--dry-run=server", "-o=yaml"), "sidecar"); {
		require.True(w.t, time.Now().Before(deadline), "the webhook is never called")
	}
}

func TestAdmissionIsNotDrift(t *testing.T) {
	w := newWorld(t)
	w.injectSidecars()
	node := w.installed(deployment("web", "web:1", ""))
	require.Equal(t, "mirror/web:1", w.container("0", "image"))
	w.requireSettled(node)
	reply := w.updateAsPlanned(redefine(node, deployment("web", "web:2", "")))
	require.Equal(t, []protocol.Field{{Path: "spec.template.spec.containers[name=web].image", Live: "mirror/web:1", Desired: "mirror/web:2"}}, fieldsOf(reply))
	require.Equal(t, "sidecar", w.container("1", "name"))
}

func TestAnAddedKeyIsNotDriftAndSurvives(t *testing.T) {
	w := newWorld(t)
	node := w.installed(configMap("a", "k: v"))
	w.edit("ConfigMap", "a", `{"data":{"theirs":"x"}}`)
	w.requireSettled(node)
	w.updateAsPlanned(redefine(node, configMap("a", "k: w")))
	require.Equal(t, map[string]any{"k": "w", "theirs": "x"}, w.at("ConfigMap", "a", "data"))
}

func TestEditsAndDeletionsAreDriftAndAreHealed(t *testing.T) {
	w := newWorld(t)
	node := w.installed(configMap("edited", "k: v"), configMap("gone", "k: v"), configMap("intact", "k: v"))
	w.edit("ConfigMap", "edited", `{"data":{"k":"mine"}}`)
	w.Delete(t, "v1", "ConfigMap", w.namespace, "gone")
	reply := node.Done("check_drift")
	require.True(t, *reply.Result.Drift)
	require.Equal(t, map[string]string{"ConfigMap/edited": "update", "ConfigMap/gone": "create"}, writesOf(reply))
	require.Contains(t, fieldsOf(reply), protocol.Field{Path: "data.k", Live: "mine", Desired: "v"})
	require.Equal(t, writesOf(reply), writesOf(node.Done("heal")))
	require.Contains(t, node.Said(), "kubectl-edit", "an overridden edit is logged")
	require.Equal(t, "v", w.at("ConfigMap", "edited", "data", "k"))
	w.requireSettled(node)
	node.Done("delete")
	require.Nil(t, w.get("ConfigMap", "gone"))
}

func TestTheOrderOfArgumentsMattersButNotOfKeys(t *testing.T) {
	w := newWorld(t)
	node := w.installed(workload("", "args: [a, b]"), configMap("a", "a: x, b: x"))
	w.requireSettled(redefine(node, workload("", "args: [a, b]"), configMap("a", "b: x, a: x")))
	require.True(t, *redefine(node, workload("", "args: [b, a]"), configMap("a", "a: x, b: x")).Done("check_drift").Result.Drift)
	w.updateAsPlanned(node)
	require.Equal(t, []any{"b", "a"}, w.container("0", "args"))
}

func TestHandEditsThatClashWithTheDefinitionAreHealed(t *testing.T) {
	w := newWorld(t)
	node := w.installed(workload("", "env: [{name: A, value: x}]"), serviceWith("ports: [{name: http, port: 80}]"))
	w.edit("Service", "web", `{"spec":{"ports":[{"name":"http","port":81}]}}`)
	w.editContainer(`"image":"web:1","env":[{"name":"A","valueFrom":{"fieldRef":{"fieldPath":"metadata.name"}}}]`)
	require.Equal(t, map[string]string{"Deployment/web": "update", "Service/web": "update"}, writesOf(node.Done("check_drift")))
	node.Done("heal")
	require.Len(t, w.at("Service", "web", "spec", "ports"), 1)
	require.EqualValues(t, 80, w.at("Service", "web", "spec", "ports", "0", "port"))
	require.Equal(t, []any{map[string]any{"name": "A", "value": "x"}}, w.container("0", "env"))
	w.requireSettled(node)
}
