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

// job is one use of the tool: it reads the input into a graph, plans, and perhaps deletes.
type job struct {
	opts *options
	sys  system
	conn *connection

	request  input.Request
	saved    *input.SavedPlan // nil for any other input
	keep     *keeper
	graph    *deleter.Graph
	plan     *deleter.Plan // what the run is expected to meet
	approved *deleter.Plan // for a saved plan: what is given to Apply

	view     render.View
	answered bool // the plan or the report has been written
}

func newJob(opts *options, sys system) *job {
	j := &job{opts: opts, sys: sys}
	j.view = render.View{Verbose: opts.verbose, Purge: opts.purge, Force: opts.force, DueWithin: opts.dueWithin, Approvals: j}
	return j
}

func (j *job) newDeleter() *deleter.Deleter {
	return &deleter.Deleter{
		Allow:   func(_ context.Context, action deleter.Action) bool { return j.allows(action) },
		Keep:    j.keep.keepFunc(),
		Timeout: j.opts.timeout, Patience: j.opts.patience, Purge: j.opts.purge, Force: j.opts.force,
		// In a cloud without Resource Graph the run would only warn, and nobody reads a sweep's warnings before it deletes.
		RequireSearch: len(j.keep.SweptTags) > 0 && j.keep.HasUserRules(),
	}
}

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
	j.graph, j.keep, j.plan = deleter.NewGraph(j.conn.client), newKeeper(j.request.KeepRules), new(deleter.Plan)
	if err := j.verifyKeptIDs(ctx); err != nil {
		return err
	}
	if err := j.verifySpelling(ctx, in); err != nil {
		return err
	}
	if err := j.fillGraph(ctx, in); err != nil {
		return err
	}
	if j.opts.empty {
		j.leaveGroups()
	}
	var err error
	switch {
	case len(j.request.IDs) > 0:
		err = j.makePlan(ctx)
	case in.sweep != nil && j.view.Unread == nil:
		// A typo should show on the first night, not on the first night that has something to delete.
		err = j.verifyUnmatchedTypes(ctx, in.sweep.Subscriptions[0])
	}
	if err != nil {
		return err
	}
	j.view.Request, j.view.Plan, j.view.Forecast = j.request, j.plan, j.plan.Forecast(j.allows)
	j.describeBlockers(ctx)
	return nil
}

func (j *job) fillGraph(ctx context.Context, in *source) error {
	switch {
	case in.Saved != nil:
		return nil // the plan has the graph
	case in.sweep != nil:
		return j.addSweep(ctx, *in.sweep)
	case in.State != nil:
		return j.addState(ctx, in.State)
	}
	return j.addIDs(ctx, in.IDs)
}

func (j *job) planGraph(ctx context.Context) (*deleter.Plan, error) {
	// Keep is shown only what can be listed, which an extension or a child of a rare type cannot.
	if err := addAll(j.graph, j.keep.IDs); err != nil {
		return nil, err
	}
	return j.newDeleter().Plan(ctx, j.graph)
}

// makePlan plans, and warns of what the plan reveals about the command.
func (j *job) makePlan(ctx context.Context) error {
	makePlan := j.planGraph
	if j.saved != nil {
		makePlan = j.replan
	}
	plan, err := makePlan(ctx)
	if err != nil {
		return withAdvice(err)
	}
	j.plan = plan
	for _, what := range plan.Unread {
		j.view.Warn("The plan could not look for %s", render.Shorten(what))
	}
	if j.request.FromState {
		j.view.Warn("A state does not record prevent_destroy, so this plan ignores it. Name such resources with --keep.")
	}
	for _, a := range j.opts.allow {
		if a.ID != "" && !showsAny(plan, a) {
			j.view.Warn("The plan does not need %s", a.Flag())
		}
	}
	j.warnOfRetagged()
	return j.verifyUnmatchedRules(ctx)
}

func (j *job) warnOfRetagged() {
	for _, name := range j.keep.retagged {
		j.view.Warn("The tags of %s have changed since it was chosen, so it stays.", name)
	}
}

// checkLimits counts the blocked resources too, since the run tries to delete them.
func (j *job) checkLimits() error {
	atRisk := ids.SetOf().AddNew(slices.Concat(j.view.Forecast.Deleted, j.view.Forecast.Held, j.view.Forecast.Purged)...)
	if groups := ids.CountGroups(atRisk); j.opts.maxGroups > 0 && groups > j.opts.maxGroups {
		return fmt.Errorf("the run would delete in %d groups, and --max-groups is %d\nnothing was deleted", groups, j.opts.maxGroups)
	}
	if j.opts.maxResources > 0 && len(atRisk) > j.opts.maxResources {
		return fmt.Errorf("up to %d resources would go, and --max-resources is %d\nnothing was deleted", len(atRisk), j.opts.maxResources)
	}
	return nil
}

// checkStillCurrent refuses a plan that would take more along than the person at the prompt was shown.
// A prompt can wait for hours. Apply makes this check itself for a saved plan.
func (j *job) checkStillCurrent(ctx context.Context) error {
	if j.approved != nil {
		return nil
	}
	switch _, err := j.newDeleter().Replan(ctx, j.conn.client, j.plan); {
	case ctx.Err() != nil:
		return errInterrupted
	case err != nil:
		return fmt.Errorf("%w\nnothing was deleted; run the command again", render.Brief(err))
	}
	return nil
}

// delete runs the job, with progress on stderr, and writes the report.
func (j *job) delete(ctx context.Context) (err error) {
	progress := render.StartProgress(ctx, j.sys.stderr, j.sys.screen, len(j.plan.Steps))
	d := j.newDeleter()
	d.OnEvent = progress.Observe
	var report *deleter.Report
	if j.approved != nil {
		report, err = d.Apply(ctx, j.conn.client, j.approved)
	} else {
		report, err = d.DeleteInOrder(ctx, j.graph)
	}
	progress.Stop()
	if err != nil && !slices.ContainsFunc(report.Results, isLeft) {
		return withAdvice(err) // the run did not begin, so the report cannot explain it
	}
	report.Results = append(report.Results, j.view.Unread...)
	j.warnOfRetagged()
	if err := j.writeReport(j.view.Summarize(report, progress), nil); err != nil {
		return err
	}
	if slices.ContainsFunc(report.Results, isLeft) {
		return errLeft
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

// describeBlockers reads the tags of each blocker and the notes of each lock, which tell whose it is.
func (j *job) describeBlockers(ctx context.Context) {
	var blockers []string
	seen := ids.Set{}
	for _, step := range j.plan.Steps {
		for _, b := range j.view.Forecast.Blockers[step.ID] {
			if isResource(b.ID) {
				blockers = append(blockers, seen.AddNew(b.ID)...)
			}
		}
	}
	j.view.Details = make(map[string]render.Details)
	for i, found := range inParallel(blockers, func(id string) details {
		found, _ := j.conn.lookUp(ctx, id) // a blocker that cannot be read is shown without details
		return found
	}) {
		j.view.Details[deleter.Key(blockers[i])] = found.Details
	}
}

func withAdvice(err error) error {
	if errors.Is(err, deleter.ErrStalePlan) {
		return fmt.Errorf("%w\nsave a new plan", err)
	}
	return err
}

func isLeft(r deleter.Result) bool { return r.Err != nil }
