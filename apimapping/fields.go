package apimapping

// These helpers pass over a field of the wrong type, and over a nil map, so
// that a malformed definition reaches the server, which names the field.

func child(parent map[string]any, key string) map[string]any {
	value, _ := parent[key].(map[string]any)
	return value
}

func text(parent map[string]any, key string) string {
	value, _ := parent[key].(string)
	return value
}

// children returns the maps in the list under key.
func children(parent map[string]any, key string) []map[string]any {
	list, _ := parent[key].([]any)
	var items []map[string]any
	for _, item := range list {
		if typed, ok := item.(map[string]any); ok {
			items = append(items, typed)
		}
	}
	return items
}

func setDefault(parent map[string]any, key string, value any) {
	if parent != nil && value != nil && parent[key] == nil {
		parent[key] = value
	}
}

// ensure returns the map under key, which it adds if it is missing.
func ensure(parent map[string]any, key string) map[string]any {
	setDefault(parent, key, map[string]any{})
	return child(parent, key)
}

func take(parent map[string]any, key string) any {
	value := parent[key]
	delete(parent, key)
	return value
}

// move carries a field, if it is set, to a map under parent.
func move(parent map[string]any, key, toMap, toKey string) {
	if value := take(parent, key); value != nil {
		setDefault(ensure(parent, toMap), toKey, value)
	}
}

func rename(parent map[string]any, from, to string) {
	setDefault(parent, to, take(parent, from))
}
