package main

import (
	"context"
	"slices"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// replan returns what a saved plan would meet now. That shows no delete and no action that the saved one lacks.
func (j *job) replan(ctx context.Context) (*deleter.Plan, error) {
	if j.saved.Version1 {
		return j.convertVersion1(ctx)
	}
	if j.saved.Purge && !j.opts.purge {
		j.view.Warn("The plan was saved with --purge, but this run purges nothing without it.")
	}
	approved := j.saved.Plan
	approved.Steps = withoutOrphans(approved.Steps)
	// As in planGraph, an id to keep must be in the graph for Keep to see it.
	for _, id := range stepIDs(&approved).AddNew(j.opts.keep.IDs...) {
		approved.Steps = append(approved.Steps, deleter.Step{ID: id, KeptFor: id, Expect: deleter.Kept})
	}
	return j.newDeleter().Replan(ctx, j.client, &approved)
}

// withoutOrphans drops the children that are only in a plan because of a parent whose step a person
// has taken out. Apply would refuse such a plan, and the person meant the children to stay too.
func withoutOrphans(steps []deleter.Step) []deleter.Step {
	roots := ids.Set{}
	for _, step := range steps {
		if step.Origin == "" || step.Origin == "added" || ids.IsTopLevel(step.ID) {
			roots.Add(step.ID)
		}
	}
	return slices.DeleteFunc(slices.Clone(steps), func(s deleter.Step) bool { return !roots.Has(s.ID) && !roots.Encloses(s.ID) })
}

func stepIDs(plan *deleter.Plan) ids.Set {
	return ids.SetOf(list.Map(plan.Steps, func(s deleter.Step) string { return s.ID })...)
}
