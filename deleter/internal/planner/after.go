package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/internal/schedule"
)

// This file works out what each step comes after.

// edgesInOrderOfDeletion returns the edges that a plan shows. In a run, the job of a child that
// is left to its parent comes after the parent's job. The child itself is gone no later than its parent.
func (p *planner) edgesInOrderOfDeletion(drafts []draft) (edges []schedule.Edge) {
	nodes := p.Order.Nodes
	for _, edge := range p.Order.Edges {
		if edge.Fan != nil && !slices.ContainsFunc(nodes[edge.From].CascadeChildren, func(child *order.Node) bool { return edge.Fan.Reaches(child.Job) }) {
			edges = append(edges, edge)
			continue
		}
		for e := range edge.Pairs() {
			if nodes[e.To].DeletedWith == nodes[e.From] {
				e = schedule.Edge{From: e.To, To: e.From, Why: order.WhyInside, Strength: schedule.Fixed}
			}
			edges = append(edges, e)
		}
	}
	// A run learns these from ARM's refusals.
	for job := range drafts {
		for _, b := range drafts[job].waitsFor {
			if first := b.Node.Representative(); first.Job != job {
				edges = append(edges, schedule.Edge{From: first.Job, To: job, Why: cmp.Or(b.Why, "is in its way"), Strength: b.Precaution})
			}
		}
	}
	edges = slices.DeleteFunc(edges, func(e schedule.Edge) bool { return drafts[e.From].KeptFor != "" })
	edges = schedule.Rewrite(edges[:0], edges, schedule.OneKind, func(edges []schedule.Edge, e schedule.Edge) []schedule.Edge {
		if drafts[e.To].KeptFor != "" {
			return edges
		}
		return append(edges, e)
	})
	edges, _ = schedule.BreakCycles(len(nodes), edges) // there is no cycle of declared edges, or there would be no order
	return edges
}

// setAfter gives each draft one edge from each resource that goes before it. The drafts that come after the same fans
// and the same other resources share one list. The only error is [order.ErrTooManyPairs].
func setAfter(drafts []draft, edges []schedule.Edge) error {
	fans, inflows := schedule.FansFrom(edges), schedule.Inflows(edges)
	for _, e := range onePerPair(edges) {
		// An edge that a fan has too would only make this draft's list differ from the others.
		if !slices.ContainsFunc(fans[e.From], func(fan *schedule.Fan) bool { return fan.Reaches(e.To) }) {
			drafts[e.To].After = append(drafts[e.To].After, api.Edge{ID: drafts[e.From].ID, Why: e.Why, OrderOnly: e.OrderOnly})
		}
	}
	var budget order.Budget
	lists := make(map[string][]api.Edge)
	for job, ins := range inflows {
		key := fmt.Appendf(nil, "%#v", drafts[job].After)
		for _, in := range ins {
			key = fmt.Appendf(key, "%p%q", in.Fan, in.Why)
		}
		if lists[string(key)] == nil {
			lists[string(key)] = withInflows(drafts[job].After, ins, drafts)
			if !budget.Spend(len(lists[string(key)])) {
				return order.ErrTooManyPairs
			}
		}
		drafts[job].After = lists[string(key)]
	}
	return nil
}

// withInflows returns a list that has no spare capacity, so that a caller who appends to it changes no other step.
func withInflows(after []api.Edge, inflows []schedule.Inflow, drafts []draft) []api.Edge {
	seen := make(map[int]bool)
	for _, in := range inflows {
		for _, first := range in.From {
			if !seen[first] {
				seen[first], after = true, append(after, api.Edge{ID: drafts[first].ID, Why: in.Why})
			}
		}
	}
	return slices.Clip(after)
}

// onePerPair keeps the first edge between two jobs, or the first that is more than an order. It leaves out fans.
func onePerPair(edges []schedule.Edge) (kept []schedule.Edge) {
	at := make(map[[2]int]int)
	for _, e := range edges {
		if e.Fan != nil {
			continue
		}
		if i, repeated := at[[2]int{e.From, e.To}]; !repeated {
			at[[2]int{e.From, e.To}], kept = len(kept), append(kept, e)
		} else if kept[i].OrderOnly && !e.OrderOnly {
			kept[i] = e
		}
	}
	return kept
}
