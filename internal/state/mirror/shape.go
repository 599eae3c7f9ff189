package mirror

import (
	"slices"
	"strings"
)

//go:generate go run ./generate schema_generated.go

// A shape says how a value is spelled. It is one of these, or the name of an API type.
const (
	shapeUnknown  = ""
	shapeVerbatim = "verbatim"
	shapeTime     = "time"
	// shapeMapOf precedes the shape of the values in a map whose keys are a user's.
	shapeMapOf = "map of "
)

// row belongs to a table that is sorted by key, so that start-up builds nothing.
type row struct{ key, shape string }

// firstWithPrefix returns the zero row when there is none.
func firstWithPrefix(table []row, prefix string) row {
	at, _ := slices.BinarySearchFunc(table, prefix, func(r row, key string) int { return strings.Compare(r.key, key) })
	if at < len(table) && strings.HasPrefix(table[at].key, prefix) {
		return table[at]
	}
	return row{}
}

func shapeOfKind(apiVersion, kind string) string {
	group, version, hasGroup := strings.Cut(apiVersion, "/")
	if !hasGroup {
		group, version = "", apiVersion
	}
	// A version that the schema lacks is close to one that it has.
	for _, prefix := range []string{group + "/" + kind + "/" + version, group + "/" + kind + "/"} {
		if found := firstWithPrefix(kinds[:], prefix); found.key != "" {
			return found.shape
		}
	}
	if group == "extensions" || firstWithPrefix(kinds[:], group+"/").key != "" {
		return shapeUnknown
	}
	return shapeVerbatim
}

func shapeOfField(owner, field string, value any) string {
	if owner != shapeUnknown {
		key := owner + "." + field
		if found := firstWithPrefix(fields[:], key); found.key == key {
			return found.shape
		}
	}
	return guessShape(field, value)
}

// guessShape serves the fields of a server that is older or newer than the
// schema, and scalars, which the table leaves out.
func guessShape(field string, value any) string {
	switch typed := value.(type) {
	case string:
		if strings.HasSuffix(field, "Time") || strings.HasSuffix(field, "Timestamp") {
			return shapeTime
		}
	case map[string]any:
		if field == "metadata" {
			return "meta.v1.ObjectMeta"
		}
		if !strings.HasSuffix(field, "Ref") && probablyUserMap(typed) {
			return shapeVerbatim
		}
	}
	return shapeUnknown
}

// probablyUserMap holds for a map of strings, and for keys that no API field could have.
func probablyUserMap(object map[string]any) bool {
	onlyStrings := true
	for key, value := range object {
		if key == "" || !isLower(key[0]) || strings.ContainsAny(key, "./-_: ") {
			return true
		}
		if _, isString := value.(string); !isString {
			onlyStrings = false
		}
	}
	return onlyStrings
}
