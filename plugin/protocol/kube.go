package protocol

// Methods that a host calls on a Master, for the workflows of the same names.
const (
	MethodKubeRun    = "kube_run"
	MethodKubeExpose = "kube_expose"
	MethodKubeStop   = "kube_stop"
	MethodKubeDelete = "kube_delete"
)

// KubeInputs names the inputs of one of those methods, which are its workflow's parameters.
func KubeInputs(method string) []string {
	own := []string{"resource", "all", "selector", "grace_period", InputAllowDataLoss}
	switch method {
	case MethodKubeRun:
		own = []string{"image", "port", "replicas", "labels", "env", "command", "args", "wait"}
	case MethodKubeExpose:
		own = []string{"resource", "port", "target_port", "protocol", "service_name", "type", "selector", "labels", "wait"}
	}
	// The last two once led to kubectl on the master's host.
	return append(append([]string{"master", "name"}, own...), "namespace", "overrides", "dry_run", "ssh_user", "ssh_keyfilename")
}
