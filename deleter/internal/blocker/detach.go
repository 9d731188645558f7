package blocker

import (
	"context"
	"slices"

	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/keep"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
)

// holding is how one resource refers to the targets.
type holding struct {
	own        []relation.Use // in its own body
	byChildren []relation.Use // in the bodies of its listed children
	children   inventory.Listing
	held       []armid.ID // the targets concerned
}

func (f *Finder) readHolding(ctx context.Context, r *inventory.Resource, targets []armid.ID) (h holding) {
	key := r.ID.Key() + " " + targets[0].Key()
	if known, ok := f.holdings[key]; ok {
		return known
	}
	defer func() { f.holdings[key] = h }()
	h.own, h.children = relation.UsesOf(r.Facts(), targets), f.env.Reader.Children(ctx, r.ID)
	// Children that cannot be listed are no evidence, so they justify no action.
	for _, child := range h.children.Items {
		h.byChildren = append(h.byChildren, relation.UsesOf(child.Facts(), targets)...)
	}
	all := slices.Concat(h.own, h.byChildren)
	for _, target := range targets {
		if slices.ContainsFunc(all, func(use relation.Use) bool { return target.Contains(use.Used) }) {
			h.held = append(h.held, target)
		}
	}
	return h
}

// canDetach reports whether the holder can let go of the targets, and stay.
func (h holding) canDetach(holder armid.ID) bool {
	if len(h.held) == 0 || slices.ContainsFunc(h.own, func(use relation.Use) bool { return !use.Detachable }) {
		return false
	}
	// Instances follow their model. No edit of the holder reaches any other kind of child.
	return len(h.byChildren) == 0 || catalog.InstancesOf(holder) != nil
}

func (f *Finder) proposeDetach(ctx context.Context, r *inventory.Resource, h holding) {
	var kinds []report.ActionKind
	why := "uses it"
	if len(h.own) > 0 {
		kinds, why = append(kinds, report.Detach), "uses it, at "+h.own[0].Spelled
	}
	upgrades, automatic := needsUpgrade(r, h)
	if automatic && len(kinds) == 0 {
		f.note(r.ID, Lagging, "is upgrading its instances")
		return
	}
	if f.addOwnerInRun(ctx, r) {
		return
	}
	// A run waits for a NIC's machine, and then looks again. A plan shows both that wait and the detach after it.
	if f.planning() {
		if m, ok := f.env.View.Locate(relation.AttachedTo(r.Facts())); ok && m.Verdict.Outcome != report.Kept {
			f.addMember(m)
		}
	} else if f.addAttachmentIfGoing(ctx, r) {
		return
	}
	if upgrades && f.addIfBehindModel(r, h) {
		return
	}
	if upgrades {
		kinds = append(kinds, report.Upgrade)
	}
	if !f.propose(ctx, r.ID, why, h.held, kinds...) {
		return
	}
	if b := &f.found[len(f.found)-1]; upgrades && automatic {
		// The edit itself starts the upgrade, so it needs both approvals.
		b.Remedies[0].Actions = append(b.Remedies[0].Actions, b.Remedies[1].Actions...)
		b.Remedies = b.Remedies[:1]
	}
	f.indirectly(func() { f.nearbyLocks(ctx, r.ID, false) })
}

// needsUpgrade reports whether the holder has instances that must be brought up to an edited model, and
// whether ARM does that by itself.
func needsUpgrade(holder *inventory.Resource, h holding) (needed, automatic bool) {
	instances := catalog.InstancesOf(holder.ID)
	if instances == nil {
		return false, false
	}
	return len(h.byChildren) > 0 || instances.HasInstances(holder.Body), instances.UpgradesItself(holder.Body)
}

// addIfBehindModel adds a blocker if an upgrade would roll out more than the run's own edit, such as a
// new image. It reports whether it did.
func (f *Finder) addIfBehindModel(holder *inventory.Resource, h holding) (added bool) {
	if h.children.State == inventory.Failed {
		f.noteNoRemedy(holder.ID, "uses it, and its instances cannot be listed: "+errtext.Brief(h.children.Err).Error())
		return true
	}
	instances := catalog.InstancesOf(holder.ID)
	behind := slices.ContainsFunc(h.children.Items, func(instance *inventory.Resource) bool { return instances.IsBehind(instance.Body) })
	switch {
	case !behind, f.hasOnlyOwnEdits(holder):
		return false
	case !holder.State().IsTerminal() && !f.planning():
		f.note(holder.ID, Lagging, "is being updated, which may bring its instances up to its model")
	default:
		f.noteNoRemedy(holder.ID, "uses it, and has instances that are behind its model: an upgrade would roll out other changes too")
	}
	return true
}

// hasOnlyOwnEdits reports whether the run has edited the holder, and its [catalog.Model] has not changed
// since. The run's edit puts every instance behind, which is harmless, because they were checked before it.
func (f *Finder) hasOnlyOwnEdits(holder *inventory.Resource) bool {
	return f.env.View.EditedModel(holder.ID) == catalog.ModelOf(holder.ID, holder.Body)
}

// ExamineModel examines a resource that is about to lose a reference, or to have its instances upgraded.
// Its model may have changed since that was approved.
func (f *Finder) ExamineModel(ctx context.Context, r *inventory.Resource) {
	if upgrades, _ := needsUpgrade(r, holding{}); upgrades && !f.hasOnlyOwnEdits(r) {
		f.addIfBehindModel(r, holding{children: f.env.Reader.Children(ctx, r.ID)})
	}
}

// EditConflicts examines a resource that is about to be edited. It must not be edited if the run is
// to delete it, or if what it is attached to is being deleted.
func (f *Finder) EditConflicts(ctx context.Context, r *inventory.Resource) {
	if m, ok := f.env.View.Locate(r.ID); ok && m.willBeDeleted() {
		f.addMember(m)
		return
	}
	f.addAttachmentIfGoing(ctx, r)
}

// addAttachmentIfGoing adds a blocker if r is attached to a resource that is being deleted, or soon
// will be, and reports whether it did. See [catalog.IsAttachedTo].
func (f *Finder) addAttachmentIfGoing(ctx context.Context, r *inventory.Resource) (added bool) {
	user := relation.AttachedTo(r.Facts())
	if user.IsZero() {
		return false
	}
	if m, ok := f.env.View.Locate(user); ok && !m.Outcome.Gone() {
		f.addMember(m)
		return true
	}
	switch f.read(ctx, user).Presence {
	case inventory.Unknown:
		f.note(r.ID, Immovable, "belongs to "+user.String()+", which cannot be read")
	case inventory.Deleting:
		f.note(user, BeingDeleted, whyBeingDeleted)
	default:
		return false
	}
	return true
}

// SwitchOff returns the blockers of a resource that only its own deleteOptions keep from being deleted.
func SwitchOff(n *order.Node, verdict keep.Verdict) (blockers List) {
	remedies := []Remedy{{
		Kind: report.Detach, ID: n.ID, Targets: verdict.SwitchOff, SwitchOff: true,
		Actions: []report.Action{{Kind: report.Detach, ID: n.Name, For: n.Name}},
	}}
	for _, name := range verdict.BlockedBy {
		blockers = append(blockers, Blocker{Name: name, Situation: Outside, Why: verdict.Why, Lasting: true, Remedies: remedies})
	}
	return blockers
}
