package release

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// sameButForChance reports whether the helm program made last from the goal's
// chart and values, so that an upgrade would only draw new passwords. Subcharts
// are not stored, so last is rendered twice more: it must match wherever those agree.
func (r *Release) sameButForChance(ctx context.Context, last, next *Revision, goal *Goal) (bool, error) {
	if last.ChartDigest() != next.ChartDigest() || len(last.Values)+len(next.Values) > 0 && Digest(last.Values) != Digest(next.Values) {
		return false, nil
	}
	base := last
	if last.Number == 1 {
		base = nil
	}
	var draws [2][]any
	for i := range draws {
		chart, err := goal.Load()
		if err != nil {
			return false, err
		}
		again, err := renderWithinLimits(ctx, func() (*Revision, error) {
			return r.Driver.Render(chart, goal.Values, base, last.Number, r.Settings)
		})
		if err != nil {
			// A chart may refuse to be rendered as an install once it is installed.
			return false, transientOnly(err)
		}
		draws[i] = objectsOf(again)
	}
	return agrees(objectsOf(last), draws[0], draws[1]), nil
}

func transientOnly(err error) error {
	if fault.Of(err).Retryable {
		return err
	}
	return nil
}

func objectsOf(revision *Revision) []any {
	documents := slices.Clone(revision.Documents)
	for _, hook := range revision.Hooks {
		documents = append(documents, hook.Documents...)
	}
	objects := make([]any, len(documents))
	for i, document := range documents {
		objects[i] = document.Object
	}
	return objects
}

// agrees reports whether stored has the shape of two draws, and every value that they share.
func agrees(stored, first, second any) bool {
	switch first := first.(type) {
	case map[string]any:
		stored, _ := stored.(map[string]any)
		second, _ := second.(map[string]any)
		keys := slices.Sorted(maps.Keys(first))
		return slices.Equal(keys, slices.Sorted(maps.Keys(stored))) &&
			!slices.ContainsFunc(keys, func(key string) bool { return !agrees(stored[key], first[key], second[key]) })
	case []any:
		stored, _ := stored.([]any)
		second, _ := second.([]any)
		same := len(stored) == len(first) && len(second) == len(first)
		for i := 0; same && i < len(first); i++ {
			same = agrees(stored[i], first[i], second[i])
		}
		return same
	}
	return reflect.DeepEqual(stored, first) || !reflect.DeepEqual(first, second)
}
