package apimapping

import (
	"cmp"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// Hints is what a node says about its objects' API, besides the objects themselves.
type Hints struct {
	Mapping *Mapping
	// Group, Version and Plural are CustomObject's options. An object's
	// cloudify-crd-* annotations beat them.
	Group, Version, Plural string
}

// request is all that the object and the hints say, reconciled. With neither
// apiVersion nor group, it asks for the usual version of the kind.
type request struct {
	apiVersion, kind string
	// group is set alone when the version is left to the server.
	group string
	// noun or plural stands in for a missing kind.
	noun, plural  string
	clusterScoped bool
}

func newRequest(object map[string]any, hints Hints) (request, error) {
	for _, field := range []string{"apiVersion", "kind"} {
		if _, isText := object[field].(string); !isText && object[field] != nil {
			return request{}, fault.Permanent(fault.InvalidDefinition, "%s must be a string, found %s", field, ordered.Describe(object[field]))
		}
	}
	said, err := hints.Mapping.interpret()
	if err != nil {
		return request{}, err
	}
	want := request{apiVersion: text(object, "apiVersion"), kind: text(object, "kind"), clusterScoped: said.clusterScoped}
	if said.noun != "" {
		err = want.followMapping(said)
	} else {
		err = want.followHints(object, hints, said.custom)
	}
	if err != nil {
		return request{}, err
	}
	if row, _ := usualRow(want.kind); want.apiVersion == "v1" && want.kind != "" && row.apiVersion != "v1" {
		want.apiVersion = ""
	}
	return want, want.check()
}

// versionIsOpen is true for "v1" too, since node types inject it for every kind.
func (r *request) versionIsOpen() bool { return r.apiVersion == "" || r.apiVersion == "v1" }

func (r *request) followMapping(said mapped) error {
	if r.kind != "" && !strings.EqualFold(r.kind, said.noun) {
		return fault.Permanent(fault.InvalidProperty, "api_mapping is for the kind %s, but the definition's kind is %s; correct one, or remove api_mapping, which is optional",
			cmp.Or(said.kind(), said.noun), r.kind)
	}
	r.kind, r.noun = cmp.Or(r.kind, said.kind()), said.noun
	return r.adopt(said.apiVersion, "api_mapping")
}

func (r *request) followHints(object map[string]any, hints Hints, custom bool) error {
	annotations := child(child(object, "metadata"), "annotations")
	annotatedGroup := text(annotations, "cloudify-crd-group")
	if !custom && annotatedGroup == "" {
		// A node's options do not concern the built-in objects beside its custom ones.
		if _, isBuiltin := rowAt(r.apiVersion, r.kind); isBuiltin && groupOf(r.apiVersion) != hints.Group {
			return nil
		}
	}
	group := cmp.Or(annotatedGroup, hints.Group)
	version := cmp.Or(text(annotations, "cloudify-crd-version"), hints.Version)
	r.plural = cmp.Or(text(annotations, "cloudify-crd-plural"), hints.Plural)
	if r.versionIsOpen() && group == "" {
		if custom {
			return fault.Permanent(fault.InvalidProperty, "CustomObjectsApi needs a group: write the definition's apiVersion as GROUP/VERSION, or set options.group")
		}
		return nil
	}
	if r.versionIsOpen() && version == "" {
		r.apiVersion, r.group = "", group
		return nil
	}
	if group == "" && version == "" {
		return nil
	}
	written := split(r.apiVersion)
	return r.adopt(cmp.Or(group, written.Group)+"/"+cmp.Or(version, written.Version), "options or a cloudify-crd-* annotation")
}

// adopt takes an apiVersion from outside the definition. Between two versions
// of one built-in kind the definition's wins, since it tells the body's shape.
func (r *request) adopt(apiVersion, source string) error {
	switch {
	case r.versionIsOpen():
		r.apiVersion = apiVersion
	case r.apiVersion != apiVersion && !sameBuiltin(r.kind, r.apiVersion, apiVersion):
		return fault.Permanent(fault.InvalidProperty, "the definition's apiVersion is %q, but %s says %q; make them agree", r.apiVersion, source, apiVersion)
	}
	return nil
}

func (r *request) check() error {
	if r.kind == "" && (r.noun == "" && r.plural == "" || r.apiVersion == "") {
		return fault.Permanent(fault.InvalidDefinition, "the definition has no kind")
	}
	if r.apiVersion != "" {
		for _, part := range strings.SplitN(r.apiVersion, "/", 2) {
			if !isAPIName(part) {
				return fault.Permanent(fault.InvalidDefinition, "the apiVersion %.100q is not valid; write VERSION or GROUP/VERSION in lower case, such as apps/v1", r.apiVersion)
			}
		}
	}
	for _, name := range []string{r.group, r.plural} {
		if name != "" && !isAPIName(name) {
			return fault.Permanent(fault.InvalidProperty, "%.100q is no valid API group or plural; use lower-case letters, digits, - and .", name)
		}
	}
	return nil
}

// isAPIName keeps what goes into a URL path to one plain segment.
func isAPIName(name string) bool {
	return name != "" && name[0] != '.' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-") == ""
}

func (r *request) matches(kind, plural string) bool {
	switch {
	case r.kind != "":
		return kind == r.kind
	case r.noun != "":
		return strings.EqualFold(kind, r.noun)
	}
	return plural == r.plural
}

func (r *request) name() string { return cmp.Or(r.kind, r.noun, r.plural) }
