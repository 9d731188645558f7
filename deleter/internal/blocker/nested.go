package blocker

import (
	"context"
	"path"
	"slices"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
)

// This file finds the children behind a refusal that blames them, and gives no id. Most children that have a DELETE
// do not block their parent, and some are databases. So the likeliest are taken first, and the search ends once it has
// found a live one:
//
//  1. The children that a group's listing shows, if the refusal speaks of nested resources.
//  2. The collections that the refusal names.
//  3. All other children that have a DELETE, except settings.

// namesNothingElse reports whether a refused delete may be about the target's contents, and names no other resource.
func (q *Question) namesNothingElse() bool {
	isOther := func(id armid.ID) bool { return id.Key() != q.target().Key() }
	mayBeAboutContents := q.isInUse() || q.mayBeAboutState() && !q.wasRefusedAs(errclass.Busy)
	return mayBeAboutContents && !q.target().IsGroup() && !slices.ContainsFunc(q.named(), isOther)
}

// examineTracked is step 1. It belongs to the evidence, so that no before-step is taken for a resource that such a
// child will keep.
func (f *finder) examineTracked(ctx context.Context) {
	if f.namesNothingElse() && f.isOverChildren() && !f.found.explains() {
		f.examineSuspects(ctx, f.listTracked(ctx))
	}
}

func mayHideChildren(f *finder) bool { return f.namesNothingElse() && !f.earlier.explains() }

// findNested is steps 2 and 3. It finds nothing for a refusal that does not blame children.
func (f *finder) findNested(ctx context.Context) {
	f.examineSuspects(ctx, f.listDeletable(ctx, f.target(), errtext.BlamedCollections(f.Refusal.Code, f.wording())))
	mayBeLag := errtext.IsARMsOwnNestedCheck(f.Refusal.Code) && !f.LagRuledOut
	if !f.isOverChildren() || f.found.explains() || mayBeLag {
		return
	}
	all := f.listDeletable(ctx, f.target(), func(string) bool { return true })
	f.examineSuspects(ctx, slices.DeleteFunc(all, catalog.IsSetting))
	// Nothing points to these children, so the real cause may be one that has just been deleted.
	for i := range f.found {
		f.found[i].Suspected = !f.wasRefusedAs(errclass.Invalid)
	}
}

// examineSuspects examines children of which no entry says that they block. A parent must come before its children.
func (f *finder) examineSuspects(ctx context.Context, ids []armid.ID) {
	f.clearAll(ctx, ids, func(id armid.ID) (Change, bool) {
		return Change{ID: id, ApprovedAs: api.ActionDiscard}, f.Store.Get(ctx, id).Document != nil && !f.inRun(id)
	})
	for _, id := range ids {
		f.examineChild(ctx, id, f.proposeSuspect)
	}
}

// listTracked returns the direct children that have a location. If a listing fails, the refusal is taken for lag.
func (f *finder) listTracked(ctx context.Context) (ids []armid.ID) {
	parent := f.target()
	for _, r := range slices.Concat(f.Store.AllChildren(ctx, parent, true).Items, f.Store.Contents(ctx, parent.Group()).Items) {
		if r.ID.Parent().Key() == parent.Key() && r.Location() != "" {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// listDeletable returns the children at any depth that have a DELETE, and whose collection isWanted accepts. It lists
// only what leads to those.
func (f *finder) listDeletable(ctx context.Context, parent armid.ID, isWanted func(collection string) bool) (ids []armid.ID) {
	collections := slices.DeleteFunc(catalog.DeletableChildren(parent), func(c catalog.Collection) bool {
		return !catalog.HasDeletableBelow(parent, c.Name, isWanted)
	})
	// One answer serves the attempts of a while. The run's own writes outdate it.
	recent, listings := f.Store.Recent(timing.Settle), make([]store.Listing, len(collections))
	store.Parallel(len(listings), func(i int) { listings[i] = recent.ChildrenIn(ctx, parent, collections[i]) })
	for _, listing := range listings {
		f.noteGap(parent, "has children that cannot be listed", listing.Err)
		for _, child := range listing.Items {
			if catalog.HasDELETE(child.ID) && isWanted(path.Base(child.ID.TypeKey())) {
				ids = append(ids, child.ID)
			}
			ids = append(ids, f.listDeletable(ctx, child.ID, isWanted)...)
		}
	}
	return ids
}

// proposeSuspect proposes to discard a live child that the graph lacks, unless an entry says what its delete needs.
func (f *finder) proposeSuspect(ctx context.Context, r *store.Document) {
	if catalog.Of(r.ID).Approval != catalog.NoApproval || catalog.RemovalOf(r.ID) == catalog.DeleteFirst || protectionOf(r, false) != nil {
		f.proposeChild(ctx, r)
		return
	}
	before := len(f.found)
	f.proposeDiscard(ctx, r, "may be one of the children that ARM refuses the delete for, and is not in the graph")
	for i := before; i < len(f.found); i++ {
		f.found[i].Lasting = false // unlike guarded data, someone else may be about to delete it
	}
}
