package main

import (
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
)

const (
	helmNodePrefix = "cloudify.nodes.helm."
	helmDataPrefix = "cloudify.types.helm."
)

func (p *page) helm() {
	set, err := dsltype.HelmPlugin()
	if err != nil {
		p.err = err
		return
	}
	p.line("\n## Helm\n\nThese come with `plugin:cloudify-helm-plugin`; see [releases](helm.md) and [charts](charts.md).")
	p.line("A node type `X` is `%sX`, a data type is `%sX`, and a task `T` is `helm.cloudify_helm.tasks.T`.", helmNodePrefix, helmDataPrefix)
	for _, name := range set.Names(dsltype.NodeTypes) {
		if one := set.Type(dsltype.NodeTypes, name); strings.HasPrefix(name, helmNodePrefix) {
			p.line("\n### %s", short(name))
			p.properties(ownProperties(one))
			p.operations(one)
		}
	}
	// The types of a connection are those of the Kubernetes plugin, under other names.
	for _, name := range []string{"ReleaseConfig", "RepoConfig", "RegistryConfig", "HelmConfig"} {
		one := set.Type(dsltype.DataTypes, helmDataPrefix+name)
		p.line("\n### %s\n\n%s", name, one.Description)
		p.properties(one.Properties)
	}
	p.line("\n### Helm's relationships\n\n| Relationship | Derives from |\n|---|---|")
	for _, name := range set.Names(dsltype.Relationships) {
		if strings.Contains(name, "helm") {
			p.line("| `%s` | `%s` |", name, parent(set.Type(dsltype.Relationships, name)))
		}
	}
}
