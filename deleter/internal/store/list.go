package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/refs"
)

// ListState says how far a listing can be trusted.
type ListState uint8

// The states of a listing.
const (
	Failed      ListState = iota // there may be items that are not known
	Complete                     // it was read to its end
	Unsupported                  // there is no such collection, so it has no items
)

// Listing is the answer to a request for a collection. Its items are shared, and must not be changed.
type Listing struct {
	State ListState
	Items []*Document // a Failed listing of several collections still has those that were found
	Err   error       // set for Failed
	// Refusal is set if ARM has refused the listing of a collection that may not exist, without saying that it does not.
	Refusal error
	// Date is when ARM answered, by its own clock. Only [Store.Groups] sets it, and only if ARM has said so.
	Date time.Time

	group func() *GroupListing // returns the same, if it is a group's
}

// Contents lists the tracked resources of a group. Their bodies have tags but no properties, and the
// list lags in both directions. It is Unsupported only if the group itself is absent.
func (s *Store) Contents(ctx context.Context, group armid.ID) Listing {
	if listing, ok := s.contentsFromSubscription(ctx, group); ok {
		return listing
	}
	return s.listing(ctx, group, "/resources", func(ctx context.Context) Listing { return contentsOf(s.arm.Contents(ctx, group)) })
}

func contentsOf(items []*Document, err error) Listing {
	listing := listingOfScope(items, err)
	listing.group = sync.OnceValue(func() *GroupListing {
		group := &GroupListing{Err: listing.Err, byRoot: make(map[string][]*refs.Facts)}
		for _, item := range listing.Items {
			group.add(item.Facts())
		}
		return group
	})
	return listing
}

// Locks lists the management locks at, above and below a scope.
func (s *Store) Locks(ctx context.Context, scope armid.ID) Listing {
	return s.aroundGroup(ctx, scope, catalog.LocksPath, func(ctx context.Context, s *Store, scope armid.ID) Listing {
		return s.listing(ctx, scope, catalog.LocksPath, func(ctx context.Context) Listing { return listingOfScope(s.arm.Locks(ctx, scope)) })
	})
}

// IsLocked reports whether a lock is listed that forbids id's delete. It does not retry, and is false if it cannot tell.
func (s *Store) IsLocked(ctx context.Context, id armid.ID) bool {
	forbids := func(lock *Document) bool { return lock.ID.Parent().Contains(id) || id.Contains(lock.ID) }
	return s.CanRead(id) && slices.ContainsFunc(s.Optional().Locks(ctx, cmp.Or(id.Group(), id.Root())).Items, forbids)
}

// Groups lists the resource groups of a subscription.
func (s *Store) Groups(ctx context.Context, subscription armid.ID) Listing {
	return s.listing(ctx, subscription, "/resourcegroups", func(ctx context.Context) Listing {
		groups, date, err := s.arm.Groups(ctx, subscription)
		listing := listingOf(groups, err)
		listing.Date = date
		return listing
	})
}

// Resources lists the tracked resources of a subscription, as [Store.Contents] does for a group.
func (s *Store) Resources(ctx context.Context, subscription armid.ID) Listing {
	return s.listing(ctx, subscription, "/resources", func(ctx context.Context) Listing { return listingOf(s.arm.Resources(ctx, subscription, 0)) })
}

// listing returns a listing that belongs to id, by an earlier answer or by fetch. what tells it from id's others.
func (s *Store) listing(ctx context.Context, id armid.ID, what string, fetch func(context.Context) Listing) Listing {
	if s.arm == nil {
		return Listing{Err: ErrNoClient}
	}
	return s.listingMemo(id, what).get(ctx, s, id, fetch)
}

func (s *Store) listingMemo(id armid.ID, what string) (m *memo[Listing]) {
	s.records.with(id, func(r *record) { m = entryOf(&r.listings, what) })
	return m
}

func listingOf(items []*Document, err error) Listing {
	if err != nil {
		return Listing{Err: err}
	}
	return Listing{State: Complete, Items: items}
}

func listingOfScope(items []*Document, err error) Listing {
	if errclass.Is(err, errclass.NotFound) {
		return Listing{State: Unsupported}
	}
	return listingOf(items, err)
}

// GroupListing is [Store.Contents], arranged for many lookups.
type GroupListing struct {
	Err    error
	Items  []*refs.Facts
	byRoot map[string][]*refs.Facts
}

// Under returns the items that are in the same top-level resource as id, or are that resource.
func (g *GroupListing) Under(id armid.ID) []*refs.Facts { return g.byRoot[id.Root().Key()] }

// Find returns the item that has the id, or nil.
func (g *GroupListing) Find(id armid.ID) *refs.Facts {
	for _, item := range g.Under(id) {
		if item.ID.Key() == id.Key() {
			return item
		}
	}
	return nil
}

