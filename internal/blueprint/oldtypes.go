package blueprint

import (
	"fmt"
	"strings"
)

// matchOldTypes fits the embedded types to an import of a release before 6.4,
// whose Root gives a node no use_external_resource.
func (l *loader) matchOldTypes(reference string) {
	_, release, _ := strings.Cut(reference, "/spec/cloudify/")
	var major, minor int
	if _, err := fmt.Sscanf(release, "%d.%d", &major, &minor); err != nil || major > 6 || major == 6 && minor >= 4 {
		return
	}
	if root := l.section("node_types").items["cloudify.nodes.Root"]; root != nil && root.File() == embeddedTypes {
		property := root.Map().Child("properties").Child("use_external_resource")
		property.Delete("default")
		property.Set("required", false)
	}
}
