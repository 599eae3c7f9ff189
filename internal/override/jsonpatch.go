package override

import (
	"errors"
	"fmt"
	"sort"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

const (
	maxOperations = 1000
	// Each copy can double an object.
	maxCopied = 1 << 20
)

// jsonPatch follows RFC 6902.
type jsonPatch jsonpatch.Patch

func parseJSONPatch(property string, operations []any) (change, error) {
	if len(operations) > maxOperations {
		return nil, fault.Permanent(fault.LimitExceeded, "%s has more than the limit of %d operations", property, maxOperations)
	}
	for i, operation := range operations {
		if err := checkOperation(fmt.Sprintf("%s[%d]", property, i), operation); err != nil {
			return nil, err
		}
	}
	encoded, err := ordered.Encode(operations)
	if err != nil {
		return nil, invalid("%s holds a value that JSON cannot carry", property)
	}
	patch, err := jsonpatch.DecodePatch(encoded)
	if err != nil {
		// The library's message quotes the operation.
		return nil, invalid("%s is not a JSON patch", property)
	}
	return jsonPatch(patch), nil
}

func checkOperation(property string, value any) error {
	operation, isMap := value.(*ordered.Map)
	if !isMap {
		return invalid("%s must be a map of op, path and value, not %s", property, ordered.Describe(value))
	}
	keys := []string{"op", "path"}
	switch operation.Text("op") {
	case "add", "replace", "test":
		keys = append(keys, "value")
	case "move", "copy":
		keys = append(keys, "from")
	case "remove":
	default:
		return invalid("%s.op must be add, remove, replace, move, copy or test", property)
	}
	if err := checkKeys(property, operation, keys...); err != nil {
		return err
	}
	for _, key := range keys[1:] {
		if _, given := operation.Lookup(key); !given {
			return invalid("%s.%s is required", property, key)
		}
		if key != "value" && !strings.HasPrefix(operation.Text(key), "/") {
			return invalid("%s.%s must be a JSON pointer to a field, such as /spec/replicas", property, key)
		}
	}
	return nil
}

func (p jsonPatch) apply(object map[string]any) (map[string]any, error) {
	encoded, err := ordered.Encode(ordered.FromPlain(object))
	if err != nil {
		return nil, invalid("the object holds a value that JSON cannot carry")
	}
	patched, err := p.applyTo(encoded)
	if err != nil {
		return nil, p.explain(encoded, err)
	}
	decoded, err := ordered.DecodeMap(patched)
	if err != nil {
		return nil, fault.Permanent(fault.LimitExceeded, "the patched object nests too deep")
	}
	object, _ = ordered.Plain(decoded).(map[string]any)
	return object, nil
}

func (p jsonPatch) applyTo(document []byte) (patched []byte, err error) {
	// The library panics on some comparisons with null.
	defer fault.Recover(&err)
	return jsonpatch.Patch(p).ApplyWithOptions(document, &jsonpatch.ApplyOptions{AccumulatedCopySizeLimit: maxCopied})
}

// explain finds the operation that failed, which the library does not tell.
func (p jsonPatch) explain(document []byte, err error) error {
	if tooMuch := new(jsonpatch.AccumulatedCopySizeError); errors.As(err, &tooMuch) {
		return fault.Permanent(fault.LimitExceeded, "the patch copies more than the limit of %d MiB", maxCopied>>20)
	}
	at := sort.Search(len(p)-1, func(i int) bool {
		_, err := p[:i+1].applyTo(document)
		return err != nil
	})
	path, _ := p[at].Path() // checkOperation has seen it
	problem := "the object has no such place"
	if from, err := p[at].From(); err == nil {
		problem += fmt.Sprintf(", or no %.253q", from)
	} else if p[at].Kind() == "test" {
		problem = "the object does not hold that value"
	}
	return invalid("patch[%d], %s %.253q: %s", at, p[at].Kind(), path, problem)
}
