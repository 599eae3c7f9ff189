package microservice

import (
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
)

// Installers lists the properties with which a Master once installed software.
func Installers() []string { return []string{"install", "install_docker"} }

// CheckInstaller refuses any value of one of Installers but false.
func CheckInstaller(name string, value any) error {
	if text, isText := value.(string); isText {
		value = dsltype.FromText("boolean", text)
	}
	if value == nil || value == false {
		return nil
	}
	return invalid("%s must be false: this plugin installs neither Kubernetes nor Docker; make the cluster first, and name it in the Master's configuration", name)
}
