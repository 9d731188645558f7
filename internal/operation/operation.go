// Package operation follows one ARM operation until it ends, and then reads the resource to confirm the
// result. Package lro and the deleter are both built on it.
//
// The caller sends the write, and passes its poller with a [Goal] and a way to read the resource:
//
//	err := operation.Follow(ctx, poller, operation.Options{Goal: operation.Gone, Read: get})
//	if operation.KindOf(err) == operation.Failed {
//		// The delete ran and failed. The caller may send it again.
//	}
//
// An attempt has two steps. First it polls (attempt.go). If the polling URL gives no status for too
// long, the resource's state decides instead. Then it reads the resource until the goal holds
// (confirm.go). route.go chooses the URL to poll, result.go interprets each answer, and adapter.go and
// handler.go connect those to azcore's Poller.
//
// This package never sends a write again. The caller decides what to do after a refusal or a failure,
// and [WriteStatus] tells the caller whether ARM may have accepted a write that returned an error.
package operation

import (
	"context"
	"errors"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/wait"
	"github.com/disarm/disarm/provisioning"
)

const (
	// DefaultTimeout bounds an operation where the context has no deadline.
	DefaultTimeout = 2 * time.Hour

	defaultPollGrace    = 2 * time.Minute
	defaultConfirmGrace = 10 * time.Minute
)

// Goal is what must be true of the resource once its operation has ended.
type Goal int

// The goals.
const (
	Ended   Goal = iota // nothing, as for a POST: the resource is never read
	Settled             // it reads as succeeded
	Gone                // it reads as NotFound
)

// Options describe one attempt. A zero field means the default. Hooks run on the caller's goroutine.
type Options struct {
	Goal Goal

	// Read returns the resource in any form that [provisioning.Of] takes. Required unless Goal is Ended.
	Read func(context.Context) (any, error)

	// Backoff spaces the polls that have no Retry-After, the first included, and the confirming reads.
	Backoff wait.Backoff

	// Sleep replaces the sleep before each poll; its error ends the attempt as Unknown. Should it
	// return nil early, a poller from [NewPoller] still waits for its Retry-After, by calling it again.
	Sleep func(ctx context.Context, d time.Duration) error

	// OnEnded is called once, when the operation is known to have succeeded or failed. It is not called
	// if the result stays unknown. After OnEnded, Read is called only to confirm a success. Any reads
	// that check a failure come before OnEnded.
	OnEnded func()

	// OnProgress is called before each sleep between polls.
	OnProgress func(status string, nextPoll time.Duration, token string)

	// PollGrace is how long the status URL may give no status before the resource's state decides. An
	// outage gets five times as long. So does a delete that still runs although the resource is gone.
	// Default: 2 minutes.
	PollGrace time.Duration

	// ConfirmGrace is how long the resource may contradict the operation: still there and not being
	// deleted, or absent or forbidden after a write. Default: 10 minutes.
	ConfirmGrace time.Duration

	// SkipConfirm makes no read after an operation that has itself reported success.
	SkipConfirm bool

	// Deadline is the one that the caller chose, if any. It lets a poll take longer: see [ReadTimeout].
	Deadline time.Time

	// Resumed says that the operation began before this call, which may be one of many short ones.
	Resumed bool

	// These are as in [provisioning.Options].
	FailedGrace time.Duration
	Resting     []provisioning.State
	Consecutive int
	Classify    func(error) errclass.Class
}

// Kind is how an attempt went wrong.
type Kind int

// The kinds.
const (
	Unknown    Kind = iota // could not find out, or the context ended: the operation may still be running
	Failed                 // it ended and failed, or left the resource Failed; Err is ARM's cause
	StillThere             // a delete is over, and the resource still read as there after ConfirmGrace
)

// Error is the only type of error that an attempt returns. It never classifies as NotFound.
type Error struct {
	Kind  Kind
	State provisioning.State // the last one read
	Token string             // resumes the operation; only where Kind is Unknown
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// KindOf returns the kind of an attempt's error; Unknown for any other.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Unknown
}

// Follow blocks until the poller's operation has ended and the resource agrees. In the ordinary
// case that takes the polls and one read, which follows the last poll at once. No poll comes before
// a Retry-After, that of the first response included.
func Follow[T any](ctx context.Context, poller *runtime.Poller[T], opts Options) error {
	if err := checkPoller(poller); err != nil {
		return err
	}
	ctx, cancel := wait.Bound(ctx, DefaultTimeout)
	defer cancel()
	a := newAttempt(ctx, opts)
	return a.finish(ctx, follow(ctx, a, newAdapter(poller, opts)))
}

// Watch is [Follow] for a request that ARM accepted, but whose operation cannot be polled. why gives the
// reason. The resource's state decides the result.
func Watch(ctx context.Context, why error, opts Options) error {
	ctx, cancel := wait.Bound(ctx, DefaultTimeout)
	defer cancel()
	a := newAttempt(ctx, opts)
	return a.finish(ctx, a.watch(ctx, why))
}

// Confirm is [Follow] for an operation that has reported success.
func Confirm(ctx context.Context, opts Options) error {
	ctx, cancel := wait.Bound(ctx, DefaultTimeout)
	defer cancel()
	a := newAttempt(ctx, opts)
	a.succeeded = true
	return a.finish(ctx, nil)
}

// ConfirmAbsent is [Follow] for a delete that was answered with NotFound. That may be about something else, so it
// is confirmed as a success is.
func ConfirmAbsent(ctx context.Context, opts Options) error {
	ctx, cancel := wait.Bound(ctx, DefaultTimeout)
	defer cancel()
	a := newAttempt(ctx, opts)
	a.confirmed = opts.SkipConfirm
	return a.finish(ctx, nil)
}

// Result is [Follow] for a caller who cannot read the resource, and wants the poller's result. If the
// result's own state is Failed or Canceled, Result returns both the result and an error.
func Result[T any](ctx context.Context, poller *runtime.Poller[T], opts Options) (result T, err error) {
	if err := checkPoller(poller); err != nil {
		return result, err
	}
	ctx, cancel := wait.Bound(ctx, DefaultTimeout)
	defer cancel()
	opts.Goal = Ended
	a, s := newAttempt(ctx, opts), newAdapter(poller, opts)
	if err = follow(ctx, a, s); err == nil {
		err = a.fetch(ctx, func(ctx context.Context) (any, error) {
			var err error
			result, err = s.result(ctx, a.last)
			return result, err
		})
	}
	return result, a.finish(ctx, err)
}

// ID returns the id of the resource that a fresh poller's operation is about, or "".
func ID[T any](poller *runtime.Poller[T]) string {
	if checkPoller(poller) != nil {
		return ""
	}
	return newAdapter(poller, Options{}).route.id()
}

func checkPoller[T any](poller *runtime.Poller[T]) error {
	if poller == nil || isZero(*poller) {
		return &Error{Err: errors.New("the poller is nil or the zero value")}
	}
	return nil
}
