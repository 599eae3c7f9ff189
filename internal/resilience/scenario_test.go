package resilience

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

var (
	configMaps  = kube.Resource{Version: "v1", Kind: "ConfigMap", Plural: "configmaps", Namespaced: true}
	secrets     = kube.Resource{Version: "v1", Kind: "Secret", Plural: "secrets", Namespaced: true}
	services    = kube.Resource{Version: "v1", Kind: "Service", Plural: "services", Namespaced: true}
	roles       = kube.Resource{Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "Role", Plural: "roles", Namespaced: true}
	deployments = kube.Resource{Group: "apps", Version: "v1", Kind: "Deployment", Plural: "deployments", Namespaced: true}
	jobs        = kube.Resource{Group: "batch", Version: "v1", Kind: "Job", Plural: "jobs", Namespaced: true}

	allResources = []kube.Resource{configMaps, secrets, services, roles, deployments, jobs}
)

// object is one document of a manifest.
type object struct {
	kube.Resource
	// name is a generateName if it ends in a dash.
	name string
	// body is every top-level field after the metadata, as the inside of a YAML map.
	body string
	// borrowed objects were there before us.
	borrowed bool
	// node is the position of the blueprint's node that defines it.
	node int
}

func (o object) generated() bool { return strings.HasSuffix(o.name, "-") }

func (o object) yaml() string {
	key := "name"
	if o.generated() {
		key = "generateName"
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s: %s}, %s}\n", o.APIVersion(), o.Kind, key, o.name, o.body)
}

func manifestOf(objects []object) string {
	var documents []string
	for _, object := range objects {
		documents = append(documents, object.yaml())
	}
	return strings.Join(documents, "---\n")
}

func configMap(name, data string) object {
	return object{Resource: configMaps, name: name, body: "data: {" + data + "}"}
}

func deployment(image string) object {
	return object{Resource: deployments, name: "web", body: fmt.Sprintf(`spec: {selector: {matchLabels: {app: web}}, template: {
  metadata: {labels: {app: web}},
  spec: {terminationGracePeriodSeconds: 0, containers: [{name: web, image: %q}]}}}`, image)}
}

// The definition of the foreign object differs from it, so that a wrong write would show.
var (
	foreign       = configMap("foreign", "owner: someone-else")
	foreignWanted = object{Resource: configMaps, name: "foreign", body: "data: {owner: us}", borrowed: true}
	shared        = object{Resource: configMaps, name: "shared", body: "data: {for: everyone}", borrowed: true}
	bystander     = configMap("note-other", "looks: generated")
)

// objectsAt returns every object that a scenario may hold, in its first or second form.
func objectsAt(revision int) []object {
	expand := strings.NewReplacer("#", fmt.Sprint(revision)).Replace
	return []object{
		configMap("settings", expand("same: same, changed: v#, only-in-#: here")),
		configMap(expand("renamed-#"), "same: same"),
		configMap("note-", expand("first: v#")),
		configMap("note-", expand("second: v#")),
		{Resource: configMaps, name: "frozen", body: expand("immutable: true, data: {replaced: v#}")},
		{Resource: secrets, name: "key", body: "data: {key: " + []string{"b25l", "dHdv"}[revision] + "}"},
		{Resource: services, name: "web", body: expand("spec: {clusterIP: None, ports: [{name: http, port: 808#}]}")},
		{Resource: roles, name: "reader", body: expand(`rules: [{apiGroups: [""], resources: [pods], resourceNames: [v#], verbs: [get]}]`)},
		{Resource: jobs, name: "migrate-", body: expand(`spec: {template: {spec: {restartPolicy: Never, containers: [{name: work, image: "work:#"}]}}}`)},
		deployment(expand("web:#")),
		foreignWanted,
		shared,
	}
}

// scenario is what is installed, and what that is updated to.
type scenario struct{ before, after []object }

const nodes = 2

func newScenario(random *rand.Rand) scenario {
	var s scenario
	second := objectsAt(1)
	for i, first := range objectsAt(0) {
		changed := second[i]
		first.node = random.IntN(nodes)
		changed.node = first.node
		fate := random.IntN(8)
		switch {
		case i < nodes:
			// No node is ever empty.
			first.node, changed.node, fate = i, i, 7
		case !first.generated() && random.IntN(4) == 0:
			changed.node = random.IntN(nodes)
		}
		// Workloads keep the controllers busy, so most rounds do without.
		if (first.Resource == jobs || first.Resource == deployments) && random.IntN(3) > 0 {
			continue
		}
		switch fate {
		case 0:
			s.before = append(s.before, first)
		case 1:
			s.after = append(s.after, changed)
		case 2:
			s.before, s.after = append(s.before, first), append(s.after, first)
		default:
			s.before, s.after = append(s.before, first), append(s.after, changed)
		}
	}
	return s
}
