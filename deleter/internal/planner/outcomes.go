package planner

import (
	"maps"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/sharedlist"
)

// Outcomes returns what a run of the steps is expected to report for each of them, if it gets the approvals
// that allow gives. allow may be nil. It does no I/O, and goes only by what the steps record, so it also
// serves a plan that has been stored.
func Outcomes(steps []api.Step, allow func(api.Action) bool) []outcome.Outcome {
	f := newForecast(steps, allow)
	isRecorded := !slices.ContainsFunc(steps, func(s api.Step) bool { return s.Expect == "" })
	if !isRecorded || slices.Contains(slices.Collect(maps.Values(f.approved)), true) {
		return f.workOut()
	}
	// A stored plan says the same whichever release reads it.
	expected := make([]outcome.Outcome, len(steps))
	for i, step := range steps {
		expected[i] = step.Expect
	}
	return expected
}

func (f *forecast) workOut() []outcome.Outcome {
	// An approved delete for one step may also clear the way for another, whose own actions are not approved.
	for {
		f.outcomes, f.visited = make([]outcome.Outcome, len(f.steps)), make([]bool, len(f.steps))
		for i := range f.steps {
			f.outcomeOf(i)
		}
		if !f.noteRemovedBlockers() {
			return f.outcomes
		}
	}
}

// forecast gathers the [outcome.Facts] of each step. A step is known by its index.
type forecast struct {
	steps    []api.Step
	byKey    map[string]int
	parents  map[int]int                      // the ancestor to whose delete a child is left
	children map[int][]int                    // the reverse of parents
	firsts   sharedlist.Memo[api.Edge, []int] // see [forecast.stepsBefore]

	approved map[api.Action]bool
	removed  map[string]bool // the keys of the blockers that approved actions delete
	// removedEarly holds those of removed that go before any parent gives up. A child that is left to its
	// parent has its turn only after that.
	removedEarly map[string]bool

	outcomes []outcome.Outcome
	visited  []bool
}

func newForecast(steps []api.Step, allow func(api.Action) bool) *forecast {
	f := &forecast{
		steps: steps, byKey: make(map[string]int, len(steps)), parents: make(map[int]int), children: make(map[int][]int),
		approved: make(map[api.Action]bool), removed: make(map[string]bool), removedEarly: make(map[string]bool),
	}
	for i, step := range steps {
		f.byKey[target.KeyOf(step.ID)] = i
	}
	for i, step := range steps {
		// LeftTo may also be an owner, whose edge is in After like any other.
		if parent, ok := f.byKey[target.KeyOf(step.LeftTo)]; ok && strings.HasPrefix(armid.Key(step.ID), armid.Key(step.LeftTo)+"/") {
			f.parents[i], f.children[parent] = parent, append(f.children[parent], i)
		}
		for _, b := range step.Blockers {
			for _, a := range slices.Concat(b.Actions, b.Instead) {
				if _, asked := f.approved[a]; !asked && allow != nil {
					f.approved[a] = allow(a)
				}
			}
		}
	}
	return f
}

// outcomeOf returns "" for a step that is being worked out, which only a cycle in an edited plan leads back to.
func (f *forecast) outcomeOf(i int) outcome.Outcome {
	if f.visited[i] {
		return f.outcomes[i]
	}
	f.visited[i] = true
	facts := f.factsBeforeAttempt(i)
	facts.PredecessorLeft = facts.PredecessorLeft || f.steps[i].Denied == "" && f.isHeldByChild(i)
	facts.Blocked = f.isBlocked(i)
	facts.Failed = !facts.WasAbsent && removalOf(f.steps[i]) == target.NotRemovable
	if f.steps[i].Denied != "" {
		facts.Blocked, facts.Failed = f.isHeldAtGate(i), true // ARM checks the caller's rights before anything else
	}
	facts.Gone = true
	f.outcomes[i] = outcome.Of(facts)
	return f.outcomes[i]
}

