package engine

import (
	"context"

	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/operation"
	"github.com/disarm/disarm/internal/refs"
)

// This file says whether a resource stays after all, which decides whether a change for its sake is undone.
// A read cannot tell that alone: it lags, and many types never show that they are being deleted.

// fate is what becomes of a resource.
type fate uint8

const (
	stays fate = iota
	going      // a delete that removes it has been accepted, and has not failed
	gone
)

// sentDelete is a delete that has not failed.
type sentDelete struct {
	fate  fate
	owned []armid.ID // what it removes outside the resource
}

// setFate notes how far the delete of a resource has got.
func (l *ledger) setFate(id armid.ID, f fate, owned []armid.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sent == nil {
		l.sent = make(map[string]sentDelete)
	}
	if f == stays {
		delete(l.sent, id.Key())
		return
	}
	l.sent[id.Key()] = sentDelete{fate: f, owned: owned}
}

// fateOf goes by the run's own deletes: of the resource, of what it is in, and of its owner.
func (l *ledger) fateOf(id armid.ID) (f fate) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for above := id; !above.IsZero(); above = above.Parent() {
		f = max(f, l.sent[above.Key()].fate)
	}
	for _, d := range l.sent {
		if refs.Within(d.owned, id) {
			f = max(f, going) // it may outlive its owner
		}
	}
	return f
}

// setFate notes how far the write has got, if it is a delete.
func (l *retryLoop) setFate(f fate) {
	if !l.write.deletes {
		return
	}
	for _, id := range l.write.targets {
		l.noteFate(id, f)
	}
}

// noteFate leaves out what ARM cannot be asked about, since no change is made for the sake of that.
func (w *worker) noteFate(id armid.ID, f fate) {
	if w.Store.CanRead(id) {
		w.ledger.setFate(id, f, w.resource.tookAlong.Owned)
	}
}

// hasFailed reports whether an attempt's error shows that its delete is not running. It does not if the run has
// only lost sight of the operation, or has stopped waiting for the answer to the request.
func hasFailed(ctx context.Context, err error) bool {
	if ranAsOperation(err) {
		return operation.KindOf(err) != operation.Unknown
	}
	return err != nil && ctx.Err() == nil
}

// readFate adds a read to what the ledger knows. known says which resource is meant. A resource that the caller
// may not read stays, since ARM refuses an undo that names what is gone. So the only error is an outage, or the
// end of ctx.
func (w *worker) readFate(ctx context.Context, id armid.ID, known target.Identity) (fate, error) {
	f, expect := w.ledger.fateOf(id), store.ExpectEither
	if f == gone || w.Store.IsReplaced(id.Root()) {
		return gone, nil
	} else if f == going {
		expect = store.ExpectGone
	}
	reading := w.Store.Optional().GetConfirmed(ctx, id, expect)
	switch {
	case reading.Presence == snapshot.Absent, known.Compare(target.IdentityOf(reading.Facts, nil)) == target.Namesake:
		return gone, nil
	case reading.Presence == snapshot.Deleting, f == going:
		return going, nil
	case store.IsOutage(reading.Err):
		return stays, reading.Err
	}
	return stays, ctx.Err()
}
