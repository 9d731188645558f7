// Package lro waits for the long-running operations of Azure Resource Manager (ARM), and checks how they
// really ended.
//
// ARM has two signals, and each can mislead. An operation may report success while the resource is still
// Updating. A resource may be 404 while its delete still runs. So [Put] and [Delete] take two functions,
// one that begins the operation and one that reads the resource, and succeed only when both signals
// agree. With a client of the Azure SDK:
//
//	begin := func(ctx context.Context, token string) (*runtime.Poller[armnetwork.SubnetsClientDeleteResponse], error) {
//		return client.BeginDelete(ctx, "demo", "hub", "web", &armnetwork.SubnetsClientBeginDeleteOptions{ResumeToken: token})
//	}
//	get := func(ctx context.Context) (armnetwork.SubnetsClientGetResponse, error) {
//		return client.Get(ctx, "demo", "hub", "web", nil)
//	}
//	err := lro.Delete(ctx, begin, get, nil)
//
// They also begin again after a temporary refusal. To change a resource that others write too, such as a
// network whose subnets come and go, use [Update]: it makes each attempt from a fresh read. [PutFunc],
// [UpdateFunc] and [DeleteFunc] do the same for clients that poll by themselves. [Wait] is for an action, such
// as a restart, which has no resource to read. [NewPoller] makes a poller from a raw response.
//
// Every wait blocks, runs its callbacks on the caller's goroutine, and gives them a context with a
// deadline. A wait does its own retries. So it replaces an azcore client's retry options for the write
// and for the polls, because a retry inside azcore would hide a lost answer. To retry more, set [Options.Classify].
//
// With no deadline and no Timeout, one request may take 2 minutes. With either, a write may take all the time
// that is left, and a poll a third of it or 2 minutes, whichever is more.
//
// # When an operation cannot be polled
//
// A poll obeys Retry-After, and never goes to another host. The resource's state decides in place of the polls if:
//
//   - there is no polling URL on the write's own host;
//   - the status URL gives no status for PollGrace, or a read has already shown the work in progress;
//   - an outage lasts five times PollGrace;
//   - an Azure SDK poller has mistaken the old state in a 202 for the end;
//   - a later azcore has changed the two private fields of its poller that this package reads by reflection.
//
// An update that fails without leaving a Failed state then looks like a success.
package lro

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/operation"
	"github.com/disarm/disarm/internal/wait"
	"github.com/disarm/disarm/provisioning"
)

// Options tune a wait. Nil, or a zero field, means the default. A wait does not change them, so one
// value may serve many at once.
type Options struct {
	// ID is the resource's id, for the error. Default: taken from begin's request, or else from get's.
	ID string

	// ResumeToken, from an earlier [Error] or [Progress], goes to the first call of begin. [Update] takes none.
	ResumeToken string

	// OnProgress is called before each wait for a poll, or for another begin.
	OnProgress func(Progress)

	// Timeout bounds the whole call where the context has no deadline. Default: 2 hours.
	Timeout time.Duration

	// Interval is the first delay where ARM sends no Retry-After. It then grows by half each time,
	// with jitter, up to MaxInterval. By default it starts at 500 ms and grows more slowly, so that
	// the end is seen at most 15% or 2 s late. The default MaxInterval is 30 s.
	Interval, MaxInterval time.Duration

	// RetryFor is how long a write is retried, counted from its first temporary refusal. Default: 10
	// minutes. Negative: never retry.
	RetryFor time.Duration

	// PollGrace is how long the status URL may be forbidden, missing or unreadable. After that the
	// resource's state decides the result, or Wait gives up. An outage or a refused token gets five
	// times as long. For a resumed operation it is at most a quarter of the time that is left, so that even a short
	// call gets past an expired status URL. Default: 2 minutes.
	PollGrace time.Duration

	// ConfirmGrace is how long the resource may contradict its operation: it is absent or forbidden after a
	// write, or it exists and is not Deleting after a delete. Default: 10 minutes.
	ConfirmGrace time.Duration

	// FailedGrace is how long the resource may read as Failed or Canceled before the wait fails. It does
	// not apply if the operation itself reports failure. Default: none.
	FailedGrace time.Duration

	// Resting names more provisioning states that count as success.
	Resting []provisioning.State

	// Consecutive is how many reads in a row must confirm the end. Default: 1.
	Consecutive int

	// SkipConfirm believes an operation that reports success, and makes no read after it. Put and Update then
	// return the zero T. Use it where the caller reads the resource anyway, or a DELETE only resets it. get is still
	// called before a resend, and where the operation cannot be polled.
	SkipConfirm bool

	// Classify overrides the class of an error, and so whether it is retried or means "gone". Where
	// it returns "", [errclass.Classify] decides. It cannot make a delete wait on a read that is NotFound.
	Classify func(error) errclass.Class
}

