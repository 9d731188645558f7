package store

import (
	"context"
	"path"
	"time"

	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/wait"
)

// This file decides when a 404 is believed. One 404 never proves much: it may be one replica's, and a new
// resource can be missing from reads for a while. So the read is repeated, for as long as the other
// evidence makes necessary:
//
//	the caller expects it to be gone             once, after a second, unless a listing of its type lacks it too
//	its group is gone too                        not at all
//	something says that the resource exists      for timing.Lag
//	nothing says so                              once, after a second

// Expectation is what the caller knows about a resource that reads as absent.
type Expectation uint8

// The expectations. The zero value asks for the most proof.
const (
	// ExpectPresent is for a resource that the caller has named, or that a listing shows.
	ExpectPresent Expectation = iota
	// ExpectEither is for an id that only a reference gives. Such ids are often stale, so a listing decides.
	ExpectEither
	// ExpectGone is for a resource that the run has deleted, or that gets a DELETE whatever the answer is.
	ExpectGone
)

// secondLook is the pause before a 404 is asked about again.
const secondLook = time.Second

// rereads are the times after a first 404 at which the resource is read again.
var rereads = []time.Duration{secondLook, timing.Lag / 9, timing.Lag / 3, timing.Lag * 2 / 3, timing.Lag}

// GetConfirmed is [Store.Get], and returns Absent only once the 404 can be believed.
func (s *Store) GetConfirmed(ctx context.Context, id armid.ID, expect Expectation) Reading {
	reading := s.Get(ctx, id)
	if reading.Presence != snapshot.Absent {
		return reading
	}
	confirm := func(ctx context.Context) Reading { return s.ConfirmAbsence(ctx, id, reading.At, expect) }
	if expect != ExpectEither {
		return confirm(ctx)
	}
	// Many resources ask the same about one other, such as the manager of their group.
	return s.records.of(id).confirmed.get(ctx, s, id, confirm)
}

// ConfirmAbsence is for a resource that has read as absent since the given time. It blocks until the
// resource turns up, a read fails, or the 404 can be believed.
func (s *Store) ConfirmAbsence(ctx context.Context, id armid.ID, since time.Time, expect Expectation) Reading {
	reading := Reading{Reading: snapshot.Reading{Presence: snapshot.Absent, At: since}}
	proof := s.proofNeeded(ctx, id, expect)
	for _, after := range rereads {
		due := time.Until(since.Add(after))
		if after > proof || after < proof && due <= 0 {
			continue
		}
		if err := wait.Sleep(ctx, due); err != nil {
			return Reading{Reading: snapshot.Reading{Err: err}}
		}
		if reading = s.Fresh().Get(ctx, id); reading.Presence != snapshot.Absent {
			break
		}
	}
	return reading
}

// proofNeeded returns how long a resource must read as absent.
func (s *Store) proofNeeded(ctx context.Context, id armid.ID, expect Expectation) time.Duration {
	if expect == ExpectGone {
		if s.isUnlisted(id) {
			return 0
		}
		return secondLook
	}
	group := id.Group()
	if s.CanRead(group) && s.Recent(timing.Lag).Contents(ctx, group).State == Unsupported {
		return 0
	}
	if expect == ExpectPresent || s.mayBeListed(ctx, id) {
		return timing.Lag
	}
	return secondLook
}

// mayBeListed reports whether a listing contradicts a resource's 404. A group's listing that cannot be
// read counts as doing so. That of a child's collection does not, since many children have none.
func (s *Store) mayBeListed(ctx context.Context, id armid.ID) bool {
	switch {
	case id.IsGroup():
		return true // the listing of its contents has not said that it is gone
	case id.IsChild(), id.IsExtension(), id.Group().IsZero():
		return !catalog.ReadThroughParent(id) && s.findInCollection(ctx, id).Document != nil
	}
	listing := s.Group(ctx, id.Group())
	return listing.Err != nil || len(listing.Under(id)) > 0
}

// findInCollection returns what the listing of a resource's type says about it, or the zero Reading.
func (s *Store) findInCollection(ctx context.Context, id armid.ID) Reading {
	for _, item := range s.listAt(ctx, armclient.Call{Path: path.Dir(id.String())}).Items {
		if item.ID.Key() == id.Key() && !item.IsGone() {
			return readingOf(item)
		}
	}
	return Reading{}
}

// askTwice takes the second look for a request that is not for one resource, such as a listing.
func askTwice[T any](ctx context.Context, read func() (T, error)) (T, error) {
	answer, err := read()
	if errclass.Is(err, errclass.NotFound) && wait.Sleep(ctx, secondLook) == nil {
		return read()
	}
	return answer, err
}
