package engine

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/retry"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/schedule"
	"github.com/disarm/disarm/internal/wait"
)

// This file tells package retry what has happened to a write, and carries out the move that it chooses.

// respond carries out moves until one leads to the next attempt, or ends the write.
func (l *retryLoop) respond(ctx context.Context) (again bool, err error) {
	for event := retry.Refused; err == nil; {
		var move retry.Move
		switch move, l.state = retry.Next(l.state, l.observe(ctx, event), l.config); move {
		case retry.Fail:
			return false, l.refusal
		case retry.Block:
			return false, l.block()
		case retry.Skip:
			return false, l.skip()
		case retry.GiveUp:
			l.ledger.update(l.job.node, func(e *entry) { e.outOfPatience = l.write.deletes && l.state.OutOfPatience(l.config) })
			if l.timeLeft(ctx) <= l.retryAfter() {
				l.noteTimedOut()
			}
			return false, l.giveUp()

		case retry.TryNow:
			l.since = time.Now()
			return true, nil
		case retry.Sleep:
			l.sleep(ctx)
			return true, nil

		case retry.AwaitBlockers:
			event = l.awaitBlockers()
		case retry.DeleteRequestedChildren:
			event, err = l.deleteChildren(l.requestedChildren(), outcome.Blocked, outcome.Skipped)
		case retry.Act:
			event, err = l.act(ctx)
		case retry.AwaitRun:
			event = l.awaitRun(ctx)
		case retry.AwaitSiblings:
			if event = l.awaitSiblings(ctx); event == retry.NoProgress {
				event, l.awaitedSiblings = retry.Refused, true
			}
		case retry.AwaitRivals:
			event = l.awaitRivals(ctx)
		case retry.Probe:
			event = l.probe()
		case retry.LeaveToParent:
			if l.leaveToParent() {
				return false, l.confirmWithExists(ctx)
			}
			l.blockers = l.findBlockers(ctx, l.refusal, l.info)
		default:
			err = fmt.Errorf("the retry loop has no case for move %d", move)
		}
	}
	return false, err
}

func progressIf(changed bool) retry.Event {
	if changed {
		return retry.Progress
	}
	return retry.NoProgress
}

func (l *retryLoop) observe(ctx context.Context, event retry.Event) retry.Observation {
	o := retry.Observation{
		Event: event, TimeLeft: l.timeLeft(ctx),
		Refusal: retry.Refusal{
			Cause: causeOf(l.info, ranAsOperation(l.refusal)), RetryAfter: l.retryAfter(), Guessed: l.info.Guessed,
			Ran: l.ran, Overlapped: l.latest.overlapped,
		},
		Blocker: l.blockers.Worst(), BlockersStay: l.blockers.Lasting(), BlockersSuspected: l.blockers.OnlySuspected(),
		Releasing: time.Now().Before(l.blockers.ReleasedBy()), Settling: time.Since(l.remedies.changedAt) < timing.Settle,
	}
	if event != retry.Refused {
		return o
	}
	stepFailed := l.remedies.stepErr != nil && !l.info.Class.Retryable() && o.Blocker == situation.None
	o.Lasting = stepFailed || catalog.IsLastingRefusal(l.write.targets[0], l.info.Code) && !o.Settling
	if l.write.deletes {
		o.CanLeaveToParent, o.RequestedChildren = l.parentToLeaveTo() != nil, len(l.requestedChildren()) > 0
		o.SiblingsMayGoFirst = !l.awaitedSiblings && l.scheduler.hasSiblings(l.job)
		// Whoever needs the resource needs its children too.
		o.RequestedChildren = o.RequestedChildren && !slices.ContainsFunc(l.blockers, blocker.Blocker.Breaks)
	}
	return o
}

var causes = map[errclass.Class]retry.Cause{
	errclass.Invalid: retry.Invalid, errclass.InUse: retry.InUse, errclass.DependencyFailed: retry.DependencyFailed,
	errclass.Locked: retry.Locked, errclass.Busy: retry.Busy, errclass.Failed: retry.OperationFailed,
	errclass.Conflict: retry.Passing, errclass.Throttled: retry.Passing, errclass.Transient: retry.Passing,
}

