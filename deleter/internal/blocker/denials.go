package blocker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// This file holds the rules about the caller's rights. A deny assignment has no delete, so the blocker is the
// resource that has made it, such as a deployment stack or a managed application.

const whyDenies = "protects it with a deny assignment"

func mayBeDenied(f *finder) bool { return f.isUnsent() || f.wasRefusedAs(errclass.Denied) }

// findDenials adds the cause of a denial, which needs no listing once ARM has refused.
func (f *finder) findDenials(ctx context.Context) {
	if f.isUnsent() {
		f.predictOwnDenial(ctx)
	} else if creator := catalog.CreatorOfDenial(f.Refusal.Message); !creator.IsZero() {
		f.examineCreator(ctx, creator, f.target())
	} else if !f.Edits {
		f.findManager(ctx)
	}
}

// findManager examines a denial that names no cause. That is how ARM protects a resource that another one manages.
func (f *finder) findManager(ctx context.Context) {
	self := f.Store.Get(ctx, f.target()).Document
	if self == nil {
		return
	}
	owner := f.readOwner(ctx, self)
	if !f.addIfToBeDeleted(owner) && f.Store.Get(ctx, owner).Presence == snapshot.Deleting {
		f.note(owner, situation.BeingDeleted, whyBeingDeleted)
	}
}

// predictOwnDenial finds out whether the caller lacks the right to delete the target. A failed read predicts nothing.
func (f *finder) predictOwnDenial(ctx context.Context) {
	// The caller's own func may have other rights, and what goes with its owner gets no request.
	if n := f.Order.Find(f.target()); n != nil && (n.Delete != nil || n.Owner != nil) {
		return
	}
	right, known := catalog.RightToDelete(f.target())
	lacks := func(permissions []catalog.Permission) bool { return catalog.Lacks(permissions, right) }
	if known && lacks(f.Store.Optional().Permissions(ctx, right.Scope, lacks).Permissions) {
		f.denied = "the caller's permissions lack " + right.Action
	}
	for _, d := range f.predictDenials(ctx, f.target()) {
		f.denied = cmp.Or(f.denied, `the deny assignment "`+d.Name+`" protects it`)
	}
}

// predictDenials adds the creators of the deny assignments that forbid the caller to delete id. It returns those
// assignments that name no creator.
func (f *finder) predictDenials(ctx context.Context, id armid.ID) (anonymous []catalog.Denial) {
	s := f.Store.Optional()
	denials, _ := denialsOf(ctx, s, id)
	for _, d := range denials {
		switch {
		case !d.Binds(s.Principal(ctx, id)):
		case d.Creator.IsZero():
			anonymous = append(anonymous, d)
		default:
			f.examineCreator(ctx, d.Creator, id)
		}
	}
	return anonymous
}

// denialsOf returns the deny assignments that cover the delete of id, for any principal. With an error there may be more.
func denialsOf(ctx context.Context, s *store.Store, id armid.ID) (covering []catalog.Denial, err error) {
	right, known := catalog.RightToDelete(id)
	if !known {
		return nil, nil
	}
	found := s.Denials(ctx, id)
	for _, d := range found.All {
		if d.Forbids(right) {
			covering = append(covering, d)
		}
	}
	return covering, found.Err
}

// MayBeProtected reports whether a deny assignment covers the delete of a resource, or the assignments cannot be listed.
func MayBeProtected(ctx context.Context, env Env, id armid.ID) bool {
	denials, err := denialsOf(ctx, env.Store.Optional(), id)
	return len(denials) > 0 || err != nil
}

func proposesDeletes(f *finder) bool { return f.isUnsent() && len(f.earlier.In(situation.Outside)) > 0 }

// predictDenialsOfBlockers adds what protects the blockers whose delete is proposed.
func (f *finder) predictDenialsOfBlockers(ctx context.Context) {
	for _, b := range f.earlier.In(situation.Outside) {
		if r := b.Remedies[0]; r.Means == Delete && r.Stage != Unlocks {
			f.indirectly(func() { f.predictDenials(ctx, r.ID) })
		}
	}
}

// examineCreator adds the resource whose deny assignment protects another one.
func (f *finder) examineCreator(ctx context.Context, id, protected armid.ID) {
	if !f.isNew(id) {
		return
	}
	before := len(f.found)
	f.addCreator(ctx, id, protected)
	for i := before; i < len(f.found); i++ {
		f.found[i].Denies = true
	}
}

