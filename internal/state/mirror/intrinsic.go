package mirror

// DataMarker is the key added to a map that Cloudify would otherwise evaluate
// as an intrinsic function. Paths to the map's own keys still work.
const DataMarker = "__cfy_kube_data"

// looksLikeFunction is Cloudify's test: one or two keys, each a function's name
// or "type", and at least one a function's name.
func looksLikeFunction(object map[string]any) bool {
	if len(object) > 2 {
		return false
	}
	found := false
	for key := range object {
		switch key {
		case "type":
		case "concat", "merge", "get_attribute", "get_attributes_dict", "get_attributes_list", "get_capability",
			"get_consumers", "get_environment_capability", "get_group_capability", "get_input", "get_label",
			"get_property", "get_secret", "get_sys",
			"string_find", "string_lower", "string_replace", "string_split", "string_upper":
			found = true
		default:
			return false
		}
	}
	return found
}
