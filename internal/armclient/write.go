package armclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/operation"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/wait"
	"github.com/disarm/disarm/provisioning"
)

// confirmGrace is how long a resource may contradict a write that ended well, before that counts as
// a failed attempt.
const confirmGrace = 3 * time.Minute

// Observer follows one write. Its methods are called on the writer's goroutine.
type Observer interface {
	// MaySend is called when the write has waited for its budget, and is about to leave. An error stops it.
	MaySend() error
	// Accepted says that ARM has taken the write, or may have.
	Accepted()
	// Running says that the operation will next be polled after the given time.
	Running(status string, next time.Duration)
	// Ended says that the operation is over, so that the writer can release [Client.LockWrites].
	Ended()
}

// Watcher wants to know of a delete's end before the next poll shows it. Its methods are called on the writer's goroutine.
type Watcher interface {
	// Awaited reports whether other work could start if a read showed the delete to be done.
	Awaited() bool
	// SeemsGone says that the delete seems done. It is not the confirmation, and may come more than once.
	SeemsGone()
	// Need says how much depends on the last poll and the confirmation, once the delete seems done.
	Need() ratelimit.Need
	// LookInListing looks for the resource in a listing that many deletes share. began is when ARM took the delete.
	// It is asked when there is no budget for a read of each resource.
	LookInListing(ctx context.Context, began time.Time) Sighting
}

// LockWrites blocks until no other write of this client is under way in id's top-level resource,
// since providers refuse or cancel one of two concurrent writes. It calls onWait, which may be nil,
// if it has to wait. The returned function unlocks, and may be called more than once.
func (c *Client) LockWrites(ctx context.Context, id armid.ID, onWait func()) (func(), error) {
	return c.writeLocks.Lock(ctx, id.Root().Key(), onWait)
}

// Deletion describes the delete of one resource.
type Deletion struct {
	ID         armid.ID
	APIVersion string // default: the best one
	Query      url.Values
	Header     http.Header
	// Instead replaces the DELETE, if its Path is set.
	Instead Call
	// IsNamesake may be nil. It reports whether a body that is read after the request is that of another
	// resource which has taken the id. The deleted resource then counts as gone.
	IsNamesake func(*Document) bool
	// Watcher may be nil. With one, the resource is also read between the polls.
	Watcher Watcher
	// SkipConfirm makes no read after an operation that has reported success.
	SkipConfirm bool
	// Deadline, if it is set, replaces the default limit on the time of the DELETE: see [operation.WriteTimeout].
	Deadline time.Time
}

// Delete deletes a resource, and blocks until its operation has ended and it reads as gone.
// Deleting what is absent succeeds, without a call of Accepted.
func (c *Client) Delete(ctx context.Context, d Deletion, o Observer) error {
	id := d.ID
	var resp *http.Response
	var version string
	err := c.atVersion(ctx, id, d.APIVersion, func(v string) (err error) {
		r := request{method: http.MethodDelete, path: id.Path(), query: d.Query.Encode(), header: d.Header}
		if d.Instead.Path != "" {
			if r, _, err = d.Instead.request(); err != nil {
				return err
			}
		}
		version, r.version = v, v
		ctx := ctx
		if !d.Deadline.IsZero() && !c.ownTimeout {
			ctx = policy.WithRetryOptions(ctx, policy.RetryOptions{MaxRetries: -1, TryTimeout: operation.WriteTimeout(d.Deadline)})
		}
		resp, err = c.write(ctx, r, o)
		return err
	})
	if err != nil && !errclass.Is(err, errclass.NotFound) {
		return err
	}
	read := func(ctx context.Context) (*Document, error) {
		r, err := c.get(ctx, id, version)
		if err != nil {
			return nil, err
		}
		if d.IsNamesake != nil && d.IsNamesake(r) {
			return nil, absent(id)
		}
		return r, nil
	}
	opts := operation.Options{
		Goal: operation.Gone, Backoff: wait.Backoff{Prompt: true}, OnEnded: o.Ended,
		Consecutive: catalog.Of(id).ConfirmReads, SkipConfirm: d.SkipConfirm, Deadline: d.Deadline,
		// Package operation applies the caller's classifier itself, and needs ARM's own answer for that.
		Read: func(ctx context.Context) (any, error) { return bodyOf(read(WithClassifier(ctx, nil))) },
	}
	if d.Watcher != nil {
		watch := newWatch(c.limiter, id, read, d.Watcher)
		watch.unpaced = err == nil && resp.Header.Get("Retry-After") == ""
		ctx, opts = ratelimit.Deferrable(ctx, watch.need), watch.addTo(opts)
	}
	if err != nil {
		return operation.ConfirmAbsent(ctx, withDefaults(ctx, opts, o))
	}
	return c.follow(ctx, resp, opts, o)
}

// Edit reads a resource, lets change alter the body, writes it back if change says so, and blocks
// until the resource has settled. Both requests use the same api-version, and the write is
// conditional: it fails as a Conflict where the resource has changed or vanished since the read.
func (c *Client) Edit(ctx context.Context, id armid.ID, change func(*Document) (bool, error), o Observer) error {
	r, err := c.get(ctx, id, "")
	if err != nil {
		return err
	}
	if r.State().Is(provisioning.Deleting) {
		return errclass.WithClass(fmt.Errorf("%s is being deleted", id), errclass.Busy)
	}
	if changed, err := change(r); err != nil || !changed {
		return err
	}
	catalog.PrepareWrite(id, r.Body)
	put := request{method: http.MethodPut, path: id.Path(), version: r.version, body: r.Body, header: http.Header{"If-Match": {cmp.Or(r.etag, "*")}}}
	resp, err := c.write(ctx, put, o)
	if err != nil {
		return err
	}
	return c.follow(ctx, resp, operation.Options{
		Goal: operation.Settled, OnEnded: o.Ended,
		Read: func(ctx context.Context) (any, error) { return bodyOf(c.get(ctx, id, r.version)) },
	}, o)
}

// write sends a request, and tells o unless it is certain that nothing came of it.
func (c *Client) write(ctx context.Context, r request, o Observer) (*http.Response, error) {
	r.maySend = o.MaySend
	resp, err := c.send(ctx, r)
	answer, refused := errors.AsType[*azcore.ResponseError](err)
	switch {
	case refused && answer.StatusCode < http.StatusInternalServerError:
	case errors.Is(err, ratelimit.ErrNotSent), errclass.Is(err, errclass.Unauthenticated):
	case err == nil && r.method == http.MethodDelete && resp.StatusCode == http.StatusNoContent:
	default:
		o.Accepted()
	}
	return resp, err
}

func (c *Client) follow(ctx context.Context, resp *http.Response, opts operation.Options, o Observer) error {
	poller, err := operation.NewPoller[struct{}](resp, c.arm.Pipeline(), operation.PollerOptions{})
	if err != nil {
		return operation.Watch(ctx, err, withDefaults(ctx, opts, o))
	}
	return operation.Follow(ctx, poller, withDefaults(ctx, opts, o))
}

func withDefaults(ctx context.Context, opts operation.Options, o Observer) operation.Options {
	opts.ConfirmGrace, opts.Classify = confirmGrace, classifierOf(ctx)
	opts.OnProgress = func(status string, next time.Duration, _ string) { o.Running(status, next) }
	return opts
}

func bodyOf(r *Document, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return r.Body, nil
}
