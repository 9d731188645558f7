package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/analysis"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/keep"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/refs"
)

// precondition is something that must hold, by recent reads, when a write is sent. Every write of the
// run passes through attemptIfFresh, so this is the one place where Keep and a plan are enforced.
type precondition interface {
	// update reads, and returns an error if the write must not be sent.
	update(context.Context) error
	// freshUntil returns the last moment at which the write may be sent without another update.
	freshUntil() time.Time
}

// maxStaleRounds is how often the preconditions are read before the write gives up.
const maxStaleRounds = 3

var (
	errAlreadyGone  = errors.New("the resource is gone")
	errMayBeAnother = errclass.WithClass(errors.New("its delete succeeded, and there is no telling whether what has its id now is a new resource"), errclass.Conflict)
	errStale        = errclass.WithClass(errors.New("what was read about it was out of date three times before the write could be sent"), errclass.Busy)
)

// attemptIfFresh checks the preconditions before an attempt, and once more when its request has waited
// for its budget and is about to leave.
func attemptIfFresh(ctx context.Context, wr write) error {
	if wr.preconditions == nil {
		return wr.attempt(ctx)
	}
	preconditions := wr.preconditions()
	isStale := func(p precondition) bool { return time.Now().After(p.freshUntil()) }
	refresh := func(ctx context.Context) error {
		for range maxStaleRounds {
			for _, p := range preconditions {
				if !isStale(p) {
					continue
				}
				if err := p.update(ctx); err != nil {
					return err
				}
			}
			if !slices.ContainsFunc(preconditions, isStale) {
				return nil
			}
		}
		return stopWith(report.Result{Outcome: report.Blocked, BlockedBy: []string{wr.targets[0].String()}, Err: errStale})
	}
	if wr.targets[0].IsGroup() {
		ctx = ratelimit.Urgent(ctx) // nothing should queue between the listing and the delete
	}
	if err := refresh(ctx); err != nil {
		return err
	}
	return wr.attempt(ratelimit.BeforeWrite(ctx, func() error { return refresh(ratelimit.Urgent(ctx)) }))
}

// actionCheck is the precondition of an action.
type actionCheck struct{ check *analysis.Check }

func (w *worker) newActionCheck(id armid.ID, kind report.ActionKind) actionCheck {
	return actionCheck{w.env.Analysis.Guard.NewActionCheck(id, kind)}
}

func (c actionCheck) freshUntil() time.Time { return c.check.FreshUntil }

func (c actionCheck) update(ctx context.Context) error { return stopForAction(c.check.Update(ctx)) }

func stopForAction(verdict keep.Verdict) error {
	switch verdict.Outcome {
	case "":
		return nil
	case report.Absent:
		return errAlreadyGone
	case report.Kept:
		err := errclass.WithClass(errors.New("it is kept for "+verdict.KeptFor), errclass.InUse)
		return stopWith(report.Result{Outcome: report.Blocked, BlockedBy: []string{verdict.KeptFor}, Err: err})
	}
	return stopWith(verdict.Result())
}

// deleteCheck is the precondition of a delete, and of its before-steps.
type deleteCheck struct {
	worker *worker
	node   *order.Node
	check  *analysis.Check
}

func (w *worker) newDeleteCheck(n *order.Node) deleteCheck {
	check := w.env.Analysis.Guard.NewDeleteCheck(n)
	if w.job.kind == adoptedJob {
		check = w.env.Analysis.Guard.NewActionCheck(n.ID, report.Delete)
	}
	return deleteCheck{worker: w, node: n, check: check}
}

func (c deleteCheck) freshUntil() time.Time { return c.check.FreshUntil }

