package engine

import (
	"context"
	"errors"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/ratelimit"
)

// observer is the [armclient.Observer] of one request.
type observer struct {
	*permit
	request    *request
	onAccepted func()
}

func (p *permit) observer(r *request, onAccepted func()) observer { return observer{p, r, onAccepted} }

func (o observer) MaySend() error { return o.maySend(o.request) }
func (o observer) Ended()         { o.lock.operationEnded() }

func (o observer) Accepted() {
	o.onAccepted()
	o.worker.freeSlot()
}

func (o observer) Running(status string, next time.Duration) {
	o.worker.emitWait(api.Event{Reason: "the operation is " + status, Wait: next, Status: status})
}

var errWentWithGroup = errors.New("the delete of its group has confirmed that it is gone")

// delete sends a delete, and watches it so that those who wait for it can start early.
func (o observer) delete(ctx context.Context, d armclient.Deletion) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	d.Watcher = watcher{o.worker, d.ID, func() { cancel(errWentWithGroup) }}
	if err := o.worker.Client.Delete(ctx, d, o); !errors.Is(context.Cause(ctx), errWentWithGroup) {
		return err
	}
	return nil
}

// watcher is the [armclient.Watcher] of the delete of a job's resource.
type watcher struct {
	*worker
	id            armid.ID
	stopFollowing func()
}

func (w watcher) Awaited() bool { return w.scheduler.isAwaited(w.job) }

func (w watcher) SeemsGone() {
	w.Store.NoteDeparture(w.id)
	if w.groupMayConfirm() {
		w.scheduler.endWithGroup(w.job, w.stopFollowing)
	}
	w.scheduler.seemsGone(w.job)
}

func (w watcher) Need() ratelimit.Need {
	switch {
	case w.scheduler.holdsUp(w.job):
		return ratelimit.Pressing
	case w.Store.Identity(w.id) == target.Identity{}:
		return ratelimit.Pressing // only a prompt confirmation can tell the resource from a namesake that comes later
	case w.groupMayConfirm() && w.isExpectedToGo(w.job.node.Parent):
		return ratelimit.Avoidable
	}
	return ratelimit.Deferred
}

func (w watcher) LookInListing(ctx context.Context, began time.Time) armclient.Sighting {
	return w.Store.LookInListing(ctx, w.id, began)
}
