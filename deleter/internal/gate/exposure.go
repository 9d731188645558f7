package gate

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// This file says which resources of the graph a check must look at for needs that their bodies do not show: see [hider].
// That depends only on the types that a write removes, so all writes that remove the same types share one list. It
// shrinks as the run goes on, so thousands of checks do not each look at thousands of resources.

// exposure is that list, for one set of types. For storage accounts it has the graph's apps, for example, since their
// settings can name an account. hiders.busy guards it.
type exposure struct {
	types     typeSamples              // only those that ARM does not guard
	holdsKeys bool                     // the write removes a vault or an identity, or a part of one
	named     map[*catalog.Source]bool // the answers of isNamedBy

	left       []*hider  // those that may need the types, and have neither gone nor been read whole
	validUntil time.Time // when the first of those that have been read whole must be read again
}

type exposureKey struct {
	types     string
	holdsKeys bool
}

func holdsKeys(id armid.ID) bool { return catalog.Has(id.Root(), catalog.HoldsKeys) }

// exposureOf returns the exposure of a write that removes the subjects.
func (all *hiders) exposureOf(subjects []subject, holdsKeys bool) *exposure {
	types := make(typeSamples)
	for _, s := range subjects {
		types[s.id.Root().TypeKey()] = s.id
	}
	key := exposureKey{strings.Join(slices.Sorted(maps.Keys(types)), " "), holdsKeys}
	if x := all.exposures[key]; x != nil && time.Now().Before(x.validUntil) {
		return x
	}
	x := &exposure{types: types, holdsKeys: holdsKeys, named: make(map[*catalog.Source]bool), validUntil: never}
	byType := make(map[string]bool)
	for _, h := range all.all {
		mayNeed, known := byType[h.ID.TypeKey()]
		if !known {
			mayNeed = h.byChildren || slices.ContainsFunc(catalog.ChildSources(h.ID), types.mayBeNamedBy)
			byType[h.ID.TypeKey()] = mayNeed
		}
		if mayNeed || x.isUnread(h) || slices.ContainsFunc(h.sources, x.isNamedBy) {
			x.left = append(x.left, h)
		}
	}
	all.exposures[key] = x
	return x
}

func (x *exposure) isNamedBy(source *catalog.Source) bool {
	named, known := x.named[source]
	if !known {
		named = x.types.mayBeNamedBy(source)
		x.named[source] = named
	}
	return named
}

// isUnread reports whether a failed read hides what h needs. The delete of a resource that ARM cannot be reached
// for takes long to fail, so only the worst losses wait for it. A vault or an identity needs next to nothing.
func (x *exposure) isUnread(h *hider) bool {
	return h.Unread && !holdsKeys(h.ID) && (x.holdsKeys || !h.Unreachable)
}

// visit calls look with each hider that is left, until look returns false for goOn. It drops each hider for which look
// returns false for again.
func (x *exposure) visit(look func(*hider) (again, goOn bool)) {
	kept, seen := 0, 0
	for goOn := true; goOn && seen < len(x.left); seen++ {
		var again bool
		if again, goOn = look(x.left[seen]); again {
			x.left[kept] = x.left[seen]
			kept++
		}
	}
	x.left = slices.Delete(x.left, kept, seen)
}

// expireBy makes sure that a hider which has been dropped comes back by the given time.
func (x *exposure) expireBy(t time.Time) {
	if t.Before(x.validUntil) {
		x.validUntil = t
	}
}
