package blocker

import (
	"cmp"
	"context"
	"slices"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/refs"
)

// This file holds the rules about the target's own state: its protections, its before-steps, and the
// parameters that overcome a refusal. The catalog has them all.

// DueStep is a before-step whose condition holds.
type DueStep struct {
	Entry    *catalog.BeforeStep
	Name     string          // for people; it differs from that of any other step of the resource
	On       *store.Document // the resource, or the child, for which the request is filled in
	Location string          // of the resource, since a child may have none

	Approval api.ActionKind // the kind of action that Allow must approve for it; "" if it needs none
}

// findProtection looks for a setting of the target that makes ARM refuse, and that is never switched off.
func (f *finder) findProtection(ctx context.Context) {
	if len(catalog.Of(f.target()).Protections) == 0 {
		return
	}
	if self := f.Store.Get(ctx, f.target()).Document; self != nil {
		f.addIfProtected(self, false)
	}
}

// addIfProtected adds a blocker if r has a protection switched on, and reports whether it did.
// ofChildren asks for those that protect r's children, and not r itself.
func (f *finder) addIfProtected(r *store.Document, ofChildren bool) (added bool) {
	p := protectionOf(r, ofChildren)
	if p != nil {
		f.note(r.ID, situation.Immovable, p.Why)
	}
	return p != nil
}

func protectionOf(r *store.Document, ofChildren bool) *catalog.Protection {
	for _, p := range catalog.Of(r.ID).Protections {
		if p.OfChildren == ofChildren && p.When.Holds(r.Body) {
			return &p
		}
	}
	return nil
}

// mayNeedStep is false while a late holder, or a live user that the refusal names, explains the refusal.
// No step can help then.
func mayNeedStep(f *finder) bool {
	if f.isUnsent() {
		return true
	}
	heldByNamedUser := len(f.namedUsers()) > 0 && f.earlier.Worst() > situation.Child
	return f.concernsType() && !heldByNamedUser && f.earlier.ReleasedBy().IsZero()
}

// findSteps adds the before-steps and the parameters that the target's state calls for.
func (f *finder) findSteps(ctx context.Context) {
	entry := catalog.Of(f.target())
	discards := slices.DeleteFunc(slices.Clone(entry.Parameters), func(p catalog.Parameter) bool {
		return p.Occasion != catalog.WithDiscard || p.HangsAfter > 0 || f.DiscardSent
	})
	if len(entry.Steps)+len(discards) == 0 {
		return
	}
	self := f.Store.Get(ctx, f.target()).Document
	if self == nil || protectionOf(self, false) != nil {
		return
	}
	f.addSteps(ctx, self, func(s *catalog.BeforeStep) bool { return s.PreventsDamage || f.calledFor(s.Codes, s.When) })
	for _, p := range discards {
		// A body that lacks the member is no sign that ARM will refuse.
		hasSign := !f.isUnsent() || jsonpath.Text(self.Body, p.When.At) != ""
		if len(p.Codes) == 0 && p.When.At == "" {
			hasSign = f.hasRunOutOfCauses()
		}
		if hasSign && f.calledFor(p.Codes, p.When) && p.When.Holds(self.Body) {
			remedy := Remedy{Means: SendDiscard, Stage: Contents, ID: self.ID}
			f.proposeForTarget(ctx, api.ActionDiscard, self, "cannot be deleted without destroying "+p.Destroys, remedy)
			return
		}
	}
}

// hasRunOutOfCauses reports whether nothing explains a refusal, not even lag. Only then is a parameter offered that
// no code and no state calls for.
func (f *finder) hasRunOutOfCauses() bool {
	isFinal := f.LagRuledOut || f.wasRefusedAs(errclass.Invalid)
	return isFinal && !f.earlier.explains() && len(f.found) == 0 && len(f.named()) == 0 && !f.isOverChildren()
}

// StepsOf predicts the before-steps of a resource.
func StepsOf(ctx context.Context, env Env, id armid.ID) List {
	f := newInquiry(env, Question{Targets: []armid.ID{id}}).newFinder(nil)
	f.findSteps(ctx)
	return f.found
}

// predictStepApprovals adds those before-steps of another resource that need an approval, or cannot be taken.
func (f *finder) predictStepApprovals(ctx context.Context, id armid.ID) {
	for _, b := range StepsOf(ctx, f.Env, id) {
		if b.Situation != situation.Child {
			f.add(b)
		}
	}
}

