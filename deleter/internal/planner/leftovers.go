package planner

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
)

// This file predicts what the deletes leave behind.

// findDeparted notes the graph's resources that will hold on to others after their delete.
func (p *planner) findDeparted(ctx context.Context) {
	for _, n := range p.Order.Nodes {
		if catalog.Of(n.ID).Release == nil || p.Gate.Stays(n.Target) != "" {
			continue
		}
		facts, remains := p.expectedRemains(ctx, p.index.Node(n.Key()))
		if remains != nil && p.purge && remains.CanPurge() {
			remains = nil
		}
		if facts != nil {
			p.departed = append(p.departed, blocker.Departed{ID: n.ID, Facts: facts, At: time.Now(), Remains: remains})
		}
	}
}

// expectedRemains returns a resource's facts, and the remains that its delete will leave. For one that is
// absent, both come from the remains that it has left. Either may be nil.
func (p *planner) expectedRemains(ctx context.Context, n *relation.Node) (*refs.Facts, *leftover.Remains) {
	if n.Presence == snapshot.Absent {
		remains, _ := leftover.FindForReport(ctx, p.Store, n.ID, nil) // the resource's own step reports a failed read
		if remains == nil {
			return nil, nil
		}
		return remains.Facts(), remains
	}
	remains := leftover.Expected(n.ID, n.Facts)
	if remains != nil {
		remains.Body = n.Facts.Body
	}
	return n.Facts, remains
}

// addLeftovers adds what each step that may be carried out would leave behind. Its error is that of a
// read that failed.
func (p *planner) addLeftovers(ctx context.Context, drafts []draft) error {
	var going []*draft
	for i := range drafts {
		if d := &drafts[i]; d.Expect != outcome.Kept && !d.deleted.ID.IsZero() {
			going = append(going, d)
		}
	}
	store.Parallel(len(going), func(i int) { p.addRemains(ctx, going[i]) })
	for _, d := range going {
		for _, facts := range d.mayLeave {
			if remains := leftover.Expected(facts.ID, facts); remains != nil {
				d.Leftovers = append(d.Leftovers, remains.Leftover(facts.ID.String(), ""))
			}
		}
	}
	err := p.addWatchers(ctx, slices.DeleteFunc(going, func(d *draft) bool { return d.Absent }))
	p.addRemainsInGroups(ctx, drafts)
	return err
}

// addWatchers adds what would still watch, admit or point at the resources that the steps remove.
func (p *planner) addWatchers(ctx context.Context, going []*draft) error {
	var deleted []leftover.Deleted
	var steps []*draft // of each of deleted
	add := func(d leftover.Deleted, step *draft) { deleted, steps = append(deleted, d), append(steps, step) }
	for _, d := range going {
		add(d.deleted, d)
	}
	for _, d := range going {
		for _, facts := range slices.Concat(d.mayLeave, p.mayLeaveAmong(d.needsGone)) {
			add(leftover.Deleted{ID: facts.ID, Facts: facts}, d)
		}
		for _, id := range p.index.Node(d.deleted.ID.Key()).Owned() {
			if p.Order.Find(id) == nil && !p.evaluation.Stays(p.index.Node(id.Key())) {
				add(leftover.Deleted{ID: id}, d)
			}
		}
	}
	gone := leftover.NewGone(deleted)
	watchers, errs := gone.FindWatchers(ctx, p.Store, p.Gate)
	store.Parallel(len(watchers), func(i int) {
		if !gone.Has(watchers[i].ID) { // otherwise Keep has been shown it with what it is in
			watchers[i] = p.unlessKept(ctx, watchers[i])
		}
		// The result of Replan may be applied in turn, where a dangling leftover is the permission to tidy it.
		if w := watchers[i]; w.Fate != leftover.Report && !p.Gate.Bound.MayAsk(api.Action{Kind: api.ActionTidy, ID: w.ID.String()}) {
			watchers[i] = w.Spared("is not in the plan that was approved")
		}
	})
	for _, w := range watchers {
		d := steps[w.Of[0]]
		// A deployment stack both watches and blocks. One that may be tidied is shown anyway, in case it does not block.
		goesFirst := slices.ContainsFunc(d.needsGone, func(b blocker.Blocker) bool { return armid.Key(b.Name) == w.ID.Key() })
		if !goesFirst || w.Fate != leftover.Report {
			d.Leftovers = append(d.Leftovers, w.Leftover(""))
		}
	}
	return cmp.Or(errs...)
}

