package protocol

// Access is what doctor finds out about a node's connection.
type Access struct {
	Server  string `json:"server"`
	Version string `json:"version"`
	// User is empty if the server does not tell.
	User   string   `json:"user"`
	Groups []string `json:"groups"`
	// Missing lists what the account may not do.
	Missing []Permission `json:"missing_permissions"`
}

// Permission is a set of verbs on one resource. An empty namespace means the whole cluster.
type Permission struct {
	Verbs     []string `json:"verbs"`
	Group     string   `json:"group"`
	Resource  string   `json:"resource"`
	Namespace string   `json:"namespace"`
	// Optional verbs only make operations faster, or their errors clearer.
	Optional bool `json:"optional"`
}
