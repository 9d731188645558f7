package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/analysis"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/deleter/internal/retry"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/operation"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/wait"
)

const (
	// optionalPatience bounds a write that the run can do without.
	optionalPatience = 2 * time.Minute
	// settleTime is how long ARM may take to notice a step, or that a child is gone.
	settleTime = 2 * time.Minute
)

// attempt tries a write once, and blocks until that try has ended.
type attempt func(context.Context) error

// write is a delete or an edit.
type write struct {
	targets  []armid.ID // what it removes, or the one resource that it edits
	deletes  bool
	failFast bool // see [retry.Config]
	// optional says that its failure is only reported. No blocker is looked for, and it is not tried for long.
	optional bool
	attempt  attempt
	// preconditions returns what must hold when one attempt sends its request. It may be nil.
	preconditions func() []precondition
}

// retryLoop repeats one write, and carries out the moves that package retry chooses in between.
type retryLoop struct {
	worker *worker
	write  write
	config retry.Config
	state  retry.State
	began  time.Time // of the attempts since the last progress

	// These describe the latest attempt.
	changesSeen int // the run's count, just before it
	refusal     error
	info        errclass.Info
	blockers    blocker.List
	notAllowed  report.Action // what Allow said no to, if anything
}

// retry attempts a write until it succeeds or has to end. Its error may be a [*stop].
func (w *worker) retry(ctx context.Context, wr write) error {
	config := retry.Config{Patience: w.env.Config.Patience, Grace: w.env.Config.Grace, OwnPatience: w.env.Config.OwnPatience, FailFast: wr.failFast}
	if wr.optional {
		config.Patience, config.FailFast = min(config.Patience, optionalPatience), true
	}
	l := &retryLoop{worker: w, write: wr, config: config, began: time.Now()}
	if wr.deletes && w.run.ParentOutOfPatience() {
		l.state = retry.AfterPatience(config)
	}
	for ctx.Err() == nil {
		l.changesSeen = w.run.Changes()
		before := w.worked()
		w.attempts++
		err := l.attempt(ctx)
		if absent, ok := errors.AsType[*unconfirmedError](err); ok {
			if err = w.confirmAbsence(ctx, absent); errors.Is(err, errTurnedUp) && w.attempts < maxTurnUps {
				continue
			}
		}
		if errors.Is(err, errAlreadyGone) {
			return nil
		}
		if wait.Ended(ctx, err) && !ranAsOperation(err) {
			break
		}
		if _, stopped := errors.AsType[*stop](err); err == nil || stopped || ctx.Err() != nil {
			return err
		}
		info := wait.Classify(err, w.env.Hooks.Classify)
		blockers := l.diagnose(ctx, err, info)
		if ctx.Err() != nil && l.refusal != nil {
			break // the earlier diagnosis was not cut short
		}
		if w.stepErr != nil && !wr.optional {
			err = fmt.Errorf("%w; and %s", errtext.Brief(err), w.stepErr.Error())
		}
		l.refusal, l.info, l.blockers = err, info, blockers
		if !slices.Contains(blockers.Actions(), l.notAllowed) {
			l.notAllowed = report.Action{}
		}
		l.showRefusal()
		if !ranAsOperation(err) {
			l.state = l.state.Spend(w.worked() - before) // in a large run, asking takes longer than sleeping
		}
		if again, err := l.respond(ctx); !again {
			return err
		}
	}
	if l.refusal == nil {
		return wait.Interrupted(ctx, nil)
	}
	return l.block() // which is reported as Interrupted, with the blockers that are known
}

func (l *retryLoop) showRefusal() {
	result := blockedResult(l.blockers, l.notAllowed, l.refusal)
	result.Outcome, result.Started = "", l.worker.began
	l.worker.run.ShowRefusal(result)
}

// ranAsOperation reports whether ARM had accepted the write whose attempt ended in err.
func ranAsOperation(err error) bool {
	_, ok := errors.AsType[*operation.Error](err)
	return ok
}

// attempt tries the write once, within the time that the job has left.
func (l *retryLoop) attempt(ctx context.Context) (err error) {
	w := l.worker
	w.unlockWrites = func() {}
	w.waitUncounted(func() {
		if w.job.lane() == callerLane {
			w.run.AcquireSlot()
		} else {
			w.unlockWrites, err = w.env.Client.LockWrites(ctx, l.write.targets[0], w.run.FreeSlot)
		}
	})
	if err != nil {
		return err
	}
	defer w.unlockWrites()

	bounded, cancel := wait.Bound(ctx, w.timeLeft(ctx))
	defer cancel()
	if err = bounded.Err(); err == nil {
		err = attemptIfFresh(bounded, l.write)
	}
	switch timedOut := bounded.Err() != nil && ctx.Err() == nil; {
	case err == nil, !timedOut:
		return err
	case l.refusal != nil && !ranAsOperation(err):
		return l.giveUp()
	}
	err = fmt.Errorf("not done within Timeout, %v: %w", w.env.Config.Timeout, errtext.Brief(err))
	return stopWith(report.Result{Outcome: report.Failed, Err: err})
}

// diagnose finds the blockers behind a refusal.
func (l *retryLoop) diagnose(ctx context.Context, refusal error, info errclass.Info) blocker.List {
	if own, ok := errors.AsType[*blockedError](refusal); ok {
		return own.blockers
	}
	if l.write.optional || !l.state.WorthExamining(info.Class, l.config) {
		return nil
	}
	finder := l.worker.newFinder(l.write.targets...)
	finder.LagRuledOut, finder.DiscardSent = l.state.LagRuledOut(l.config), l.worker.discards
	finder.Refusal(ctx, info, l.write.deletes)
	return finder.Found()
}

