package main

import (
	"slices"

	"github.com/disarm/disarm/deleter"
)

// preview sorts what a plan shows into the lists that the tool prints, going by the plan's outcomes under the
// approvals that were given. An id is in at most one of its first four lists.
type preview struct {
	going   []string // the steps that go, what goes along, and what --allow deletes
	blocked []string // the steps that are blocked or wait for a blocked one, with what they would take along
	kept    []string
	absent  []string

	purged    []string // the steps whose remains --purge destroys, also those that are absent
	outside   []change
	blockers  []*obstacle
	leftovers []deleter.Leftover // of the steps that go
}

// change is something that happens outside the input.
type change struct {
	kind deleter.ActionKind // "" where id is a step, and only with is outside
	id   string
	with []string // what goes along
}

// obstacle is one blocker, with all that it blocks.
type obstacle struct {
	id, why string
	blocks  []string
	actions []deleter.Action
	with    []string // what the actions would remove too
	cleared bool     // every action is approved
	details details
}

func newPreview(plan *deleter.Plan, allows func(deleter.Action) bool, inInput func(id string) bool) *preview {
	p := &preview{blockers: findObstacles(plan, allows)}
	expected, steps := plan.Outcomes(allows), idSet{}
	for _, step := range plan.Steps {
		steps.add(step.ID)
		switch {
		case step.Expect == deleter.Kept:
			p.kept = append(p.kept, step.ID)
		case step.Absent:
			p.absent = append(p.absent, step.ID)
		case staysUnwanted(expected[step.ID]):
			p.blocked = append(p.blocked, step.ID)
		default:
			p.going = append(p.going, step.ID)
		}
	}

	counted := setOf(slices.Concat(p.going, p.blocked, p.kept, p.absent)...)
	for _, step := range plan.Steps {
		if step.Expect == deleter.Kept {
			continue
		}
		if step.Purges {
			p.purged = append(p.purged, step.ID)
		}
		if !step.Absent && !inInput(step.ID) { // --with-attached has added it
			p.outside = append(p.outside, change{kind: deleter.ActionDelete, id: step.ID})
		}
		along := counted.addNew(step.With...)
		if staysUnwanted(expected[step.ID]) {
			p.blocked = append(p.blocked, along...)
		} else {
			p.going = append(p.going, along...)
			p.addLeftovers(step.Leftovers, allows, counted)
		}
		// Those of a blocked step are shown too, since the run tries to delete it.
		if outside := slices.DeleteFunc(along, steps.encloses); len(outside) > 0 {
			p.outside = append(p.outside, change{id: step.ID, with: outside})
		}
	}
	for _, o := range p.blockers {
		if o.cleared {
			p.addApproved(o, counted)
		}
	}
	return p
}

func (p *preview) addApproved(o *obstacle, counted idSet) {
	with := counted.addNew(o.with...)
	p.going = append(p.going, with...)
	for i, action := range o.actions {
		c := change{kind: action.Kind, id: action.ID}
		if i == len(o.actions)-1 {
			c.with = with
		}
		p.outside = append(p.outside, c)
		if removes(action) {
			p.going = append(p.going, counted.addNew(action.ID)...)
		}
		if action.Kind == deleter.ActionPurge {
			p.leftovers = slices.DeleteFunc(p.leftovers, func(l deleter.Leftover) bool { return fold(l.ID) == fold(action.ID) })
		}
	}
}

func (p *preview) addLeftovers(leftovers []deleter.Leftover, allows func(deleter.Action) bool, counted idSet) {
	for _, l := range leftovers {
		if action, ok := tidying(l); !ok || !allows(action) {
			p.leftovers = append(p.leftovers, l)
		} else if counted.addNew(l.ID) != nil {
			p.going, p.outside = append(p.going, l.ID), append(p.outside, change{kind: action.Kind, id: l.ID})
		}
	}
}

func isCleared(b deleter.Blocker, allows func(deleter.Action) bool) bool {
	return len(b.Actions) > 0 && all(b.Actions, allows)
}

// findObstacles merges the blockers of all steps. A blocker that is cleared for one step and not for
// another gives two obstacles.
func findObstacles(plan *deleter.Plan, allows func(deleter.Action) bool) (obstacles []*obstacle) {
	type key struct {
		id      string
		cleared bool
	}
	byKey := make(map[key]*obstacle)
	for _, step := range plan.Steps {
		if !staysUnwanted(step.Expect) {
			continue
		}
		for _, b := range step.Blockers {
			k := key{fold(b.ID), isCleared(b, allows)}
			if byKey[k] == nil {
				byKey[k] = &obstacle{id: b.ID, why: b.Why, cleared: k.cleared}
				obstacles = append(obstacles, byKey[k])
			}
			o := byKey[k]
			o.blocks = appendNew(o.blocks, step.ID)
			o.with = append(o.with, setOf(o.with...).addNew(b.With...)...)
			for _, action := range b.Actions {
				action.For = "" // one approval covers the action for every step
				o.actions = appendNew(o.actions, action)
			}
		}
	}
	return obstacles
}

// staysUnwanted reports whether a resource with the outcome stays against the user's wish.
func staysUnwanted(o deleter.Outcome) bool {
	return o != deleter.Deleted && o != deleter.Absent && o != deleter.Kept
}

// countGroups returns how many groups the ids are, or lie in.
func countGroups(ids []string) int {
	groups := idSet{}
	for _, id := range ids {
		groups.add(groupOf(id))
	}
	delete(groups, "")
	return len(groups)
}
