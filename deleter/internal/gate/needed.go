package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/schedule"
)

// This file holds the filter for what a resource that stays needs, where ARM would not refuse the delete.
//
//	The holder                        The delete
//	is one of the graph, and goes     waits for it
//	is one of the graph, and stays    is Skipped
//	is being deleted by someone else  waits for it
//	is alive                          needs an approved ActionBreak

// errNotSent is the refusal for blockers that say all there is to say.
var errNotSent = errclass.WithClass(errors.New("the delete was not sent"), errclass.InUse)

// notNeeded stops a write that would take away what a resource that stays needs.
func (c *Check) notNeeded(ctx context.Context) Verdict {
	if c.gate.isOrdered(c.Write) || c.env.View == nil || !c.mayBreak() {
		return Verdict{}
	}
	l := c.loss()
	isAbsent := c.node.Presence == snapshot.Absent && c.Kind != Purge
	var blockers blocker.List
	var unread []string
	if !isAbsent {
		blockers, unread = c.uncoverHiddenNeeds(ctx, l)
	}
	holders, listedUnread := c.holdersOf(ctx, l)
	found := make([]blocker.List, len(holders))
	store.Parallel(len(holders), func(i int) { found[i] = c.examineHolder(ctx, l, holders[i]) })
	blockers = append(slices.Concat(found...), blockers...)

	// The resource may only be too new to be read, so no DELETE is sent to prove that it is gone.
	if isAbsent && len(blockers) > 0 && c.Target.Delete == nil && !c.Accepted {
		return Verdict{AbsentSince: c.node.ReadAt}
	} else if isAbsent {
		return Verdict{}
	}
	v := c.unlessApproved(blockers, errNotSent)
	v.Unread = slices.Concat(unread, listedUnread)
	return v
}

// holdersOf returns the bodies that seem to need part of the loss: those that have been seen, those of the users
// that the target's own body lists, and those that the plan shows. A listed user that cannot be read is only reported,
// since it is usually another tenant's.
func (c *Check) holdersOf(ctx context.Context, l *loss) (holders []holder, unread []string) {
	candidates := c.gate.mentions.ofExceptInside(l.parents, slices.Concat(l.subjects, l.parts))
	var listed []armid.ID
	seen := make(map[string]bool)
	for _, use := range c.node.UsesOfIt() {
		id := catalog.Actionable(use.User)
		switch {
		case use.Evidence != relation.IDInUsed, use.Removes, l.removes(id):
		case use.Kind == relation.Enforced:
			seen[id.Key()] = true // the blocker rules decide what becomes of it
		case use.Kind == relation.Needed && !c.isInRun(id):
			listed = append(listed, id)
		}
	}
	for i, reading := range c.gate.store.Optional().GetAll(ctx, listed) {
		if reading.Facts != nil {
			candidates = append([]holder{{Facts: reading.Facts}}, candidates...)
		} else if reading.Presence == snapshot.Unknown {
			unread = append(unread, Unread("its user "+listed[i].String(), reading.Err))
		}
	}
	for _, h := range append(candidates, c.plannedHolders(l)...) {
		if _, needs := l.needIn(h.Facts); (needs || h.planned != nil) && !seen[h.ID.Key()] && !c.goesAfterTarget(h.ID) {
			seen[h.ID.Key()], holders = true, append(holders, h)
		}
	}
	return holders, unread
}

// goesAfterTarget reports whether a holder is what the target is in, or part of a graph's resource that it is in.
func (c *Check) goesAfterTarget(id armid.ID) bool {
	root := c.Target.ID.Root()
	return id.Contains(c.Target.ID) || root.Contains(id) && c.gate.inGraph(root) != nil && !c.isInRun(id)
}

func (c *Check) isInRun(id armid.ID) bool {
	_, ok := c.locate(id)
	return ok
}

// locate returns the member of the run whose delete removes id. A namesake of a member is none.
func (c *Check) locate(id armid.ID) (blocker.Member, bool) {
	if c.env.View == nil {
		return blocker.Member{}, false
	}
	for _, remover := range []armid.ID{id, c.gate.owners[id.Root().Key()], c.gate.owners[id.Group().Key()]} {
		if m, ok := c.env.View.Locate(remover); ok && !c.gate.store.IsReplaced(m.Node.ID) {
			return m, true
		}
	}
	return blocker.Member{}, false
}

