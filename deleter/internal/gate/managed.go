package gate

import (
	"context"
	"fmt"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errtext"
)

// notManaged stops the delete of a group that a live resource manages, as a cluster does its node group,
// and of what Discover found in such a group. An approved ActionDiscard of the group lets them pass.
func (c *Check) notManaged(ctx context.Context) Verdict {
	if c.Kind != DeleteTarget || !c.gate.store.CanRead(c.Target.ID.Group()) {
		return Verdict{}
	}
	group, beneficiary := groupToCheck(c.env.Order, c.env.Order.Find(c.Target.ID))
	if group.IsZero() {
		return Verdict{}
	}
	manager, err := c.readManager(ctx, group)
	if manager.IsZero() {
		return Verdict{Err: err}
	}
	const text = "its resource group is part of another resource"
	if n := c.env.Order.Enclosing(manager); n != nil && !n.ID.IsGroup() && !c.gate.store.IsReplaced(n.ID) {
		// The run deletes the manager too, which must go first.
		if m, inRun := c.env.View.Locate(manager); inRun && !outcome.Gone(m.Outcome) && !m.WaitsForAsker {
			return heldBy(blocker.List{m.AsBlocker()}, text)
		}
		return Verdict{}
	}

	// One answer serves all the resources in the group.
	why := "manages the group, and is not in the graph"
	switch reading := c.gate.store.Recent(timing.Lag).GetConfirmed(ctx, manager, store.ExpectEither); reading.Presence {
	case snapshot.Absent, snapshot.Deleting:
		return Verdict{}
	case snapshot.Unknown:
		why = "manages the group, and cannot be read: " + errtext.Brief(reading.Err).Error()
	}
	discard := []api.Action{{Kind: api.ActionDiscard, ID: group.String(), For: beneficiary}}
	if c.gate.Hooks.IsApproved(discard[0], target.Identity{}) {
		return Verdict{Approvals: discard}
	}
	remedies := []blocker.Remedy{{Means: blocker.LeaveToDelete, ID: group, Actions: discard}}
	return heldBy(blocker.List{{Name: manager.String(), Situation: situation.Outside, Why: why, Lasting: true, Remedies: remedies}}, text)
}

// groupToCheck returns the group whose manager protects n, and the resource of the graph that would need the
// approval. The group is zero if the caller has named the resource itself.
func groupToCheck(o *order.Order, n *order.Node) (group armid.ID, beneficiary string) {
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

// readManager returns the resource that a group names as its manager. It is zero if there is none.
func (c *Check) readManager(ctx context.Context, group armid.ID) (armid.ID, error) {
	if n := c.env.Order.Find(group); n != nil && n.Facts != nil {
		return relation.OwnerOf(group, n.Facts), nil
	}
	reading := c.gate.store.GetConfirmed(ctx, group, store.ExpectEither)
	if reading.Presence == snapshot.Unknown {
		return armid.ID{}, fmt.Errorf("cannot tell whether another resource manages %s: %w", group, reading.Err)
	}
	return relation.OwnerOf(group, reading.Facts), nil
}
