package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
)

// This file carries out approved remedies. Each write retries, clears its own blockers and is reported,
// just as the delete of a graph's resource is.

// applyRemedies is the work of an action job.
func (w *worker) applyRemedies(ctx context.Context) error {
	for _, r := range w.job.remedies {
		if err := w.apply(ctx, r); err != nil {
			end := w.endingOf(err)
			end.err = couldNot(firstAction(r).Kind, r.ID.String(), end.err)
			return end
		}
	}
	return nil
}

// firstAction is zero for a remedy that needs no approval.
func firstAction(r blocker.Remedy) api.Action {
	if len(r.Actions) == 0 {
		return api.Action{}
	}
	return r.Actions[0]
}

// apply blocks until the remedy has taken effect.
func (w *worker) apply(ctx context.Context, r blocker.Remedy) error {
	switch r.Means {
	case blocker.Delete:
		w.adopt(r)
		return nil
	case blocker.Detach:
		return w.detach(ctx, r)
	case blocker.SwitchOff:
		return w.switchOffDelete(ctx, r)
	case blocker.Upgrade:
		return w.upgrade(ctx, r)
	case blocker.Repair:
		return w.repair(ctx, r)
	case blocker.Purge:
		return w.purge(ctx, r.Remains, func() { w.reportActions(r.Actions...) })
	}
	return fmt.Errorf("there is no way to apply a remedy by the means %d", r.Means)
}

// adopt has the run delete a resource, and blocks until that has ended. If that delete fails, the write
// that needed it finds the resource still in its way, and reports why.
func (w *worker) adopt(r blocker.Remedy) {
	w.await(w.scheduler.spawn(w.job.adoption(r), new(target.ByID(r.ID, target.Given)), w.job.node))
}

// adoption returns the assignment of the job that deletes a remedy's resource. A remedy that has no approval of its own
// goes under that of the job that needs it.
func (a *assignment) adoption(r blocker.Remedy) assignment {
	return assignment{kind: adoptedJob, approval: cmp.Or(firstAction(r), a.approval)}
}

// detach takes the references to the targets out of a resource.
func (w *worker) detach(ctx context.Context, r blocker.Remedy) error {
	stillAttached := true
	err := w.editFor(ctx, r, func(holder *store.Document) (bool, error) {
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
func (w *worker) switchOffDelete(ctx context.Context, r blocker.Remedy) error {
	return w.editFor(ctx, r, func(owner *store.Document) (bool, error) {
		if refs.SwitchOffDelete(owner.ID, owner.Body, r.Targets) {
			return true, nil
		}
		if slices.ContainsFunc(relation.UsesOf(owner.Facts(), r.Targets), func(use relation.Use) bool { return use.Removes }) {
			return false, errNoDeleteOption
		}
		return false, nil
	})
}

// repair writes a Failed resource back as it reads, which makes its provider try the last write again.
func (w *worker) repair(ctx context.Context, r blocker.Remedy) error {
	return w.editFor(ctx, r, func(failed *store.Document) (bool, error) { return failed.State().IsFailed(), nil })
}

// upgrade upgrades the instances that still hold a target, and leaves the others running.
func (w *worker) upgrade(ctx context.Context, r blocker.Remedy) error {
	instances := catalog.InstancesOf(r.ID)
	return w.sendFor(ctx, r, func(ctx context.Context, p *permit) error {
		listing := w.Store.Collection(ctx, r.ID, instances.Collection())
		var names []string
		for _, instance := range listing.Items {
			if len(relation.UsesOf(instance.Facts(), r.Targets)) > 0 {
				names = append(names, instance.ID.Name())
			}
		}
		if len(names) == 0 {
			return listing.Err
		}
		reading := w.Store.Get(ctx, r.ID)
		if reading.Err != nil {
			return reading.Err
		}
		if err := w.checkModel(ctx, reading.Document); err != nil {
			return err
		}
		call := armclient.Call{Method: http.MethodPost, Path: r.ID.String() + "/" + instances.UpgradeAction(), Body: instances.UpgradeBody(names)}
		return w.Client.Do(ctx, call, p.observer(requestOf(call, reading.Document), func() {
			w.ledger.noteUpgrade(r.ID)
			w.reportActions(r.Actions...)
		}))
	})
}

// editFor reads a remedy's resource, and writes it back if change says so, until change finds nothing left to do.
func (w *worker) editFor(ctx context.Context, r blocker.Remedy, change func(*store.Document) (bool, error)) error {
	e := &edit{id: r.ID, change: change, check: w.checkEdit}
	if r.Means == blocker.Detach {
		e.check = w.checkDetach
	}
	return w.sendFor(ctx, r, func(ctx context.Context, p *permit) error {
		return w.sendEdit(ctx, p, e, func() {
			w.noteEdit(ctx, r, e.before)
			w.reportActions(r.Actions...)
		})
	})
}

// sendFor sends a write that changes a remedy's resource, which stays.
func (w *worker) sendFor(ctx context.Context, r blocker.Remedy, try attempt) error {
	return w.send(ctx, write{
		targets: []armid.ID{r.ID},
		attempt: func(ctx context.Context, p *permit) error { return ignoreAbsence(try(ctx, p)) },
		checks:  w.actionChecks(gate.Write{Target: target.ByID(r.ID, target.Given), Kind: gate.Edit}),
	})
}

// ignoreAbsence serves a change to a resource, which is needless once that resource is gone.
func ignoreAbsence(err error) error {
	if errclass.Is(err, errclass.NotFound) {
		return nil
	}
	return err
}
