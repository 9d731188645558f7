package blocker

import (
	"context"
	"errors"
	"slices"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
)

// finder collects what one rule finds.
type finder struct {
	*inquiry
	earlier List // what the earlier rounds have found
	found   List

	indirect bool // what is added now is indirect
	examined map[string]bool
}

func (in *inquiry) newFinder(earlier List) *finder {
	return &finder{inquiry: in, earlier: earlier, examined: make(map[string]bool)}
}

const (
	whyGone         = "is gone"
	whyBeingDeleted = "is being deleted"
)

func (f *finder) add(b Blocker) {
	b.Indirect = f.indirect
	f.found = append(f.found, b)
}

func (f *finder) note(id armid.ID, s situation.Situation, why string) {
	f.add(Blocker{Name: id.String(), Situation: s, Why: why})
}

// noteNoRemedy adds a live blocker that no action may clear for this write, but that nothing protects.
func (f *finder) noteNoRemedy(id armid.ID, why string) {
	f.add(Blocker{Name: id.String(), Situation: situation.Immovable, Why: why, MayBeDeleted: true})
}

// noteGap remembers a failed read that may hide a blocker. It ignores nil.
func (f *finder) noteGap(id armid.ID, what string, err error) {
	if err != nil && !errors.Is(err, store.ErrNoClient) {
		f.gaps = append(f.gaps, Blocker{Name: id.String(), Situation: situation.Unverified, Why: what + ": " + errtext.Brief(err).Error()})
	}
}

// indirectly marks what find adds as indirect.
func (f *finder) indirectly(find func()) {
	defer func(was bool) { f.indirect = was }(f.indirect)
	f.indirect = true
	find()
}

// isNew notes that id is being examined, and reports whether this is the rule's first look at it.
func (f *finder) isNew(id armid.ID) bool {
	first := !f.examined[id.Key()]
	f.examined[id.Key()] = true
	return first
}

func (f *finder) inRun(id armid.ID) bool {
	_, ok := f.View.Locate(id)
	return ok
}

// addIfHarmless adds a member that only a message names, if believing the message can do no harm:
// the write then merely waits. It reports whether it added the member.
func (f *finder) addIfHarmless(m Member) (added bool) {
	b := m.AsBlocker()
	harmless := b.Situation == situation.Lagging || b.Situation == situation.Pending && !m.WaitsForAsker
	if harmless {
		f.add(b)
	}
	return harmless
}

// readLive reads a suspected blocker. If it is gone, being deleted or unreadable, readLive adds
// that as the blocker and returns nil.
func (f *finder) readLive(ctx context.Context, id armid.ID) *store.Document {
	switch reading := f.Store.Get(ctx, id); reading.Presence {
	case snapshot.Present:
		return reading.Document
	case snapshot.Absent:
		f.note(id, situation.Lagging, whyGone)
	case snapshot.Deleting:
		f.note(id, situation.BeingDeleted, whyBeingDeleted)
	default:
		// It may belong to a service that runs in a subscription of its own, and lets go by itself.
		why := "is named as its user, and cannot be read: " + errtext.Brief(reading.Err).Error()
		f.add(Blocker{Name: id.String(), Situation: situation.Lagging, Why: why, Unreadable: true})
	}
	return nil
}

// clearanceKey is a [Change] whose id is spelled in one way.
type clearanceKey struct {
	id         string
	edits      bool
	approvedAs api.ActionKind
}

func (c Change) key() clearanceKey { return clearanceKey{c.ID.Key(), c.Edits, c.ApprovedAs} }

// changeOf returns an edit of a resource, or else its delete under an action of the kind.
func changeOf(id armid.ID, edits bool, kind api.ActionKind) Change {
	if edits {
		return Change{ID: id, Edits: true}
	}
	return Change{ID: id, ApprovedAs: kind}
}

