package apply

import (
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// IsMark reports whether a label is a holder's mark, which must not be copied to another object.
func IsMark(label string) bool {
	_, isMark := holderID(label)
	return isMark
}

// OthersOn names the other holders of an object; empty if there are none.
func (h Holder) OthersOn(live *kube.Object) string { return namesOf(h.others(live)) }

// WrittenByPythonClient reports an object that a node of the Python plugin, which sets no mark, may hold.
func WrittenByPythonClient(live *kube.Object) bool {
	return slices.ContainsFunc(entriesOf(live), isPythonClient) && MadeByPythonClient(live)
}
