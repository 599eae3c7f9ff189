package operations

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/microservice"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/override"
	"github.com/cfy-kube/cfy-kube/internal/source"
	"github.com/cfy-kube/cfy-kube/internal/state"
)

// isMicroservice is false if an operation's inputs define the objects instead.
func (n *node) isMicroservice() bool { return n.is("Microservice") && !n.fromInputs }

func (n *node) isMicroserviceFromFiles() bool {
	return n.isMicroservice() &&
		(microservice.IsSet(n.properties.Get(microservice.ConfigPath)) || microservice.IsSet(n.properties.Get(microservice.ConfigFiles)))
}

func (r *run) microserviceDocuments(ctx context.Context) ([]document, error) {
	mode, err := microservice.Mode(r.node.properties)
	if err != nil {
		return nil, err
	}
	if unused := microservice.Unused(r.node.properties); len(unused) > 0 {
		r.report.Warn("%s: of no effect with %s, only with image", strings.Join(unused, ", "), mode)
	}
	switch mode {
	case microservice.Image:
		built, err := microservice.Workload(r.node.properties)
		if err != nil {
			return nil, err
		}
		return []document{{Document: built[0], key: "deployment"}, {Document: built[1], key: "service"}}, nil
	case microservice.Config:
		embedded, err := microservice.Embedded(r.node.properties)
		return keyed(state.InlineKey, embedded, true), err
	}
	files, _ := microservice.Files(r.node.properties) // fileDocuments reports a mistake in them.
	for _, file := range files {
		r.redactor.Add(source.Credentials(file.Entry())...)
	}
	return r.fileDocuments(ctx)
}

// microserviceSources is fileSources for config_path and config_files.
func (n *node) microserviceSources() (sources []fileSource, listed bool, err error) {
	files, err := microservice.Files(n.properties)
	if err != nil {
		return nil, false, err
	}
	for _, file := range files {
		source, err := readFileSource(file.Property, file.Entry())
		if err != nil {
			return nil, false, err
		}
		if source.overrides, err = override.Parse(file.OverridesProperty, file.Overrides); err != nil {
			return nil, false, err
		}
		sources = append(sources, source)
	}
	return sources, microservice.IsSet(n.properties.Get(microservice.ConfigFiles)), nil
}

// refuseInstallingMaster stands in for the Master, which has no operation of its own.
func (r *run) refuseInstallingMaster() error {
	types, err := dsltype.Plugin()
	if err != nil {
		return err
	}
	for _, relationship := range r.params.Relationships {
		master := relationship.Target.Node
		if !slices.Contains(hierarchyOf(types, master), masterType) {
			continue
		}
		// Properties that are no map are reported with the connection.
		properties, _ := ordered.DecodeMap(master.Properties)
		for _, name := range microservice.Installers() {
			if err := microservice.CheckInstaller(name, properties.Get(name)); err != nil {
				return fmt.Errorf("node %s: %w", master.ID, err)
			}
		}
	}
	return nil
}
