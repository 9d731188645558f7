package main

import (
	"context"
	"errors"
	"slices"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// A plan of version 1 does not record enough for Apply. The tool converts it: it checks that the
// plan is not out of date, plans the listed steps again, and removes the actions that would delete more.

// version1 is such a plan.
type version1 struct{ *input.SavedPlan }

// convertVersion1 returns a plan of the current version that deletes only what the saved one lists.
func (j *job) convertVersion1(ctx context.Context) (*deleter.Plan, error) {
	old := version1{j.saved}
	if err := j.checkVersion1(ctx); err != nil {
		return nil, err
	}
	j.keep = newKeeper(old.rules().With(j.opts.keep))
	add, discover := old.targets()
	if err := errors.Join(addAll(j.graph, add), j.graph.Discover(ctx, discover...)); err != nil {
		return nil, err
	}
	plan, err := j.planGraph(ctx)
	if err != nil {
		return nil, err
	}
	old.restoreKept(plan)
	listed := actionsOf(&old.Plan)
	for i := range plan.Steps {
		restrict(&plan.Steps[i], listed)
	}
	return plan, nil
}

// restrict takes from a step each action that destroys something which the saved plan does not list.
func restrict(step *deleter.Step, listed actionSet) {
	harmless := []deleter.ActionKind{deleter.ActionDetach, deleter.ActionUpgrade, deleter.ActionRepair, deleter.ActionModify}
	permitted := func(a deleter.Action) bool { return slices.Contains(harmless, a.Kind) || listed.has(a.Kind, a.ID) }
	for i, b := range step.Blockers {
		if !list.All(b.Actions, permitted) {
			step.Blockers[i].Actions, step.Blockers[i].With = nil, nil
		}
		if !list.All(b.Instead, permitted) {
			step.Blockers[i].Instead = nil
		}
	}
	// To Apply, a dangling leftover is the permission to tidy it.
	step.Leftovers = slices.DeleteFunc(step.Leftovers, func(l deleter.Leftover) bool { return l.Kind == deleter.LeftoverDangling })
}

// targets returns how the steps that delete go into a graph. A group is only added, since Discover
// would add what has arrived in it. A child that nobody asked for is left for Discover to find under
// its parent: by its own id it would be deleted even where the parent has to stay.
func (p version1) targets() (add, discover []string) {
	asked := ids.SetOf(p.Request.IDs...)
	for _, step := range p.Steps {
		switch {
		case step.KeptFor != "":
		case ids.IsGroup(step.ID):
			add = append(add, step.ID)
		case ids.IsTopLevel(step.ID), asked.Has(step.ID):
			discover = append(discover, step.ID)
		}
	}
	return add, discover
}

// rules returns the plan's keep rules with its kept steps as ids, so that they stay whatever has
// become of their tags. A kept step that has something to delete in it is left out, as Keep would
// protect that too. restoreKept puts such a step back.
func (p version1) rules() input.KeepRules {
	losing := ids.Set{}
	for _, step := range p.Steps {
		if step.KeptFor == "" {
			losing.Add(ids.Lineage(step.ID)...)
		}
	}
	var pinned input.KeepRules
	for _, step := range p.Steps {
		if step.KeptFor != "" && !losing.Has(step.ID) {
			pinned.IDs = append(pinned.IDs, step.ID)
		}
	}
	return p.Request.With(pinned)
}

// restoreKept shows the kept steps in a fresh plan as the saved one did.
func (p version1) restoreKept(fresh *deleter.Plan) {
	at := make(map[string]int, len(fresh.Steps))
	for i, step := range fresh.Steps {
		at[deleter.Key(step.ID)] = i
	}
	for _, step := range p.Steps {
		switch i, planned := at[deleter.Key(step.ID)]; {
		case step.KeptFor == "":
		case !planned:
			fresh.Steps = append(fresh.Steps, deleter.Step{ID: step.ID, KeptFor: step.KeptFor, Expect: deleter.Kept})
		case fresh.Steps[i].KeptFor != "":
			fresh.Steps[i].KeptFor = step.KeptFor
		}
	}
}
