package operation

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/wait"
	"github.com/disarm/disarm/provisioning"
)

// outageFactor times PollGrace is how long an outage is tolerated, since outages usually end.
const outageFactor = 5

// attempt is the state of one operation being followed.
type attempt struct {
	Options
	last          pollResult
	status        string             // the last that a poll gave
	state         provisioning.State // the last that a read gave
	token         string
	ran           bool // a poll has shown the operation running
	succeeded     bool // the operation itself has reported success
	sawTransition bool // a read has shown a state such as Updating or Deleting
	confirmed     bool // a read has shown the goal, so that no other is needed

	// endUnproven says that polling stopped at a Failed state which may be older than the delete.
	endUnproven bool

	// Each of these measures how long one condition has lasted.
	badStatusURL     wait.Patience // the status URL answers, but gives no status
	outage           wait.Patience // the status URL does not answer
	forbidden        wait.Patience // the resource may not be read after a write
	contradicted     wait.Patience // the resource shows no sign of the operation
	sinceLastRead    wait.Patience // a delete runs, and the resource has not been read
	goneWhileRunning wait.Patience // a delete runs, and the resource is gone
}

func newAttempt(ctx context.Context, opts Options) *attempt {
	opts.PollGrace = wait.Or(opts.PollGrace, defaultPollGrace)
	opts.ConfirmGrace = wait.Or(opts.ConfirmGrace, defaultConfirmGrace)
	a := &attempt{Options: opts}
	a.badStatusURL.Limit = opts.PollGrace
	if deadline, ok := ctx.Deadline(); ok && opts.Resumed {
		// Otherwise a controller that makes short calls would never get past an expired status URL.
		a.badStatusURL.Limit = min(opts.PollGrace, time.Until(deadline)/4)
	}
	a.outage.Limit = outageFactor * opts.PollGrace
	a.goneWhileRunning.Limit = a.outage.Limit
	a.sinceLastRead.Limit = a.outage.Limit / 2
	a.contradicted.Limit, a.forbidden.Limit = opts.ConfirmGrace, opts.ConfirmGrace
	return a
}

func (a *attempt) loop() wait.Loop {
	return wait.Loop{Backoff: a.Backoff, Sleep: a.Sleep, OnWait: func(_ error, d time.Duration) {
		if a.OnProgress != nil {
			a.OnProgress(a.status, d, a.token)
		}
	}}
}

// follow polls until the operation has ended, or until the resource's state shows that it has.
func follow[T any](ctx context.Context, a *attempt, s *pollerAdapter[T]) error {
	if why := s.unusable(); why != nil {
		return a.watch(ctx, why)
	}
	a.token, a.status = s.token, "InProgress"
	fresh := s.first != nil && !s.poller.Done()
	return a.loop().Run(ctx, func(ctx context.Context) wait.Verdict {
		if fresh {
			fresh = false
			return wait.AgainIn(errors.New("the request was accepted"), retryAfter(s.first))
		}
		r := s.poll(ctx)
		a.token = s.token
		return a.onPoll(ctx, r)
	})
}

// watch reads the resource until its state decides the result. It is used if there is nothing to poll.
func (a *attempt) watch(ctx context.Context, why error) error {
	why = fmt.Errorf("the request was accepted, but its operation cannot be followed: %w", why)
	if a.Goal == Ended {
		return why
	}
	a.status = "InProgress"
	return a.loop().Run(ctx, func(ctx context.Context) wait.Verdict {
		// No poll will ever give more information, so a delete trusts the first NotFound.
		return a.decideByResource(ctx, why, 0, a.badStatusURL.Spent() || a.Goal == Gone)
	})
}

func (a *attempt) onPoll(ctx context.Context, r pollResult) wait.Verdict {
	a.last = r
	if r.status != "" {
		a.status = r.status
	}
	if r.byState {
		a.state = provisioning.State(r.status)
	}
	switch r.phase {
	case succeeded:
		// A delete's Location may be the resource itself, whose state says nothing of the delete.
		a.succeeded = !r.byState || a.Goal != Gone
		return wait.Done(nil)
	case failed:
		return wait.Done(a.onFailure(r))
	case unreadable:
		return a.onUnreadable(ctx, r)
	default:
		return a.onRunning(ctx, r)
	}
}

func (a *attempt) onFailure(r pollResult) error {
	if r.byState && a.Goal == Settled && a.FailedGrace > 0 {
		return nil // the confirming reads apply FailedGrace
	}
	if r.byState && a.Goal == Gone && !a.ran {
		a.endUnproven = true
		// The Location may be the resource itself, which was Failed before the delete. The reads decide.
		return nil
	}
	return &Error{Kind: Failed, Err: fmt.Errorf("the operation failed: %w", r.err)}
}

