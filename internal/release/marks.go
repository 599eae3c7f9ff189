package release

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Labels of a revision. Released versions have left them on clusters: they must never change.
const (
	labelPrefix     = "cfy-kube.io/"
	holderLabel     = labelPrefix + "holder"
	holderNameLabel = labelPrefix + "holder-name"
	sourceLabel     = labelPrefix + "source"
	blueprintLabel  = labelPrefix + "blueprint"
	overrideLabel   = labelPrefix + "override"
	sealedLabel     = labelPrefix + "sealed"
	stageLabel      = labelPrefix + "stage"
)

// Origin says what a revision was rendered from.
type Origin struct {
	// Source is a Digest of the chart and values that were used.
	Source string
	// Blueprint is a Digest of what the node asked for at the time.
	Blueprint string
	// Override marks a revision that departs from the node on purpose.
	Override bool
}

// Digest sums plain data up.
func Digest(parts ...any) string {
	encoded, err := json.Marshal(parts)
	if err != nil {
		encoded = fmt.Append(nil, parts...)
	}
	return fmt.Sprintf("%x", sha256.Sum256(encoded))[:32]
}

// seal ties a digest to the manifest, since the helm program copies labels to its own revisions.
func (r *Revision) seal(digest string) string { return Digest(digest, r.Manifest) }

func (r *Revision) setOrigin(origin Origin) {
	r.Labels[sourceLabel], r.Labels[blueprintLabel] = r.seal(origin.Source), r.seal(origin.Blueprint)
	r.Labels[sealedLabel] = r.seal("")
	if delete(r.Labels, overrideLabel); origin.Override {
		r.Labels[overrideLabel] = "true"
	}
}

// hasOrigin is false for a revision that the helm program rendered.
func (r *Revision) hasOrigin() bool { return r.Labels[sealedLabel] == r.seal("") }

func (r *Revision) hasSource(digest string) bool { return r.Labels[sourceLabel] == r.seal(digest) }

func (r *Revision) hasBlueprint(digest string) bool {
	return r.Labels[blueprintLabel] == r.seal(digest)
}

func (r *Revision) isOverride() bool { return r.Labels[overrideLabel] != "" }

// Stages of a rollout and of an uninstall. A stage is stored before it begins.
const (
	stageBefore       = "before"
	stageApply        = "apply"
	stageWait         = "wait"
	stageAfter        = "after"
	stageBeforeDelete = "before-delete"
	stageDelete       = "delete"
	stageAfterDelete  = "after-delete"
)

// stage is empty unless we have left work unfinished on this very revision.
func (r *Revision) stage() string {
	if stage, own := strings.CutPrefix(r.Labels[stageLabel], strconv.Itoa(r.Number)+"."); own {
		return stage
	}
	return ""
}

func (r *Revision) setStage(stage string) {
	if delete(r.Labels, stageLabel); stage != "" {
		r.Labels[stageLabel] = strconv.Itoa(r.Number) + "." + stage
	}
}

// The marks by which Helm knows a release's objects.
const (
	nameAnnotation      = "meta.helm.sh/release-name"
	namespaceAnnotation = "meta.helm.sh/release-namespace"
	policyAnnotation    = "helm.sh/resource-policy"
	managedByLabel      = "app.kubernetes.io/managed-by"
	fieldManager        = "helm"
)

func (r *Release) hold(revision *Revision) {
	revision.Labels[holderLabel], revision.Labels[holderNameLabel] = r.Holder.ID(), r.Holder.String()
}
