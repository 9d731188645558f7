package keep

import (
	"strings"

	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
)

// extent is how much of a resource stays.
type extent uint8

const (
	nothing       extent = iota
	containerOnly        // it stays because something in it does; other requested contents may go
	whole
)

// reason is the matched resource for whose sake others stay.
type reason struct {
	node *relation.Node
	// outsideTeardown says that the teardown neither removes it nor anything in it. What stays for such a
	// resource is Blocked rather than Kept, since the caller may not have expected it.
	outsideTeardown bool
}

// protectMatched applies rule 1. Resources of the teardown come first, so that one which stays for both
// kinds of reason is Kept.
func (e *Evaluation) protectMatched() {
	for _, outsideTeardown := range []bool{false, true} {
		for _, n := range e.index.Nodes() {
			inTeardown := n.Removed || n.HoldsRemoved
			if e.matched[n.Key()] && inTeardown != outsideTeardown {
				e.protect(n, whole, &reason{node: n, outsideTeardown: outsideTeardown})
				e.need(n)
			}
		}
	}
}

// protect marks a node as staying, and with it all that it depends on.
func (e *Evaluation) protect(n *relation.Node, x extent, why *reason) {
	s := e.states[n]
	if s.extent >= x {
		return
	}
	s.extent = x
	if s.keptFor == nil || why.node == n {
		s.keptFor = why
	}
	switch {
	case e.isKnown(n):
	case x == whole:
		e.reads.NeedWithParents(n, snapshot.WithSources)
	default:
		e.reads.NeedWithParents(n, snapshot.Body)
	}
	if n.Parent != nil {
		e.protect(n.Parent, containerOnly, why)
	}
	for _, child := range n.Children {
		if childStays(n, child, x) {
			e.protect(child, x, why)
			e.need(child)
		}
	}
	for _, use := range n.Uses {
		e.protect(use.Node, extentOf(n, use), why)
		if !use.Soft {
			e.need(use.Node)
		}
		for _, user := range usersOfType(use.Node, use.Through) {
			e.protect(user, whole, why)
			e.need(user)
		}
	}
}

// need notes that what a staying node depends on matters. One 404 then is no proof that it is gone.
func (e *Evaluation) need(n *relation.Node) {
	e.states[n].needed = true
	if !e.isKnown(n) {
		e.reads.NeedAbsenceConfirmed(n)
	}
}

// isKnown reports whether an earlier evaluation has already followed all that this one would for n.
func (e *Evaluation) isKnown(n *relation.Node) bool {
	return e.known.staying[n.Key()].extent >= max(e.states[n].extent, containerOnly)
}

// usersOfType returns the users of n, or of its children, that have the type. It returns none for "".
func usersOfType(n *relation.Node, typ string) (users []*relation.Node) {
	if typ == "" {
		return nil
	}
	for _, used := range append([]*relation.Node{n}, n.Children...) {
		for _, use := range used.Users {
			if strings.EqualFold(use.Node.ID.TypeKey(), typ) {
				users = append(users, use.Node)
			}
		}
	}
	return users
}

// childStays reports whether a child stays because its parent stays to the extent x.
func childStays(parent, child *relation.Node, x extent) bool {
	if child.OnlyMentioned && !child.Removed {
		return false // the parent's listing will show it if it exists
	}
	if x == whole {
		return true
	}
	// A child that nobody requested was only going to be removed along with its parent.
	requested := child.Target != nil && child.Target.Requested()
	return parent.Removed && !parent.ID.IsGroup() && !requested
}

// extentOf returns how much stays of what a staying node uses. To refer to a group, or to one's own
// parent, is not to use everything in it.
func extentOf(user *relation.Node, use relation.Link) extent {
	used := use.Node.ID
	if !use.Removes && (used.IsGroup() || used.Contains(user.ID)) {
		return containerOnly
	}
	return whole
}
