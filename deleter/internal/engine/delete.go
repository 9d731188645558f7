package engine

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/operation"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/provisioning"
)

// delete returns nil once the job's resource is gone.
func (w *worker) delete(ctx context.Context) error {
	w.resource.facts = w.job.node.Facts
	w.awaitPossibleUsers()
	if w.isUnlock() {
		w.resource.lock = w.readLock(ctx)
	}
	err := w.remove(ctx)
	if err == nil {
		w.afterDelete(ctx)
		return nil
	}
	w.undoSteps()
	if owned := w.resource.tookAlong.Owned; len(owned) > 0 {
		// A delete that fails, as a group's can, may have removed some of them all the same.
		w.ledger.addDeletion(deletion{beneficiary: w.job.beneficiary, along: relation.Along{Owned: owned}, failed: true})
	}
	return err
}

// remove removes the resource in the way that its type, or the caller, asks for.
func (w *worker) remove(ctx context.Context) error {
	n := w.job.node
	var attempt attempt
	switch n.Removal() {
	case target.ByParentPUT:
		if err := w.removeInline(ctx, []*order.Node{n}); err != nil {
			return err
		}
		return w.confirmWithExists(ctx)
	case target.NotRemovable:
		reading := w.Store.GetConfirmed(ctx, n.ID, store.ExpectPresent)
		if reading.Presence == snapshot.Absent {
			return nil
		}
		why := target.WhyNotRemovable(n.ID, cmp.Or(reading.Document, new(store.Document)).Body)
		return errclass.WithClass(errors.New(why), errclass.Invalid)
	case target.ByCallerFunc:
		attempt = w.withEarlyTidies(w.callDelete)
	case target.ByDELETE:
		// Its owner has been deleted, and ARM may deny a DELETE of what that managed.
		if w.goesWithAnother(n) && w.Store.GetConfirmed(ctx, n.ID, store.ExpectGone).Presence == snapshot.Absent {
			return nil
		}
		attempt = w.unlessAbsent(w.withProtectiveSteps(w.withEarlyTidies(w.withAround(w.sendDelete))))
	}
	return w.send(ctx, write{targets: []armid.ID{n.ID}, deletes: true, attempt: attempt, checks: w.deleteChecks(n)})
}

// sendDelete is one attempt at the built-in delete.
func (w *worker) sendDelete(ctx context.Context, p *permit) error {
	if w.resource.extensions == nil {
		// They can be listed only while the resource exists, and serve only the report.
		listed, err := leftover.ListExtensions(ctx, w.Store.Recent(timing.Settle), w.resource.facts)
		w.resource.extensionsErr = err
		w.resource.extensions = append([]armid.ID{}, listed...)
	}
	d, err := w.deletion()
	if err != nil {
		return err
	}
	onAccepted := func() {
		p.lock.deleteAccepted()
		if p.noteAccepted(w.job.node); w.isUnlock() {
			w.noteUnlock(ctx)
		}
	}
	if err := p.observer(w.deleteRequest(d.Instead), onAccepted).delete(ctx, d); err != nil {
		w.resource.succeeded = operation.OnlyConfirmationFailed(err)
		return err
	}
	return w.confirmWithExists(ctx)
}

// deletion returns the request that deletes the job's resource, with the parameters that the catalog gives.
func (w *worker) deletion() (armclient.Deletion, error) {
	n, body := w.job.node, cmp.Or(w.resource.facts, new(refs.Facts)).Body
	d := armclient.Deletion{ID: n.ID, APIVersion: n.APIVersion, IsNamesake: w.isNamesake, Query: url.Values{}, Header: http.Header{}}
	occasions := map[catalog.Occasion]bool{
		catalog.Always: true, catalog.WithDiscard: w.remedies.discards != nil, catalog.WithForce: w.Force, catalog.WithPurge: w.purges(),
	}
	for _, p := range catalog.DeleteParameters(n.ID) {
		switch value := p.ValueFor(body); {
		case !occasions[p.Occasion], value == "":
		case p.Header:
			d.Header.Set(p.Name, value)
		default:
			d.Query.Set(p.Name, value)
		}
	}
	if instead := catalog.Of(n.ID).DeleteBy; instead != nil {
		calls, err := armclient.CallsFor(*instead, n.ID, body)
		if err != nil || len(calls) == 0 {
			return d, cmp.Or(err, errors.New("the request that deletes it cannot be made without its body"))
		}
		d.Instead = calls[0]
	}
	return d, nil
}

// isNamesake reports whether a body that is read after the delete was sent belongs to a new resource. If the
// run has not seen the resource before, only a body that is being deleted shows which one it is.
func (w *worker) isNamesake(r *store.Document) bool {
	id := w.job.node.ID
	if !w.Store.Identity(id).HasBody() && !r.State().Is(provisioning.Deleting) {
		return false
	}
	return w.Store.Recognize(id, refs.InstanceOf(id, r.Body)) == snapshot.Replaced
}

// afterDelete notes what has gone, and deals with soft-deleted remains.
func (w *worker) afterDelete(ctx context.Context) {
	n := w.job.node
	if !w.Store.CanRead(n.ID) && catalog.Of(n.ID).Release == nil {
		return // ARM cannot be asked for leftovers, and no later delete waits for this one to release anything
	}
	accepted := w.ledger.entryOf(n).accepted
	remains, whyNotPurged := w.settleRemains(ctx, accepted)
	d := deletion{Deleted: leftover.Deleted{ID: n.ID, Facts: w.factsOfDeleted()}, beneficiary: w.job.beneficiary, at: time.Now(), remains: remains}
	if accepted {
		d.along, d.Extensions = w.resource.tookAlong, w.resource.extensions
		w.ledger.addFailedRead(d.beneficiary, "what outlives "+n.Name, w.resource.extensionsErr)
		if w.job.isApproved() {
			w.ledger.addRemoved(d.beneficiary, n.Name)
		}
	}
	if remains != nil {
		w.ledger.addLeftover(d.beneficiary, remains.Leftover(n.Name, whyNotPurged))
	}
	wentEarlier := remains != nil || w.ledger.entryOf(n).purged || w.goesWithAnother(n)
	if accepted || wentEarlier && !w.Store.IsReplaced(n.ID) {
		w.ledger.addDeletion(d)
	}
}
