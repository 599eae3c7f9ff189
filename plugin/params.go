package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// maxWaitSeconds is a year, which keeps a host's "for ever" within a time.Duration.
const maxWaitSeconds = 365 * 24 * 60 * 60

// parseParams checks the params of an operation. Its errors never quote a
// value, since nothing is yet known about which values are secret.
func parseParams(raw json.RawMessage) (protocol.Params, error) {
	var params protocol.Params
	if !isObject(raw) {
		return params, invalidParams("params must be an object with deployment_id, node and instance")
	}
	if err := json.Unmarshal(raw, &params); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return params, invalidParams("params.%s must be %s", mismatch.Field, describeType(mismatch.Type))
		}
		return params, invalidParams("params cannot be read")
	}
	if err := checkRequired(params); err != nil {
		return params, err
	}
	if err := checkMaps(&params); err != nil {
		return params, err
	}
	if params.RetryNumber < 0 {
		return params, invalidParams("params.retry_number must not be negative")
	}
	if wait := params.Host.WaitSeconds; wait != nil {
		if *wait < 0 {
			return params, invalidParams("params.host.wait_seconds must not be negative")
		}
		*wait = min(*wait, maxWaitSeconds)
	}
	return params, nil
}

func checkRequired(params protocol.Params) error {
	for _, field := range []struct{ name, value string }{
		{"deployment_id", params.DeploymentID},
		{"node.id", params.Node.ID},
		{"node.type", params.Node.Type},
		{"instance.id", params.Instance.ID},
	} {
		if field.value == "" {
			return invalidParams("params.%s is required", field.name)
		}
	}
	return nil
}

// checkMaps makes sure that every raw member is an object, and drops those that are null.
func checkMaps(params *protocol.Params) error {
	type member struct {
		name  string
		value *json.RawMessage
	}
	members := []member{
		{"node.properties", &params.Node.Properties},
		{"instance.runtime_properties", &params.Instance.RuntimeProperties},
		{"inputs", &params.Inputs},
	}
	for i := range params.Relationships {
		target, path := &params.Relationships[i].Target, fmt.Sprintf("relationships[%d].target.", i)
		members = append(members,
			member{path + "node.properties", &target.Node.Properties},
			member{path + "instance.runtime_properties", &target.Instance.RuntimeProperties})
	}
	for _, m := range members {
		if isNull(*m.value) {
			*m.value = nil
		} else if !isObject(*m.value) {
			return invalidParams("params.%s must be an object", m.name)
		}
		// Refusing a state would leave its objects with no way to be deleted.
		if !strings.HasSuffix(m.name, "runtime_properties") {
			if err := yamltext.CheckEntries("params."+m.name, *m.value); err != nil {
				return err
			}
		}
	}
	return nil
}

// sentState returns the runtime properties in params, however wrong the rest is,
// or nil. A host stores what an error carries, so this never guesses at an empty map.
func sentState(raw json.RawMessage) json.RawMessage {
	var params struct {
		Instance struct {
			RuntimeProperties json.RawMessage `json:"runtime_properties"`
		} `json:"instance"`
	}
	if json.Unmarshal(raw, &params) != nil || !isObject(params.Instance.RuntimeProperties) {
		return nil
	}
	return params.Instance.RuntimeProperties
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}

func invalidParams(format string, args ...any) error {
	return fault.Permanent(fault.InvalidParams, format, args...)
}
