package gate

import (
	"cmp"
	"context"

	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
)

// loss is what a write would take away from others.
type loss struct {
	// subjects are the resources that others may name: those that the write removes, except for inner parts.
	subjects []subject
	// parts are the child resources that are removed without their parent: those that the target owns, and the target
	// itself if it is in one of parents.
	parts   []subject
	names   relation.Names
	removed map[string]bool // by key
	// parents holds the keys of the graph's resources that the target is in. Whoever needs one of those as a
	// whole, such as a server by its host name, needs its parts too.
	parents map[string]bool
	// unread is a failed read that may hide a part of the loss, or a name that others know a part by.
	unread error
}

// mayBreak reports whether the write removes something that another resource could need.
func (c *Check) mayBreak() bool {
	if c.node == nil || c.Kind == Edit || c.node.Presence == snapshot.Deleting {
		return false
	}
	// The check of its parent has covered a child that nobody requested.
	if n := c.gate.inGraph(c.Target.ID); n != nil && n.Representative() != n {
		return false
	}
	return c.gate.store.CanRead(c.Target.ID) && !c.Target.ID.IsGroup()
}

// inGraph returns the graph's resource that has the id, or nil.
func (g *Gate) inGraph(id armid.ID) *order.Node {
	if g.order == nil {
		return nil
	}
	return g.order.Find(id)
}

// readNamedChildren lists the children that others may name, unless the group's listing has put them into the graph.
func (c *Check) readNamedChildren(ctx context.Context) {
	if c.namedChildren = (store.Listing{}); c.Target.Origin == target.InGroup || c.node.Facts == nil {
		return
	}
	for _, name := range catalog.NamedChildren(c.Target.ID) {
		listing := c.gate.store.Collection(ctx, c.Target.ID, name)
		c.namedChildren.Items, c.namedChildren.Err = append(c.namedChildren.Items, listing.Items...), cmp.Or(c.namedChildren.Err, listing.Err)
	}
}

// loss returns what the write would remove, going by the latest reads.
func (c *Check) loss() *loss {
	l := &loss{removed: make(map[string]bool), parents: make(map[string]bool)}
	add := func(id armid.ID, facts *refs.Facts) {
		if n := c.gate.inGraph(id); facts == nil && n != nil {
			facts = n.Facts
		}
		if l.names.Add(id, facts); relation.MayBeNeeded(id) || id.IsGroup() {
			l.subjects = append(l.subjects, subject{id, facts})
		}
	}
	add(c.Target.ID, cmp.Or(c.node.Facts, c.Target.Facts))
	l.removed[c.Target.Key()], l.unread = true, cmp.Or(c.node.ListErr, c.node.CascadeErr, c.namedChildren.Err)

	goes := func(step relation.Cascade) bool {
		return step.To.Presence != snapshot.Absent && !c.evaluation.Stays(step.To)
	}
	for _, step := range c.node.RemovedWith(goes) {
		other := step.To
		l.unread = cmp.Or(l.unread, other.ReadErr, other.ListErr)
		if l.removed[other.Key()] = true; !other.ID.IsChild() && !other.ID.IsExtension() || other.Facts != nil && len(other.Facts.Tokens) > 0 {
			add(other.ID, other.Facts)
		} else if step.Owned && relation.MayBeNeeded(other.ID) {
			l.parts = append(l.parts, subject{id: other.ID})
		}
	}
	for _, child := range c.namedChildren.Items {
		add(child.ID, child.Facts())
	}
	n := c.gate.inGraph(c.Target.ID)
	if n == nil {
		return l
	}
	for _, child := range n.CascadeChildren {
		if child.Facts != nil && len(child.Facts.Tokens) > 0 {
			add(child.ID, child.Facts)
		}
	}
	for above := n.Parent; above != nil && !above.ID.IsGroup(); above = above.Parent {
		if c.gate.Stays(above.Target) != outcome.Kept {
			l.parents[above.Key()], l.parts = true, append(l.parts, subject{id: c.Target.ID})
			add(above.ID, above.Facts)
		}
	}
	return l
}

// removes reports whether id, or something that it is in, is removed.
func (l *loss) removes(id armid.ID) bool { return isInAny(l.removed, id) }

// isInAny reports whether id, or something that it is in, has one of the keys.
func isInAny(keys map[string]bool, id armid.ID) bool {
	for ; !id.IsZero(); id = id.Parent() {
		if keys[id.Key()] {
			return true
		}
	}
	return false
}

// needIn returns the first use in a body that the loss would break. It returns none if ARM will refuse the write
// for that body anyway, since the blocker rules then decide what becomes of it.
func (l *loss) needIn(body *refs.Facts) (need relation.Use, found bool) {
	for _, use := range relation.Resolve(body, &l.names) {
		isLost := l.removes(use.Used) || l.parents[use.Used.Key()]
		switch {
		case !isLost, use.Used.IsGroup(), use.Evidence == relation.IDInUsed, l.removes(use.User):
		case use.Kind == relation.Enforced:
			return relation.Use{}, false
		case use.Kind == relation.Needed && !found:
			need, found = use, true
		}
	}
	return need, found
}
