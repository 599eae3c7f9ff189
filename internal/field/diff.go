package field

import (
	"maps"
	"reflect"
	"slices"
)

// Difference is one field that differs. A nil side is absent.
type Difference struct {
	Path          Path
	Before, After any
}

// Diff lists the smallest fields in which two objects differ.
func Diff(before, after map[string]any) []Difference {
	return diff(nil, nil, before, after)
}

func diff(found []Difference, path Path, before, after any) []Difference {
	if reflect.DeepEqual(before, after) {
		return found
	}
	beforeMap, beforeIsMap := before.(map[string]any)
	afterMap, afterIsMap := after.(map[string]any)
	// A map that comes or goes with its keys is shown key by key, like any other change of them.
	if len(beforeMap)+len(afterMap) > 0 && (beforeIsMap || before == nil) && (afterIsMap || after == nil) {
		keys := slices.AppendSeq(slices.Collect(maps.Keys(beforeMap)), maps.Keys(afterMap))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			found = diff(found, path.with(Segment{Key: key}), beforeMap[key], afterMap[key])
		}
		return found
	}
	beforeList, beforeIsList := before.([]any)
	afterList, afterIsList := after.([]any)
	if beforeIsList && afterIsList {
		if named(beforeList) && named(afterList) && slices.Equal(sharedNames(beforeList, afterList), sharedNames(afterList, beforeList)) {
			return diffNamed(found, path, beforeList, afterList)
		}
		if len(beforeList) == len(afterList) && allMaps(beforeList) && allMaps(afterList) {
			for i := range beforeList {
				found = diff(found, path.with(Segment{Index: &i}), beforeList[i], afterList[i])
			}
			return found
		}
	}
	return append(found, Difference{path, before, after})
}

func diffNamed(found []Difference, path Path, before, after []any) []Difference {
	for _, item := range before {
		segment := Segment{Name: nameOf(item)}
		if at := segment.position(after); at >= 0 {
			found = diff(found, path.with(segment), item, after[at])
		} else {
			found = append(found, Difference{Path: path.with(segment), Before: item})
		}
	}
	for _, item := range after {
		if segment := (Segment{Name: nameOf(item)}); segment.position(before) < 0 {
			found = append(found, Difference{Path: path.with(segment), After: item})
		}
	}
	return found
}

// sharedNames lists, in list's order, the names that other has too.
func sharedNames(list, other []any) []string {
	var names []string
	for _, item := range list {
		if name := nameOf(item); (Segment{Name: name}).position(other) >= 0 {
			names = append(names, name)
		}
	}
	return names
}

func allMaps(list []any) bool {
	return !slices.ContainsFunc(list, func(item any) bool {
		_, isMap := item.(map[string]any)
		return !isMap
	})
}

// MergePatch returns the JSON merge patch that turns before into after.
func MergePatch(before, after map[string]any) map[string]any {
	patch := map[string]any{}
	for key := range before {
		if _, stays := after[key]; !stays {
			patch[key] = nil
		}
	}
	for key, value := range after {
		if reflect.DeepEqual(before[key], value) {
			continue
		}
		beforeMap, beforeIsMap := before[key].(map[string]any)
		if afterMap, afterIsMap := value.(map[string]any); beforeIsMap && afterIsMap {
			value = MergePatch(beforeMap, afterMap)
		}
		patch[key] = value
	}
	return patch
}
