package blocker

import (
	"cmp"
	"context"
	"slices"

	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
)

// Refusal examines ARM's refusal of a delete or, if deletes is false, of an edit.
func (f *Finder) Refusal(ctx context.Context, info errclass.Info, deletes bool) {
	var mentioned []armid.ID
	for _, text := range info.Blockers {
		if id, err := armid.Parse(text); err == nil {
			mentioned = append(mentioned, id)
		}
	}
	switch {
	case info.Class == errclass.DependencyFailed:
		f.failedDependencies(ctx, mentioned)
	case info.Class == errclass.Locked:
		f.locked(ctx, mentioned, deletes)
	case info.Class == errclass.Busy:
		if f.busy(ctx, mentioned); deletes && len(f.found) == 0 && (info.Guessed || f.hasEntryFor(info.Code)) {
			f.unexplained(ctx, info)
		}
	case !deletes: // any other refusal of an edit is no reason to touch the resource's users
	case info.Class == errclass.InUse:
		f.inUse(ctx, info, mentioned)
	case info.Class == errclass.Denied:
		f.denied(ctx)
	case mayBeAboutState(info), f.hasEntryFor(info.Code):
		f.unexplained(ctx, info)
	}
}

// mayBeAboutState reports whether a refusal of no known code may be one that the catalog can explain.
func mayBeAboutState(info errclass.Info) bool {
	return info.Guessed && slices.Contains([]errclass.Class{errclass.Invalid, errclass.Conflict, errclass.Failed}, info.Class)
}

// hasEntryFor reports whether the target's type has a step or a parameter for the code.
func (f *Finder) hasEntryFor(code string) bool {
	entry := catalog.Of(f.targets[0])
	return slices.ContainsFunc(entry.Steps, func(s catalog.BeforeStep) bool { return s.Codes.Has(code) }) ||
		slices.ContainsFunc(entry.Parameters, func(p catalog.Parameter) bool { return p.Codes.Has(code) })
}

func codeOf(info errclass.Info) string { return cmp.Or(info.Code, "none") }

func (f *Finder) inUse(ctx context.Context, info errclass.Info, mentioned []armid.ID) {
	overChildren := errtext.MentionsChildren(info.Message)
	search := userSearch{targets: f.targets, mentioned: mentioned}
	if len(mentioned) == 0 && !overChildren {
		search.reach = anyIfNoneCertain
	}
	// A child that blocks may itself be what lists a user, so it is looked for first.
	if len(mentioned) == 0 || slices.ContainsFunc(mentioned, f.targets[0].Contains) {
		f.blockingChildren(ctx, f.targets[0], false)
	}
	if len(f.found) > 0 {
		search.reach = certainOnly
	}
	f.users(ctx, search)
	if f.found.Worst() <= Lagging {
		f.lateHolders()
	}
	// A step cannot help while a user or a late holder explains the refusal.
	if f.found.ReleasedBy().IsZero() && (len(mentioned) == 0 || f.found.Worst() <= Child) {
		f.service(ctx, codeOf(info))
	}
	if len(mentioned) == 0 && overChildren {
		f.unnamedChildren(ctx)
	}
	namesNobody := !slices.ContainsFunc(mentioned, func(id armid.ID) bool { return !f.targets[0].Contains(id) })
	unexplained := f.found.Worst() <= Lagging && f.found.ReleasedBy().IsZero()
	if namesNobody && unexplained && !overChildren && !f.targets[0].IsGroup() {
		f.searchUsers(ctx, true)
	}
	f.checkParentCanGo(ctx)
}

// unexplained examines a refusal whose class is only a guess. It acts on what the catalog knows for
// certain, and on nothing else.
func (f *Finder) unexplained(ctx context.Context, info errclass.Info) {
	f.service(ctx, codeOf(info))
	if len(catalog.Of(f.targets[0].Root()).EnforcedUsers)+len(catalog.Of(f.targets[0]).Users) > 0 {
		f.users(ctx, userSearch{targets: f.targets})
		if len(f.found) == 0 {
			f.searchUsers(ctx, false)
		}
	}
	f.checkParentCanGo(ctx)
}

// busy examines a refusal for another operation. That may be a long delete: an earlier run's delete
// of the target or of what it is in, or this run's delete of something that the message mentions.
func (f *Finder) busy(ctx context.Context, mentioned []armid.ID) {
	self := f.targets[0]
	for _, id := range append(mentioned, self, self.Root(), self.Group()) {
		id = catalog.Actionable(id)
		if !f.markExamined(id) {
			continue
		}
		if m, ok := f.env.View.Locate(id); ok && m.Outcome == "" && !m.WaitsForAsker {
			f.addUnverified(m)
		} else if reading := f.read(ctx, id); reading.Presence == inventory.Deleting {
			f.note(reading.Resource.ID, BeingDeleted, whyBeingDeleted)
		}
	}
}

// denied examines a denial, which is how ARM protects a resource that another one manages.
func (f *Finder) denied(ctx context.Context) {
	r := f.read(ctx, f.targets[0]).Resource
	if r == nil || f.addOwnerInRun(ctx, r) {
		return
	}
	if owner := f.readOwner(ctx, r); !owner.IsZero() && f.read(ctx, owner).Presence == inventory.Deleting {
		f.note(owner, BeingDeleted, whyBeingDeleted)
	}
}

// failedDependencies examines the resources that a refusal says are in a Failed state.
func (f *Finder) failedDependencies(ctx context.Context, mentioned []armid.ID) {
	if len(mentioned) == 0 && f.targets[0].IsChild() {
		mentioned = append(mentioned, f.targets[0].Parent())
	}
	for _, id := range mentioned {
		if id = catalog.Actionable(id); !id.IsGroup() && !id.IsSubscription() {
			f.failedDependency(ctx, id)
		}
	}
}

func (f *Finder) failedDependency(ctx context.Context, id armid.ID) {
	if !f.markExamined(id) {
		return
	}
	// A resource that is going to be deleted needs no repair. One that the run had to leave does.
	m, inRun := f.env.View.Locate(id)
	willBeDeleted := inRun && m.willBeDeleted()
	if willBeDeleted && !m.WaitsForAsker {
		f.addMember(m)
		return
	}
	switch r := f.readLive(ctx, id); {
	case r == nil:
	case !r.State().IsFailed():
		f.note(id, Lagging, "is not Failed")
	case willBeDeleted:
		f.addMember(m)
	case f.addAttachmentIfGoing(ctx, r):
	case !catalog.Has(r.ID, catalog.Repairable) && !catalog.Has(r.ID.Root(), catalog.Repairable):
		f.noteNoRemedy(r.ID, "is Failed, and writing it back could lose settings that a read does not show")
	default:
		f.propose(ctx, r.ID, "is Failed", f.targets[:1], report.Repair)
	}
}
