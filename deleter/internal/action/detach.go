package action

import (
	"context"
	"errors"
	"slices"

	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/refs"
)

// applyDetach takes the references to the targets out of a resource.
func applyDetach(ctx context.Context, w Writer, r blocker.Remedy) error {
	if r.SwitchOff {
		return switchOffDelete(ctx, w, r)
	}
	stillAttached := true
	err := w.Edit(ctx, r.ID, func(holder *inventory.Resource) (bool, error) {
		stillAttached = refs.Detach(holder.ID, holder.Body, r.Targets)
		return stillAttached, nil
	})
	if !stillAttached && errclass.Is(err, errclass.Failed) {
		// The holder may fail every write for a reason of its own. The next delete shows whether it let go.
		return nil
	}
	return err
}

var errNoDeleteOption = errclass.WithClass(errors.New("it has no deleteOption to switch off"), errclass.Invalid)

// switchOffDelete changes a resource so that its delete no longer removes the targets.
func switchOffDelete(ctx context.Context, w Writer, r blocker.Remedy) error {
	return w.Edit(ctx, r.ID, func(owner *inventory.Resource) (bool, error) {
		if refs.SwitchOffDelete(owner.ID, owner.Body, r.Targets) {
			return true, nil
		}
		if slices.ContainsFunc(relation.UsesOf(owner.Facts(), r.Targets), func(use relation.Use) bool { return use.Removes }) {
			return false, errNoDeleteOption
		}
		return false, nil
	})
}
