package blueprint

import (
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/microservice"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// rehearseProperties evaluates what the inputs settle. A call that fails is reported where it is written.
func (b *Blueprint) rehearseProperties(node *Node, inputs *ordered.Map, names ...string) *ordered.Map {
	properties := ordered.NewMap()
	for _, name := range names {
		value, err := b.rehearse(inputs).evaluate(node.Properties.Get(name), node.ID)
		if err != nil {
			value = unknown{}
		}
		properties.Set(name, value)
	}
	return properties
}

func (l *loader) checkMaster(node *Node, template *dsltype.Item, inputs *ordered.Map) {
	if !slices.Contains(node.TypeHierarchy, "cloudify.nodes.kubernetes.Master") {
		return
	}
	for name, value := range l.blueprint.rehearseProperties(node, inputs, microservice.Installers()...).All() {
		if err := microservice.CheckInstaller(name, value); err != nil && !holdsUnknown(value) {
			l.problems.Add(template.Get("properties").Get(name), "node %q: %v", node.ID, err)
		}
	}
}

// isMicroservice is false if an operation's inputs define the objects instead.
func (n *Node) isMicroservice() bool {
	for _, operation := range n.Operations {
		if slices.ContainsFunc([]string{"definition", "file", "files"}, func(key string) bool { return operation.Inputs.Get(key) != nil }) {
			return false
		}
	}
	return n.is("Microservice") && n.Instances > 0
}

func (l *loader) checkMicroservice(node *Node, template *dsltype.Item, inputs *ordered.Map) {
	if !node.isMicroservice() {
		return
	}
	properties := l.blueprint.rehearseProperties(node, inputs, append(microservice.Modes(),
		"name", "port", "target_port", "protocol", "replicas", "run_overrides", "expose_overrides", "config_overrides")...)
	if err := microserviceFault(properties); err != nil {
		l.problems.Add(template.Get("properties"), "node %q: %v", node.ID, err)
	}
}

func microserviceFault(properties *ordered.Map) error {
	// An unknown value may turn out blank, so it neither chooses a mode nor rules one out.
	known, modeOpen := ordered.NewMap(), false
	for name, value := range properties.All() {
		if _, open := value.(unknown); !open {
			known.Set(name, value)
		} else if slices.Contains(microservice.Modes(), name) {
			modeOpen = true
		}
	}
	if modeOpen && !slices.ContainsFunc(microservice.Modes(), func(name string) bool { return microservice.IsSet(known.Get(name)) }) {
		return nil
	}
	mode, err := microservice.Mode(known)
	var documents []manifest.Document
	switch {
	case err != nil:
	case mode == microservice.Image && !holdsUnknown(properties):
		documents, err = microservice.Workload(properties)
	case mode == microservice.Config && !holdsUnknown(properties.Get(mode)):
		// The plugin may yet supply a missing apiVersion, so only the form is checked.
		_, err = microservice.Embedded(properties)
	case !slices.ContainsFunc((&dsltype.Item{Value: known.Get(microservice.ConfigFiles)}).Elements(), isUnknown):
		_, err = microservice.Files(known)
	}
	for _, document := range documents {
		if err == nil {
			err = manifest.Normalize(document)
		}
	}
	return err
}

func isUnknown(item *dsltype.Item) bool {
	_, open := item.Value.(unknown)
	return open
}

// microserviceFiles gives config_path or config_files as entries of `file`.
func (b *Blueprint) microserviceFiles(node *Node, template *dsltype.Item, inputs *ordered.Map) []*dsltype.Item {
	if !node.isMicroservice() {
		return nil
	}
	// checkMicroservice reports what is wrong.
	files, _ := microservice.Files(b.rehearseProperties(node, inputs, microservice.ConfigPath, microservice.ConfigFiles, "config_overrides"))
	var entries []*dsltype.Item
	for _, file := range files {
		at := template.Get("properties").Get(microservice.ConfigFiles)
		if file.Property == microservice.ConfigPath {
			at = template.Get("properties").Get(microservice.ConfigPath)
		}
		entry := file.Entry()
		entry.Set("overrides", file.Overrides)
		entries = append(entries, at.With(entry))
	}
	return entries
}
