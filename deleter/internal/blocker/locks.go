package blocker

import (
	"cmp"
	"context"
	"slices"

	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
)

// Locks is the management locks in and above one scope. It is safe for concurrent use.
type Locks struct {
	Err error // why they could not be listed

	all, above []*inventory.Resource
	byRoot     map[string][]*inventory.Resource
}

// LockScope returns the scope whose listing has all the locks that concern id.
func LockScope(id armid.ID) armid.ID { return cmp.Or(id.Group(), id.Root()) }

// ListLocks lists the locks of a scope.
func ListLocks(ctx context.Context, reader *inventory.Reader, scope armid.ID) *Locks {
	listing := reader.Locks(ctx, scope)
	locks := &Locks{Err: listing.Err, all: listing.Items, byRoot: make(map[string][]*inventory.Resource)}
	for _, lock := range locks.all {
		if on := lock.ID.Parent(); on.Contains(scope) {
			locks.above = append(locks.above, lock)
		} else {
			locks.byRoot[on.Root().Key()] = append(locks.byRoot[on.Root().Key()], lock)
		}
	}
	return locks
}

// around returns the locks that may concern id.
func (l *Locks) around(id armid.ID) []*inventory.Resource {
	if id.IsGroup() {
		return l.all
	}
	return slices.Concat(l.above, l.byRoot[id.Root().Key()])
}

// LocksOn adds those of the locks that forbid deleting id.
func (f *Finder) LocksOn(ctx context.Context, locks *Locks, id armid.ID) {
	f.addLocks(ctx, locks.around(id), id, nil, true)
}

// nearbyLocks adds the locks on a resource whose write has not been refused yet. One listing serves
// a whole group. If the listing fails, the write will show the lock.
func (f *Finder) nearbyLocks(ctx context.Context, id armid.ID, deletes bool) {
	scope := LockScope(id)
	if f.locks[scope.Key()] == nil {
		f.locks[scope.Key()] = ListLocks(ctx, f.env.Reader, scope)
	}
	f.addLocks(ctx, f.locks[scope.Key()].around(id), id, nil, deletes)
}

// locked examines a refusal for a lock on one of the scopes. ARM checks locks before anything else,
// so the users that it would refuse for next are examined too. That way no lock is removed for a
// delete that is known to be blocked anyway.
func (f *Finder) locked(ctx context.Context, scopes []armid.ID, deletes bool) {
	self := f.targets[0]
	locks, err := f.readLocks(ctx, self, scopes)
	if err != nil {
		why := "is locked, and its locks cannot be listed: " + errtext.Brief(err).Error()
		for _, scope := range scopes {
			f.note(scope, Immovable, why)
		}
		if len(scopes) == 0 {
			f.add(Blocker{Name: f.env.View.RequiredBy(self), Situation: Immovable, Why: why})
		}
		return
	}
	f.addLocks(ctx, locks, self, scopes, deletes)
	if !deletes || self.IsGroup() || len(f.found.Actions()) == 0 {
		return
	}
	f.LikelyUsers(ctx, nil)
	for i, b := range f.found {
		if b.Unreadable {
			f.found[i].Situation = Immovable // as far as can be told it blocks, so the lock stays on
		}
	}
}

// readLocks lists the locks around id, and those of the scopes that a refusal named. Those may be
// elsewhere: a lock on a storage account can fail the delete of its private endpoint.
func (f *Finder) readLocks(ctx context.Context, id armid.ID, scopes []armid.ID) (locks []*inventory.Resource, err error) {
	scopes = slices.DeleteFunc(slices.Clone(scopes), func(scope armid.ID) bool { return scope.Contains(id) || id.Contains(scope) })
	if !id.IsZero() {
		scopes = append(scopes, id.Root())
	}
	for _, scope := range scopes {
		listing := f.env.Reader.Locks(ctx, scope)
		if listing.State == inventory.Failed {
			return nil, listing.Err
		}
		locks = append(locks, listing.Items...)
	}
	return locks, nil
}

// addLocks adds each lock that forbids deleting id or, if deletes is false, editing it. mentioned are
// the scopes that a refusal named.
func (f *Finder) addLocks(ctx context.Context, locks []*inventory.Resource, id armid.ID, mentioned []armid.ID, deletes bool) {
	deletes = deletes && catalog.RemovalOf(id) != catalog.RemoveByParentPUT // to ARM, that is an edit
	for _, lock := range locks {
		scope := lock.ID.Parent()
		level, forbidsEdits := catalog.LockLevel(lock.Body)
		isMentioned := slices.ContainsFunc(mentioned, func(s armid.ID) bool { return s.Key() == scope.Key() })
		removedWithID := deletes && id.Contains(scope)
		applies := scope.Contains(id) || removedWithID || isMentioned
		forbids := deletes || forbidsEdits
		if applies && forbids && catalog.IsLock(lock.ID) {
			f.addLock(ctx, lock.ID, level)
		}
	}
}

func (f *Finder) addLock(ctx context.Context, id armid.ID, level string) {
	if !f.markExamined(id) {
		return
	}
	// A lock is not part of what it is on, so it belongs to the run only if the graph has the lock itself.
	if m, ok := f.env.View.Locate(id); ok && m.Node.Key() == id.Key() {
		f.addMember(m)
		return
	}
	switch {
	case f.addIfLiftedLate(id):
	case id.Group().IsZero():
		f.note(id, Immovable, "is a "+level+" lock above the resource group, and protects much else")
	default:
		f.propose(ctx, id, "is a "+level+" lock", f.targets[:1], report.Unlock)
	}
}
