package apply

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// The server names a plain write's manager after the client's user agent.
var pythonClients = []string{"OpenAPI-Generator", "Swagger-Codegen"}

func isPythonClient(entry managedEntry) bool { return slices.Contains(pythonClients, entry.manager()) }

// onlyEdits reports a manager that cannot have created an object.
func onlyEdits(entry managedEntry) bool {
	verb, isKubectl := strings.CutPrefix(entry.manager(), "kubectl-")
	return isKubectl && slices.Contains([]string{"edit", "patch", "label", "annotate", "set", "rollout", "scale", "taint"}, verb)
}

// MadeByPythonClient reports whether the Python client may have created live:
// whether its managed fields fail to show that another client did.
func MadeByPythonClient(live *kube.Object) bool {
	entries := slices.DeleteFunc(entriesOf(live), func(entry managedEntry) bool {
		return !entry.writesObject() || onlyEdits(entry) || entry.manager() == beforeFirstApply
	})
	if slices.ContainsFunc(entries, func(entry managedEntry) bool { return entry.manager() == "kubectl-create" }) {
		return false
	}
	// Another instance of the Python plugin shared it, and has taken over its fields since.
	isHeir := func(entry managedEntry) bool { return strings.HasPrefix(entry.manager(), managerPrefix) }
	python := slices.IndexFunc(entries, isPythonClient)
	if python < 0 {
		// An object with nothing but a name has no entries.
		return !slices.ContainsFunc(entries, func(entry managedEntry) bool { return !isHeir(entry) })
	}
	return !slices.ContainsFunc(entries, func(other managedEntry) bool {
		if isPythonClient(other) || isHeir(other) {
			return false
		}
		// An entry's time is that of its manager's last write, and controllers write at once.
		cameFirst := atCreation(other, live) && !atCreation(entries[python], live) && other.manager() != "kube-controller-manager"
		return cameFirst || other.fields().madeTopLevelMap(live) && !entries[python].fields().madeTopLevelMap(live)
	})
}

func atCreation(entry managedEntry, live *kube.Object) bool {
	written, err := time.Parse(time.RFC3339, entry.text("time"))
	return err == nil && !written.After(live.GetCreationTimestamp().Time)
}

// madeTopLevelMap reports whether the set's manager brought a map such as data into being.
func (s fieldSet) madeTopLevelMap(live *kube.Object) bool {
	for key := range s {
		child, _ := s.child(key)
		value, _ := member(live.Object, key)
		if _, isMap := value.(map[string]any); isMap && key != "f:status" && (len(child) == 0 || child["."] != nil) {
			return true
		}
	}
	return false
}

// legacyAuthors lists the managers under which the Python plugin wrote an object that we have not applied to yet.
func (e *Engine) legacyAuthors(step *Step) []string {
	if step.Memory == nil || !step.Memory.Legacy || hasManager(step.Live, e.Holder.manager(), metav1.ManagedFieldsOperationApply) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(pythonClients), func(manager string) bool { return !hasManager(step.Live, manager, "") })
}