// examineHolder returns what a holder means for the write. Only a read of the holder can stop the write for good.
func (c *Check) examineHolder(ctx context.Context, l *loss, h holder) blocker.List {
	m, inRun := c.locate(h.ID)
	switch {
	case inRun && m.Fate == blocker.Goes:
		return nil
	case inRun && m.Fate == blocker.Undecided:
		return c.awaiting(ctx, m.Node)
	}

	reading := store.Reading{Reading: snapshot.Reading{Presence: snapshot.Present, Facts: h.Facts}}
	if !h.fromSource {
		reading = c.gate.store.GetConfirmed(ctx, h.ID, store.ExpectEither)
	}
	body := cmp.Or(reading.Facts, h.Facts)
	need, needs := l.needIn(body)
	doubt := h.doubtAfter(reading, l)
	if !needs && doubt == "" || reading.Presence == snapshot.Absent {
		return nil
	}
	if lapses, waits := c.needLapses(ctx, l, body); lapses {
		return waits
	}
	why := doubt
	if needs {
		why = c.describeNeed(need, reading)
	} else {
		need.Used, _ = armid.Parse(h.planned.For)
	}
	switch {
	case inRun:
		return c.staying(ctx, m, why)
	case h.planned != nil && c.gate.mayKeep(reading):
		return blocker.List{{Name: body.ID.String(), Situation: situation.Immovable, Why: why + ", and Keep may protect it"}}
	}
	return c.examineOutsider(ctx, l, reading, body, need, why)
}

// describeNeed completes a sentence about a holder.
func (c *Check) describeNeed(need relation.Use, holder store.Reading) string {
	name := "it"
	if need.Used.Key() != c.Target.Key() {
		name = need.Used.String()
	}
	if holder.Presence == snapshot.Unknown {
		return "cannot be read, and was last seen to say that it " + need.Describe(name)
	}
	return need.Describe(name)
}

// needLapses reports whether a holder is a watcher of nothing but resources that the run deletes, or that are
// gone. waits are those of them that still exist.
func (c *Check) needLapses(ctx context.Context, l *loss, body *refs.Facts) (lapses bool, waits blocker.List) {
	for _, watched := range watchedBy(body) {
		switch m, inRun := c.locate(watched); {
		case l.removes(watched):
		case c.goesWithTarget(watched):
			waits = append(waits, c.awaitContents(ctx, watched, body.ID)...)
		case inRun && m.Fate == blocker.Goes:
		case inRun && m.Fate == blocker.Undecided:
			waits = append(waits, c.awaiting(ctx, m.Node)...)
		case inRun && m.Verdict != outcome.Kept:
			waits = append(waits, c.staying(ctx, m, "is watched by "+body.ID.String()+", which needs it")...)
		case c.gate.store.GetConfirmed(ctx, watched, store.ExpectEither).Presence != snapshot.Absent:
			return false, nil
		}
		lapses = true
	}
	return lapses, waits
}

// watchedBy returns what a watcher watches. It returns nil for any other resource.
func watchedBy(body *refs.Facts) (watched []armid.ID) {
	if !catalog.Has(body.ID, catalog.Watcher) {
		return nil
	}
	for _, use := range relation.Resolve(body, nil) {
		if use.Kind == relation.Watching {
			watched = append(watched, use.Used)
		}
	}
	return watched
}

// goesWithTarget reports whether id is a group of the graph, or a resource of the graph that the target is in.
// Neither can go before the target.
func (c *Check) goesWithTarget(id armid.ID) bool {
	n := c.gate.inGraph(id)
	return n != nil && (id.IsGroup() || id.Contains(c.Target.ID)) && c.gate.Stays(n.Target) == ""
}

// awaitContents stands in for the wait for a watched group or parent, which goes only if all else in it does.
func (c *Check) awaitContents(ctx context.Context, watched, watcher armid.ID) (waits blocker.List) {
	for _, n := range c.gate.order.Nodes {
		m, inRun := c.locate(n.ID)
		switch {
		case !inRun, !watched.Contains(n.ID), n.DeletedWith != nil, m.Fate == blocker.Goes:
		case m.Fate == blocker.Undecided:
			waits = append(waits, c.awaitingBy(schedule.Precaution, n)...)
		default:
			waits = append(waits, c.staying(ctx, m, "is in "+watched.String()+", whose watcher "+watcher.String()+" needs it")...)
		}
	}
	return waits
}

