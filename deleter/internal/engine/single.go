package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/hook"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/operation"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/resend"
	"github.com/disarm/disarm/internal/wait"
)

// Single is the delete of one resource by the caller's own request. deleter.DeleteOptions documents its settings.
// It changes nothing else, so there is nothing to plan or to approve. It reads only after a refusal, and before the
// delete of a group: see single_obstacle.go.
type Single struct {
	Client          *armclient.Client
	Peers           *Peers
	Deletion        armclient.Deletion // Execute adds to its Query
	Contents        bool
	Patience, Grace time.Duration
}

// singleDelete is the state of one [Single]. It is the [armclient.Observer] of its requests.
type singleDelete struct {
	Single
	hooks *hook.Hooks
	peer  *Peer

	patience wait.Patience
	grace    resend.Grace // of the blockers that are alive
	absence  resend.Grace // of the resources that a group lists, and that read as gone

	attempts int
	accepted bool     // ARM has taken a delete, or may have
	obstacle obstacle // of the latest attempt
	unlock   func()   // releases the write lock

	listedAt time.Time // when the group's listing was read, if the delete relies on one
}

// Execute blocks until the resource is gone, or cannot go.
func (s Single) Execute(ctx context.Context, hooks *hook.Hooks) error {
	d := &singleDelete{Single: s, hooks: hooks, peer: s.Peers.joinSingle(s.Deletion.ID)}
	defer d.peer.Leave()
	d.patience.Limit, d.grace.Limit, d.absence.Limit = s.Patience, s.Grace, timing.Lag

	d.emit(api.Event{Kind: api.EventStart})
	err := d.preventCascades(ctx)
	if err == nil {
		loop := wait.Loop{Backoff: wait.Backoff{Initial: 2 * time.Second}, OnWait: func(last error, next time.Duration) {
			d.emit(api.Event{Kind: api.EventWait, Reason: last.Error(), Err: last, Wait: next, BlockedBy: d.obstacle.names()})
		}}
		err = loop.Run(ctx, d.step)
	}
	err = errtext.NotAbsence(errtext.Brief(err), errclass.Failed)
	end := api.Event{Kind: api.EventEnd, Outcome: d.outcome(ctx, err), Err: err}
	if err != nil {
		end.Reason, end.BlockedBy = err.Error(), d.obstacle.names()
	}
	d.emit(end)
	return err
}

func (d *singleDelete) outcome(ctx context.Context, err error) outcome.Outcome {
	blocked := errclass.Is(err, errclass.InUse, errclass.DependencyFailed, errclass.Locked)
	return outcome.Of(outcome.Facts{
		Gone: err == nil, WasAbsent: err == nil && !d.accepted, Blocked: blocked, Failed: err != nil && !blocked, Interrupted: ctx.Err() != nil,
	})
}

// preventCascades adds the catalog's parameters that keep the delete from reaching further, unless the caller has set
// them. It reads the resource only if one of them depends on its body.
func (d *singleDelete) preventCascades(ctx context.Context) error {
	own := slices.Collect(maps.Keys(d.Deletion.Query))
	parameters := slices.DeleteFunc(catalog.DeleteParameters(d.Deletion.ID), func(p catalog.Parameter) bool {
		return p.Occasion != catalog.Always || p.Header || slices.ContainsFunc(own, func(name string) bool { return strings.EqualFold(name, p.Name) })
	})
	var body map[string]any
	if slices.ContainsFunc(parameters, func(p catalog.Parameter) bool { return p.When.At != "" }) {
		resource, err := d.Client.Get(ctx, d.Deletion.ID, d.Deletion.APIVersion)
		if err == nil {
			body = resource.Body
		} else if !errclass.Is(err, errclass.NotFound) {
			return fmt.Errorf("reading it, to choose the parameter %s: %w", parameters[0].Name, err)
		}
	}
	for _, p := range parameters {
		if value := p.ValueFor(body); value != "" {
			d.Deletion.Query.Set(p.Name, value)
		}
	}
	return nil
}

// step makes one attempt, and decides whether there is to be another.
func (d *singleDelete) step(ctx context.Context) wait.Verdict {
	d.peer.stopWaiting(singleJob)
	d.obstacle = obstacle{}
	err := d.attempt(ctx)
	info := wait.Classify(err, nil)
	notEmpty, _ := errors.AsType[*notEmptyError](err)
	switch {
	case err == nil:
		return wait.Done(nil)
	case operation.KindOf(err) == operation.StillThere:
		// Another DELETE could hit a new resource that has taken the name.
		return wait.Done(fmt.Errorf("%w. If its DELETE only resets it, set DeleteOptions.SkipConfirm", err))
	case ranAsOperation(err) && operation.KindOf(err) != operation.Failed, catalog.IsLastingRefusal(d.Deletion.ID, info.Code):
		return wait.Done(err)
	case info.Class == errclass.Locked:
		d.obstacle = d.findLock(ctx, info)
	case !resend.Worthwhile(info, true):
		return wait.Done(err)
	case notEmpty != nil:
		d.obstacle = notEmpty.obstacle()
	default:
		d.obstacle = d.findBlocker(ctx, resend.Blockers(info))
	}
	return d.waitOrEnd(d.obstacle.explain(errtext.Brief(err)), min(info.RetryAfter, ratelimit.MaxPause))
}

func (d *singleDelete) attempt(ctx context.Context) (err error) {
	id := d.Deletion.ID
	if d.unlock, err = d.Client.LockWrites(ctx, id, nil); err != nil {
		return err
	}
	defer d.unlock()
	if id.IsGroup() && !d.Contents {
		ctx = ratelimit.Urgent(ctx) // nothing should queue between the listing and the delete
		if gone, err := d.checkEmpty(ctx); gone || err != nil {
			return err
		}
	}
	d.attempts++
	return d.Client.Delete(ctx, d.Deletion, d)
}

// waitOrEnd decides by the obstacle how much longer a refusal is waited out.
func (d *singleDelete) waitOrEnd(refusal error, retryAfter time.Duration) wait.Verdict {
	if d.obstacle.standing == resend.Going {
		d.patience.Reset()
	}
	left := d.patience.Left()
	switch {
	case d.obstacle.lasting:
		left = 0
	case d.obstacle.standing == resend.Alive:
		left = min(left, d.grace.Left(d.obstacle.id))
	}
	if left <= 0 {
		return wait.Done(refusal)
	}
	d.patience.ResetFor(retryAfter)
	return wait.Again(refusal, retryAfter).Within(left)
}

func (d *singleDelete) emit(e api.Event) {
	e.ID, e.Attempt = d.Deletion.ID.String(), d.attempts
	d.hooks.Emit(e)
}

var errListingIsOld = errclass.WithClass(errors.New("the group's listing was out of date before the DELETE could be sent"), errclass.Busy)

// MaySend stops the DELETE of a group that has waited for its budget so long that the group may no longer be empty.
// The next attempt lists the group again.
func (d *singleDelete) MaySend() error {
	if !d.listedAt.IsZero() && time.Since(d.listedAt) > timing.Fresh {
		return errListingIsOld
	}
	return nil
}

func (d *singleDelete) Accepted() { d.accepted = true }
func (d *singleDelete) Ended()    { d.unlock() }

func (d *singleDelete) Running(status string, next time.Duration) {
	d.emit(api.Event{Kind: api.EventWait, Reason: "the operation is " + status, Wait: next, Status: status})
}
