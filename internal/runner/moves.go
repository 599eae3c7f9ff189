package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// identity is an object's name without its version.
type identity struct{ group, kind, namespace, name string }

func identify(object protocol.Object) identity {
	group, _, grouped := strings.Cut(object.APIVersion, "/")
	if !grouped {
		group = ""
	}
	return identity{group, object.Kind, object.Namespace, object.Name}
}

// dropped gives, for each existing object that is pruned, the instances that let go of it.
func (p *planner) dropped() map[identity][]*instance {
	givers := map[identity][]*instance{}
	for position, own := range p.forecasts {
		for _, change := range own.changes {
			if change.Pruned && change.Action != protocol.ActionUnchanged {
				givers[identify(change.Object)] = append(givers[identify(change.Object)], p.instances[position])
			}
		}
	}
	return givers
}

// claim plans an instance again if it defines objects that others drop.
func (p *planner) claim(ctx context.Context, subject *instance, dropped map[identity][]*instance) error {
	own := &p.forecasts[subject.position]
	own.moves = nil
	for _, change := range own.changes {
		for _, giver := range dropped[identify(change.Object)] {
			// What the taker would have to create is a namesake in another cluster.
			if !change.Pruned && giver != subject && change.Action != protocol.ActionCreate {
				own.moves = append(own.moves, protocol.Move{Object: change.Object, From: giver.id})
			}
		}
	}
	if len(own.moves) == 0 {
		return nil
	}
	return p.foresee(ctx, subject)
}

// markMoves joins the two ends of each move. The giver deletes nothing, so its refusal is void.
func (p *planner) markMoves() {
	find := func(own *forecast, object protocol.Object) *Change {
		at := slices.IndexFunc(own.changes, func(change Change) bool { return identify(change.Object) == identify(object) })
		if at < 0 {
			return nil
		}
		return &own.changes[at]
	}
	for i := range p.forecasts {
		taker := &p.forecasts[i]
		for _, move := range taker.moves {
			taken, given := find(taker, move.Object), find(&p.forecasts[p.instance(move.From).position], move.Object)
			if taken != nil && given != nil && taken.Action != protocol.ActionKeep && taken.UID == given.UID {
				taken.MovedFrom, given.MovedTo = move.From, taker.InstanceID
				given.Action, given.Refusal = protocol.ActionKeep, ""
			}
		}
	}
}

// protectContainers refuses to delete a Namespace or CRD that would take along what a node still defines.
func (p *planner) protectContainers() {
	all := assemble(p.ID, p.forecasts).Changes
	for _, own := range p.forecasts {
		for i, change := range own.changes {
			if change.Action != protocol.ActionDelete {
				continue
			}
			container := identify(change.Object)
			// A node that defines it as well is in another cluster, or will say so when it has moved.
			if slices.ContainsFunc(all, func(other Change) bool { return !other.Pruned && identify(other.Object) == container }) {
				continue
			}
			if at := slices.IndexFunc(all, func(other Change) bool { return !other.Pruned && container.contains(identify(other.Object)) }); at >= 0 {
				own.changes[i].Refusal = fmt.Sprintf("deleting %s would delete %s, which %s still defines; keep the one, or drop the other too",
					change.Object, all[at].Object, all[at].InstanceID)
			}
		}
	}
}

func (i identity) contains(other identity) bool {
	if i.group == "" && i.kind == "Namespace" {
		return other.namespace == i.name
	}
	plural, group, _ := strings.Cut(i.name, ".")
	kind := strings.ToLower(other.kind)
	return i.kind == "CustomResourceDefinition" && group == other.group &&
		slices.Contains([]string{kind, kind + "s", kind + "es", strings.TrimSuffix(kind, "y") + "ies"}, plural)
}

// parameters are the inputs with which an instance is planned and updated.
func (p *planner) parameters(subject *instance, deferPrune bool) map[string]any {
	parameters := map[string]any{}
	if deferPrune {
		parameters[protocol.InputDeferPrune] = true
	}
	if p.allowDataLoss {
		parameters[protocol.InputAllowDataLoss] = true
	}
	var moves []any
	for _, move := range p.forecasts[subject.position].moves {
		moves = append(moves, ordered.FromPlain(map[string]any{
			"apiVersion": move.APIVersion, "kind": move.Kind, "namespace": move.Namespace, "name": move.Name, "from": move.From,
		}))
	}
	if moves != nil {
		parameters[protocol.InputMoved] = moves
	}
	return parameters
}
