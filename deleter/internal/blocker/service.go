package blocker

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/refs"
)

// This file applies what the catalog knows about the target's own type: its protections, its
// before-steps, and the parameters that overcome a refusal.

// Step is a before-step that is due.
type Step struct {
	Entry    *catalog.BeforeStep
	Name     string              // for people; it differs from that of any other step of the resource
	On       *inventory.Resource // the resource, or the child, for which the request is filled in
	Location string              // of the resource, since a child may have none
}

// predicted stands for the code of a refusal that has not come yet.
const predicted = ""

// Predict adds what the catalog and the target's body show to be in the way, before any refusal.
func (f *Finder) Predict(ctx context.Context) {
	f.service(ctx, predicted)
	f.predictStepsOfChildren(ctx)
	f.lateHolders()
}

// predictStepsOfChildren adds the approvals that the steps of the target's blocking children need.
func (f *Finder) predictStepsOfChildren(ctx context.Context) {
	for _, b := range f.found.In(Child) {
		id, err := armid.Parse(b.Name)
		if err == nil && id.Key() != f.targets[0].Key() {
			child := NewFinder(f.env, id)
			child.PredictSteps(ctx)
			f.found = append(f.found, slices.DeleteFunc(child.found, func(b Blocker) bool { return b.Situation == Child })...)
		}
	}
}

// PredictSteps is the part of Predict that concerns the target's own before-steps.
func (f *Finder) PredictSteps(ctx context.Context) {
	if id := f.targets[0]; len(catalog.Of(id).Steps) > 0 {
		if self := f.read(ctx, id).Resource; self != nil {
			f.steps(ctx, self, func(s *catalog.BeforeStep) bool { return s.PreventsDamage || applies(s.Codes, s.When, predicted) })
		}
	}
}

// service adds what may be behind a refusal with the code.
func (f *Finder) service(ctx context.Context, code string) {
	id := f.targets[0]
	entry := catalog.Of(id)
	var self *inventory.Resource
	if len(entry.Protections)+len(entry.Steps) > 0 || slices.ContainsFunc(entry.Parameters, needsDiscard) {
		if self = f.read(ctx, id).Resource; self != nil && !f.addIfUnderProtection(self) {
			f.steps(ctx, self, func(s *catalog.BeforeStep) bool { return s.PreventsDamage || applies(s.Codes, s.When, code) })
			f.discardParameters(ctx, self, code)
		}
	}
	f.blockingChildren(ctx, id, code != predicted)
	if self != nil && slices.ContainsFunc(f.found, func(b Blocker) bool { return isDataIn(id, b) }) {
		f.addIfProtects(self, true)
	}
}

// isDataIn reports whether a blocker is a child of parent whose delete would destroy guarded data.
func isDataIn(parent armid.ID, b Blocker) bool {
	id, err := armid.Parse(b.Name)
	return err == nil && parent.Contains(id) && catalog.Of(id).Approval == catalog.NeedsDiscard
}

func needsDiscard(p catalog.Parameter) bool { return p.Occasion == catalog.WithDiscard }

// applies reports whether an entry is about a refusal. One that only a refusal can call for is not predicted.
func applies(codes catalog.Codes, when catalog.Condition, code string) bool {
	if code == predicted {
		return when.At != ""
	}
	return len(codes) == 0 || codes.Has(code)
}

// addIfUnderProtection adds a blocker if r has a protection switched on, and reports whether it did.
func (f *Finder) addIfUnderProtection(r *inventory.Resource) (added bool) {
	return f.addIfProtects(r, false)
}

func (f *Finder) addIfProtects(r *inventory.Resource, children bool) (added bool) {
	for _, p := range catalog.Of(r.ID).Protections {
		if p.OfChildren == children && p.When.Holds(r.Body) {
			f.note(r.ID, Immovable, p.Why)
			return true
		}
	}
	return false
}

