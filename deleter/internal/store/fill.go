package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/refs"
)

// FillOptions says how [Store.Fill] reads.
type FillOptions struct {
	// SkipChildren lists only the contents of groups, for a caller who wants to know what is owned.
	SkipChildren bool
	// WorthReading reports whether a source could name anything that matters. It is needed for
	// [snapshot.WithSources].
	WorthReading func(*catalog.Source) bool
	// Groups holds items of [Store.Groups], by key. They are whole bodies, and stand in for the reads of those groups.
	Groups map[string]*Document
}

// Fill reads what the requests ask for into the snapshot, and blocks until it is done. It puts off a
// request whose parent is requested too, since the parent's answer may settle it. So call it in a loop,
// until no request is left.
func (s *Store) Fill(ctx context.Context, into *snapshot.Snapshot, requests []snapshot.Request, opts FillOptions) {
	merged := make(map[string]snapshot.Request, len(requests))
	var requested, now []*snapshot.Entry
	for _, request := range requests {
		other, repeated := merged[request.ID.Key()]
		if !repeated {
			requested = append(requested, into.Entry(request.ID))
		}
		request.Depth, request.ConfirmAbsence = max(request.Depth, other.Depth), request.ConfirmAbsence || other.ConfirmAbsence
		merged[request.ID.Key()] = request
	}
	for _, e := range requested {
		parent := merged[e.ID.Parent().Key()]
		if parent.Depth == snapshot.NameOnly || parent.Depth == snapshot.Body && parent.ID.IsGroup() {
			now = append(now, e)
		}
		if e.Facts == nil && !e.Inline {
			s.Expect(e.ID)
		}
	}
	results := make([]fetched, len(now))
	Parallel(len(now), func(i int) { results[i] = s.fetch(ctx, now[i], merged[now[i].ID.Key()], opts) })
	for i, e := range now {
		results[i].addTo(into, e, merged[e.ID.Key()])
	}
}

// fetched is what the requests for one entry brought. A zero field means that nothing was asked.
type fetched struct {
	self     Reading
	listed   Reading // see [snapshot.Entry.ListedBody]
	children Listing
	owned    Listing
	sources  sources
}

func (s *Store) fetch(ctx context.Context, e *snapshot.Entry, request snapshot.Request, opts FillOptions) (f fetched) {
	switch {
	case !s.CanRead(e.ID), e.ReadErr != nil, e.Inline && e.Facts == nil:
		return f
	case e.Presence == snapshot.Absent && request.ConfirmAbsence:
		return fetched{self: s.ConfirmAbsence(ctx, e.ID, e.ReadAt, expectationOf(e))}
	case e.Presence == snapshot.Absent:
		return f
	case e.Facts == nil && opts.Groups[e.ID.Key()] != nil:
		f.self = readingOf(opts.Groups[e.ID.Key()])
	case e.Facts == nil:
		f.self, f.listed = s.fetchSelf(ctx, e)
	}
	switch {
	case e.Facts == nil && f.self.Facts == nil, request.Depth < snapshot.WithChildren:
	case e.ID.IsGroup():
		f.children = s.Contents(ctx, e.ID)
	case opts.SkipChildren:
		f.owned = s.cascades(ctx, cmp.Or(f.self.Facts, e.Facts))
	default:
		f.owned = s.cascades(ctx, cmp.Or(f.self.Facts, e.Facts))
		// The group of a resource that stays may never be listed, so its tracked children are asked for here.
		f.children = s.AllChildren(ctx, e.ID, request.Depth == snapshot.WithSources)
		if request.Depth == snapshot.WithSources {
			f.sources = s.fetchSources(ctx, e.ID, opts.WorthReading)
		}
	}
	return f
}

func expectationOf(e *snapshot.Entry) Expectation {
	if e.Listed != nil || e.Target != nil {
		return ExpectPresent
	}
	return ExpectEither
}

// fetchSelf reads a resource. If a listed one reads as absent, the listing of its type may still show what
// it depends on, and whether it is being deleted.
func (s *Store) fetchSelf(ctx context.Context, e *snapshot.Entry) (self, listed Reading) {
	if e.Listed == nil {
		return s.Get(ctx, e.ID), listed
	}
	// A listing shows deleted resources for a while. The caller asks for more proof where it matters.
	if self = s.GetConfirmed(ctx, e.ID, ExpectGone); self.Presence == snapshot.Absent && !e.Indexed {
		listed = s.findInCollection(ctx, e.ID)
	}
	return self, listed
}

// cascades lists what deleting a resource removes, where only a listing shows that.
func (s *Store) cascades(ctx context.Context, facts *refs.Facts) Listing {
	var parts []Listing
	for _, cascade := range catalog.Cascades(facts.ID, facts.Body) {
		id, body := facts.ID, facts.Body
		if cascade.FromParent {
			parent := s.Get(ctx, id.Parent())
			if parent.Document == nil {
				return Listing{Err: errtext.NotAbsence(parent.Err, errclass.Invalid)}
			}
			id, body = parent.Document.ID, parent.Document.Body
		}
		parts = append(parts, s.List(ctx, cascade.Listing, id, body))
	}
	return joinListings(parts)
}

func (f fetched) addTo(s *snapshot.Snapshot, e *snapshot.Entry, request snapshot.Request) {
	turnedUp := request.ConfirmAbsence && f.self.Document != nil
	if turnedUp {
		e.Depth = snapshot.NameOnly // its children have yet to be listed
	} else {
		e.Depth, e.AbsenceConfirmed = max(e.Depth, request.Depth), e.AbsenceConfirmed || request.ConfirmAbsence
	}
	s.SetReading(e.ID, f.self.Reading)
	if f.listed.Document != nil {
		e.ListedBody, e.ListedAsDeleting = f.listed.Facts, f.listed.Presence == snapshot.Deleting
	}
	if request.Depth < snapshot.WithChildren {
		return
	}
	e.ListErr, e.Owns = cmp.Or(f.children.Err, f.owned.Err), nil
	e.ListRefusal = refusalOf(e.ListErr)
	e.Secrets, e.SourceErrs, e.SkippedSources = f.sources.secrets, f.sources.errs, f.sources.skipped
	for _, item := range f.sources.items {
		s.Entry(item.ID).FromSource = true
	}
	for _, child := range f.sources.children {
		// A setting serves its parent. Any other child may be only a sibling of what is kept.
		entry := s.Entry(child.ID)
		entry.FromSource = entry.FromSource || catalog.IsSetting(child.ID)
	}
	for _, item := range f.owned.Items {
		e.Owns = append(e.Owns, item.ID)
	}
	for _, item := range slices.Concat(f.children.Items, f.sources.items, f.sources.children, f.owned.Items) {
		switch child := s.Entry(item.ID); {
		case e.ID.IsGroup():
			child.Listed = item.Facts()
		case child.Facts != nil:
		case child.Target == nil, child.Inline: // a target that has a GET of its own is read by itself
			s.SetReading(item.ID, readingOf(item).Reading)
		}
	}
}
