package gate

import (
	"context"
	"slices"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// ownDataOnly stops a delete that would take along data, such as a disk, from a group other than the resource's own
// and the graph's. An approved detach lets the data stay, and an approved delete lets it go.
func (c *Check) ownDataOnly(context.Context) Verdict {
	if c.node == nil || !c.removes() || c.env.View == nil || c.node.Presence != snapshot.Present && c.node.ReadErr == nil {
		return Verdict{}
	}
	isFromABody := func(use relation.Link) bool { return use.Evidence != relation.Declared }
	if err := c.node.ReadErr; err != nil && !slices.ContainsFunc(c.node.Uses, isFromABody) {
		return Verdict{Unread: []string{Unread("what its delete takes along", err)}}
	}
	needing := c.env.View.RequiredBy(c.Target.ID)
	var blockers blocker.List
	for _, use := range c.node.Uses {
		data := use.Node
		if !use.ByOption || !c.isForeignData(data) {
			continue
		}
		blockers = append(blockers, blocker.Blocker{
			Name: data.Name, Situation: situation.Outside, Lasting: true, Identity: target.IdentityOf(data.Facts, nil),
			Why:      "is in a group that the graph does not touch, and would be deleted with it, at " + use.Spelled,
			Remedies: leftToDelete(data.Name, api.Action{Kind: api.ActionDelete, ID: data.Name, For: needing}),
		})
	}
	v := c.unlessApproved(blockers, errNotSent)
	if c.Kind != DeleteTarget {
		return v
	}
	// The detach is asked for first, because it loses nothing.
	var ids []armid.ID
	for _, b := range v.Blockers {
		ids = append(ids, b.Remedies[0].ID)
	}
	for i := range v.Blockers {
		b := &v.Blockers[i]
		b.Remedies, b.Instead = c.switchOffRemedies(ids), b.Remedies
	}
	return v
}

func (c *Check) isForeignData(n *relation.Node) bool {
	if !catalog.Has(n.ID, catalog.AttachedData) || n.Presence == snapshot.Absent || c.evaluation.Stays(n) {
		return false
	}
	group := n.ID.Group()
	return !group.Contains(c.Target.ID) && !c.gate.groups[group.Key()]
}
