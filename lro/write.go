package lro

import (
	"context"
	"errors"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/operation"
	"github.com/disarm/disarm/internal/wait"
	"github.com/disarm/disarm/provisioning"
)

const (
	// defaultRetryFor is well above the 180 s for which Azure reserves a NIC.
	defaultRetryFor = 10 * time.Minute

	// finalReadTimeout bounds the read that completes an error, which may follow the context's end.
	finalReadTimeout = 2 * time.Second
)

// Put begins a create or an update, and blocks until its operation has ended and get reads the
// resource in a succeeded state. It returns that read. With an error, it returns the last successful read.
//
// It begins again after a refusal or a failure that is Busy, Throttled or Transient, and never
// because a poll failed. begin receives Options.ResumeToken on its first call, and "" after that.
//
// Any error is an [*Error]. If its MayExist is set, record its ID. If the context ends before
// any answer has shown the id, Put calls get once more, for at most 2 s, to learn it.
func Put[P, T any](ctx context.Context, begin func(ctx context.Context, resumeToken string) (*runtime.Poller[P], error),
	get func(context.Context) (T, error), opts *Options,
) (T, error) {
	return run(ctx, operation.Settled, viaPoller(begin), get, opts)
}

// Delete begins a delete, and blocks until its operation has ended and get's error is
// [errclass.NotFound]. Deleting what is absent succeeds.
//
// It begins again as [Put] does, and also after InUse. Any error is an [*Error], as Put's is.
func Delete[P, T any](ctx context.Context, begin func(ctx context.Context, resumeToken string) (*runtime.Poller[P], error),
	get func(context.Context) (T, error), opts *Options,
) error {
	_, err := run(ctx, operation.Gone, viaPoller(begin), get, opts)
	return err
}

// PutFunc is [Put] for an idempotent call that waits by itself, such as go-azure-sdk's
// CreateOrUpdateThenPoll, or one that needs no waiting. There is no resume token.
//
// call must make one write, with the context that it is given, and may read before that. Only the
// error's text distinguishes a refusal from a failed poll, so return or wrap that error unchanged.
func PutFunc[T any](ctx context.Context, call func(context.Context) error, get func(context.Context) (T, error), opts *Options) (T, error) {
	return run(ctx, operation.Settled, viaCall(call), get, opts)
}

// DeleteFunc is [Delete] for a call like that of [PutFunc].
func DeleteFunc[T any](ctx context.Context, call func(context.Context) error, get func(context.Context) (T, error), opts *Options) error {
	_, err := run(ctx, operation.Gone, viaCall(call), get, opts)
	return err
}

// write is one call of an entry point, across its attempts.
type write struct {
	Options
	follow  operation.Options
	failure Error // the error to return if the call fails
}

// A sender makes one attempt. repeatable is true only after a refusal or a failed operation, when it is
// safe to send the write again.
type sender func(ctx context.Context, w *write) (repeatable bool, err error)

func run[T any](ctx context.Context, goal operation.Goal, send sender, get func(context.Context) (T, error), opts *Options) (resource T, err error) {
	w := &write{Options: opts.orDefault()}
	w.failure.ID = w.ID
	if ctx == nil || send == nil || get == nil {
		w.failure.Err = errors.New("the context and the two functions must not be nil")
		return resource, &w.failure
	}
	ctx, cancel := w.bound(ctx)
	defer cancel()

	w.follow = w.attempt()
	w.follow.Goal = goal
	w.follow.Read = func(ctx context.Context) (any, error) {
		read, err := get(ctx)
		if err == nil {
			resource = read
		}
		return read, err
	}
	// A token stands for a write that was accepted, even if this call ends before it can begin.
	w.failure.ResumeToken, w.failure.MayExist = w.ResumeToken, w.ResumeToken != ""

	if err := w.sendWithRetries(ctx, send); err != nil {
		w.failure.Err = errtext.Redact(err)
		w.completeError(ctx)
		return resource, &w.failure
	}
	return resource, nil
}

