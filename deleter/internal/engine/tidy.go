package engine

import (
	"context"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errtext"
)

// This file holds the tidy job, which removes one watcher.

// tidying is what a tidy job is to do.
type tidying struct {
	watcher *leftover.Watcher
	gone    *leftover.Gone
	early   bool // what it watches is about to be deleted, and still exists
}

// tidyResult is what has come of a tidy. Zero means that there was nothing to remove after all.
type tidyResult struct {
	sent bool          // ARM has taken the delete, and has not failed it
	left *api.Leftover // set if the watcher is still there
}

func (t *tidying) leave(more string) tidyResult {
	return tidyResult{left: new(t.watcher.Leftover(more))}
}

// startTidy starts a tidy job for the sake of another job.
func (r *Run) startTidy(t *tidying, neededBy *order.Node) *order.Node {
	return r.scheduler.spawn(assignment{kind: tidyJob, tidying: t}, new(target.ByID(t.watcher.ID, target.Given)), neededBy)
}

// tidy is the work of a tidy job. Whatever goes wrong, the resource is only reported as a leftover.
func (w *worker) tidy(ctx context.Context) error {
	t := w.job.tidying
	if result := w.removeWatcher(ctx, t); t.early {
		w.earlyTidies.note(earlyTidy{t, result, w.job.beneficiary})
	} else if result.left != nil {
		w.ledger.addLeftover(w.job.beneficiary, *result.left)
	}
	return nil
}

func (w *worker) removeWatcher(ctx context.Context, t *tidying) (result tidyResult) {
	id, action := t.watcher.ID, w.tidyAction(t)
	switch body, instead, err := w.readWatcher(ctx, t); {
	case err != nil:
		return t.leave(", and could not be read again: " + errtext.Brief(err).Error())
	case body == nil:
		return instead
	}
	if refused, ok := w.approveTidy(ctx, t); !ok {
		return refused
	}

	wr := write{targets: []armid.ID{id}, optional: true, checks: w.actionChecks(gate.Write{Target: *w.job.node.Target, Kind: gate.DeleteOther, ApprovedAs: action.Kind})}
	wr.attempt = func(ctx context.Context, p *permit) error {
		body, instead, err := w.readWatcher(ctx, t) // Allow may have taken its time
		if result.left = instead.left; body == nil {
			return err
		}
		if live, err := w.grantsToLive(ctx, body); live || err != nil {
			return err
		}
		return p.observer(w.deleteRequest(armclient.Call{}), func() { result.sent = true; w.reportActions(action) }).delete(ctx, armclient.Deletion{ID: id})
	}
	if err := w.send(ctx, wr); err != nil {
		failure := t.leave(", and could not be removed: " + w.whyFailed(ctx, err))
		failure.sent = result.sent && !hasFailed(ctx, err)
		return failure
	}
	if result.sent {
		w.ledger.addRemoved(w.job.beneficiary, id.String())
	}
	return result
}

func (w *worker) tidyAction(t *tidying) api.Action {
	return api.Action{Kind: api.ActionTidy, ID: t.watcher.ID.String(), For: w.job.beneficiary.Name}
}

// approveTidy asks the gate, and then Allow. It returns the result of a tidy that one of them refuses.
func (w *worker) approveTidy(ctx context.Context, t *tidying) (refused tidyResult, ok bool) {
	clearance := w.Gate.Clear(ctx, blocker.Change{ID: t.watcher.ID, ApprovedAs: api.ActionTidy})
	switch objection := clearance.Objection; {
	case objection == nil:
		return t.leave(""), w.askAllow(ctx, w.tidyAction(t), target.Identity{})
	case clearance.Kept:
		return tidyResult{left: new(t.watcher.Spared(objection.Why).Leftover(""))}, false
	case objection.Situation == situation.Immovable:
		return t.leave(", and " + objection.Why), false
	}
	return tidyResult{}, false
}

// readWatcher returns the watcher's body if it exists, and still watches nothing that stays. Otherwise it returns
// the result of the tidy instead.
func (w *worker) readWatcher(ctx context.Context, t *tidying) (body *store.Document, instead tidyResult, err error) {
	reading := w.Store.Get(ctx, t.watcher.ID)
	if reading.Presence == snapshot.Unknown {
		return nil, instead, reading.Err
	} else if reading.Presence != snapshot.Present {
		return nil, instead, nil
	}
	switch now := t.gone.Judge(reading.Document); {
	case now == nil:
		return nil, instead, nil
	case now.Fate == leftover.Report:
		return nil, tidyResult{left: new(now.Leftover(""))}, nil
	case !t.early:
		for _, index := range now.Of {
			// Someone may have created it again in the meantime.
			switch again := w.Store.Get(ctx, t.gone.ID(index)); again.Presence {
			case snapshot.Unknown:
				return nil, instead, again.Err
			case snapshot.Present, snapshot.Deleting:
				return nil, instead, nil
			}
		}
	}
	return reading.Document, instead, nil
}
