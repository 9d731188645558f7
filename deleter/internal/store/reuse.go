package store

import (
	"cmp"
	"context"
	"path"
	"time"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/ratelimit"
)

// This file decides when an earlier answer may stand in for a request.

const (
	// worthAListing is the number of resources in one collection from which a listing replaces their single reads.
	worthAListing = 3
	// itemsPerRead is about how many listed items cost as much as one single read.
	itemsPerRead = 50
)

// reuse says which earlier answers a view accepts. The zero reuse accepts none.
type reuse struct {
	maxAge time.Duration
	since  time.Time
	// byListing lets one listing of a collection answer the reads of its resources.
	byListing bool
}

func (r reuse) isOff() bool { return r == reuse{} }

func (s *Store) with(r reuse) *Store {
	view := *s
	view.reuse = r
	return &view
}

// Fresh returns a view that sends a request for every read.
func (s *Store) Fresh() *Store { return s.with(reuse{}) }

// Recent returns a view that reuses answers up to the age of maxAge. Where several resources of one
// collection are expected, it lists them instead of reading each.
func (s *Store) Recent(maxAge time.Duration) *Store {
	return s.with(reuse{maxAge: maxAge, byListing: true})
}

// Since is [Store.Recent] for all answers that came at the given time or later.
func (s *Store) Since(t time.Time) *Store { return s.with(reuse{since: t, byListing: true}) }

// AtLeastRecent is [Store.Recent], but a view that reuses answers already stays as it is.
func (s *Store) AtLeastRecent(maxAge time.Duration) *Store {
	return s.with(cmp.Or(s.reuse, reuse{maxAge: maxAge, byListing: true}))
}

// Once returns a view that asks each question only once from now on. A view that reuses answers already
// stays as it is.
func (s *Store) Once() *Store { return s.with(cmp.Or(s.reuse, reuse{since: time.Now()})) }

// Optional returns a view that does not retry, for reads that the caller can do without.
func (s *Store) Optional() *Store {
	view := *s
	view.optional = true
	return &view
}

// Continuing returns a view that works on the records of an earlier store instead of its own. The
// earlier store may be nil.
func (s *Store) Continuing(earlier *Store) *Store {
	view := *s
	if earlier != nil {
		view.records = earlier.records
	}
	return &view
}

// Expect says that the resources will be read. See [Store.Recent].
func (s *Store) Expect(ids ...armid.ID) {
	for _, id := range ids {
		if !s.CanRead(id) || id.IsGroup() {
			continue
		}
		s.records.with(id, func(r *record) {
			if !r.expected {
				r.expected = true
				entryOf(&s.records.collections, path.Dir(id.Key())).expected++
			}
		})
	}
}

// Forget outdates all that has been read of id, and of anything in the same top-level resource. Call it
// after a write.
func (s *Store) Forget(id armid.ID) {
	if s.CanRead(id) {
		s.records.with(id.Root(), func(r *record) { r.written = time.Now() })
	}
}

// never is a time that no answer reaches.
var never = time.Unix(1<<40, 0)

// notBefore returns the time of the oldest answer about id that the view accepts.
func (s *Store) notBefore(id armid.ID) (oldest time.Time) {
	if s.reuse.isOff() {
		return never
	}
	if oldest = s.reuse.since; s.reuse.maxAge > 0 {
		oldest = time.Now().Add(-s.reuse.maxAge)
	}
	s.records.with(id.Root(), func(r *record) {
		if !r.written.Before(oldest) {
			oldest = r.written.Add(time.Nanosecond)
		}
	})
	return oldest
}

// keep remembers a whole body that a listing has given, as if the resource had been read.
func (s *Store) keep(listed *Document) Reading {
	reading := readingOf(listed)
	if !catalog.PartialInListing(listed.ID) {
		s.records.of(listed.ID).reading.put(reading, listed.ReadAt, false)
	}
	return reading
}

// documents holds the items of a listing by their key.
type documents map[string]*Document

// fromListing returns id's body from a recent listing of its collection, or nil.
func (s *Store) fromListing(ctx context.Context, id armid.ID) *Document {
	if !s.reuse.byListing || catalog.ReadThroughParent(id) || catalog.PartialInListing(id) {
		return nil
	}
	s.records.mu.Lock()
	c := entryOf(&s.records.collections, path.Dir(id.Key()))
	expected := c.expected
	s.records.mu.Unlock()
	if expected < worthAListing {
		return nil
	}
	siblings := c.listing.get(ctx, s.Optional(), armid.ID{}, func(ctx context.Context) documents {
		items, _ := s.arm.Siblings(ratelimit.Shortcut(ctx), id, expected*itemsPerRead) // without it, each is read by itself
		byKey := make(documents, len(items))
		for _, item := range items {
			byKey[item.ID.Key()] = item
		}
		return byKey
	})
	if item := siblings[id.Key()]; item != nil && !item.IsGone() && !item.ReadAt.Before(s.notBefore(id)) {
		return item
	}
	return nil
}
