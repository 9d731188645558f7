package relation

import (
	"iter"
	"slices"

	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/sharedlist"
)

// This file adds the caller's Uses to an index. A long list gets its links once, however many resources have it.

// UsesList is a long list of declared uses.
type UsesList struct {
	Links []Link // their User is not set
	users []*Node
}

// longUses is what a node knows of its long list.
type longUses struct {
	*target.UsesIndex
	list *UsesList // nil in a partial index
	at   int       // the place of the list among the node's Uses
}

// UsesList returns the long list that n shares with others, or nil.
func (n *Node) UsesList() *UsesList {
	if n.long == nil {
		return nil
	}
	return n.long.list
}

// HasLongUses reports whether n declares a long list of Uses, most of which a partial index lacks.
func (n *Node) HasLongUses() bool { return n.long != nil }

// AllUses yields n's Uses together with ofList, which is all or some of the links of its [UsesList].
func (n *Node) AllUses(ofList []Link) iter.Seq[Link] {
	if len(ofList) == 0 {
		return slices.Values(n.Uses)
	}
	return func(yield func(Link) bool) {
		for _, links := range [][]Link{n.Uses[:n.long.at], ofList, n.Uses[n.long.at:]} {
			for _, link := range links {
				if link.Evidence == Declared {
					link.User = n.ID
				}
				if !yield(link) {
					return
				}
			}
		}
	}
}

// AllUsers returns the nodes that use n, also by a [UsesList].
func (n *Node) AllUsers() (users []*Node) {
	for _, link := range n.Users {
		users = append(users, link.Node)
	}
	for _, list := range n.sharedBy {
		users = append(users, list.users...)
	}
	return users
}

// UsedGroups yields the group of each resource that n uses, perhaps more than once. It is complete in a partial index too.
func (n *Node) UsedGroups() iter.Seq[armid.ID] {
	return func(yield func(armid.ID) bool) {
		for _, use := range n.Uses {
			if group := use.Used.Group(); !group.IsZero() && !yield(group) {
				return
			}
		}
		if n.long != nil {
			slices.Values(n.long.Groups)(yield)
		}
	}
}

func (ix *Index) addDeclaredUses(n *Node, graph *target.Set, partial bool) {
	if n.Target == nil {
		return
	}
	if !sharedlist.IsLong(n.Target.Uses) {
		for _, name := range n.Target.Uses {
			if used := ix.declaredNode(name, graph); used != nil {
				connectDeclared(n, used)
			}
		}
		return
	}
	n.long = &longUses{UsesIndex: graph.IndexOfUses(n.Target), at: len(n.Uses)}
	if partial {
		return
	}
	n.long.list = ix.lists.Get(n.Target.Uses, func(names []string) *UsesList {
		list := new(UsesList)
		for _, name := range names {
			if used := ix.declaredNode(name, graph); used != nil {
				list.Links = append(list.Links, Link{Use: Use{Used: used.ID, Evidence: Declared}, Node: used})
				used.sharedBy = append(used.sharedBy, list)
			}
		}
		return list
	})
	n.long.list.users = append(n.long.list.users, n)
}

// declaredNode returns the node for a name in Uses, or nil if that is neither an id nor in the graph.
func (ix *Index) declaredNode(name string, graph *target.Set) *Node {
	if id, err := target.ParseID(name); err == nil {
		return ix.nodeOf(id)
	}
	if i, ok := graph.Resolve(name); ok {
		return ix.getOrAdd(graph.All()[i].Name, graph.All()[i].ID)
	}
	return nil
}

func connectDeclared(user, used *Node) {
	connect(user, used, Use{User: user.ID, Used: used.ID, Evidence: Declared})
}

// addPartOfLongUses adds the part of each long list that [NewPartialIndex] keeps, and the groups that its resource may own.
func (ix *Index) addPartOfLongUses() {
	nodes := ix.nodes
	for _, n := range nodes {
		if n.long == nil {
			continue
		}
		for _, known := range nodes {
			for _, name := range n.long.ByRoot[known.Key()] {
				id, _ := target.ParseID(name) // ByRoot holds only ids
				connectDeclared(n, ix.nodeOf(id))
			}
		}
		for _, group := range n.long.Groups {
			if catalog.IsNamedLikeOwnedGroup(n.ID, group) {
				ix.nodeOf(group)
			}
		}
	}
}
