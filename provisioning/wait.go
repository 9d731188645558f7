package provisioning

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/wait"
)

const (
	defaultTimeout       = 2 * time.Hour
	defaultNotFoundGrace = 5 * time.Minute

	// tokenGrace is how long a credential that has worked may be refused while it is renewed.
	tokenGrace = 10 * time.Minute
)

// Options tune [Wait] and [WaitGone]. Nil, or a zero field, means the default.
type Options struct {
	// FailedGrace is how long Failed or Canceled may last before the wait fails. Some services stay
	// Failed permanently, and others recover in minutes. Default: none.
	FailedGrace time.Duration

	// NotFoundGrace is how long Wait tolerates NotFound, which ARM may answer just after a create.
	// Default: 5 minutes. Negative: not at all.
	NotFoundGrace time.Duration

	// Resting names more states that count as success, such as "Running" for a Kusto cluster.
	Resting []State

	// Consecutive is how many reads in a row must agree, for services whose replicas lag.
	// Default: 1.
	Consecutive int

	// Timeout bounds the wait where the context has no deadline. Default: 2 hours.
	Timeout time.Duration

	// Interval is the first delay between two reads. It then grows by half each time,
	// with jitter, up to MaxInterval. By default it starts at 500 ms and grows more slowly, so that
	// the end is seen at most 15% or 2 s late. The default MaxInterval is 30 s. A longer
	// Retry-After wins.
	Interval, MaxInterval time.Duration

	// Classify overrides the class of get's errors. Where it returns "", [errclass.Classify] decides.
	Classify func(error) errclass.Class
}

// Error says why a wait ended without success.
type Error struct {
	State State // the last one read
	Err   error // the cause; a failed state classifies as [errclass.Failed]
}

func (e *Error) Error() string {
	switch {
	case e == nil:
		return "<nil>"
	case e.State == "":
		return fmt.Sprintf("provisioning: %v", e.Err)
	}
	return fmt.Sprintf("provisioning: last state %q: %v", e.State, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error {
	if e == nil {
		return nil
	}
	return e.Err
}

var errFailed = errclass.WithClass(errors.New("the last write to the resource did not succeed"), errclass.Failed)

// Wait blocks until get reads a succeeded state, and returns that read. It reads at once, and retries
// through throttling and outages. The context that get receives has a deadline.
//
// Any error is an [*Error], and comes with the last resource read. The error classifies as
// [errclass.NotFound] only if the resource was absent for all of NotFoundGrace.
func Wait[T any](ctx context.Context, get func(context.Context) (T, error), opts *Options) (T, error) {
	w := newWatch(get, opts)
	absent := wait.Patience{Limit: w.NotFoundGrace}
	err := w.run(ctx, func(notFound error) wait.Verdict {
		if notFound != nil {
			w.readsInARow = 0
			if absent.Spent() {
				return wait.Done(notFound)
			}
			return wait.Again(errtext.NotAbsence(notFound, errclass.Busy), 0)
		}
		absent.Reset()
		if w.state.IsSucceeded() || w.state.Is(w.Resting...) {
			return w.onGoalMet()
		}
		return w.onGoalNotMet(w.state.IsFailed(), "the resource has not settled")
	})
	return w.resource, err
}

// WaitGone blocks until get's error is [errclass.NotFound]. It reads at once, and retries through
// throttling and outages. The context that get receives has a deadline. Any error is an [*Error].
//
// A Failed state ends the wait, after FailedGrace, only if it follows another state. A resource that was
// Failed before its delete may stay Failed until it is gone.
func WaitGone[T any](ctx context.Context, get func(context.Context) (T, error), opts *Options) error {
	w := newWatch(get, opts)
	sawOtherState := false
	return w.run(ctx, func(notFound error) wait.Verdict {
		if notFound != nil {
			return w.onGoalMet()
		}
		sawOtherState = sawOtherState || !w.state.IsFailed()
		return w.onGoalNotMet(sawOtherState && w.state.IsFailed(), "the resource still exists")
	})
}

// watch is what the two waits share: the reads, and the count of those that agree.
type watch[T any] struct {
	Options
	get         func(context.Context) (T, error)
	resource    T
	state       State
	readsInARow int
	failing     wait.Patience
}

func newWatch[T any](get func(context.Context) (T, error), opts *Options) *watch[T] {
	w := &watch[T]{get: get}
	if opts != nil {
		w.Options = *opts
	}
	if w.NotFoundGrace == 0 {
		w.NotFoundGrace = defaultNotFoundGrace
	}
	w.failing.Limit = w.FailedGrace
	return w
}

// run reads the resource until check ends the wait. check gets nil if the resource exists, or the
// NotFound error. run handles all other errors itself.
func (w *watch[T]) run(ctx context.Context, check func(notFound error) wait.Verdict) error {
	if ctx == nil || w.get == nil {
		return &Error{Err: errors.New("the context and get must not be nil")}
	}
	ctx, cancel := wait.Bound(ctx, wait.Or(w.Timeout, defaultTimeout))
	defer cancel()

	var tokenRefused wait.Patience
	loop := wait.Loop{Backoff: wait.Backoff{Initial: w.Interval, Max: w.MaxInterval, Prompt: true}}
	err := loop.Run(ctx, func(ctx context.Context) wait.Verdict {
		resource, err := w.get(ctx)
		info := wait.Classify(err, w.Classify)
		switch {
		case err == nil:
			w.resource, w.state = resource, Of(resource)
		case info.Class == errclass.NotFound:
		case info.Class.Retryable(), info.Class == errclass.Unauthenticated && !tokenRefused.Spent():
			return wait.Again(err, info.RetryAfter)
		default:
			return wait.Done(err)
		}
		tokenRefused = wait.Patience{Limit: tokenGrace}
		return check(err)
	})
	if err != nil {
		return &Error{State: w.state, Err: err}
	}
	return nil
}

// onGoalMet counts a read that shows the goal, and ends the wait after Consecutive such reads.
func (w *watch[T]) onGoalMet() wait.Verdict {
	w.failing.Reset()
	if w.readsInARow++; w.readsInARow >= w.Consecutive {
		return wait.Done(nil)
	}
	return wait.Again(fmt.Errorf("%d of %d reads in a row agree", w.readsInARow, w.Consecutive), 0)
}

// onGoalNotMet restarts that count, and ends the wait once the resource has been failed for FailedGrace.
func (w *watch[T]) onGoalNotMet(failed bool, why string) wait.Verdict {
	w.readsInARow = 0
	if !failed {
		w.failing.Reset()
	} else if w.failing.Spent() {
		return wait.Done(errFailed)
	}
	return wait.Again(errors.New(why), 0)
}