// Group lists a group's contents. A view that reuses answers returns the same pointer until it lists again.
func (s *Store) Group(ctx context.Context, group armid.ID) *GroupListing {
	listing := s.Contents(ctx, group)
	if listing.group == nil {
		return &GroupListing{Err: listing.Err}
	}
	return listing.group()
}

func (g *GroupListing) add(item *refs.Facts) {
	root := item.ID.Root().Key()
	g.Items, g.byRoot[root] = append(g.Items, item), append(g.byRoot[root], item)
}

// Collection lists one collection of a resource's children, with whole bodies.
//
// Provider metadata declares much that cannot be listed, so a collection of which nothing else is
// known may be refused in any way. One that the catalog knows is Unsupported only for a known code,
// for a parent of the wrong kind, or for a 404 if its parent is gone or being deleted.
func (s *Store) Collection(ctx context.Context, parent armid.ID, name string) Listing {
	return s.listing(ctx, parent, "/"+armid.Key(name), func(ctx context.Context) Listing {
		member, err := armid.Parse(parent.String() + "/" + name + "/any")
		if !parent.Addressable() {
			return Listing{Err: errclass.WithClass(fmt.Errorf("listing the %s of %s: %w", name, parent, err), errclass.Invalid)}
		} else if err != nil {
			return Listing{State: Unsupported}
		}
		items, err := askTwice(ctx, func() ([]*Document, error) { return s.arm.Siblings(ctx, member) })
		known, info := catalog.CanBeListed(member), errclass.Classify(err)
		switch {
		case err == nil:
			return Listing{State: Complete, Items: items}
		case !errors.Is(err, armclient.ErrFirstPage):
		case s.meansNoCollection(ctx, member, info):
			return Listing{State: Unsupported}
		case !known:
			return refusedListing(fmt.Errorf("listing the %s of %s: %w", name, parent, err))
		case info.Class == errclass.NotFound && slices.Contains([]snapshot.Presence{snapshot.Absent, snapshot.Deleting}, s.Fresh().Get(ctx, parent).Presence):
			return Listing{State: Unsupported}
		}
		return Listing{Err: fmt.Errorf("listing the %s of %s: %w", name, parent, errtext.NotAbsence(err, errclass.Invalid))}
	})
}

// refusedListing is the answer for a collection that may not exist, and whose read ARM has refused. A 404, or an
// api-version that is not served, shows that it does not.
func refusedListing(refusal error) Listing {
	if _, notServed := errtext.WrongVersion(refusal); notServed || errclass.Is(refusal, errclass.NotFound) {
		refusal = nil
	}
	return Listing{State: Unsupported, Refusal: refusal}
}

// ChildrenIn reads a collection that only the REST specs give, as [Store.Collection] does.
func (s *Store) ChildrenIn(ctx context.Context, parent armid.ID, c catalog.Collection) Listing {
	parts := make([]Listing, max(1, len(c.Members)))
	Parallel(len(parts), func(i int) {
		if c.Members == nil {
			parts[i] = s.Collection(ctx, parent, c.Name)
		} else {
			parts[i] = s.member(ctx, parent, c.Name+"/"+c.Members[i])
		}
	})
	all := joinListings(parts)
	all.Items = slices.DeleteFunc(all.Items, (*Document).IsGone)
	return all
}

// member reads one child that may not exist, as a listing.
func (s *Store) member(ctx context.Context, parent armid.ID, path string) Listing {
	return s.listing(ctx, parent, "/"+armid.Key(path), func(ctx context.Context) Listing {
		id, err := armid.Parse(parent.String() + "/" + path)
		if err != nil {
			return Listing{State: Unsupported}
		}
		child, err := askTwice(ctx, func() (*Document, error) { return s.arm.Get(ctx, id, "") })
		switch info := errclass.Classify(err); {
		case err == nil:
			return Listing{State: Complete, Items: []*Document{child}}
		case s.meansNoCollection(ctx, id, info):
			return Listing{State: Unsupported}
		case errclass.Is(err, errclass.NotFound, errclass.Invalid, errclass.Conflict):
			return refusedListing(fmt.Errorf("reading %s: %w", id, err))
		}
		return Listing{Err: fmt.Errorf("reading %s: %w", id, err)}
	})
}

// meansNoCollection reports whether a refused listing says that there is nothing to list. member is any id
// in the collection. Where the refusal's code does not tell, it reads the parent.
func (s *Store) meansNoCollection(ctx context.Context, member armid.ID, refusal errclass.Info) bool {
	if catalog.MeansNoCollection(member, refusal.Code) {
		return true
	}
	kinds := catalog.Of(member).UnsupportedIn
	if len(kinds) == 0 || refusal.Class != errclass.Invalid {
		return false
	}
	parent := s.Get(ctx, member.Parent()).Document
	return parent != nil && slices.ContainsFunc(kinds, func(kind catalog.Condition) bool { return kind.Holds(parent.Body) })
}

