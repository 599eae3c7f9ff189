package operations

import "context"

// Doctor reports the cluster and identity that a node reaches, and the permissions that it lacks.
func Doctor(ctx context.Context, call *Call) (Outcome, error) {
	return operation{name: "doctor", readOnly: true, body: (*run).connect}.perform(ctx, call)
}
