package relation

import (
	"cmp"

	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/sharedlist"
)

// Node is a resource that a snapshot holds or mentions.
type Node struct {
	snapshot.Entry
	// OnlyMentioned says that its id stood in a reference, and nothing else is known of it.
	OnlyMentioned bool

	Parent   *Node // what it is directly in; nil below a subscription
	Children []*Node
	Uses     []Link // to what it depends on, except by a long list of the caller's: see [Node.AllUses]
	Users    []Link // to what depends on it, with the same exception: see [Node.AllUsers]

	long     *longUses   // nil unless its declared Uses are a long list
	sharedBy []*UsesList // the long lists that name it

	Removed      bool // deleting the targets would remove it
	HoldsRemoved bool // something in it would be removed
	UsesRemoved  bool // it is listed as a user of one of those two kinds, directly or through other users

	owners []Cascade
}

// Key is the same for every spelling of the resource's id.
func (n *Node) Key() string { return cmp.Or(n.ID.Key(), n.Name) }

// UsesOfIt returns the uses of n and of all that is in it, except those by a [UsesList]. n may be nil.
func (n *Node) UsesOfIt() (uses []Use) {
	if n == nil {
		return nil
	}
	for _, link := range n.Users {
		uses = append(uses, link.Use)
	}
	for _, child := range n.Children {
		uses = append(uses, child.UsesOfIt()...)
	}
	return uses
}

// Link is a [Use], and the node at its other end.
type Link struct {
	Use
	Node *Node
}

// Index is the graph of a snapshot at one moment. It does not change, so it is safe for concurrent use.
type Index struct {
	nodes []*Node
	byKey map[string]*Node

	lists sharedlist.Memo[string, *UsesList]
}

// NewIndex builds the index of a snapshot, in time linear in its size. graph resolves the names in
// the targets' Uses. more knows the tokens of resources outside the snapshot, and may be nil.
func NewIndex(s *snapshot.Snapshot, graph *target.Set, more *Names) *Index {
	return newIndex(s, graph, more, false)
}

// NewPartialIndex is [NewIndex], but leaves out most of each long list of Uses, so that the check of one write stays
// cheap. It keeps the names that are, or lie in, a top-level resource that the index has anyway. The other names matter
// only if the list's resource stays, and the caller must then build the full index.
func NewPartialIndex(s *snapshot.Snapshot, graph *target.Set, more *Names) *Index {
	return newIndex(s, graph, more, true)
}

func newIndex(s *snapshot.Snapshot, graph *target.Set, more *Names, partial bool) *Index {
	ix := &Index{byKey: make(map[string]*Node, len(s.Entries()))}
	names := Names{Base: more}
	for _, e := range s.Entries() {
		n := ix.getOrAdd(e.Name, e.ID)
		n.Entry, n.OnlyMentioned = *e, false
		names.Add(e.ID, e.Facts)
	}
	for _, e := range s.Entries() {
		n := ix.getOrAdd(e.Name, e.ID)
		ix.addFoundUses(n, &names)
		ix.addDeclaredUses(n, graph, partial)
		for _, id := range n.Owns {
			connect(n, ix.nodeOf(id), Use{User: n.ID, Used: id, Removes: true})
		}
		ix.addListedManager(n)
		ix.addUnreadableOwnedGroups(n)
	}
	for _, e := range s.Entries() {
		ix.addIndirectlyOwned(ix.getOrAdd(e.Name, e.ID))
	}
	if partial {
		ix.addPartOfLongUses()
	}
	for _, n := range ix.nodes {
		n.owners = n.findOwners()
	}
	ix.markRemoved()
	ix.markUsers()
	return ix
}

// Nodes returns every node. Callers must not change them.
func (ix *Index) Nodes() []*Node { return ix.nodes }

// Node returns the node that has the key, or nil.
func (ix *Index) Node(key string) *Node { return ix.byKey[key] }

// getOrAdd returns the node for a resource, and makes sure that all it is in have nodes too.
func (ix *Index) getOrAdd(name string, id armid.ID) *Node {
	key := cmp.Or(id.Key(), name)
	if n := ix.byKey[key]; n != nil {
		return n
	}
	n := &Node{Entry: snapshot.Entry{Name: name, ID: id}, OnlyMentioned: true}
	if parent := id.Parent(); !parent.IsZero() && !parent.IsSubscription() {
		n.Parent = ix.nodeOf(parent)
		n.Parent.Children = append(n.Parent.Children, n)
	}
	ix.byKey[key], ix.nodes = n, append(ix.nodes, n)
	return n
}

