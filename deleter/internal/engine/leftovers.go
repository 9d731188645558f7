package engine

import (
	"context"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/wait"
)

// This file holds the last phase of a run, when every delete has ended. Only then is it known what
// points at nothing, and one listing can serve all resources.

// cascadeTime is how long an owned resource that is being deleted may outlive its owner, before it counts
// as left behind. Any other may do so for [timing.Lag].
const cascadeTime = 5 * time.Minute

// lookForLeftovers checks what the deletes were to take along, and starts a tidy job for each dangling
// resource. No other job may be running.
func (r *Run) lookForLeftovers(ctx context.Context) {
	var deleted []leftover.Deleted
	var beneficiaries []*order.Node // of each of deleted
	var owners []*deletion
	for _, d := range r.ledger.allDeletions() {
		deleted, beneficiaries = append(deleted, d.Deleted), append(beneficiaries, d.beneficiary)
		for _, facts := range d.along.MayLeave {
			if !r.Order.HasOwnDelete(facts.ID) {
				deleted, beneficiaries = append(deleted, leftover.Deleted{ID: facts.ID, Facts: facts}), append(beneficiaries, d.beneficiary)
			}
		}
		if len(d.along.Owned) > 0 {
			owners = append(owners, d)
		}
	}
	store.Parallel(len(owners), func(i int) { r.checkCascade(ctx, owners[i]) })

	gone := leftover.NewGone(deleted)
	var inGroups sync.WaitGroup
	inGroups.Go(func() { r.findRemainsInGroups(ctx) })
	dangling, errs := gone.FindDangling(ctx, r.Store)
	inGroups.Wait()
	for i, err := range errs {
		r.ledger.addFailedRead(beneficiaries[i], "what is left dangling", err)
	}
	for _, w := range gone.FindWatchers(ctx, r.Store, r.Gate.Mentioning, dangling) {
		r.ledger.addLeftover(beneficiaries[w.Of], w.Leftover)
	}
	needed := r.neededDeletes()
	for _, d := range dangling {
		if needed[d.ID.Key()] {
			r.ledger.addLeftover(beneficiaries[d.Of], d.Leftover(", and its delete was not approved"))
			continue
		}
		r.scheduler.spawn(assignment{kind: tidyJob, gone: gone}, new(target.ByID(d.ID, target.Given)), beneficiaries[d.Of])
	}
}

// neededDeletes returns the keys of the resources whose delete a Blocked resource still needs approved.
// A tidy must not remove what Allow has refused to delete.
func (r *Run) neededDeletes() map[string]bool {
	needed := make(map[string]bool)
	for _, result := range r.Progress() {
		for _, action := range result.Needs {
			if action.Kind == api.ActionDelete {
				needed[armid.Key(action.ID)] = true
			}
		}
	}
	return needed
}

// findRemainsInGroups reports the remains that lie in the graph's groups, and that no other result tells of, as
// those of an earlier run. They are never purged, since the graph does not name them.
func (r *Run) findRemainsInGroups(ctx context.Context) {
	var nodes []*order.Node // of each of groups
	var groups []armid.ID
	for _, n := range r.Order.Nodes {
		if !n.ID.IsGroup() || !r.Store.CanRead(n.ID) {
			continue
		}
		if ended := r.scheduler.statusOf(n).outcome(); ended != outcome.Kept && ended != outcome.Interrupted {
			nodes, groups = append(nodes, n), append(groups, n.ID)
		}
	}
	named := r.ledger.accountedFor()
	for i, found := range leftover.FindInGroups(ctx, r.Store, groups) {
		r.ledger.addFailedRead(nodes[i], "the soft-deleted remains in it", found.Err)
		for _, remains := range found.Remains {
			if !named[remains.ID.Key()] && r.Order.Find(remains.ID) == nil {
				r.ledger.addLeftover(nodes[i], remains.Leftover(remains.ID.String(), ""))
			}
		}
	}
}

