package engine

import (
	"slices"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/leftover"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
)

// ledger notes what a run has sent, and what came of it. The zero ledger is empty. It is safe for
// concurrent use.
type ledger struct {
	mu        sync.Mutex
	entries   map[*order.Node]*entry   // only of the jobs that have more to note than that they were accepted
	accepted  []bool                   // entry.accepted, by job, so that most jobs need no entry
	actions   map[api.Action]bool      // those that are in the report
	models    map[string]catalog.Model // of each resource when the run last began to edit it, by key
	deletions []*deletion
	departed  []*deletion           // those whose type lets go late
	changes   []*change             // those that may have to be undone, in their order
	sent      map[string]sentDelete // by the key of the resource
}

// entry is what the ledger notes about one job's resource.
type entry struct {
	accepted      bool        // ARM took a delete of it; only [ledger.accept] sets it
	takenAlong    bool        // ARM took the delete of another resource, which removes it too
	outOfPatience bool        // its delete was refused for all of its patience
	purged        bool        // its purge has been confirmed
	refusal       *api.Result // of its latest attempt
	held          bool        // that refusal was the gate's, so ARM has not answered

	timedOutAfter time.Duration // how long its delete had been tried when Timeout ended that; otherwise 0

	// Any job that works for the resource's sake adds to these.
	actions     []api.Action
	undone      []api.Action
	beforeSteps []string
	removed     []string
	leftovers   []api.Leftover
	unread      []string
}

// deletion is what a worker knows about a resource that it has seen gone.
type deletion struct {
	leftover.Deleted
	beneficiary *order.Node
	at          time.Time
	along       relation.Along    // what is expected to have gone with it
	failed      bool              // the resource itself is not gone, and only along is set
	remains     *leftover.Remains // unless they have been purged
}

// entryOf returns a copy of a resource's entry. n may be nil.
func (l *ledger) entryOf(n *order.Node) entry {
	e, _ := l.notesOn(n)
	return e
}

// notesOn is entryOf, and reports whether the entry has anything to add to a result.
func (l *ledger) notesOn(n *order.Node) (e entry, ok bool) {
	if n == nil {
		return e, false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	noted := l.entries[n]
	if noted != nil {
		e = *noted
	}
	e.accepted = n.Job < len(l.accepted) && l.accepted[n.Job]
	return e, noted != nil
}

// accept notes that ARM has taken a delete of a resource.
func (l *ledger) accept(n *order.Node) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if missing := n.Job + 1 - len(l.accepted); missing > 0 {
		l.accepted = append(l.accepted, make([]bool, missing)...)
	}
	l.accepted[n.Job] = true
	if e := l.entries[n]; e != nil {
		e.refusal = nil
	}
}

// update calls change with the mutex held. change may append to the entry's slices, but not alter their items.
func (l *ledger) update(n *order.Node, change func(*entry)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entries == nil {
		l.entries, l.actions = make(map[*order.Node]*entry), make(map[api.Action]bool)
	}
	if l.entries[n] == nil {
		l.entries[n] = new(entry)
	}
	change(l.entries[n])
}

// complete adds the entry to a resource's result. If that has no outcome yet, it tells of the latest refusal.
func (e entry) complete(result api.Result) api.Result {
	if result.Outcome == "" && e.refusal != nil {
		result = *e.refusal
	}
	result.Actions, result.BeforeSteps, result.Purged = slices.Clone(e.actions), slices.Clone(e.beforeSteps), e.purged
	result.Removed, result.Leftovers = target.Distinct(e.removed), slices.Clone(e.leftovers)
	result.Undone, result.Unread = slices.Clone(e.undone), target.Distinct(e.unread)
	return result
}

// isTried is [blocker.Member.Tried]. The latest refusal decides, since a server error also counts as accepted.
func (e entry) isTried() bool {
	if e.refusal != nil && !e.held {
		return !errclass.Is(e.refusal.Err, errclass.Denied) && !store.IsOutage(e.refusal.Err)
	}
	return e.accepted
}

// addAction notes that an action was sent for a resource's sake, and reports whether that is news.
func (l *ledger) addAction(n *order.Node, action api.Action) (first bool) {
	l.update(n, func(e *entry) {
		if first = !l.actions[action]; first {
			l.actions[action], e.actions = true, append(e.actions, action)
		}
	})
	return first
}

// addUndone notes that the actions which changed id have been put back. A lock is then no longer removed.
func (l *ledger) addUndone(n *order.Node, id armid.ID, actions []api.Action) {
	l.update(n, func(e *entry) {
		for _, action := range actions {
			if slices.Contains(e.actions, action) && !slices.Contains(e.undone, action) {
				e.undone = append(e.undone, action)
			}
		}
		e.removed = slices.DeleteFunc(slices.Clone(e.removed), func(removed string) bool { return armid.Key(removed) == id.Key() })
	})
}

func (l *ledger) addLeftover(n *order.Node, left api.Leftover) {
	l.update(n, func(e *entry) { e.leftovers = append(e.leftovers, left) })
}

// addUnread notes what could not be looked for. See [api.Result.Unread].
func (l *ledger) addUnread(n *order.Node, what ...string) {
	if len(what) > 0 {
		l.update(n, func(e *entry) { e.unread = append(e.unread, what...) })
	}
}

// addFailedRead is addUnread for a read that has failed. It ignores nil.
func (l *ledger) addFailedRead(n *order.Node, what string, err error) {
	if err != nil {
		l.addUnread(n, what+": "+errtext.Brief(err).Error())
	}
}

// accountedFor returns the keys of the resources that the run has seen go, or has named as leftovers.
func (l *ledger) accountedFor() map[string]bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	keys := make(map[string]bool)
	for _, d := range l.deletions {
		keys[d.ID.Key()] = true
	}
	for _, e := range l.entries {
		for _, left := range e.leftovers {
			keys[armid.Key(left.ID)] = true
		}
	}
	return keys
}

func (l *ledger) addRemoved(n *order.Node, id string) {
	l.update(n, func(e *entry) { e.removed = append(e.removed, id) })
}

func (l *ledger) addDeletion(d deletion) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.deletions = append(l.deletions, &d); catalog.Of(d.ID).Release != nil {
		l.departed = append(l.departed, &d)
	}
}

// allDeletions must not be called while a job is running.
func (l *ledger) allDeletions() []*deletion { return l.deletions }

// lateHolders is [blocker.View.Departed].
func (l *ledger) lateHolders() (departed []blocker.Departed) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, d := range l.departed {
		departed = append(departed, blocker.Departed{ID: d.ID, Facts: d.Facts, At: d.at, Remains: d.remains})
	}
	return departed
}

// notePurged notes that the remains of a late holder are gone too, which starts its time to let go.
func (l *ledger) notePurged(id armid.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, d := range l.departed {
		if d.ID.Key() != id.Key() {
			continue
		}
		d.remains, d.at = nil, time.Now()
		if e := l.entries[d.beneficiary]; e != nil {
			e.leftovers = slices.DeleteFunc(slices.Clone(e.leftovers), func(left api.Leftover) bool { return armid.Key(left.ID) == id.Key() })
		}
	}
}

// editedModel is [blocker.View.EditedModel].
func (l *ledger) editedModel(id armid.ID) catalog.Model {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.models[id.Key()]
}

func (l *ledger) setEditedModel(id armid.ID, model catalog.Model) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.models == nil {
		l.models = make(map[string]catalog.Model)
	}
	l.models[id.Key()] = model
}
