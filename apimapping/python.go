package apimapping

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// Entry names one call of the Python Kubernetes client, such as CoreV1Api,
// create_namespaced_pod and V1Pod.
type Entry struct{ API, Method, Payload string }

// Mapping is a node's api_mapping. Entries that are left out follow from the others.
type Mapping struct{ Create, Read, Update, Delete Entry }

// mapped is what a mapping says. The zero value says nothing.
type mapped struct {
	apiVersion string
	// noun is the kind in lower case.
	noun string
	// custom and clusterScoped come from CustomObjectsApi, which names no kind.
	custom, clusterScoped bool
}

func (m *Mapping) interpret() (mapped, error) {
	if m == nil {
		return mapped{}, nil
	}
	var result mapped
	var first string
	for _, call := range []struct {
		name  string
		entry Entry
		verbs []string
	}{
		{"create", m.Create, []string{"create"}},
		{"read", m.Read, []string{"read", "get"}},
		{"update", m.Update, []string{"replace", "patch"}},
		{"delete", m.Delete, []string{"delete"}},
	} {
		if call.entry == (Entry{}) {
			continue
		}
		said, err := call.entry.interpret(call.verbs)
		switch {
		case err != nil:
			return mapped{}, fault.Permanent(fault.InvalidProperty, "api_mapping.%s: %w", call.name, err)
		case first == "":
			result, first = said, call.name
		case said != result && (said.noun != result.noun || !sameBuiltin(said.kind(), said.apiVersion, result.apiVersion)):
			return mapped{}, fault.Permanent(fault.InvalidProperty,
				"api_mapping.%s (%s.%s) is about another resource than api_mapping.%s; make them agree, or remove api_mapping, which is optional",
				call.name, call.entry.API, call.entry.Method, first)
		}
	}
	return result, nil
}

func (e Entry) interpret(verbs []string) (mapped, error) {
	verb, rest, _ := strings.Cut(e.Method, "_")
	if !slices.Contains(verbs, verb) || rest == "" {
		return mapped{}, fmt.Errorf("the method %q must start with %s_", e.Method, strings.Join(verbs, "_ or "))
	}
	if verb == "read" || verb == "get" {
		rest = strings.TrimSuffix(rest, "_status")
	}
	if e.API == "CustomObjectsApi" {
		if rest != "namespaced_custom_object" && rest != "cluster_custom_object" {
			return mapped{}, fmt.Errorf("CustomObjectsApi has no method %q; use %s_namespaced_custom_object or %[2]s_cluster_custom_object", e.Method, verb)
		}
		return mapped{custom: true, clusterScoped: rest == "cluster_custom_object"}, nil
	}
	apiVersion, ok := classVersion(e.API)
	if !ok {
		return mapped{}, fmt.Errorf("%q is no API class of the Python client, such as CoreV1Api, AppsV1Api or CustomObjectsApi", e.API)
	}
	said := mapped{apiVersion: apiVersion, noun: strings.ReplaceAll(strings.TrimPrefix(rest, "namespaced_"), "_", "")}
	if verb == "create" && e.Payload != "" && !strings.HasSuffix(strings.ToLower(e.Payload), said.noun) {
		return mapped{}, fmt.Errorf("the payload %q is not what the method %q takes", e.Payload, e.Method)
	}
	if kind := said.kind(); kind != "" && !inGroup(kind, groupOf(apiVersion)) {
		return mapped{}, fmt.Errorf("%s has no method %q: %s is in another API group", e.API, e.Method, kind)
	}
	return said, nil
}

// kind returns the built-in kind that the mapping names, or "".
func (m mapped) kind() string {
	row, _ := findRow(func(row builtin) bool { return strings.EqualFold(row.kind, m.noun) })
	return row.kind
}

func inGroup(kind, group string) bool {
	_, found := findRow(func(row builtin) bool {
		return row.kind == kind && slices.ContainsFunc(row.versions(), func(v string) bool { return groupOf(v) == group })
	})
	return found
}

// classVersion undoes the client's naming rule: the group without ".k8s.io" and
// without dots, then the version, then "Api".
func classVersion(class string) (apiVersion string, ok bool) {
	name, ok := strings.CutSuffix(class, "Api")
	at := strings.LastIndexByte(name, 'V')
	if !ok || at < 0 || at+1 == len(name) || name[at+1] < '1' || name[at+1] > '9' {
		return "", false
	}
	prefix, version := name[:at], strings.ToLower(name[at:])
	if prefix == "Core" {
		return version, true
	}
	for _, row := range builtins {
		for _, known := range row.versions() {
			group := groupOf(known)
			if group != "" && strings.EqualFold(prefix, strings.ReplaceAll(strings.TrimSuffix(group, ".k8s.io"), ".", "")) {
				return group + "/" + version, true
			}
		}
	}
	return "", false
}
