package target

import (
	"slices"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/sharedlist"
)

// Set is the resources of one plan or run. A resource is known by its index in [Set.All].
type Set struct {
	resources []Target
	byKey     map[string]int
	byFolded  map[string]int // the names that are not ARM ids, without their case

	longUses map[sharedlist.Address[string]]*UsesIndex
}

// NewSet returns the set of the resources, whose keys must differ. It takes the slice over. Equal long lists
// in Uses and After become one slice.
func NewSet(resources []Target) *Set {
	s := &Set{resources: resources, byKey: make(map[string]int, len(resources)), byFolded: make(map[string]int)}
	s.longUses = make(map[sharedlist.Address[string]]*UsesIndex)
	share := new(sharedlist.Pool[string]).Sharer()
	for i := range resources {
		resources[i].Uses, resources[i].After = share(resources[i].Uses), share(resources[i].After)
		if uses := resources[i].Uses; sharedlist.IsLong(uses) {
			s.longUses[sharedlist.AddressOf(uses)] = s.IndexOfUses(&resources[i])
		}
		s.byKey[resources[i].Key()] = i
		if resources[i].ID.IsZero() {
			s.byFolded[armid.Key(resources[i].Name)] = i
		}
	}
	for i := range resources {
		r := &resources[i]
		if r.Removal() != NotRemovable {
			continue
		}
		// It can only go with its parent, so naming it makes no difference.
		if parent, ok := s.Enclosing(r.ID.Parent()); ok && !resources[parent].ID.IsGroup() {
			r.Origin = FoundChild
		}
	}
	return s
}

// All returns the resources in the order in which they were added. Callers must not change them.
func (s *Set) All() []Target { return s.resources }

// IsSingleOrder reports whether the set is exactly one added resource. That is an order to delete the resource,
// as a provider gives it, so its users do not hold it back. A group stands for many resources, and is no such order.
func (s *Set) IsSingleOrder() bool {
	return len(s.resources) == 1 && s.resources[0].Origin == Added && !s.resources[0].ID.IsGroup()
}

// Updated returns a copy of the set in which update has changed each resource. It must not change a
// name or an id.
func (s *Set) Updated(update func(index int, t *Target)) *Set {
	copied := *s
	copied.resources = slices.Clone(s.resources)
	for i := range copied.resources {
		update(i, &copied.resources[i])
	}
	return &copied
}

// Find returns the resource that has exactly this id.
func (s *Set) Find(id armid.ID) (index int, ok bool) { return s.findID(id.Key()) }

func (s *Set) findID(key string) (index int, ok bool) {
	index, ok = s.byKey[key]
	return index, ok && !s.resources[index].ID.IsZero()
}

// Enclosing returns the innermost resource that has this id or contains it.
func (s *Set) Enclosing(id armid.ID) (index int, ok bool) {
	for ; !id.IsZero(); id = id.Parent() {
		if index, ok = s.Find(id); ok {
			return index, true
		}
	}
	return 0, false
}

// Resolve returns the resource that a name in [Target.Uses] stands for.
func (s *Set) Resolve(name string) (index int, ok bool) {
	if index, ok = s.byKey[name]; ok {
		return index, true
	}
	key := armid.Key(name)
	if index, ok = s.findID(key); ok {
		return index, true // the usual case, without the cost of parsing
	}
	if id, err := armid.Parse(name); err == nil {
		return s.Enclosing(id)
	}
	index, ok = s.byFolded[key]
	return index, ok
}

// APIVersion returns the version that the caller gave for id, or "".
func (s *Set) APIVersion(id armid.ID) string {
	if index, ok := s.Find(id); ok {
		return s.resources[index].APIVersion
	}
	return ""
}
