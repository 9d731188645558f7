package input

import (
	"fmt"
	"slices"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
)

// A person takes a step out of a saved plan so that its resource stays. This file finds the edits
// that cannot have that effect, because a step that is left would take the resource along.

// RecordSteps notes which steps of a plan go along with another. Call it before the plan is saved with
// the request. Without it, not every step that is taken out leaves a trace in the file.
func (r *Request) RecordSteps(plan *deleter.Plan) {
	r.TakenAlong = nil
	takers := takersIn(plan.Steps)
	for _, step := range plan.Steps {
		if goes(step) && takers.of(step.ID) != "" {
			r.TakenAlong = append(r.TakenAlong, step.ID)
		}
	}
}

// checkTakenOut refuses a plan that would delete a resource whose step was taken out.
func (p *SavedPlan) checkTakenOut() error {
	var faults idList
	takers, seen := takersIn(p.Steps), ids.Set{}
	for _, step := range p.Steps {
		seen.Add(step.ID)
	}
	for _, id := range seen.AddNew(p.onceSteps()...) {
		if taker := takers.of(id); taker != "" && !faults.full() {
			faults.fail(
				fmt.Errorf("it would still be deleted along with %q; take that step out too, or put this one back and name it with --keep", taker),
				func() string { return fmt.Sprintf("the step for %q was taken out", id) })
		}
	}
	return faults.err()
}

// onceSteps returns ids that were certainly steps when the plan was saved. A step's With and Uses
// prove nothing, since they may name what never was in the graph. Nor does a group among the
// request's ids, which has no step under --empty.
//
// A plan of an earlier release has no TakenAlong. In such a plan this misses a tied disk under --empty, a group that
// goes along, and in version 1 some children. Only --keep is sure to leave those.
func (p *SavedPlan) onceSteps() []string {
	named := append(slices.DeleteFunc(slices.Clone(p.Request.IDs), ids.IsGroup), p.Request.TakenAlong...)
	seen := make(map[*deleter.Edge]bool) // thousands of steps can share one list
	for _, step := range p.Steps {
		if len(step.After) > 0 && !seen[&step.After[0]] {
			seen[&step.After[0]] = true
			for _, edge := range step.After {
				named = append(named, edge.ID)
			}
		}
		if step.LeftTo != "" {
			named = append(named, step.LeftTo)
		}
	}
	return named
}

func goes(step deleter.Step) bool { return step.KeptFor == "" && !step.Absent }

// takers holds the ids of steps by the keys of what they remove.
type takers struct {
	own   map[string]string // a step's own resource, except a group, which never takes its contents along
	along map[string]string // what a step lists in With
}

func takersIn(steps []deleter.Step) takers {
	t := takers{own: map[string]string{}, along: map[string]string{}}
	for _, step := range steps {
		if !goes(step) {
			continue
		}
		if !ids.IsGroup(step.ID) {
			t.own[deleter.Key(step.ID)] = step.ID
		}
		for _, id := range step.With {
			t.along[deleter.Key(id)] = step.ID
		}
	}
	return t
}

// of returns another step whose delete removes id, or something that id lies in. It is "" if there is none.
func (t takers) of(id string) string {
	if ids.Type(id) == "" {
		return "" // this also bounds the length of its lineage
	}
	for i, key := range ids.Lineage(deleter.Key(id)) {
		if taker := t.along[key]; taker != "" {
			return taker
		}
		if parent := t.own[key]; parent != "" && i > 0 {
			return parent
		}
	}
	return ""
}
