package sweep

import (
	"maps"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter/internal/store"
)

func tagsOf(r *store.Document) map[string]string {
	listed, _ := r.Body["tags"].(map[string]any)
	tags := make(map[string]string, len(listed))
	for name, value := range listed {
		tags[name], _ = value.(string) // ARM has only strings, and null
	}
	return tags
}

// tagValues looks a tag up without regard to the case of its name, or to spaces around it. It returns
// nil if there is no such tag. Otherwise it returns the value of every tag whose name differs only in
// case or spaces, in the order of the names. So beside "DeleteAfter", "Delete After" can spare a group.
func tagValues(tags map[string]string, name string) (values []string) {
	withoutSpaces := func(s string) string { return strings.Join(strings.Fields(s), "") }
	found := false
	for _, have := range slices.Sorted(maps.Keys(tags)) {
		if strings.EqualFold(withoutSpaces(have), withoutSpaces(name)) {
			values = append(values, tags[have])
			found = found || strings.EqualFold(strings.TrimSpace(have), strings.TrimSpace(name))
		}
	}
	if !found {
		return nil
	}
	return values
}
