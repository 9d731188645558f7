package gate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/disarm/disarm/deleter/internal/keep"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
)

// This file finds what a delete takes along although the resource's body does not say so: the groups whose managedBy
// names the resource, and what its children own.

// managedGroups is one listing of a subscription's groups. It does not change.
type managedGroups struct {
	byManager map[string][]managedGroup // by the key of the manager's top-level resource
	err       error
	at        time.Time
}

type managedGroup struct {
	listed  *refs.Facts
	manager armid.ID
}

// groupListings holds the latest listing of each subscription.
type groupListings struct {
	busy   lock // held during a listing, so that one serves all checks
	latest map[string]*managedGroups
}

// briefListing is how long a run with nothing to protect waits for a listing of groups.
const briefListing = 5 * time.Second

// mayManageGroups is false for the types that run no workload, such as networks, disks and alerts.
func mayManageGroups(id armid.ID) bool { return !id.Group().IsZero() && relation.NeedsSearch(id) }

// ListGroups lists the groups that checks will ask for, and blocks until it is done. A run that needs no survey calls
// it beside its first reads, so that no delete has to wait for it.
func (g *Gate) ListGroups(ctx context.Context) {
	for _, t := range g.Graph.All() {
		if g.store.CanRead(t.ID) && !t.Missing && mayManageGroups(t.ID) {
			g.groupsAround(ctx, g.store, t.ID)
		}
	}
}

// groupsAround returns the managed groups of id's subscription. Keep and a plan's bound need a fresh listing. Any
// other run lists once, since a group is made together with its manager.
func (g *Gate) groupsAround(ctx context.Context, s *store.Store, id armid.ID) *managedGroups {
	defer g.groupListings.busy.hold()()
	subscription, protects := id.Group().Parent(), g.NeedsSurvey()
	last := g.groupListings.latest[subscription.Key()]
	if last != nil && (g.Describe || time.Since(last.at) < timing.Fresh || !protects && !store.IsOutage(last.err)) {
		return last
	}
	listCtx := ctx
	if !protects {
		var cancel context.CancelFunc
		listCtx, cancel = context.WithTimeout(ctx, briefListing)
		defer cancel()
		s = s.Optional()
	}
	listing := s.Groups(listCtx, subscription)
	groups := &managedGroups{byManager: make(map[string][]managedGroup), at: time.Now()}
	if listing.Err != nil {
		groups.err = fmt.Errorf("listing the groups of %s: %w", subscription, listing.Err)
	}
	for _, item := range listing.Items {
		groups.at = item.ReadAt // the store may have had the answer already
		listed := item.Facts()
		if manager := relation.OwnerOf(item.ID, listed); !manager.IsZero() && !item.ID.Contains(manager) {
			key := manager.Root().Key()
			groups.byManager[key] = append(groups.byManager[key], managedGroup{listed, manager})
		}
	}
	if ctx.Err() == nil {
		g.groupListings.latest[subscription.Key()] = groups
	}
	return groups
}

// addHiddenCascades adds to the reader's snapshot what listings show to go with the index's resources. It does so
// for those that stay too, since a group is part of its manager. It reports whether the snapshot has changed.
func (r *reader) addHiddenCascades(ctx context.Context, ix *relation.Index, evaluation *keep.Evaluation) (changed bool) {
	for _, n := range ix.Nodes() {
		if n.Facts == nil || n.CascadeErr != nil || !n.Removed && !evaluation.Stays(n) {
			continue
		}
		addedChildren, childrenErr := r.addOwningChildren(ctx, n)
		addedGroups, groupsErr := r.addManagedGroups(ctx, ix, n)
		changed = changed || addedChildren || addedGroups
		if err := cmp.Or(childrenErr, groupsErr); err != nil && n.Removed {
			r.snapshot.Entry(n.ID).CascadeErr, changed = err, true
		}
	}
	return changed
}

// addOwningChildren serves a reader that lists no other children.
func (r *reader) addOwningChildren(ctx context.Context, n *relation.Node) (added bool, err error) {
	if r.reach >= readCascade {
		return false, nil
	}
	for _, name := range catalog.OwningChildren(n.ID) {
		listing := r.store.Collection(ctx, n.ID, name)
		for _, child := range listing.Items {
			if r.snapshot.Entry(child.ID).Facts == nil {
				r.snapshot.SetReading(child.ID, snapshot.Reading{Presence: snapshot.Present, Facts: child.Facts(), At: child.ReadAt})
				added = true
			}
		}
		err = cmp.Or(err, listing.Err)
	}
	return added, err
}

func (r *reader) addManagedGroups(ctx context.Context, ix *relation.Index, n *relation.Node) (added bool, err error) {
	if !mayManageGroups(n.ID) {
		return false, nil
	}
	groups := r.gate.groupsAround(ctx, r.store, n.ID)
	for _, group := range groups.byManager[n.ID.Root().Key()] {
		if !n.ID.Contains(group.manager) {
			continue
		}
		if e := r.snapshot.Entry(group.listed.ID); e.Facts == nil && e.Listed == nil {
			e.Listed, added = group.listed, true
		}
	}
	if groups.err == nil || !n.Removed || r.reach < readCascade {
		return added, groups.err
	}
	// A resource often refers to something in the group that it manages, and that group may still be readable.
	var reads relation.Reads
	for group := range n.UsedGroups() {
		if !group.Contains(n.ID) {
			reads.Need(cmp.Or(ix.Node(group.Key()), &relation.Node{Entry: snapshot.Entry{ID: group}}), snapshot.Body)
		}
	}
	r.store.Fill(ctx, r.snapshot, reads.Requests, store.FillOptions{})
	return added, groups.err
}

// noteOwned notes what a child that is not in the graph owns, which goes with that child's parent.
func (g *Gate) noteOwned(child *refs.Facts) {
	for _, ref := range child.Refs {
		if ref.Direction == catalog.Owns {
			g.owners[ref.Target.Key()] = child.ID
		}
	}
}

// cascadeKnown stops a delete under a Keep or a plan's bound, if an outage hides what it takes along. Any other failure
// is only reported, or a caller whose role is on one group could delete nothing.
func (c *Check) cascadeKnown(context.Context) (v Verdict) {
	if c.node == nil || !c.removes() {
		return v
	}
	for _, n := range c.removed() {
		switch err := n.CascadeErr; {
		case err == nil:
		case store.IsOutage(err) && (c.gate.isKeeping() || c.gate.Bound != nil):
			return unreadable("the groups of "+n.ID.Group().Parent().String(), err, "what its delete takes along is not known")
		default:
			v.Unread = []string{Unread("what its delete takes along", err)}
		}
	}
	return v
}
