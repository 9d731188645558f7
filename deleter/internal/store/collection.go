package store

import (
	"context"
	"maps"
	"path"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/ratelimit"
)

// This file lets one listing by type answer the reads of many resources. It is the listing under their parent or,
// if they lie in many groups, the one across their subscription. A listing answers only for what it shows.
// Whatever it lacks, for whatever reason, is read by itself.

const (
	// worthAListing is the number of resources under one parent from which a listing replaces their single reads.
	worthAListing = 3
	// itemsPerRead is about how many listed items cost as much as one single read.
	itemsPerRead = 50
)

// collection is what a store remembers about the resources of one type, under one parent or in one subscription.
type collection struct {
	listing memo[documents]

	// records.mu guards the rest.
	expected int         // how many of its resources will be read
	wide     *collection // for a group's: the subscription's
	groups   int         // for a subscription's: in how many groups the expected resources lie
}

// documents is the answer to a listing of one collection.
type documents struct {
	asked    time.Time
	byKey    map[string]*Document
	byParent map[string][]*Document // in the listing's order
	history  map[string]miss        // has the key of each resource that this listing or an earlier one has shown
	pages    int
	complete bool // a resource that it lacks was not there
}

// Expect says that the resources will be read. See [Store.Recent].
func (s *Store) Expect(ids ...armid.ID) {
	for _, id := range ids {
		if !s.CanRead(id) {
			continue
		}
		s.records.with(id, func(r *record) {
			if r.expected {
				return
			}
			r.expected = true
			near, wide := s.records.collectionsOf(id)
			if near.expected++; wide == nil {
				return
			}
			if wide.expected++; near.expected == 1 {
				wide.groups++
			}
		})
	}
}

// collectionsOf returns the collection under id's parent and, if that is a group, the one in its subscription.
// It needs the mutex.
func (r *records) collectionsOf(id armid.ID) (near, wide *collection) {
	near = entryOf(&r.collections, path.Dir(id.Key()))
	if near.wide == nil && id.Parent().IsGroup() {
		near.wide = entryOf(&r.collections, id.Group().Parent().Key()+" "+id.TypeKey())
	}
	return near, near.wide
}

// candidate is a listing that could stand in for single reads.
type candidate struct {
	*collection
	scope  armid.ID
	limit  int // the number of items above which it costs more than it saves; 0 for any
	groups int // for how many it stands in; 0 unless its scope is a subscription
}

// candidatesFor returns the listings that are worth trying for id, the cheapest first.
func (s *Store) candidatesFor(id armid.ID) (candidates []candidate) {
	if !s.reuse.byListing || catalog.ReadThroughParent(id) || catalog.PartialInListing(id) {
		return nil
	}
	s.records.mu.Lock()
	defer s.records.mu.Unlock()
	near, wide := s.records.collectionsOf(id)
	if wide != nil && wide.groups >= manyGroups {
		candidates = append(candidates, candidate{wide, id.Group().Parent(), wide.expected + wide.groups*itemsPerRead, wide.groups})
	}
	switch {
	case id.IsGroup() && near.expected >= manyGroups:
		candidates = append(candidates, candidate{near, id.Parent(), 0, near.expected})
	case !id.IsGroup() && near.expected >= worthAListing:
		candidates = append(candidates, candidate{near, id.Parent(), near.expected * itemsPerRead, 0})
	}
	return candidates
}

// siblings returns a listing of id's type that the view may use. It is zero if none is worth its cost, or has shown anything.
func (s *Store) siblings(ctx context.Context, id armid.ID) documents {
	return s.siblingsBy(ctx, id, func(documents) *Store { return s })
}

// siblingsBy is [Store.siblings], where viewFor chooses the view by the collection's previous listing.
func (s *Store) siblingsBy(ctx context.Context, id armid.ID, viewFor func(previous documents) *Store) documents {
	for _, c := range s.candidatesFor(id) {
		found, _ := c.listing.latest()
		view := viewFor(found)
		ask := func(ctx context.Context) bool {
			found = c.listing.get(ctx, view, armid.ID{}, func(ctx context.Context) documents { return s.listCandidate(ctx, id, c) })
			return found.complete
		}
		var complete bool
		if c.groups == 0 {
			complete = ask(ctx)
		} else {
			view = view.Optional()
			complete = s.askWidely(ctx, c.scope.Key()+" "+id.TypeKey(), c.groups, ask)
		}
		if complete && len(found.history) > 0 {
			return found
		}
	}
	return documents{}
}

func (s *Store) listCandidate(ctx context.Context, id armid.ID, c candidate) documents {
	found := documents{asked: time.Now(), byKey: make(map[string]*Document), byParent: make(map[string][]*Document)}
	items, pages, err := s.arm.ListByType(ratelimit.Shortcut(ctx), id, c.scope, c.limit)
	found.pages, found.complete = pages, err == nil || errclass.Is(err, errclass.NotFound)
	for _, item := range items {
		if parent := item.ID.Parent().Key(); !item.IsGone() {
			found.byKey[item.ID.Key()], found.byParent[parent] = item, append(found.byParent[parent], item)
		}
	}
	if previous, _ := c.listing.latest(); err == nil {
		found.history = found.historyAfter(previous.history)
	}
	return found
}

// fromListing returns id's reading from a recent listing of its type, if that shows it.
//
// A group's tags protect all that is in it, and are often set just before a run. So a view that justifies writes first
// reads a group by itself, and from then on takes the listing's word only while that shows the same tags.
func (s *Store) fromListing(ctx context.Context, id armid.ID) (reading Reading, ok bool) {
	own, at := s.records.of(id).reading.latest()
	mustAgree := id.IsGroup() && !s.reuse.unverifiedGroups
	if mustAgree && (own.Document == nil || at.unverified) {
		return reading, false
	}
	siblings := s.Optional().siblings(ctx, id)
	item := siblings.byKey[id.Key()]
	at = stamp{asked: siblings.asked, unverified: id.IsGroup() && !mustAgree}
	if item == nil || mustAgree && !maps.Equal(item.Facts().Tags, own.Facts.Tags) {
		return reading, false
	}
	if at.answered = item.ReadAt; !s.limitFor(id).admits(at) {
		return reading, false
	}
	return s.keep(item, at), true
}

// keep remembers a whole body that a listing has given, as if the resource had been read.
func (s *Store) keep(listed *Document, at stamp) Reading {
	reading := readingOf(listed)
	if !catalog.PartialInListing(listed.ID) {
		s.records.of(listed.ID).reading.put(reading, at)
	}
	return reading
}

// isUnlisted reports whether a listing under the resource's parent, which the view may reuse, lacks it too.
func (s *Store) isUnlisted(id armid.ID) bool {
	s.records.mu.Lock()
	near, _ := s.records.collectionsOf(id)
	s.records.mu.Unlock()
	siblings, at := near.listing.latest()
	return s.limitFor(id).admits(at) && siblings.complete && siblings.byKey[id.Key()] == nil
}
