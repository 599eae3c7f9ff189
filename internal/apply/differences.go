package apply

import (
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// Differences compares an object with what a write would make of it. Secret values are masked.
func Differences(live, predicted *kube.Object) []field.Difference {
	return differencesOf(live, predicted)
}

// DeclaredDifferences is Differences for a write that the server will not predict.
func DeclaredDifferences(live *kube.Object, desired map[string]any) []field.Difference {
	return declaredDifferences(live, desired)
}

// IsMarked reports whether any node instance holds an object.
func IsMarked(live *kube.Object) bool { return len(Holder{}.others(live)) > 0 }
