package operations

import (
	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/state"
	"github.com/cfy-kube/cfy-kube/internal/state/mirror"
)

func memoryOf(record state.Record) *apply.Memory {
	return &apply.Memory{UID: record.UID, Held: record.Held, Legacy: record.Legacy != nil}
}

func recordedItems(records []state.Record) []apply.Item {
	items := make([]apply.Item, len(records))
	for i, record := range records {
		items[i] = apply.Item{Ref: record.Ref(), Memory: memoryOf(record), Ran: record.Ran != ""}
	}
	return items
}

// wantedItems joins the definition with what the inventory knows.
func (r *run) wantedItems(objects []wanted) []apply.Item {
	items := make([]apply.Item, len(objects))
	for i, object := range objects {
		item := apply.Item{Ref: object.ref, Object: edited(object.Object, object.edits), Where: object.Where()}
		item.Ignore, item.Giver = append(r.node.ignoredIn(item.Ref), withheldFields(object.edits)...), r.node.givers[item.Ref.ID()]
		if record, known := r.state.Find(item.Ref.ID()); known {
			item.Memory = memoryOf(record)
			item.Ran = record.Ran != "" && record.Ran == runDigest(item)
		}
		items[i] = item
	}
	return items
}

// runDigest identifies the run of a Job that deletes itself; empty for anything else.
func runDigest(item apply.Item) string {
	if _, expires := field.Keys("spec", "ttlSecondsAfterFinished").Get(item.Object); !expires || !item.Ref.Is("batch", "Job") {
		return ""
	}
	return digestOf(item.Object["spec"])
}

// recordIntent notes what a step is about to do, or has found if it writes nothing.
func (r *run) recordIntent(object wanted, step *apply.Step) {
	record, _ := r.state.Find(step.Ref.ID())
	record = record.At(step.Ref)
	record.Key, record.FromInputs, record.Edits = object.key, r.node.fromInputs, object.edits
	if step.Ref.Is("", "Secret") && !r.storesSecretData() {
		record.Edits = withoutSecretValues(record.Edits)
	}
	if step.Action == apply.Create || step.Action == apply.Replace {
		for _, edit := range object.edits {
			if edit.Withheld {
				r.report.Warn("%s gets the blueprint's value for %s, since store_secret_data is false and its later change was not stored; make that change again", step.Ref, edit.Path)
			}
		}
	}
	stillOurs := step.Live != nil && step.Action != apply.Create && record.Held && record.UID == step.Live.GetUID()
	if step.Writes() && !stillOurs {
		// Until the server answers, only our mark can show that the object is ours.
		record.UID, record.Held, record.Ran = "", step.Held, ""
	}
	r.state.Put(record)
	if !step.Writes() {
		r.recordResult(step)
	}
}

// recordResult notes the object that a step has left on the cluster.
func (r *run) recordResult(step *apply.Step) {
	if step.Live == nil {
		return
	}
	record, _ := r.state.Find(step.Ref.ID())
	record.UID, record.Held = step.Live.GetUID(), step.Held
	if record.Ran = ""; step.Held {
		record.Ran = runDigest(step.Item)
	}
	r.state.Put(record)
	r.show(step.Ref, step.Live)
}

// show puts an object into the public `kubernetes` property.
func (r *run) show(ref kube.Ref, live *kube.Object) {
	r.redactor.Add(manifest.SecretValues(live.Object)...)
	r.state.Show(ref.ID(), mirror.Object(live.Object, mirror.Options{OmitSecretData: !r.storesSecretData()}))
}

func (r *run) storesSecretData() bool { return r.node.properties.Get("store_secret_data") != false }
