package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/disarm/disarm/deleter/internal/hook"
	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/wait"
)

// existsGrace is how long Exists may contradict a delete, before that counts as a failed attempt.
const existsGrace = 3 * time.Minute

var errStillExists = errclass.WithClass(errors.New("its delete succeeded, but Exists still finds it"), errclass.Failed)

// callDelete is one attempt with the caller's own Delete.
func (w *worker) callDelete(ctx context.Context) error {
	n := w.job.node
	w.record(w.approved...) // there is no telling how far the func will get
	err := hook.Recover("Delete", func() error { return n.Delete(ctx) })
	if err == nil {
		w.markAccepted(n)
		return w.confirmWithExists(ctx)
	}
	if wait.Classify(err, w.env.Hooks.Classify).Class != errclass.NotFound {
		return err
	}
	return w.checkNotFound(ctx, err)
}

// checkNotFound returns nil if the NotFound of a caller's func is about the resource itself.
func (w *worker) checkNotFound(ctx context.Context, err error) error {
	// The func may have made several requests, so its NotFound may be about another resource.
	switch exists, checkErr := w.askExists(ctx); {
	case checkErr != nil:
		return errclass.WithClass(fmt.Errorf("%w; cannot tell whether that is about this resource: %w", err, checkErr), errclass.Classify(checkErr).Class)
	case exists:
		return errclass.WithClass(fmt.Errorf("%w; yet it exists", err), errclass.Failed)
	}
	return nil
}

var errAroundLeftIt = errclass.WithClass(errors.New("the caller's Around returned nil, but the resource still exists"), errclass.Failed)

// withAround wraps an attempt at the built-in delete in the caller's Around.
func (w *worker) withAround(builtIn attempt) attempt {
	if !w.env.Hooks.HasAround() {
		return builtIn
	}
	n := w.job.node
	return func(ctx context.Context) error {
		confirmed := false
		err := w.env.Hooks.Around(ctx, *n.Resource, func(callersCtx context.Context) error {
			err := builtIn(ratelimit.CopyBeforeWrite(callersCtx, ctx)) // the caller's context need not derive from ctx
			confirmed = err == nil
			return err
		})
		switch {
		case wait.Classify(err, w.env.Hooks.Classify).Class == errclass.NotFound:
			return w.checkNotFound(ctx, err)
		case err != nil, confirmed:
			return err
		}
		// Around has removed the resource in a way of its own, or has swallowed an error.
		w.markAccepted(n)
		return w.confirmGone(ctx, errAroundLeftIt)
	}
}

// askExists asks the caller's Exists or, if there is none, ARM.
func (w *worker) askExists(ctx context.Context) (exists bool, err error) {
	n := w.job.node
	if n.Exists != nil {
		// An error is never a no, since a NotFound from Exists may be about something else too.
		err = hook.Recover("Exists", func() (err error) { exists, err = n.Exists(ctx); return err })
		return exists, errtext.NotAbsence(err, errclass.Unknown)
	}
	if !w.env.Analysis.Reader.CanRead(n.ID) {
		return false, errors.New("it has no Exists, and cannot be read from ARM")
	}
	reading := w.readSelf(ctx)
	if reading.Presence == inventory.Unknown {
		return false, reading.Err
	}
	return reading.Resource != nil && !w.instance.Differs(reading.Facts().Instance), nil
}

// confirmWithExists blocks until the caller's Exists, if there is one, says no.
func (w *worker) confirmWithExists(ctx context.Context) error {
	if w.job.node.Exists == nil {
		return nil
	}
	return w.confirmGone(ctx, errStillExists)
}

// confirmGone blocks until askExists says no. It returns stillExists if that takes too long.
func (w *worker) confirmGone(ctx context.Context, stillExists error) error {
	patience := wait.Patience{Limit: existsGrace}
	loop := wait.Loop{OnWait: func(last error, d time.Duration) {
		w.emitWait(report.Event{Reason: errtext.Brief(last).Error(), Err: errtext.Brief(last), Wait: d})
	}}
	return loop.Run(ctx, func(ctx context.Context) wait.Verdict {
		exists, err := w.askExists(ctx)
		info := errclass.Classify(err)
		if err == nil && exists {
			err = stillExists
		} else if !info.Class.Retryable() {
			return wait.Done(err)
		}
		if patience.Spent() {
			return wait.Done(err)
		}
		return wait.Again(err, info.RetryAfter)
	})
}
