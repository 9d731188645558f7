package catalog

import (
	"slices"
	"strings"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/jsonpath"
)

// This file recognizes the ids that soft-deleted remains have of their own.

// softDeleted holds each type that leaves such remains, by the type key of the remains.
var softDeleted = make(map[string]*Type)

// registerRemains ignores a type whose remains have no id of their own.
func registerRemains(t *Type) {
	if t.Remains == nil {
		return
	}
	sample := strings.NewReplacer("{subscription}", "/subscriptions/s", "{group}", "/subscriptions/s/resourceGroups/g", "{", "", "}", "")
	if id, err := armid.Parse(sample.Replace(t.Remains.Read)); err == nil {
		softDeleted[id.TypeKey()] = t
	}
}

// IsRemains reports whether id is where ARM shows what a soft delete has left. A DELETE of it is refused, or purges.
func IsRemains(id armid.ID) bool { return softDeleted[id.TypeKey()] != nil }

// OriginOfRemains is for an id that [IsRemains]. It returns the id that the resource had, and whether the remains can
// be purged. body is that of the remains. It may be nil, and the old id is then "" unless their own id tells it.
func OriginOfRemains(id armid.ID, body map[string]any) (oldID string, canPurge bool) {
	t := softDeleted[id.TypeKey()]
	canPurge = t.Remains.Purge.Path != "" && !slices.ContainsFunc(t.Remains.Protected, func(c Condition) bool { return c.Holds(body) })
	if t.Remains.OldIDAt != "" {
		return jsonpath.Text(body, t.Remains.OldIDAt), canPurge
	}
	// The remains lie in the resource's group, or under a segment that names the group.
	return "/subscriptions/" + id.Subscription() + "/resourceGroups/" + id.Parent().Name() + "/providers/" + t.Name + "/" + id.Name(), canPurge
}
