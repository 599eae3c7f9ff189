package operations

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cfy-kube/cfy-kube/internal/apply"
	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// readMoves reads which objects other instances of the deployment hand over to this one.
func (n *node) readMoves(params protocol.Params) error {
	encoded, err := ordered.Encode(n.inputs.Get(protocol.InputMoved))
	var moves []protocol.Move
	if err != nil || json.Unmarshal(encoded, &moves) != nil {
		return invalidProperty("inputs."+protocol.InputMoved, "must be a list of {apiVersion, kind, namespace, name, from}")
	}
	n.givers = map[kube.ID]*apply.Holder{}
	for _, move := range moves {
		giver := apply.NewHolder(params.Tenant, params.DeploymentID, move.From)
		group := schema.FromAPIVersionAndKind(move.APIVersion, move.Kind).Group
		if move.From != params.Instance.ID {
			n.givers[kube.ID{Group: group, Kind: move.Kind, Namespace: move.Namespace, Name: move.Name}] = &giver
		}
	}
	return nil
}