// mayLeaveAmong is [relation.MayLeaveSomething] for blockers, and for what their deletes take along.
func (p *planner) mayLeaveAmong(blockers blocker.List) (all []*refs.Facts) {
	for _, b := range blockers {
		id, _ := armid.Parse(b.Name)
		if own := p.Store.Latest(id); own != nil && own.Facts().MayLeaveSomething() {
			all = append(all, own.Facts())
		}
		all = append(all, b.Along.MayLeave...)
	}
	return all
}

// unlessKept spares a watcher that Keep protects, or may protect. The survey has not seen one that only a listing or a
// side table shows, and the plan may be applied without the Keep.
func (p *planner) unlessKept(ctx context.Context, w *leftover.Watcher) *leftover.Watcher {
	if p.evaluation == nil || w.Fate == leftover.Report {
		return w
	}
	objection := p.Gate.Clear(ctx, blocker.Change{ID: w.ID, ApprovedAs: api.ActionTidy}).Objection
	if objection != nil && objection.Situation == situation.Immovable {
		return w.Spared(objection.Why)
	}
	return w
}

// addRemainsInGroups adds to each group's step the remains that lie in the group, and that no step names.
func (p *planner) addRemainsInGroups(ctx context.Context, drafts []draft) {
	var steps []*draft // of each of groups
	var groups []armid.ID
	named := make(map[string]bool)
	for i := range drafts {
		d := &drafts[i]
		if id := d.deleted.ID; id.IsGroup() && d.Expect != outcome.Kept && p.Store.CanRead(id) {
			steps, groups = append(steps, d), append(groups, id)
		}
		named[d.deleted.ID.Key()] = true
		for _, left := range d.Leftovers {
			named[armid.Key(left.ID)] = true
		}
	}
	for i, found := range leftover.FindInGroups(ctx, p.Store, groups) {
		steps[i].noteUnread("the soft-deleted remains in it", found.Err)
		for _, remains := range found.Remains {
			if !named[remains.ID.Key()] {
				steps[i].Leftovers = append(steps[i].Leftovers, remains.Leftover(remains.ID.String(), ""))
			}
		}
	}
}

func (p *planner) addRemains(ctx context.Context, d *draft) {
	id := d.deleted.ID
	remains := leftover.Expected(id, d.deleted.Facts)
	if d.Absent {
		var err error
		remains, err = leftover.FindForReport(ctx, p.Store, id, nil)
		d.noteUnread("its remains", err)
	}
	if remains == nil {
		return
	}
	mayPurge := p.purge && p.Gate.Bound.AllowsPurge(id) && !p.evaluation.Stays(p.index.Node(id.Key()))
	if mayPurge && d.Absent {
		mayPurge = p.gatePassesPurge(ctx, remains)
	}
	canPurge := remains.CanPurge() || !d.Absent && leftover.PurgedByDelete(id)
	if d.Purges = mayPurge && canPurge; !d.Purges {
		d.Leftovers = append(d.Leftovers, remains.Leftover(d.ID, ""))
	}
}

// gatePassesPurge is for the remains of a resource that is gone already, so that no check of its delete covers them.
func (p *planner) gatePassesPurge(ctx context.Context, remains *leftover.Remains) bool {
	n := p.Order.Find(remains.ID)
	t := *n.Target
	t.Facts = remains.Facts()
	return p.Gate.NewCheck(gate.Write{Target: t, Kind: gate.Purge}, p.Env(view{planner: p, self: n})).Judge(ctx).Passes()
}
