package operations

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// Doctor tells which cluster and identity a node reaches, and which permissions it lacks. It changes nothing.
func Doctor(ctx context.Context, call *Call) (Outcome, error) {
	return operation{name: "doctor", readOnly: true, body: (*run).doctor}.perform(ctx, call)
}

func (r *run) doctor(ctx context.Context) error {
	objects, err := r.load(ctx)
	if err != nil {
		return err
	}
	r.outcome.Result.Access, err = r.access(ctx, objects)
	return err
}

func (r *run) access(ctx context.Context, objects []wanted) (*protocol.Access, error) {
	version, err := r.client.ServerVersion(ctx)
	if err != nil {
		return nil, err
	}
	identity, err := r.client.Identity(ctx)
	if err != nil {
		return nil, err
	}
	missing, err := r.missingPermissions(ctx, objects)
	if err != nil {
		return nil, err
	}
	return &protocol.Access{
		Server: r.state.Cluster().Server, Version: version, User: identity.Name, Groups: append([]string{}, identity.Groups...), Missing: missing,
	}, nil
}

// collection is the objects of one resource in one namespace.
type collection struct {
	ref   kube.Ref
	names []string
}

func collectionsOf(objects []wanted) []*collection {
	var all []*collection
	byRef := map[kube.Ref]*collection{}
	for _, object := range objects {
		ref := kube.Ref{Resource: object.ref.Resource, Namespace: object.ref.Namespace}
		if byRef[ref] == nil {
			byRef[ref] = &collection{ref: ref}
			all = append(all, byRef[ref])
		}
		byRef[ref].names = append(byRef[ref].names, object.ref.Name)
	}
	return all
}

func (r *run) neededVerbs() []string {
	switch policy := r.node.policy; {
	case policy.External && policy.CreateIfMissing:
		return []string{"get", "create", "patch"}
	case policy.External:
		return []string{"get"}
	}
	return []string{"get", "create", "patch", "delete"}
}

func (r *run) missingPermissions(ctx context.Context, objects []wanted) ([]protocol.Permission, error) {
	collections := collectionsOf(objects)
	found := make([]protocol.Permission, 2*len(collections))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.node.concurrency)
	for i, each := range collections {
		for j, verbs := range [][]string{r.neededVerbs(), {"list", "watch"}} {
			missing := &found[2*i+j]
			*missing = protocol.Permission{Group: each.ref.Group, Resource: each.ref.Plural, Namespace: each.ref.Namespace, Optional: j == 1}
			group.Go(func() error {
				for _, verb := range verbs {
					allowed, err := r.mayUse(ctx, verb, each)
					if err != nil {
						return err
					}
					if !allowed {
						missing.Verbs = append(missing.Verbs, verb)
					}
				}
				return nil
			})
		}
	}
	err := group.Wait()
	return slices.DeleteFunc(found, func(permission protocol.Permission) bool { return len(permission.Verbs) == 0 }), err
}

// mayUse also accepts a role that names each object.
func (r *run) mayUse(ctx context.Context, verb string, objects *collection) (bool, error) {
	ref := objects.ref
	allowed, err := r.client.Allowed(ctx, verb, ref)
	if allowed || err != nil {
		return allowed, err
	}
	for _, ref.Name = range objects.names {
		if allowed, err = r.client.Allowed(ctx, verb, ref); !allowed || err != nil {
			return false, err
		}
	}
	return true, nil
}
