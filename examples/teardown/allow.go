package main

import (
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/input"
)

// removes reports whether an action deletes a resource. To discard a group only lets its steps go.
func removes(action deleter.Action) bool {
	kinds := []deleter.ActionKind{deleter.ActionDelete, deleter.ActionUnlock, deleter.ActionTidy}
	return slices.Contains(kinds, action.Kind) || action.Kind == deleter.ActionDiscard && !ids.IsGroup(action.ID)
}

// isResource is false for a blocker such as "Resource Graph", which names what could not be read.
func isResource(blocker string) bool { return strings.HasPrefix(blocker, "/") }

// tidying returns the action that would remove a leftover, if there is one.
func tidying(l deleter.Leftover) (deleter.Action, bool) {
	return deleter.Action{Kind: deleter.ActionTidy, ID: l.ID}, l.Kind == deleter.LeftoverDangling
}

const adviceNewPlan = "save a new plan, since this one does not list what is in the way"

// allows is the run's Allow.
func (j *job) allows(action deleter.Action) bool {
	return j.opts.allow.Covers(action) && j.Veto(action) == ""
}

// Veto returns what a person must do about an action that no --allow can approve, or else "".
func (j *job) Veto(action deleter.Action) string {
	switch pattern := j.keep.protecting(action.ID); {
	case pattern != "":
		return "none while --protect " + pattern + " covers its group"
	case j.approved != nil && !shows(j.approved, action):
		return adviceNewPlan // Apply refuses it too
	case j.countsTowardLimit(action) && !shows(j.plan, action):
		return "run again, since the limits were checked on a plan without this delete"
	}
	return ""
}

func (j *job) countsTowardLimit(action deleter.Action) bool {
	return j.opts.maxResources+j.opts.maxGroups > 0 && removes(action)
}

// VetoBlocker implements [render.Approvals]. A blocker that is newer than a saved plan has had its actions taken away.
func (j *job) VetoBlocker(id string) string {
	if j.saved != nil && isResource(id) && !knowsBlocker(j.saved, id) && !ids.SetOf(j.plan.Kept...).Has(id) {
		return adviceNewPlan
	}
	return ""
}

// Covers implements [render.Approvals].
func (j *job) Covers(action deleter.Action) bool { return j.opts.allow.Covers(action) }

// UnplannedKinds returns the kinds that are approved also for blockers that the plan does not show.
func (j *job) UnplannedKinds() []deleter.ActionKind {
	if j.approved != nil {
		return nil
	}
	return slices.DeleteFunc(j.opts.allow.WholeKinds(), func(kind deleter.ActionKind) bool {
		return j.countsTowardLimit(deleter.Action{Kind: kind})
	})
}

// shows reports whether a plan has an action, for whichever step.
func shows(plan *deleter.Plan, action deleter.Action) bool {
	return showsAny(plan, input.Approval{Kind: action.Kind, ID: action.ID})
}

func showsAny(plan *deleter.Plan, a input.Approval) bool {
	for _, step := range plan.Steps {
		for _, blocker := range step.Blockers {
			if slices.ContainsFunc(slices.Concat(blocker.Actions, blocker.Instead), a.Covers) {
				return true
			}
		}
		for _, leftover := range step.Leftovers {
			if action, ok := tidying(leftover); ok && a.Covers(action) {
				return true
			}
		}
	}
	return false
}
