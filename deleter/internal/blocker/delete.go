package blocker

import (
	"context"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/provisioning"
)

// This file proposes to delete a resource outside the graph.

// proposeDelete adds a live user that only a delete can clear. It also adds all that is in that user's
// own way, so that everything can be approved before the first write.
func (f *finder) proposeDelete(ctx context.Context, r *store.Document, targets []armid.ID, why string) {
	switch {
	case f.addOwnerInstead(ctx, r, targets):
	case catalog.Of(r.ID).Approval == catalog.NeedsDiscard:
		if !f.addIfProtected(r, false) {
			f.proposeForTarget(ctx, api.ActionDiscard, r, why, Remedy{Means: Delete, Stage: Contents, ID: r.ID})
		}
	case f.propose(ctx, r, why, f.remedy(Delete, api.ActionDelete, r.ID, targets[:1])):
		f.indirectly(func() {
			f.predictUsers(ctx, []armid.ID{r.ID}, nil)
			f.predictInside(ctx, r.ID)
			f.predictLocks(ctx, r.ID, true)
		})
	}
}

// predictInside adds what the delete of a resource outside the graph needs inside that resource: its
// blocking children, and the approvals for its before-steps.
func (f *finder) predictInside(ctx context.Context, id armid.ID) {
	f.examineBlockingChildren(ctx, id)
	f.predictStepApprovals(ctx, id)
}

// readOwner returns the resource that manages r or r's group. It is zero if there is none.
func (f *finder) readOwner(ctx context.Context, r *store.Document) armid.ID {
	return relation.OwnerOf(r.ID, r.Facts(), f.Store.Get(ctx, r.ID.Group()).Facts)
}

// addIfToBeDeleted adds a resource if the run is to delete it and has not done so, and reports whether it did.
func (f *finder) addIfToBeDeleted(id armid.ID) (added bool) {
	m, inRun := f.View.Locate(id)
	if added = inRun && !outcome.Gone(m.Outcome); added {
		f.add(m.AsBlocker())
	}
	return added
}

// addOwnerInstead examines r's owner in r's place, since only the owner's delete removes r. It
// reports whether r has an owner that still exists.
func (f *finder) addOwnerInstead(ctx context.Context, r *store.Document, targets []armid.ID) (hasOwner bool) {
	id := f.readOwner(ctx, r)
	if id.IsZero() {
		return false
	}
	if refs.Within(targets, id) || f.addIfToBeDeleted(id) {
		return true
	}
	switch owner := f.Store.Get(ctx, id); {
	case owner.Presence == snapshot.Absent:
		return false
	case !f.isNew(id):
	case owner.Presence == snapshot.Unknown:
		f.note(id, situation.Lagging, "owns "+r.ID.String()+", and cannot be read")
	case owner.Presence == snapshot.Deleting:
		f.note(id, situation.BeingDeleted, whyBeingDeleted)
	case len(f.readHolding(ctx, owner.Document, targets).held) == 0:
		f.noteNoRemedy(owner.Document.ID, "manages "+r.ID.String()+", which uses it")
	default:
		f.proposeDelete(ctx, owner.Document, targets, "owns "+r.ID.String()+", which uses it")
	}
	return true
}

// InGroup returns a blocker for each of the resources, which are in a group that is to be deleted but
// not in the graph. The blockers are in the order of the resources.
func InGroup(ctx context.Context, env Env, group armid.ID, resources []*store.Document) List {
	f := newInquiry(env, Question{Targets: []armid.ID{group}}).newFinder(nil)
	ids := make([]armid.ID, len(resources))
	for i, r := range resources {
		ids[i] = r.ID
	}
	f.clearAll(ctx, ids, func(id armid.ID) (Change, bool) { return Change{ID: id, ApprovedAs: api.ActionDelete}, true })
	for _, r := range resources {
		if r.State().Is(provisioning.Deleting) {
			f.note(r.ID, situation.BeingDeleted, whyBeingDeleted)
		} else {
			f.propose(ctx, r, "is in the group, and not in the graph", f.remedy(Delete, api.ActionDelete, r.ID, f.Targets))
		}
	}
	return f.found
}
