package operations

import (
	"cmp"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/state"
)

// legacyPlaces finds the objects that the Python plugin put elsewhere than we would.
type legacyPlaces struct {
	// records are the Python plugin's that no document has taken yet.
	records []state.Record
}

func (r *run) legacyPlaces(documents []document) *legacyPlaces {
	named := map[[3]string]bool{}
	for _, document := range documents {
		namespace := cmp.Or(textAt(document.Object, "metadata", "namespace"), r.node.namespace)
		named[[3]string{textAt(document.Object, "kind"), namespace, nameIn(document.Object)}] = true
	}
	records := slices.DeleteFunc(r.state.Records(), func(record state.Record) bool {
		return record.Legacy == nil || named[[3]string{record.Kind, record.Namespace, record.Name}]
	})
	// Its retries may have left twins; the one on display is the one in use.
	slices.SortStableFunc(records, func(a, b state.Record) int { return min(len(b.Key), 1) - min(len(a.Key), 1) })
	return &legacyPlaces{records}
}

// take returns the record that stands for a document whose address we would make
// ref, with a generateName for its name if generated.
func (p *legacyPlaces) take(ref kube.Ref, generated, namespaceImplied bool) (state.Record, bool) {
	at := slices.IndexFunc(p.records, func(record state.Record) bool {
		name, insteadOf := record.Name, record.Legacy.InsteadOf
		if generated {
			name = record.Legacy.GenerateName
		}
		strayed := namespaceImplied && (insteadOf == "" || insteadOf == ref.Namespace)
		return record.Ref().GroupKind() == ref.GroupKind() && name == ref.Name && (record.Namespace == ref.Namespace || strayed)
	})
	if at < 0 {
		return state.Record{}, false
	}
	record := p.records[at]
	p.records = slices.Delete(p.records, at, at+1)
	return record, true
}

// noteNamespace remembers where a document of the Python plugin's was meant to
// go, so that a later change of options.namespace moves the object after all.
func (r *run) noteNamespace(actual kube.Ref, meant string) {
	record, known := r.state.Find(actual.ID())
	if !known || record.Legacy == nil || !actual.Namespaced {
		return
	}
	if actual.Namespace != meant {
		r.report.Warn("%s stays where the Python plugin put it, though its document means the namespace %s; give it a metadata.namespace to settle that", actual, meant)
	}
	if record.Legacy.InsteadOf != meant {
		legacy := *record.Legacy
		legacy.InsteadOf, record.Legacy = meant, &legacy
		r.state.Put(record)
	}
}
