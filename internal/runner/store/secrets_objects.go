package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

var (
	secretResource = kube.Resource{Version: "v1", Kind: "Secret", Plural: "secrets", Namespaced: true}
	asWriter       = kube.Write{Manager: "cfy-kube-state"}
)

const (
	pageSize         = 250
	parallelRequests = 8
)

func (s *Secrets) secretRef(name string) kube.Ref {
	return kube.Ref{Resource: secretResource, Namespace: s.namespace, Name: name}
}

// snapshot holds a deployment's Secrets of one moment, by name.
type snapshot map[string]*kube.Object

func isChunk(secret *kube.Object) bool { return secret.GetLabels()[labelChunk] != "" }

// heads returns those that hold a record of this kind, in a fixed order.
func (found snapshot) heads(kind string) (heads []*kube.Object) {
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if secret := found[name]; !isChunk(secret) && !vacant(secret) && secret.GetLabels()[labelRecord] == kind {
			heads = append(heads, secret)
		}
	}
	return heads
}

func (s *Secrets) list(ctx context.Context, query kube.Query) (secrets []*kube.Object, err error) {
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	query.Namespace, query.FieldSelector, query.Limit = s.namespace, "type="+secretType, pageSize
	for {
		page, err := s.client.List(ctx, secretResource, query)
		if kube.IsForbidden(err) {
			return nil, fmt.Errorf("read the state: %w; grant list on secrets in namespace %s, or choose another with --state-namespace", err, s.namespace)
		}
		if err != nil {
			return nil, fmt.Errorf("read the state: %w", err)
		}
		secrets = append(secrets, page.Items...)
		if query.Continue = page.Continue; query.Continue == "" {
			return secrets, nil
		}
	}
}

// survey leaves out a copy under another name, which has the labels too.
func (s *Secrets) survey(ctx context.Context, id string, query kube.Query) (snapshot, error) {
	query.LabelSelector = strings.TrimSuffix(labelDeployment+"="+labelValue(id)+","+query.LabelSelector, ",")
	secrets, err := s.list(ctx, query)
	if err != nil {
		return nil, err
	}
	found := snapshot{}
	for _, secret := range secrets {
		if !strings.HasPrefix(secret.GetName(), objectName(id)+".") {
			continue
		}
		if format, _ := strconv.Atoi(secret.GetAnnotations()[annotationFormat]); format > Format {
			return nil, tooNew(s.secretRef(secret.GetName()).String(), format)
		}
		found[secret.GetName()] = secret
	}
	return found, nil
}

// head returns nil if there is none, and an error for someone else's Secret.
func (s *Secrets) head(ctx context.Context, id, name string) (*kube.Object, error) {
	secret, err := s.client.Get(ctx, s.secretRef(name))
	if secret != nil && (secret.Object["type"] != secretType || secret.GetLabels()[labelDeployment] != labelValue(id)) {
		return nil, foreign(s.secretRef(name))
	}
	return secret, err
}

func foreign(ref kube.Ref) error {
	return fmt.Errorf("%s is in the way, and is not cfy-kube's state; remove it, or choose another id or --state-namespace", ref)
}

func (s *Secrets) create(ctx context.Context, id string, secret *kube.Object) (*kube.Object, error) {
	created, err := s.client.Post(ctx, s.secretRef(secret.GetName()), secret.Object, asWriter)
	if kube.IsConflict(err) { // The answer to an earlier attempt was lost.
		if existing, readErr := s.head(ctx, id, secret.GetName()); existing != nil || readErr != nil {
			return existing, readErr
		}
	}
	return created, err
}

func (s *Secrets) delete(ctx context.Context, secret *kube.Object) error {
	_, err := s.client.Delete(ctx, s.secretRef(secret.GetName()), secret, kube.Deletion{})
	return err
}

func inParallel[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

// fence changes every head, so that a write which the lock's last holder still has under way fails.
func (s *Secrets) fence(ctx context.Context, id string) error {
	const attempts = 3
	patch := map[string]any{"metadata": map[string]any{"annotations": map[string]any{annotationFence: newToken()}}}
	for attempt := 1; ; attempt++ {
		found, err := s.survey(ctx, id, kube.Query{LabelSelector: "!" + labelChunk, MetadataOnly: true})
		if err != nil {
			return err
		}
		err = inParallel(slices.Collect(maps.Values(found)), func(head *kube.Object) error {
			_, err := s.client.Merge(ctx, s.secretRef(head.GetName()), head, patch, asWriter)
			return err
		})
		if attempt == attempts || !kube.IsConflict(err) && !kube.IsGone(err) {
			return err
		}
	}
}

// sweep deletes what a killed write or a removal has left: chunks that no head
// names, vacant heads, and everything if the deployment's own head is vacant.
func (s *Secrets) sweep(ctx context.Context, held *lease) error {
	garbage, err := s.survey(ctx, held.id, kube.Query{MetadataOnly: true})
	if err != nil {
		return err
	}
	var last []*kube.Object
	if root := garbage[headName(held.id, recordDeployment)]; root != nil && vacant(root) {
		last = append(last, root)
		delete(garbage, root.GetName())
	} else if root == nil && len(garbage.heads(recordInstance)) > 0 {
		return nil // The head may yet be restored. Load reports the damage.
	} else {
		for _, head := range slices.Collect(maps.Values(garbage)) {
			if isChunk(head) || vacant(head) {
				continue
			}
			chunks, unknown := chunksOf(head)
			if unknown != nil {
				clear(garbage) // Any chunk may be this head's. Load reports the damage.
			}
			for _, name := range append(chunks, head.GetName()) {
				delete(garbage, name)
			}
		}
	}
	if len(garbage)+len(last) == 0 {
		return nil
	}
	// Only if the lock was ours after the list does that show no other run's work.
	if err := held.renew(ctx); err != nil {
		return err
	}
	remove := func(secret *kube.Object) error { return s.delete(ctx, secret) }
	if err := inParallel(slices.Collect(maps.Values(garbage)), remove); err != nil {
		return err
	}
	return inParallel(last, remove)
}
