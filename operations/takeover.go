package operations

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cfy-kube/cfy-kube/apimapping"
	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/ready"
	"github.com/cfy-kube/cfy-kube/internal/state"
)

// verifyLegacyRecords checks what the Python plugin recorded against the cluster.
// That plugin also records objects that it merely found, and ones that are long
// gone. Nothing is written here: the marks come with the first write.
func (r *run) verifyLegacyRecords(ctx context.Context) error {
	var records []state.Record
	var items []apply.Item
	unverified := slices.DeleteFunc(r.state.Records(), func(record state.Record) bool { return !record.Unverified() })
	for _, record := range unverified {
		ref, served, err := r.legacyAddress(ctx, record.Ref())
		if err != nil {
			return err
		}
		if served {
			records, items = append(records, record), append(items, apply.Item{Ref: ref})
		}
	}
	steps, err := r.engine.Look(ctx, items)
	if err != nil {
		return err
	}
	verified := map[kube.ID]bool{}
	for i, step := range steps {
		if record := records[i]; step.Live != nil && step.Live.GetUID() == record.UID {
			r.acceptLegacy(record, step)
			verified[step.Ref.ID()] = true
		}
	}
	for _, record := range unverified {
		if !verified[record.Ref().ID()] {
			r.state.Drop(record.Ref().ID())
		}
	}
	if len(unverified) > 0 && len(verified) == 0 {
		r.report.Warn("none of the objects that the Python plugin recorded is on this cluster, %s for one", unverified[0].Ref())
	}
	return nil
}

// legacyAddress finds a recorded kind, which may have moved to another group since.
func (r *run) legacyAddress(ctx context.Context, ref kube.Ref) (kube.Ref, bool, error) {
	group := ref.Group
	if usual, builtin := apimapping.Builtin(ref.Kind); builtin && (group == "extensions" || group == "") {
		group = usual[:max(strings.Index(usual, "/"), 0)]
	}
	for _, group := range slices.Compact([]string{group, ref.Group}) {
		resource, found, err := r.client.FindKind(ctx, group, ref.Kind)
		if err != nil {
			return ref, false, err
		}
		if !found {
			continue
		}
		if group == ref.Group {
			resource.Version = ref.Version
		}
		if ref.Resource = resource; !resource.Namespaced {
			ref.Namespace = ""
		}
		return ref, ref.Namespace != "" || !resource.Namespaced, nil
	}
	return ref, false, nil
}

func (r *run) acceptLegacy(record state.Record, step *apply.Step) {
	record = record.At(step.Ref)
	record.Legacy = &state.Legacy{GenerateName: record.Legacy.GenerateName}
	record.Legacy.MountsToken = step.Ref.Is("", "ServiceAccount") && step.Live.Object[automountField] == nil
	record.Held = !r.node.policy.External && apply.MadeByPythonClient(withoutTokenWriters(step.Live))
	record.FromInputs = !r.node.definesKey(record.Key)
	r.state.Put(record)
	if record.Key != "" {
		r.show(step.Ref, step.Live)
	}
}

// withoutTokenWriters leaves out the control plane's writes to a token Secret.
// It fills in the whole of `data`, and so would pass for the Secret's maker.
func withoutTokenWriters(live *kube.Object) *kube.Object {
	if !ready.IsTokenSecret(live) {
		return live
	}
	others := slices.DeleteFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == "kube-controller-manager" || entry.Manager == "kube-apiserver"
	})
	if len(others) == 0 {
		return live
	}
	live = live.DeepCopy()
	live.SetManagedFields(others)
	return live
}

// definesKey reports whether a key of the `kubernetes` property comes from the node's own definition or files.
func (n *node) definesKey(key string) bool {
	if n.is("SharedCluster") {
		return slices.Contains(sharedClusterKeys, key)
	}
	if !n.usesFiles() {
		return key == state.InlineKey
	}
	// A faulty entry names no file.
	sources, _, _ := n.fileSources()
	return slices.ContainsFunc(sources, func(source fileSource) bool {
		at := strings.LastIndex(key, "#")
		return key != "" && (source.origin.Yields(key) || at > 0 && source.origin.Yields(key[:at]))
	})
}

const automountField = "automountServiceAccountToken"

// keepTokenMounted spares the Pods of an account that the Python plugin made:
// they have had their token all along, whatever the definition says.
func (r *run) keepTokenMounted(ref kube.Ref, object map[string]any) {
	record, _ := r.state.Find(ref.ID())
	if record.Legacy == nil || !record.Legacy.MountsToken {
		return
	}
	switch object[automountField] {
	case false:
		delete(object, automountField)
		r.report.Info("%s: %s stays unset, as the Python plugin left it; set it with update_resource_definition if false is meant", ref, automountField)
	case true:
		// From here on, a false is a change that the user has made.
		legacy := *record.Legacy
		legacy.MountsToken, record.Legacy = false, &legacy
		r.state.Put(record)
	}
}