// List reads a listing of the catalog for the resource id, whose body may be nil. The items may be anywhere.
func (s *Store) List(ctx context.Context, l catalog.Listing, id armid.ID, body map[string]any) Listing {
	if !s.CanRead(id) {
		return Listing{Err: ErrNoClient}
	}
	var parts []Listing
	switch {
	case strings.Contains(l.Path+l.For, "{id}") && !id.Addressable():
		return Listing{Err: errclass.WithClass(fmt.Errorf("%s cannot be addressed", id), errclass.Invalid)}
	case l.For != "":
		parts = s.listForEach(ctx, l, s.List(ctx, catalog.Listing{Path: l.For}, id, body))
	default:
		for _, path := range refs.FillPath(l.Path, id, body) {
			parts = append(parts, s.listAt(ctx, armclient.Call{Path: path, APIVersion: l.APIVersion}))
		}
	}
	all := joinListings(parts)
	all.Items = slices.DeleteFunc(all.Items, func(item *Document) bool { return !l.Where.Holds(item.Body) })
	return all
}

// listForEach reads a listing for each item of outer. If outer failed, one of the parts says so.
func (s *Store) listForEach(ctx context.Context, l catalog.Listing, outer Listing) []Listing {
	l.For = ""
	parts := make([]Listing, len(outer.Items))
	Parallel(len(parts), func(i int) { parts[i] = s.List(ctx, l, outer.Items[i].ID, outer.Items[i].Body) })
	return append(parts, Listing{State: outer.State, Err: outer.Err})
}

func (s *Store) listAt(ctx context.Context, call armclient.Call) Listing {
	member, _ := armid.Parse(call.Path + "/any")
	return s.listing(ctx, member, "at "+armid.Key(call.Path), func(ctx context.Context) Listing {
		list := func() ([]*Document, error) { return s.arm.List(ctx, call) }
		var items []*Document
		var err error
		if s.optional {
			items, err = list()
		} else {
			items, err = askTwice(ctx, list)
		}
		info := errclass.Classify(err)
		switch refused := errors.Is(err, armclient.ErrFirstPage); {
		case err == nil:
			return Listing{State: Complete, Items: items}
		case refused && (info.Class == errclass.NotFound || s.meansNoCollection(ctx, member, info)):
			return Listing{State: Unsupported}
		}
		return Listing{Err: fmt.Errorf("listing %s: %w", call.Path, err)}
	})
}

func joinListings(parts []Listing) Listing {
	all := Listing{State: Complete}
	for _, part := range parts {
		all.Refusal = cmp.Or(all.Refusal, part.Refusal)
		if all.Items = append(all.Items, part.Items...); part.State == Failed && all.Err == nil {
			all.State, all.Err = Failed, part.Err
		}
	}
	return all
}

// Children lists the children that the catalog marks as [catalog.NeedsListing].
func (s *Store) Children(ctx context.Context, parent armid.ID) Listing {
	return s.collections(ctx, parent, catalog.ListedChildren(parent))
}

// AllChildren lists the children that the catalog knows, and each child type that the provider
// declares. It leaves out those that the parent's body holds and, unless tracked is set, those that
// the group's listing shows.
func (s *Store) AllChildren(ctx context.Context, parent armid.ID, tracked bool) Listing {
	if !s.CanRead(parent) {
		return Listing{Err: ErrNoClient}
	}
	declared, err := s.arm.ChildTypes(ctx, parent)
	if err != nil {
		return Listing{Err: err}
	}
	names := catalog.KnownChildren(parent)
	for _, child := range declared {
		inBody := catalog.BodyHolds(parent, child.Name)
		inGroupListing := child.Tracked || catalog.GroupListingHolds(parent, child.Name)
		if catalog.IsCollection(child.Name) && !inBody && (tracked || !inGroupListing) {
			names = append(names, child.Name)
		}
	}
	return s.collections(ctx, parent, names)
}

// collections lists each of the named collections once.
func (s *Store) collections(ctx context.Context, parent armid.ID, names []string) Listing {
	spellings := make(map[string]string)
	for _, name := range names {
		spellings[armid.Key(name)] = name
	}
	keys := slices.Sorted(maps.Keys(spellings))
	parts := make([]Listing, len(keys))
	Parallel(len(keys), func(i int) { parts[i] = s.Collection(ctx, parent, spellings[keys[i]]) })
	all := joinListings(parts)
	all.Items = slices.DeleteFunc(all.Items, (*Document).IsGone)
	return all
}
