package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/leftover"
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
		w.notePurged()
		return nil, ""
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
	found, err := w.findRemains(ctx, purges, expected != nil && expected.CanPurge())
	if found != nil && w.resource.facts == nil {
		w.resource.facts = found.Facts() // an earlier run has deleted it, and the remains still show what it held
	}
	switch {
	case err != nil && purges:
		return cmp.Or(expected, leftover.Unknown(n.ID)), "its remains could not be read: " + errtext.Brief(err).Error()
	case found == nil:
		return expected, ""
	case !purges, !found.CanPurge():
		return found, ""
	}
	if err := w.purge(ctx, found, w.notePurged); err != nil {
		return found, "it could not be purged: " + w.whyFailed(ctx, err)
	}
	return nil, ""
}

// findRemains looks once, or for as long as ARM may lag if the remains are needed and are known to be coming.
func (w *worker) findRemains(ctx context.Context, needed, coming bool) (*leftover.Remains, error) {
	s := w.Store.Recent(time.Second) // resources that go together share one listing
	if !needed {
		s = s.Optional()
	}
	for since := time.Now(); ; {
		found, err := leftover.Find(ctx, s, w.job.node.ID, w.resource.facts)
		mayYetShow := needed && coming && time.Since(since) < timing.Lag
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
	wr := write{targets: []armid.ID{remains.ID}, optional: true, checks: w.actionChecks(t, gate.Purge)}
	wr.attempt = func(ctx context.Context, p *permit) error {
		// A namesake from another group may have taken their place, and the purge goes by name.
		if now, err := leftover.Find(ctx, w.Store, remains.ID, t.Facts); now == nil {
			return err
		}
		if err := ignoreAbsence(w.Client.Do(ctx, calls[0], p.observer(onAccepted))); err != nil {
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
