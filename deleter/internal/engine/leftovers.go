package engine

import (
	"context"
	"time"

	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/wait"
)

// This file holds the last phase of a run, when every delete has ended. Only then is it known what
// points at nothing, and one listing can serve all resources.

const (
	// cascadeLag is how long an owned resource may outlive its owner before it counts as left behind.
	cascadeLag = 30 * time.Second
	// cascadeTime is the same for one that is being deleted.
	cascadeTime = 5 * time.Minute
)

// lookForLeftovers checks what the deletes were to take along, and starts a tidy job for each dangling
// resource. No other job may be running.
func (r *Run) lookForLeftovers(ctx context.Context) {
	s := r.scheduler
	deletions := view(s, func() []*deletion { return s.deletions })
	var deleted []leftover.Deleted
	var beneficiaries []*order.Node // of each of deleted
	for _, d := range deletions {
		deleted, beneficiaries = append(deleted, d.Deleted), append(beneficiaries, d.beneficiary)
		for _, facts := range d.mayLeave {
			if !r.env.Analysis.Order.HasOwnDelete(facts.ID) {
				deleted, beneficiaries = append(deleted, leftover.Deleted{ID: facts.ID, Facts: facts}), append(beneficiaries, d.beneficiary)
			}
		}
	}
	inventory.Parallel(len(deletions), func(i int) {
		if len(deletions[i].owned) > 0 {
			more := r.checkCascade(ctx, deletions[i])
			s.update(func() { s.addNotes(deletions[i].beneficiary, more) })
		}
	})
	gone := leftover.NewGone(deleted)
	dangling, _ := gone.FindDangling(ctx, r.env.Analysis.Reader.Optional()) // it serves only the report
	s.update(func() {
		for _, d := range dangling {
			s.add(assignment{kind: tidyJob, gone: gone}, new(target.ByID(d.ID, target.Given)), s.jobs[beneficiaries[d.Of].Job])
		}
	})
}

// checkCascade finds out which of the resources that a delete was to take along are really gone.
func (r *Run) checkCascade(ctx context.Context, d *deletion) (more notes) {
	goneGroups, seen := map[string]bool{d.ID.Key(): true}, make(map[string]bool)
	remains := make(map[string]*leftover.Remains)
	for _, facts := range d.mayLeave {
		remains[facts.ID.Key()] = leftover.Expected(facts.ID, facts)
	}
	for _, id := range d.owned { // a group comes before its contents
		if n := r.env.Analysis.Order.Find(id); seen[id.Key()] || n != nil {
			continue // it has a result of its own
		}
		seen[id.Key()] = true
		reading := inventory.Reading{Presence: inventory.Absent}
		if id.Group().IsZero() || !goneGroups[id.Group().Key()] {
			reading = r.awaitCascade(ctx, id, d.at)
		}
		why := "was expected to be deleted with it, and still exists"
		switch reading.Presence {
		case inventory.Absent:
			more.removed, goneGroups[id.Key()] = append(more.removed, id.String()), true
			if left := remains[id.Key()]; left != nil {
				more.leftovers = append(more.leftovers, left.Leftover(id.String(), ""))
			}
			continue
		case inventory.Deleting:
			why = "is deleted with it, which has not finished"
		case inventory.Unknown:
			why = "was expected to be deleted with it, and could not be read: " + errtext.Brief(reading.Err).Error()
		}
		if d.replaced {
			why += "; it may now belong to the new resource of the same name"
		}
		if !d.failed {
			more.leftovers = append(more.leftovers, report.Leftover{ID: id.String(), Kind: report.Managed, Why: why})
		}
	}
	return more
}

func (r *Run) awaitCascade(ctx context.Context, id armid.ID, ownerGoneAt time.Time) inventory.Reading {
	reader := r.env.Analysis.Reader.Optional()
	for {
		reading := reader.Get(ctx, id)
		if reading.Presence == inventory.Absent {
			reading = reader.ReadAgain(ctx, id, reading.At)
		}
		age := time.Since(ownerGoneAt)
		mayYetGo := age < cascadeLag && reading.Presence != inventory.Absent || age < cascadeTime && reading.Presence == inventory.Deleting
		if !mayYetGo || wait.Sleep(ctx, time.Second+age/4) != nil {
			return reading
		}
	}
}

// tidy is the work of a tidy job. Whatever goes wrong, the resource is only reported as a leftover.
func (w *worker) tidy(ctx context.Context) error {
	id := w.job.node.ID
	if left, why := w.removeDangling(ctx, id); left {
		w.run.AddNotes(notes{leftovers: []report.Leftover{leftover.Dangling{ID: id}.Leftover(why)}})
	}
	return nil
}

func (w *worker) removeDangling(ctx context.Context, id armid.ID) (left bool, why string) {
	switch dangles, err := w.readDangling(ctx, id); {
	case err != nil:
		return true, ", and could not be read again: " + errtext.Brief(err).Error()
	case !dangles:
		return false, ""
	}
	if verdict := w.env.Analysis.Guard.CheckAction(ctx, id, report.Tidy); verdict.Forbids() {
		return verdict.Outcome != report.Absent, ", and Keep protects it"
	}
	action := report.Action{Kind: report.Tidy, ID: id.String(), For: w.job.beneficiary.Name}
	if !w.env.Hooks.AskAllow(ctx, action, refs.Instance{}) {
		return true, ""
	}
	removed := false
	wr := write{targets: []armid.ID{id}, optional: true}
	wr.preconditions = func() []precondition { return []precondition{w.newActionCheck(id, report.Tidy)} }
	wr.attempt = func(ctx context.Context) error {
		if dangles, err := w.readDangling(ctx, id); !dangles {
			return err // Allow may have taken its time
		}
		return w.env.Client.Delete(ctx, armclient.Deletion{ID: id}, w.observer(func() { removed = true; w.record(action) }))
	}
	if err := w.retry(ctx, wr); err != nil {
		return true, ", and could not be removed: " + w.failureOf(ctx, err).Err.Error()
	}
	if removed {
		w.run.AddNotes(notes{removed: []string{id.String()}})
	}
	return false, ""
}

// readDangling reports whether a resource exists, and still points only at resources that are gone.
func (w *worker) readDangling(ctx context.Context, id armid.ID) (dangles bool, err error) {
	reader := w.env.Analysis.Reader
	reading := reader.Get(ctx, id)
	if reading.Presence == inventory.Unknown {
		return false, reading.Err
	} else if reading.Presence != inventory.Present {
		return false, nil
	}
	targets := w.job.gone.PointedAtBy(reading.Resource)
	for _, index := range targets {
		// Someone may have created it again in the meantime.
		switch again := reader.Get(ctx, w.job.gone.ID(index)); again.Presence {
		case inventory.Unknown:
			return false, again.Err
		case inventory.Present, inventory.Deleting:
			return false, nil
		}
	}
	return len(targets) > 0, nil
}
