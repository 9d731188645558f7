package order

import (
	"slices"

	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/schedule"
	"github.com/disarm/disarm/internal/sharedlist"
)

// WhyInside is the reason for an edge from a resource to the parent or group that it is in.
const WhyInside = "is in it"

// The other reasons for an edge. Each is said of the resource that goes first.
const (
	whyDeclared      = "is declared to use it"
	whyUses          = "uses it, at "
	whyListedUser    = "is listed as its user, at "
	whyNames         = "refers to it, at "
	whyPlanned       = "goes first in the plan"
	whyOwns          = "owns it"
	whyTakesAlong    = "takes it along"
	whyUsesItsMember = "uses something that goes with it"
	whyIsScope       = "is its scope"
	whySameAudience  = "waits for the same resources, which may need a grant"
)

// eachUse calls visit for each use between two nodes of which neither contains the other.
func (b *builder) eachUse(visit func(user, used *Node, use relation.Use)) {
	for _, use := range b.uses {
		user, used := b.Enclosing(use.User).Representative(), b.Enclosing(use.Used).Representative()
		switch {
		case user == nil, used == nil, use.Removes && use.Soft:
		case user.ID.Contains(used.ID), used.ID.Contains(user.ID):
		case use.Evidence == relation.IDInUsed && user.ID.IsGroup(): // only the user's group is in the graph
		default:
			visit(user, used, use)
		}
	}
}

// findOwners sets Owner on each node that another's delete removes, and on all that is in such a node.
func findOwners(b *builder) {
	b.eachUse(func(user, used *Node, use relation.Use) {
		// To own something in a resource is not to own that resource.
		ownsWhole := use.Evidence == relation.IDInUsed || use.Used.Key() == used.Key()
		if use.Removes && ownsWhole {
			used.Owner = user
		}
	})
	for _, n := range b.Nodes {
		for above := n.Parent; above != nil && n.Owner == nil; above = above.Parent {
			if above.Owner != n {
				n.Owner = above.Owner
			}
		}
	}
}

// containment puts a child before its parent, and a group's contents before the group. A grant
// goes with its scope instead.
func containment(b *builder) {
	for _, n := range b.Nodes {
		if n.Representative() == n && n.Parent != nil && b.scopeOf(n) == nil {
			b.add(n, n.Parent.Representative(), schedule.Fixed, WhyInside)
		}
	}
}

// declaredUses puts a resource before those that the caller said it uses. The resources that have the same long list
// share one fan.
func declaredUses(b *builder) {
	var fans sharedlist.Memo[string, *schedule.Fan]
	for _, n := range b.Nodes {
		user := n.Representative()
		if sharedlist.IsLong(n.Uses) {
			if fan := fans.Get(n.Uses, b.fanOf); !fan.Reaches(user.Job) {
				b.Edges = append(b.Edges, fan.From(user.Job))
				continue
			}
			if !b.budget.Spend(len(n.Uses)) {
				return
			}
		}
		for _, name := range n.Uses {
			used := b.Resolve(name).Representative()
			// A resource may use its own part. To use itself is a cycle.
			usesOwnPart := used == user && armid.Key(name) != armid.Key(n.Name)
			if used != nil && !usesOwnPart {
				b.add(user, used, schedule.Declared, whyDeclared)
			}
		}
	}
}

func (b *builder) fanOf(uses []string) *schedule.Fan {
	var edges []schedule.Edge
	for _, name := range uses {
		if used := b.Resolve(name).Representative(); used != nil {
			edges = append(edges, schedule.Edge{To: used.Job, Strength: schedule.Declared, Why: whyDeclared})
		}
	}
	return schedule.NewFan(edges)
}

// references puts a resource before those that the bodies show it to use, and an owner before what it owns.
func references(b *builder) {
	b.eachUse(func(user, used *Node, use relation.Use) {
		switch {
		case user.Owner == used, used.Owner == user:
		case !use.Holds(), use.Kind == relation.Needed && catalog.Has(use.User, catalog.Watcher):
			// Whether a watcher that stays still needs anything is for the gate to say.
			b.Edges = append(b.Edges, schedule.Edge{From: user.Job, To: used.Job, Why: whyNames + use.Spelled, OrderOnly: true})
		case use.Evidence == relation.IDInUsed:
			b.add(user, used, schedule.Firm, whyListedUser+use.Spelled)
		case use.Evidence == relation.ByName:
			b.add(user, used, schedule.Weak, whyNames+use.Spelled)
		case use.Soft:
			b.add(user, used, schedule.Weak, whyUses+use.Spelled)
		case use.Guessed:
			b.add(user, used, schedule.Guessed, whyUses+use.Spelled)
		default:
			b.add(user, used, schedule.Firm, whyUses+use.Spelled)
		}
	})
	for _, n := range b.Nodes {
		if n.Owner != nil && n.Representative() == n {
			b.add(n.Owner, n, schedule.Firm, whyOwns)
		}
	}
}