// clearAll asks the gate about many changes side by side, for later calls of clear. changeFor may read,
// and returns false for a resource that needs no change.
func (f *finder) clearAll(ctx context.Context, ids []armid.ID, changeFor func(armid.ID) (Change, bool)) {
	changes, answers := make([]Change, len(ids)), make([]*Clearance, len(ids))
	f.Store.Expect(ids...)
	store.Parallel(len(ids), func(i int) {
		change, needed := changeFor(ids[i])
		change.View = f.View
		if _, known := f.clearances[change.key()]; needed && !known {
			changes[i], answers[i] = change, new(f.Gate.Clear(ctx, change))
		}
	})
	for i, answer := range answers {
		if answer != nil {
			f.clearances[changes[i].key()] = *answer
		}
	}
}

// clear asks the catalog and the gate about a change. If either objects, clear adds the objection and returns false.
func (f *finder) clear(ctx context.Context, change Change) (_ Clearance, ok bool) {
	if catalog.IsBeyondActions(change.ID) {
		f.note(change.ID, situation.Immovable, whyMember)
		return Clearance{}, false
	}
	answer, known := f.clearances[change.key()]
	if !known {
		change.View = f.View
		answer = f.Gate.Clear(ctx, change)
		f.clearances[change.key()] = answer
	}
	if answer.Objection != nil {
		f.add(*answer.Objection)
	}
	return answer, answer.Objection == nil
}

// remedy returns a remedy that needs an approval of the kind for id, on behalf of each of the targets.
func (f *finder) remedy(means Means, kind api.ActionKind, id armid.ID, targets []armid.ID) Remedy {
	r := Remedy{Means: means, ID: id, Targets: targets}
	for _, freed := range targets {
		if action := (api.Action{Kind: kind, ID: id.String(), For: f.View.RequiredBy(freed)}); !slices.Contains(r.Actions, action) {
			r.Actions = append(r.Actions, action)
		}
	}
	return r
}

// propose adds a live resource outside the graph, with the remedies that would clear it. If another run
// will delete the resource, or the gate objects, propose adds that instead and returns false.
func (f *finder) propose(ctx context.Context, r *store.Document, why string, remedies ...Remedy) (proposed bool) {
	if f.View.AwaitElsewhere(r.ID) {
		f.note(r.ID, situation.BeingDeleted, "is to be deleted by another run")
		return false
	}
	kind := remedies[0].Actions[0].Kind
	clearance, ok := f.clear(ctx, changeOf(r.ID, api.KeepsID(kind), kind))
	if ok {
		identity := target.IdentityOf(r.Facts(), nil)
		f.add(clearance.addTo(Blocker{Name: r.ID.String(), Situation: situation.Outside, Why: why, Remedies: remedies, Identity: identity}))
	}
	return ok
}

// proposeForTarget adds a remedy that changes the target or its contents, and needs an approval of the
// kind for the resource affected.
func (f *finder) proposeForTarget(ctx context.Context, kind api.ActionKind, affected *store.Document, why string, r Remedy) {
	b := Blocker{Name: affected.ID.String(), Situation: situation.Outside, Why: why, Lasting: kind == api.ActionDiscard}
	// The target's own write passes the gate anyway.
	var clearance Clearance
	if affected.ID.Key() != f.target().Key() {
		var ok bool
		onlyEdits := kind == api.ActionModify && r.Means != Delete
		if clearance, ok = f.clear(ctx, changeOf(affected.ID, onlyEdits, kind)); !ok {
			return
		}
	}
	r.Actions = []api.Action{{Kind: kind, ID: b.Name, For: f.View.RequiredBy(f.target())}}
	b.Remedies, b.Identity = []Remedy{r}, target.IdentityOf(affected.Facts(), nil)
	f.add(clearance.addTo(b))
}

// addTo adds to a proposal what the gate has found that it would remove and need.
func (c Clearance) addTo(b Blocker) Blocker {
	b.Along, b.Why, b.MustWait, b.NeededBy = c.Along, b.Why+c.Why, c.MustWait, c.NeededBy
	b.Remedies[0].Actions = slices.Concat(b.Remedies[0].Actions, c.Approvals)
	return b
}
