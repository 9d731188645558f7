package gate

import (
	"context"
	"slices"
	"sync"

	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/internal/schedule"
)

// This file holds the filters for the graph's grants, such as role assignments. Package order says who may need which.

// audiences remembers which members of each audience have not been seen to go, so that thousands of grants do not
// each look at thousands of resources. The zero audiences is ready to use.
type audiences struct {
	mu   sync.Mutex
	left map[*order.Audience][]*order.Node
}

// ExpectAnew is for a plan that now expects more resources to stay. No check may be running.
func (g *Gate) ExpectAnew() {
	g.audiences.left = nil
	clear(g.hiders.exposures)
}

// visit calls look with the members that have not been seen to go, until it has returned true [maxAwaited] times.
func (all *audiences) visit(a *order.Audience, view blocker.View, look func(*order.Node) bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	left, known := all.left[a]
	if !known {
		left = slices.Clone(a.Members)
	}
	var seen []*order.Node
	end := 0
	for found := 0; end < len(left) && found < maxAwaited; end++ {
		if view.FateOf(left[end]) == blocker.Goes {
			continue
		}
		if seen = append(seen, left[end]); look(left[end]) {
			found++
		}
	}
	if all.left == nil {
		all.left = make(map[*order.Audience][]*order.Node)
	}
	all.left[a] = left[end-len(seen):]
	copy(all.left[a], seen)
}

// ownNode returns the graph's resource that the write deletes. It is nil for any other write, and without a view.
func (c *Check) ownNode() *order.Node {
	if c.Kind != DeleteTarget || c.env.View == nil {
		return nil
	}
	return c.gate.inGraph(c.Target.ID)
}

func (c *Check) scopeGoes(n *order.Node) bool {
	return n != nil && n.Scope != nil && c.env.View.FateOf(n.Scope) == blocker.Goes
}

// notGoneWithScope ends the write for a grant whose scope has been deleted, and that is forbidden since. The caller's
// own role there has gone too, so ARM will never confirm more.
func (c *Check) notGoneWithScope(context.Context) Verdict {
	if !c.gate.Describe && c.node != nil && c.node.Refusal == snapshot.Forbidden && c.scopeGoes(c.ownNode()) {
		return Verdict{Outcome: outcome.Absent}
	}
	return Verdict{}
}

// grantsNotNeeded stops a delete that would remove a grant of the graph, while a resource of the graph that may need
// the grant has not gone.
func (c *Check) grantsNotNeeded(context.Context) Verdict {
	n := c.ownNode()
	if n == nil || c.Accepted || c.scopeGoes(n) {
		return Verdict{}
	}
	var blockers blocker.List
	var kept Verdict
	for _, served := range n.Serves {
		c.gate.audiences.visit(served.Audience, c.env.View, func(member *order.Node) bool {
			if !c.gate.order.MustAwait(n, member) {
				return false
			}
			m, why := c.memberFor(member), served.Why(served.NameFor(n))
			switch {
			case m.Fate == blocker.Undecided:
				waits := c.awaitingBy(schedule.Suspected, member)
				blockers = append(blockers, waits...)
				return waits != nil
			case m.Outcome == outcome.Kept && m.Verdict == "": // Keep has begun to match it during the run
				kept = Verdict{Outcome: outcome.Kept, KeptFor: member.Name, WhyKept: member.Name + " " + why}
			default:
				b := m.AsBlocker()
				b.Why, b.Precaution = why, schedule.Suspected
				blockers = append(blockers, b)
			}
			return true
		})
	}
	switch {
	case len(blockers) == 0 && kept.Outcome == "":
		return Verdict{}
	case c.node != nil && c.node.Presence == snapshot.Absent && c.Target.Delete == nil:
		return Verdict{AbsentSince: c.node.ReadAt} // it may only be too new to be read, so it gets no DELETE
	case kept.Outcome != "" && !slices.ContainsFunc(blockers, func(b blocker.Blocker) bool { return b.Situation == situation.Pending }):
		return kept
	}
	return Verdict{Blockers: blockers, Err: errNotSent}
}

// memberFor is [blocker.View.Locate] for any resource of the graph, also a group or one that the target is in.
func (c *Check) memberFor(n *order.Node) blocker.Member {
	if m, ok := c.env.View.Locate(n.ID); ok && m.Node == n {
		return m
	}
	m := blocker.Member{Node: n, Fate: c.env.View.FateOf(n)}
	if m.Fate == blocker.Stays && !c.gate.Describe {
		m.Outcome = outcome.Skipped
	}
	return m
}
