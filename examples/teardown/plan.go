package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/render"
)

// prepare reads what the input names, and plans its deletion. It changes nothing.
func (j *job) prepare(ctx context.Context, in *source) error {
	j.request, j.saved = input.Request{KeepRules: j.opts.keep}, in.Saved
	if in.Saved != nil {
		j.request = in.Saved.Request
		j.request.KeepRules = j.request.With(j.opts.keep)
		if n := in.Saved.Unread; n > 0 {
			j.view.Warn("The plan leaves out %s that could not be read when it was saved.", render.Plural(n, "id"))
		}
	}
	j.graph, j.keep, j.plan = deleter.NewGraph(j.client), newKeeper(j.request.KeepRules), new(deleter.Plan)
	for _, step := range []func(context.Context, *source) error{j.verifySpelling, j.verifyKeptIDs, j.fillGraph, j.verifyKeptTypes} {
		if err := step(ctx, in); err != nil {
			return err
		}
	}
	if j.opts.empty {
		j.leaveGroups()
	}
	if len(j.request.IDs) > 0 {
		if err := j.makePlan(ctx); err != nil {
			return err
		}
	}
	if err := j.verifyGoneIDs(); err != nil {
		return err
	}
	j.recordPlan()
	j.warnOfNeedlessApprovals()
	if err := j.verifyDataSources(); err != nil {
		return err
	}
	j.describeBlockers(ctx)
	j.nameSubscriptions(ctx)
	return nil
}

// recordPlan works out from the plan what the output and the advice need.
func (j *job) recordPlan() {
	approved := j.plan
	if j.saved != nil {
		approved = &j.saved.Plan
	}
	j.planned, j.known = actionsOf(j.plan), knownTo(approved, j.plan.Kept)
	j.request.RecordSteps(j.plan)
	j.view.Request, j.view.Plan, j.view.Forecast = j.request, j.plan, j.plan.Forecast(j.allows)
}

// warnOfNeedlessApprovals warns of each --allow KIND=ID that names no action of the plan. One for a data source
// is needed without an action: see verifyDataSources.
func (j *job) warnOfNeedlessApprovals() {
	dataSources := ids.SetOf(j.dataSources...)
	for _, a := range j.opts.allow {
		if a.ID != "" && !j.planned.has(a.Kind, a.ID) && !dataSources.Has(a.ID) {
			j.view.Warn("The plan does not need %s", a.Flag())
		}
	}
}

// makePlan plans, and warns of what the plan reveals about the command.
func (j *job) makePlan(ctx context.Context) error {
	makePlan := j.planGraph
	if j.saved != nil {
		makePlan = j.replan
	}
	plan, err := makePlan(ctx)
	if err != nil {
		return j.withAdvice(err)
	}
	j.plan = plan
	for _, what := range plan.Unread {
		j.view.Warn("The plan could not look for %s", render.Shorten(what))
	}
	if j.request.FromState && !j.opts.ignorePreventDestroy {
		j.view.Warn("A state does not record prevent_destroy, and no configuration beside it or in the working folder sets that. " +
			"If one elsewhere does, name those resources with --keep.")
	}
	j.warnOfRetagged()
	return j.verifyUnmatchedRules()
}

func (j *job) planGraph(ctx context.Context) (*deleter.Plan, error) {
	// Keep is shown only what can be listed, which an extension or a child of a rare type cannot.
	existing := slices.DeleteFunc(slices.Clone(j.keep.IDs), ids.SetOf(j.keep.gone...).Has)
	if err := addAll(j.graph, existing); err != nil {
		return nil, err
	}
	return j.newDeleter().Plan(ctx, j.graph)
}

func (j *job) warnOfRetagged() {
	for _, name := range j.keep.retagged {
		j.view.Warn("The tags of %s have changed since it was chosen, so it stays.", name)
	}
}

// withAdvice says how to go on after a plan that is out of date.
func (j *job) withAdvice(err error) error {
	switch {
	case !errors.Is(err, deleter.ErrStalePlan):
		return err
	case j.saved != nil:
		return fmt.Errorf("%w\nsave a new plan", err)
	}
	return fmt.Errorf("%w\nrun the command again", err)
}

// checkLimits counts the blocked resources too, since the run tries to delete them.
func (j *job) checkLimits() error {
	atRisk := ids.Distinct(slices.Concat(j.view.Forecast.Deleted, j.view.Forecast.Held, j.view.Forecast.Purged))
	if groups := ids.CountGroups(atRisk); j.opts.maxGroups > 0 && groups > j.opts.maxGroups {
		return fmt.Errorf("the run would delete in %d groups, and --max-groups is %d\nnothing was deleted", groups, j.opts.maxGroups)
	}
	if j.opts.maxResources > 0 && len(atRisk) > j.opts.maxResources {
		return fmt.Errorf("up to %d resources would go, and --max-resources is %d\nnothing was deleted", len(atRisk), j.opts.maxResources)
	}
	return nil
}

// showPlan writes the plan, and returns the error that gives the exit code.
func (j *job) showPlan() error {
	overLimit := j.checkLimits()
	switch err := j.writePlan(overLimit); {
	case err != nil:
		return err
	case overLimit != nil:
		return overLimit
	case j.view.Unread != nil:
		return errLeft
	case j.opts.detailedExitCode && len(j.view.Forecast.Held) > 0:
		return errBlockers
	}
	return nil
}
