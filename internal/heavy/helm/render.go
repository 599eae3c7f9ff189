package helm

import (
	"io"
	"maps"
	"slices"
	"sort"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/kube/fake"
	v1 "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"helm.sh/helm/v4/pkg/storage"
	storagedriver "helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/release"
)

// Render is Helm's own dry run. The templates see the real cluster, but the
// objects are left for our plan to check, since their kinds may not be there yet.
func (d *driver) Render(loaded *release.Package, values map[string]any, base *release.Revision, number int, settings release.Settings) (*release.Revision, error) {
	memory := storagedriver.NewMemory()
	memory.SetNamespace(d.address.Namespace)
	dry := action.NewConfiguration()
	dry.RESTClientGetter, dry.Releases, dry.KubeClient = d.cluster, storage.Init(memory), &fake.PrintingKubeClient{Out: io.Discard}
	source := loaded.Chart.(*chart.Chart)
	var rendered any
	var err error
	if base == nil {
		install := action.NewInstall(dry)
		install.ReleaseName, install.Namespace, install.DryRunStrategy = d.address.Name, d.address.Namespace, action.DryRunServer
		install.SkipSchemaValidation, install.SubNotes, install.EnableDNS = settings.SkipSchemaValidation, settings.SubchartNotes, settings.EnableDNS
		rendered, err = install.RunWithContext(d.ctx, source, field.Copy(values))
	} else {
		before := *base
		before.Number, before.Status = number-1, release.Deployed
		if err := dry.Releases.Create(recordOf(&before)); err != nil {
			return nil, err
		}
		upgrade := action.NewUpgrade(dry)
		upgrade.Namespace, upgrade.DryRunStrategy = d.address.Namespace, action.DryRunServer
		upgrade.SkipSchemaValidation, upgrade.SubNotes, upgrade.EnableDNS = settings.SkipSchemaValidation, settings.SubchartNotes, settings.EnableDNS
		upgrade.ReuseValues, upgrade.ResetThenReuseValues = settings.ReuseValues, settings.ResetThenReuseValues
		upgrade.ResetValues = !settings.ReuseValues && !settings.ResetThenReuseValues
		rendered, err = upgrade.RunWithContext(d.ctx, d.address.Name, source, field.Copy(values))
	}
	if err != nil {
		return nil, d.classify(err, fault.InvalidTemplate)
	}
	rendered.(*v1.Release).Version = number
	revision, err := revisionOf(rendered)
	if err != nil {
		return nil, err
	}
	revision.Status = ""
	// By now the chart has lost the subcharts that its values turn off.
	for _, crd := range source.CRDObjects() {
		documents, err := documentsOf(string(crd.File.Data), crd.Filename)
		if err != nil {
			return nil, err
		}
		loaded.CRDs = append(loaded.CRDs, documents...)
	}
	return revision, checkNames(revision)
}

func checkNames(revision *release.Revision) error {
	documents := slices.Clone(revision.Documents)
	for _, hook := range revision.Hooks {
		if !slices.Equal(hook.Events, []string{"test"}) {
			documents = append(documents, hook.Documents...)
		}
	}
	for _, document := range documents {
		if object := (kube.Object{Object: document.Object}); object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" {
			return fault.Permanent(fault.InvalidDefinition, "%s: every object needs apiVersion, kind and metadata.name", document.Template)
		}
	}
	return nil
}

// documentsOf reads a manifest as Helm does.
func documentsOf(manifest, template string) ([]release.Document, error) {
	texts := releaseutil.SplitManifests(manifest)
	keys := slices.Collect(maps.Keys(texts))
	sort.Sort(releaseutil.BySplitManifestsOrder(keys))
	var documents []release.Document
	for _, key := range keys {
		if rest, named := strings.CutPrefix(strings.TrimSpace(texts[key]), "# Source: "); named {
			template, _, _ = strings.Cut(rest, "\n")
		}
		var object map[string]any
		// The parser's error may quote a value.
		if yaml.Unmarshal([]byte(texts[key]+"\n"), &object) != nil {
			return nil, fault.Permanent(fault.InvalidDefinition, "%s does not render to a YAML map", template)
		}
		items := []any{object}
		if kind, _ := object["kind"].(string); strings.HasSuffix(kind, "List") {
			if listed, isList := object["items"]; isList {
				items, _ = listed.([]any)
			}
		}
		for _, item := range items {
			if object, _ := item.(map[string]any); len(object) > 0 {
				documents = append(documents, release.Document{Template: template, Object: object})
			}
		}
	}
	return documents, nil
}
