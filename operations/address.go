package operations

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// addresser settles the namespace and name of each document in turn.
type addresser struct {
	run    *run
	legacy *legacyPlaces
	// generated counts the documents so far that share a generateName.
	generated map[kube.ID]int
}

// address returns an object's address, and writes it into the object.
func (a *addresser) address(resource kube.Resource, object map[string]any) kube.Ref {
	given := textAt(object, "metadata", "namespace")
	ref := kube.Ref{Resource: resource, Name: cmp.Or(nameIn(object), textAt(object, "metadata", "generateName"))}
	if resource.Namespaced {
		ref.Namespace = cmp.Or(given, a.run.node.namespace)
	}
	meant, generated := ref, nameIn(object) == ""
	_, recorded := a.run.state.Find(ref.ID())
	if generated {
		ref.Name = generatedName(a.run.engine.Holder, meant.ID(), a.generated[meant.ID()])
		a.generated[meant.ID()]++
	}
	if generated || !recorded {
		if record, found := a.legacy.take(meant, generated, given == ""); found {
			ref.Namespace, ref.Name = record.Namespace, record.Name
		}
	}
	a.run.noteNamespace(ref, meant.Namespace)

	field.Keys("metadata", "name").Set(object, ref.Name)
	if field.Keys("metadata", "namespace").Set(object, nil); resource.Namespaced {
		field.Keys("metadata", "namespace").Set(object, ref.Namespace)
	}
	return ref
}

// generatedName stands in for the server's random suffix. Deriving it from the
// holder means that no retry, kill or lost state can make a duplicate.
func generatedName(holder apply.Holder, family kube.ID, ordinal int) string {
	// The server's own alphabet and lengths.
	const alphabet, suffixLength, maxPrefix = "bcdfghjklmnpqrstvwxz2456789", 5, 58
	digest := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%s/%s/%s/%d", holder.ID(), family.Group, family.Kind, family.Namespace, family.Name, ordinal))
	name := []byte(family.Name[:min(len(family.Name), maxPrefix)])
	for _, b := range digest[:suffixLength] {
		name = append(name, alphabet[int(b)%len(alphabet)])
	}
	return string(name)
}
