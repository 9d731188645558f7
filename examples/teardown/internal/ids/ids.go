// Package ids has sets of ARM ids, and short names for the parts that [deleter.SplitID] returns. It compares ids
// only by [deleter.Key].
package ids

import (
	"path"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
)

// GroupType is the type of a resource group.
const GroupType = "Microsoft.Resources/resourceGroups"

// Equal reports whether two texts are spellings of one id.
func Equal(a, b string) bool { return deleter.Key(a) == deleter.Key(b) }

// IsWithin reports whether id is outer, or lies in it.
func IsWithin(id, outer string) bool {
	return strings.HasPrefix(deleter.Key(id)+"/", deleter.Key(outer)+"/")
}

// Lineage returns an id and each start of it, among which are all that it lies in.
func Lineage(id string) (ids []string) {
	for ; len(id) > 1; id = path.Dir(id) {
		ids = append(ids, id)
	}
	return ids
}

// Subscription returns a GUID in lower case, or "" for an id at tenant level.
func Subscription(id string) string {
	subscription, _, _ := deleter.SplitID(id)
	return deleter.Key(subscription)
}

// Group returns the id of the group that id is or lies in, or "".
func Group(id string) string {
	_, group, _ := deleter.SplitID(id)
	return group
}

// Type returns a whole type, such as "Microsoft.Network/virtualNetworks/subnets".
func Type(id string) string {
	_, _, typ := deleter.SplitID(id)
	return typ
}

// IsGroup reports whether id is a resource group itself.
func IsGroup(id string) bool { return id != "" && Group(id) == id }

// IsTopLevel reports whether id lies directly in a group.
func IsTopLevel(id string) bool { return Group(id) != "" && strings.Count(id, "/") == 8 }

// CountGroups returns how many groups the ids are, or lie in.
func CountGroups(ids []string) int {
	groups := Set{}
	for _, id := range ids {
		groups.Add(Group(id))
	}
	delete(groups, "")
	return len(groups)
}

// Distinct returns each id once, in its first spelling.
func Distinct(ids []string) []string { return Set{}.AddNew(ids...) }

// Set holds ids by their keys.
type Set map[string]bool

// SetOf returns a set of the ids.
func SetOf(ids ...string) Set {
	s := make(Set, len(ids))
	s.Add(ids...)
	return s
}

// Add adds ids.
func (s Set) Add(ids ...string) {
	for _, id := range ids {
		s[deleter.Key(id)] = true
	}
}

// Has reports whether the set has id, in any spelling.
func (s Set) Has(id string) bool { return s[deleter.Key(id)] }

// AddNew adds ids, and returns those that the set did not have.
func (s Set) AddNew(ids ...string) (added []string) {
	for _, id := range ids {
		if !s.Has(id) {
			s.Add(id)
			added = append(added, id)
		}
	}
	return added
}

// Encloses reports whether the set has a resource that id is nested in. A group does not count.
func (s Set) Encloses(id string) bool {
	return slices.ContainsFunc(Lineage(path.Dir(id)), func(above string) bool { return s.Has(above) && !IsGroup(above) })
}
