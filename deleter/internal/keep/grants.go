package keep

import (
	"slices"

	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/internal/catalog"
)

// protectGrants marks the graph's grants that a staying resource of the graph may need. What a grant is on then stays
// too, and may need more grants.
func (e *Evaluation) protectGrants() {
	var grants []*relation.Node
	for _, n := range e.index.Nodes() {
		if n.Target != nil && catalog.IsGrant(n.ID) && n.Presence != snapshot.Absent && n.ReadErr == nil {
			grants = append(grants, n)
		}
	}
	for progress := len(grants) > 0; progress; e.followUndecided() {
		progress = false
		staying := e.stayingByAudience()
		for _, grant := range grants {
			for _, audience := range relation.AudiencesOfGrant(grant.ID, grant.Facts) {
				if user := staying[audience]; user != nil && e.states[grant].extent == nothing {
					use := relation.Use{User: user.ID, Used: grant.ID, Evidence: relation.ByAudience, Audience: &audience}
					e.protect(grant, whole, e.states[user].keptFor.by(user, relation.Link{Use: use, Node: grant}))
					progress = true
				}
			}
		}
	}
}

// stayingByAudience returns one staying resource of the graph for each audience that has any. It prefers the nearest
// reason, as [Evaluation.protectMatched] does.
func (e *Evaluation) stayingByAudience() map[relation.Audience]*relation.Node {
	staying := make(map[relation.Audience]*relation.Node)
	nearest := make(map[*relation.UsesList]distance) // of the users so far; one that is no nearer would change nothing
	for _, n := range e.index.Nodes() {
		if !e.Stays(n) || !isInGraph(n) || n.Presence == snapshot.Absent || !catalog.MayNeedGrant(n.ID) {
			continue
		}
		audiences := slices.Concat(relation.AudiencesAt(n.ID), relation.AudiencesAs(n.Facts))
		var ofList []relation.Link
		if list, own := n.UsesList(), e.states[n].keptFor.distance; list != nil {
			if other, seen := nearest[list]; !seen || own < other {
				nearest[list], ofList = own, list.Links
			}
		}
		for use := range n.AllUses(ofList) {
			if use.MayTakeRights() {
				audiences = append(audiences, relation.AudiencesAt(use.Used)...)
			}
		}
		for _, audience := range audiences {
			if other := staying[audience]; other == nil || e.states[n].keptFor.distance < e.states[other].keptFor.distance {
				staying[audience] = n
			}
		}
	}
	return staying
}

// isInGraph reports whether n is a resource of the graph, or a child of one.
func isInGraph(n *relation.Node) bool {
	for n.Target == nil && n.ID.IsChild() {
		n = n.Parent
	}
	return n.Target != nil
}
