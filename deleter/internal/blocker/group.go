package blocker

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/refs"
)

// GroupListings is what the listings of one group have shown. Examining thousands of resources takes
// minutes, and the listing is then stale. So the next listing examines only the items that have changed.
//
// The zero GroupListings is ready to use. It is not safe for concurrent use.
type GroupListings struct {
	ListedAt time.Time // of the latest listing
	examined map[string]examinedItem
}

type examinedItem struct {
	listed   *refs.Facts
	blockers List
}

func (e examinedItem) isSameAs(listed *refs.Facts) bool {
	return e.listed != nil && !e.listed.Instance.Differs(listed.Instance) && maps.Equal(e.listed.Tags, listed.Tags)
}

// UnexpectedResources lists the target, a group, and adds each resource in it that the graph does not
// account for. ARM would delete those with the group, without a refusal. Listings lag, so a listed
// resource that reads as absent is ignored.
//
// exists is false if the group itself is absent.
func (f *Finder) UnexpectedResources(ctx context.Context, earlier *GroupListings) (exists bool, err error) {
	listing := f.env.Reader.Contents(ctx, f.targets[0])
	switch earlier.ListedAt = time.Now(); listing.State {
	case inventory.Failed:
		return false, fmt.Errorf("listing the group before its delete: %w", listing.Err)
	case inventory.Unsupported:
		return false, nil
	}
	examined := make(map[string]examinedItem)
	var suspects []armid.ID
	for _, r := range listing.Items {
		if r.ReadAt.Before(earlier.ListedAt) {
			earlier.ListedAt = r.ReadAt
		}
		switch listed, before := r.Facts(), earlier.examined[r.ID.Key()]; {
		case before.isSameAs(listed):
			examined[r.ID.Key()], f.found = before, append(f.found, before.blockers...)
		case f.mayBeUnexpected(listed):
			examined[r.ID.Key()], suspects = examinedItem{listed: listed}, append(suspects, r.ID)
		}
	}
	f.readAll(ctx, suspects)
	f.confirmAbsences(ctx, suspects)
	f.checkAll(ctx, suspects, func(id armid.ID) report.ActionKind {
		if f.isUnexpected(ctx, examined[id.Key()].listed) {
			return report.Delete
		}
		return ""
	})
	for _, id := range suspects {
		item, from := examined[id.Key()], len(f.found)
		switch {
		case !f.isUnexpected(ctx, item.listed):
		case f.read(ctx, id).Presence == inventory.Deleting:
			f.note(id, BeingDeleted, whyBeingDeleted)
		default:
			if f.propose(ctx, id, "is in the group, and not in the graph", f.targets, report.Delete) {
				f.found[len(f.found)-1].MayLeave = f.mayLeave(ctx, id)
			}
		}
		item.blockers = slices.Clone(f.found[from:])
		examined[id.Key()] = item
	}
	earlier.examined = examined
	return true, ctx.Err()
}

// mayLeave returns [Blocker.MayLeave] for an unexpected resource.
func (f *Finder) mayLeave(ctx context.Context, id armid.ID) []*refs.Facts {
	along := f.check(ctx, id, report.Delete).MayLeave
	if own := f.read(ctx, id).Facts(); own.MayLeaveSomething() {
		return append(slices.Clip(along), own)
	}
	return along
}

// confirmAbsences reads again each listed resource that reads as absent, and that the run has not deleted.
// The group's delete would take it along if that 404 were wrong.
func (f *Finder) confirmAbsences(ctx context.Context, listed []armid.ID) {
	absent := slices.DeleteFunc(slices.Clone(listed), func(id armid.ID) bool {
		return f.planning() || f.read(ctx, id).Presence != inventory.Absent || f.inRun(id)
	})
	readings := make([]inventory.Reading, len(absent))
	inventory.Parallel(len(absent), func(i int) {
		readings[i] = f.env.Reader.ConfirmAbsence(ctx, absent[i], f.readings[absent[i].Key()].At)
	})
	for i, id := range absent {
		f.readings[id.Key()] = readings[i]
	}
}

