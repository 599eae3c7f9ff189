package apply

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// Released versions have left these on users' objects: they must never change.
const (
	markPrefix    = "cfy-kube.io/"
	managerPrefix = "cfy-kube/"
	hashDigits    = 12
)

// Holder is one node instance, as the cluster knows it: by a label, the mark,
// and by a field manager.
type Holder struct {
	// id is the deployment's hash, a dash and the instance's hash.
	id string
	// name is for people: the mark's value.
	name string
}

// NewHolder names an instance of a deployment.
func NewHolder(tenant, deployment, instance string) Holder {
	return Holder{
		id:   hash(tenant, deployment) + "-" + hash(tenant, deployment, instance),
		name: labelValue(deployment, instance),
	}
}

func hash(parts ...string) string {
	digest := sha256.New()
	for _, part := range parts {
		digest.Write(fmt.Appendf(nil, "%d:%s", len(part), part))
	}
	return fmt.Sprintf("%x", digest.Sum(nil))[:hashDigits]
}

func labelValue(deployment, instance string) string {
	const half = validation.LabelValueMaxLength / 2
	legal := func(text string) string {
		return strings.Map(func(char rune) rune {
			if char >= '0' && char <= '9' || char >= 'a' && char <= 'z' || char >= 'A' && char <= 'Z' || char == '_' {
				return char
			}
			return '-'
		}, text)
	}
	deployment, instance = legal(deployment), legal(instance)
	deployment = deployment[:min(len(deployment), max(half, 2*half-len(instance)))]
	instance = instance[:min(len(instance), 2*half-len(deployment))]
	return strings.Trim(deployment+"."+instance, "-_.")
}

// String gives "deployment.instance", as far as a label value can hold it.
func (h Holder) String() string { return h.name }

// ID is the holder's hash.
func (h Holder) ID() string { return h.id }

func (h Holder) mark() string    { return markPrefix + h.id }
func (h Holder) manager() string { return managerPrefix + h.id }

func (h Holder) sameDeployment(other Holder) bool {
	return h.id[:hashDigits] == other.id[:hashDigits]
}

func (h Holder) hasMarked(live *kube.Object) bool {
	_, marked := live.GetLabels()[h.mark()]
	return marked
}

func holderID(label string) (string, bool) {
	id, ok := strings.CutPrefix(label, markPrefix)
	return id, ok && len(id) == 2*hashDigits+1 && id[hashDigits] == '-'
}

// others lists the other holders whose marks are on an object.
func (h Holder) others(live *kube.Object) []Holder {
	var others []Holder
	for label, name := range live.GetLabels() {
		if id, isMark := holderID(label); isMark && id != h.id {
			others = append(others, Holder{id, name})
		}
	}
	slices.SortFunc(others, func(a, b Holder) int { return strings.Compare(a.id, b.id) })
	return others
}

// rivals lists the other holders that will stay.
func (e *Engine) rivals(step *Step) []Holder {
	return slices.DeleteFunc(e.Holder.others(step.Live), func(other Holder) bool { return step.Giver != nil && other.id == step.Giver.id })
}

func (s *Step) isHandedOver() bool { return s.Giver != nil && s.Giver.hasMarked(s.Live) }

func namesOf(holders []Holder) string {
	names := make([]string, len(holders))
	for i, holder := range holders {
		names[i] = holder.name
	}
	return strings.Join(names, ", ")
}

// Holds reports whether live is ours, given what the inventory remembers of it.
func (h Holder) Holds(live *kube.Object, memory *Memory) bool {
	if memory == nil || memory.UID == "" {
		return h.hasMarked(live)
	}
	if memory.Held && memory.UID == live.GetUID() {
		// Someone may have removed the mark; the UID is the stronger proof.
		return true
	}
	// Whoever recreates an object from an export copies our mark, but not our managed fields.
	return h.hasMarked(live) && hasManager(live, h.manager(), "")
}
