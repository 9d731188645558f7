package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/wait"
)

// This file holds what a worker does once its resource is gone: it notes what went, and deals with
// soft-deleted remains.

// remainsLag is how long remains may take to show after the delete.
const remainsLag = 30 * time.Second

func (w *worker) afterDelete(ctx context.Context) {
	n, accepted := w.job.node, w.run.State(w.job.node).accepted
	if n.ID.IsZero() {
		return
	}
	d := deletion{Deleted: leftover.Deleted{ID: n.ID, Facts: w.facts}, beneficiary: w.job.beneficiary, at: time.Now()}
	d.replaced = w.run.State(n).replaced
	var more notes
	if accepted {
		d.owned, d.mayLeave, d.Extensions = w.mayHaveGone, slices.Concat(w.mayLeave, w.unexpectedFacts), w.extensions
		if w.job.kind == adoptedJob && w.job.approval != (report.Action{}) {
			more.removed = append(more.removed, n.Name)
		}
	}
	remains, whyNotPurged := w.settleRemains(ctx, accepted)
	if d.remains = remains; remains != nil {
		more.leftovers = append(more.leftovers, remains.Leftover(n.Name, whyNotPurged))
		if d.Facts == nil && remains.Body != nil {
			d.Facts = remains.Facts()
		}
	}
	w.run.AddNotes(more)
	wentEarlier := remains != nil || n.Owner != nil && !n.Missing
	if accepted || wentEarlier && !d.replaced {
		w.run.AddDeletion(d)
	}
}

// purges reports whether the caller has asked for a purge of the job's resource.
func (w *worker) purges() bool {
	return w.env.Config.Purge && w.job.kind == graphJob && w.env.Analysis.Guard.ShowsPurge(w.job.node.ID)
}

// settleRemains purges the resource's remains if the caller asked for that. It returns those that are left.
func (w *worker) settleRemains(ctx context.Context, deleted bool) (left *leftover.Remains, whyNotPurged string) {
	n := w.job.node
	purges := w.purges()
	purgedByDelete := purges && deleted && n.Delete == nil && leftover.PurgedByDelete(n.ID)
	if purgedByDelete {
		w.run.AddNotes(notes{purged: true})
	}
	if catalog.Of(n.ID).Remains == nil || purgedByDelete || !w.env.Analysis.Reader.CanRead(n.ID) {
		return nil, ""
	}
	var expected *leftover.Remains
	if deleted {
		if expected = leftover.Expected(n.ID, w.facts); expected == nil && w.facts != nil && !purges {
			return nil, ""
		}
	}
	found, err := w.findRemains(ctx, purges, expected != nil && expected.CanPurge())
	switch {
	case err != nil && purges:
		return cmp.Or(expected, leftover.Unknown(n.ID)), "its remains could not be read: " + errtext.Brief(err).Error()
	case found == nil:
		return expected, ""
	case !purges, !found.CanPurge():
		return found, ""
	}
	if err := w.purge(ctx, found, func() { w.run.AddNotes(notes{purged: true}) }); err != nil {
		return found, "it could not be purged: " + w.failureOf(ctx, err).Err.Error()
	}
	return nil, ""
}

// findRemains looks once, or for a while if the remains are needed and are known to be coming.
func (w *worker) findRemains(ctx context.Context, needed, coming bool) (*leftover.Remains, error) {
	reader, facts := w.env.Analysis.Reader.Recent(time.Second), w.facts
	if !needed {
		reader = reader.Optional()
	}
	for since := time.Now(); ; {
		found, err := leftover.Find(ctx, reader, w.job.node.ID, facts)
		if found != nil || err != nil || !needed || !coming || time.Since(since) > remainsLag {
			return found, err
		}
		if err := wait.Sleep(ctx, 3*time.Second); err != nil {
			return nil, err
		}
	}
}

// purge blocks until the remains are gone.
func (w *worker) purge(ctx context.Context, remains *leftover.Remains, onAccepted func()) error {
	calls, err := armclient.CallsFor(catalog.Of(remains.ID).Remains.Purge, remains.ID, remains.Body)
	if err != nil || len(calls) == 0 {
		return cmp.Or(err, errors.New("its remains do not say where they are"))
	}
	reader := w.env.Analysis.Reader
	reader.Forget(remains.ID)
	check := func() []precondition {
		return []precondition{actionCheck{w.env.Analysis.Guard.NewPurgeCheck(remains.Facts())}}
	}
	err = w.retry(ctx, write{targets: []armid.ID{remains.ID}, optional: true, preconditions: check, attempt: func(ctx context.Context) error {
		// A namesake from another group may have taken their place, and the purge goes by name.
		if now, err := leftover.Find(ctx, reader, remains.ID, remains.Facts()); now == nil {
			return err
		}
		if err := ignoreAbsence(w.env.Client.Do(ctx, calls[0], w.observer(onAccepted))); err != nil {
			return err
		}
		if now, err := leftover.Find(ctx, reader, remains.ID, remains.Facts()); now == nil {
			return err
		}
		return errclass.WithClass(errors.New("its remains are still there"), errclass.Busy)
	}})
	if err == nil {
		w.run.MarkPurged(remains.ID)
	}
	return err
}
