package inventory

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/wait"
)

// Discover reads a resource, and returns it with the children that matter to the order. For a group
// it also returns all that is in it, except locks.
func (r *Reader) Discover(ctx context.Context, id armid.ID) ([]target.Resource, error) {
	if catalog.IsLock(id) {
		return nil, errors.New("it is a lock, which is deleted only through Add or an approved ActionUnlock")
	}
	self := target.ByID(id, target.Given)
	reading := r.Get(ctx, id)
	switch reading.Presence {
	case Absent:
		self.Missing = true
		return []target.Resource{self}, nil
	case Unknown:
		return nil, reading.Err
	}
	found := r.withChildren(ctx, self, reading.Resource)
	if !id.IsGroup() {
		return found, wait.Interrupted(ctx, nil)
	}
	contents, err := r.discoverContents(ctx, id)
	return append(found, contents...), err
}

// DiscoverAttached is [Reader.Discover], and also returns what is attached to the resource alone, at
// any distance. See [catalog.Type.Attachments].
func (r *Reader) DiscoverAttached(ctx context.Context, id armid.ID) ([]target.Resource, error) {
	found, err := r.Discover(ctx, id)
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
			more, err := r.Discover(ctx, attached)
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
func (r *Reader) withChildren(ctx context.Context, self target.Resource, body *Resource) []target.Resource {
	self.Facts, self.ReadAt = body.Facts(), body.ReadAt
	self.Instance = self.Facts.Instance
	found := []target.Resource{self}
	for _, child := range self.Facts.Children {
		if catalog.Has(child, catalog.Inline) {
			found = append(found, target.ByID(child, target.FoundChild))
		}
	}
	for _, child := range r.Children(ctx, self.ID).Items {
		if !needsApproval(child.ID) {
			found = append(found, r.withChildren(ctx, target.ByID(child.ID, target.FoundChild), child)...)
		}
	}
	return found
}

// needsApproval is true for a child such as a backup, which is not in the graph unless the caller names it.
func needsApproval(id armid.ID) bool { return catalog.Of(id).Approval != catalog.NoApproval }

func (r *Reader) discoverContents(ctx context.Context, group armid.ID) ([]target.Resource, error) {
	contents := r.Contents(ctx, group)
	if contents.State == Failed {
		return nil, fmt.Errorf("listing the group: %w", contents.Err)
	}
	listed := slices.DeleteFunc(contents.Items, func(item *Resource) bool { return catalog.IsLock(item.ID) || needsApproval(item.ID) })
	ids := make([]armid.ID, len(listed))
	known := make(map[string]bool)
	for i, item := range listed {
		ids[i], known[item.ID.Key()] = item.ID, true
	}
	bodies := make(map[string]*Resource)
	for _, body := range r.listByType(ctx, ids) {
		if bodies[body.ID.Key()] = body; !known[body.ID.Key()] {
			listed = append(listed, body) // the group's listing has not caught up with it yet
		}
	}

	found := make([][]target.Resource, len(listed))
	Parallel(len(listed), func(i int) { found[i] = r.discoverListed(ctx, listed[i], bodies[listed[i].ID.Key()]) })
	return slices.Concat(found...), wait.Interrupted(ctx, nil)
}

// discoverListed handles one item of a group's listing. body is nil if it has yet to be read.
func (r *Reader) discoverListed(ctx context.Context, item, body *Resource) []target.Resource {
	self, listed := target.ByID(item.ID, target.InGroup), item.Facts()
	if item.ID.Root().Key() != item.ID.Key() {
		self.Origin = target.FoundChild
	}
	if body == nil {
		reading := r.Get(ctx, item.ID)
		if body = reading.Resource; body == nil {
			// The listing still gives its tags and its owner. ARM's refusals will tell the rest.
			self.Facts, self.Missing, self.Listed = listed, reading.Presence == Absent, listed.Instance
			return []target.Resource{self}
		}
	}
	self.Listed = listed.Instance
	return r.withChildren(ctx, self, body)
}

// listByType lists each collection that holds several of the ids, and returns the whole bodies. A
// listing that fails returns nothing, and its resources are then read one by one.
func (r *Reader) listByType(ctx context.Context, ids []armid.ID) []*Resource {
	var samples []armid.ID
	counts := make(map[string]int)
	for _, id := range ids {
		collection := path.Dir(id.Key())
		if counts[collection]++; counts[collection] == worthAListing && !catalog.PartialInListing(id) {
			samples = append(samples, id)
		}
	}
	lists := make([][]*Resource, len(samples))
	Parallel(len(samples), func(i int) { lists[i], _ = r.arm.Siblings(ratelimit.Shortcut(ctx), samples[i], 0) })
	return slices.Concat(lists...)
}
