// Package jsonpath reads and edits the members of a decoded JSON body.
//
// A path is the members' names from the top of the body, joined by dots, as in "properties.sku.name".
// Names match in any case, since Azure's providers differ in that.
package jsonpath

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Text returns the first of [Texts], or "".
func Text(body map[string]any, path string) string {
	if texts := Texts(body, path); len(texts) > 0 {
		return texts[0]
	}
	return ""
}

// Texts returns the strings, numbers and booleans at a path. A list on the way stands for all its items,
// and "*" for all members. It leaves out empty strings.
func Texts(body map[string]any, path string) []string { return appendTexts(nil, body, path) }

func appendTexts(texts []string, value any, path string) []string {
	name, rest, _ := strings.Cut(path, ".")
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			texts = appendTexts(texts, item, path)
		}
	case map[string]any:
		if name == "*" {
			for _, key := range slices.Sorted(maps.Keys(value)) {
				texts = appendTexts(texts, value[key], rest)
			}
		} else if name != "" {
			texts = appendTexts(texts, value[Key(value, name)], rest)
		}
	case string, json.Number, float64, bool:
		if path == "" && value != "" {
			texts = append(texts, fmt.Sprint(value))
		}
	}
	return texts
}

// Key returns node's own spelling of a member's name, or name if node has no such member.
func Key(node map[string]any, name string) string {
	if _, ok := node[name]; !ok {
		for key := range node {
			if strings.EqualFold(key, name) {
				return key
			}
		}
	}
	return name
}

// String returns a direct member of node if that is a string, and otherwise "".
func String(node map[string]any, name string) string {
	s, _ := node[Key(node, name)].(string)
	return s
}

// Object returns a direct member of node if that is an object, and otherwise nil.
func Object(node map[string]any, name string) map[string]any {
	child, _ := node[Key(node, name)].(map[string]any)
	return child
}

// Delete removes the member at a path, if there is one. The path must not lead through a list.
func Delete(body map[string]any, path string) {
	name, rest, nested := strings.Cut(path, ".")
	if nested {
		Delete(Object(body, name), rest)
		return
	}
	delete(body, Key(body, name))
}
