package dsltype

import "github.com/cfy-kube/cfy-kube/internal/ordered"

// NamesNoCluster reports a ClientConfig, or a Master's properties, that hold only blanks and switches.
func NamesNoCluster(clientConfig *ordered.Map) bool {
	for key, value := range clientConfig.All() {
		if child, isMap := value.(*ordered.Map); isMap && NamesNoCluster(child) {
			continue
		}
		if value != nil && value != "" && key != "verify_ssl" && key != "debug" && key != "use_external_resource" {
			return false
		}
	}
	return true
}
