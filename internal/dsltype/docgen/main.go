// Command docgen writes docs/node-types.md from plugin.yaml and plugin-helm.yaml.
package main

import (
	_ "embed"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

//go:generate go run .

const (
	pagePath   = "../../../docs/node-types.md"
	nodePrefix = "cloudify.nodes.kubernetes."
	dataPrefix = "cloudify.kubernetes.types."
)

//go:embed introduction.md
var introduction string

func main() {
	text, err := render()
	if err == nil {
		err = os.WriteFile(pagePath, []byte(text), 0o644) //nolint:gosec // A public page.
	}
	if err != nil {
		log.Fatal(err)
	}
}

type page struct {
	strings.Builder
	err error
}

func render() (string, error) {
	set, err := dsltype.Plugin()
	if err != nil {
		return "", err
	}
	p := &page{}
	p.line("<!-- Generated from plugin.yaml and plugin-helm.yaml by `go generate ./internal/dsltype/docgen`. -->\n%s", introduction)
	p.nodeTypes(set)
	p.dataTypes(set)
	p.line("\n## Relationships\n\n| Relationship | Derives from |\n|---|---|")
	for _, name := range set.Names(dsltype.Relationships) {
		if strings.Contains(name, "kubernetes") {
			p.line("| `%s` | `%s` |", name, parent(set.Type(dsltype.Relationships, name)))
		}
	}
	p.helm()
	return p.String(), p.err
}

func (p *page) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *page) nodeTypes(set *dsltype.Set) {
	var types []*dsltype.Type
	for _, name := range set.Names(dsltype.NodeTypes) {
		if strings.HasPrefix(name, nodePrefix) {
			types = append(types, set.Type(dsltype.NodeTypes, name))
		}
	}
	p.line("| Type | Derives from | Waits by default |\n|---|---|---|")
	for _, one := range types {
		waits := "no"
		if property := one.Property("validate_resource_status"); property != nil && property.Default == true {
			waits = "yes"
		}
		p.line("| %s | %s | %s |", short(one.Name), short(parent(one)), waits)
	}
	p.line("\n## Properties and operations\n\nA type also has those of its ancestors.")
	for _, one := range types {
		// The table above says all about a type that only turns waiting on.
		if own := ownProperties(one); len(own) > 1 || len(own) == 1 && own[0].Type == own[0].Meant {
			p.line("\n### %s", short(one.Name))
			p.properties(own)
			p.operations(one)
		}
	}
}

func (p *page) dataTypes(set *dsltype.Set) {
	p.line("\n## Data types\n\nEach name starts with `%s`.", dataPrefix)
	var definitions []string
	for _, name := range set.Names(dsltype.DataTypes) {
		one := set.Type(dsltype.DataTypes, name)
		if one.Hierarchy[0] == dataPrefix+"AbstractResource" {
			definitions = append(definitions, "`"+short(name)+"`")
			continue
		}
		p.line("\n### %s\n\n%s", short(name), one.Description)
		p.properties(one.Properties)
	}
	p.line("\n### Definition types\n\nThese are for a blueprint's own node types: %s.", strings.Join(definitions, ", "))
}

func (p *page) properties(properties []*dsltype.Property) {
	p.line("\n| Property | Type | Default | Meaning |\n|---|---|---|---|")
	for _, property := range properties {
		typeName, fallback := property.Meant, ""
		switch {
		case strings.HasPrefix(typeName, dataPrefix), strings.HasPrefix(typeName, helmDataPrefix):
			typeName = fmt.Sprintf("[%s](#%s)", short(typeName), strings.ToLower(short(typeName)))
		case property.HasDefault:
			encoded, err := ordered.Encode(property.Default)
			if err != nil {
				p.err = err
			}
			fallback = "`" + string(encoded) + "`"
		case property.Required:
			fallback = "required"
		}
		p.line("| `%s` | %s | %s | %s |", property.Name, typeName, fallback, property.Description)
	}
}

func (p *page) operations(of *dsltype.Type) {
	var rows []string
	for name, task := range dsltype.Operations(of.Declaration, new(dsltype.Problems)) {
		if task.Map() != nil {
			task = task.Get("implementation")
		}
		rows = append(rows, fmt.Sprintf("| `%s` | `%s` |", strings.TrimPrefix(name, "cloudify.interfaces."), short(fmt.Sprint(task.Value))))
	}
	if slices.Sort(rows); len(rows) > 0 {
		p.line("\n| Operation | Task |\n|---|---|\n%s", strings.Join(rows, "\n"))
	}
}

func ownProperties(of *dsltype.Type) []*dsltype.Property {
	return slices.DeleteFunc(slices.Clone(of.Properties), func(property *dsltype.Property) bool { return property.Owner != of.Name })
}

func parent(of *dsltype.Type) string { return of.Hierarchy[len(of.Hierarchy)-2] }

func short(name string) string { return name[strings.LastIndex(name, ".")+1:] }