// ProtectiveSteps adds the steps that prevent damage, and so come before the first DELETE. facts may be
// nil. It adds nothing if a lock or an outside user is in sight, since the resource may then stay.
func (f *Finder) ProtectiveSteps(ctx context.Context, facts *refs.Facts) {
	id := f.targets[0]
	mayBeDue := func(s catalog.BeforeStep) bool {
		return s.PreventsDamage && (facts == nil || s.For != "" || s.When.Holds(facts.Body))
	}
	if !slices.ContainsFunc(catalog.Of(id).Steps, mayBeDue) {
		return
	}
	self := f.read(ctx, id)
	if self.Presence == inventory.Unknown && facts != nil && facts.Body != nil {
		self = inventory.Reading{Presence: inventory.Present, Resource: &inventory.Resource{ID: id, Body: facts.Body}} // an earlier read must do
	}
	if self.Presence == inventory.Present {
		f.steps(ctx, self.Resource, func(s *catalog.BeforeStep) bool { return s.PreventsDamage })
	}
	steps := len(f.found)
	if f.checkParentCanGo(ctx); slices.ContainsFunc(f.found[steps:], func(b Blocker) bool { return b.Situation > Unverified }) {
		f.found = nil
	} else {
		f.found = f.found[:steps]
	}
}

// steps adds those of a resource's steps that wanted accepts, and whose condition holds.
func (f *Finder) steps(ctx context.Context, self *inventory.Resource, wanted func(*catalog.BeforeStep) bool) {
	entries := catalog.Of(self.ID).Steps
	for i := range entries {
		entry := &entries[i]
		if !wanted(entry) || f.env.MayTakeStep == nil {
			continue
		}
		for _, on := range f.subjectsOf(ctx, self, entry) {
			step := &Step{Entry: entry, Name: entry.Name, On: on, Location: self.Location()}
			if on != self {
				step.Name += " (" + on.ID.Name() + ")"
			}
			if entry.When.Holds(on.Body) && f.env.MayTakeStep(step.Name) {
				if step.Location == "" && self.ID.IsChild() {
					step.Location = f.locationOf(ctx, self.ID.Root())
				}
				f.addStep(ctx, step)
			}
		}
	}
}

// locationOf returns a resource's region, or "" if it cannot be read.
func (f *Finder) locationOf(ctx context.Context, id armid.ID) string {
	if r := f.read(ctx, id).Resource; r != nil {
		return r.Location()
	}
	return ""
}

// subjectsOf returns what a step is about: the resource itself, one child, or the items of a collection.
func (f *Finder) subjectsOf(ctx context.Context, self *inventory.Resource, entry *catalog.BeforeStep) (subjects []*inventory.Resource) {
	if entry.For == "" {
		return []*inventory.Resource{self}
	}
	inBody := refs.Children(self.ID, self.Body)
	for _, path := range refs.FillPath(entry.For, self.ID, self.Body) {
		if child, err := armid.Parse(path); err != nil {
			subjects = append(subjects, f.env.Reader.List(ctx, catalog.Listing{Path: path}, self.ID, nil).Items...)
		} else if inline := inBody[child.Key()]; inline != nil {
			subjects = append(subjects, &inventory.Resource{ID: child, Body: inline})
		} else if r := f.read(ctx, child).Resource; r != nil {
			subjects = append(subjects, r)
		}
	}
	return subjects
}

func (f *Finder) addStep(ctx context.Context, step *Step) {
	self := f.targets[0]
	if !f.env.Guard.ShowsStep(self, step.Name) {
		// A step with no condition may have nothing to do with the refusal, which waiting may still end.
		if step.Entry.PreventsDamage || step.Entry.When.At != "" {
			f.note(self, Immovable, "needs a step that the plan does not show: "+step.Name)
		}
		return
	}
	remedy := Remedy{Step: step, ID: self, Last: true}
	switch step.Entry.Approval {
	case catalog.NeedsDiscard:
		f.proposeRemedy(ctx, report.Discard, step.On.ID, "needs a step that destroys data: "+step.Name, remedy)
		return
	case catalog.NeedsModify:
		other, err := armid.Parse(jsonpath.Text(step.On.Body, step.Entry.AffectsAt))
		if err != nil {
			other = step.On.ID
		}
		// Until the run has tried to delete the other resource, that may yet turn out to stay.
		m, inRun := f.env.View.Locate(other)
		untried := inRun && !f.planning() && m.willBeDeleted() && !m.Tried && !m.WaitsForAsker && m.Node.DeletedWith == nil
		if untried && m.Running {
			f.note(other, BeingDeleted, "is about to be deleted")
			return
		}
		if untried || !f.goesToo(ctx, other) {
			f.proposeRemedy(ctx, report.Modify, other, "would be changed by a step that it needs: "+step.Name, remedy)
			return
		}
	}
	f.add(Blocker{Name: self.String(), Situation: Child, Remedies: []Remedy{remedy}})
}

