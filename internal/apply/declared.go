package apply

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/cfy-kube/cfy-kube/internal/field"
	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// listKeys names the field by which the items of a built-in list merge. Other lists are replaced whole.
var listKeys = map[string]string{
	"containers": "name", "initContainers": "name", "env": "name", "volumes": "name", "imagePullSecrets": "name",
	"secrets": "name", "webhooks": "name", "volumeMounts": "mountPath", "ports": "containerPort", "ownerReferences": "uid",
}

// itemKeys returns the fieldSet key of each item of the list at path, or nil if the list is replaced whole.
func itemKeys(ref kube.Ref, path []string, list []any) []string {
	name := path[len(path)-1]
	keyField := listKeys[name]
	if ref.Is("", "Service") && name == "ports" {
		keyField = "port"
	}
	if IsCustom(ref.Resource) && path[0] != "metadata" {
		return nil
	}
	var keys []string
	for _, item := range list {
		object, _ := item.(map[string]any)
		prefix, identity := "k:", any(map[string]any{keyField: object[keyField]})
		switch {
		case name == "finalizers":
			prefix, identity = "v:", item
		case object[keyField] == nil:
			return nil
		case name == "ports":
			protocol, _ := object["protocol"].(string)
			identity = map[string]any{keyField: object[keyField], "protocol": cmp.Or(protocol, "TCP")}
		}
		text, _ := json.Marshal(identity)
		if slices.Contains(keys, prefix+string(text)) {
			return nil
		}
		keys = append(keys, prefix+string(text))
	}
	return keys
}

// declaredFields returns the fields that a definition sets, but for those that address the object.
func declaredFields(ref kube.Ref, desired map[string]any) fieldSet {
	fields := fieldsAt(ref, nil, desired)
	metadata, _ := fields.child("f:metadata")
	for _, key := range []string{"f:name", "f:namespace", "f:uid", "f:resourceVersion", "f:creationTimestamp"} {
		delete(metadata, key)
	}
	for _, key := range []string{"f:apiVersion", "f:kind", "f:status"} {
		delete(fields, key)
	}
	if len(metadata) == 0 {
		delete(fields, "f:metadata")
	}
	return fields
}

func fieldsAt(ref kube.Ref, path []string, value any) fieldSet {
	fields := fieldSet{}
	switch typed := value.(type) {
	case map[string]any:
		for key, item := range typed {
			inner := append(slices.Clip(path), key)
			if item != nil && (!field.IsEmpty(item) || !isCommonGround(inner)) {
				fields["f:"+key] = map[string]any(fieldsAt(ref, inner, item))
			}
		}
		if len(fields) > 0 && !isCommonGround(path) {
			fields["."] = map[string]any{}
		}
	case []any:
		for i, key := range itemKeys(ref, path, typed) {
			fields[key] = map[string]any(fieldsAt(ref, append(slices.Clip(path), key), typed[i]))
		}
	}
	return fields
}

// isCommonGround reports a place where others keep fields too, and which therefore never goes as a whole.
func isCommonGround(path []string) bool {
	return len(path) <= 1 || slices.Contains([]string{"metadata", "labels", "annotations", "finalizers", "ownerReferences"}, path[len(path)-1])
}

// mergeDeclared merges desired into live, and returns the result. It uses up both.
func mergeDeclared(ref kube.Ref, path []string, live, desired any) any {
	switch typed := desired.(type) {
	case map[string]any:
		object, isMap := live.(map[string]any)
		if !isMap {
			return desired
		}
		for key, item := range typed {
			if item != nil {
				object[key] = mergeDeclared(ref, append(slices.Clip(path), key), object[key], item)
			}
		}
		return object
	case []any:
		list, _ := live.([]any)
		keys := itemKeys(ref, path, typed)
		if len(typed) == 0 && len(itemKeys(ref, path, list)) > 0 {
			return list
		}
		if keys == nil {
			return desired
		}
		// Our items take our order, in the places that they had; others' stay where they are.
		var places []int
		for i, key := range keys {
			at := position(list, key)
			if at < 0 {
				at, list = len(list), append(list, nil)
			}
			typed[i] = mergeDeclared(ref, append(slices.Clip(path), key), list[at], typed[i])
			places = append(places, at)
		}
		slices.Sort(places)
		for i, at := range places {
			list[at] = typed[i]
		}
		return list
	}
	return desired
}