func (a *attempt) onRunning(ctx context.Context, r pollResult) wait.Verdict {
	a.ran = a.ran || r.resp != nil
	a.badStatusURL.Reset()
	a.outage.Reset()
	switch {
	case !r.noSignOfWork:
		a.contradicted.Reset()
	case !a.contradicted.Spent():
	case r.err != nil:
		return wait.Done(fmt.Errorf("the write was accepted, but the resource has not appeared: %w", r.err))
	default:
		return wait.Done(a.stillThere())
	}
	if a.Goal == Gone && a.sinceLastRead.Spent() {
		a.readToCheckGone(ctx)
		if a.confirmed {
			return wait.Done(nil)
		}
	}
	return wait.AgainIn(fmt.Errorf("the operation's status is %.200q", a.status), r.delay)
}

// readToCheckGone reads the resource, and sets confirmed once it has been gone for a long time. This
// ends a delete whose status never ends. One 404 is not enough, because some services answer 404 while
// they still hold what the resource used.
func (a *attempt) readToCheckGone(ctx context.Context) {
	a.sinceLastRead.Reset()
	switch _, err := a.read(ctx); {
	case err == nil:
		a.goneWhileRunning.Reset()
	case a.classify(err).Class == errclass.NotFound:
		a.confirmed = a.goneWhileRunning.Spent()
	}
}

func (a *attempt) onUnreadable(ctx context.Context, r pollResult) wait.Verdict {
	why := fmt.Errorf("the operation's status could not be read: %w", r.err)
	info := a.classify(r.err)
	var graceOver bool
	switch {
	case wait.Ended(ctx, r.err), info.Class == errclass.Throttled:
		return wait.Again(why, r.delay)
	case info.Class.Retryable(), info.Class == errclass.Unauthenticated:
		graceOver = a.outage.Spent()
		if !graceOver || a.Goal == Ended && info.Class.Retryable() {
			return wait.Again(why, r.delay)
		}
	default:
		graceOver = a.badStatusURL.Spent()
	}
	if a.Goal == Ended {
		if graceOver {
			return wait.Done(why)
		}
		return wait.Again(why, r.delay)
	}
	if a.Goal == Gone && info.Status == http.StatusNotFound {
		// A status URL under the resource disappears with the resource. But a URL that has never
		// answered may only be too new, so give it a few seconds.
		a.badStatusURL.Limit = min(a.badStatusURL.Limit, 10*time.Second)
		graceOver = graceOver || a.ran
	}
	return a.decideByResource(ctx, why, r.delay, graceOver)
}

// decideByResource reads the resource, because the status URL gives no status. A state such as Succeeded
// may date from before the operation. So that state counts only after a read has shown a transition, or
// if trustRestingState is set.
func (a *attempt) decideByResource(ctx context.Context, why error, delay time.Duration, trustRestingState bool) wait.Verdict {
	state, err := a.read(ctx)
	info := a.classify(err)
	absent := info.Class == errclass.NotFound
	switch {
	case info.Class.Retryable(), a.awaitsRole(info):
	case err != nil && !absent:
		if trustRestingState && (info.Class != errclass.Unauthenticated || a.outage.Spent()) {
			return wait.Done(fmt.Errorf("%w; and the resource could not be read: %w", why, err))
		}
	case !absent && !a.isAtRest(state):
		a.sawTransition = true
		a.contradicted.Reset()
	case absent == (a.Goal == Gone):
		if trustRestingState || a.sawTransition {
			a.confirmed = !state.IsFailed()
			return wait.Done(nil)
		}
	case !a.contradicted.Spent():
	case absent:
		return wait.Done(fmt.Errorf("%w; and the resource has not appeared", why))
	default:
		return wait.Done(a.stillThere())
	}
	return wait.Again(why, max(delay, info.RetryAfter))
}

func (a *attempt) read(ctx context.Context) (provisioning.State, error) {
	resource, err := a.Read(ctx)
	if err != nil {
		return "", err
	}
	a.state = provisioning.Of(resource)
	return a.state, nil
}

func (a *attempt) isAtRest(state provisioning.State) bool {
	return state.IsTerminal() || state.Is(a.Resting...)
}

// classify applies the caller's classifier. A caller may make NotFound retryable for the sake of its creates, but
// for a delete NotFound is the goal, and would then be waited out for ever.
func (a *attempt) classify(err error) errclass.Info {
	info := wait.Classify(err, a.Classify)
	if a.Goal == Gone && info.Class.Retryable() && errclass.Is(err, errclass.NotFound) {
		info.Class = errclass.NotFound
	}
	return info
}

// awaitsRole reports whether a read that was forbidden after a write should be made again. A new role reaches
// ARM's servers one by one, so the server that took the write may know more than the one that answers the read.
func (a *attempt) awaitsRole(info errclass.Info) bool {
	return a.Goal != Gone && info.Class == errclass.Denied && !a.forbidden.Spent()
}

func (a *attempt) stillThere() error {
	err := fmt.Errorf("the delete was accepted, but the resource still exists after %v", a.ConfirmGrace)
	return &Error{Kind: StillThere, Err: errclass.WithClass(err, errclass.Failed)}
}
