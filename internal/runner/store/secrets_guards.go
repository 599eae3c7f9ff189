package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/state"
)

// checkPermissions names all that is missing at once, and before a workflow
// finds out at its end that it may not delete.
func (s *Secrets) checkPermissions(ctx context.Context) error {
	var missing []string
	for _, resource := range []kube.Resource{secretResource, leaseResource} {
		verbs := []string{"get", "create", "patch", "delete"}
		if resource == secretResource {
			verbs = append(verbs, "list")
		}
		var asking sync.WaitGroup
		for i, verb := range verbs {
			asking.Go(func() {
				// If the server will not say, the requests themselves tell.
				if allowed, err := s.client.Allowed(ctx, verb, kube.Ref{Resource: resource, Namespace: s.namespace}); allowed || err != nil {
					verbs[i] = ""
				}
			})
		}
		asking.Wait()
		if verbs = slices.DeleteFunc(verbs, func(verb string) bool { return verb == "" }); len(verbs) > 0 {
			missing = append(missing, strings.Join(verbs, ", ")+" on "+strings.TrimSuffix(resource.Plural+"."+resource.Group, "."))
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("to keep the state in namespace %s, this account lacks %s; grant that, or choose another with --state-namespace",
			s.namespace, strings.Join(missing, " and "))
	}
	return nil
}

// refuseOwnNamespace keeps a deployment from holding the Namespace that holds
// its state. The plugin checkpoints before it writes, so it never gets that far.
func (s *Secrets) refuseOwnNamespace(instance Instance) error {
	inventory, err := state.Open(instance.RuntimeProperties)
	holds := err == nil && slices.ContainsFunc(inventory.Records(), func(record state.Record) bool {
		return record.Held && record.Ref().Is("", "Namespace") && record.Name == s.namespace
	})
	if !holds || !s.mayBe(inventory.Cluster()) {
		return nil
	}
	return fmt.Errorf("node %q would own Namespace %s, which holds this deployment's state, and uninstall would delete both; "+
		"take the Namespace out of the deployment, or uninstall and choose another --state-namespace", instance.NodeID, s.namespace)
}

// mayBe errs on the safe side, since a cluster can have several addresses.
func (s *Secrets) mayBe(other state.Cluster) bool {
	return other.Server == s.cluster.Server || other.CA == s.cluster.CA || other.CA == "" || s.cluster.CA == ""
}
