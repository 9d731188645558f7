package store

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/wait"
)

// ExpectDiscovery prepares the discovery of several ids by a view that reuses answers. It finds out what many groups
// hold before any of that is read, so that one listing by type can serve them all.
func (s *Store) ExpectDiscovery(ctx context.Context, ids []armid.ID) {
	groups := slices.DeleteFunc(slices.Clone(ids), func(id armid.ID) bool { return !id.IsGroup() })
	for _, group := range groups {
		s.ExpectGroup(group)
	}
	Parallel(len(groups), func(i int) {
		if listing, ok := s.contentsFromSubscription(ctx, groups[i]); ok {
			s.expectContents(listing)
		}
	})
}

// Discover reads a resource, and returns it with the children that matter to the order. For a group
// it also returns all that is in it, except locks and the deployment stacks that act as locks.
func (s *Store) Discover(ctx context.Context, id armid.ID) ([]target.Target, error) {
	if catalog.IsLock(id) {
		return nil, errors.New("it is a lock, which is deleted only through Add or an approved ActionUnlock")
	}
	self := target.ByID(id, target.Given)
	reading := s.Get(ctx, id)
	switch reading.Presence {
	case snapshot.Absent:
		self.Missing = true
		return []target.Target{self}, nil
	case snapshot.Unknown:
		return nil, reading.Err
	}
	if id.IsChild() {
		// Most children say nothing of which resource they are, so their parent's identity must do.
		self.SetRootIdentity(target.IdentityOf(s.Recent(timing.Fresh).GetBriefly(ctx, id.Root()).Facts, nil))
	}
	found := s.withChildren(ctx, self, reading.Document)
	if !id.IsGroup() {
		return found, wait.Interrupted(ctx, nil)
	}
	contents, err := s.discoverContents(ctx, id)
	return append(found, contents...), err
}

// DiscoverAttached is [Store.Discover], and also returns what is attached to the resource alone, at
// any distance. See [catalog.Type.Attachments].
func (s *Store) DiscoverAttached(ctx context.Context, id armid.ID) ([]target.Target, error) {
	found, err := s.Discover(ctx, id)
	if err != nil {
		return nil, err
	}
	seen := make(map[string]bool)
	for _, resource := range found {
		seen[resource.Key()] = true
	}
	for i := 0; i < len(found); i++ {
		holder := found[i]
		for _, attached := range attachmentsOf(holder.Facts) {
			if seen[attached.Key()] {
				continue
			}
			seen[attached.Key()] = true
			more, err := s.Discover(ctx, attached)
			if err != nil {
				return nil, fmt.Errorf("reading the attached %s: %w", attached, err)
			}
			if !more[0].Missing && !hasOtherUser(more[0].Facts, holder.ID) {
				found = append(found, more...)
			}
		}
	}
	return found, nil
}

func attachmentsOf(facts *refs.Facts) (ids []armid.ID) {
	if facts == nil {
		return nil
	}
	for _, ref := range facts.Refs {
		if catalog.IsAttachment(facts.ID, ref.Path) {
			ids = append(ids, ref.Target)
		}
	}
	return ids
}

func hasOtherUser(facts *refs.Facts, user armid.ID) bool {
	return slices.ContainsFunc(facts.Refs, func(ref refs.Ref) bool { return ref.TargetUsesHolder() && !user.Root().Contains(ref.Target) })
}

// withChildren returns a resource that has been read, and its children at any depth. Children that
// cannot be listed are left out: a plan says so, and a run learns of them from ARM's refusal.
func (s *Store) withChildren(ctx context.Context, self target.Target, body *Document) []target.Target {
	self.Facts = s.keep(body, stamp{asked: body.ReadAt, answered: body.ReadAt, unverified: body.ID.IsGroup()}).Facts
	self.SetIdentity(target.Identity{Body: self.Facts.Instance, Listing: self.Identity().Listing})
	found := []target.Target{self}
	for _, child := range self.Facts.Children {
		if catalog.Has(child, catalog.Inline) {
			found = append(found, target.ByID(child, target.FoundChild))
		}
	}
	seen := make(map[string]bool)
	for _, child := range slices.Concat(s.OrderedChildren(ctx, self.ID).Items, s.blockingChildren(ctx, self.ID)) {
		if !seen[child.ID.Key()] {
			seen[child.ID.Key()], found = true, append(found, s.withChildren(ctx, target.ByID(child.ID, target.FoundChild), child)...)
		}
	}
	return found
}

