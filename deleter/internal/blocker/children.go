package blocker

import (
	"context"
	"errors"
	"slices"

	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
)

// child examines a suspected blocker that is in the target. It is part of the target, so deleting it
// needs no approval, unless its type says otherwise.
func (f *Finder) child(ctx context.Context, id armid.ID) {
	if !mayBlockParent(id) || !f.markExamined(id) {
		return
	}
	m, inRun := f.env.View.Locate(id)
	inRun = inRun && m.Node.Key() == id.Key()
	if inRun && f.addUnverified(m) {
		return
	}
	r := f.readLive(ctx, id)
	switch approval := catalog.Of(id).Approval; {
	case r == nil:
		return
	case inRun && m.Outcome == "" && m.Node.DeletedWith != nil:
		f.add(Blocker{Name: m.Node.Name, Situation: Child, Node: m.Node})
	case inRun:
		f.addMember(m)
	case f.addIfUnderProtection(r):
	case approval == catalog.NeedsDiscard:
		f.proposeRemedy(ctx, report.Discard, r.ID, "holds data that ARM guards against the delete", Remedy{Kind: report.Delete, ID: r.ID, Last: true})
	case approval == catalog.NeedsModify && f.addOtherEndInRun(r):
	case approval == catalog.NeedsModify:
		f.proposeRemedy(ctx, report.Modify, r.ID, "ties it to a resource that stays", Remedy{Kind: report.Delete, ID: r.ID, Last: true})
	case !f.addIfProtected(ctx, id, report.Delete):
		f.add(Blocker{Name: id.String(), Situation: Child, Remedies: []Remedy{{Kind: report.Delete, ID: id}}, With: f.check(ctx, id, report.Delete).With})
	}
	f.indirectly(func() { f.blockingChildren(ctx, id, false) })
}

// addOtherEndInRun adds the resource that a connection leads to if the run deletes that, which removes
// the connection too. It reports whether it did.
func (f *Finder) addOtherEndInRun(connection *inventory.Resource) (added bool) {
	for _, use := range relation.ListedUsers(connection.Facts()) {
		if m, inRun := f.env.View.Locate(use.User); inRun && f.addUnverified(m) {
			return true
		}
	}
	return false
}

// mayBlockParent is false for a child that the parent's delete is known to remove, which is never the
// real cause of a refusal. It is false for a lock too, which is not part of what it protects.
func mayBlockParent(id armid.ID) bool {
	goesWithParent := !catalog.RemovalOf(id).Is(catalog.UnknownRemoval, catalog.DeleteFirst)
	return !goesWithParent && !catalog.IsLock(id) && catalog.Actionable(id).Key() == id.Key()
}

// blockingChildren lists the children that the catalog knows to block a parent. Those of the first
// stage that has any are direct blockers, and the later ones are indirect.
func (f *Finder) blockingChildren(ctx context.Context, parent armid.ID, refused bool) {
	var softDeleted []armid.ID
	before := len(f.found)
	for _, stage := range catalog.BlockingChildren(parent) {
		var ids []armid.ID
		for _, l := range stage {
			listing := f.env.Reader.List(ctx, l, parent, nil)
			f.noteGap(parent, "has children that cannot be listed", listing.Err)
			for _, item := range listing.Items {
				if item.IsGone() {
					softDeleted = append(softDeleted, item.ID)
				} else if parent.Contains(item.ID) {
					ids = append(ids, item.ID)
				}
			}
		}
		f.readAll(ctx, ids)
		examine := func() {
			for _, id := range ids {
				f.child(ctx, id)
			}
		}
		if f.found[before:].Direct().Worst() > Lagging {
			f.indirectly(examine)
		} else {
			examine()
		}
	}
	if refused && len(f.found) == before {
		for _, id := range softDeleted {
			f.note(id, Immovable, "is soft-deleted, and blocks the delete until its retention ends")
		}
	}
}

// unnamedChildren serves a refusal over nested resources that names none. ARM counts the tracked
// children. If a listing fails, the refusal is taken for lag.
func (f *Finder) unnamedChildren(ctx context.Context) {
	parent := f.targets[0]
	if parent.IsGroup() {
		return
	}
	for _, r := range slices.Concat(f.env.Reader.AllChildren(ctx, parent, true).Items, f.env.Reader.Contents(ctx, parent.Group()).Items) {
		if r.ID.Parent().Key() == parent.Key() && r.Location() != "" {
			f.child(ctx, r.ID)
		}
	}
}

// ChildrenFirst adds those of the children that must be deleted before the target, without waiting
// for ARM to refuse. It adds nothing if it cannot tell whether the target could then go, or if the
// target needs a step that only a refusal may call for.
func (f *Finder) ChildrenFirst(ctx context.Context, children []*order.Node) {
	for _, n := range children {
		if m, _ := f.env.View.Locate(n.ID); catalog.RemovalOf(n.ID) == catalog.DeleteFirst && m.Outcome == "" {
			f.add(Blocker{Name: n.Name, Situation: Child, Node: m.Node})
		}
	}
	if len(f.found) > 0 {
		f.service(ctx, predicted)
	}
	f.checkParentCanGo(ctx)
	needsRefusal := slices.ContainsFunc(f.found, func(b Blocker) bool {
		return len(b.Remedies) > 0 && b.Remedies[0].Step != nil && !b.Remedies[0].Step.Entry.PreventsDamage
	})
	if locks := f.locks[LockScope(f.targets[0]).Key()]; needsRefusal || f.found.Worst() == Unverified || locks != nil && locks.Err != nil {
		f.found = nil
	}
}

// checkParentCanGo looks for what would still block the target once its children are gone and its
// steps are taken. ARM refuses over those first, and a parent that has to stay should stay whole.
func (f *Finder) checkParentCanGo(ctx context.Context) {
	var children []armid.ID
	changesParent := false
	for _, b := range f.found {
		if b.Situation != Child && !b.isInTarget() {
			continue
		}
		changesParent = true
		if id, err := armid.Parse(b.Name); err == nil && id.Key() != f.targets[0].Key() && f.targets[0].Contains(id) {
			children = append(children, id)
		}
	}
	if !changesParent {
		return
	}
	f.readAll(ctx, children)
	f.LikelyUsers(ctx, children)
	f.nearbyLocks(ctx, f.targets[0], true)
	if len(f.found.In(Child)) == 0 {
		return // each change has an approval of its own
	}
	for i, b := range f.found {
		if b.Unreadable {
			f.found[i].Situation, f.found[i].Indirect = Unverified, false
		}
	}
	f.found = append(f.found, f.gaps...)
}

// noteGap remembers a failed read that may hide a blocker. It ignores nil.
func (f *Finder) noteGap(id armid.ID, what string, err error) {
	if err != nil && !errors.Is(err, inventory.ErrNoClient) {
		f.gaps = append(f.gaps, Blocker{Name: id.String(), Situation: Unverified, Why: what + ": " + errtext.Brief(err).Error()})
	}
}

// Gaps returns the failed reads that may hide a blocker.
func (f *Finder) Gaps() List { return f.gaps }