func (f *finder) addCreator(ctx context.Context, id, protected armid.ID) {
	why := whyDenies
	if protected.Key() != f.target().Key() {
		why = "protects " + protected.String() + " with a deny assignment"
	}
	switch m, inRun := f.View.Locate(id); {
	case inRun && !outcome.Gone(m.Outcome):
		b := m.AsBlocker()
		b.Why = cmp.Or(b.Why, why)
		f.add(b)
		return
	case inRun && time.Since(m.Ended) < catalog.DenialLag:
		f.add(m.asLateHolder(catalog.DenialLag))
		return
	}
	switch creator := f.Store.GetBriefly(ctx, id); {
	case creator.Presence == snapshot.Absent:
		f.note(id, situation.Immovable, "is gone, but still "+why)
	case creator.Presence == snapshot.Deleting:
		f.note(id, situation.BeingDeleted, whyBeingDeleted)
	case creator.Document == nil, f.Edits: // an edited resource stays, so it must not lose its protection
		f.note(id, situation.Immovable, why)
	case !guards(creator.Document, protected):
		f.note(creator.Document.ID, situation.Immovable, why)
	default:
		f.proposeUnguard(ctx, creator.Document, why)
	}
}

// guards reports whether r is a stack whose own body says that it protects id, what id is in, or a part of it.
func guards(r *store.Document, id armid.ID) bool {
	return slices.ContainsFunc(catalog.GuardedBy(r.ID, r.Body), func(g armid.ID) bool { return g.Contains(id) || id.Contains(g) })
}

// OfStack returns the blocker for a stack that guards resources, and lies in a group that is to be deleted.
func OfStack(ctx context.Context, env Env, group armid.ID, stack *store.Document) Blocker {
	f := newInquiry(env, Question{Targets: []armid.ID{group}}).newFinder(nil)
	f.proposeUnguard(ctx, stack, "is in the group, and protects resources with deny assignments")
	return f.found[0]
}

// proposeUnguard adds one blocker for a stack, with its delete as the remedy if that may be offered.
func (f *finder) proposeUnguard(ctx context.Context, stack *store.Document, why string) {
	guarded := catalog.GuardedBy(stack.ID, stack.Body)
	others := slices.DeleteFunc(slices.Clone(guarded), func(id armid.ID) bool { return f.Order.Enclosing(id) != nil })
	if !f.belongsToTeardown(stack.ID, len(others) > 0) {
		f.note(stack.ID, situation.Immovable, why+", and is not part of the teardown")
		return
	}
	if kept := f.firstKept(ctx, guarded); kept != "" {
		f.note(stack.ID, situation.Immovable, why+", and also protects "+kept)
		return
	}
	if why += ", and cannot be put back"; len(others) > 0 {
		why += fmt.Sprintf("; it also protects %d outside the graph, such as %s", len(others), others[0])
	}
	remedy := f.remedy(Delete, api.ActionUnlock, stack.ID, f.Targets[:1])
	remedy.Stage = Unlocks
	f.propose(ctx, stack, why, remedy)
}

// belongsToTeardown reports whether a stack lies in a group that the graph has. If the graph has only some of
// the group's resources, the stack must not guard others, outside the graph.
func (f *finder) belongsToTeardown(stack armid.ID, guardsOthers bool) bool {
	group := stack.Group()
	if group.IsZero() {
		return false
	}
	isTouched := slices.ContainsFunc(f.Order.Nodes, func(n *order.Node) bool { return group.Contains(n.ID) })
	return f.Order.Find(group) != nil || isTouched && !guardsOthers
}

// firstKept names the first of the resources that must be left as it is, and says why. It is "" if there is none.
func (f *finder) firstKept(ctx context.Context, ids []armid.ID) string {
	var outside []armid.ID
	for _, id := range ids {
		switch m, inRun := f.View.Locate(id); {
		case inRun && m.Verdict == outcome.Kept:
			return id.String() + ", which is kept"
		case (!inRun || m.Verdict == outcome.Blocked) && id.Key() != f.target().Key():
			outside = append(outside, id)
		}
	}
	edit := func(id armid.ID) Change { return Change{ID: id, Edits: true} }
	f.clearAll(ctx, outside, func(id armid.ID) (Change, bool) { return edit(id), true })
	for _, id := range outside {
		if objection := f.clearances[edit(id).key()].Objection; objection != nil && objection.Situation == situation.Immovable {
			return id.String() + ", which " + objection.Why
		}
	}
	return ""
}
