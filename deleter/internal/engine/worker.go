package engine

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/tracing"

	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/operation"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/wait"
)

// worker does one job. Only its own goroutine uses it.
type worker struct {
	env *Env
	job assignment
	run coordinator

	attempts int // of all its writes
	began    time.Time
	waited   time.Duration // for other jobs, which does not count against Timeout

	unlockWrites func()                // releases the write lock of the attempt that is under way
	repeats      map[report.Action]int // how often each remedy has been applied
	leftToParent bool                  // the parent has had its try at removing this child

	// These describe the resource, as of the latest check.
	facts            *refs.Facts
	instance         refs.Instance
	deleteSucceeded  bool // an operation has said so, and yet no read has found it gone
	owned            []armid.ID
	mayLeave         []*refs.Facts // see [relation.MayLeaveSomething]
	extensions       []armid.ID
	extensionsListed bool

	// These are what its own delete has been approved to do.
	approved        []report.Action
	discards        bool          // send the parameters that destroy data
	unexpected      []armid.ID    // for a group: what would go with it
	unexpectedFacts []*refs.Facts // of those among them that may leave something behind
	mayHaveGone     []armid.ID    // owned and unexpected, as of each delete that ARM accepted

	stepsTaken       map[string]bool
	examinedForSteps map[string]bool // for a group: the keys of unexpected resources
	stepErr          error           // of a step that failed
	changedAt        time.Time       // when a step was last taken, or a child deleted
}

// work takes the job from its start to its result.
func (w *worker) work(ctx context.Context) report.Result {
	w.began = time.Now()
	ctx = ratelimit.WithPriority(ctx, w.job.priority)
	n := w.job.node
	switch w.job.kind {
	case actionJob:
		return w.traced(ctx, "deleter.Action", w.applyRemedies, w.failureOf)
	case tidyJob:
		return w.traced(ctx, "deleter.Action", w.tidy, w.failureOf)
	case batchJob:
		return w.traced(ctx, "deleter.Delete", w.workOnBatch, w.failureOf)
	}
	if result, known := w.resultWithoutWrites(ctx); known {
		return result
	}
	if w.job.kind == graphJob && !w.run.State(n).batched {
		w.env.Hooks.Emit(report.Event{Kind: report.EventStart, ID: n.Name})
	}
	return w.traced(ctx, "deleter.Delete", w.delete, w.resultOf)
}

// traced does the job's requests in a span, and converts their error to a result.
func (w *worker) traced(ctx context.Context, span string, do attempt, convert func(context.Context, error) report.Result) report.Result {
	options := &runtime.StartSpanOptions{Attributes: []tracing.Attribute{{Key: "az.resource.id", Value: w.job.node.Name}}}
	ctx, endSpan := runtime.StartSpan(ctx, span, w.env.Client.Tracer(), options)
	result := convert(ctx, do(ctx))
	endSpan(result.Err)
	return result
}

// resultWithoutWrites returns the result of a resource for which nothing is to be sent.
func (w *worker) resultWithoutWrites(ctx context.Context) (result report.Result, known bool) {
	n := w.job.node
	if verdict := w.env.Analysis.Guard.Verdict(n); verdict.Forbids() && verdict.SwitchOff == nil {
		return verdict.Result(), true
	}
	if w.job.kind == graphJob && ctx.Err() == nil {
		if err := w.checkManagedGroup(ctx); err != nil {
			return w.failureOf(ctx, err), true
		}
	}
	failures := w.job.failures
	// The parent has not ended if it has asked for this child to go first.
	if n.DeletedWith != nil && w.run.State(n.DeletedWith).ended {
		if result, known = resultFromParent(n, w.run.State(n.DeletedWith).result); known {
			return result, true
		}
		if !n.Requested() {
			failures = []*order.Node{n.DeletedWith}
		}
	}
	switch {
	case w.run.State(n).removed:
		return w.resultOf(ctx, nil), true
	case ctx.Err() != nil:
		return w.failureOf(ctx, wait.Interrupted(ctx, nil)), true
	case len(failures) > 0:
		return w.skippedFor(failures), true
	}
	return report.Result{}, false
}

// resultFromParent returns the result of a child that was left to its parent's delete, if the
// parent's result settles that.
func resultFromParent(child *order.Node, parent report.Result) (result report.Result, known bool) {
	endsLikeParent := parent.Outcome.Gone() || parent.Outcome == report.Kept && !child.Requested()
	switch {
	case !endsLikeParent:
		return report.Result{}, false
	case child.Missing:
		return report.Result{Outcome: report.Absent}, true
	}
	return report.Result{Outcome: parent.Outcome, KeptFor: parent.KeptFor}, true
}

var errNoDelete = errclass.WithClass(errors.New("it has no DELETE, and is removed only together with its parent"), errclass.Invalid)

