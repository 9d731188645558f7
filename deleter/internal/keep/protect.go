package keep

import (
	"cmp"
	"slices"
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

// protectMatched applies rule 1. The nearest reasons come first, so that a resource which stays for a reason
// in the teardown and for one outside it is Kept.
func (e *Evaluation) protectMatched() {
	var reasons []reason
	for _, n := range e.index.Nodes() {
		if e.matched[n.Key()] {
			reasons = append(reasons, reason{node: n, distance: e.distanceOf(n)})
		} else if group := e.unreadableGroupOf(n); group != nil {
			reasons = append(reasons, reason{node: n, distance: presumed, unreadGroup: group})
		}
	}
	slices.SortStableFunc(reasons, func(a, b reason) int { return cmp.Compare(a.distance, b.distance) })
	for _, why := range reasons {
		e.protect(why.node, whole, &why)
		e.need(why.node)
	}
}

func (e *Evaluation) distanceOf(n *relation.Node) distance {
	switch {
	case e.known.touches(n):
		return inTeardown
	case n.UsesRemoved, e.isNear(n):
		return nearby
	}
	return far
}

// isNear reports whether the teardown removes n, or anything from n's group.
func (e *Evaluation) isNear(n *relation.Node) bool {
	group := e.index.Node(n.ID.Group().Key())
	return e.known.touches(n) || group != nil && e.known.touches(group)
}

// unreadableGroupOf returns the group of a user outside the teardown if that could not be read, so that Keep
// might have matched it. A user that only a list in a body shows, and that is forbidden too, is someone else's.
func (e *Evaluation) unreadableGroupOf(n *relation.Node) *relation.Node {
	group := e.index.Node(n.ID.Group().Key())
	exists := n.Facts != nil || n.Indexed && n.ReadErr != nil
	if !n.UsesRemoved || !exists || e.known.touches(n) || group == nil || group.ReadErr == nil {
		return nil
	}
	return group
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
	case x == containerOnly && n.ID.IsGroup():
		e.reads.NeedWithParents(n, snapshot.Body)
	default:
		e.reads.NeedWithParents(n, snapshot.WithSources)
	}

	if n.Parent != nil {
		// A child cannot work without what its parent needs.
		if e.protect(n.Parent, containerOnly, why); !n.Parent.ID.IsGroup() && !n.OnlyMentioned {
			e.need(n.Parent)
		}
	}
	for _, child := range n.Children {
		if childStays(n, child, x) {
			e.protect(child, x, why)
			e.need(child)
		}
	}
	e.followUses(n, why)
}

// followUses protects what a staying node uses. Of a long list it skips the links that an earlier user
// of the same list has fully protected.
func (e *Evaluation) followUses(n *relation.Node, why *reason) {
	list := n.UsesList()
	links, followed := e.linksToFollow[list]
	if list != nil && !followed {
		links = list.Links
	}
	for use := range n.AllUses(links) {
		if d := (dependency{user: n, use: use, why: why}); !e.follow(d) {
			e.undecided = append(e.undecided, d)
		}
	}
	if list != nil {
		// No declared use makes a group stay whole: see extentOf.
		e.linksToFollow[list] = slices.DeleteFunc(slices.Clone(links), func(use relation.Link) bool {
			return e.states[use.Node].extent == whole || use.Used.IsGroup()
		})
	}
}

// dependency is a use by a node that stays.
type dependency struct {
	user *relation.Node
	use  relation.Link
	why  *reason
}

// follow protects what a staying node uses, if that use counts. It reports whether it does.
func (e *Evaluation) follow(d dependency) bool {
	if !e.counts(d.user, d.use) {
		return false
	}
	used, why := d.use.Node, d.why.by(d.user, d.use)
	if e.protect(used, extentOf(d.user, d.use), why); !d.use.Soft {
		e.need(used)
	}
	for _, user := range usersOfType(used, d.use.Through) {
		e.protect(user, whole, why)
		e.need(user)
	}
	return true
}

// followUndecided tries the uses again that did not count. Some count only once another resource is known to stay.
func (e *Evaluation) followUndecided() {
	for progress := true; progress; {
		pending := e.undecided
		e.undecided, progress = nil, false
		for _, d := range pending {
			if e.follow(d) {
				progress = true
			} else {
				e.undecided = append(e.undecided, d)
			}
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
		for _, user := range used.AllUsers() {
			if strings.EqualFold(user.ID.TypeKey(), typ) {
				users = append(users, user)
			}
		}
	}
	return users
}

// childStays reports whether a child stays because its parent stays to the extent x.
func childStays(parent, child *relation.Node, x extent) bool {
	switch {
	case child.OnlyMentioned && !child.Removed && !slices.ContainsFunc(child.Children, isFromSource):
		return false // the parent's listing will show it if it exists
	case x == whole:
		return true
	case parent.ID.IsGroup():
		return false
	case !child.Removed:
		return isFromSource(child) || slices.ContainsFunc(child.Children, isFromSource) // it holds what the parent needs
	}
	// A child that nobody requested was only going to be removed along with its parent.
	requested := child.Target != nil && child.Target.Requested()
	return parent.Removed && !requested
}

func isFromSource(n *relation.Node) bool { return n.FromSource }

// extentOf returns how much stays of what a staying node uses. To refer to a group, or to one's own
// parent, is not to use everything in it.
func extentOf(user *relation.Node, use relation.Link) extent {
	used := use.Node.ID
	if !use.Removes && (used.IsGroup() || used.Contains(user.ID)) {
		return containerOnly
	}
	return whole
}
