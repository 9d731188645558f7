package refs

import (
	"encoding/json"
	"strings"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/jsonpath"
)

// FillPath fills in a path of the catalog for a resource: see [catalog.Request]. It returns nothing if a
// value is missing. A value that could change what the path addresses counts as missing.
func FillPath(template string, id armid.ID, body map[string]any) []string {
	at := catalog.Placeholder.FindStringIndex(template)
	if at == nil {
		return []string{template}
	}
	var paths []string
	rests := FillPath(template[at[1]:], id, body)
	for _, value := range valuesOf(template[at[0]+1:at[1]-1], id, body) {
		if whole, err := armid.Parse(strings.TrimSuffix(value, "/")); at[0] == 0 && err == nil {
			value = whole.String()
		} else if at[0] == 0 || strings.ContainsAny(value, "/?&") {
			continue
		}
		for _, rest := range rests {
			paths = append(paths, template[:at[0]]+value+rest)
		}
	}
	return paths
}

// FillJSON fills in a body of the catalog for a resource. It returns nil for an empty template.
func FillJSON(template string, id armid.ID, body map[string]any) (filled map[string]any, err error) {
	if template == "" {
		return nil, nil
	}
	text := catalog.Placeholder.ReplaceAllStringFunc(template, func(match string) string {
		value := append(valuesOf(match[1:len(match)-1], id, body), "")[0]
		quoted, _ := json.Marshal(value) // a string always encodes
		return string(quoted[1 : len(quoted)-1])
	})
	err = json.Unmarshal([]byte(text), &filled)
	return filled, err
}

func valuesOf(name string, id armid.ID, body map[string]any) []string {
	var value string
	switch name {
	case "id":
		value = id.String()
	case "parent":
		value = id.Parent().String()
	case "group":
		value = id.Group().String()
	case "subscription":
		value = "/subscriptions/" + id.Subscription()
	case "name":
		value = id.Name()
	case "groupName":
		value = id.Group().Name()
	case "location": // some providers answer with the display name, such as "West Europe"
		value = strings.ToLower(strings.ReplaceAll(jsonpath.String(body, "location"), " ", ""))
	default:
		return jsonpath.Texts(body, name)
	}
	if value == "" {
		return nil
	}
	return []string{value}
}
