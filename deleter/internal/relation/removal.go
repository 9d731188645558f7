package relation

import (
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
)

// Cascade is one step by which a delete reaches further: deleting From removes To.
type Cascade struct {
	From, To *Node
	Owned    bool // From owns To; otherwise To is nested in From
	ByOption bool // an edit of From's deleteOption would prevent it
}

// Cascades returns what deleting n removes directly: its children, and what it owns.
func (n *Node) Cascades() []Cascade {
	cascades := make([]Cascade, 0, len(n.Children))
	for _, child := range n.Children {
		cascades = append(cascades, Cascade{From: n, To: child})
	}
	for _, e := range n.Uses {
		if e.Removes {
			cascades = append(cascades, Cascade{From: n, To: e.Node, Owned: true, ByOption: e.ByOption})
		}
	}
	return cascades
}

// Owners returns the cascades by which another resource's delete removes n, not counting its parent's.
// The same owner comes only once, and is ByOption if any of the evidence says so.
// Callers must not change the slice.
func (n *Node) Owners() []Cascade { return n.owners }

// findOwners is asked once for each node, since a group or a shared resource can have thousands of users.
func (n *Node) findOwners() (owners []Cascade) {
	at := make(map[*Node]int)
	for _, e := range n.Users {
		if !e.Removes {
			continue
		}
		i, known := at[e.Node]
		if !known {
			i, at[e.Node] = len(owners), len(owners)
			owners = append(owners, Cascade{From: e.Node, To: n, Owned: true})
		}
		owners[i].ByOption = owners[i].ByOption || e.ByOption
	}
	return owners
}

// RemovedWith returns all that deleting n removes besides n, each with the step that reaches it. It
// follows only the steps that follow accepts.
func (n *Node) RemovedWith(follow func(Cascade) bool) (removed []Cascade) {
	seen := map[*Node]bool{n: true}
	var visit func(from *Node)
	visit = func(from *Node) {
		for _, step := range from.Cascades() {
			if !seen[step.To] && follow(step) {
				seen[step.To], removed = true, append(removed, step)
				visit(step.To)
			}
		}
	}
	visit(n)
	return removed
}

// TakesAlong returns what deleting n removes too, as a plan shows it. It follows only the nodes that
// goes accepts. It leaves out n's contents if n is a group, and inner parts such as IP configurations.
func (n *Node) TakesAlong(goes func(*Node) bool) (nodes []*Node) {
	removed := n.RemovedWith(func(step Cascade) bool {
		ownContents := step.From == n && n.ID.IsGroup()
		return !ownContents && step.To.Presence != snapshot.Absent && goes(step.To)
	})
	for _, step := range removed {
		if step.Owned || step.To.isKnownByName() {
			nodes = append(nodes, step.To)
		}
	}
	return nodes
}

// isKnownByName is false for the inner parts of a body, and for settings that always exist. People do
// not think of those as resources.
func (n *Node) isKnownByName() bool {
	switch {
	case n.Target != nil:
		return true
	case catalog.RemovalOf(n.ID) == catalog.NoDELETE && catalog.IsSetting(n.ID):
		return false
	case n.Facts != nil, n.Listed != nil:
		return true
	}
	return !n.OnlyMentioned && catalog.RemovalOf(n.ID) == catalog.DeletedWithParent
}

// Owned returns the resources that deleting n removes although they are not in n. It leaves out what
// is nested in those, except for the contents of a group.
func (n *Node) Owned() (ids []armid.ID) {
	for _, other := range n.TakesAlong(func(*Node) bool { return true }) {
		if !n.ID.Contains(other.ID) && (len(other.Owners()) > 0 || other.Parent != nil && other.Parent.ID.IsGroup()) {
			ids = append(ids, other.ID)
		}
	}
	return ids
}

// Along is what a delete removes besides its own resource.
type Along struct {
	Names    []string      // see [Node.TakesAlong]
	Owned    []armid.ID    // see [Node.Owned]
	MayLeave []*refs.Facts // see [MayLeaveSomething]
}

// Along returns all that deleting n removes too.
func (n *Node) Along() Along {
	nodes := n.TakesAlong(func(*Node) bool { return true })
	along := Along{Owned: n.Owned(), MayLeave: MayLeaveSomething(nodes)}
	for _, other := range nodes {
		along.Names = append(along.Names, other.Name)
	}
	return along
}

// Plus returns what two deletes take along together.
func (a Along) Plus(b Along) Along {
	return Along{Names: append(a.Names, b.Names...), Owned: append(a.Owned, b.Owned...), MayLeave: append(a.MayLeave, b.MayLeave...)}
}

// MayLeaveSomething returns the facts of those nodes that leave something behind when another's delete
// removes them: the role assignments of a principal, or soft-deleted remains.
func MayLeaveSomething(nodes []*Node) (all []*refs.Facts) {
	for _, n := range nodes {
		if n.Facts.MayLeaveSomething() {
			all = append(all, n.Facts)
		}
	}
	return all
}

func (ix *Index) markRemoved() {
	var mark func(n *Node)
	mark = func(n *Node) {
		if n.Removed {
			return
		}
		n.Removed = true
		for above := n.Parent; above != nil && !above.HoldsRemoved; above = above.Parent {
			above.HoldsRemoved = true
		}
		for _, step := range n.Cascades() {
			mark(step.To)
		}
	}
	for _, n := range ix.nodes {
		if n.Target != nil {
			mark(n)
		}
	}
}

// markUsers follows the back references. Whoever uses a whole resource depends on its parts too, and
// whoever owns a group depends on all that is in it.
func (ix *Index) markUsers() {
	var follow func(n *Node)
	mark := func(n *Node) {
		if !n.UsesRemoved {
			n.UsesRemoved = true
			follow(n)
		}
	}
	follow = func(n *Node) {
		for _, e := range n.Users {
			if e.Evidence == IDInUsed {
				mark(e.Node)
			}
		}
		for _, child := range n.Children {
			if n.UsesRemoved && child.Inline {
				mark(child)
			}
		}
	}
	for _, n := range ix.nodes {
		if n.Indexed {
			mark(n)
		} else if n.Removed || n.HoldsRemoved || n.ID.IsGroup() {
			follow(n)
		}
	}
}
