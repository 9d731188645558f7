package deleter

import (
	"slices"

	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// Forecast is all that a run of a [Plan] is expected to touch, under some approvals. Count it for a limit, or show
// it to the person who must agree. An id is in at most one of its first four lists.
type Forecast struct {
	// Deleted holds the steps that go, what goes along with them, and what approved actions remove for good.
	Deleted []string
	// Held holds the steps that are expected to stay against the caller's wish, and what their deletes would take
	// along or lead to tidying. A run tries them, and they go if what is in their way has gone by then.
	Held   []string
	Kept   []string
	Absent []string

	Purged    []string   // the resources whose remains are purged, also by an action, and also if they are absent or held
	Changes   []Change   // what happens outside the graph, also for the sake of a step that is held
	Leftovers []Leftover // of the steps that go

	// Blockers holds those that the approvals leave in the way, by the ID of the step.
	Blockers map[string][]Blocker
}

// Change is something that a run does outside the graph. Most are approved actions. A Change with no Kind is a cascade:
// ID is then a step of the plan, and With is what its delete removes outside the graph, such as a machine's disk.
type Change struct {
	Action
	With   []string // what goes along with it
	Undone bool     // it is put back, as a lock is whose scope stays
}

// Forecast adds up what [Plan.Outcomes] means for the resources that have no step. It does no I/O. allow may be nil.
func (p *Plan) Forecast(allow func(Action) bool) *Forecast {
	f := &forecaster{Forecast: &Forecast{Blockers: make(map[string][]Blocker)}, allow: allow, counted: idSet{}, steps: idSet{}, changed: make(map[Action]int)}
	if p == nil {
		return f.Forecast
	}
	if allow == nil {
		f.allow = func(Action) bool { return false }
	}
	expected := p.Outcomes(allow)
	for _, step := range p.Steps {
		f.steps.addNew(step.ID)
		list := f.listFor(step, expected[step.ID])
		*list = append(*list, f.counted.addNew(step.ID)...)
	}
	for _, step := range p.Steps {
		if step.Expect != Kept {
			f.addEffects(step, outcome.Left(expected[step.ID]))
		}
	}
	for _, step := range p.Steps {
		if outcome.Left(step.Expect) {
			f.addBlockers(step, outcome.Left(expected[step.ID]))
		}
	}
	f.dropPurgedLeftovers()
	f.putLocksBack()
	return f.Forecast
}

// forecaster fills a Forecast.
type forecaster struct {
	*Forecast
	allow   func(Action) bool
	steps   idSet
	counted idSet          // what is in one of the four lists
	changed map[Action]int // the index of each action's change
}

func (f *forecaster) listFor(step Step, expected Outcome) *[]string {
	switch {
	case step.Expect == Kept:
		return &f.Kept
	case step.Absent:
		return &f.Absent
	case outcome.Left(expected):
		return &f.Held
	}
	return &f.Deleted
}

// addEffects adds what a step's own delete purges, takes along and leaves behind.
func (f *forecaster) addEffects(step Step, held bool) {
	if step.Purges {
		f.Purged = append(f.Purged, step.ID)
	}
	along, list := f.counted.addNew(f.takenAlong(step)...), &f.Deleted
	if held {
		list = &f.Held
	}
	*list = append(*list, along...)
	for _, l := range step.Leftovers {
		if tidy := (Action{Kind: ActionTidy, ID: l.ID, For: step.ID}); l.Kind == LeftoverDangling && f.allow(tidy) {
			*list = append(*list, f.counted.addNew(l.ID)...)
			f.addChange(tidy, nil)
		} else if !held {
			f.Leftovers = append(f.Leftovers, l)
		}
	}
	if outside := slices.DeleteFunc(along, f.steps.hasParentOf); len(outside) > 0 {
		f.Changes = append(f.Changes, Change{Action: Action{ID: step.ID}, With: outside})
	}
}

// takenAlong returns what a step's delete removes too, except for the blockers whose fate an approval has decided,
// such as a disk in another group. That disk stays after a detach, and is a change of its own after a delete.
func (f *forecaster) takenAlong(step Step) []string {
	decided := idSet{}
	for _, b := range step.Blockers {
		if actions, _ := f.remedy(b); len(actions) > 0 && len(b.Instead) > 0 {
			decided.addNew(b.ID)
		}
	}
	return slices.DeleteFunc(slices.Clone(step.With), func(id string) bool { return decided[Key(id)] || decided.hasParentOf(id) })
}

// remedy returns the approved actions that a run would take against a blocker, and what those remove too.
func (f *forecaster) remedy(b Blocker) (actions []Action, with []string) {
	areApproved := func(actions []Action) bool {
		return len(actions) > 0 && !slices.ContainsFunc(actions, func(a Action) bool { return !f.allow(a) })
	}
	switch {
	case areApproved(b.Actions):
		return b.Actions, b.With
	case areApproved(b.Instead):
		return b.Instead, nil
	}
	return nil, nil
}

// addBlockers leaves out a blocker without an approval if its step goes all the same. An approved action then
// removes that blocker for the sake of another step.
func (f *forecaster) addBlockers(step Step, held bool) {
	for _, b := range step.Blockers {
		actions, with := f.remedy(b)
		if len(actions) == 0 && held {
			f.Blockers[step.ID] = append(f.Blockers[step.ID], b)
		}
		for i, action := range actions {
			if i < len(actions)-1 {
				f.addChange(action, nil)
			} else {
				f.addChange(action, with)
			}
		}
	}
}

// addChange adds an action once, however many steps it serves. A break is added for each step, since it says what is lost.
func (f *forecaster) addChange(action Action, with []string) {
	same := Action{Kind: action.Kind, ID: Key(action.ID)}
	if action.Kind == ActionBreak {
		same.For = Key(action.For)
	}
	i, known := f.changed[same]
	if !known {
		i, f.changed[same] = len(f.Changes), len(f.Changes)
		f.Changes = append(f.Changes, Change{Action: action})
	}
	if action.Kind == ActionPurge && !known {
		f.Purged = append(f.Purged, action.ID)
	}
	with = f.counted.addNew(with...)
	f.Changes[i].With, f.Deleted = append(f.Changes[i].With, with...), append(f.Deleted, with...)
	if removesItsID(action) {
		f.Deleted = append(f.Deleted, f.counted.addNew(action.ID)...)
	}
}

// removesItsID reports whether an action deletes the resource that it names. To discard a group only lets its steps go.
func removesItsID(action Action) bool {
	id, _ := armid.ParseListed(action.ID)
	return slices.Contains([]ActionKind{ActionDelete, ActionUnlock, ActionTidy}, action.Kind) || action.Kind == ActionDiscard && !id.IsGroup()
}

func (f *forecaster) dropPurgedLeftovers() {
	f.Leftovers = slices.DeleteFunc(f.Leftovers, func(l Leftover) bool {
		_, purged := f.changed[Action{Kind: ActionPurge, ID: Key(l.ID)}]
		return purged
	})
}

// putLocksBack stops counting a lock as deleted if its scope stays. A deployment stack is never put back.
func (f *forecaster) putLocksBack() {
	deleted, undone := idSet{}, idSet{}
	deleted.addNew(f.Deleted...)
	for i, c := range f.Changes {
		lock, _ := armid.ParseListed(c.ID)
		if c.Kind == ActionUnlock && catalog.IsLock(lock) && !deleted.hasParentOf(c.ID) && !deleted[lock.Group().Key()] {
			f.Changes[i].Undone = true
			undone.addNew(c.ID)
		}
	}
	f.Deleted = slices.DeleteFunc(f.Deleted, func(id string) bool { return undone[Key(id)] })
}

// idSet holds ids by their keys.
type idSet map[string]bool

// addNew adds ids, and returns those that the set did not have.
func (s idSet) addNew(ids ...string) (added []string) {
	for _, id := range ids {
		if key := Key(id); !s[key] {
			s[key], added = true, append(added, id)
		}
	}
	return added
}

// hasParentOf reports whether the set has a resource that id is nested in, at any depth. A group does not count.
func (s idSet) hasParentOf(text string) bool {
	id, _ := armid.ParseListed(text)
	for above := id.Parent(); !above.IsZero() && !above.IsGroup(); above = above.Parent() {
		if s[above.Key()] {
			return true
		}
	}
	return false
}