// mayBeUnexpected reports whether an item of the group's listing has to be read.
func (f *Finder) mayBeUnexpected(listed *refs.Facts) bool {
	n := f.env.Order.Enclosing(listed.ID)
	switch {
	case catalog.IsLock(listed.ID):
		return false
	case f.planning() && n.ID.IsGroup():
		return !f.inRun(listed.ID) // its owner's delete will have removed it by then
	case n.ID.IsGroup(), f.env.Guard.Unconfirmed(n):
		return true
	case f.planning():
		return n.Facts != nil && n.Instance.Differs(n.Facts.Instance)
	}
	// The run has deleted it, or nearly. It may still be listed, or it may have been created again.
	sameAsBefore := n.Key() == listed.ID.Key() && n.Listed.CreatedAt != "" && n.Listed == listed.Instance
	return !sameAsBefore || f.env.Guard.AskKeep(listed)
}

// isUnexpected reports whether a listed resource, which has been read, is not one that the run has deleted.
func (f *Finder) isUnexpected(ctx context.Context, listed *refs.Facts) bool {
	n, reading := f.env.Order.Enclosing(listed.ID), f.read(ctx, listed.ID)
	if reading.Presence == inventory.Absent {
		return false
	}
	if n.ID.IsGroup() || f.env.Guard.Unconfirmed(n) || f.planning() {
		return true
	}
	m, _ := f.env.View.Locate(listed.ID)
	if facts := reading.Facts(); n.Key() == listed.ID.Key() && facts != nil && m.Instance.IsComparable(facts.Instance) {
		return m.Instance.Differs(facts.Instance) || f.env.Guard.AskKeep(facts)
	}
	if n.Key() == listed.ID.Key() && n.Listed.IsComparable(listed.Instance) {
		return n.Listed.Differs(listed.Instance) || f.env.Guard.AskKeep(listed)
	}
	// Nothing tells which resource it is. One that the run has seen gone must be a new one.
	seenGone := m.Outcome.Gone() && n.Delete == nil && reading.Presence == inventory.Present
	return seenGone || reading.Presence == inventory.Unknown || f.env.Guard.AskKeep(listed)
}

// ManagedGroup adds a blocker if a group is part of a live resource that the run does not delete, as a
// cluster's node group is. beneficiary is the resource of the graph that needs the approval. Its error
// is that of a failed read of the group.
func (f *Finder) ManagedGroup(ctx context.Context, group armid.ID, beneficiary string) error {
	reader := f.env.Reader.Recent(ownerLifetime)
	var facts *refs.Facts
	if n := f.env.Order.Find(group); n != nil {
		facts = n.Facts
	}
	if facts == nil {
		reading := reader.GetConfirmed(ctx, group)
		if facts = reading.Facts(); reading.Presence == inventory.Unknown {
			return fmt.Errorf("cannot tell whether another resource manages %s: %w", group, reading.Err)
		}
	}
	owner := relation.OwnerOf(group, facts)
	if owner.IsZero() {
		return nil
	}
	m, inRun := f.env.View.Locate(owner)
	if n := f.env.Order.Enclosing(owner); n != nil && !n.ID.IsGroup() && !m.Replaced {
		if inRun && !m.Outcome.Gone() && !m.WaitsForAsker {
			f.addMember(m)
		}
		return nil
	}
	why := "manages the group, and is not in the graph"
	switch reading := reader.GetConfirmed(ctx, owner); reading.Presence {
	case inventory.Absent, inventory.Deleting:
		return nil
	case inventory.Unknown:
		why = "manages the group, and cannot be read: " + errtext.Brief(reading.Err).Error()
	}
	action := report.Action{Kind: report.Discard, ID: group.String(), For: beneficiary}
	remedy := Remedy{ID: group, ByOwnDelete: true, Actions: []report.Action{action}}
	f.add(Blocker{Name: owner.String(), Situation: Outside, Why: why, Lasting: true, Remedies: []Remedy{remedy}})
	return nil
}

// ownerLifetime is how long one read of a group's owner serves all the resources in that group.
const ownerLifetime = time.Minute

// GroupToCheck returns the group for which [Finder.ManagedGroup] must be asked before n is deleted, and
// the beneficiary to pass. The group is zero if the caller has named the resource itself.
func GroupToCheck(o *order.Order, n *order.Node) (group armid.ID, beneficiary string) {
	top := n
	for top.Origin == target.FoundChild && top.Parent != nil && !top.Parent.ID.IsGroup() {
		top = top.Parent
	}
	if !n.ID.IsGroup() && top.Origin != target.InGroup {
		return armid.ID{}, ""
	}
	if own := o.Find(n.ID.Group()); own != nil {
		return own.ID, own.Name
	}
	return n.ID.Group(), n.Name
}
