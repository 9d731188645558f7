// Package model reads a resource or one of its fields, in whichever form a client gave the resource: a struct of
// the Azure SDK, go-azure-sdk or autorest, a map, or JSON. It uses reflection, so that the library need
// not import any of those clients.
//
//	model.Text(response, "properties", "provisioningState") // "Succeeded", or "" if there is none
package model

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
)

// maxDepth ends the search in a value that points to itself. Real responses nest three deep.
const maxDepth = 8

// Text returns the string at path, whose names ignore case, or "" where there is none.
func Text(resource any, path ...string) string {
	v := reflect.ValueOf(resource)
	for _, name := range path {
		v = member(v, name, maxDepth)
	}
	if v = indirect(v); v.Kind() == reflect.String {
		return v.String()
	}
	return ""
}

// Object returns the whole resource as a JSON object. It is nil for a value whose JSON is no object.
func Object(resource any) (object map[string]any, err error) {
	v := indirect(reflect.ValueOf(resource))
	if v.Kind() == reflect.Struct {
		if f, ok := v.Type().FieldByName("Model"); ok && len(f.Index) == 1 && f.Tag == "" {
			resource = v.Field(f.Index[0]).Interface() // go-azure-sdk's responses also hold what has no JSON
		}
	}
	data, isText := textOf(v)
	if !isText {
		if data, err = json.Marshal(resource); err != nil {
			return nil, err
		}
	}
	return decode(data), nil
}

// textOf returns the content of a string or of a slice of bytes.
func textOf(v reflect.Value) (data []byte, ok bool) {
	switch {
	case v.Kind() == reflect.String:
		return []byte(v.String()), true
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return v.Bytes(), true
	}
	return nil, false
}

func indirect(v reflect.Value) reflect.Value {
	for range maxDepth {
		if v.Kind() != reflect.Pointer && v.Kind() != reflect.Interface {
			break
		}
		v = v.Elem()
	}
	return v
}

// member returns the zero Value where v has no such member.
func member(v reflect.Value, name string, depth int) reflect.Value {
	switch v = indirect(v); {
	case depth == 0:
	case v.Kind() == reflect.Struct:
		return field(v, name, depth)
	case v.Kind() == reflect.Map:
		return entry(v, name)
	default:
		if data, ok := textOf(v); ok {
			return entry(reflect.ValueOf(decode(data)), name)
		}
	}
	return reflect.Value{}
}

func decode(data []byte) (object map[string]any) {
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &object) != nil {
		return nil
	}
	return object
}

func entry(m reflect.Value, name string) (found reflect.Value) {
	for key, value := range m.Seq2() {
		switch key = indirect(key); {
		case key.Kind() != reflect.String:
		case key.String() == name:
			return value
		case strings.EqualFold(key.String(), name):
			found = value
		}
	}
	return found
}

func field(v reflect.Value, name string, depth int) reflect.Value {
	var wrapped []reflect.Value
	for f, value := range v.Fields() {
		tag, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.IsExported() && (strings.EqualFold(f.Name, name) || strings.EqualFold(tag, name)):
			return value
		case f.Anonymous, f.Name == "Model":
			// The Azure SDK's responses embed their model; go-azure-sdk's hold it in Model.
			wrapped = append(wrapped, value)
		}
	}
	for _, inner := range wrapped {
		if found := member(inner, name, depth-1); found.IsValid() {
			return found
		}
	}
	return reflect.Value{}
}