// delete returns nil once the job's resource is gone.
func (w *worker) delete(ctx context.Context) error {
	n := w.job.node
	w.facts, w.instance = n.Facts, n.Instance
	w.awaitUnconfirmed()
	if err := w.remove(ctx); err != nil {
		if len(w.mayHaveGone) > 0 {
			// A delete that fails, as a group's can, may have removed some of them all the same.
			w.run.AddDeletion(deletion{beneficiary: w.job.beneficiary, owned: w.mayHaveGone, failed: true})
		}
		return err
	}
	w.afterDelete(ctx)
	return nil
}

// remove removes the resource in the way that its type, or the caller, asks for.
func (w *worker) remove(ctx context.Context) error {
	n := w.job.node
	attempt := w.withProtectiveSteps(w.withAround(w.sendDelete))
	switch n.Removal() {
	case target.ByParentPUT:
		if err := w.removeInline(ctx, []*order.Node{n}); err != nil {
			return err
		}
		return w.confirmWithExists(ctx)
	case target.NotRemovable:
		if w.readSelf(ctx).Presence == inventory.Absent && errors.Is(w.confirmAbsence(ctx, &unconfirmedError{n.ID, time.Now()}), errAlreadyGone) {
			return nil
		}
		return errNoDelete
	case target.ByCallerFunc:
		attempt = w.callDelete
	case target.ByDELETE:
		// Its owner has been deleted, and ARM may deny a DELETE of what that managed.
		if n.Owner != nil && w.run.State(n.Owner).accepted {
			first := w.readSelf(ctx)
			if first.Presence == inventory.Absent && w.env.Analysis.Reader.ReadAgain(ctx, n.ID, first.At).Presence == inventory.Absent {
				return nil
			}
		}
	}
	wr := write{targets: []armid.ID{n.ID}, deletes: true, attempt: w.withChildrenFirst(attempt)}
	wr.preconditions = func() []precondition {
		if n.ID.IsGroup() && w.env.Client != nil {
			return []precondition{w.newDeleteCheck(n), &groupCheck{worker: w}}
		}
		return []precondition{w.newDeleteCheck(n)}
	}
	return w.retry(ctx, wr)
}

func (w *worker) readSelf(ctx context.Context) inventory.Reading {
	return w.env.Analysis.Reader.Get(ctx, w.job.node.ID)
}

// sendDelete is one attempt at the built-in delete.
func (w *worker) sendDelete(ctx context.Context) error {
	n := w.job.node
	w.listExtensions(ctx)
	d, err := w.deletion()
	if err != nil {
		return err
	}
	if err := w.env.Client.Delete(ctx, d, w.observer(func() { w.markAccepted(n) })); err != nil {
		w.deleteSucceeded = operation.OnlyConfirmationFailed(err)
		return err
	}
	return w.confirmWithExists(ctx)
}

// markAccepted notes that ARM has taken a delete, and reports the approvals that this used.
func (w *worker) markAccepted(n *order.Node) {
	w.run.MarkAccepted(n)
	w.record(w.job.approval)
	w.record(w.approved...)
	w.mayHaveGone = slices.Concat(w.mayHaveGone, w.unexpected, w.owned)
}

func (w *worker) newFinder(targets ...armid.ID) *blocker.Finder {
	w.env.Peer.stopWaiting(w.job.node.Job)
	env := w.env.Analysis.Env(w.run)
	env.AwaitElsewhere = func(id armid.ID) bool { return w.env.Peer.tryAwaitOtherRun(w.job.node.Job, id) }
	if n := w.job.node; (w.job.kind == graphJob || w.job.kind == adoptedJob) && n.Delete == nil {
		env.MayTakeStep = func(name string) bool { return !w.stepsTaken[name] }
	}
	return blocker.NewFinder(env, targets...)
}

// worked is the job's age, less the time that it has waited for other jobs.
func (w *worker) worked() time.Duration { return time.Since(w.began) - w.waited }

// timeLeft is what is left of Timeout. A deadline on ctx replaces Timeout, and ends the run by itself.
func (w *worker) timeLeft(ctx context.Context) time.Duration {
	if _, ok := ctx.Deadline(); ok {
		return math.MaxInt64
	}
	return w.env.Config.Timeout - w.worked()
}

// waitUncounted calls a func that waits for other jobs, and keeps that time from counting against Timeout.
func (w *worker) waitUncounted(waitForOthers func()) {
	since := time.Now()
	waitForOthers()
	w.waited += time.Since(since)
}

// await tells the caller what the job waits for, and then is [coordinator.Await].
func (w *worker) await(reason string, others []*order.Node) (ok bool) {
	w.emitWait(report.Event{Reason: reason, BlockedBy: namesOf(others)})
	w.waitUncounted(func() { ok = w.run.Await(others...) })
	return ok
}