// Progress describes an operation that has not ended.
type Progress struct {
	Status      string        // the last that ARM gave, such as "InProgress"; "Retrying" before another begin
	NextPoll    time.Duration // how long until the next request
	ResumeToken string        // "" where there is nothing to resume. It holds signed URLs: do not log it
	Err         error         // the refusal or failure behind a retry; nil before a poll
}

// Error is the type of every error from a wait. [errors.As] and [errclass.Classify] find its cause.
// Where the context ended, [errors.Is] finds the context's error, and the text has ARM's last answer.
// If the write may have been accepted, the error never classifies as NotFound, even after a 404 from a poll or a read.
type Error struct {
	ID    string             // "" if no request or answer showed the id: see Options.ID
	State provisioning.State // the last one read

	// MayExist says that ARM may have accepted this write, in any attempt. Record the ID then, because
	// even a failed create leaves a resource behind. A definite refusal never sets MayExist.
	MayExist bool

	// ResumeToken is set where the operation may still be running, and the poller gave a token.
	ResumeToken string

	Err error
}

// Error never includes the token, or the query of a URL.
func (e *Error) Error() string {
	if e == nil {
		return "<nil>"
	}
	text := "lro: "
	if e.ID != "" {
		text += e.ID + ": "
	}
	if e.State != "" {
		text += fmt.Sprintf("last state %q: ", e.State)
	}
	return text + withoutPrefixes(e.Err)
}

// withoutPrefixes returns the text of a cause that may come from this package too, as when begin calls [NewPoller], or
// the call of a [PutFunc] uses [Wait]. It would otherwise repeat "lro:", the id and the state.
func withoutPrefixes(cause error) string {
	text := fmt.Sprint(cause)
	if inner, ok := errors.AsType[*Error](cause); ok && inner != nil {
		return strings.Replace(text, inner.Error(), withoutPrefixes(inner.Err), 1)
	}
	if _, ok := errors.AsType[*pollerError](cause); ok {
		return strings.Replace(text, "lro: ", "", 1)
	}
	return text
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error {
	if e == nil {
		return nil
	}
	return e.Err
}

// Wait replaces the poller's PollUntilDone. It polls sooner, obeys Retry-After, waits out outages and
// throttling, and tolerates a result that is 404 for a moment. If the result's own state is Failed or
// Canceled, Wait returns both the result and an error.
//
// Wait cannot read the resource. If polling stays impossible, it returns an [*Error] that has the resume
// token, but it waits out an outage until the deadline. For a write or a delete, prefer [Put] and [Delete]. For example,
// if a DELETE's Location is the resource itself, Wait takes a 200 from it as the end, as the protocol says.
func Wait[T any](ctx context.Context, poller *runtime.Poller[T], opts *Options) (T, error) {
	o := opts.orDefault()
	if ctx == nil || poller == nil {
		var zero T
		return zero, &Error{ID: o.ID, Err: errors.New("the context and the poller must not be nil")}
	}
	follow := o.followOptions(ctx)
	ctx, cancel := o.bound(ctx)
	defer cancel()

	failure := &Error{ID: o.ID, MayExist: true}
	failure.setIDIfEmpty(operation.ID(poller))
	result, err := operation.Result(ctx, poller, follow)
	if err != nil {
		failure.recordAttempt(err)
		failure.Err = err
		return result, failure
	}
	return result, nil
}

func (e *Error) setIDIfEmpty(id string) {
	if e.ID == "" {
		e.ID = id
	}
}

// recordAttempt copies the resume token and the last state from an attempt's error.
func (e *Error) recordAttempt(err error) {
	if attempt, ok := errors.AsType[*operation.Error](err); ok {
		e.ResumeToken = attempt.Token
		if attempt.State != "" {
			e.State = attempt.State
		}
	}
}

func (o *Options) orDefault() Options {
	if o == nil {
		return Options{}
	}
	return *o
}

func (o *Options) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return wait.Bound(ctx, wait.Or(o.Timeout, operation.DefaultTimeout))
}

// followOptions takes the caller's own context, to tell the caller's deadline from the default one.
func (o *Options) followOptions(ctx context.Context) operation.Options {
	deadline, chosen := ctx.Deadline()
	if !chosen && o.Timeout > 0 {
		deadline = time.Now().Add(o.Timeout)
	}
	return operation.Options{
		Backoff:   wait.Backoff{Initial: o.Interval, Max: o.MaxInterval, Prompt: true},
		PollGrace: o.PollGrace, ConfirmGrace: o.ConfirmGrace, FailedGrace: o.FailedGrace,
		Resting: o.Resting, Consecutive: o.Consecutive, Classify: o.Classify,
		SkipConfirm: o.SkipConfirm, Deadline: deadline,
		OnProgress: func(status string, next time.Duration, token string) {
			o.progress(Progress{Status: status, NextPoll: next, ResumeToken: token})
		},
	}
}

func (o *Options) progress(p Progress) {
	if o.OnProgress != nil {
		o.OnProgress(p)
	}
}
