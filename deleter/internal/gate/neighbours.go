package gate

import (
	"context"
	"maps"
	"slices"

	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/refs"
)

// groupMatches is what Keep has said about the items of one group's listing.
type groupMatches struct {
	busy chan struct{} // the lock on the rest. Keep may sleep while it is held, which a mutex would hide from synctest

	listing *store.GroupListing
	tags    map[string]map[string]string // of each item, as Keep last saw it
	matched []*refs.Facts
}

func (g *Gate) matchesIn(group armid.ID) *groupMatches {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.groups == nil {
		g.groups = make(map[string]*groupMatches)
	}
	if g.groups[group.Key()] == nil {
		g.groups[group.Key()] = &groupMatches{busy: make(chan struct{}, 1), tags: make(map[string]map[string]string)}
	}
	return g.groups[group.Key()]
}

// newlyKept returns the items of a group's listing that Keep matches, and whose dependencies have not
// been followed yet. Keep is asked only about items that are new, or whose tags have changed.
func (g *Gate) newlyKept(ctx context.Context, group armid.ID, listing *store.GroupListing) []*refs.Facts {
	shown := g.matchesIn(group)
	shown.busy <- struct{}{}
	defer func() { <-shown.busy }()
	if shown.listing != listing {
		for _, item := range listing.Items {
			if tags, seen := shown.tags[item.ID.Key()]; ctx.Err() != nil || seen && maps.Equal(tags, item.Tags) {
				continue
			}
			if shown.tags[item.ID.Key()] = item.Tags; g.Keeps(item) {
				shown.matched = append(shown.matched, item)
			}
		}
		if ctx.Err() == nil {
			shown.listing = listing
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	shown.matched = slices.DeleteFunc(shown.matched, func(item *refs.Facts) bool { return g.known.StaysWhole(item.ID.Key()) })
	return slices.Clone(shown.matched)
}
