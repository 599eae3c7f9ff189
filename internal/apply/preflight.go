package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// Past this many new objects, the server checks only one of each shape, which
// still finds every misspelt field and wrong type.
const checkEachUpTo = 32

const maxCronJobName = 52

// preflight has the server check the new objects, so that a mistake in the last
// document stops the first from being written.
func (e *Engine) preflight(ctx context.Context, steps []*Step) error {
	var fresh []*Step
	writes := 0
	for _, step := range steps {
		if step.Writes() {
			writes++
		}
		if step.work == createWork && step.Live == nil && step.Refusal == nil && !step.awaitsCRD {
			fresh = append(fresh, step)
		}
	}
	if writes == 1 && steps[0].mode == Install {
		// The only write is its own check.
		return nil
	}
	if len(fresh) > checkEachUpTo {
		fresh = oneOfEachShape(fresh)
	}
	return inParallel(ctx, e.Concurrency, fresh, func(step *Step) error {
		_, err := e.createFrom(ctx, step, true)
		if kube.IsNotFound(err) && step.Ref.Namespace != "" {
			step.lacksNamespace = kube.IsGone(err) && !e.createsNamespace(steps, step.Ref.Namespace)
			_, err = e.createFrom(ctx, movedTo(step, metav1.NamespaceDefault), true)
			if kube.IsConflict(err) {
				return nil
			}
		}
		if isMistakeInDefinition(err) {
			step.Refusal = err
		}
		return ctx.Err()
	})
}

// awaitNamespaces gives a parallel node a moment to make a missing Namespace, and otherwise stops the first write.
func (e *Engine) awaitNamespaces(ctx context.Context, steps []*Step) error {
	until := time.Now().Add(moment)
	for _, step := range steps {
		for step.lacksNamespace {
			_, err := e.createFrom(ctx, step, true)
			if step.lacksNamespace = kube.IsGone(err); !step.lacksNamespace {
				break
			}
			if time.Now().After(until) {
				return step.located(err)
			}
			if err := kube.Sleep(ctx, longestPause/4); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Engine) createsNamespace(steps []*Step, name string) bool {
	return slices.ContainsFunc(steps, func(step *Step) bool {
		return isNamespace(step.Ref) && step.Ref.Name == name && step.work == createWork
	})
}

// movedTo lets an object be checked before its own Namespace exists.
func movedTo(step *Step, namespace string) *Step {
	moved := *step
	moved.Ref.Namespace, moved.Object = namespace, field.Copy(step.Object)
	field.Keys("metadata", "namespace").Set(moved.Object, namespace)
	return &moved
}

// isMistakeInDefinition leaves out what an earlier stage may mend, such as a
// missing account or a policy's verdict.
func isMistakeInDefinition(err error) bool {
	if !fault.Is(err, kube.ReasonInvalid) && !fault.Is(err, kube.ReasonBadRequest) {
		return false
	}
	return !strings.Contains(err.Error(), "denied") && !refusesDryRun(err)
}

func oneOfEachShape(steps []*Step) []*Step {
	seen := map[string]bool{}
	return slices.DeleteFunc(steps, func(step *Step) bool {
		var shape strings.Builder
		name := step.Ref.Name
		// Kinds differ in the names that they take, but each takes all or none of those that pass the same checks.
		fmt.Fprint(&shape, step.Ref.Resource, step.Ref.Namespace, validation.IsDNS1123Subdomain(name) == nil,
			validation.IsDNS1123Label(name) == nil, validation.IsDNS1035Label(name) == nil, len(name) > maxCronJobName)
		for key := range mapAt(step.Object, field.Keys("data")) {
			if validation.IsConfigMapKey(key) != nil {
				shape.WriteString(key)
			}
		}
		writeShape(&shape, step.Object)
		repeated := seen[shape.String()]
		seen[shape.String()] = true
		return repeated
	})
}

// writeShape spells out a value's keys and types.
func writeShape(shape *strings.Builder, value any) {
	switch typed := value.(type) {
	case map[string]any:
		shape.WriteByte('{')
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			shape.WriteString(key + ":")
			// The keys of these are the user's own, and their values were checked on loading.
			if key != "data" && key != "labels" && key != "annotations" {
				writeShape(shape, typed[key])
			}
		}
		shape.WriteByte('}')
	case []any:
		shape.WriteByte('[')
		for _, item := range typed {
			writeShape(shape, item)
		}
		shape.WriteByte(']')
	case string:
		shape.WriteByte('s')
	case bool:
		shape.WriteByte('b')
	case float64:
		shape.WriteByte('f')
	default:
		shape.WriteByte('n')
	}
}