// respond carries out moves until one leads to the next attempt, or ends the write.
func (l *retryLoop) respond(ctx context.Context) (again bool, err error) {
	w := l.worker
	for event := retry.Refused; err == nil; {
		var move retry.Move
		switch move, l.state = retry.Next(l.state, l.observe(ctx, event), l.config); move {
		case retry.Fail:
			return false, l.refusal
		case retry.Block:
			return false, l.block()
		case retry.Skip:
			return false, w.stopForJobs(l.blockers.In(blocker.NotDeleted).Nodes(), l.refusal)
		case retry.GiveUp:
			if l.write.deletes && l.state.OutOfPatience(l.config) {
				w.run.MarkOutOfPatience()
			}
			return false, l.giveUp()
		case retry.TryNow:
			l.began = time.Now()
			return true, nil
		case retry.Sleep:
			l.sleep(ctx)
			return true, nil
		case retry.AwaitBlockers:
			event = progressIf(w.await(reasonOthersFirst, l.blockers.In(blocker.Pending).Nodes()))
		case retry.DeleteRequestedChildren:
			event, err = w.deleteChildren(w.requestedChildren(), report.Blocked, report.Skipped)
		case retry.Act:
			event, err = l.act(ctx)
		case retry.AwaitRun:
			event = l.awaitRun(ctx)
		case retry.LeaveToParent:
			if w.leaveToParent() {
				return false, w.confirmWithExists(ctx)
			}
			l.blockers = l.diagnose(ctx, l.refusal, l.info)
		default:
			err = fmt.Errorf("the retry loop has no case for move %d", move)
		}
	}
	return false, err
}

const reasonOthersFirst = "other resources must be deleted first"

func progressIf(changed bool) retry.Event {
	if changed {
		return retry.Progress
	}
	return retry.NoProgress
}

func (l *retryLoop) observe(ctx context.Context, event retry.Event) retry.Observation {
	w := l.worker
	o := retry.Observation{Event: event, TimeLeft: w.timeLeft(ctx), Refusal: l.info, Blocker: l.blockers.Worst()}
	o.Refusal.RetryAfter, o.Ran = min(o.Refusal.RetryAfter, ratelimit.MaxPause), ranAsOperation(l.refusal)
	o.Releasing, o.Settling = time.Now().Before(l.blockers.ReleasedBy()), time.Since(w.changedAt) < settleTime
	o.BlockersStay = l.blockers.Lasting()
	if event == retry.Refused {
		stepFailed := w.stepErr != nil && !l.info.Class.Retryable() && o.Blocker == blocker.None
		o.Lasting = stepFailed || catalog.IsLastingRefusal(l.write.targets[0], l.info.Code) && !o.Settling
	}
	if l.write.deletes && event == retry.Refused {
		o.CanLeaveToParent = w.parentToLeaveTo() != nil
		o.RequestedChildren = len(w.requestedChildren()) > 0
	}
	return o
}

func (l *retryLoop) sleep(ctx context.Context) {
	w, d := l.worker, max(l.state.Delay(time.Since(l.began), l.config), min(l.info.RetryAfter, ratelimit.MaxPause))
	if w.env.Hooks.HasOnEvent() {
		err := errtext.Brief(l.refusal)
		w.emitWait(report.Event{Reason: err.Error(), Err: err, Wait: d, BlockedBy: l.blockers.Names()})
	}
	l.state = l.state.Spend(d)
	w.run.FreeSlot()
	_ = wait.Sleep(ctx, d) // the loop looks at the context itself
}

// awaitRun is the last hope of a write, since what is in its way may yet go for another resource's sake.
func (l *retryLoop) awaitRun(ctx context.Context) retry.Event {
	w, changed := l.worker, false
	w.waitUncounted(func() {
		changed = w.run.AwaitRun(l.changesSeen, func() {
			w.emitWait(report.Event{Reason: "it cannot be deleted, unless the rest of the run clears the way", BlockedBy: l.blockers.Names()})
		})
	})
	return progressIf(changed && ctx.Err() == nil)
}

// act asks for every approval that the blockers need, and applies the remedies if all are given.
func (l *retryLoop) act(ctx context.Context) (retry.Event, error) {
	asked := time.Now()
	if l.notAllowed = l.worker.firstNotAllowed(ctx, l.blockers); l.notAllowed != (report.Action{}) {
		l.showRefusal()
		return retry.NotAllowed, nil
	}
	if time.Since(asked) > analysis.MaxAge {
		return retry.Progress, nil // Allow took its time, so the next attempt shows what is in the way now
	}
	return l.worker.clearBlockers(ctx, l.blockers, l.refusal)
}

// giveUp ends a write that has run out of time.
func (l *retryLoop) giveUp() error {
	if slices.Contains([]errclass.Class{errclass.InUse, errclass.DependencyFailed, errclass.Locked}, l.info.Class) {
		return l.block()
	}
	return stopWith(report.Result{Outcome: report.Failed, Err: errtext.Brief(l.refusal)})
}

func (l *retryLoop) block() error {
	return stopWith(blockedResult(l.blockers, l.notAllowed, l.refusal))
}

// blockedError is a refusal by the worker itself, which knows the blockers without asking ARM.
type blockedError struct {
	text     string
	blockers blocker.List
}

func (e *blockedError) Error() string      { return e.text }
func (e *blockedError) ErrorClass() string { return string(errclass.InUse) }
