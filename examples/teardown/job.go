package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/deleter/sweep"
	"github.com/disarm/disarm/deleter/tfstate"
)

// job is one use of the tool: it reads the input into a graph, plans, and perhaps deletes.
type job struct {
	opts *options
	sys  system
	conn *connection

	request  request
	saved    *savedPlan // nil for any other input
	keep     *keeper
	graph    *deleter.Graph
	plan     *deleter.Plan // what the run is expected to meet
	approved *deleter.Plan // for a saved plan: what is given to Apply

	// These are for the output.
	preview  *preview
	choices  []sweep.Choice
	skipped  []tfstate.Skipped
	unread   []deleter.Result // the ids of the input that could not be read
	warnings []string
	warned   int  // how many of the warnings were printed before the plan
	answered bool // standard output has its JSON document
}

func (j *job) warn(format string, args ...any) {
	j.warnings = appendNew(j.warnings, fmt.Sprintf(format, args...))
}

func (j *job) newDeleter() *deleter.Deleter {
	return &deleter.Deleter{
		Allow:   func(_ context.Context, action deleter.Action) bool { return j.allows(action) },
		Keep:    j.keep.keepFunc(),
		Timeout: j.opts.timeout, Patience: j.opts.patience, Purge: j.opts.purge, Force: j.opts.force,
		// In a cloud without Resource Graph the run would only warn, and nobody reads a sweep's warnings before it deletes.
		RequireSearch: len(j.keep.SweptTags) > 0 && j.keep.hasUserRules(),
	}
}

// prepare reads what the input names, and plans its deletion. It changes nothing.
func (j *job) prepare(ctx context.Context, in *input) error {
	j.request, j.saved = request{keepRules: j.opts.keep}, in.saved
	if in.saved != nil {
		j.request = in.saved.request
		j.request.keepRules = j.request.with(j.opts.keep)
		if n := in.saved.unread; n > 0 {
			j.warn("The plan leaves out %s that could not be read when it was saved.", plural(n, "id"))
		}
	}
	j.graph, j.keep, j.plan = deleter.NewGraph(j.conn.client), newKeeper(j.request.keepRules), new(deleter.Plan)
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
	case in.sweep != nil && j.unread == nil:
		// A typo should show on the first night, not on the first night that has something to delete.
		err = j.verifyUnmatchedTypes(ctx, in.sweep.Subscriptions[0])
	}
	if err != nil {
		return err
	}
	j.preview = newPreview(j.plan, j.allows, j.request.covers())
	j.describeBlockers(ctx)
	return nil
}

func (j *job) fillGraph(ctx context.Context, in *input) error {
	switch {
	case in.saved != nil:
		return nil // the plan has the graph
	case in.sweep != nil:
		return j.addSweep(ctx, *in.sweep)
	case in.state != nil:
		return j.addState(ctx, in.state)
	}
	return j.addIDs(ctx, in.ids)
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
		j.warn("The plan could not look for %s", shorten(what))
	}
	if j.request.FromState {
		j.warn("A state does not record prevent_destroy, so this plan ignores it. Name such resources with --keep.")
	}
	for _, a := range j.opts.allow {
		if a.id != "" && !showsAny(plan, a) {
			j.warn("The plan does not need %s", a.flag())
		}
	}
	j.warnOfRetagged()
	return j.verifyUnmatchedRules(ctx)
}

func (j *job) warnOfRetagged() {
	for _, name := range j.keep.retagged {
		j.warn("The tags of %s have changed since it was chosen, so it stays.", name)
	}
}

// checkLimits counts the blocked resources too, since the run tries to delete them.
func (j *job) checkLimits() error {
	atRisk := setOf().addNew(slices.Concat(j.preview.going, j.preview.blocked, j.preview.purged)...)
	if groups := countGroups(atRisk); j.opts.maxGroups > 0 && groups > j.opts.maxGroups {
		return fmt.Errorf("the run would delete in %d groups, and --max-groups is %d\nnothing was deleted", groups, j.opts.maxGroups)
	}
	if j.opts.maxResources > 0 && len(atRisk) > j.opts.maxResources {
		return fmt.Errorf("up to %d resources would go, and --max-resources is %d\nnothing was deleted", len(atRisk), j.opts.maxResources)
	}
	return nil
}

// showPlan writes the plan to stdout, and returns the error that gives the exit code.
func (j *job) showPlan() error {
	overLimit := j.checkLimits()
	var err error
	switch j.opts.format {
	case formatJSON:
		fmt.Fprint(j.sys.stderr, j.planText())
		err = j.writePlanJSON(overLimit)
	case formatMermaid:
		fmt.Fprint(j.sys.stderr, j.planText())
		_, err = fmt.Fprint(j.sys.stdout, j.plan.Mermaid())
	default:
		text := j.planText()
		if overLimit == nil && len(j.preview.going)+len(j.preview.purged) > 0 {
			text += "Nothing was deleted: add --delete to carry this out.\n"
		}
		_, err = fmt.Fprint(j.sys.stdout, text)
	}
	switch {
	case err != nil:
		return fmt.Errorf("writing the plan: %w", err)
	case overLimit != nil:
		return overLimit
	case j.unread != nil:
		return errLeft
	case j.opts.detailedExitCode && len(j.preview.blocked) > 0:
		return errBlockers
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
		return fmt.Errorf("%w\nnothing was deleted; run the command again", briefError{err})
	}
	return nil
}

// delete runs the job, with progress on stderr, and writes the report to stdout.
func (j *job) delete(ctx context.Context) error {
	began := time.Now()
	p := startProgress(ctx, j.sys, len(j.plan.Steps))
	report, runErr := j.execute(ctx, p.observe)
	p.stop()
	if runErr != nil && !slices.ContainsFunc(report.Results, isLeft) {
		return withAdvice(runErr) // the run did not begin, so the report cannot explain it
	}
	report.Results = append(report.Results, j.unread...)
	j.warnOfRetagged()

	result := j.summarize(report, p.active, time.Since(began))
	var err error
	if j.opts.format == formatJSON {
		fmt.Fprint(j.sys.stderr, "\n", j.reportText(result))
		err = j.writeReportJSON(result, nil)
	} else {
		_, err = fmt.Fprint(j.sys.stdout, "\n", j.reportText(result))
	}
	switch {
	case err != nil:
		return fmt.Errorf("writing the report: %w", err)
	case slices.ContainsFunc(report.Results, isLeft):
		return errLeft
	}
	return nil
}

func (j *job) execute(ctx context.Context, onEvent func(deleter.Event)) (report *deleter.Report, err error) {
	d := j.newDeleter()
	d.OnEvent = func(e deleter.Event) {
		e.Reason = nameFlag(e.Reason)
		onEvent(e)
	}
	if j.approved != nil {
		report, err = d.Apply(ctx, j.conn.client, j.approved)
	} else {
		report, err = d.DeleteInOrder(ctx, j.graph)
	}
	nameFlagIn(report)
	return report, err
}

func withAdvice(err error) error {
	if errors.Is(err, deleter.ErrStalePlan) {
		return fmt.Errorf("%w\nsave a new plan", err)
	}
	return err
}

func isLeft(r deleter.Result) bool { return r.Err != nil }