// factsBeforeAttempt returns what a worker knows when its turn comes.
func (f *forecast) factsBeforeAttempt(i int) outcome.Facts {
	step := &f.steps[i]
	facts := outcome.Facts{Verdict: f.verdictOn(step), Requested: step.Origin != api.OriginChild, WasAbsent: step.Absent}
	if parent, ok := f.parents[i]; ok && !f.goesBefore(i, parent) {
		facts.Parent = f.outcomeOf(parent)
	}
	hasChildren := len(f.children[i]) > 0
	for _, first := range f.firsts.Get(step.After, f.stepsBefore) {
		if isOwnChild := hasChildren && f.isLeftTo(first, i); !isOwnChild && outcome.Left(f.outcomeOf(first)) {
			facts.PredecessorLeft = true
		}
	}
	return facts
}

// stepsBefore returns the steps that the edges say must go first.
func (f *forecast) stepsBefore(after []api.Edge) (firsts []int) {
	for _, id := range mustGoFirst(after) {
		if first, ok := f.byKey[target.KeyOf(id)]; ok {
			firsts = append(firsts, first)
		}
	}
	return firsts
}

func (f *forecast) isLeftTo(child, i int) bool {
	parent, isLeft := f.parents[child]
	return isLeft && parent == i
}

// verdictOn returns what the gate says of a step whether or not its turn comes.
func (f *forecast) verdictOn(step *api.Step) outcome.Outcome {
	if step.KeptFor != "" || step.Expect == outcome.Kept {
		return outcome.Kept
	}
	for _, b := range step.Blockers {
		settled := len(b.Actions) == 0 && !b.Denies && step.Expect == outcome.Blocked
		if settled || slices.ContainsFunc(b.Actions, discardsGroup) && !f.isCleared(b) {
			return outcome.Blocked
		}
	}
	return ""
}

// discardsGroup reports whether an action is the approval to empty a group that a live resource manages.
func discardsGroup(a api.Action) bool {
	id, _ := armid.Parse(a.ID)
	return a.Kind == api.ActionDiscard && id.IsGroup()
}

// goesBefore reports whether a child that nobody requested gets a delete of its own, which is blocked. Only
// a child that must go before its parent has blockers, and the parent starts it.
func (f *forecast) goesBefore(child, parent int) bool {
	return f.steps[child].Origin == api.OriginChild && f.isBlocked(child) && outcome.Of(f.factsBeforeAttempt(parent)) == ""
}

// isHeldByChild reports whether a step's delete leads to that of a child which is blocked.
func (f *forecast) isHeldByChild(i int) bool {
	// Requested children are tried by themselves after a refusal for users, which a lock or a denial would come before.
	blockers := slices.DeleteFunc(slices.Clone(f.steps[i].Blockers), func(b api.Blocker) bool {
		return len(b.Actions) > 0 && f.removedEarly[armid.Key(b.ID)] // for the sake of another step
	})
	blockers = slices.DeleteFunc(blockers, func(b api.Blocker) bool { return breaks(b) && f.isCleared(b) })
	if slices.ContainsFunc(blockers, breaks) {
		return false // the gate holds it, so ARM never asks for its children
	}
	refusedForUsers := len(blockers) > 0 && !slices.ContainsFunc(blockers, func(b api.Blocker) bool { return len(b.Actions) == 0 || b.Denies || isLockOn(b, f.steps[i].ID) })
	return slices.ContainsFunc(f.children[i], func(child int) bool {
		step := f.steps[child]
		triedAlone := step.Origin == api.OriginChild || refusedForUsers && removalOf(step) != target.ByParentPUT
		return triedAlone && f.isBlocked(child)
	})
}

func breaks(b api.Blocker) bool {
	isBreak := func(actions []api.Action) bool { return len(actions) > 0 && actions[0].Kind == api.ActionBreak }
	return isBreak(b.Actions) || isBreak(b.Instead)
}

