package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/journal"
	"github.com/disarm/disarm/examples/teardown/internal/misuse"
	"github.com/disarm/disarm/examples/teardown/internal/render"
	"github.com/disarm/disarm/examples/teardown/internal/signin"
	"github.com/disarm/disarm/internal/transcript"
)

// job is one use of the tool: it reads the input into a graph, plans, and perhaps applies that plan.
type job struct {
	opts    *options
	sys     system
	client  *deleter.Client
	who     string
	journal *journal.Journal     // nil without --journal
	trace   *transcript.Recorder // nil without --trace

	request input.Request
	saved   *input.SavedPlan // nil for any other input
	keep    *keeper
	graph   *deleter.Graph

	dataSources []string // of the state, which --with-attached has found and left out

	plan    *deleter.Plan // the one that is printed, and applied
	planned actionSet     // the actions that plan shows
	known   ids.Set       // the resources that the approved plan shows; any other blocker is new

	view     render.View
	summary  *os.File                        // nil without --summary
	progress atomic.Pointer[render.Progress] // nil until the run begins
	answered bool                            // the plan or the report has been written
}

func newJob(opts *options, sys system) *job {
	j := &job{opts: opts, sys: sys}
	j.view = render.View{Verbose: opts.verbose, Purge: opts.purge, Force: opts.force, DueWithin: opts.dueWithin, Approvals: j}
	return j
}

// run plans and, where it is told to, deletes.
func (j *job) run(ctx context.Context) (err error) {
	if err := j.openSummary(); err != nil {
		return err
	}
	if j.opts.deadline > 0 {
		// A deadline on the context would take the place of --timeout.
		var stop context.CancelCauseFunc
		ctx, stop = context.WithCancelCause(ctx)
		defer stop(nil)
		defer time.AfterFunc(j.opts.deadline, func() { stop(errDeadline) }).Stop()
	}
	in, err := unlessCancelled(ctx, func() (*source, error) { return readSource(ctx, j.opts, j.sys) })
	if err != nil {
		return beforeAnyWrite(ctx, err)
	}
	// The answer never comes from standard input, where a line of the ids could pass for one.
	var terminal io.ReadWriteCloser
	if j.opts.delete && !j.opts.yes {
		if terminal, err = j.sys.openTerminal(); err != nil {
			return misuse.Errorf("there is no terminal to ask for confirmation on; add --yes to delete without it")
		}
		defer terminal.Close()
	}
	if err := j.openTrace(); err != nil {
		return err
	}
	defer j.closeTrace()
	if j.opts.delete && j.opts.journal != "" {
		if j.journal, err = journal.Open(j.opts.journal); err != nil {
			return misuse.Errorf("--journal %s: %w", j.opts.journal, err)
		}
		defer j.journal.Close()
	}
	if err := j.signIn(ctx); err != nil {
		return beforeAnyWrite(ctx, err)
	}
	if j.sys.screen != nil {
		fmt.Fprintln(j.sys.stderr, "Reading the resources...")
	}
	if err := j.prepare(ctx, in); err != nil || ctx.Err() != nil {
		return beforeAnyWrite(ctx, err)
	}
	if !j.opts.delete {
		return j.showPlan()
	}

	err = j.checkLimits()
	if terminal == nil || err != nil || len(j.plan.Steps) == 0 {
		fmt.Fprintln(j.sys.stderr, j.view.PlanText())
	} else {
		err = confirm(ctx, terminal, j.view.PlanText()+"\n"+j.view.PromptText())
	}
	if err != nil {
		return err
	}
	return j.apply(ctx)
}

// beforeAnyWrite returns the error of a job that has stopped early. If the context has ended, that is the true cause.
func beforeAnyWrite(ctx context.Context, err error) error {
	return fmt.Errorf("%w\nnothing was deleted", cmp.Or(context.Cause(ctx), err))
}

// signIn connects, and says as whom.
func (j *job) signIn(ctx context.Context) error {
	if warning := signin.IgnoredVariables(j.opts.auth); warning != "" {
		j.view.Warn("%s", warning)
	}
	session, err := j.sys.signIn(ctx, j.opts.auth, j.opts.cloud)
	if err == nil {
		err = j.connect(session)
	}
	fmt.Fprint(j.sys.stderr, j.view.SignInText(j.who))
	return err
}

func (j *job) connect(session *signin.Session) (err error) {
	var oneAtATime sync.Mutex
	tell := func(t deleter.Throttle) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		text := fmt.Sprintf("waiting about %v for %s", t.Wait.Round(time.Second), t.Limit)
		if progress := j.progress.Load(); progress != nil {
			progress.Note("limit", text)
		} else {
			fmt.Fprintln(j.sys.stderr, "Throttled:", render.PrintableLines(text))
		}
	}
	j.who = session.Who
	options := &deleter.ClientOptions{ClientOptions: session.Options, OnThrottle: tell}
	if j.trace != nil {
		j.trace.Attach(&options.ClientOptions)
	}
	j.client, err = deleter.NewClient(session.Credential, options)
	return err
}

func (j *job) newDeleter() *deleter.Deleter {
	unplanned := j.UnplannedKinds()
	return &deleter.Deleter{
		Allow:        func(_ context.Context, action deleter.Action) bool { return j.allows(action) },
		AskUnplanned: len(unplanned) > 0, UnplannedKinds: unplanned,
		Keep:      j.keep.keepFunc(),
		SkipStale: j.opts.keepGoing,
		Timeout:   j.opts.timeout, Patience: j.opts.patience, Purge: j.opts.purge, Force: j.opts.force,
		// In a cloud without Resource Graph the run would only warn, and nobody reads a sweep's warnings before it deletes.
		RequireSearch: len(j.keep.SweptTags) > 0 && j.keep.HasUserRules(),
	}
}
