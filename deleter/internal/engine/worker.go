package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/tracing"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/refs"
)

// worker does one job. Only its own goroutine uses it.
type worker struct {
	*Run
	job *job

	began       time.Time
	waited      time.Duration // for other jobs, which does not count against Timeout, unless queue.go says so
	waitsSince  time.Time     // when it began to wait for other jobs; zero unless it is waiting now
	attempts    int           // of all its writes
	lastFailure error         // of the write that it is still trying, if ARM has refused or failed that

	resource resourceState
	remedies remedyState
}

// resourceState is what a worker has learned about the resource that it deletes.
type resourceState struct {
	facts         *refs.Facts     // as of the latest check
	present       bool            // the latest check has read it, and found it there
	destroyed     bool            // it has not only moved: ARM took its delete while it was present, or it has left remains
	succeeded     bool            // see [gate.Write.Succeeded]
	tookAlong     relation.Along  // of each delete that ARM accepted
	extensions    []armid.ID      // those that would outlive it; nil until they have been listed
	extensionsErr error           // of that listing
	tidies        []*tidying      // those that must come before its delete; nil until they have been looked for
	lock          *store.Document // the body of a lock that may have to be put back
}

// remedyState is what a worker has done to clear the way for its write.
type remedyState struct {
	repeats      map[repeatKey]int
	stepsTaken   map[string]bool
	stepErr      error        // of a step that failed
	changedAt    time.Time    // when a step was last taken, or a child deleted
	discards     []api.Action // if any, the delete is sent with the parameters that destroy data
	leftToParent bool         // the parent has had its try at removing this child
}

var errGoexit = errors.New("one of the caller's funcs ended its goroutine")

// runToEnd does the job, and tells the scheduler its result. It does so even if one of the caller's
// funcs calls runtime.Goexit, as a failed test assertion does. It returns the job that the goroutine must do next, or nil.
func (w *worker) runToEnd(ctx context.Context) (next *job) {
	result := &api.Result{Outcome: outcome.Failed, Err: errGoexit}
	returned := false
	defer func() {
		if !returned { // the goroutine is ending, so it cannot take another job
			w.scheduler.finish(w.job, result)
		}
	}()
	w.workAndTell(ctx, result)
	returned = true
	return w.scheduler.finishAndTakeNext(w.job, result)
}

// workAndTell fills in the result, and sends the job's last event.
func (w *worker) workAndTell(ctx context.Context, result *api.Result) {
	w.began = time.Now()
	defer func() {
		n := w.job.node
		w.Peer.stopWaiting(n.Job)
		result.ID, result.Started, result.Ended = n.Name, w.began.UTC(), time.Now().UTC()
		if w.job.kind == graphJob && !w.scheduler.statusOf(n).mayGoWithAncestor(result) {
			w.emitEnd(*result, w.attempts)
		}
	}()
	*result = w.work(ratelimit.WithPriority(ctx, w.job.priority))
}

// work takes the job from its start to its result.
func (w *worker) work(ctx context.Context) api.Result {
	switch w.job.kind {
	case actionJob:
		return w.traced(ctx, "deleter.Action", w.applyRemedies)
	case tidyJob:
		return w.traced(ctx, "deleter.Action", w.tidy)
	case undoJob:
		return w.traced(ctx, "deleter.Action", w.undo)
	case batchJob:
		return w.traced(ctx, "deleter.Delete", w.removeBatch)
	case adoptedJob:
		return w.traced(ctx, "deleter.Delete", w.delete)
	}
	end := w.beforeTurn(ctx)
	if end == nil && ctx.Err() != nil {
		end = new(ending) // so that resultOf reports the interruption
	}
	if end != nil {
		if result := w.resultOf(ctx, end); result.Outcome != "" {
			return result
		}
	}
	if w.scheduler.statusOf(w.job.node).batch == nil {
		w.hooks.Emit(api.Event{Kind: api.EventStart, ID: w.job.node.Name})
	}
	return w.traced(ctx, "deleter.Delete", w.delete)
}

