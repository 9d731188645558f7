package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/retry"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/operation"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/wait"
)

// attempt tries a write once, and blocks until that try has ended.
type attempt func(context.Context, *permit) error

// write is a delete or an edit.
type write struct {
	targets []armid.ID // what it removes, or the one resource that it edits
	deletes bool
	attempt attempt
	checks  []*check // the gate's, one for each target

	failFast bool // see [retry.Config]
	// optional says that its failure is only reported. No blocker is looked for, and it is not tried for long.
	optional bool
}

// retryLoop repeats one write, and carries out the moves that package retry chooses in between.
type retryLoop struct {
	*worker
	write  write
	config retry.Config
	state  retry.State
	since  time.Time // when the attempts since the last progress began

	announcement announcement
	hang         *hang // nil unless the delete can be forced once it hangs

	// These are for queue.go.
	queue         *queue // nil in a job with the caller's own Delete
	successesSeen int    // of the queue, when lost was last brought up to date
	lost          loss

	awaitedSiblings bool // it has waited for them, and the run has changed nothing meanwhile

	// These describe the latest attempt.
	changesSeen int // the run's count, just before it
	latest      *deleteAttempt
	ran         time.Duration // see [retry.Refusal]
	refusal     error
	info        errclass.Info
	blockers    blocker.List
	notAllowed  api.Action // what Allow said no to, if anything
}

// send attempts a write until it succeeds or has to end. Its error may be an [*ending].
func (w *worker) send(ctx context.Context, wr write) error {
	l := &retryLoop{worker: w, write: wr, config: w.Retry, since: time.Now(), hang: w.hangOf(wr)}
	if l.config.FailFast = wr.failFast || wr.optional; wr.optional {
		l.config.Patience = min(l.config.Patience, timing.Settle)
	}
	if wr.deletes {
		l.inheritSpentTime()
	}
	if w.job.lane() == builtInLane {
		l.joinQueue()
		defer l.leaveQueue()
	}
	return l.withHang(l.repeat(ctx))
}

