package auth

import (
	"cmp"
	"maps"
	"slices"

	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
)

// selectorKeys choose among a kubeconfig's entries.
var selectorKeys = []string{"context", "context_cluster", "context_user"}

// selection overrides a kubeconfig's current context, or a part of it.
type selection struct{ context, cluster, user property }

func selectionOf(configuration property) selection {
	return selection{configuration.field("context"), configuration.field("context_cluster"), configuration.field("context_user")}
}

func (s selection) first() (property, bool) { return firstGiven(s.context, s.cluster, s.user) }

// or fills the gaps from fallback. A context is whole, and takes no part from there.
func (s selection) or(fallback selection) selection {
	if !s.context.given() {
		s.context = fallback.context
		s.cluster, _ = firstGiven(s.cluster, fallback.cluster)
		s.user, _ = firstGiven(s.user, fallback.user)
	}
	return s
}

func firstGiven(properties ...property) (property, bool) {
	if at := slices.IndexFunc(properties, property.given); at >= 0 {
		return properties[at], true
	}
	return property{}, false
}

// choice is what a selection comes to.
type choice struct {
	cluster entry[clientcmdv1.Cluster]
	user    entry[clientcmdv1.AuthInfo]
	// namespace is the context's.
	namespace string
	// missingUser is an error only where nothing replaces the user.
	missingUser error
}

func (k *kubeconfig) choose(source property, wanted selection) (chosen choice, err error) {
	var context entry[clientcmdv1.Context]
	if wanted.context.given() || !wanted.cluster.given() || !wanted.user.given() {
		if context, err = k.chooseContext(source, wanted.context); err != nil {
			return chosen, err
		}
	}
	chosen.namespace = context.value.Namespace
	var defined bool
	if wanted.cluster.given() {
		if chosen.cluster, err = lookUp(k.clusters, "cluster", wanted.cluster); err != nil {
			return chosen, err
		}
	} else if chosen.cluster, defined = k.clusters[context.value.Cluster]; !defined {
		return chosen, context.at.invalid("names the cluster %q, which is not defined", context.value.Cluster)
	}
	if wanted.user.given() {
		chosen.user, err = lookUp(k.users, "user", wanted.user)
	} else if chosen.user, defined = k.users[context.value.AuthInfo]; !defined && context.value.AuthInfo != "" {
		chosen.missingUser = context.at.invalid("names the user %q, which is not defined", context.value.AuthInfo)
	}
	return chosen, err
}

func (k *kubeconfig) chooseContext(source, wanted property) (none entry[clientcmdv1.Context], err error) {
	names := slices.Sorted(maps.Keys(k.contexts))
	switch {
	case len(names) == 0:
		return none, source.invalid("the kubeconfig has no contexts; add one that names a cluster and a user")
	case wanted.given():
		return lookUp(k.contexts, "context", wanted)
	case k.current == "" && len(names) > 1:
		return none, source.invalid("the kubeconfig has no current-context; set it, or configuration.context, to one of %q", names)
	}
	return lookUp(k.contexts, "context", property{source.name, cmp.Or(k.current, names[0])})
}

func lookUp[T any](entries map[string]entry[T], what string, wanted property) (entry[T], error) {
	name, err := wanted.text()
	if err != nil {
		return entry[T]{}, err
	}
	found, ok := entries[name]
	if !ok {
		return found, wanted.invalid("the kubeconfig has no %s %q; it has %q", what, name, slices.Sorted(maps.Keys(entries)))
	}
	return found, nil
}
