package auth

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// property is a value with the name that errors call it by. No error quotes the value.
type property struct {
	name  string
	value any
}

func (p property) child(key string, value any) property {
	if p.name == "" {
		return property{key, value}
	}
	return property{p.name + "." + key, value}
}

func (p property) field(key string) property {
	fields, _ := p.value.(map[string]any)
	return p.child(key, fields[key])
}

// given is false for the empty values that types and unset inputs inject.
func (p property) given() bool {
	switch value := p.value.(type) {
	case nil:
		return false
	case string:
		return strings.TrimSpace(value) != ""
	case []any:
		return len(value) > 0
	case map[string]any:
		return len(p.keys()) > 0
	}
	return true
}

// keys lists the fields that are given, sorted.
func (p property) keys() []string {
	fields, _ := p.value.(map[string]any)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(key string) bool { return !p.field(key).given() })
}

func (p property) allowOnly(known ...string) error {
	if _, isMap := p.value.(map[string]any); !isMap && p.given() {
		return p.invalid("must be a map")
	}
	for _, key := range p.keys() {
		if !slices.Contains(known, key) {
			return p.field(key).invalid("unknown property; the known ones are %s", strings.Join(known, ", "))
		}
	}
	return nil
}

func (p property) text() (string, error) {
	text, isText := p.value.(string)
	if !isText && p.given() {
		return "", p.invalid("must be text")
	}
	return strings.TrimSpace(text), nil
}

// boolean also reads text, because the DSL types verify_ssl as a string.
func (p property) boolean(fallback bool) (bool, error) {
	if !p.given() {
		return fallback, nil
	}
	switch strings.ToLower(strings.TrimSpace(fmt.Sprint(p.value))) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, p.invalid("must be true or false")
}

func (p property) invalid(format string, args ...any) error {
	return fault.Permanent(fault.InvalidCredentials, "%s: %w", p.name, fmt.Errorf(format, args...))
}

// unreadable keeps the class of a failure that is not the property's fault, such as a lost host.
func (p property) unreadable(err error) error {
	if fault.Is(err, fault.FileNotFound) {
		return p.invalid("%w", err)
	}
	return fmt.Errorf("%s: %w", p.name, err)
}
