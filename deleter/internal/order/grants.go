package order

import (
	"maps"
	"slices"

	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/schedule"
	"github.com/disarm/disarm/internal/sharedlist"
)

// This file puts a grant, such as a role assignment, after the resources whose deletes may need it. Its edges give way
// to every reference, and only order the jobs. Whether a grant must stay is for the gate to say.

// Audience is the resources of the graph that some of its grants may serve for one reason.
type Audience struct {
	relation.Audience
	Members []*Node

	served  []Served // of the nodes that wait for it
	waiters []*Node
}

// Served says that a node's delete removes Grant, which the members of Audience may need.
type Served struct {
	*Audience
	Grant *Node
}

// maxDirect is how many nodes get an edge from each member of one audience. Any others follow the first of those, so
// that the number of edges stays linear.
const maxDirect = 8

func isRequestedGrant(n *Node) bool { return n.Requested() && catalog.IsGrant(n.ID) }

// scopeOf returns the node that stands for a grant's scope, if that is to be deleted too. The grant then comes after
// its scope, because the scope's own delete may need it.
func (b *builder) scopeOf(n *Node) *Node {
	scope := n.Parent
	if !isRequestedGrant(n) || n.Missing || scope == nil || scope.Missing || scope.Key() != n.ID.Parent().Key() {
		return nil
	}
	return scope.Representative()
}

// grantsLast puts each grant, and whatever takes it along, after its audiences.
func grantsLast(b *builder) {
	audiences := b.findWaiters()
	if len(audiences) == 0 {
		return
	}
	if b.findMembers(audiences); b.budget.isExceeded() {
		return
	}
	b.aheadOf = make(map[[2]int]bool)
	for _, a := range audiences {
		for i, waiter := range a.waiters {
			if len(a.Members) == 0 {
				break
			}
			waiter.Serves = append(waiter.Serves, a.served[i])
			if i >= maxDirect {
				b.addBeforeGrant(a.waiters[0], waiter, whySameAudience)
				continue
			}
			why := a.Why(a.served[i].NameFor(waiter))
			for _, member := range a.Members {
				if b.addBeforeGrant(member, waiter, why) {
					b.aheadOf[[2]int{member.Job, waiter.Job}] = true // until the edge is seen to have survived
				}
			}
		}
	}
}

// NameFor returns what to call the grant in a sentence about the node whose delete removes it.
func (s Served) NameFor(n *Node) string {
	if s.Grant == n {
		return "it"
	}
	return "its grant " + s.Grant.ID.Name()
}

func (b *builder) addBeforeGrant(first, waiter *Node, why string) (added bool) {
	if first.ID.Contains(waiter.ID) || waiter.ID.Contains(first.ID) {
		return false
	}
	b.Edges = append(b.Edges, schedule.Edge{From: first.Job, To: waiter.Job, Strength: schedule.Suspected, Why: why, OrderOnly: true})
	return true
}

// MustAwait reports whether a member of an audience that n serves holds n back. What n holds or is in has an order
// of its own, except that a grant follows its scope. A member does not count either if a cycle has put n before it.
func (o *Order) MustAwait(n, member *Node) bool {
	if member == n.Scope {
		return true
	}
	return !n.ID.Contains(member.ID) && !member.ID.Contains(n.ID) && !o.aheadOf[[2]int{member.Job, n.Job}]
}

