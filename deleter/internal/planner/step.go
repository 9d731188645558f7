package planner

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/provisioning"
)

// draft is a step while it is being made.
type draft struct {
	api.Step
	waitsFor  blocker.List // the graph's resources that are in its way
	needsGone blocker.List // those outside the graph that must be deleted for it to go
	deleted   leftover.Deleted
	mayLeave  []*refs.Facts // see [relation.MayLeaveSomething]
}

func (d *draft) noteUnread(what string, err error) { d.Unread = withUnread(d.Unread, what, err) }

// draft makes the step of one resource, except for After, Expect and what it leaves behind. It sets Expect
// only where the gate has settled it.
func (p *planner) draft(ctx context.Context, n *order.Node) draft {
	read, env := p.index.Node(n.Key()), p.Env(view{planner: p, self: n})
	d := draft{Step: stepFor(p.Order.Set, n.Target, p.identityOf(n)), deleted: leftover.Deleted{ID: n.ID, Facts: read.Facts}}
	check := p.Gate.NewCheck(gate.Write{Target: *n.Target}, env)
	verdict := check.Admit(ctx)
	d.Absent = (n.Missing || p.Store.IsReplaced(n.ID)) && !errors.Is(verdict.Err, gate.ErrStalePlan)
	if !d.Absent {
		d.State = p.stateOf(n.ID)
	}
	if d.KeptFor, d.Why = verdict.KeptFor, verdict.WhyKept; verdict.Outcome == outcome.Kept {
		return d
	}
	if leftTo := cmp.Or(n.DeletedWith, n.Owner); leftTo != nil {
		d.LeftTo = leftTo.Name
	}
	if !verdict.Passes() {
		d.Expect = outcome.Blocked
	}
	// A run sends nothing for such a resource, so nothing is in its way, and no approval helps.
	fails := n.Removal() == target.NotRemovable && n.Representative() == n
	if verdict.Outcome == "" && !d.Absent && !fails {
		verdict = check.Predict(ctx)
		d.Absent = verdict.Outcome == outcome.Absent && !n.ID.IsGroup() // it is in a namesake of its parent
	}
	p.addVerdict(&d, verdict)
	d.noteUnread("the resource, which Apply must read", read.ReadErr)
	if !p.Store.CanRead(n.ID) || d.Absent {
		return d
	}

	switch {
	case fails:
		p.addWith(&d, read)
		d.Why = p.whyNotRemovable(n.ID)
	case n.Representative() == n:
		p.addWith(&d, read)
		p.findBlockers(ctx, &d, env, read, verdict.Blockers)
	case catalog.RemovalOf(n.ID).Is(catalog.DeleteFirst, catalog.UnknownRemoval):
		p.addBlockers(&d, blocker.StepsOf(ctx, env, n.ID)) // its parent's job may send it a delete of its own
	}
	p.addOtherInstances(ctx, &d)
	return d
}

func (p *planner) whyNotRemovable(id armid.ID) string {
	return target.WhyNotRemovable(id, cmp.Or(p.Store.Latest(id), new(store.Document)).Body)
}

// stateOf returns [api.Step.State], by what has been read. A child such as a subnet may be only in its parent's body.
func (p *planner) stateOf(id armid.ID) string {
	var body map[string]any
	if own := p.Store.Latest(id); own != nil {
		body = own.Body
	} else if parent := p.Store.Latest(id.Parent()); parent != nil && id.IsChild() {
		body = parent.Child(id)
	}
	switch state := provisioning.Of(body); {
	case state.Is(provisioning.Deleting):
		return string(provisioning.Deleting)
	case state.Is(provisioning.Failed):
		return string(provisioning.Failed)
	}
	return ""
}

// identityOf returns which resource a step is about.
func (p *planner) identityOf(n *order.Node) target.Identity {
	identity := p.Store.Identity(n.ID)
	if n.Missing {
		identity.Body = refs.Instance{} // so that Apply can tell it from one that has been replaced
	}
	return identity
}

func (p *planner) addVerdict(d *draft, verdict gate.Verdict) {
	for _, name := range verdict.BlockedBy {
		d.Blockers = append(d.Blockers, api.Blocker{ID: name, Why: verdict.Why})
	}
	p.addBlockers(d, verdict.Blockers)
	if verdict.Outcome == "" { // otherwise its blocker says it
		d.Unread = append(d.Unread, verdict.Unread...)
	}
	if verdict.Outcome == "" && verdict.Blockers == nil && verdict.Err != nil {
		d.Unread = append(d.Unread, errtext.Brief(verdict.Err).Error())
	}
}