// goesToo reports whether the run has deleted id, or is to and has no lock or outside user in sight.
func (f *Finder) goesToo(ctx context.Context, id armid.ID) bool {
	m, inRun := f.env.View.Locate(id)
	if !inRun || !m.willBeDeleted() {
		return inRun && m.Outcome.Gone()
	}
	other := NewFinder(f.env, id)
	other.LikelyUsers(ctx, nil)
	other.nearbyLocks(ctx, id, true)
	return len(other.gaps) == 0 && !slices.ContainsFunc(other.found, func(b Blocker) bool { return b.Situation > Unverified })
}

// discardParameters proposes to send a parameter that destroys what ARM refuses the delete for.
func (f *Finder) discardParameters(ctx context.Context, self *inventory.Resource, code string) {
	for _, p := range catalog.Of(self.ID).Parameters {
		if needsDiscard(p) && applies(p.Codes, p.When, code) && p.When.Holds(self.Body) && !f.DiscardSent {
			f.proposeRemedy(ctx, report.Discard, self.ID, "cannot be deleted without destroying "+p.Destroys, Remedy{ID: self.ID, ByOwnDelete: true, Last: true})
			return
		}
	}
}

// lateHolders adds the resources that this run has deleted, and that are known to hold the target
// for some time afterwards.
func (f *Finder) lateHolders() {
	for _, d := range f.env.View.Departed() {
		release := catalog.Of(d.ID).Release
		if release.Lock != "" || d.Facts != nil && !slices.ContainsFunc(relation.UsesOf(d.Facts, f.targets), holds) {
			continue
		}
		if release.NeedsPurge && d.Remains != nil && d.Facts != nil {
			f.proposePurge(d)
		} else if until := d.At.Add(release.After); time.Now().Before(until) {
			f.add(Blocker{Name: d.ID.String(), Situation: Lagging, Why: "has been deleted, and has yet to let go", Until: until})
		}
	}
}

// holds is false for a use that is only configuration, such as a firewall rule that names a subnet.
func holds(use relation.Use) bool { return !use.Soft }

func (f *Finder) proposePurge(d Departed) {
	if !d.Remains.CanPurge() || f.env.Guard.AskKeep(d.Remains.Facts()) {
		f.note(d.ID, Immovable, "is soft-deleted, and its remains hold it and may not be purged")
		return
	}
	action := report.Action{Kind: report.Purge, ID: d.ID.String(), For: f.env.View.RequiredBy(f.targets[0])}
	remedy := Remedy{Kind: report.Purge, ID: d.ID, Remains: d.Remains, Actions: []report.Action{action}}
	f.add(Blocker{Name: d.ID.String(), Situation: Outside, Why: "is soft-deleted, and its remains hold it", Remedies: []Remedy{remedy}})
}

// addIfLiftedLate adds a lock as lagging if a resource that the run deletes has placed it, and its
// service lifts it by itself. It reports whether it did.
func (f *Finder) addIfLiftedLate(lock armid.ID) (added bool) {
	for _, d := range f.env.View.Departed() {
		release := catalog.Of(d.ID).Release
		until := d.At.Add(release.After)
		placedIt := strings.EqualFold(release.Lock, lock.Name()) && (d.Facts == nil || len(relation.UsesOf(d.Facts, []armid.ID{lock.Parent()})) > 0)
		if placedIt && time.Now().Before(until) {
			f.add(Blocker{Name: lock.String(), Situation: Lagging, Why: "is lifted by its service", Until: until})
			return true
		}
	}
	return false
}