// causeOf sorts a refusal for package retry. ran says that ARM had accepted the write.
func causeOf(info errclass.Info, ran bool) retry.Cause {
	switch {
	case info.Class == errclass.Transient && ran:
		return retry.OperationFailed
	case info.Class == errclass.Unauthenticated && info.Status == http.StatusUnauthorized:
		return retry.TokenRefused
	}
	return causes[info.Class]
}

func (l *retryLoop) retryAfter() time.Duration { return min(l.info.RetryAfter, ratelimit.MaxPause) }

func (l *retryLoop) sleep(ctx context.Context) {
	d := max(min(l.state.Delay(time.Since(l.since), l.config), l.timeLeft(ctx)), l.retryAfter())
	if l.hooks.HasOnEvent() {
		err := errtext.Brief(l.refusal)
		l.emitWait(api.Event{Reason: err.Error(), Err: err, Wait: d, BlockedBy: l.blockers.Names()})
	}
	l.state = l.state.Spend(d)
	l.freeSlot()
	_ = wait.Sleep(ctx, d) // the loop looks at the context itself
}

// skip ends a write whose blockers the run could not delete. It says where one needs the resource, if that is known.
func (l *retryLoop) skip() *ending {
	left := l.blockers.In(situation.NotDeleted)
	end := l.leftByOthers(left.Nodes(), l.refusal)
	if b := left[0]; b.Why != "" {
		end.err = fmt.Errorf("%w: %s %s", end.err, b.Name, b.Why)
	}
	return end
}

// awaitBlockers waits for the blockers that the run is deleting.
func (l *retryLoop) awaitBlockers() retry.Event {
	pending := l.blockers.In(situation.Pending)
	if certain := pending.Where(func(b blocker.Blocker) bool { return b.Precaution == schedule.Hint }); len(certain) > 0 {
		return progressIf(l.awaitAndTell(certain.Nodes()...))
	}
	l.emitWaitFor("other resources may need it, unless they are deleted first", pending.Nodes())
	for _, b := range pending {
		l.waitUncounted(func() { l.scheduler.awaitIfPossible(l.job, b.Precaution, []*order.Node{b.Node}) })
	}
	return retry.Progress
}

// probe lets the guessed blockers go first. The wait ends early if ARM refuses one of them for the write's own resource.
func (l *retryLoop) probe() retry.Event {
	guessed, since := l.blockers.In(situation.Guessed).Nodes(), time.Now()
	l.emitWaitFor("other resources may be using it, so they are deleted first", guessed)
	l.waitUncounted(func() { l.scheduler.awaitIfPossible(l.job, schedule.Probing, guessed) })
	l.state = l.state.Spend(time.Since(since))
	return retry.NoProgress
}

// awaitRun waits for the rest of the run before a write gives up, since another job may still delete the blocker.
func (l *retryLoop) awaitRun(ctx context.Context) retry.Event {
	var changed bool
	l.waitUncounted(func() {
		if l.scheduler.activeJobs() > 1 {
			l.emitWait(api.Event{Reason: "it cannot be deleted, unless the rest of the run clears the way", BlockedBy: l.blockers.Names()})
		}
		changed = l.scheduler.awaitRun(l.job, l.changesSeen)
	})
	return progressIf(changed && ctx.Err() == nil)
}

// awaitSiblings serves a child that ARM may refuse only for as long as another child exists.
func (l *retryLoop) awaitSiblings(ctx context.Context) retry.Event {
	var changed bool
	l.emitWait(api.Event{Reason: "it is refused, and is tried again once the other children of its resource have gone"})
	l.waitUncounted(func() { changed = l.scheduler.awaitSiblings(l.job, l.changesSeen) })
	return progressIf(changed && ctx.Err() == nil)
}

// act asks for every approval that the blockers need, and applies the remedies if all are given.
func (l *retryLoop) act(ctx context.Context) (retry.Event, error) {
	asked := time.Now()
	l.blockers = l.chooseRemedies(ctx, l.blockers)
	if l.notAllowed = l.firstNotAllowed(ctx, l.blockers); l.notAllowed != (api.Action{}) {
		l.showRefusal()
		return retry.NotAllowed, nil
	}
	if time.Since(asked) > timing.Fresh {
		return retry.Progress, nil // Allow took its time, so the next attempt shows what is in the way now
	}
	return l.clearBlockers(ctx, l.blockers, l.refusal)
}