// addWith lists what a resource's delete removes too, except for children that have a delete of their own.
func (p *planner) addWith(d *draft, read *relation.Node) {
	removed := read.TakesAlong(func(other *relation.Node) bool {
		goesAlone := read.ID.Contains(other.ID) && p.Order.HasOwnDelete(other.ID)
		return !goesAlone && !p.evaluation.Stays(other)
	})
	d.mayLeave = slices.DeleteFunc(relation.MayLeaveSomething(removed), func(other *refs.Facts) bool { return p.Order.HasOwnDelete(other.ID) })
	if !read.ID.IsGroup() {
		d.noteUnread("its children", read.ListErr)
	}
	for _, other := range removed {
		d.With = append(d.With, other.Name)
		d.noteUnread(other.Name, cmp.Or(other.ReadErr, other.ListErr))
	}
}

// findBlockers adds what ARM would refuse the delete for. atGate are the blockers that the gate has found.
func (p *planner) findBlockers(ctx context.Context, d *draft, env blocker.Env, read *relation.Node, atGate blocker.List) {
	owned := slices.DeleteFunc(read.Owned(), func(id armid.ID) bool { return p.evaluation.Stays(p.index.Node(id.Key())) })
	found := blocker.Find(ctx, env, blocker.Question{Targets: []armid.ID{read.ID}, Owned: owned})
	if read.ID.IsGroup() {
		inside := blocker.OfContents(ctx, env, read.ID, atGate)
		found.Blockers, found.Gaps = append(inside.Blockers, found.Blockers...), append(found.Gaps, inside.Gaps...)
	}
	p.addBlockers(d, found.Blockers)
	d.Denied = found.Denied
	d.noteUnread("its locks", found.LocksErr)
	for _, gap := range found.Gaps {
		if read.ReadErr == nil {
			d.Unread = append(d.Unread, gap.Name+" "+gap.Why)
		}
	}
	var err error
	d.deleted.Extensions, err = leftover.ListExtensions(ctx, p.Store.Optional(), read.Facts)
	d.noteUnread("what would outlive it", err)
}

func (p *planner) addBlockers(d *draft, found blocker.List) {
	for _, b := range found {
		if step := b.BeforeStep(); step != nil && !b.Indirect {
			d.BeforeSteps = append(d.BeforeSteps, step.Name)
		}
		switch {
		case b.Situation == situation.Pending:
			d.waitsFor = append(d.waitsFor, b)
		case b.Situation == situation.Outside, b.Situation == situation.Immovable, b.Unreadable:
			d.Blockers, d.waitsFor = append(d.Blockers, p.shown(b)), append(d.waitsFor, b.NeededBy...)
		}
		if isDeletedFirst(b) {
			d.needsGone = append(d.needsGone, b)
		}
	}
}

// isDeletedFirst reports whether only its own delete clears a blocker.
func isDeletedFirst(b blocker.Blocker) bool {
	return len(b.Instead) == 0 && slices.ContainsFunc(blocker.List{b}.Actions(), func(a api.Action) bool {
		return (a.Kind == api.ActionDelete || a.Kind == api.ActionUnlock) && armid.Key(a.ID) == armid.Key(b.Name)
	})
}

// shown returns a blocker as a plan has it. If an earlier plan is being checked, a blocker has only the
// actions that applying that plan could ask for.
func (p *planner) shown(b blocker.Blocker) api.Blocker {
	mayAsk := func(remedies []blocker.Remedy) []api.Action {
		actions := blocker.List{{Remedies: remedies}}.Actions()
		if slices.ContainsFunc(actions, func(a api.Action) bool { return !p.Gate.Bound.MayAsk(a) }) {
			return nil
		}
		return actions
	}
	shown := api.Blocker{ID: b.Name, Why: b.Why, Actions: mayAsk(b.Remedies), Instead: mayAsk(b.Instead), Watches: b.Watches, Denies: b.Denies}
	if shown.Actions == nil {
		shown.Actions, shown.Instead = shown.Instead, nil
	} else {
		shown.With = b.Along.Names
	}
	return shown
}

// addOtherInstances records which resources they are that may go with the step's, or for its sake.
func (p *planner) addOtherInstances(ctx context.Context, d *draft) {
	names := slices.Clone(d.With)
	if root := d.deleted.ID.Root(); d.deleted.ID.IsChild() && p.Order.Find(root) == nil {
		names = append(names, root.String())
	}
	for _, b := range d.Blockers {
		names = append(names, b.With...)
		for _, a := range b.Actions {
			if !api.KeepsID(a.Kind) {
				names = append(names, a.ID)
			}
		}
	}
	for _, name := range names {
		if text := p.readIdentity(ctx, name).String(); text != "" {
			if d.OtherInstances == nil {
				d.OtherInstances = make(map[string]string)
			}
			d.OtherInstances[name] = text
		}
	}
}

func (p *planner) readIdentity(ctx context.Context, name string) target.Identity {
	if n := p.index.Node(armid.Key(name)); n != nil && n.Removed {
		return target.IdentityOf(n.Facts, n.Listed)
	}
	if id, err := armid.Parse(name); err == nil && !id.IsChild() {
		return p.Store.Identity(id).Or(target.IdentityOf(p.Store.Get(ctx, id).Facts, nil))
	}
	return target.Identity{}
}