func (ix *Index) nodeOf(id armid.ID) *Node { return ix.getOrAdd(id.String(), id) }

func connect(user, used *Node, use Use) {
	user.Uses = append(user.Uses, Link{Use: use, Node: used})
	used.Users = append(used.Users, Link{Use: use, Node: user})
}

func (ix *Index) addFoundUses(n *Node, names *Names) {
	if n.Facts == nil {
		ix.addDiscoveredUses(n, names)
		return
	}
	uses := names.resolveFaint(n.Facts)
	for _, facts := range n.Bodies() {
		uses = append(uses, Resolve(facts, names)...)
	}
	for _, use := range uses {
		user := use.User
		if use.Evidence == IDInUsed {
			user = catalog.Actionable(user)
		}
		from, to := ix.nodeOf(user), ix.nodeOf(use.Used)
		holder := from
		if use.Evidence == IDInUsed {
			holder = to
		}
		// A child's own body is newer than the copy in its parent's.
		if holder == n || holder.Facts == nil {
			connect(from, to, use)
		}
	}
}

// addListedManager goes by the managedBy in the subscription's listing, for a group whose own body has not been read.
func (ix *Index) addListedManager(n *Node) {
	if !n.ID.IsGroup() || n.Facts != nil {
		return
	}
	for _, use := range ListedUsers(n.Listed) {
		connect(ix.nodeOf(catalog.Actionable(use.User)), n, use)
	}
}

// addUnreadableOwnedGroups goes by the name of a group that the caller may not read. The subscription's listing leaves
// such a group out, and does not say so.
func (ix *Index) addUnreadableOwnedGroups(n *Node) {
	for _, group := range ix.groupsNamedAfter(n) {
		if group.ReadErr != nil {
			connect(n, group, Use{User: n.ID, Used: group.ID, Removes: true})
		}
	}
}

// groupsNamedAfter returns those groups of what n uses whose names say that n manages them.
func (ix *Index) groupsNamedAfter(n *Node) (groups []*Node) {
	for id := range n.UsedGroups() {
		if !catalog.IsNamedLikeOwnedGroup(n.ID, id) {
			continue
		}
		if group := ix.Node(id.Key()); group != nil && group != n.Parent {
			groups = append(groups, group)
		}
	}
	return groups
}

// addIndirectlyOwned adds what goes along because of something that n owns: what is attached to that, and its group.
func (ix *Index) addIndirectlyOwned(n *Node) {
	if !catalog.TakesAttachments(n.ID) {
		return
	}
	seen := make(map[*Node]bool)
	var addAttached func(to *Node)
	addAttached = func(to *Node) {
		for _, use := range to.Uses {
			if use.Evidence == IDInUser && catalog.IsAttachment(to.ID, use.Path) && !seen[use.Node] {
				seen[use.Node] = true
				connect(n, use.Node, Use{User: n.ID, Used: use.Used, Removes: true})
				addAttached(use.Node)
			}
		}
		for _, part := range to.Children {
			addAttached(part) // a NIC's address is in its IP configuration
		}
	}
	for _, use := range n.Uses {
		if !use.Removes {
			continue
		}
		addAttached(use.Node)
		if group := use.Used.Group(); n.Parent.Facts != nil && catalog.ParentTakesGroup(n.ID, n.Parent.Facts.Body, group) {
			connect(n.Parent, ix.nodeOf(group), Use{User: n.Parent.ID, Used: group, Removes: true})
		}
	}
}

// addDiscoveredUses serves a resource whose read failed or found nothing. What Discover or Resource
// Graph saw earlier is no proof of anything, but it can still protect what the resource uses.
func (ix *Index) addDiscoveredUses(n *Node, names *Names) {
	var earlier *refs.Facts
	switch {
	case n.Presence == snapshot.Absent && n.ListedBody != nil:
		earlier = n.ListedBody
	case n.Indexed && n.ReadErr != nil:
		earlier = n.Listed
	case n.Target != nil && (n.ReadErr != nil || n.Presence == snapshot.Absent):
		earlier = n.Target.Facts
	}
	for _, use := range Resolve(earlier, names) {
		if use.Evidence != IDInUsed {
			connect(n, ix.nodeOf(use.Used), use)
		}
	}
}
