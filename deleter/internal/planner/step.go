package planner

import (
	"cmp"
	"context"
	"slices"

	"github.com/disarm/disarm/deleter/internal/action"
	"github.com/disarm/disarm/deleter/internal/analysis"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/refs"
)

func (p *planner) step(ctx context.Context, n *order.Node) Step {
	read, verdict := p.analysis.Index.Node(n.Key()), p.analysis.Guard.Verdict(n)
	replaced := p.isReplaced(n)
	step := Step{ID: n.Name, Absent: read.Presence == inventory.Absent || replaced, KeptFor: verdict.KeptFor, Resource: new(*n.Resource)}
	step.Resource.OnlyEnforcedOrder = n.Facts == nil && n.Origin == target.Given
	if read.Facts != nil && !replaced {
		step.Resource.Instance, step.Resource.Facts = read.Facts.Instance, read.Facts
	}
	if read.Presence == inventory.Absent {
		step.Resource.Instance = refs.Instance{} // so Apply can tell it from one that has been replaced
	}
	if read.Listed != nil {
		step.Resource.Listed = read.Listed.Instance
	}
	step.deleted = leftover.Deleted{ID: n.ID, Facts: read.Facts}
	if verdict.Outcome == report.Kept {
		return step
	}
	if n.DeletedWith != nil {
		step.LeftTo = n.DeletedWith.Name
	} else if n.Owner != nil {
		step.LeftTo = n.Owner.Name
	}
	if verdict.SwitchOff != nil {
		step.addBlockers(blocker.SwitchOff(n, verdict))
	} else {
		for _, id := range verdict.BlockedBy {
			step.addBlockers(blocker.List{{Name: id, Situation: blocker.Immovable, Why: verdict.Why}})
		}
	}
	step.noteUnread("the resource", read.ReadErr)
	if !p.analysis.Reader.CanRead(n.ID) || step.Absent {
		return step
	}
	if group := n.ID.Group(); !n.ID.IsGroup() && p.analysis.Reader.CanRead(group) && !verdict.Forbids() {
		step.noteUnread("its group, which Apply must read", p.analysis.Reader.Get(ctx, group).Err)
	}
	p.checkManagedGroup(ctx, &step, n)
	if n.Representative() == n {
		p.addWith(&step, read)
		p.findBlockers(ctx, &step, n, read)
	} else if catalog.RemovalOf(n.ID) == catalog.DeleteFirst {
		finder := p.newFinder(n) // its parent's job will send it a delete of its own
		finder.PredictSteps(ctx)
		step.addBlockers(finder.Found())
		step.holdsParent = step.blocked
	}
	p.addOtherInstances(ctx, &step)
	return step
}

// addOtherInstances records which resources they are that may go with the step's, or for its sake.
func (p *planner) addOtherInstances(ctx context.Context, step *Step) {
	names := slices.Clone(step.With)
	for _, b := range step.Blockers {
		names = append(names, b.With...)
		for _, a := range b.Actions {
			if action.Lookup(a.Kind).Effect == action.Removes {
				names = append(names, a.ID)
			}
		}
	}
	step.OtherInstances = make(map[string]analysis.Instance)
	for _, name := range names {
		if instance := p.instanceOf(ctx, name); instance != (analysis.Instance{}) {
			step.OtherInstances[name] = instance
		}
	}
}

func (p *planner) instanceOf(ctx context.Context, name string) (instance analysis.Instance) {
	var facts *refs.Facts
	if n := p.analysis.Index.Node(armid.Key(name)); n != nil && n.Removed {
		if facts = n.Facts; n.Listed != nil {
			instance.Listed = n.Listed.Instance
		}
	} else if id, err := armid.Parse(name); err == nil && !id.IsChild() {
		facts = p.analysis.Reader.Get(ctx, id).Facts() // the search for blockers has read it
	}
	if facts != nil {
		instance.Own = facts.Instance
	}
	return instance
}

func (s *Step) noteUnread(what string, err error) {
	if err != nil {
		s.Unread = append(s.Unread, what+": "+errtext.Brief(err).Error())
	}
}

