package jsonpath_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/internal/jsonpath"
)

func decode(t *testing.T, text string) (body map[string]any) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &body))
	return body
}

func TestTexts(t *testing.T) {
	body := decode(t, `{"SKU": {"name": "Basic", "capacity": 2, "tier": ""}, "on": true, "none": null,
		"rules": [{"port": "80"}, [{"port": "443"}], {}], "tags": {"b": "2", "a": "1"}}`)
	for path, want := range map[string][]string{
		"sku.name":      {"Basic"},
		"sku.capacity":  {"2"},
		"on":            {"true"},
		"rules.port":    {"80", "443"},
		"tags.*":        {"1", "2"},
		"sku.tier":      nil,
		"sku":           nil,
		"sku.name.more": nil,
		"none":          nil,
		"":              nil,
	} {
		assert.Equal(t, want, jsonpath.Texts(body, path), path)
	}
	assert.Equal(t, "80", jsonpath.Text(body, "rules.port"))
	assert.Empty(t, jsonpath.Text(nil, "sku.name"))
}

func TestDirectMembers(t *testing.T) {
	body := decode(t, `{"Name": "a", "id": "exact", "ID": "other", "count": 1, "Properties": {"x": "y"}}`)
	assert.Equal(t, "Name", jsonpath.Key(body, "name"))
	assert.Equal(t, "missing", jsonpath.Key(body, "missing"))
	assert.Equal(t, "exact", jsonpath.String(body, "id"))
	assert.Empty(t, jsonpath.String(body, "count"))
	assert.Equal(t, map[string]any{"x": "y"}, jsonpath.Object(body, "properties"))
	assert.Nil(t, jsonpath.Object(body, "name"))
}

func TestDelete(t *testing.T) {
	body := decode(t, `{"identity": {}, "properties": {"Image": {"id": "i"}, "size": 1}}`)
	for _, path := range []string{"identity", "properties.image", "properties.size.more", "missing.member"} {
		jsonpath.Delete(body, path)
	}
	assert.Equal(t, decode(t, `{"properties": {"size": 1}}`), body)
}