// blockingChildren lists the children for which ARM refuses their parent's delete, and that [Store.OrderedChildren]
// does not list. It leaves out those that need an approval of their own, or that are protected.
func (s *Store) blockingChildren(ctx context.Context, parent armid.ID) (children []*Document) {
	for _, l := range slices.Concat(catalog.BlockingChildren(parent)...) {
		isListed := func(name string) bool { return strings.EqualFold(l.Path, "{id}/"+name) }
		if slices.ContainsFunc(catalog.ListedChildren(parent), isListed) || isOfGuardedData(parent, l) {
			continue
		}
		children = append(children, s.List(ctx, l, parent, nil).Items...)
	}
	return slices.DeleteFunc(children, func(child *Document) bool {
		isProtected := slices.ContainsFunc(catalog.Of(child.ID).Protections, func(p catalog.Protection) bool { return p.When.Holds(child.Body) })
		return !parent.Contains(child.ID.Parent()) || child.IsGone() || needsApproval(child.ID) || isProtected
	})
}

// isOfGuardedData reports whether the path of a listing shows that its items need an approval, which saves the request.
func isOfGuardedData(parent armid.ID, l catalog.Listing) bool {
	member, err := armid.Parse(strings.Replace(l.Path, "{id}", parent.String(), 1) + "/any")
	return err == nil && needsApproval(member)
}

// OrderedChildren lists the direct children that matter to the order of deletion.
func (s *Store) OrderedChildren(ctx context.Context, parent armid.ID) Listing {
	children := s.Children(ctx, parent)
	children.Items = slices.DeleteFunc(children.Items, func(child *Document) bool { return needsApproval(child.ID) })
	return children
}

// needsApproval is true for a child such as a backup, which is not in the graph unless the caller names it.
func needsApproval(id armid.ID) bool { return catalog.Of(id).Approval != catalog.NoApproval }

func (s *Store) discoverContents(ctx context.Context, group armid.ID) ([]target.Target, error) {
	contents := s.Contents(ctx, group)
	if contents.State == Failed {
		return nil, fmt.Errorf("listing the group: %w", contents.Err)
	}
	listed := s.expectContents(contents)
	known, bodies := make(map[string]bool), make(map[string]*Document)
	for _, item := range listed {
		known[item.ID.Key()] = true
	}
	for _, body := range s.listByType(ctx, listed) {
		if bodies[body.ID.Key()] = body; !known[body.ID.Key()] {
			listed = append(listed, body) // the group's listing has not caught up with it yet
		}
	}

	found := make([][]target.Target, len(listed))
	Parallel(len(listed), func(i int) { found[i] = s.discoverListed(ctx, listed[i], bodies[listed[i].ID.Key()]) })
	return slices.Concat(found...), wait.Interrupted(ctx, nil)
}

// expectContents returns the items of a group's listing that belong in a graph, and notes that they will be read.
func (s *Store) expectContents(contents Listing) []*Document {
	listed := slices.DeleteFunc(slices.Clone(contents.Items), func(item *Document) bool { return catalog.IsLock(item.ID) || needsApproval(item.ID) })
	for _, item := range listed {
		s.Expect(item.ID)
	}
	return listed
}

// discoverListed handles one item of a group's listing. body is nil if it has yet to be read.
func (s *Store) discoverListed(ctx context.Context, item, body *Document) []target.Target {
	self, listed := target.ByID(item.ID, target.InGroup), item.Facts()
	self.SetIdentity(target.IdentityOf(nil, listed))
	if item.ID.Root().Key() != item.ID.Key() {
		self.Origin = target.FoundChild
	}
	if body == nil {
		reading := s.Get(ctx, item.ID)
		if body = reading.Document; body == nil {
			// The listing still gives its tags and its owner. ARM's refusals will tell the rest.
			self.Facts, self.Missing = listed, reading.Presence == snapshot.Absent
			return []target.Target{self}
		}
	}
	if len(catalog.GuardedBy(body.ID, body.Body)) > 0 {
		return nil // its delete lifts a protection, which needs an ActionUnlock
	}
	return s.withChildren(ctx, self, body)
}

// listByType returns the whole bodies in the items' collections, as far as those are worth a listing.
func (s *Store) listByType(ctx context.Context, items []*Document) []*Document {
	var samples []armid.ID
	seen := make(map[string]bool)
	for _, item := range items {
		if collection := path.Dir(item.ID.Key()); !seen[collection] {
			seen[collection], samples = true, append(samples, item.ID)
		}
	}
	lists := make([][]*Document, len(samples))
	Parallel(len(samples), func(i int) { lists[i] = s.siblings(ctx, samples[i]).byParent[samples[i].Parent().Key()] })
	return slices.Concat(lists...)
}
