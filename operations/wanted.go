package operations

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cfy-kube/cfy-kube/apimapping"
	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/state"
)

// wanted is one object of the definition, resolved against the cluster's API.
type wanted struct {
	document
	ref kube.Ref
	// edits are those of update_resource_definition that still hold.
	edits []state.Edit
}

// load does all that comes before a plan: read, check, connect, resolve.
func (r *run) load(ctx context.Context) ([]wanted, error) {
	documents, err := r.documents(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.connect(ctx); err != nil {
		return nil, err
	}
	objects, err := r.resolve(ctx, documents, false)
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		return nil, nil
	}
	return objects, r.checkRules(objects)
}

// resolve finds each document's address. With servedOnly it passes over kinds
// that the server lacks, of which no object can exist.
func (r *run) resolve(ctx context.Context, documents []document, servedOnly bool) ([]wanted, error) {
	hints, err := r.node.mappingHints()
	if err != nil {
		return nil, err
	}
	resolver := apimapping.New(r.client, r.report.warn)
	for _, document := range documents {
		if document.Object["kind"] == "CustomResourceDefinition" {
			resolver.Declare(document.Object)
		}
	}
	var objects []wanted
	first := map[kube.ID]document{}
	places := addresser{r, r.legacyPlaces(documents), map[kube.ID]int{}}
	for _, document := range documents {
		resource, err := r.resolveKind(ctx, resolver, document.Object, hints, !servedOnly && !r.readOnly)
		if servedOnly && (fault.Is(err, fault.UnknownKind) || fault.Is(err, fault.RemovedAPI)) {
			continue
		}
		if r.readOnly && fault.Is(err, fault.UnknownKind) {
			resource, err = r.presumeKind(document.Object, err)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", document.Where(), err)
		}
		// An inline object's kind and version are known only now.
		if !r.node.usesFiles() {
			r.redactor.Add(manifest.SecretValues(document.Object)...)
			if err := manifest.Normalize(document.Document); err != nil {
				return nil, err
			}
		}
		ref := places.address(resource, document.Object)
		if earlier, twice := first[ref.ID()]; twice {
			return nil, fault.Permanent(fault.InvalidDefinition,
				"%s: %s is already defined at %s; rename one, or merge the two", document.Where(), ref, earlier.Where())
		}
		first[ref.ID()] = document
		r.keepTokenMounted(ref, document.Object)
		record, _ := r.state.Find(ref.ID())
		objects = append(objects, wanted{document, ref, standingEdits(record.Edits, document.Object)})
	}
	return objects, nil
}

// A parallel node, or an operator that has just started, may be about to add a kind.
const (
	kindPatience = 2 * time.Second
	kindPause    = 250 * time.Millisecond
)

func (r *run) resolveKind(ctx context.Context, resolver *apimapping.Resolver, object map[string]any, hints apimapping.Hints, patient bool) (kube.Resource, error) {
	for start := time.Now(); ; r.client.ForgetResources() {
		resource, err := resolver.Resolve(ctx, object, hints)
		if !patient || !fault.Is(err, fault.UnknownKind) || time.Since(start) > kindPatience || time.Now().After(r.until) {
			return resource, err
		}
		if err := kube.Sleep(ctx, kindPause); err != nil {
			return resource, err
		}
	}
}

// presumeKind lets a comparison go on without a CRD that another node has yet to
// make, or that someone has deleted.
func (r *run) presumeKind(object map[string]any, unknown error) (kube.Resource, error) {
	gvk := schema.FromAPIVersionAndKind(textAt(object, "apiVersion"), textAt(object, "kind"))
	resource := kube.Resource{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind, Plural: strings.ToLower(gvk.Kind) + "s", Namespaced: true}
	if !apply.IsCustom(resource) || gvk.Kind == "" {
		return resource, unknown
	}
	for _, record := range r.state.Records() {
		if ref := record.Ref(); ref.GroupKind() == resource.GroupKind() {
			resource.Plural, resource.Namespaced = ref.Plural, ref.Namespaced
			break
		}
	}
	r.report.Warn("the server does not serve %s %s yet, so its objects are not checked; its CRD must come first", resource.APIVersion(), resource.Kind)
	return resource, nil
}

func (n *node) mappingHints() (apimapping.Hints, error) {
	options := n.properties.Child("options")
	hints := apimapping.Hints{Group: options.Text("group"), Version: options.Text("version"), Plural: options.Text("plural")}
	given := n.value("api_mapping")
	if given == nil {
		return hints, nil
	}
	mapping, isMap := given.(*ordered.Map)
	if !isMap {
		return hints, invalidProperty("api_mapping", "must be a map, not %s", ordered.Describe(given))
	}
	parsed := &apimapping.Mapping{}
	entries := map[string]*apimapping.Entry{"create": &parsed.Create, "read": &parsed.Read, "update": &parsed.Update, "delete": &parsed.Delete}
	for verb, item := range mapping.All() {
		if entries[verb] == nil {
			return hints, invalidProperty("api_mapping", "has no key %q; it takes create, read, update and delete", verb)
		}
		if item == nil {
			continue
		}
		entry, err := textEntry("api_mapping."+verb, item, "api", "method", "payload")
		if err != nil {
			return hints, err
		}
		*entries[verb] = apimapping.Entry{API: entry["api"], Method: entry["method"], Payload: entry["payload"]}
	}
	if *parsed != (apimapping.Mapping{}) {
		hints.Mapping = parsed
	}
	return hints, nil
}

// checkRules refuses a wait_for entry that would silently wait for nothing.
func (r *run) checkRules(objects []wanted) error {
	for i, rule := range r.node.rules {
		if !r.node.fromInputs && !slices.ContainsFunc(objects, func(object wanted) bool { return rule.Matches(object.ref) }) {
			return invalidProperty(fmt.Sprintf("wait_for[%d]", i), "matches no object of the definition; check its kind and name")
		}
	}
	for i, ignored := range r.node.ignored {
		if !slices.ContainsFunc(objects, func(object wanted) bool { return ignored.matches(object.ref) }) {
			r.report.Warn("ignore_fields[%d] matches no object of the definition; check its kind and name", i)
		}
	}
	return nil
}

// digestOf is short, since it only has to tell one user's values apart.
func digestOf(value any) string {
	encoded, _ := json.Marshal(value) // plain data always encodes
	return fmt.Sprintf("%x", sha256.Sum256(encoded))[:12]
}