// addWith lists what a resource's delete removes too, except for children that have a delete of their own.
func (p *planner) addWith(step *Step, read *relation.Node) {
	removed := read.TakesAlong(func(other *relation.Node) bool {
		goesAlone := read.ID.Contains(other.ID) && p.analysis.Order.HasOwnDelete(other.ID)
		return !goesAlone && !p.analysis.Evaluation.Stays(other)
	})
	step.mayLeave = slices.DeleteFunc(relation.MayLeaveSomething(removed), func(other *refs.Facts) bool { return p.analysis.Order.HasOwnDelete(other.ID) })
	if !read.ID.IsGroup() {
		step.noteUnread("its children", read.ListErr)
	}
	for _, other := range removed {
		step.With = append(step.With, other.Name)
		step.noteUnread(other.Name, cmp.Or(other.ReadErr, other.ListErr))
	}
}

func (p *planner) checkManagedGroup(ctx context.Context, step *Step, n *order.Node) {
	if group, beneficiary := blocker.GroupToCheck(p.analysis.Order, n); !group.IsZero() {
		finder := p.newFinder(n)
		step.noteUnread("its group", finder.ManagedGroup(ctx, group, beneficiary))
		step.addBlockers(finder.Found())
		step.inManagedGroup = slices.ContainsFunc(finder.Found(), func(b blocker.Blocker) bool { return b.Situation != blocker.Pending })
	}
}

func (p *planner) findBlockers(ctx context.Context, step *Step, n *order.Node, read *relation.Node) {
	finder := p.newFinder(n)
	if n.ID.IsGroup() {
		_, err := finder.UnexpectedResources(ctx, new(blocker.GroupListings))
		step.noteUnread("its contents", err)
		finder.UsersOfUnexpected(ctx)
	} else {
		finder.Predict(ctx)
		finder.LikelyUsers(ctx, p.childrenThatGoFirst(read))
	}
	for _, id := range append([]armid.ID{n.ID}, read.Owned()...) {
		stays := id.Key() != n.Key() && p.analysis.Evaluation.Stays(p.analysis.Index.Node(id.Key()))
		if locks := p.locks[blocker.LockScope(id).Key()]; locks != nil && !stays {
			finder.LocksOn(ctx, locks, id)
		}
	}
	if locks := p.locks[blocker.LockScope(n.ID).Key()]; locks != nil {
		step.noteUnread("its locks", locks.Err)
	}
	for _, gap := range finder.Gaps() {
		if read.ReadErr == nil {
			step.Unread = append(step.Unread, gap.Name+" "+gap.Why)
		}
	}
	step.addBlockers(finder.Found())
	var err error
	step.deleted.Extensions, err = leftover.ListExtensions(ctx, p.analysis.Reader.Optional(), read.Facts)
	step.noteUnread("what would outlive it", err)
}

func (s *Step) addBlockers(found blocker.List) {
	for _, b := range found {
		for _, r := range b.Remedies {
			if r.Step != nil {
				s.BeforeSteps = append(s.BeforeSteps, r.Step.Name)
			} else if b.Situation == blocker.Child {
				s.With = target.Distinct(slices.Concat(s.With, []string{b.Name}, b.With))
			}
		}
		switch {
		case b.Situation == blocker.Pending:
			s.waitsFor = append(s.waitsFor, b.Node)
		case b.Situation == blocker.Outside, b.Situation == blocker.Immovable, b.Unreadable:
			shown := Blocker{ID: b.Name, Why: b.Why, Actions: blocker.List{b}.Actions(), With: b.With}
			s.Blockers, s.blocked = append(s.Blockers, shown), true
		}
	}
	isLock := func(a report.Action) bool { return a.Kind == report.Unlock }
	s.locked = s.locked || slices.ContainsFunc(found.Actions(), isLock)
	s.byUsers = len(found.In(blocker.Outside)) > 0 && len(found.In(blocker.Immovable)) == 0 && !s.locked
}

func (p *planner) childrenThatGoFirst(parent *relation.Node) (children []armid.ID) {
	for _, child := range parent.Children {
		if catalog.RemovalOf(child.ID) == catalog.DeleteFirst && !p.analysis.Order.HasOwnDelete(child.ID) {
			children = append(children, child.ID)
		}
	}
	return children
}