func (w *write) sendWithRetries(ctx context.Context, send sender) error {
	refused := wait.Patience{Limit: w.RetryFor}
	if w.RetryFor == 0 {
		refused.Limit = defaultRetryFor
	}
	// Each retry is a write, so retries back off faster than polls do.
	backoff := wait.Backoff{Initial: w.Interval, Max: w.MaxInterval}
	loop := wait.Loop{Backoff: backoff, OnWait: func(_ error, d time.Duration) { w.progress("Retrying", d, "") }}
	return loop.Run(ctx, func(ctx context.Context) wait.Verdict {
		repeatable, err := send(ctx, w)
		w.failure.recordAttempt(err)
		if err == nil || !repeatable {
			return wait.Done(err)
		}
		info := wait.Classify(err, w.Classify)
		temporary := info.Class.Retryable() || info.Class == errclass.InUse && w.follow.Goal == operation.Gone
		if !temporary || refused.Spent() {
			return wait.Done(err)
		}
		if info.RetryAfter >= refused.Limit {
			refused.Reset() // a wait that ARM asks for must not use up all the time for trying
		}
		return wait.Again(err, info.RetryAfter)
	})
}

func viaPoller[P any](begin func(context.Context, string) (*runtime.Poller[P], error)) sender {
	if begin == nil {
		return nil
	}
	return func(ctx context.Context, w *write) (bool, error) {
		token := w.ResumeToken
		w.ResumeToken, w.follow.Resumed = "", token != ""

		var recorder operation.ResponseRecorder
		poller, err := begin(recorder.Context(ctx, operation.TryTimeout), token)
		w.failure.setIDIfEmpty(recorder.ID(nil, err))
		if err != nil {
			if !wait.Ended(ctx, err) {
				w.failure.ResumeToken = "" // a token that cannot be resumed would fail every later call
			}
			return w.withoutPoller(ctx, recorder.WriteStatus(ctx, err), err)
		}
		w.failure.MayExist = true
		w.failure.setIDIfEmpty(operation.ID(poller))
		return outcome(operation.Follow(ctx, poller, w.follow))
	}
}

func viaCall(call func(context.Context) error) sender {
	if call == nil {
		return nil
	}
	return func(ctx context.Context, w *write) (bool, error) {
		w.failure.ResumeToken = ""
		var recorder operation.CallRecorder
		if err := call(recorder.Context(ctx)); err != nil {
			return w.withoutPoller(ctx, recorder.WriteStatus(err), err)
		}
		return w.withoutPoller(ctx, operation.Finished, nil)
	}
}

// withoutPoller continues after a call that gave no poller. err is the call's error, and may be nil.
func (w *write) withoutPoller(ctx context.Context, status operation.WriteStatus, err error) (bool, error) {
	w.failure.MayExist = w.failure.MayExist || status != operation.Refused
	absent := wait.Classify(err, w.Classify).Class == errclass.NotFound
	switch {
	case status == operation.Accepted:
		return false, operation.Watch(ctx, err, w.follow)
	case status == operation.Finished, absent && w.follow.Goal == operation.Gone:
		// A delete's 404 may be about something else, so it needs the read as much as a 200 does.
		return false, operation.Confirm(ctx, w.follow)
	case w.failure.MayExist:
		return true, errtext.NotAbsence(err, errclass.Failed)
	}
	return true, err
}

func outcome(err error) (repeatable bool, _ error) {
	return operation.KindOf(err) == operation.Failed, err
}

// completeError reads the resource once, to add its id or state to the error. It does so only if the
// write may have left a resource behind.
func (w *write) completeError(ctx context.Context) {
	e := &w.failure
	needsState := e.State == "" && ctx.Err() == nil && w.follow.Goal == operation.Settled
	incomplete := e.ID == "" || needsState
	if !e.MayExist || !incomplete {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finalReadTimeout)
	defer cancel()

	// The request times out before the context does, because only that error names its URL.
	var recorder operation.ResponseRecorder
	read, err := w.follow.Read(recorder.Context(ctx, finalReadTimeout*3/4))
	e.setIDIfEmpty(recorder.ID(read, err))
	if err == nil {
		e.State = provisioning.Of(read)
	}
}
