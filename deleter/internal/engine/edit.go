package engine

import (
	"context"
	"fmt"

	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// edit is a change to the body of one resource.
type edit struct {
	id         armid.ID
	change     func(*inventory.Resource) (changed bool, err error)
	onAccepted func()
	detaches   bool // it takes a reference out, which a resource's instances must then follow

	sent bool // ARM has accepted a write, or may have
}

// editAttempt returns the attempt for an edit. It succeeds once a fresh read needs no change, or finds
// the resource gone. So a lost answer does no harm, and neither does a change that did not last.
func (w *worker) editAttempt(e edit) attempt {
	return func(ctx context.Context) error { return ignoreAbsence(w.sendEdit(ctx, &e)) }
}

func (w *worker) sendEdit(ctx context.Context, e *edit) error {
	needed, unlockAttachment := false, func() {}
	defer func() { unlockAttachment() }()
	modelBefore := w.run.EditedModel(e.id)
	err := w.env.Client.Edit(ctx, e.id, func(r *inventory.Resource) (_ bool, err error) {
		if needed, err = e.apply(r); needed && err == nil {
			unlockAttachment, err = w.checkEditConflicts(ctx, r, e.detaches)
		}
		if needed && err == nil {
			w.run.SetEditedModel(e.id, catalog.ModelOf(r.ID, r.Body))
		}
		return needed, err
	}, w.observer(func() { e.sent = true; e.onAccepted() }))
	if e.sent {
		w.env.Analysis.Reader.Forget(e.id)
	} else {
		w.run.SetEditedModel(e.id, modelBefore)
	}
	if err != nil || !needed {
		return err
	}
	reading := w.env.Analysis.Reader.GetLatest(ctx, e.id)
	if reading.Err != nil {
		return reading.Err
	}
	if needed, err = e.apply(reading.Resource); needed && err == nil {
		return e.notYetInEffect()
	}
	return err
}

// apply changes a body that has just been read, and reports whether it must be written.
func (e *edit) apply(r *inventory.Resource) (needed bool, err error) {
	if e.sent && !r.State().IsTerminal() {
		return false, e.notYetInEffect()
	}
	changed, err := e.change(r)
	// A write that failed leaves the new body, but the old effect.
	return changed || e.sent && r.State().IsFailed(), err
}

func (e *edit) notYetInEffect() error {
	return errclass.WithClass(fmt.Errorf("the edit of %s has not taken effect yet", e.id), errclass.Busy)
}

// checkEditConflicts returns an error if a resource must not be edited now. It takes the write lock
// of what the resource is attached to, so that this client cannot start that delete during the edit.
// The caller must call unlock in any case.
func (w *worker) checkEditConflicts(ctx context.Context, r *inventory.Resource, detaches bool) (unlock func(), err error) {
	unlock = func() {}
	if attachedTo := relation.AttachedTo(r.Facts()); !attachedTo.IsZero() {
		if unlock, err = w.env.Client.LockWrites(ctx, attachedTo, nil); err != nil {
			return func() {}, err
		}
	}
	finder := w.newFinder(r.ID)
	finder.EditConflicts(ctx, r)
	if found := finder.Found(); len(found) > 0 {
		return unlock, &blockedError{text: fmt.Sprintf("%s cannot be edited while %s is to be deleted", r.ID, found[0].Name), blockers: found}
	}
	if detaches {
		return unlock, w.checkModel(ctx, r)
	}
	return unlock, nil
}

// checkModel returns an error if an upgrade of a resource's instances would roll out more than the run's own edits.
func (w *worker) checkModel(ctx context.Context, r *inventory.Resource) error {
	finder := w.newFinder(r.ID)
	finder.ExamineModel(ctx, r)
	if found := finder.Found(); len(found) > 0 {
		return &blockedError{text: found[0].Name + " " + found[0].Why, blockers: found}
	}
	return nil
}
