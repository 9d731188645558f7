package store

import (
	"context"
	"time"

	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/provisioning"
)

// This file saves reads of what the run is deleting. One listing by type shows the end of many deletes, and the
// children of what has gone are not asked about.

// pageInterval is the time between two such listings, for each page that they have. So watching one type takes
// the same small share of the quota, however many resources it has.
const pageInterval = 500 * time.Millisecond

// miss says since when the listings of a collection have lacked a resource. It is zero while they show it.
type miss struct {
	since time.Time
	// sure says that paging cannot have caused it. A listing whose items go while it is read can skip others between two
	// pages, so it takes one listing of a single page, or two in a row.
	sure bool
}

// historyAfter returns the history of a listing that was read to its end, given that of the one before it.
func (d documents) historyAfter(earlier map[string]miss) map[string]miss {
	history := make(map[string]miss, len(earlier))
	for key, m := range earlier {
		if m.since.IsZero() {
			history[key] = miss{since: d.asked, sure: d.pages == 1}
		} else {
			history[key] = miss{since: m.since, sure: true}
		}
	}
	for key := range d.byKey {
		history[key] = miss{}
	}
	return history
}

// LookInListing says what a current listing of a resource's type shows of the delete that began at the given time. A
// listing that did not show the resource until then can tell nothing. Gone is only a hint, as a single 404 is.
func (s *Store) LookInListing(ctx context.Context, id armid.ID, began time.Time) armclient.Sighting {
	viewFor := func(previous documents) *Store {
		if previous.pages == 0 {
			return s.Optional().Recent(timing.Fresh) // it has failed, or has not been read
		}
		return s.Optional().Recent(time.Duration(previous.pages) * pageInterval)
	}
	listing := s.Recent(pageInterval).siblingsBy(ctx, id, viewFor)
	switch m, wasShown := listing.history[id.Key()]; {
	case !wasShown, !m.since.IsZero() && m.since.Before(began):
		return armclient.Unseen
	case m.sure:
		return armclient.Gone
	case m.since.IsZero() && !listing.byKey[id.Key()].State().Is(provisioning.Deleting):
		return armclient.AtRest
	}
	return armclient.Going
}

// NoteDeparture says that the run's delete of a resource has seemed done. That alone changes no answer, so it
// does no harm if the delete then fails.
func (s *Store) NoteDeparture(id armid.ID) {
	if s.CanRead(id) {
		s.records.with(id, func(r *record) { r.departed = true })
	}
}

// fromDeparture answers for a child whose top-level resource the run has deleted, by that resource's own 404 if the
// view may reuse it. Other bodies go on naming such children for a while.
func (s *Store) fromDeparture(id armid.ID) (_ Reading, ok bool) {
	var root *record
	s.records.with(id.Root(), func(r *record) { root, ok = r, r.departed && id.IsChild() })
	reading, at := root.reading.latest()
	return reading, ok && reading.Presence == snapshot.Absent && s.limitFor(id).admits(at)
}
