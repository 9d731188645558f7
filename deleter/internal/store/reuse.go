package store

import (
	"cmp"
	"maps"
	"time"

	"github.com/disarm/disarm/internal/armid"
)

// This file decides when an earlier answer may stand in for a request.

// reuse says which earlier answers a view accepts. The zero reuse accepts none.
type reuse struct {
	maxAge time.Duration
	since  time.Time
	// byListing lets one listing answer many questions: see collection.go and wide.go.
	byListing bool
	// unverifiedGroups accepts a listing's word on a group that has not been read by itself.
	unverifiedGroups bool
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
// type, or many groups, are expected, it lists them all at once instead of asking about each.
func (s *Store) Recent(maxAge time.Duration) *Store {
	return s.with(reuse{maxAge: maxAge, byListing: true})
}

// Since is [Store.Recent] for all answers that came at the given time or later. It also takes a listing's word on groups
// that it has never read. So it serves discovery, the order and a plan, and never the last check before a write.
func (s *Store) Since(t time.Time) *Store {
	return s.with(reuse{since: t, byListing: true, unverifiedGroups: true})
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

// TakeOver copies what an earlier store has read of a resource and of its children's listings, with the
// times of those reads. It leaves out failed reads and 404s, so that they are made again. earlier may be nil.
func (s *Store) TakeOver(earlier *Store, id armid.ID) {
	if earlier == nil {
		return
	}
	if reading, at := earlier.records.of(id).reading.latest(); reading.Document != nil {
		s.records.of(id).reading.put(reading, at)
	}
	var listings map[string]*memo[Listing]
	earlier.records.with(id, func(r *record) { listings = maps.Clone(r.listings) })
	for what, m := range listings {
		if listing, at := m.latest(); listing.State != Failed {
			s.listingMemo(id, what).put(listing, at)
		}
	}
}

// Forget outdates all that has been read of id, and of anything in the same top-level resource. Call it
// after a write.
func (s *Store) Forget(id armid.ID) {
	if s.CanRead(id) {
		s.records.with(id.Root(), func(r *record) { r.written = time.Now() })
	}
}

// limit says which answers about one resource a view accepts now. The zero limit accepts none.
type limit struct {
	answeredSince        time.Time
	askedAfter           time.Time // the run's last write, which a read that was under way may have missed
	optional, unverified bool
}

func (l limit) admits(at stamp) bool {
	isRecent := !l.answeredSince.IsZero() && !at.answered.Before(l.answeredSince)
	return isRecent && at.asked.After(l.askedAfter) && (l.optional || !at.hasty) && (l.unverified || !at.unverified)
}

func (s *Store) limitFor(id armid.ID) limit {
	l := limit{answeredSince: s.reuse.since, optional: s.optional, unverified: s.reuse.unverifiedGroups}
	if s.reuse.maxAge > 0 {
		l.answeredSince = time.Now().Add(-s.reuse.maxAge)
	}
	s.records.with(id.Root(), func(r *record) { l.askedAfter = r.written })
	return l
}
