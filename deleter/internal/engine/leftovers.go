package engine

import (
	"context"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/wait"
)

// This file holds the last phase of a run, when every delete has ended. Only then is it known what
// points at nothing, and one listing can serve all resources.

// cascadeTime is how long an owned resource that is being deleted may outlive its owner, before it counts
// as left behind. Any other may do so for [timing.Lag].
const cascadeTime = 5 * time.Minute

// lookForLeftovers checks what the deletes were to take along, and gives each watcher its fate: a tidy job, or a place
// in the report. No other job may be running.
func (r *Run) lookForLeftovers(ctx context.Context) {
	if r.Client == nil {
		return // only ARM could show any
	}
	deleted, beneficiaries := r.allDeleted(ctx)
	gone := leftover.NewGone(deleted)
	r.reportNeedlessTidies(gone)
	named := r.ledger.accountedFor()

	var inGroups sync.WaitGroup
	inGroups.Go(func() { r.findRemainsInGroups(ctx) })
	watchers, errs := gone.FindWatchers(ctx, r.Store, r.Gate)
	inGroups.Wait()
	for i, err := range errs {
		r.ledger.addFailedRead(beneficiaries[i], "what is left dangling", err)
	}
	if len(watchers) == 0 {
		return
	}
	needed := r.neededDeletes()
	for _, w := range watchers {
		beneficiary := beneficiaries[w.Of[0]]
		switch early, _ := r.earlyTidies.resultFor(w.ID); {
		case early.left != nil:
			r.ledger.addLeftover(beneficiary, *early.left)
		case early.sent, named[w.ID.Key()]:
		case w.Fate == leftover.Report:
			r.ledger.addLeftover(beneficiary, w.Leftover(""))
		case needed[w.ID.Key()]:
			r.ledger.addLeftover(beneficiary, w.Leftover(", and its delete was not approved"))
		case r.Order.Find(w.ID) != nil:
			r.ledger.addLeftover(beneficiary, w.Leftover(", and its own result says why it stays"))
		default:
			r.startTidy(&tidying{watcher: w, gone: gone}, beneficiary)
		}
	}
}

// allDeleted returns all that the run has removed, and for whose sake each was removed.
func (r *Run) allDeleted(ctx context.Context) (deleted []leftover.Deleted, beneficiaries []*order.Node) {
	add := func(d leftover.Deleted, beneficiary *order.Node) {
		deleted, beneficiaries = append(deleted, d), append(beneficiaries, beneficiary)
	}
	deletions := r.ledger.allDeletions()
	ownedGone := make([][]armid.ID, len(deletions))
	store.Parallel(len(deletions), func(i int) { ownedGone[i] = r.checkCascade(ctx, deletions[i]) })

	noted := make(map[string]bool)
	for _, d := range deletions {
		noted[d.ID.Key()] = true
		add(d.Deleted, d.beneficiary)
	}
	// A child that has gone with its parent has no deletion, but may have had a host of its own.
	for _, n := range r.Order.Nodes {
		if !n.ID.IsZero() && !noted[n.ID.Key()] && r.scheduler.finalOutcome(n) == outcome.Deleted {
			add(leftover.Deleted{ID: n.ID, Facts: withoutPrincipal(n.Facts)}, n)
		}
	}
	for i, d := range deletions {
		for _, facts := range d.along.MayLeave {
			isLeft := refs.Within(d.along.Owned, facts.ID) && !refs.Within(ownedGone[i], facts.ID)
			if !r.Order.HasOwnDelete(facts.ID) && !isLeft {
				add(leftover.Deleted{ID: facts.ID, Facts: facts}, d.beneficiary)
			}
		}
		for _, id := range ownedGone[i] {
			add(leftover.Deleted{ID: id}, d.beneficiary)
		}
	}
	return deleted, beneficiaries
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

// checkCascade reports which of the resources that a delete was to take along are really gone, and returns those.
func (r *Run) checkCascade(ctx context.Context, d *deletion) (removed []armid.ID) {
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
			gone[id.Key()], removed = true, append(removed, id)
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
	return removed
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