// isLockOn reports whether a blocker is a lock on a resource itself, and not on one of its other blockers.
func isLockOn(b api.Blocker, name string) bool {
	lock, _ := armid.Parse(b.ID)
	id, _ := armid.Parse(name)
	return b.Actions[0].Kind == api.ActionUnlock && (lock.Parent().Contains(id) || id.Contains(lock))
}

func removalOf(step api.Step) target.Removal {
	if step.OwnFunc {
		return target.ByCallerFunc
	}
	id, _ := armid.Parse(step.ID)
	return new(target.ByID(id, target.Given)).Removal()
}

func (f *forecast) isBlocked(i int) bool {
	return slices.ContainsFunc(f.steps[i].Blockers, func(b api.Blocker) bool { return !f.isCleared(b) })
}

// isHeldAtGate reports whether a blocker keeps a step's DELETE from being sent at all.
func (f *forecast) isHeldAtGate(i int) bool {
	id, _ := armid.Parse(f.steps[i].ID)
	return slices.ContainsFunc(f.steps[i].Blockers, func(b api.Blocker) bool {
		other, _ := armid.Parse(b.ID)
		isContent := id.IsGroup() && id.Contains(other) && !catalog.IsLock(other)
		return !f.isCleared(b) && (breaks(b) || isContent)
	})
}

// isCleared is false for a blocker with no actions even if another step removes it, because Apply leaves
// alone what the plan shows as staying.
func (f *forecast) isCleared(b api.Blocker) bool {
	return len(b.Actions) > 0 && (f.isApproved(b.Actions) || f.isApproved(b.Instead) || f.areRemoved(b.ID) || f.areRemoved(b.Watches...) || f.isFreedPartner(b))
}

// areRemoved reports whether there are ids, and approved actions delete them all.
func (f *forecast) areRemoved(ids ...string) bool {
	return len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool { return !f.removed[armid.Key(id)] })
}

// isFreedPartner reports whether a blocker is the other side of a pairing, and the approvals let the run
// delete that too. To end the pairing then changes nothing that stays.
func (f *forecast) isFreedPartner(b api.Blocker) bool {
	partner, inPlan := f.byKey[armid.Key(b.ID)]
	if !inPlan || !modifies(b) {
		return false
	}
	own := slices.DeleteFunc(slices.Clone(f.steps[partner].Blockers), modifies)
	return len(own) > 0 && !slices.ContainsFunc(own, func(b api.Blocker) bool { return !f.isCleared(b) })
}

func modifies(b api.Blocker) bool { return len(b.Actions) > 0 && b.Actions[0].Kind == api.ActionModify }

// isApproved reports whether each action is approved, or is the break of a user that goes for another step's sake.
func (f *forecast) isApproved(actions []api.Action) bool {
	isLacking := func(a api.Action) bool {
		return !f.approved[a] && (a.Kind != api.ActionBreak || !f.areRemoved(a.ID))
	}
	return len(actions) > 0 && !slices.ContainsFunc(actions, isLacking)
}

// noteRemovedBlockers adds to removed what goes for the sake of the steps that are deleted. It reports
// whether there was anything new.
func (f *forecast) noteRemovedBlockers() (grew bool) {
	before := len(f.removed) + len(f.removedEarly)
	for i, step := range f.steps {
		_, isLeft := f.parents[i]
		for _, b := range step.Blockers {
			if f.outcomes[i] != outcome.Deleted || !f.isApproved(b.Actions) {
				continue
			}
			for _, id := range removedBy(b) {
				if f.removed[armid.Key(id)] = true; !isLeft {
					f.removedEarly[armid.Key(id)] = true
				}
			}
		}
	}
	return len(f.removed)+len(f.removedEarly) > before
}

// removedBy returns what the actions that clear a blocker delete.
func removedBy(b api.Blocker) []string {
	ids := slices.Clone(b.With)
	for _, a := range b.Actions {
		if a.Kind == api.ActionDelete || a.Kind == api.ActionUnlock {
			ids = append(ids, a.ID)
		}
	}
	return ids
}
