package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// This file deals with resources whose bodies have not been seen: they read as absent, and may be sent no
// DELETE to prove it, or ARM could not be reached for them.

// unconfirmedError says that a resource reads as absent, and that this cannot be believed yet.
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
		w.scheduler.seemsGone(w.job)
	}
	w.freeSlot()
	switch reading := w.Store.ConfirmAbsence(ctx, absent.id, absent.since, store.ExpectPresent); reading.Presence {
	case snapshot.Absent:
		return errAlreadyGone
	case snapshot.Unknown:
		return reading.Err
	}
	return errTurnedUp
}

func holdsKeys(n *order.Node) bool { return catalog.Has(n.ID.Root(), catalog.HoldsKeys) }

// awaitUnknownUsers makes a group, or a resource that holds keys, wait for the graph's resources whose bodies
// have not been seen. One that reads as absent may turn up and be kept, and one that could not be read may
// have to stay. Either may depend on this one. The error is an [*ending].
func (w *worker) awaitUnknownUsers(ctx context.Context) error {
	users := w.unknownUsers()
	if pending := slices.DeleteFunc(slices.Clone(users), func(n *order.Node) bool { return w.outcomeOf(n) != "" }); len(pending) > 0 {
		w.emitWaitFor("other resources could not be read yet, and may depend on it", pending)
		w.waitUncounted(func() { w.scheduler.awaitIfPossible(w.job, pending) })
	}
	// The gate has judged one that turned up. What an unread one needs has yet to be found out.
	left := slices.DeleteFunc(users, func(user *order.Node) bool { return !user.Unread || !outcome.Left(w.outcomeOf(user)) })
	if left = w.MayDependOn(ctx, w.job.node, left); len(left) > 0 {
		return w.skippedFor(left)
	}
	return nil
}

func (w *worker) unknownUsers() (users []*order.Node) {
	n := w.job.node
	if mayBeNeeded := n.ID.IsGroup() || holdsKeys(n); !mayBeNeeded || w.Gate.MayTurnUp(n.Target) {
		return nil
	}
	for _, other := range w.scheduler.unknown {
		matters := !n.ID.IsGroup() || n.ID.Contains(other.ID)
		if m, ok := w.scheduler.locate(w.job, other.ID); ok && matters && !m.WaitsForAsker {
			users = append(users, other)
		}
	}
	return users
}
