package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/wait"
)

// FillOptions says how [Reader.Fill] reads.
type FillOptions struct {
	// SkipChildren lists only the contents of groups, for a caller who wants to know what is owned.
	SkipChildren bool
	// WorthReading reports whether a source could name anything that matters. It is needed for [WithSources].
	WorthReading func(*catalog.Source) bool
}

// Fill reads what the requests ask for into the snapshot, and blocks until it is done. It puts off a
// request whose parent is requested too, since the parent's answer may settle it. So call it in a loop,
// until no request is left.
func (r *Reader) Fill(ctx context.Context, s *Snapshot, requests []Request, opts FillOptions) {
	merged := make(map[string]Request, len(requests))
	var requested, now []*Entry
	for _, request := range requests {
		other, repeated := merged[request.ID.Key()]
		if !repeated {
			requested = append(requested, s.Entry(request.ID))
		}
		request.Depth, request.ConfirmAbsence = max(request.Depth, other.Depth), request.ConfirmAbsence || other.ConfirmAbsence
		merged[request.ID.Key()] = request
	}
	for _, e := range requested {
		parent := merged[e.ID.Parent().Key()]
		if parent.Depth == NameOnly || parent.Depth == Body && parent.ID.IsGroup() {
			now = append(now, e)
		}
		if e.Facts == nil && !e.Inline {
			r.Expect(e.ID)
		}
	}
	answers := make([]answer, len(now))
	Parallel(len(now), func(i int) { answers[i] = r.fetch(ctx, now[i], merged[now[i].ID.Key()], opts) })
	for i, e := range now {
		s.record(e, merged[e.ID.Key()], answers[i])
	}
}

// answer is what the requests for one entry brought. A zero field means that nothing was asked.
type answer struct {
	self       Reading
	listed     Reading // see [Entry.ListedBody]
	children   Listing
	owned      Listing
	secrets    []*refs.Facts
	sourceErrs []SourceError
}

func (r *Reader) fetch(ctx context.Context, e *Entry, request Request, opts FillOptions) (a answer) {
	switch {
	case !r.CanRead(e.ID), e.ReadErr != nil, e.Inline && e.Facts == nil:
		return a
	case e.Presence == Absent && request.ConfirmAbsence && (e.Listed != nil || e.Target != nil):
		return answer{self: r.ConfirmAbsence(ctx, e.ID, e.ReadAt)}
	case e.Presence == Absent && request.ConfirmAbsence:
		return answer{self: r.confirmIfListed(ctx, e.ID, e.ReadAt)}
	case e.Presence == Absent:
		return a
	case e.Facts == nil:
		// One replica's 404 must not hide what a listed resource depends on, or what its delete would remove.
		if a.self = r.GetLatest(ctx, e.ID); a.self.Presence == Absent && e.Listed != nil && wait.Sleep(ctx, time.Second) == nil {
			if a.self = r.Recent(0).GetLatest(ctx, e.ID); a.self.Presence == Absent && !e.Indexed {
				a.listed = r.findInCollection(ctx, e.ID)
			}
		}
	}
	switch {
	case a.self.Err != nil, request.Depth < WithChildren:
	case e.ID.IsGroup():
		a.children = r.Contents(ctx, e.ID)
	case opts.SkipChildren:
		a.owned = r.cascades(ctx, cmp.Or(a.self.Facts(), e.Facts))
	default:
		a.owned = r.cascades(ctx, cmp.Or(a.self.Facts(), e.Facts))
		// The group of a resource that stays may never be listed, so its tracked children are asked for here.
		a.children = r.AllChildren(ctx, e.ID, request.Depth == WithSources)
		if request.Depth == WithSources {
			r.fetchSources(ctx, e.ID, opts, &a)
		}
	}
	return a
}

