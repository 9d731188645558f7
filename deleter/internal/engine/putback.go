package engine

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/refs"
)

// This file holds the write that undoes each kind of change. None is sent over someone else's change.
//
// A read that shows no trace of the run's change may only lag. So a lock or a step is then put back all the same,
// which does no harm if it is there. An edit would write the whole of that old body, so it waits instead.

const whyConflict = "someone else has changed it since"

// putLockBack is one attempt at creating a lock again.
func (w *worker) putLockBack(ctx context.Context, p *permit, u *undo) error {
	if u.before == nil {
		u.whyLeft = "its body could not be read"
		return nil
	}
	now := w.Store.Optional().Get(ctx, u.id)
	if now.Presence == snapshot.Unknown {
		return now.Err
	}
	differs := func(at string) bool { return jsonpath.Text(now.Document.Body, at) != jsonpath.Text(u.before.Body, at) }
	if now.Document != nil && slices.ContainsFunc([]string{"properties.level", "properties.notes"}, differs) {
		u.whyLeft = whyConflict
		return nil
	}
	body := map[string]any{"properties": jsonpath.Object(u.before.Body, "properties")}
	call := armclient.Call{Method: http.MethodPut, Path: u.id.String(), Body: body, APIVersion: catalog.LocksAPIVersion}
	return w.Client.Do(ctx, call, p.observer(requestOf(call, now.Document), func() { u.written = true }))
}

// takeStepBack is one attempt at the Undo of a step.
func (w *worker) takeStepBack(ctx context.Context, p *permit, u *undo) error {
	calls, err := armclient.CallsFor(*u.step.Undo, u.id, u.before.Body)
	if err != nil {
		return err
	}
	now := w.Store.Latest(u.id) // judgeUndo has just read it
	if now == nil {
		return errors.New("it could not be read")
	}
	if others, _ := armclient.CallsFor(*u.step.Undo, u.id, now.Body); u.step.When.Holds(now.Body) && !sameCalls(calls, others) {
		u.whyLeft = whyConflict
		return nil
	}
	for _, call := range calls {
		for _, ref := range refs.Read(u.id, call.Body).Refs {
			if w.ledger.fateOf(ref.Target) != stays {
				u.whyLeft = ref.Target.String() + " has been deleted"
				return nil
			}
		}
		if err := w.Client.Do(ctx, call, p.observer(requestOf(call, now), func() { u.written = true })); err != nil {
			return err
		}
	}
	return nil
}

// sameCalls ignores case, as ARM does in the ids that the calls hold.
func sameCalls(a, b []armclient.Call) bool {
	return armid.Key(fmt.Sprint(a)) == armid.Key(fmt.Sprint(b))
}

// reversal is the edit that undoes the run's edits of one resource.
type reversal struct {
	edit
	undoes   []*undo
	restored []*undo // in the latest body
}

var (
	errUpdating    = errclass.WithClass(errors.New("it is being updated"), errclass.Busy)
	errMayLag      = errclass.WithClass(errors.New("it still reads as it did before the change, which might not show yet"), errclass.Busy)
	errUserIsGoing = errors.New("what it is attached to may be being deleted")
)

func (w *worker) reversal(undoes []*undo) *reversal {
	r := &reversal{undoes: undoes}
	r.edit = edit{id: w.job.node.ID, change: r.restore, check: w.checkAttachment}
	return r
}

// restore puts back into a body whatever is due and meets no conflict.
func (r *reversal) restore(now *store.Document) (changed bool, err error) {
	if !now.State().IsTerminal() {
		return false, errUpdating // which may be the very edit that is to be undone
	}
	mayLag := func(u *undo) bool {
		return u.isDue() && !u.written && time.Since(u.at) < timing.Lag && reflect.DeepEqual(now.Body, u.before.Body)
	}
	if slices.ContainsFunc(r.undoes, mayLag) {
		return false, errMayLag
	}
	r.restored = nil
	for _, u := range r.undoes {
		if !u.isDue() {
			continue
		}
		if changed, conflict := refs.Restore(r.id, now.Body, u.before.Clone().Body, u.after); conflict {
			u.whyLeft = whyConflict
		} else if changed {
			r.restored = append(r.restored, u)
		}
	}
	return len(r.restored) > 0, nil
}

func (r *reversal) noteWritten() {
	for _, u := range r.restored {
		u.written = true
	}
}

// checkAttachment returns an error if an edit of a resource would meet the delete of what it is attached to.
// See [catalog.IsAttachedTo].
func (w *worker) checkAttachment(ctx context.Context, r *store.Document) error {
	user := relation.AttachedTo(r.Facts())
	if user.IsZero() {
		return nil
	}
	f, err := w.readFate(ctx, user, w.Store.Identity(user))
	if f == going {
		return errUserIsGoing
	}
	return err
}
