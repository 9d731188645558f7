// Package order works out which resources must be deleted before which. It does no I/O.
//
// [Build] runs a list of passes over the graph, and each pass adds or changes edges. For a machine
// whose NIC is in a subnet of a network, the passes find the edges
//
//	machine → NIC → network → subnet
//
// The subnet comes after its network because it is left to the network's delete: one request removes
// both. Every edge has a strength, and where edges form a cycle the weakest is dropped.
package order

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/schedule"
)

// Node is a resource with its place in the order. It does not change once [Build] has returned.
type Node struct {
	*target.Target
	Job int // its index, in the set and in the schedule

	Parent          *Node   // the nearest resource of the graph that it is in
	DeletedWith     *Node   // the ancestor whose delete it is left to
	CascadeChildren []*Node // the nodes whose DeletedWith it is
	Owner           *Node   // the resource whose delete removes it, although it is not its child

	Scope  *Node    // for a grant that goes with its scope: the node that stands for that scope
	Serves []Served // who may need the grants that its delete removes
}

// Representative returns the node that stands for n in the order. That is n itself, except for a
// child that the caller did not request and that is left to its parent. It is nil for nil.
func (n *Node) Representative() *Node {
	if n != nil && n.DeletedWith != nil && !n.Requested() {
		return n.DeletedWith
	}
	return n
}

// Order is the resources of a graph and the edges between them. It has no cycle.
type Order struct {
	Set   *target.Set
	Nodes []*Node // in the order of the set
	Edges []schedule.Edge

	aheadOf map[[2]int]bool // the jobs of a member and a waiter, where the waiter goes first: see [Order.MustAwait]
}

// Find returns the node that has exactly this id, or nil.
func (o *Order) Find(id armid.ID) *Node { return o.node(o.Set.Find(id)) }

// Enclosing returns the innermost node that has this id or contains it, or nil.
func (o *Order) Enclosing(id armid.ID) *Node { return o.node(o.Set.Enclosing(id)) }

// Resolve returns the node that a name stands for, or nil: see [target.Set.Resolve].
func (o *Order) Resolve(name string) *Node { return o.node(o.Set.Resolve(name)) }

func (o *Order) node(index int, ok bool) *Node {
	if !ok {
		return nil
	}
	return o.Nodes[index]
}

// NewSchedule returns a schedule of the nodes in which nothing has started. cost estimates the time of a node's delete.
func (o *Order) NewSchedule(lane func(*Node) int, cost func(*Node) time.Duration) *schedule.Schedule {
	jobs := make([]schedule.Job, len(o.Nodes))
	for i, n := range o.Nodes {
		jobs[i].Lane = lane(n)
		if n.DeletedWith == nil {
			jobs[i].Cost = cost(n)
		}
	}
	return schedule.New(jobs, o.Edges)
}

// ErrCycle is what a [*CycleError] matches.
var ErrCycle = errors.New("the resources' Uses form a cycle")

// CycleError lists resources of which each was declared to go before the next, and the last before the first.
type CycleError struct{ Names []string }

func (e *CycleError) Error() string {
	return "a cycle, in which each must go before the next: " + strings.Join(slices.Concat(e.Names, e.Names[:1]), " → ")
}

// Is lets [errors.Is] match [ErrCycle].
func (e *CycleError) Is(target error) bool { return target == ErrCycle }

// builder is an order under construction.
type builder struct {
	*Order
	uses  []relation.Use
	stays func(job int) bool
	cycle []int // set by breakCycles if declared edges form a cycle

	budget Budget // of the current pass, which stops if that is exceeded
}

// pass is one step of [Build]. Each is documented at its function.
type pass func(*builder)

var passes = []pass{
	leaveChildrenToParents, findOwners, containment, declaredUses, references, plannedOrder, ownerCascades,
	grantsLast, breakCycles, foldChildren, settleGrants, markEarlyStart,
}

// Build orders the resources of a set. uses are the dependencies that were found in their bodies, and
// stays reports whether a resource may not be deleted. The errors are a [*CycleError] and [ErrTooManyPairs].
func Build(set *target.Set, uses []relation.Use, stays func(job int) bool) (*Order, error) {
	b := newBuilder(set, uses, stays)
	for _, run := range passes {
		b.budget = Budget{}
		if run(b); b.budget.isExceeded() {
			return nil, ErrTooManyPairs
		}
		if b.cycle == nil {
			continue
		}
		err := new(CycleError)
		for _, job := range b.cycle {
			err.Names = append(err.Names, b.Nodes[job].Name)
		}
		return nil, err
	}
	return b.Order, nil
}

func newBuilder(set *target.Set, uses []relation.Use, stays func(job int) bool) *builder {
	resources := set.All()
	b := &builder{Order: &Order{Set: set, Nodes: make([]*Node, len(resources))}, uses: uses, stays: stays}
	nodes := make([]Node, len(resources))
	for i := range nodes {
		nodes[i] = Node{Target: &resources[i], Job: i}
		b.Nodes[i] = &nodes[i]
	}
	expected := len(uses)
	for _, n := range b.Nodes {
		if n.Parent = b.Enclosing(n.ID.Parent()); n.Parent != nil {
			expected++
		}
		expected += min(len(n.Uses), 1)
	}
	b.Edges = make([]schedule.Edge, 0, expected)
	return b
}

func (b *builder) add(from, to *Node, strength schedule.Strength, why string) {
	b.Edges = append(b.Edges, schedule.Edge{From: from.Job, To: to.Job, Strength: strength, Why: why})
}

// UsesIn returns the dependencies that the bodies of a set's resources show. children are the bodies of
// those of their children that hold references, and are not in the set.
func UsesIn(set *target.Set, children ...*refs.Facts) (uses []relation.Use) {
	var names relation.Names
	for _, r := range set.All() {
		names.Add(r.ID, r.Facts)
	}
	for _, r := range set.All() {
		uses = append(uses, relation.Resolve(r.Facts, &names)...)
	}
	for _, child := range children {
		uses = append(uses, relation.Resolve(child, &names)...)
	}
	return uses
}

// FoundUses returns, for each resource of the set, the names of the others that its body shows it to
// use. It leaves out any that would form a cycle, so a caller can declare them all.
func FoundUses(set *target.Set) [][]string {
	b := newBuilder(set, UsesIn(set), nil)
	for _, run := range []pass{findOwners, containment, declaredUses, references, breakCycles} {
		run(b)
	}
	found := make([][]string, len(b.Nodes))
	for _, e := range b.Edges {
		if e.Strength < schedule.Declared {
			found[e.From] = append(found[e.From], b.Nodes[e.To].Name)
		}
	}
	return found
}

// HasOwnDelete reports whether a resource is in the graph, and is not left to its parent.
func (o *Order) HasOwnDelete(id armid.ID) bool {
	n := o.Find(id)
	return n != nil && n.DeletedWith == nil
}
