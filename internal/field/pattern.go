package field

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Pattern is a path in which [*] stands for every item of a list.
type Pattern []patternSegment

type patternSegment struct {
	Segment
	every bool
}

// Exactly returns the pattern that matches the path alone.
func Exactly(path Path) Pattern {
	pattern := make(Pattern, len(path))
	for i, segment := range path {
		pattern[i].Segment = segment
	}
	return pattern
}

var errPatternSyntax = errors.New(`write it as spec.replicas, metadata.annotations["a.b/c"], containers[name=web].image, ports[0] or webhooks[*].clientConfig`)

// ParsePattern reads a path as Path.String writes it. A leading dot is optional.
func ParsePattern(text string) (Pattern, error) {
	var pattern Pattern
	rest := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(text), "$"), ".")
	if rest == "" || strings.ContainsAny(rest[:1], "/{") {
		return nil, errPatternSyntax
	}
	for rest != "" {
		var segment patternSegment
		var ok bool
		if rest[0] == '[' {
			segment, rest, ok = parseBracket(rest)
		} else {
			segment, rest, ok = parseKey(rest, pattern.endsAtUsersMap())
		}
		if !ok || rest == "." || rest != "" && rest[0] != '.' && rest[0] != '[' {
			return nil, errPatternSyntax
		}
		pattern, rest = append(pattern, segment), strings.TrimPrefix(rest, ".")
	}
	return pattern, nil
}

// endsAtUsersMap reports a map whose values are text, so that dots after it are part of one key.
func (p Pattern) endsAtUsersMap() bool {
	if len(p) == 1 {
		return p[0].Key == "data" || p[0].Key == "stringData" || p[0].Key == "binaryData"
	}
	return len(p) > 1 && p[len(p)-2].Key == "metadata" && (p[len(p)-1].Key == "labels" || p[len(p)-1].Key == "annotations")
}

func parseKey(text string, whole bool) (segment patternSegment, rest string, ok bool) {
	end := strings.IndexAny(text, ".[")
	if end < 0 || whole {
		end = len(text)
	}
	segment.Key = text[:end]
	if whole {
		// As kubectl's JSONPath escapes them.
		segment.Key = strings.ReplaceAll(segment.Key, `\.`, ".")
	}
	return segment, text[end:], segment.Key != "" && !strings.ContainsAny(segment.Key, "[]*\\\"' \t\n")
}

func parseBracket(text string) (segment patternSegment, rest string, ok bool) {
	if quoted, err := strconv.QuotedPrefix(text[1:]); err == nil && quoted[0] == '"' {
		segment.Key, _ = strconv.Unquote(quoted)
		rest, ok = strings.CutPrefix(text[1+len(quoted):], "]")
		return segment, rest, ok
	}
	inner, rest, ok := strings.Cut(text[1:], "]")
	name, isName := strings.CutPrefix(inner, "name=")
	index, err := strconv.Atoi(inner)
	switch {
	case inner == "*":
		segment.every = true
	case isName:
		segment.Name = strings.Trim(name, `"'`)
		ok = ok && segment.Name != ""
	case len(inner) > 2 && inner[0] == '\'' && inner[len(inner)-1] == '\'':
		segment.Key = inner[1 : len(inner)-1]
	default:
		segment.Index, ok = &index, ok && err == nil && index >= 0
	}
	return segment, rest, ok
}

// Covers reports whether the pattern matches the field at these keys, or something above it.
func (p Pattern) Covers(keys ...string) bool {
	return len(p) <= len(keys) && slices.EqualFunc(p, keys[:len(p)], func(segment patternSegment, key string) bool { return segment.Key == key })
}

// Paths lists what the pattern matches in an object. The keys on the way may be
// absent, but the list items must be there. An item that has a name is given by
// it, so that the path finds it in another object too.
func (p Pattern) Paths(object map[string]any) []Path {
	return p.paths(nil, nil, object)
}

func (p Pattern) paths(found []Path, path Path, value any) []Path {
	if len(p) == 0 {
		return append(found, path)
	}
	segment := p[0]
	if !segment.every && !segment.inList() {
		object, _ := value.(map[string]any)
		return p[1:].paths(found, path.with(segment.Segment), object[segment.Key])
	}
	list, _ := value.([]any)
	for i, item := range list {
		if !segment.every && segment.position(list) != i {
			continue
		}
		step := Segment{Index: &i}
		if named(list) {
			step = Segment{Name: nameOf(item)}
		}
		found = p[1:].paths(found, path.with(step), item)
	}
	return found
}