func (l *retryLoop) repeat(ctx context.Context) error {
	for ctx.Err() == nil {
		before := l.worked()
		err := l.attemptAndConfirm(ctx)
		if err == nil {
			l.setFate(gone)
			if !l.write.optional {
				l.lastFailure = nil
			}
			return nil
		}
		if wait.Ended(ctx, err) && !ranAsOperation(err) {
			break
		}
		if _, ended := errors.AsType[*ending](err); ended || ctx.Err() != nil {
			return err
		}
		if !l.diagnose(ctx, err) {
			break
		}
		if !ranAsOperation(err) {
			l.state = l.state.Spend(l.worked() - before) // in a large run, asking takes longer than sleeping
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

// ranAsOperation reports whether ARM had accepted the write whose attempt ended in err.
func ranAsOperation(err error) bool {
	_, ok := errors.AsType[*operation.Error](err)
	return ok
}

// errStartAgain ends an attempt that ARM has not refused. The next attempt follows at once.
var errStartAgain = errors.New("the attempt must start again")

// attemptAndConfirm is [retryLoop.attempt]. It returns nil too if the resource turns out to be gone already.
func (l *retryLoop) attemptAndConfirm(ctx context.Context) (err error) {
	for again := true; again; again = errors.Is(err, errStartAgain) || errors.Is(err, errTurnedUp) && l.attempts < maxTurnUps {
		l.changesSeen = l.scheduler.completed()
		l.attempts++
		err = l.attempt(ctx)
		if absent, ok := errors.AsType[*unconfirmedError](err); ok {
			err = l.confirmAbsence(ctx, absent)
		}
	}
	if errors.Is(err, errAlreadyGone) {
		return nil
	}
	return err
}

// attempt tries the write once, within the time that the job has left.
func (l *retryLoop) attempt(ctx context.Context) (err error) {
	p := &permit{worker: l.worker, announcement: &l.announcement}
	l.latest, l.ran = nil, 0
	if l.state.TakesTurns() {
		l.waitUncounted(func() { l.latest = l.awaitTurn(ctx) })
	}
	if l.job.lane() == callerLane {
		l.waitUncounted(func() { l.scheduler.acquireSlot(l.job) })
	} else {
		p.lock, err = l.lockWrites(ctx)
	}
	if l.latest == nil {
		l.latest, _ = l.scheduler.overlaps.begin(l.job.node.Name, l.sharedKeys(), false)
	}
	succeeded := false // stays so if one of the caller's funcs ends the goroutine
	defer func() { l.scheduler.overlaps.end(l.latest, succeeded) }()
	if err != nil {
		return err
	}
	defer func() { p.lock.release(succeeded) }()

	bounded, cancel := wait.Bound(ctx, l.timeLeft(ctx))
	defer cancel()
	if err = bounded.Err(); err == nil {
		err = l.attemptUnlessHanging(bounded, p)
	}
	if errors.Is(err, errHangs) {
		p.lock.release(true) // Allow has approved forcing it, so the wait behind it was not in vain
		return err           // the delete is still running
	}
	if succeeded = err == nil; !p.sentAt.IsZero() {
		if hasFailed(bounded, err) {
			l.setFate(stays)
		}
		if ranAsOperation(err) {
			l.ran = time.Since(p.sentAt)
		}
	}
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return l.timeOut(err)
	}
	return err
}

// timeOut ends a write whose attempt Timeout has cut short, or has left no time for.
func (l *retryLoop) timeOut(err error) *ending {
	l.noteTimedOut()
	if l.refusal != nil && !ranAsOperation(err) {
		return l.giveUp()
	}
	text := fmt.Sprintf("not done within Timeout, %v", l.Timeout)
	if l.lost.time > l.lastChance() {
		if !l.ledger.entryOf(l.job.node).accepted && l.refusal == nil {
			text = fmt.Sprintf("its delete was not sent within Timeout, %v", l.Timeout)
		}
		text += fmt.Sprintf(", since it lost %v waiting for other writes in the same resource that did not succeed, starting with that to %s",
			l.lost.time.Round(time.Second), l.lost.cause)
	}
	return failed(fmt.Errorf("%s: %w", text, errtext.Brief(err)))
}

// passAndAttempt asks the gate before the attempt, and once more when the request has waited for its
// budget and is about to leave.
func (l *retryLoop) passAndAttempt(ctx context.Context, p *permit) error {
	for _, c := range l.write.checks {
		c.FreshUntil = time.Time{} // an earlier attempt may have changed something
	}
	switch {
	case l.notAllowed != api.Action{}:
		ctx = ratelimit.Unhurried(ctx) // it will most likely be refused again, so all other work goes first
	case l.write.targets[0].IsGroup():
		ctx = l.inTurn(ctx) // little should queue between the listing and the delete
	}
	p.checks, p.recheck = l.write.checks, func() error { return p.passGateAgain(ctx) }
	p.announce = func(r *request) error { return l.announce(ctx, r) }
	if err := p.passGate(ctx); err != nil {
		return err
	}
	return l.write.attempt(ctx, p)
}

// diagnose takes in a refusal, and finds the blockers behind it. It returns false, and keeps the earlier
// diagnosis, if the end of ctx has cut it short.
func (l *retryLoop) diagnose(ctx context.Context, refusal error) (complete bool) {
	info := wait.Classify(refusal, l.hooks.Classify)
	blockers := l.findBlockers(ctx, refusal, info)
	if ctx.Err() != nil && l.refusal != nil {
		return false
	}
	if stepErr := l.remedies.stepErr; stepErr != nil && !l.write.optional {
		refusal = fmt.Errorf("%w; and %s", errtext.Brief(refusal), stepErr.Error())
	}
	l.refusal, l.info, l.blockers = refusal, info, blockers
	if _, held := errors.AsType[*heldError](refusal); !held && !l.write.optional {
		l.lastFailure = refusal
	}
	if !slices.Contains(blockers.Actions(), l.notAllowed) {
		l.notAllowed = api.Action{}
	}
	l.showRefusal()
	return true
}

func (l *retryLoop) findBlockers(ctx context.Context, refusal error, info errclass.Info) blocker.List {
	if held, ok := errors.AsType[*heldError](refusal); ok {
		return held.blockers
	}
	l.Peer.stopWaiting(l.job.node.Job)
	if l.write.optional || !l.state.WorthExamining(causeOf(info, false), l.config) {
		return nil
	}
	return blocker.Find(ctx, l.env(), blocker.Question{
		Targets: l.write.targets, Edits: !l.write.deletes, Owned: l.resource.tookAlong.Owned, Refusal: &info,
		LagRuledOut: l.state.LagRuledOut(l.config), DiscardSent: l.remedies.discards != nil,
	}).Blockers
}

// showRefusal makes the latest refusal visible to [Run.Progress].
func (l *retryLoop) showRefusal() {
	end := l.block()
	_, held := errors.AsType[*heldError](l.refusal)
	shown := &api.Result{BlockedBy: end.blockedBy, Needs: end.needs, Err: end.err, Started: l.began.UTC()}
	l.ledger.update(l.job.node, func(e *entry) { e.refusal, e.held = shown, held })
}

// block names what has stopped a before-step too, since the delete's own refusal does not speak of that.
func (l *retryLoop) block() *ending {
	end := l.unapproved(l.blockers, l.notAllowed, l.refusal)
	if stepErr := l.remedies.stepErr; stepErr != nil {
		end.blockedBy = target.Distinct(append(end.blockedBy, errclass.Classify(stepErr).Blockers...))
	}
	return end
}

// giveUp ends a write that has run out of time. An optional write is never Blocked for ARM's refusal
// alone, since it has not looked for what is in its way, and so could not name it.
func (l *retryLoop) giveUp() *ending {
	if l.blockers.OnlySuspected() {
		return l.block()
	}
	switch l.info.Class {
	case errclass.InUse, errclass.DependencyFailed, errclass.Locked:
		if !l.write.optional || len(l.blockers) > 0 {
			return l.block()
		}
	}
	return failed(errtext.Brief(l.refusal))
}
