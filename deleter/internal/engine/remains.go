package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/wait"
)

// This file deals with the soft-deleted remains of a resource that is gone.

// purges reports whether the caller has asked for a purge of the job's resource.
func (w *worker) purges() bool {
	return w.Purge && w.job.kind == graphJob && w.Gate.Bound.AllowsPurge(w.job.node.ID)
}

func (w *worker) notePurged() { w.ledger.update(w.job.node, func(e *entry) { e.purged = true }) }

// settleRemains purges the resource's remains if the caller asked for that. It returns those that are left.
func (w *worker) settleRemains(ctx context.Context, deleted bool) (left *leftover.Remains, whyNotPurged string) {
	n, purges := w.job.node, w.purges()
	if sentOwnDelete := deleted && n.Delete == nil; purges && sentOwnDelete && leftover.PurgedByDelete(n.ID) {
		return w.confirmPurgeByDelete(ctx)
	}
	if catalog.Of(n.ID).Remains == nil || !w.Store.CanRead(n.ID) {
		return nil, ""
	}
	var expected *leftover.Remains
	if deleted {
		if expected = leftover.Expected(n.ID, w.resource.facts); expected == nil && w.resource.facts != nil && !purges {
			return nil, ""
		}
	}
	found, err := w.findRemains(ctx, purges, expected)
	if found != nil {
		// If an earlier run has deleted it, the remains still show what it held.
		w.resource.facts, w.resource.destroyed = cmp.Or(w.resource.facts, found.Facts()), true
	}
	if expected == nil || purges {
		w.noteRemainsUnread(err)
	}
	switch {
	case err != nil && purges:
		return cmp.Or(expected, leftover.Unknown(n.ID)), "its remains could not be read: " + errtext.Brief(err).Error()
	case found == nil:
		return expected, ""
	case !purges, !found.CanPurge():
		return found, ""
	}
	accepted := false
	if err := w.purge(ctx, found, func() { accepted = true }); err != nil {
		return found, "it could not be purged: " + w.whyFailed(ctx, err)
	}
	if accepted {
		w.notePurged()
	}
	return nil, ""
}

func (w *worker) noteRemainsUnread(err error) {
	w.ledger.addFailedRead(w.job.beneficiary, "the soft-deleted remains of "+w.job.node.Name, err)
}

// confirmPurgeByDelete is settleRemains for a resource whose DELETE was asked to leave none. For a type whose
// remains ARM does not show, it is enough that the resource is gone.
func (w *worker) confirmPurgeByDelete(ctx context.Context) (left *leftover.Remains, whyNotPurged string) {
	for since := time.Now(); ; {
		found, err := leftover.FindForReport(ctx, w.Store, w.job.node.ID, w.resource.facts)
		switch {
		case err != nil:
			w.noteRemainsUnread(err)
			return nil, ""
		case found == nil:
			w.notePurged()
			return nil, ""
		case time.Since(since) >= timing.Lag, wait.Sleep(ctx, lookAgainAfter(since)) != nil:
			return found, "its delete was to purge it, and has not"
		}
	}
}

// findRemains looks for the remains, with as much patience as the answer is worth. expected may be nil.
func (w *worker) findRemains(ctx context.Context, purges bool, expected *leftover.Remains) (*leftover.Remains, error) {
	id, s := w.job.node.ID, w.Store.Recent(time.Second) // resources that go together share one listing
	switch {
	case !purges && expected != nil:
		return leftover.Find(ctx, s.Optional(), id, w.resource.facts) // it would only add the date
	case !purges:
		return leftover.FindForReport(ctx, s, id, w.resource.facts)
	}
	for since := time.Now(); ; {
		found, err := leftover.Find(ctx, s, id, w.resource.facts)
		mayYetShow := expected != nil && expected.CanPurge() && time.Since(since) < timing.Lag
		if found != nil || err != nil || !mayYetShow {
			return found, err
		}
		if err := wait.Sleep(ctx, lookAgainAfter(since)); err != nil {
			return nil, err
		}
	}
}

// lookAgainAfter returns the pause between two reads that wait for ARM to catch up with a change.
func lookAgainAfter(changedAt time.Time) time.Duration { return time.Second + time.Since(changedAt)/4 }

// purge blocks until the remains are gone.
func (w *worker) purge(ctx context.Context, remains *leftover.Remains, onAccepted func()) error {
	calls, err := armclient.CallsFor(catalog.Of(remains.ID).Remains.Purge, remains.ID, remains.Body)
	if err != nil || len(calls) == 0 {
		return cmp.Or(err, errors.New("its remains do not say where they are"))
	}
	w.Store.Forget(remains.ID)
	t := target.ByID(remains.ID, target.Given)
	t.Facts = remains.Facts()
	wr := write{targets: []armid.ID{remains.ID}, optional: true, checks: w.actionChecks(gate.Write{Target: t, Kind: gate.Purge})}
	wr.attempt = func(ctx context.Context, p *permit) error {
		// A namesake from another group may have taken their place, and the purge goes by name.
		if now, err := leftover.Find(ctx, w.Store, remains.ID, t.Facts); now == nil {
			return err
		}
		if err := ignoreAbsence(w.Client.Do(ctx, calls[0], p.observer(requestOf(calls[0], &store.Document{Body: remains.Body}), onAccepted))); err != nil {
			return err
		}
		if now, err := leftover.Find(ctx, w.Store, remains.ID, t.Facts); now == nil {
			return err
		}
		return errclass.WithClass(errors.New("its remains are still there"), errclass.Busy)
	}
	if err = w.send(ctx, wr); err == nil {
		w.ledger.notePurged(remains.ID)
	}
	return err
}
