package blocker

import (
	"context"
	"slices"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
)

// This file proposes to take a reference out of a resource that stays, and says when that is unsafe.

// holding is how one resource refers to the targets.
type holding struct {
	holder     *store.Document
	own        []relation.Use // in its own body
	byChildren []relation.Use // in the bodies of its listed children
	children   store.Listing
	held       []armid.ID // the targets concerned
}

// readHolding is safe for concurrent use.
func (f *finder) readHolding(ctx context.Context, r *store.Document, targets []armid.ID) holding {
	h := holding{holder: r, own: relation.UsesOf(r.Facts(), targets), children: f.Store.Children(ctx, r.ID)}
	// Children that cannot be listed are no evidence, so they justify no action.
	for _, child := range h.children.Items {
		h.byChildren = append(h.byChildren, relation.UsesOf(child.Facts(), targets)...)
	}
	all := slices.Concat(h.own, h.byChildren)
	for _, id := range targets {
		if slices.ContainsFunc(all, func(use relation.Use) bool { return id.Contains(use.Used) }) {
			h.held = append(h.held, id)
		}
	}
	return h
}

func (h holding) holdingChildren() (ids []armid.ID) {
	for _, use := range h.byChildren {
		ids = append(ids, use.User)
	}
	return ids
}

// canDetach reports whether the holder can let go of the targets, and stay.
func (h holding) canDetach() bool {
	if slices.ContainsFunc(h.own, func(use relation.Use) bool { return !use.Detachable }) {
		return false
	}
	// Instances follow their model. No edit of the holder reaches any other kind of child.
	return len(h.byChildren) == 0 || catalog.InstancesOf(h.holder.ID) != nil
}

// needsUpgrade reports whether the holder has instances that must be brought up to an edited model, and
// whether ARM does that by itself.
func (h holding) needsUpgrade() (needed, automatic bool) {
	instances := catalog.InstancesOf(h.holder.ID)
	if instances == nil {
		return false, false
	}
	return len(h.byChildren) > 0 || instances.HasInstances(h.holder.Body), instances.UpgradesItself(h.holder.Body)
}

func (f *finder) proposeDetach(ctx context.Context, h holding) {
	r := h.holder
	upgrades, automatic := h.needsUpgrade()
	if automatic && len(h.own) == 0 {
		f.note(r.ID, situation.Lagging, "is upgrading its instances")
		return
	}
	if f.addIfToBeDeleted(f.readOwner(ctx, r)) {
		return
	}
	// After a refusal the write waits for a NIC's machine, and is then examined again. An answer that is
	// given beforehand must also hold the detach that follows that wait.
	if f.addAttachmentIfGoing(ctx, r) && !f.isUnsent() || f.addIfAttachedToAbsent(ctx, r) {
		return
	}
	if upgrades && f.addIfBehindModel(h) {
		return
	}
	detach, upgrade := f.remedy(Detach, api.ActionDetach, r.ID, h.held), f.remedy(Upgrade, api.ActionUpgrade, r.ID, h.held)
	why, remedies := "uses it", []Remedy{upgrade}
	if len(h.own) > 0 {
		why, remedies = "uses it, at "+h.own[0].Spelled, []Remedy{detach}
		if upgrades && automatic {
			remedies[0].Actions = slices.Concat(detach.Actions, upgrade.Actions) // the edit itself starts the upgrade
		} else if upgrades {
			remedies = append(remedies, upgrade)
		}
	}
	if f.propose(ctx, r, why, remedies...) {
		f.indirectly(func() { f.predictLocks(ctx, r.ID, false) })
	}
}

// addIfBehindModel adds a blocker if an upgrade would roll out more than the run's own edit, such as a
// new image. It reports whether it did.
func (f *finder) addIfBehindModel(h holding) (added bool) {
	holder, instances := h.holder, catalog.InstancesOf(h.holder.ID)
	behind := slices.ContainsFunc(h.children.Items, func(instance *store.Document) bool { return instances.IsBehind(instance.Body) })
	switch {
	case h.children.State == store.Failed:
		f.noteNoRemedy(holder.ID, "uses it, and its instances cannot be listed: "+errtext.Brief(h.children.Err).Error())
	case !behind, f.hasOnlyOwnEdits(holder):
		return false
	case !holder.State().IsTerminal() && !f.isUnsent():
		f.note(holder.ID, situation.Lagging, "is being updated, which may bring its instances up to its model")
	default:
		f.noteNoRemedy(holder.ID, "uses it, and has instances that are behind its model: an upgrade would roll out other changes too")
	}
	return true
}

// hasOnlyOwnEdits reports whether the run has edited the holder, and its [catalog.Model] has not changed
// since. The run's edit puts every instance behind, which is harmless, because they were checked before it.
func (f *finder) hasOnlyOwnEdits(holder *store.Document) bool {
	return f.View.EditedModel(holder.ID) == catalog.ModelOf(holder.ID, holder.Body)
}

// addAttachmentIfGoing adds a blocker if r is attached to a resource that is being deleted, or soon
// will be, and reports whether it did. See [catalog.IsAttachedTo].
func (f *finder) addAttachmentIfGoing(ctx context.Context, r *store.Document) (added bool) {
	user := relation.AttachedTo(r.Facts())
	if user.IsZero() {
		return false
	}
	if f.addIfToBeDeleted(user) {
		return true
	}
	switch f.Store.Get(ctx, user).Presence {
	case snapshot.Unknown:
		f.note(r.ID, situation.Immovable, "belongs to "+user.String()+", which cannot be read")
	case snapshot.Deleting:
		f.note(user, situation.BeingDeleted, whyBeingDeleted)
	default:
		return false
	}
	return true
}

// addIfAttachedToAbsent adds a lagging blocker if r still says that it is attached to a resource that reads
// as absent, and reports whether it did. A read can say that before the delete has ended.
func (f *finder) addIfAttachedToAbsent(ctx context.Context, r *store.Document) (added bool) {
	user := relation.AttachedTo(r.Facts())
	if user.IsZero() || f.isUnsent() || f.LagRuledOut {
		return false
	}
	m, _ := f.View.Locate(user)
	if added = m.Outcome != outcome.Deleted && f.Store.Get(ctx, user).Presence == snapshot.Absent; added {
		f.note(r.ID, situation.Lagging, "is still attached to "+user.String()+", whose delete may still be running")
	}
	return added
}

// newEditFinder returns a finder for a resource that is about to be edited. An edit is always the remedy
// for a refusal.
func newEditFinder(env Env, id armid.ID) *finder {
	return newInquiry(env, Question{Targets: []armid.ID{id}, Edits: true, Refusal: new(errclass.Info)}).newFinder(nil)
}

// OfEdit returns what forbids an edit of a resource now: the run is to delete the resource, or what it is
// attached to is being deleted.
func OfEdit(ctx context.Context, env Env, r *store.Document) List {
	f := newEditFinder(env, r.ID)
	if m, ok := f.View.Locate(r.ID); ok && m.willBeDeleted() {
		return List{m.AsBlocker()}
	}
	f.addAttachmentIfGoing(ctx, r)
	return f.found
}

// OfUpgrade returns what forbids a detach or an upgrade now. The resource's model may have changed since
// that was approved.
func OfUpgrade(ctx context.Context, env Env, r *store.Document) List {
	f, h := newEditFinder(env, r.ID), holding{holder: r}
	if upgrades, _ := h.needsUpgrade(); upgrades && !f.hasOnlyOwnEdits(r) {
		h.children = f.Store.Children(ctx, r.ID)
		f.addIfBehindModel(h)
	}
	return f.found
}
