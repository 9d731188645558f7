package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/target"
)

// This file holds the filter that keeps a run within the plan that it applies.

// ErrStalePlan is documented in package deleter.
var ErrStalePlan = errors.New("the plan is out of date")

func needsCascade(g *Gate, w Write) reach {
	if g.Bound != nil && w.removes() {
		return readCascade
	}
	return readNothing
}

// withinPlan stops a delete that would remove anything that the plan does not show, and any write to a stale scope.
func (c *Check) withinPlan(context.Context) Verdict {
	b := c.gate.Bound
	if b == nil {
		return Verdict{}
	}
	switch stale := c.outsideStale(); {
	case !stale.Passes():
		return stale
	case !c.removes(), c.node.Presence == snapshot.Absent:
		return Verdict{}
	case b.asksUnplanned(c.ApprovedAs):
		return c.keepsWhatThePlanKept()
	case c.Kind == DeleteTarget:
		if verdict := b.stayingVerdict(b.steps[c.Target.Key()]); !verdict.Passes() {
			return verdict
		}
	}
	if c.node.ReadErr != nil {
		return unreadable(c.node.Name, c.node.ReadErr, "its delete may remove more than the plan shows")
	}
	for _, other := range c.removed() {
		known := b.identities[other.Key()]
		if other.ReadErr != nil && known.HasBody() && known.Compare(target.IdentityOf(nil, other.Listed)) != target.Same {
			return unreadable(other.Name, other.ReadErr, whyMayBeNamesake)
		}
	}
	return c.stopAt(func(other *relation.Node) bool { return !b.shows(other, c.node) })
}

// removed returns the resource, and all that its delete takes along and Keep does not hold back.
func (c *Check) removed() []*relation.Node {
	return append([]*relation.Node{c.node}, c.node.TakesAlong(func(other *relation.Node) bool { return !c.evaluation.Stays(other) })...)
}

// keepsWhatThePlanKept is for an approved delete that the plan need not show. That may still not take
// along a resource that the plan shows as staying.
func (c *Check) keepsWhatThePlanKept() Verdict {
	b := c.gate.Bound
	return c.stopAt(func(other *relation.Node) bool { return b.steps[other.Key()] != nil && !b.going[other.Key()] })
}

// stopAt blocks the delete if it would remove a resource that unplanned accepts.
func (c *Check) stopAt(unplanned func(*relation.Node) bool) Verdict {
	for _, other := range c.removed() {
		if unplanned(other) {
			return blockedBy(other.Name, "would be removed, and is not in the plan", staleError(notShown(other)))
		}
	}
	return Verdict{}
}

func staleError(change string) error { return fmt.Errorf("%w: %s", ErrStalePlan, change) }

func notShown(n *relation.Node) string {
	return "it does not show that " + n.Name + " would be removed"
}

// shows reports whether the plan shows that a resource goes with the delete of another, or of itself.
func (b *Bound) shows(removed, deleted *relation.Node) bool {
	coversThisDelete := func(under string) bool { return slices.Contains(b.shownUnder[deleted.Key()], under) }
	shown := b.going[removed.Key()] || slices.ContainsFunc(b.shownUnder[removed.Key()], coversThisDelete)
	return shown && !b.identities[removed.Key()].MayDiffer(target.IdentityOf(removed.Facts, removed.Listed))
}

func isNamesake(n *relation.Node, of target.Identity) bool {
	return of.Compare(target.IdentityOf(n.Facts, n.Listed)) == target.Namesake
}

// changeSincePlan says what makes the step of a graph's resource stale: it has been created again since the plan was
// made, or would now take more along. It is "" for a step that is current. kept is Keep's verdict on the resource.
func (c *Check) changeSincePlan(kept Verdict) string {
	b, n := c.gate.Bound, c.node
	if b == nil || n.Facts == nil {
		return ""
	}
	step, replaced := b.steps[n.Key()], isNamesake(n, c.Target.Identity())
	switch {
	case !b.stayingVerdict(step).Passes():
		return ""
	case step.Absent && replaced && c.Target.Identity().HasBody():
		return "" // it had been replaced before the plan was made, and the run leaves the namesake alone
	case step.Absent, replaced:
		return n.Name + " has been created again"
	case kept.Outcome != "", step.Expect == outcome.Kept:
		return ""
	}
	for _, other := range c.removed() {
		if !b.shows(other, n) {
			return notShown(other)
		}
	}
	return ""
}