// traced does the job's requests in a span, and converts their error to a result.
func (w *worker) traced(ctx context.Context, span string, do func(context.Context) error) api.Result {
	endSpan := func(error) {}
	if tracer := w.Client.Tracer(); tracer.Enabled() {
		options := &runtime.StartSpanOptions{Attributes: []tracing.Attribute{{Key: "az.resource.id", Value: w.job.node.Name}}}
		ctx, endSpan = runtime.StartSpan(ctx, span, tracer, options)
	}
	result := w.resultOf(ctx, w.endingOf(do(ctx)))
	endSpan(result.Err)
	return result
}

// beforeTurn returns what is known of a graph's resource before anything is sent for it. That may settle
// its outcome. It is nil if nothing is known.
func (w *worker) beforeTurn(ctx context.Context) *ending {
	n := w.job.node
	if stopped := w.admit(ctx); stopped != nil {
		return stopped
	}
	if batch := w.scheduler.statusOf(n).batch; batch != nil && outcome.Gone(w.scheduler.statusOf(batch).outcome()) {
		return w.endingOf(nil)
	}
	left := w.job.failures
	w.job.failures = nil // thousands of jobs can each have thousands
	if len(left) == 0 && n.DeletedWith == nil {
		return nil
	}
	var parent api.Result
	// The parent has not ended if it has asked for this child to go first.
	if n.DeletedWith != nil {
		parent = *cmp.Or(w.scheduler.statusOf(n.DeletedWith).result, &parent)
	}
	if outcome.Left(parent.Outcome) && !n.Requested() {
		left = []*order.Node{n.DeletedWith}
	}
	end := w.skippedFor(left)
	end.facts.Parent, end.facts.Requested, end.facts.WasAbsent = parent.Outcome, n.Requested(), n.Missing
	end.keptFor, end.whyKept = parent.KeptFor, parent.Why
	return end
}

// admit returns the ending of a resource that the gate stops whether or not its turn has come, or nil.
func (w *worker) admit(ctx context.Context) *ending {
	verdict := w.Gate.NewCheck(gate.Write{Target: *w.job.node.Target}, w.env()).Admit(ctx)
	w.ledger.addUnread(w.job.node, verdict.Unread...)
	switch {
	case verdict.Passes():
		return nil
	case verdict.Outcome != "":
		return forbidden(verdict)
	case verdict.Blockers.Worst() == situation.Immovable:
		return blocked(verdict.Blockers, api.Action{}, verdict.Err)
	}
	if refused := w.firstNotAllowed(ctx, verdict.Blockers); refused != (api.Action{}) {
		return w.unapproved(verdict.Blockers, refused, verdict.Err)
	}
	return nil
}

// worked is the job's age, less the time that it has waited for other jobs. It stands still during such a wait.
func (w *worker) worked() time.Duration {
	if !w.waitsSince.IsZero() {
		return w.waitsSince.Sub(w.began) - w.waited
	}
	return time.Since(w.began) - w.waited
}

// timeLeft is what is left of Timeout. A deadline on ctx replaces Timeout, and ends the run by itself.
func (w *worker) timeLeft(ctx context.Context) time.Duration {
	if _, ok := ctx.Deadline(); ok {
		return math.MaxInt64
	}
	return w.Timeout - w.worked()
}

// waitUncounted calls a func that waits for other jobs, and keeps that time from counting against Timeout.
func (w *worker) waitUncounted(waitForOthers func()) {
	w.waitsSince = time.Now()
	waitForOthers()
	w.waited, w.waitsSince = w.waited+time.Since(w.waitsSince), time.Time{}
}

// await is [scheduler.await] for this job.
func (w *worker) await(others ...*order.Node) (ok bool) {
	w.waitUncounted(func() { ok = w.scheduler.await(w.job, others...) })
	return ok
}

// awaitAndTell is [worker.await], and first tells the caller what the job waits for.
func (w *worker) awaitAndTell(others ...*order.Node) (ok bool) {
	w.emitWaitFor("other resources must be deleted first", others)
	return w.await(others...)
}

func (w *worker) freeSlot() { w.scheduler.freeSlot(w.job) }

func (w *worker) outcomeOf(n *order.Node) outcome.Outcome { return w.scheduler.statusOf(n).outcome() }
