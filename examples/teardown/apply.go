package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/journal"
	"github.com/disarm/disarm/examples/teardown/internal/render"
)

// apply runs the plan that was printed, with progress on stderr, and writes the report.
func (j *job) apply(ctx context.Context) error {
	host, _ := os.Hostname() // the journal does without it
	err := j.journal.Start(journal.Run{
		Who: j.who, Host: host, Endpoint: j.plan.Endpoint, Subscriptions: j.view.SubscriptionIDs(), Args: j.opts.args, Version: version(),
	})
	if err != nil {
		return beforeAnyWrite(ctx, err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	progress := render.StartProgress(ctx, j.sys.stderr, j.sys.screen, len(j.plan.Steps))
	j.progress.Store(progress)
	report, refused := j.execute(ctx, progress, stop)
	progress.Stop()
	if refused != nil {
		return errors.Join(beforeAnyWrite(ctx, j.withAdvice(refused)), j.journal.End(nil, refused))
	}

	// A run that was cut short may have all its outcomes, and still lack a purge or a tidy.
	stopped := context.Cause(ctx)
	stopped = cmp.Or(j.journal.End(report, stopped), stopped)
	report.Results = append(report.Results, j.view.Unread...)
	j.traceOutcomes(report)
	j.warnOfRetagged()
	if err := errors.Join(stopped, j.writeReport(j.view.Summarize(report, progress), stopped)); err != nil {
		return err
	}
	if slices.ContainsFunc(report.Results, func(r deleter.Result) bool { return r.Err != nil }) {
		return errLeft
	}
	return nil
}

// execute calls Apply. It returns an error only if the run did not begin, since the report explains any other.
// It calls stop if the journal fails, since an error from OnWrite alone would let earlier writes go on retrying.
func (j *job) execute(ctx context.Context, progress *render.Progress, stop func(error)) (*deleter.Report, error) {
	if len(j.plan.Steps) == 0 {
		return new(deleter.Report), nil
	}
	with := make(map[string][]string, len(j.plan.Steps))
	for _, step := range j.plan.Steps {
		with[step.ID] = step.With
	}
	stopOn := func(err error) error {
		if err != nil {
			stop(err)
		}
		return err
	}
	d, began := j.newDeleter(), false
	d.OnEvent = func(e deleter.Event) {
		began = true
		if progress.Observe(e); e.Kind == deleter.EventEnd {
			_ = stopOn(j.journal.Outcome(e, with[e.ID]))
		}
	}
	if j.journal != nil {
		d.OnWrite = func(_ context.Context, w deleter.Write) error { return stopOn(j.journal.Write(w)) }
	}
	report, err := d.Apply(ctx, j.client, j.plan)
	if !began {
		return report, err
	}
	return report, nil
}