// examineOutsider is examineHolder for a resource outside the graph that has the need.
func (c *Check) examineOutsider(ctx context.Context, l *loss, reading store.Reading, body *refs.Facts, need relation.Use, why string) blocker.List {
	id, name := body.ID, body.ID.String()
	group := c.gate.store.Optional().Get(ctx, id.Group())
	owner := relation.OwnerOf(id, body, group.Facts)
	switch m, ownerInRun := c.locate(owner); {
	case l.removes(owner):
		return nil
	case ownerInRun && m.Fate == blocker.Undecided:
		return c.awaiting(ctx, m.Node)
	case ownerInRun && m.Fate == blocker.Stays:
		return c.staying(ctx, m, "manages "+name+", which "+why)
	case reading.Presence == snapshot.Deleting, group.Presence == snapshot.Deleting:
		return blocker.List{{Name: name, Situation: situation.BeingDeleted, Why: "is being deleted, and " + why}}
	case ownerInRun && m.Outcome == "":
		return nil // a plan expects the owner's delete to remove it
	case c.env.View.AwaitElsewhere(id):
		return blocker.List{{Name: name, Situation: situation.BeingDeleted, Why: "is to be deleted by another run, and " + why}}
	}

	b := breakBlocker(name, why, api.Action{Kind: api.ActionBreak, ID: name, For: c.beneficiary(need.Used)})
	for _, watched := range watchedBy(body) {
		b.Watches = append(b.Watches, watched.String())
	}
	doomed := c.gate.inGraph(id.Group())
	switch {
	case doomed == nil, c.gate.Stays(doomed.Target) != "":
	case c.Kind == DeleteOther && c.env.View.RequiredBy(c.Target.ID) == doomed.Name:
		return nil // the group's delete takes all of its contents or none
	case c.Kind == DeleteTarget && reading.Document != nil:
		b = c.asUnexpected(ctx, doomed, reading.Document, b)
	}
	return blocker.List{b}
}

// asUnexpected serves a holder in a group that is to be deleted. The group needs that holder's delete anyway, so
// it is asked for now, and the break only if the holder is to stay.
func (c *Check) asUnexpected(ctx context.Context, group *order.Node, holder *store.Document, broken blocker.Blocker) blocker.Blocker {
	b := blocker.InGroup(ctx, c.env, group.ID, []*store.Document{holder})[0]
	if b.Situation != situation.Outside || len(b.NeededBy) > 0 {
		return broken
	}
	removal := &b.Remedies[0]
	removal.Actions[0].For = group.Name
	// The choice between the two ways is final, so the first includes all that the holder's delete will need.
	removal.Actions = append(removal.Actions, blocker.InSight(ctx, c.env, holder.ID).In(situation.Outside).Actions()...)
	b.Why, b.Instead = b.Why+", and "+broken.Why, broken.Remedies
	return b
}

// beneficiary returns the resource of the graph for which a break of the need for used is asked. Where one delete
// removes several of the graph's resources, one approval serves them all.
func (c *Check) beneficiary(used armid.ID) string {
	n := c.gate.inGraph(c.Target.ID)
	if n == nil {
		return c.env.View.RequiredBy(c.Target.ID)
	}
	if parent := c.gate.inGraph(used); parent != nil && used.Contains(n.ID) {
		n = parent
	}
	return cmp.Or(n.Owner, n).Name
}

func breakBlocker(name, why string, action api.Action) blocker.Blocker {
	return blocker.Blocker{Name: name, Situation: situation.Outside, Why: why, Remedies: leftToDelete(name, action)}
}

// leftToDelete returns the remedy for which an approval is all that it takes.
func leftToDelete(name string, action api.Action) []blocker.Remedy {
	id, _ := armid.Parse(name)
	return []blocker.Remedy{{Means: blocker.LeaveToDelete, ID: id, Actions: []api.Action{action}}}
}

// unlessApproved returns the verdict that blockers stop the write, leaving out those for which an approval has been
// given and is enough.
func (c *Check) unlessApproved(blockers blocker.List, err error) (v Verdict) {
	for _, b := range blockers {
		actions := b.ApprovalsThatSuffice()
		isApproved := len(actions) > 0 && !slices.ContainsFunc(actions, func(a api.Action) bool { return !c.gate.Hooks.IsApproved(a, b.Identity) })
		if isApproved {
			v.Approvals = append(v.Approvals, actions...)
		} else {
			v.Blockers, v.Err = append(v.Blockers, b), err
		}
	}
	return v
}
