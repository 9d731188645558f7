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
// A write that has the resource's current ETag, in If-Match or in its body, may remove such things. A PATCH is checked
// only for the lists that it has. Nothing is sent again until that read works.
//
// For Network's types, machines and scale sets, the resend carries If-Match, unless begin calls policy.WithHTTPHeader.
// After a lost answer, Put may first send the write with an ETag that ARM must refuse, because azcore shows a body only
// together with its answer. The resend then has no If-Match of Put's. The body of a resumed write cannot be seen: see [PutFunc].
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
// Update begins again while the resource keeps changing, and three times after any other Conflict. Otherwise it
// behaves as [Put] does. It writes nothing to a resource that is being deleted. If the resource does not exist, it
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
// A delete whose status never ends succeeds once the resource has been gone for five times PollGrace. One whose
// operation fails with NotFound succeeds if the resource then reads as gone for 15 seconds.
//
// It begins again as [Put] does, and also after any InUse. It cannot read a blocker, so it reports a live one only
// after RetryFor. It lets ARM delete a group's contents. Any error is an [*Error], as Put's is.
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
// get must return the whole resource. A resend can still undo a change that is complete when get first shows it, such
// as a disk that was attached just after the refusal, or the swap of a machine's only NIC. UpdateFunc has no such gap.
//
// go-azure-sdk paces its own polls. It also repeats a 429, a server fault and a dropped connection by itself, with no
// check. It does not report a lost answer, so after a later refusal the resource may exist although MayExist is false.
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
//
// go-azure-sdk follows a delete only by reading the resource. So a delete that is accepted and then fails ends only
// at the deadline.
func DeleteFunc[T any](ctx context.Context, call func(context.Context) error, get func(context.Context) (T, error), opts *Options) error {
	_, err := run(ctx, operation.Gone, viaCall(call), get, opts)
	return err
}