// addSteps adds those of a resource's steps that wanted accepts, and whose condition holds.
func (f *finder) addSteps(ctx context.Context, self *store.Document, wanted func(*catalog.BeforeStep) bool) {
	entries := catalog.Of(self.ID).Steps
	for i := range entries {
		entry := &entries[i]
		if !wanted(entry) || !f.View.MayTakeStep(entry.Name) {
			continue
		}
		for _, on := range f.subjectsOf(ctx, self, entry) {
			step := &DueStep{Entry: entry, Name: entry.Name, On: on}
			if on != self {
				step.Name += " (" + on.ID.Name() + ")"
			}
			if entry.When.Holds(on.Body) && f.View.MayTakeStep(step.Name) {
				step.Location = f.locationOf(ctx, self)
				f.addStep(ctx, step)
			}
		}
	}
}

// locationOf returns the region of a resource, or else that of what it is in. It is "" if that cannot be read.
func (f *finder) locationOf(ctx context.Context, r *store.Document) string {
	if r.Location() == "" && r.ID.IsChild() {
		r = cmp.Or(f.Store.Get(ctx, r.ID.Root()).Document, r)
	}
	return r.Location()
}

// subjectsOf returns what a step is about: the resource itself, one child, or the items of a collection.
func (f *finder) subjectsOf(ctx context.Context, self *store.Document, entry *catalog.BeforeStep) (subjects []*store.Document) {
	if entry.For == "" {
		return []*store.Document{self}
	}
	inBody := refs.Children(self.ID, self.Body)
	for _, path := range refs.FillPath(entry.For, self.ID, self.Body) {
		if child, err := armid.Parse(path); err != nil {
			subjects = append(subjects, f.Store.List(ctx, catalog.Listing{Path: path}, self.ID, nil).Items...)
		} else if inline := inBody[child.Key()]; inline != nil {
			subjects = append(subjects, &store.Document{ID: child, Body: inline})
		} else if r := f.Store.Get(ctx, child).Document; r != nil {
			subjects = append(subjects, r)
		}
	}
	return subjects
}

func (f *finder) addStep(ctx context.Context, step *DueStep) {
	self, entry := f.target(), step.Entry
	kind, affected, why := api.ActionDiscard, step.On, "needs a step that destroys data: "
	needsApproval, partnerRuns := entry.Approval != catalog.NoApproval, false
	if entry.Approval == catalog.NeedsModify {
		kind, affected, why = api.ActionModify, partnerOf(step), "would be changed by a step that it needs: "
		needsApproval, partnerRuns = f.examinePartner(ctx, affected.ID)
	}
	if needsApproval {
		step.Approval = kind
	}
	if entry.IsSentToAffected() && !partnerRuns {
		f.predictLocks(ctx, affected.ID, false) // the target's own locks are found for its delete
	}
	switch remedy := (Remedy{Means: TakeStep, Stage: Steps, ID: self, Step: step}); {
	case !f.Gate.AllowsStep(self, step):
		// A step with no condition may have nothing to do with the refusal, which waiting may still end.
		if entry.PreventsDamage || entry.When.At != "" {
			f.note(self, situation.Immovable, "needs a step that the plan does not show: "+step.Name)
		}
	case partnerRuns:
		f.note(affected.ID, situation.BeingDeleted, "is about to be deleted")
	case needsApproval:
		f.proposeForTarget(ctx, kind, affected, why+step.Name, remedy)
	default:
		f.add(Blocker{Name: self.String(), Situation: situation.Child, Remedies: []Remedy{remedy}})
	}
}

// partnerOf returns the other resource that a step changes, such as the other side of a pairing. Only its id is known.
func partnerOf(step *DueStep) *store.Document {
	if id, err := armid.Parse(jsonpath.Text(step.On.Body, step.Entry.AffectsAt)); err == nil {
		return &store.Document{ID: id}
	}
	return step.On
}

// examinePartner reports whether the other resource that a step changes may stay, so that the step needs
// an approval. It may until the run has tried to delete it. aboutToBeTried says that this will soon be known.
func (f *finder) examinePartner(ctx context.Context, id armid.ID) (mayStay, aboutToBeTried bool) {
	m, inRun := f.View.Locate(id)
	hasOwnTurn := inRun && m.willBeDeleted() && m.Node.DeletedWith == nil
	if hasOwnTurn && !m.Tried && !m.WaitsForAsker {
		return true, m.Running
	}
	return !f.goesToo(ctx, id), false
}

// goesToo reports whether the run has deleted id, or is to and has no lock or outside user in sight.
func (f *finder) goesToo(ctx context.Context, id armid.ID) bool {
	m, inRun := f.View.Locate(id)
	if !inRun || !m.willBeDeleted() {
		return inRun && outcome.Gone(m.Outcome)
	}
	other := newInquiry(f.Env, Question{Targets: []armid.ID{id}}).newFinder(nil)
	return other.seesNothingInTheWay(ctx) && len(other.gaps) == 0
}
