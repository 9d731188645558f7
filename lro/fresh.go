package lro

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/model"
	"github.com/disarm/disarm/internal/operation"
	"github.com/disarm/disarm/internal/resend"
	"github.com/disarm/disarm/internal/wait"
	"github.com/disarm/disarm/provisioning"
)

// This file holds the two ways in which a fresh read keeps a write from dropping what others have added. Put
// checks its old body against that read, and Update has a new body made from it.

// guarded returns a sender that sends again only what is safe to send.
func guarded(send sender) sender {
	if send == nil {
		return nil
	}
	var guard resend.Guard
	var last attempt // the latest that has failed, other than for the guard's own header
	return func(ctx context.Context, w *write, header http.Header) attempt {
		if last.err != nil && guard.NeedsRead() {
			current, err := w.readForGuard(ctx)
			if err != nil {
				return w.unchecked(last, err)
			}
			if header, err = guard.Check(current); err != nil {
				return attempt{err: fmt.Errorf("%w. Use lro.Update or lro.UpdateFunc, which write from a fresh read. "+
					"The attempt before ended with: %w", err, errtext.Brief(last.err))}
			}
		}
		a := send(ctx, w, header)
		guard.SetsHeaders = a.sent.TakesHeader
		guard.Saw(a.sent.Request)
		if guard.RefusedForHeader(a.refusal) {
			return attempt{err: last.err, again: true}
		}
		if isFirst := last.err == nil; a.again && !guard.HasSeen() && (isFirst || a.mayHaveRun) {
			if current, err := w.readForGuard(ctx); err == nil {
				guard.Assume(current, a.mayHaveRun)
			}
		}
		last = a
		return a
	}
}

// readForGuard reads the resource. One that does not exist has nothing to lose.
func (w *write) readForGuard(ctx context.Context) (resend.Reading, error) {
	_, current, err := readWhole(ctx, w.follow.Read)
	if resend.NothingToRead(err) || wait.Classify(err, w.Classify).Class == errclass.NotFound {
		return resend.Reading{}, nil
	}
	return current, err
}

// unchecked is the attempt that was not made, because the read before it has failed. The class stays the refusal's.
func (w *write) unchecked(last attempt, readErr error) attempt {
	info := wait.Classify(readErr, w.Classify)
	err := fmt.Errorf("%w; it was not sent again, because the resource could not be read to check that nothing would be lost: %w",
		last.err, errtext.Brief(readErr))
	// A 403 may end, because a new role takes minutes to spread.
	mayRecover := info.Class.Retryable() || info.Class == errclass.Denied
	return attempt{err: errclass.WithClass(err, last.refusal.Class), refusal: info, again: mayRecover}
}

// maxOtherConflicts is how often Update begins again after a Conflict that is not about a changed resource. Services
// answer 409 for much that never passes.
const maxOtherConflicts = 3

var (
	errUpdateResumes = errclass.WithClass(errors.New("an update takes no ResumeToken: pass it to Put"), errclass.Invalid)
	errBeingDeleted  = errclass.WithClass(errors.New("the resource is being deleted"), errclass.Busy)
)

// fromFreshRead returns a sender that reads the resource, and then uses the sender that is made from that read.
func fromFreshRead[T any](get func(context.Context) (T, error), senderFor func(current T) sender) sender {
	otherConflicts := 0
	return func(ctx context.Context, w *write, header http.Header) attempt {
		if w.ResumeToken != "" {
			return attempt{err: errUpdateResumes}
		}
		resource, current, err := readWhole(ctx, get)
		w.failure.setIDIfEmpty(operation.IDOfResult(resource, err))
		switch {
		case err != nil:
			return w.withoutRead(err)
		case provisioning.Of(resource).Is(provisioning.Deleting):
			return w.refused(errBeingDeleted) // a write without an ETag could create it again
		case current.ETag != "":
			header = http.Header{"If-Match": {current.ETag}}
		}
		a := senderFor(resource)(ctx, w, header)
		if a.refusal.Class == errclass.Conflict {
			if !errtext.SaysChanged(a.refusal) {
				otherConflicts++
			}
			a.again = otherConflicts <= maxOtherConflicts
		}
		return a
	}
}

// withoutRead is the attempt of an update whose read has failed.
func (w *write) withoutRead(err error) attempt {
	if w.failure.MayExist {
		err = errtext.NotAbsence(err, errclass.Failed)
	}
	info := wait.Classify(err, w.Classify)
	return attempt{err: fmt.Errorf("reading the resource before its update: %w", err), refusal: info, again: info.Class.Retryable()}
}

// readWhole calls get, and also returns the resource as JSON. It prefers ARM's own answer, where azcore shows that,
// because the caller's model may leave members out.
func readWhole[T any](ctx context.Context, get func(context.Context) (T, error)) (resource T, _ resend.Reading, err error) {
	var resp *http.Response
	if resource, err = get(policy.WithCaptureResponse(ctx, &resp)); err != nil {
		return resource, resend.Reading{}, err
	}
	id := model.Text(resource, "id")
	var body map[string]any
	if resp != nil && resp.Body != nil && runtime.UnmarshalAsJSON(resp, &body) == nil {
		// get may have read something else afterwards.
		if answered := model.Text(body, "id"); answered != "" && (id == "" || armid.Key(answered) == armid.Key(id)) {
			return resource, resend.ReadingOf(body, resp.Header), nil
		}
	}
	if body, err = model.Object(resource); body != nil && id != "" {
		body["id"] = id // go-autorest's models leave out what is read-only
	}
	return resource, resend.ReadingOf(body, nil), err
}