// checkCascade reports which of the resources that a delete was to take along are really gone.
func (r *Run) checkCascade(ctx context.Context, d *deletion) {
	gone, seen := map[string]bool{d.ID.Key(): true}, make(map[string]bool)
	remains := make(map[string]*leftover.Remains)
	for _, facts := range d.along.MayLeave {
		remains[facts.ID.Key()] = leftover.Expected(facts.ID, facts)
	}
	for _, id := range d.along.Owned { // a group comes before its contents
		if seen[id.Key()] || r.Order.Find(id) != nil {
			continue // it has a result of its own
		}
		seen[id.Key()] = true
		var whyLeft string
		if id.Group().IsZero() || !gone[id.Group().Key()] {
			whyLeft = r.awaitCascade(ctx, id, d.at)
		}
		switch {
		case whyLeft == "":
			gone[id.Key()] = true
			r.ledger.addRemoved(d.beneficiary, id.String())
			if left := remains[id.Key()]; left != nil {
				r.ledger.addLeftover(d.beneficiary, left.Leftover(id.String(), ""))
			}
		case d.failed:
		case r.Store.IsReplaced(d.ID):
			whyLeft += "; it may now belong to the new resource of the same name"
			fallthrough
		default:
			r.ledger.addLeftover(d.beneficiary, api.Leftover{ID: id.String(), Kind: api.LeftoverManaged, Why: whyLeft})
		}
	}
}

// awaitCascade gives an owned resource some time to go, and says why it counts as left behind. It returns ""
// if the resource is gone.
func (r *Run) awaitCascade(ctx context.Context, id armid.ID, ownerGoneAt time.Time) (whyLeft string) {
	for {
		limit := timing.Lag
		switch reading := r.Store.Optional().GetConfirmed(ctx, id, store.ExpectGone); reading.Presence {
		case snapshot.Absent:
			return ""
		case snapshot.Deleting:
			whyLeft, limit = "is deleted with it, which has not finished", cascadeTime
		case snapshot.Unknown:
			whyLeft = "was expected to be deleted with it, and could not be read: " + errtext.Brief(reading.Err).Error()
		default:
			whyLeft = "was expected to be deleted with it, and still exists"
		}
		if time.Since(ownerGoneAt) >= limit || wait.Sleep(ctx, lookAgainAfter(ownerGoneAt)) != nil {
			return whyLeft
		}
	}
}

// tidy is the work of a tidy job. Whatever goes wrong, the resource is only reported as a leftover.
func (w *worker) tidy(ctx context.Context) error {
	id := w.job.node.ID
	if left, why := w.removeDangling(ctx, id); left {
		w.ledger.addLeftover(w.job.beneficiary, leftover.Dangling{ID: id}.Leftover(why))
	}
	return nil
}

func (w *worker) removeDangling(ctx context.Context, id armid.ID) (left bool, why string) {
	switch dangling, err := w.readDangling(ctx, id); {
	case err != nil:
		return true, ", and could not be read again: " + errtext.Brief(err).Error()
	case dangling == nil:
		return false, ""
	}
	if objection := w.Gate.Clear(ctx, blocker.Change{ID: id, Approved: true}).Objection; objection != nil {
		return objection.Situation == situation.Immovable, ", and " + objection.Why
	}
	action := api.Action{Kind: api.ActionTidy, ID: id.String(), For: w.job.beneficiary.Name}
	if !w.askAllow(ctx, action, target.Identity{}) {
		return true, ""
	}

	removed := false
	wr := write{targets: []armid.ID{id}, optional: true, checks: w.actionChecks(*w.job.node.Target, gate.DeleteOther)}
	wr.attempt = func(ctx context.Context, p *permit) error {
		dangling, err := w.readDangling(ctx, id) // Allow may have taken its time
		if dangling == nil {
			return err
		}
		if live, err := w.grantsToLive(ctx, dangling); live || err != nil {
			return err
		}
		return p.observer(w.deleteRequest(armclient.Call{}), func() { removed = true; w.reportActions(action) }).delete(ctx, armclient.Deletion{ID: id})
	}
	if err := w.send(ctx, wr); err != nil {
		return true, ", and could not be removed: " + w.whyFailed(ctx, err)
	}
	if removed {
		w.ledger.addRemoved(w.job.beneficiary, id.String())
	}
	return false, ""
}

// readDangling returns a resource's body if it exists, and still points only at resources that are gone.
func (w *worker) readDangling(ctx context.Context, id armid.ID) (*store.Document, error) {
	reading := w.Store.Get(ctx, id)
	if reading.Presence == snapshot.Unknown {
		return nil, reading.Err
	} else if reading.Presence != snapshot.Present {
		return nil, nil
	}
	targets := w.job.gone.PointedAtBy(reading.Document)
	for _, index := range targets {
		// Someone may have created it again in the meantime.
		switch again := w.Store.Get(ctx, w.job.gone.ID(index)); again.Presence {
		case snapshot.Unknown:
			return nil, again.Err
		case snapshot.Present, snapshot.Deleting:
			return nil, nil
		}
	}
	if len(targets) == 0 {
		return nil, nil
	}
	return reading.Document, nil
}
