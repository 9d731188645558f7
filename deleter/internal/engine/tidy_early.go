package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// This file tidies the watchers that ARM can no longer delete once their target is gone, such as a subnet's flow
// log. Such a tidy cannot be put back. So it comes as late as it can: when the gate has passed the target's delete,
// and nothing is in sight that ARM would refuse that delete for.

// withEarlyTidies holds a delete back until those watchers have had their tidy, or cannot have it.
func (w *worker) withEarlyTidies(del attempt) attempt {
	return func(ctx context.Context, p *permit) error {
		due := w.dueTidies(ctx, p)
		if len(due) == 0 {
			return del(ctx, p)
		}
		inSight := blocker.InSight(ctx, w.env(), w.job.node.ID)
		if slices.ContainsFunc(inSight, mayKeepTarget) {
			return del(ctx, p) // if the run can clear what ARM refuses for, the next attempt tidies
		}
		unasked := slices.DeleteFunc(slices.Clone(due), func(t *tidying) bool { return w.hooks.IsApproved(w.tidyAction(t), target.Identity{}) })
		if going := inSight.Direct().Where(isGoing); len(going) > 0 && len(unasked) == 0 {
			// The last of these could let go just before the DELETE arrives.
			return &heldError{text: "its users must be gone before its watchers are tidied", blockers: going}
		}
		p.lock.release(true)
		if len(unasked) > 0 {
			w.askForTidies(ctx, unasked) // that may take long, so the next attempt looks at the target again
		} else {
			w.runTidies(due)
		}
		return errStartAgain // it has given up its write lock
	}
}

func isGoing(b blocker.Blocker) bool {
	return b.Situation == situation.Pending || b.Situation == situation.BeingDeleted
}

func mayKeepTarget(b blocker.Blocker) bool {
	return b.Unreadable || b.Situation > situation.Unverified && !isGoing(b)
}

// dueTidies returns the tidies that must come before the job's delete, and have not been settled.
func (w *worker) dueTidies(ctx context.Context, p *permit) []*tidying {
	if w.resource.tidies == nil {
		w.resource.tidies = append([]*tidying{}, w.findEarlyTidies(ctx, p)...)
	}
	return slices.DeleteFunc(slices.Clone(w.resource.tidies), func(t *tidying) bool {
		_, settled := w.earlyTidies.resultFor(t.watcher.ID)
		return settled
	})
}

func (w *worker) findEarlyTidies(ctx context.Context, p *permit) (tidies []*tidying) {
	n := w.job.node
	if !w.hooks.HasAllow() || !w.Store.CanRead(n.ID) {
		return nil
	}
	var going []leftover.Deleted
	if !n.ID.IsGroup() { // what is left in a group counts as owned
		going = append(going, leftover.Deleted{ID: n.ID, Facts: w.resource.facts})
	}
	for _, id := range p.checks[0].along.Owned {
		going = append(going, leftover.Deleted{ID: id})
	}
	if going = slices.DeleteFunc(going, func(d leftover.Deleted) bool { return !catalog.MayStrand(d.ID) }); len(going) == 0 {
		return nil
	}
	gone := leftover.NewGone(going)
	watchers, err := gone.FindEarly(ctx, w.Store, w.Gate)
	w.ledger.addFailedRead(w.job.beneficiary, "what has to be tidied before "+n.Name, err)
	for _, watcher := range watchers {
		if w.Order.Find(watcher.ID) == nil { // otherwise it has a job of its own
			tidies = append(tidies, &tidying{watcher: watcher, gone: gone, early: true})
		}
	}
	return tidies
}

func (w *worker) askForTidies(ctx context.Context, tidies []*tidying) {
	for _, t := range tidies {
		if refused, ok := w.approveTidy(ctx, t); !ok {
			w.earlyTidies.note(earlyTidy{t, refused, w.job.beneficiary})
		}
	}
}

// runTidies blocks until the tidies have ended. Each gets one job, whatever comes of it.
func (w *worker) runTidies(tidies []*tidying) {
	w.resource.tidies = []*tidying{}
	var jobs []*order.Node
	for _, t := range tidies {
		jobs = append(jobs, w.startTidy(t, w.job.node))
	}
	w.emitWaitFor("its watchers are being tidied", jobs)
	w.await(jobs...)
}

// earlyTidy is a tidy that was due before a delete, and what has come of it.
type earlyTidy struct {
	*tidying
	tidyResult
	beneficiary *order.Node
}

// earlyTidies holds those that are settled. The zero earlyTidies is empty. It is safe for concurrent use.
type earlyTidies struct {
	mu  sync.Mutex
	all []earlyTidy
}

func (e *earlyTidies) note(t earlyTidy) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.all = append(e.all, t)
}

func (e *earlyTidies) resultFor(watcher armid.ID) (_ tidyResult, settled bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, t := range e.all {
		if t.watcher.ID.Key() == watcher.Key() {
			return t.tidyResult, true
		}
	}
	return tidyResult{}, false
}

// reportNeedlessTidies names each watcher that was tidied ahead of a resource which has not gone after all. No job
// may be running.
func (r *Run) reportNeedlessTidies(deleted *leftover.Gone) {
	for _, t := range r.earlyTidies.all {
		if watched := t.gone.ID(t.watcher.Of[0]); t.sent && !deleted.Has(watched) && r.ledger.fateOf(watched) != gone {
			why := "was tidied ahead of " + watched.String() + ", which stays or may stay; a tidy cannot be put back"
			r.ledger.addLeftover(t.beneficiary, api.Leftover{ID: t.watcher.ID.String(), Kind: api.LeftoverChanged, Why: why})
		}
	}
}
