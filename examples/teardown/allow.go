package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
)

// This file turns --allow into the run's approvals, and implements [render.Approvals].

const adviceNewPlan = "save a new plan, since this one does not list what is in the way"

// allows is the run's Allow. Apply asks it only about what the plan shows, and about the UnplannedKinds.
func (j *job) allows(action deleter.Action) bool {
	return j.Covers(action) && j.keep.protecting(action.ID) == ""
}

// Covers reports whether an --allow names the action.
func (j *job) Covers(action deleter.Action) bool { return j.opts.allow.Covers(action) }

// UnplannedKinds returns the kinds that are approved also where the plan does not show the action. A saved
// plan and a limit are each a promise that the plan is all.
func (j *job) UnplannedKinds() []deleter.ActionKind {
	if j.saved != nil || j.opts.hasLimit() {
		return nil
	}
	return j.opts.allow.WholeKinds()
}

// Veto returns what a person must do about an action that an --allow with its id would not approve, or else "".
func (j *job) Veto(action deleter.Action) string {
	switch pattern := j.keep.protecting(action.ID); {
	case pattern != "":
		return "none while --protect " + pattern + " covers its group"
	case j.planned.has(action.Kind, action.ID), slices.Contains(j.UnplannedKinds(), action.Kind):
		return ""
	}
	return j.adviceBeyondPlan(action.Kind)
}

// adviceBeyondPlan is for an action that the plan lacks. It may be new, or one that only ARM's refusal reveals.
func (j *job) adviceBeyondPlan(kind deleter.ActionKind) string {
	advice := fmt.Sprintf("%s; if no plan shows it, give --allow %s", j.Renewal(), kind)
	if j.saved != nil || j.opts.hasLimit() {
		advice += ", with no limit and no saved plan"
	}
	return advice
}

// Renewal returns what a person must do about a change since the plan was made.
func (j *job) Renewal() string {
	switch {
	case j.saved != nil:
		return adviceNewPlan
	case j.opts.hasLimit():
		return "run again, since the limits were checked on a plan without this"
	}
	return "run again, to plan this too"
}

// VetoBlocker is Veto for a blocker with no action. One that is newer than the plan has had its actions taken away.
// Without a saved plan that is sure only for what lies in a step's resource: any other may have no remedy at all.
func (j *job) VetoBlocker(id string) string {
	switch {
	case !isResource(id), j.known.Has(id):
	case j.known.Encloses(id), ids.IsTopLevel(id) && j.known.Has(ids.Group(id)):
		return j.adviceBeyondPlan(deleter.ActionDelete)
	case j.saved != nil:
		return adviceNewPlan
	}
	return ""
}

// knownTo returns the resources that the plan which was approved shows as steps or blockers, and those that are kept now.
func knownTo(approved *deleter.Plan, kept []string) ids.Set {
	known := ids.SetOf(kept...)
	for _, step := range approved.Steps {
		known.Add(step.ID)
		for _, b := range step.Blockers {
			known.Add(b.ID)
		}
	}
	return known
}

// isResource is false for a blocker such as "Resource Graph", which names what could not be read.
func isResource(blocker string) bool { return strings.HasPrefix(blocker, "/") }

// actionSet holds actions by their kind and the key of their id.
type actionSet map[deleter.Action]bool

func (s actionSet) has(kind deleter.ActionKind, id string) bool {
	return s[deleter.Action{Kind: kind, ID: deleter.Key(id)}]
}

// actionsOf returns the actions that a plan shows, for whichever step.
func actionsOf(plan *deleter.Plan) actionSet {
	shown := actionSet{}
	for _, step := range plan.Steps {
		for _, blocker := range step.Blockers {
			for _, a := range slices.Concat(blocker.Actions, blocker.Instead) {
				shown[deleter.Action{Kind: a.Kind, ID: deleter.Key(a.ID)}] = true
			}
		}
		for _, leftover := range step.Leftovers {
			if leftover.Kind == deleter.LeftoverDangling {
				shown[deleter.Action{Kind: deleter.ActionTidy, ID: deleter.Key(leftover.ID)}] = true
			}
		}
	}
	return shown
}
