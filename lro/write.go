package lro

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/internal/operation"
)

// Put begins a create or an update, and blocks until its operation has ended and get reads the
// resource in a succeeded state. It returns that read. With an error, it returns the last successful read.
//
// It begins again after a refusal or a failure that is Busy, Throttled or Transient, or that blames another
// resource which may be about to let go. It never does so because a poll failed. begin receives
// Options.ResumeToken on its first call, and "" after that.
//
// Before it begins again it reads the resource. If that has an inline child, a disk or a NIC which the refused
// body lacks, ARM would remove it. Put then returns an error of the class Conflict: use [Update] for such a resource.
//
// Any error is an [*Error]. If its MayExist is set, record its ID. If the context ends before
// any answer has shown the id, Put calls get once more, for at most 2 s, to learn it.
func Put[P, T any](ctx context.Context, begin func(ctx context.Context, resumeToken string) (*runtime.Poller[P], error),
	get func(context.Context) (T, error), opts *Options,
) (T, error) {
	return run(ctx, operation.Settled, guarded(viaPoller(begin)), get, opts)
}

// Update changes a resource that exists. Each attempt reads it afresh, and begin makes the write from that read,
// so the write keeps what others have added. begin may change current. It may also get a read that already has the
// change, after an answer was lost.
//
// The write carries If-Match where the read has an ETag. A client that is not azcore's must set that itself. So
// must a begin that calls policy.WithHTTPHeader, which replaces it: set your other headers on ctx instead.
//
// Update begins again after a Conflict, and otherwise behaves as [Put] does. If the resource does not exist, it
// writes nothing, and the error classifies as NotFound.
func Update[P, T any](ctx context.Context, get func(context.Context) (T, error),
	begin func(ctx context.Context, current T) (*runtime.Poller[P], error), opts *Options,
) (T, error) {
	if begin == nil {
		return run(ctx, operation.Settled, nil, get, opts)
	}
	return run(ctx, operation.Settled, fromFreshRead(get, func(current T) sender {
		return viaPoller(func(ctx context.Context, _ string) (*runtime.Poller[P], error) { return begin(ctx, current) })
	}), get, opts)
}

// Delete begins a delete, and blocks until its operation has ended and get's error is
// NotFound. Deleting what is absent succeeds. If the operation has reported success, a read that is
// forbidden counts as gone too, because the caller's role may have been on the resource.
//
// It begins again as [Put] does, and also after any InUse. Any error is an [*Error], as Put's is.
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
//
// The body of a client that is not azcore's cannot be seen. PutFunc then returns a Conflict, instead of calling
// again, if the resource has inline children, or a disk or NIC that may be new. Use [UpdateFunc] for such a resource.
func PutFunc[T any](ctx context.Context, call func(context.Context) error, get func(context.Context) (T, error), opts *Options) (T, error) {
	return run(ctx, operation.Settled, guarded(viaCall(call)), get, opts)
}

// UpdateFunc is [Update] for a call like that of [PutFunc].
func UpdateFunc[T any](ctx context.Context, get func(context.Context) (T, error),
	call func(ctx context.Context, current T) error, opts *Options,
) (T, error) {
	if call == nil {
		return run(ctx, operation.Settled, nil, get, opts)
	}
	return run(ctx, operation.Settled, fromFreshRead(get, func(current T) sender {
		return viaCall(func(ctx context.Context) error { return call(ctx, current) })
	}), get, opts)
}

// DeleteFunc is [Delete] for a call like that of [PutFunc].
func DeleteFunc[T any](ctx context.Context, call func(context.Context) error, get func(context.Context) (T, error), opts *Options) error {
	_, err := run(ctx, operation.Gone, viaCall(call), get, opts)
	return err
}
