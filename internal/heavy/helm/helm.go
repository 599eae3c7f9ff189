// Package helm puts Helm's SDK behind the interfaces of internal/release. It
// touches no file, and none of Helm's own settings.
package helm

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	helmkube "helm.sh/helm/v4/pkg/kube"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/heavy/charts"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/internal/resource"
)

type sdk struct{}

// New returns the SDK. It is called once, before any operation.
func New() release.Helm {
	// Under the program's own name, the helm program and we share one set of fields.
	helmkube.ManagedFieldsManager = "helm"
	// The SDK's log quotes values, and would bypass the masking.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	return sdk{}
}

func (sdk) Values(ctx context.Context, values release.Values, files resource.Files) (map[string]any, error) {
	return charts.Values(ctx, values, files)
}

func (sdk) Load(ctx context.Context, source release.Chart, files resource.Files) (*release.Package, error) {
	loaded, err := charts.Load(ctx, source, files)
	if err != nil {
		return nil, err
	}
	return &release.Package{Digest: digestOf(loaded), Chart: loaded}, nil
}

// digestOf ignores the order and times of files, which differ from host to host.
func digestOf(loaded *chart.Chart) string {
	parts := []string{release.Digest(loaded.Metadata, loaded.Values, loaded.Schema)}
	for _, file := range slices.Concat(loaded.Templates, loaded.Files) {
		parts = append(parts, release.Digest(file.Name, file.Data))
	}
	for _, dependency := range loaded.Dependencies() {
		parts = append(parts, digestOf(dependency))
	}
	slices.Sort(parts)
	return release.Digest(strings.Join(parts, ""))
}

// storedDigestOf covers what a chart still has once Helm has stored it.
func storedDigestOf(whole *chart.Chart) string {
	return digestOf(&chart.Chart{Metadata: whole.Metadata, Values: whole.Values, Templates: whole.Templates, Files: whole.Files})
}

type driver struct {
	ctx     context.Context
	address release.Address
	cluster *cluster
	helm    *action.Configuration
}

func (sdk) Open(ctx context.Context, config *rest.Config, address release.Address) (release.Driver, error) {
	cluster, err := newCluster(ctx, config, address.Namespace)
	if err != nil {
		return nil, err
	}
	d := &driver{ctx: ctx, address: address, cluster: cluster, helm: action.NewConfiguration()}
	return d, d.helm.Init(cluster, address.Namespace, "secret")
}
