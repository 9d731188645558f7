package tfstate

import (
	"net/url"
	"strings"

	"github.com/disarm/disarm/internal/armid"
)

// parseID returns the id that a text in a state stands for, or the zero ID. Azure Monitor writes ids with URL
// escapes, such as %20. An escape may not add a slash, and Parse refuses "..", "?" and a "%" that is left.
func parseID(text string) armid.ID {
	literal, err := url.PathUnescape(text)
	if err != nil || strings.Count(literal, "/") != strings.Count(text, "/") {
		return armid.ID{}
	}
	id, _ := armid.Parse(literal) // a malformed id comes back as zero
	return id
}

// onlyRead returns the ids of the groups and resources that data sources read, each once, unless they are owned.
func onlyRead(instances []instance, owned func(armid.ID) bool) (ids []string) {
	seen := make(map[string]bool)
	for _, inst := range instances {
		if inst.mode != "data" {
			continue
		}
		if id := parseID(stringOf(inst.ID)); !id.IsZero() && !id.IsSubscription() && !owned(id) && !seen[id.Key()] {
			ids, seen[id.Key()] = append(ids, id.String()), true
		}
	}
	return ids
}