// cascades lists what deleting a resource removes, where only a listing shows that. facts may be nil.
func (r *Reader) cascades(ctx context.Context, facts *refs.Facts) Listing {
	if facts == nil {
		return Listing{}
	}
	var parts []Listing
	for _, cascade := range catalog.Cascades(facts.ID, facts.Body) {
		listing, id, body := cascade.Listing, facts.ID, facts.Body
		if cascade.FromParent {
			parent := r.GetLatest(ctx, id.Parent())
			if parent.Resource == nil {
				return Listing{Err: errtext.NotAbsence(parent.Err, errclass.Invalid)}
			}
			id, body = parent.Resource.ID, parent.Resource.Body
		}
		parts = append(parts, r.List(ctx, listing, id, body))
	}
	return joinListings(parts)
}

// findInCollection returns what the listing of a resource's type says about it, or the zero Reading.
func (r *Reader) findInCollection(ctx context.Context, id armid.ID) Reading {
	for _, item := range r.listAt(ctx, armclient.Call{Path: path.Dir(id.String())}).Items {
		if item.ID.Key() == id.Key() {
			return readingOf(item)
		}
	}
	return Reading{}
}

var errNotRead = errors.New("it was not read, since the graph held nothing that it could name")

func (r *Reader) fetchSources(ctx context.Context, id armid.ID, opts FillOptions, a *answer) {
	for _, source := range catalog.Sources(id) {
		var err error
		switch {
		case opts.WorthReading(source):
			err = r.fetchSource(ctx, id, source, a)
		case source.Permission != "":
			err = errNotRead // this blocks such a resource if one turns up later
		}
		if errclass.Is(err, errclass.Denied, errclass.Locked) && source.Permission != "" {
			err = fmt.Errorf("reading its settings needs the permission %s, and no ReadOnly lock: %w", source.Permission, err)
		}
		if err != nil {
			a.sourceErrs = append(a.sourceErrs, SourceError{Source: source, Err: err})
		}
	}
}

func (r *Reader) fetchSource(ctx context.Context, id armid.ID, source *catalog.Source, a *answer) error {
	if !source.Single {
		listing := r.List(ctx, catalog.Listing{Path: source.Request.Path, APIVersion: source.Request.APIVersion}, id, nil)
		a.children.Items = append(a.children.Items, listing.Items...)
		return listing.Err
	}
	calls, err := armclient.CallsFor(source.Request, id, nil)
	for _, call := range calls {
		var fetched *Resource
		if fetched, err = askTwice(ctx, func() (*Resource, error) { return r.arm.Fetch(ctx, call) }); err == nil {
			a.secrets = append(a.secrets, refs.ReadSecret(id, fetched.Body, "its settings"))
		} else if errclass.Is(err, errclass.NotFound) || catalog.MeansNoCollection(id, errclass.Classify(err).Code) {
			err = nil // the resource itself has just been read, so it only lacks this setting
		}
	}
	return err
}

func (s *Snapshot) record(e *Entry, request Request, a answer) {
	e.AbsenceConfirmed = e.AbsenceConfirmed || request.ConfirmAbsence && a.self.Resource == nil
	if request.ConfirmAbsence && a.self.Resource != nil {
		e.Depth = NameOnly // it has turned up, and its children have yet to be listed
	} else {
		e.Depth = max(e.Depth, request.Depth)
	}
	s.SetReading(e.ID, a.self)
	if a.listed.Resource != nil {
		e.ListedBody, e.ListedAsDeleting = a.listed.Facts(), a.listed.Presence == Deleting
	}
	if request.Depth < WithChildren {
		return
	}
	e.ListErr, e.Secrets, e.SourceErrs, e.Owns = cmp.Or(a.children.Err, a.owned.Err), a.secrets, a.sourceErrs, nil
	for _, item := range a.owned.Items {
		e.Owns = append(e.Owns, item.ID)
	}
	for _, item := range slices.Concat(a.children.Items, a.owned.Items) {
		switch child := s.Entry(item.ID); {
		case e.ID.IsGroup():
			child.Listed = item.Facts()
		case child.Facts != nil:
		case child.Target == nil, child.Inline: // a target that has a GET of its own is read by itself
			s.SetReading(item.ID, readingOf(item))
		}
	}
}
