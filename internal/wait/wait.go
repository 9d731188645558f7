// Package wait holds the one loop in which this module retries and polls. It knows nothing of ARM.
//
// The caller writes one step, which returns [Done] or [Again]. A [Loop] sleeps between the steps, and
// stops when the context ends. A [Patience] limits how long one condition may last:
//
//	busy := wait.Patience{Limit: time.Minute}
//	err := wait.Loop{}.Run(ctx, func(ctx context.Context) wait.Verdict {
//		err := send(ctx)
//		if errors.Is(err, errBusy) && !busy.Spent() {
//			return wait.Again(err, 0)
//		}
//		return wait.Done(err)
//	})
//
// If the context ends first, the error holds both the context's error and the last step's.
package wait

import (
	"context"
	"errors"
	"time"
)

// Verdict is what one step of a [Loop] found. The zero Verdict ends the loop with success.
type Verdict struct {
	again bool
	err   error
	delay time.Duration
	exact bool
	limit time.Duration // of the back-off, if it is positive
}

// Done ends the loop with err, which may be nil.
func Done(err error) Verdict { return Verdict{err: err} }

// Again asks for another step after the back-off, or after atLeast if that is longer. last is the
// reason, and becomes part of the error if the context ends. A nil last keeps the previous reason.
func Again(last error, atLeast time.Duration) Verdict {
	return Verdict{again: true, err: last, delay: atLeast}
}

// AgainIn is [Again] for a server that sets the pace: a positive delay replaces the back-off.
func AgainIn(last error, delay time.Duration) Verdict {
	return Verdict{again: true, err: last, delay: delay, exact: delay > 0}
}

// Within shortens the back-off to d, so that the next step comes when some time limit ends. It does not shorten
// the delay that the verdict asks for.
func (v Verdict) Within(d time.Duration) Verdict {
	v.limit = d
	return v
}

// Loop runs a step until it is done. The zero Loop is ready to use, and may be shared.
type Loop struct {
	Backoff Backoff

	// Sleep passes the time between two steps; its error ends the loop. Default: [Sleep].
	Sleep func(ctx context.Context, d time.Duration) error

	// OnWait is called before each sleep, with the latest reason.
	OnWait func(last error, d time.Duration)
}

// Run calls step at once, and again for as long as it asks. It has no bound but ctx: see [Bound].
// When ctx ends first, the error is an [*InterruptedError]. No step starts after that.
func (l Loop) Run(ctx context.Context, step func(context.Context) Verdict) error {
	sleep := l.Sleep
	if sleep == nil {
		sleep = Sleep
	}
	delays := l.Backoff.Start()
	var last error
	for ctx.Err() == nil {
		v := step(ctx)
		if Ended(ctx, v.err) {
			// The context cut this step short, so keep the previous reason, unless an inner loop has a newer one.
			if inner, ok := errors.AsType[*InterruptedError](v.err); ok && (inner.Last != nil || last == nil) {
				return v.err
			}
			break
		}
		if !v.again {
			return v.err
		}
		if v.err != nil {
			last = v.err
		}
		d := delays.Next()
		d = min(d, Or(v.limit, d))
		if v.exact || v.delay > d {
			d = v.delay
		}
		if l.OnWait != nil {
			l.OnWait(last, d)
		}
		if err := sleep(ctx, d); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return Interrupted(ctx, last)
}

// Sleep blocks for d, or until ctx ends, and returns ctx's error.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-ctx.Done():
		case <-timer.C:
		}
	}
	return ctx.Err()
}