func (c deleteCheck) update(ctx context.Context) error {
	w, n := c.worker, c.node
	accepted := w.run.State(n).accepted
	if accepted {
		w.env.Analysis.Reader.Forget(n.ID) // that delete may have ended, and another resource may have the id now
	}
	c.check.ReadAgain = accepted
	verdict := c.check.Update(ctx)
	if w.job.kind == batchJob {
		if verdict.Forbids() {
			return stopWith(report.Result{Outcome: report.Blocked, Err: errors.New("a member may not be removed")})
		}
		return nil
	}
	facts := c.check.Facts
	if w.deleteSucceeded && c.check.Presence == inventory.Unknown {
		// The check may have done without an answer, but a second delete must not.
		reading := w.readSelf(ctx)
		if facts = reading.Facts(); reading.Presence == inventory.Unknown {
			return stopWith(report.Result{Outcome: report.Failed, Err: fmt.Errorf("its delete succeeded, but it cannot be read: %w", errtext.Brief(reading.Err))})
		}
	}
	if facts != nil {
		if err := w.noteFacts(facts); err != nil {
			return err
		}
		w.owned, w.mayLeave = verdict.Owned, verdict.MayLeave
	}
	switch {
	case w.job.kind == adoptedJob:
		if verdict.Outcome == report.Absent && accepted {
			return nil // only another DELETE can follow the first to its end
		}
		return stopForAction(verdict)
	case verdict.SwitchOff != nil:
		return &blockedError{text: verdict.Err.Error(), blockers: blocker.SwitchOff(n, verdict)}
	case verdict.Forbids():
		return stopWith(verdict.Result())
	case c.check.Unconfirmed && !accepted && n.Delete == nil:
		return &unconfirmedError{id: n.ID, since: cmp.Or(w.env.Analysis.Guard.AbsentSince(n), time.Now())}
	}
	return nil
}

// noteFacts takes in a new read of the job's resource. It returns an error if that is, or may be, a
// later resource with the same id.
func (w *worker) noteFacts(facts *refs.Facts) error {
	if w.instance.Differs(facts.Instance) {
		w.run.MarkReplaced()
		return errAlreadyGone
	}
	if w.deleteSucceeded && w.instance == (refs.Instance{}) && facts.Instance != w.instance {
		return stopWith(report.Result{Outcome: report.Failed, Err: errMayBeAnother})
	}
	w.facts = facts
	w.setInstance(cmp.Or(w.instance, facts.Instance))
	return nil
}

func (w *worker) setInstance(instance refs.Instance) {
	w.instance = instance
	w.run.SetInstance(instance)
}

// unconfirmedError says that a resource reads as absent, and that no DELETE may be sent to prove it.
type unconfirmedError struct {
	id    armid.ID
	since time.Time
}

func (*unconfirmedError) Error() string { return "it reads as absent" }

// maxTurnUps bounds the attempts at a resource that is absent for one read and present for the next.
const maxTurnUps = 10

var errTurnedUp = errclass.WithClass(errors.New("it reads now as absent and now as present"), errclass.Busy)

// confirmAbsence returns errAlreadyGone once a resource has been absent for long enough.
func (w *worker) confirmAbsence(ctx context.Context, absent *unconfirmedError) error {
	// What ARM would refuse to delete while it exists need not wait. A declared use gives no such guarantee.
	if !absent.id.IsGroup() && len(w.job.node.Uses) == 0 {
		w.run.SeemsGone()
	}
	w.run.FreeSlot()
	switch reading := w.env.Analysis.Reader.ConfirmAbsence(ctx, absent.id, absent.since); reading.Presence {
	case inventory.Absent:
		return errAlreadyGone
	case inventory.Unknown:
		return reading.Err
	}
	return errTurnedUp
}

// awaitUnconfirmed makes a group, or a resource that holds keys, wait for the graph's resources that
// read as absent. One of those may turn up, be kept, and depend on it.
func (w *worker) awaitUnconfirmed() {
	n := w.job.node
	if w.env.Analysis.Guard.Unconfirmed(n) || !n.ID.IsGroup() && !catalog.Has(n.ID.Root(), catalog.HoldsKeys) {
		return
	}
	others := slices.DeleteFunc(slices.Clone(w.run.Unconfirmed()), func(other *order.Node) bool {
		m, ok := w.run.Locate(other.ID)
		return !ok || m.Outcome != "" || m.WaitsForAsker || n.ID.IsGroup() && !n.ID.Contains(other.ID)
	})
	if len(others) > 0 {
		w.await("other resources read as absent, and may yet turn up", others)
	}
}
