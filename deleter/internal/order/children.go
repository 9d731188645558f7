package order

import (
	"cmp"

	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/schedule"
)

// leaveChildrenToParents sets DeletedWith on each child that the caller did not request, unless its
// parent's delete would be refused for it.
func leaveChildrenToParents(b *builder) {
	for _, n := range b.Nodes {
		for at := n; isLeftToParent(at); at = at.Parent {
			n.DeletedWith = at.Parent
		}
	}
}

func isLeftToParent(n *Node) bool {
	if n.Requested() || n.Parent == nil || n.Parent.ID.IsGroup() {
		return false
	}
	return n.ID.IsChild() && catalog.RemovalOf(n.ID) != catalog.DeleteFirst
}

// foldChildren leaves two more kinds of child to their parent's job: see foldInto. The users of such
// a child go before the parent, and the child's own job comes after the parent's. The parent's job
// starts the child sooner if it must. A requested child is deleted by itself if the parent stays.
func foldChildren(b *builder) {
	parents := b.foldableChildren()
	if len(parents) > 0 {
		b.redirectToParents(parents)
	}
	for _, n := range b.Nodes {
		if n.DeletedWith = cmp.Or(parents[n.Job], n.DeletedWith); n.DeletedWith == nil {
			continue
		}
		n.DeletedWith.CascadeChildren = append(n.DeletedWith.CascadeChildren, n)
		b.Edges = append(b.Edges, schedule.Edge{From: n.DeletedWith.Job, To: n.Job, Why: whyTakesAlong, OrderOnly: true})
	}
}

// redirectToParents puts the users of each folded child before its parent, and takes away the child's own edge to that.
func (b *builder) redirectToParents(parents map[int]*Node) {
	// Every user of a fan gets the same edges, unless the fan leads into the user's own family: a parent with its
	// folded children.
	type kind struct {
		family   *Node
		isFolded bool
	}
	familyOf := func(job int) *Node { return cmp.Or(parents[job], b.Nodes[job]) }
	families := make(map[*schedule.Fan]map[*Node]bool)
	kindOf := func(e schedule.Edge) kind {
		if families[e.Fan] == nil {
			families[e.Fan] = make(map[*Node]bool)
			for pair := range e.Pairs() {
				families[e.Fan][familyOf(pair.To)] = true
			}
		}
		if own := familyOf(e.From); families[e.Fan][own] {
			return kind{own, parents[e.From] != nil}
		}
		return kind{}
	}
	b.Edges = schedule.Rewrite(make([]schedule.Edge, 0, len(b.Edges)), b.Edges, kindOf, func(edges []schedule.Edge, e schedule.Edge) []schedule.Edge {
		if parent := parents[e.To]; parent != nil && familyOf(e.From) != parent {
			edges = append(edges, redirected(e, parent, schedule.Declared))
		}
		if parents[e.From] != b.Nodes[e.To] {
			edges = append(edges, e)
		}
		return edges
	})
}

// foldableChildren returns the parent to fold each child into, by the child's job. It leaves out the
// children of a parent if another resource must be deleted between one of them and that parent.
func (b *builder) foldableChildren() map[int]*Node {
	parents := make(map[int]*Node)
	for _, n := range b.Nodes {
		if parent := b.foldInto(n); parent != nil {
			parents[n.Job] = parent
		}
	}
	if len(parents) == 0 {
		return nil
	}
	merged := func(job int) int { return cmp.Or(parents[job], b.Nodes[job]).Job }
	contracted := schedule.Rewrite(nil, b.Edges, schedule.OneKind, func(edges []schedule.Edge, e schedule.Edge) []schedule.Edge {
		e.To = merged(e.To)
		return append(edges, e)
	})
	for i, e := range contracted {
		contracted[i].From = merged(e.From)
	}
	onCycle := schedule.OnCycle(len(b.Nodes), contracted)
	for job, parent := range parents {
		if onCycle[parent.Job] {
			delete(parents, job)
		}
	}
	return parents
}

// foldInto returns the ancestor whose job should handle a child, or nil.
func (b *builder) foldInto(child *Node) *Node {
	if child.Requested() {
		// One delete of the parent replaces many of its children, which would run one after another.
		if b.parentDeleteRemoves(child) {
			return child.Parent
		}
		return nil
	}
	if child.DeletedWith != nil {
		return nil
	}
	// The child must go first, but only once nothing else keeps its parent from being deleted.
	ancestor := child.Parent
	for ancestor != nil && !ancestor.Requested() {
		ancestor = ancestor.Parent
	}
	if ancestor == nil || ancestor.ID.IsGroup() || b.foldInto(ancestor) != nil {
		return nil
	}
	return ancestor
}

// parentDeleteRemoves reports whether the run will send a delete of the child's direct, top-level
// parent, and that is known to remove the child.
func (b *builder) parentDeleteRemoves(child *Node) bool {
	parent := child.Parent
	switch {
	case parent == nil, parent.Key() != child.ID.Parent().Key(), parent.ID.IsChild():
		return false
	case !parent.Requested(), b.stays(parent.Job):
		return false
	case child.Delete != nil, child.Exists != nil, parent.Delete != nil:
		return false // the caller's funcs must be called
	}
	return catalog.RemovalOf(child.ID).Is(catalog.DeletedWithParent, catalog.RemoveByParentPUT)
}