// findWaiters returns the audiences of all grants, without their members.
func (b *builder) findWaiters() (all []*Audience) {
	type wait struct {
		relation.Audience
		*Node
	}
	byKey, seen := make(map[relation.Audience]*Audience), make(map[wait]bool)
	add := func(key relation.Audience, waiter, grant *Node) {
		a := byKey[key]
		if a == nil {
			a = &Audience{Audience: key}
			byKey[key], all = a, append(all, a)
		}
		if waiter != nil && !seen[wait{key, waiter}] {
			seen[wait{key, waiter}] = true
			a.waiters, a.served = append(a.waiters, waiter), append(a.served, Served{a, grant})
		}
	}
	for _, grant := range b.Nodes {
		if !isRequestedGrant(grant) {
			continue
		}
		scope := b.scopeOf(grant)
		if scope != nil {
			b.add(scope, grant, schedule.Suspected, whyIsScope)
		}
		for _, key := range relation.AudiencesOfGrant(grant.ID, grant.Facts) {
			// A child's delete may be left to its parent. A group comes after its contents anyway.
			for at := scope; at != nil && (at == scope || !at.ID.IsGroup()); at = at.Parent.Representative() {
				add(key, at, grant)
			}
			add(key, grant.Owner, grant)
			add(key, grant, grant)
		}
		add(relation.NotRead, grant, grant)
	}
	return all
}

func (b *builder) findMembers(audiences []*Audience) {
	type membership struct {
		*Audience
		*Node
	}
	byKey, seen := make(map[relation.Audience]*Audience), make(map[membership]bool)
	for _, a := range audiences {
		byKey[a.Audience] = a
	}
	join := func(n *Node, keys ...relation.Audience) {
		if !catalog.MayNeedGrant(n.ID) {
			return
		}
		n = n.Representative()
		for _, key := range keys {
			if a := byKey[key]; a != nil && !seen[membership{a, n}] {
				seen[membership{a, n}], a.Members = true, append(a.Members, n)
			}
		}
	}
	audiencesAt := func(names []string) (keys []relation.Audience) {
		added := make(map[relation.Audience]bool)
		for _, name := range names {
			used, err := armid.Parse(name)
			for _, key := range relation.AudiencesAt(used) {
				if err == nil && byKey[key] != nil && !added[key] {
					added[key], keys = true, append(keys, key)
				}
			}
		}
		return keys
	}
	var declared sharedlist.Memo[string, []relation.Audience]
	for _, n := range b.Nodes {
		join(n, slices.Concat(relation.AudiencesAt(n.ID), relation.AudiencesAs(n.Facts))...)
		if n.Unread && n.Facts == nil {
			join(n, relation.NotRead)
		}
		keys := declared.Get(n.Uses, audiencesAt)
		if sharedlist.IsLong(n.Uses) && catalog.MayNeedGrant(n.ID) && !b.budget.Spend(len(keys)) {
			return
		}
		join(n, keys...)
	}
	for _, use := range b.uses {
		if user := b.Enclosing(use.User); user != nil && !user.ID.IsGroup() && use.MayTakeRights() {
			join(user, relation.AudiencesAt(use.Used)...)
		}
	}
}

// settleGrants notes which edges of [grantsLast] have survived, since a reference or the caller may have overruled
// them. It sets Scope and Owner on each grant that still comes after its scope.
func settleGrants(b *builder) {
	for _, e := range b.Edges {
		if e.Fan != nil {
			continue
		}
		if delete(b.aheadOf, [2]int{e.From, e.To}); b.scopeOf(b.Nodes[e.To]) == b.Nodes[e.From] {
			followScope(b.Nodes[e.To], b.Nodes[e.From])
		}
	}
	fans := schedule.FansFrom(b.Edges)
	if len(fans) == 0 {
		return
	}
	byFan := func(from, to int) bool {
		return slices.ContainsFunc(fans[from], func(fan *schedule.Fan) bool { return fan.Reaches(to) })
	}
	maps.DeleteFunc(b.aheadOf, func(pair [2]int, _ bool) bool { return byFan(pair[0], pair[1]) })
	for _, grant := range b.Nodes {
		if scope := b.scopeOf(grant); scope != nil && byFan(scope.Job, grant.Job) {
			followScope(grant, scope)
		}
	}
}

func followScope(grant, scope *Node) {
	if grant.Scope = scope; scope.DeletedWith != nil {
		scope = scope.DeletedWith
	}
	if grant.Owner == nil {
		grant.Owner = scope
	}
}
