package apimapping

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

func (r *Resolver) unknown(ctx context.Context, want request) error {
	return fault.Permanent(fault.UnknownKind, "the server has no kind %.100q in %s; %s",
		want.name(), cmp.Or(want.apiVersion, want.group, "v1"), r.advice(ctx, want))
}

// advice is a courtesy, so a request that fails only makes it vaguer.
func (r *Resolver) advice(ctx context.Context, want request) string {
	at := split(want.apiVersion)
	group := cmp.Or(want.group, at.Group)
	if declared := r.declarations(want); len(declared) > 0 {
		return "its CustomResourceDefinition serves it as " + declared[0].APIVersion()
	}
	if resource, found, _ := r.client.FindKind(ctx, group, want.kind); found {
		return "it serves that kind as " + resource.APIVersion()
	}
	var kinds []string
	if group != "" && at.Version != "" {
		resources, _ := r.client.Resources(ctx, group, at.Version)
		for _, resource := range resources {
			kinds = append(kinds, resource.Kind)
		}
	}
	if !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io") {
		if current, ok := Builtin(want.kind); ok {
			return fmt.Sprintf("current servers have it in %s", current)
		}
		for _, row := range builtins {
			kinds = append(kinds, row.kind)
		}
	}
	if kind := nearest(want.name(), kinds); kind != "" {
		return fmt.Sprintf("did you mean %s?", kind)
	}
	if group == "" {
		return "for a custom resource, write the apiVersion as GROUP/VERSION"
	}
	return "check the spelling, and install its CustomResourceDefinition first, in the same file or in a node that this one depends on"
}

func nearest(word string, candidates []string) string {
	const maxEdits, maxLength = 2, 100
	best, fewest := "", maxEdits+1
	for _, candidate := range candidates {
		if candidate == word || len(word) > maxLength {
			continue
		}
		if edits := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); edits < fewest && edits*2 < len(word) {
			best, fewest = candidate, edits
		}
	}
	return best
}

func withoutSuccessor(kind string) error {
	if kind == "PodPreset" {
		return fault.Permanent(fault.RemovedAPI, "this server has no PodPreset: Kubernetes 1.20 removed it; put the settings in the Pod template, or use a mutating webhook")
	}
	return fault.Permanent(fault.RemovedAPI,
		"this server has no %s: Kubernetes 1.25 removed it, and Pod Security Admission replaced it; label the Namespace with pod-security.kubernetes.io/enforce instead", kind)
}
