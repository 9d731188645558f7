package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/schedule"
)

// This file says how a write waits for a resource of the graph that needs, or may need, what the write removes.

// awaiting returns the blocker for a member that may yet stay, and whose need has been seen. It returns none if that
// member cannot go first.
func (c *Check) awaiting(ctx context.Context, n *order.Node) blocker.List {
	return c.awaitingAtLeast(ctx, schedule.Precaution, n)
}

// awaitingAtLeast waits with the given strength, or insists if that is not enough and the member outranks the target.
func (c *Check) awaitingAtLeast(ctx context.Context, strength schedule.Strength, n *order.Node) blocker.List {
	if waits := c.awaitingBy(strength, n); waits != nil || !c.outranks(ctx, n) {
		return waits
	}
	return c.awaitingBy(schedule.Insisted, n)
}

func (c *Check) awaitingBy(strength schedule.Strength, n *order.Node) blocker.List {
	if !c.env.View.CanGoFirst(n, strength) {
		return nil
	}
	return blocker.List{{Name: n.Name, Situation: situation.Pending, Node: n, Precaution: strength}}
}

// isUndecided reports whether a blocker is one that [Check.awaiting] returns.
func isUndecided(b blocker.Blocker) bool { return b.Precaution > schedule.Hint && b.Why == "" }

// isExpectedToStay reports whether a blocker is one that [Check.staying] returns in a plan.
func isExpectedToStay(b blocker.Blocker) bool {
	return b.Situation == situation.Pending && b.Precaution > schedule.Hint && b.Why != ""
}

// staying returns the blocker for a member that stays. In a plan that is a wait which is expected to fail.
func (c *Check) staying(ctx context.Context, m blocker.Member, why string) blocker.List {
	b := m.AsBlocker()
	b.Why, b.Precaution = strings.TrimPrefix(b.Why+", and "+why, ", and "), schedule.Precaution
	if b.Situation == situation.Pending && c.outranks(ctx, m.Node) {
		b.Precaution = schedule.Insisted
	}
	return blocker.List{b}
}

// outranks reports whether a member goes before the target although the target needs it too. Of two resources that
// need each other, one must go first. That should be the one that is likely to stay, so that the other is still there.
func (c *Check) outranks(ctx context.Context, n *order.Node) bool {
	own := c.gate.inGraph(c.Target.ID)
	return own != nil && c.gate.isLikelyToStay(ctx, n) && !c.gate.isLikelyToStay(ctx, own)
}

// isLikelyToStay reports whether a lock, or a user outside the graph, was in sight when it was first asked: for n,
// or for what must go before n.
func (g *Gate) isLikelyToStay(ctx context.Context, n *order.Node) bool {
	if known, ok := g.likelyToStay.Load(n); ok {
		return known == true
	}
	holds := func(use relation.Use) bool {
		user := g.order.Enclosing(use.User)
		return use.Holds() && (user == nil || user.ID.IsGroup())
	}
	likely := g.Stays(n.Target) != "" || len(g.usersOf([]subject{{n.ID, n.Facts}}, holds)) > 0 || g.store.Recent(timing.Settle).IsLocked(ctx, n.ID)
	likely = likely || slices.ContainsFunc(g.predecessors().Of(n), func(first *order.Node) bool { return g.isLikelyToStay(ctx, first) })
	g.likelyToStay.Store(n, likely)
	return likely
}
