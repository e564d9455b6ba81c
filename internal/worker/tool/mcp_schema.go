package tool

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

type jsonObject = map[string]any

// portableSchema returns an MCP tool's schema in a form that every provider takes, since they
// refuse the whole request over one tool. It must be a plain object at its top, and each array must
// say what it holds. The server still checks the arguments against its own schema.
func portableSchema(given any) json.RawMessage {
	schema, _ := withItems(given).(jsonObject)
	properties, removed := jsonObject{}, jsonObject{}
	plain := jsonObject{"type": "object", "properties": properties}
	addProperties(properties, schema)
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "not", "enum", "const"} {
		if value, ok := schema[keyword]; ok {
			removed[keyword] = value
			branches, _ := value.([]any)
			for _, branch := range branches {
				addProperties(properties, branch)
			}
		}
	}
	for keyword, value := range schema {
		if plain[keyword] == nil && removed[keyword] == nil && value != nil {
			plain[keyword] = value
		}
	}
	// All of this was decoded from JSON, so it can be encoded.
	if len(removed) > 0 {
		rules, _ := json.Marshal(removed)
		description, _ := plain["description"].(string)
		plain["description"] = strings.TrimSpace(description + " The arguments must also satisfy " + string(rules))
	}
	encoded, _ := json.Marshal(plain)
	return encoded
}

// addProperties adds a schema's properties. One that is there already may then take either form.
func addProperties(properties jsonObject, schema any) {
	object, _ := schema.(jsonObject)
	more, _ := object["properties"].(jsonObject)
	for name, property := range more {
		if earlier, ok := properties[name]; ok && !reflect.DeepEqual(earlier, property) {
			property = jsonObject{"anyOf": []any{earlier, property}}
		}
		properties[name] = property
	}
}

// withItems returns a copy of a schema in which an array that names no items may hold anything.
func withItems(value any) any {
	switch value := value.(type) {
	case []any:
		copied := make([]any, len(value))
		for i, inner := range value {
			copied[i] = withItems(inner)
		}
		return copied
	case jsonObject:
		copied := maps.Clone(value)
		for key, inner := range value {
			copied[key] = withItems(inner)
		}
		types, _ := value["type"].([]any)
		if (value["type"] == "array" || slices.Contains(types, "array")) && value["items"] == nil {
			copied["items"] = jsonObject{}
		}
		return copied
	}
	return value
}
