package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/ratelimit"
)

// permit is the right to make one attempt at a write. It holds the write lock, and the gate's checks. The
// client sends a write only with an observer, and in a run only a permit makes one, so nothing gets round the gate.
type permit struct {
	worker *worker
	checks []*check
	lock   *writeLock

	// recheck passes the write through the gate again, if its reads are no longer fresh.
	recheck func() error
	// announce tells OnWrite of the write, and returns the error that stops it.
	announce func(*request) error
	// announcement is that of the write.
	announcement *announcement

	sentAt time.Time // when ARM took a delete in this attempt, or may have; zero if it has not
	onSent func()    // is called then; may be nil
}

// check is the gate's check of a write for one resource.
type check struct {
	*gate.Check
	node *order.Node // the job's resource or a member of its batch, if the write deletes that; otherwise nil

	// These are from the latest verdict.
	along     relation.Along
	approvals []api.Action
}

// deleteChecks returns the checks for the delete of a job's resources, and for a before-step of that delete.
func (w *worker) deleteChecks(nodes ...*order.Node) (checks []*check) {
	for _, n := range nodes {
		write := gate.Write{Target: *n.Target, Kind: gate.DeleteTarget}
		if w.job.kind == adoptedJob {
			write.Kind, write.ApprovedAs = gate.DeleteOther, w.job.approval.Kind
		}
		checks = append(checks, &check{Check: w.Gate.NewCheck(write, w.env()), node: n})
	}
	return checks
}

// actionChecks returns the checks for an approved write to a resource that has no job of its own.
func (w *worker) actionChecks(write gate.Write) []*check {
	return []*check{{Check: w.Gate.NewCheck(write, w.env())}}
}

// maxStaleRounds is how often the checks are made before a write gives up.
const maxStaleRounds = 3

var (
	errAlreadyGone = errors.New("the resource is gone")
	errStale       = errclass.WithClass(errors.New("what was read about it was out of date three times before the write could be sent"), errclass.Busy)
	errMemberStays = errors.New("a member of the batch has to stay")
)

// passGate returns nil once every check passes by reads that are fresh.
func (p *permit) passGate(ctx context.Context) error {
	began := time.Now()
	now := began
	isStale := func(c *check) bool { return now.After(c.FreshUntil) }
	for range maxStaleRounds {
		for _, c := range p.checks {
			if !isStale(c) {
				continue
			}
			if err := p.worker.judge(ctx, c); err != nil {
				return err
			}
			now = time.Now()
		}
		if !slices.ContainsFunc(p.checks, isStale) {
			return nil
		}
		ctx = p.worker.inTurnSince(ctx, began) // other requests may have come between its reads
	}
	return &ending{facts: outcome.Facts{Blocked: true}, blockedBy: []string{p.checks[0].Target.Name}, err: errStale}
}

// passGateAgain is passGate for a request that is about to leave.
func (p *permit) passGateAgain(ctx context.Context) error {
	now := time.Now()
	if !slices.ContainsFunc(p.checks, func(c *check) bool { return now.After(c.FreshUntil) }) {
		return nil
	}
	return p.passGate(p.worker.inTurn(ctx))
}

// inTurn returns a context for reads that must all be fresh at once. They go before other requests, and one check after
// another. If a thousand checks went side by side, the first read of each would be stale before its last.
func (w *worker) inTurn(ctx context.Context) context.Context { return w.inTurnSince(ctx, time.Now()) }

func (w *worker) inTurnSince(ctx context.Context, began time.Time) context.Context {
	return ratelimit.UrgentSince(ctx, began.Add(time.Duration(w.job.node.Job))) // the job's number breaks a tie
}

// judge asks the gate, and turns a verdict that does not pass into the error of the attempt.
func (w *worker) judge(ctx context.Context, c *check) error {
	if c.node != nil {
		c.Accepted, c.Succeeded = w.ledger.entryOf(c.node).accepted, w.resource.succeeded
	}
	v := c.Judge(ctx)
	c.along, c.approvals = v.Along, v.Approvals
	w.ledger.addUnread(w.job.beneficiary, v.Unread...)
	switch {
	case v.Passes():
		w.Peer.stopWaiting(w.job.node.Job)
		if c.node == w.job.node {
			// The facts of a resource that reads as absent may come from a listing that lags.
			w.resource.facts, w.resource.present = cmp.Or(v.Facts, w.resource.facts), v.Facts != nil && w.Store.Latest(c.node.ID) != nil
		}
		return nil
	case w.job.kind == batchJob:
		return failed(errMemberStays) // each member then tries alone, and gets its own verdict
	case !v.AbsentSince.IsZero():
		return &unconfirmedError{id: c.Target.ID, since: v.AbsentSince}
	case v.Outcome == outcome.Absent:
		return errAlreadyGone
	case v.Outcome != "":
		return forbidden(v)
	case len(v.Blockers) > 0:
		return &heldError{text: v.Err.Error(), blockers: v.Blockers}
	}
	return v.Err
}

// heldError is a refusal by the run itself, which knows the blockers without asking ARM.
type heldError struct {
	text     string
	blockers blocker.List
}

func (e *heldError) Error() string      { return e.text }
func (e *heldError) ErrorClass() string { return string(errclass.InUse) }

// noteAccepted notes that ARM has taken the delete of n, with all that the gate has said it removes and uses.
func (p *permit) noteAccepted(n *order.Node) {
	w := p.worker
	w.ledger.accept(n)
	p.reportApprovals()
	for _, c := range p.checks {
		if c.node != n {
			continue
		}
		w.resource.tookAlong = w.resource.tookAlong.Plus(c.along)
		for _, id := range c.along.Owned {
			if owned := w.Order.Find(id); owned != nil {
				w.ledger.update(owned, func(e *entry) { e.takenAlong = true })
			}
		}
	}
	w.resource.destroyed = w.resource.destroyed || w.resource.present
	p.noteSent(n)
}

// noteSent notes that a delete of n may be running from now on.
func (p *permit) noteSent(n *order.Node) {
	if p.sentAt = time.Now(); p.onSent != nil {
		p.onSent()
	}
	p.worker.noteFate(n.ID, going)
}

// maySend is the last thing before a request leaves. OnWrite hears only of a write that the gate has passed, and
// may take so long that the gate must look again.
func (p *permit) maySend(r *request) error {
	if err := p.recheck(); err != nil {
		return err
	}
	if err := p.announce(r); err != nil {
		return err
	}
	return p.recheck()
}

// reportApprovals puts the actions that the delete itself carries out into the report.
func (p *permit) reportApprovals() {
	w := p.worker
	w.reportActions(w.job.approval)
	w.reportActions(w.remedies.discards...)
	for _, c := range p.checks {
		w.reportActions(c.approvals...)
	}
}