// plannedOrder keeps the order of a stored plan, so that it holds for a resource that can no longer be read. It leaves
// out the edges that a fan has already, which are nearly all of those in a shared list.
func plannedOrder(b *builder) {
	// batch is resources that follow each other in a list, and have the same fan or none.
	type batch struct {
		fan   *schedule.Fan
		nodes []*Node
	}
	fans := schedule.FansFrom(b.Edges)
	inBatches := func(names []string) (batches []batch) {
		for _, name := range names {
			first := b.Resolve(name).Representative()
			if first == nil {
				continue
			}
			var fan *schedule.Fan
			if own := fans[first.Job]; own != nil {
				fan = own[0]
			}
			if len(batches) == 0 || batches[len(batches)-1].fan != fan {
				batches = append(batches, batch{fan: fan})
			}
			last := &batches[len(batches)-1]
			last.nodes = append(last.nodes, first)
		}
		return batches
	}
	var known sharedlist.Memo[string, []batch]
	for _, n := range b.Nodes {
		second := n.Representative()
		for _, firsts := range known.Get(n.After, inBatches) {
			if firsts.fan.Reaches(second.Job) {
				continue
			}
			if sharedlist.IsLong(n.After) && !b.budget.Spend(len(firsts.nodes)) {
				return
			}
			for _, first := range firsts.nodes {
				if !first.ID.Contains(second.ID) && !second.ID.Contains(first.ID) {
					b.add(first, second, schedule.Firm, whyPlanned)
				}
			}
		}
	}
}

// ownerCascades puts the users of an owned resource before its owner, since the owner's delete removes it.
func ownerCascades(b *builder) {
	if !slices.ContainsFunc(b.Nodes, func(n *Node) bool { return n.Owner != nil }) {
		return
	}
	for _, edge := range b.Edges {
		for e := range edge.Pairs() {
			user, owner := b.Nodes[e.From], b.Nodes[e.To].Owner
			if owner == nil || e.Strength == schedule.Fixed || user == owner || user.Owner == owner {
				continue
			}
			if edge.Fan != nil && !b.budget.Spend(1) {
				return
			}
			b.Edges = append(b.Edges, redirected(e, owner, schedule.Weak))
		}
	}
}

// redirected returns an edge like e that ends at the node whose delete removes e's second one.
func redirected(e schedule.Edge, remover *Node, strongest schedule.Strength) schedule.Edge {
	e.To, e.Strength, e.Why = remover.Job, min(e.Strength, strongest), whyUsesItsMember
	return e
}

// breakCycles drops the weakest edges of each cycle. A cycle of declared edges is left as an error.
func breakCycles(b *builder) { b.Edges, b.cycle = schedule.BreakCycles(len(b.Nodes), b.Edges) }

// markEarlyStart marks the edges whose second delete may start as soon as the first seems done,
// before that is confirmed. This is safe only if starting too soon does no harm:
//
//   - ARM refuses the second while a resource of the first's type uses it; or
//   - the second is a group, whose delete needs no order; or
//   - the first only connects to the second, and the caller has not asked for this order. Such a resource seems done
//     only once it has read as 404.
//
// A caller's func gives none of these guarantees. A second delete that removes a grant waits too, since the first
// may need that grant to its very end. And if the first leaves remains that hold the second, the run must know of
// them before it clears the second's other blockers, or it might do that for nothing.
func markEarlyStart(b *builder) {
	// kind is all that mayStartEarly asks about the first node of a declared edge.
	type kind struct {
		typ, rootType string
		ownDelete     bool
	}
	kindOf := func(e schedule.Edge) kind {
		first := b.Nodes[e.From]
		return kind{first.ID.TypeKey(), first.ID.Root().TypeKey(), first.Delete != nil}
	}
	b.Edges = schedule.Rewrite(b.Edges[:0], b.Edges, kindOf, func(edges []schedule.Edge, e schedule.Edge) []schedule.Edge {
		e.Early = mayStartEarly(b.Nodes[e.From], b.Nodes[e.To], e.Strength)
		return append(edges, e)
	})
}

func mayStartEarly(first, second *Node, strength schedule.Strength) bool {
	if first.Delete != nil || second.Delete != nil || second.DeletedWith != nil || len(second.Serves) > 0 && !second.ID.IsGroup() {
		return false
	}
	if release := catalog.Of(first.ID).Release; release != nil && release.NeedsPurge {
		return false
	}
	onlyConnects := strength < schedule.Declared && catalog.OnlyConnects(first.ID) && second.Owner != first
	return second.ID.IsGroup() || catalog.Enforced(first.ID, second.ID) || onlyConnects
}
