package lro

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/operation"
	"github.com/disarm/disarm/internal/resend"
	"github.com/disarm/disarm/internal/wait"
	"github.com/disarm/disarm/provisioning"
)

// This file holds the loop that all writes share, and the two ways to make one attempt.

// finalReadTimeout bounds the read that completes an error, which may follow the context's end.
const finalReadTimeout = 2 * time.Second

// write is one call of an entry point, across its attempts.
type write struct {
	Options
	follow  operation.Options
	failure Error // the error to return if the call fails
}

// A sender makes one attempt. It adds header, which may be nil, to the write.
type sender func(ctx context.Context, w *write, header http.Header) attempt

// attempt is how one attempt has ended.
type attempt struct {
	err error
	// refusal is set only after a refusal or a failed operation, when the write is no longer running.
	refusal errclass.Info
	again   bool // another attempt is worthwhile

	sent       operation.Sent
	mayHaveRun bool // ARM may have accepted the write
}

func run[T any](ctx context.Context, goal operation.Goal, send sender, get func(context.Context) (T, error), opts *Options) (resource T, err error) {
	w := &write{Options: opts.orDefault()}
	w.failure.ID = w.ID
	if ctx == nil || send == nil || get == nil {
		w.failure.Err = errors.New("the context and the two functions must not be nil")
		return resource, &w.failure
	}
	w.follow = w.followOptions(ctx)
	ctx, cancel := w.bound(ctx)
	defer cancel()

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
	if w.SkipConfirm {
		return *new(T), nil // any read is from before the write's end
	}
	return resource, nil
}

func (w *write) sendWithRetries(ctx context.Context, send sender) error {
	refused := wait.Patience{Limit: cmp.Or(w.RetryFor, resend.DefaultPatience)}
	loop := wait.Loop{
		// Each retry is a write, so retries back off faster than polls do.
		Backoff: wait.Backoff{Initial: w.Interval, Max: w.MaxInterval},
		OnWait: func(last error, d time.Duration) {
			w.progress(Progress{Status: "Retrying", NextPoll: d, Err: errtext.Brief(last)})
		},
	}
	return loop.Run(ctx, func(ctx context.Context) wait.Verdict {
		a := send(ctx, w, nil)
		w.failure.recordAttempt(a.err)
		if !a.again || refused.Spent() {
			return wait.Done(a.err)
		}
		refused.ResetFor(a.refusal.RetryAfter)
		return wait.Again(a.err, a.refusal.RetryAfter)
	})
}

func viaPoller[P any](begin func(context.Context, string) (*runtime.Poller[P], error)) sender {
	if begin == nil {
		return nil
	}
	return func(ctx context.Context, w *write, header http.Header) (a attempt) {
		token := w.ResumeToken
		w.ResumeToken, w.follow.Resumed = "", token != ""

		var recorder operation.ResponseRecorder
		poller, err := begin(recorder.Context(resend.WithOwnRetries(ctx), operation.WriteTimeout(w.follow.Deadline), header), token)
		w.failure.setIDIfEmpty(recorder.ID(nil, err))
		if err == nil {
			w.failure.setIDIfEmpty(operation.ID(poller))
			a = w.followed(operation.Follow(ctx, poller, w.follow))
		} else {
			if !wait.Ended(ctx, err) {
				w.failure.ResumeToken = "" // a token that cannot be resumed would fail every later call
			}
			a = w.withoutPoller(ctx, recorder.WriteStatus(ctx, err), err)
		}
		a.sent = recorder.Sent()
		return a
	}
}

func viaCall(call func(context.Context) error) sender {
	if call == nil {
		return nil
	}
	return func(ctx context.Context, w *write, header http.Header) attempt {
		w.failure.ResumeToken = ""
		var recorder operation.CallRecorder
		status, err := operation.Finished, call(recorder.Context(resend.WithOwnRetries(ctx), operation.WriteTimeout(w.follow.Deadline), header))
		if err != nil {
			status = recorder.WriteStatus(err)
		}
		a := w.withoutPoller(ctx, status, err)
		a.sent = recorder.Sent()
		return a
	}
}

// withoutPoller continues after a call that gave no poller. err is the call's error, and may be nil.
func (w *write) withoutPoller(ctx context.Context, status operation.WriteStatus, err error) (a attempt) {
	w.failure.MayExist = w.failure.MayExist || status != operation.Refused
	switch {
	case status == operation.Accepted:
		a.err = operation.Watch(ctx, err, w.follow)
	case status == operation.Finished:
		a.err = operation.Confirm(ctx, w.follow)
	case w.follow.Goal == operation.Gone && resend.Classify(err, w.Classify, true).Class == errclass.NotFound:
		a.err = operation.ConfirmAbsent(ctx, w.follow)
	case w.failure.MayExist:
		a = w.refused(errtext.NotAbsence(err, errclass.Failed))
	default:
		a = w.refused(err)
	}
	a.mayHaveRun = status != operation.Refused
	return a
}

// followed takes the result of following an operation.
func (w *write) followed(err error) attempt {
	a := attempt{err: err}
	if operation.KindOf(err) == operation.Failed {
		a = w.refused(err)
	}
	w.failure.MayExist, a.mayHaveRun = true, true
	return a
}

func (w *write) refused(err error) attempt {
	info := wait.Classify(err, w.Classify)
	return attempt{err: err, refusal: info, again: resend.Worthwhile(info, w.follow.Goal == operation.Gone)}
}

// completeError reads the resource once, to add its id or state to the error. It does so only if the
// write may have left a resource behind.
func (w *write) completeError(ctx context.Context) {
	e := &w.failure
	needsState := e.State == "" && ctx.Err() == nil && w.follow.Goal == operation.Settled && !w.SkipConfirm
	incomplete := e.ID == "" || needsState
	if !e.MayExist || !incomplete {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finalReadTimeout)
	defer cancel()

	// The request times out before the context does, because only that error names its URL.
	var recorder operation.ResponseRecorder
	read, err := w.follow.Read(recorder.Context(ctx, finalReadTimeout*3/4, nil))
	e.setIDIfEmpty(recorder.ID(read, err))
	if err == nil {
		e.State = provisioning.Of(read)
	}
}
