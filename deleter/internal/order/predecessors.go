package order

import (
	"slices"

	"github.com/disarm/disarm/internal/schedule"
)

// Predecessors knows, for each node, the resources whose staying would make it stay.
type Predecessors struct {
	nodes   []*Node
	direct  map[int][]*Node
	inflows map[int][]schedule.Inflow
}

// Predecessors turns the edges round.
func (o *Order) Predecessors() *Predecessors {
	p := &Predecessors{nodes: o.Nodes, direct: make(map[int][]*Node), inflows: schedule.Inflows(o.Edges)}
	for _, e := range o.Edges {
		if !e.OrderOnly && e.Fan == nil {
			p.direct[e.To] = append(p.direct[e.To], o.Nodes[e.From])
		}
	}
	return p
}

// Of returns the predecessors of n, perhaps more than once.
func (p *Predecessors) Of(n *Node) []*Node {
	firsts := slices.Clone(p.direct[n.Job])
	for _, in := range p.inflows[n.Job] {
		for _, job := range in.From {
			firsts = append(firsts, p.nodes[job])
		}
	}
	return firsts
}
