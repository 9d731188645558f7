package render

import (
	"slices"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// obstacle is one blocker that is in the way, with all that it blocks.
type obstacle struct {
	id, why string
	blocks  []string
	actions []deleter.Action
	instead []deleter.Action // what would clear it too
	with    []string         // what the actions would remove too
}

// obstacles merges the blockers of all steps. One that needs two resources in different ways gives two
// obstacles, since a person must know each need before approving a break.
func (v *View) obstacles() (obstacles []*obstacle) {
	type key struct{ id, need string }
	byKey := make(map[key]*obstacle)
	for _, step := range v.Plan.Steps {
		for _, b := range v.Forecast.Blockers[step.ID] {
			k := key{id: deleter.Key(b.ID)}
			if slices.ContainsFunc(b.Actions, isBreak) {
				k.need = b.Why
			}
			if byKey[k] == nil {
				byKey[k] = &obstacle{id: b.ID, why: b.Why}
				obstacles = append(obstacles, byKey[k])
			}
			o := byKey[k]
			o.blocks = list.AppendNew(o.blocks, step.ID)
			o.with = append(o.with, ids.SetOf(o.with...).AddNew(b.With...)...)
			o.actions, o.instead = mergeActions(o.actions, b.Actions), mergeActions(o.instead, b.Instead)
		}
	}
	return obstacles
}

// mergeActions adds each action once, since one approval covers it for every step. A break keeps its For,
// which says what the holder loses.
func mergeActions(merged, more []deleter.Action) []deleter.Action {
	for _, action := range more {
		if !isBreak(action) {
			action.For = ""
		}
		merged = list.AppendNew(merged, action)
	}
	return merged
}

// needs returns the actions that would clear the blockers, and their alternatives.
func (v *View) needs() (needs, instead []deleter.Action) {
	for _, o := range v.obstacles() {
		needs, instead = append(needs, o.actions...), append(instead, o.instead...)
	}
	return needs, instead
}

// outside returns what happens outside the input: the changes outside the graph, and what --with-attached has added to it.
func (v *View) outside() (changes []deleter.Change) {
	inInput := v.Request.Covers()
	for _, step := range v.Plan.Steps {
		if step.Expect != deleter.Kept && !step.Absent && !inInput(step.ID) {
			changes = append(changes, deleter.Change{Action: deleter.Action{Kind: deleter.ActionDelete, ID: step.ID}})
		}
	}
	return append(changes, v.Forecast.Changes...)
}

// waivesSearch reports whether a change is to delete a resource whose users could not be looked for.
func waivesSearch(c deleter.Change) bool { return isBreak(c.Action) && ids.Equal(c.For, c.ID) }

// purgeNames returns the names of what would be purged, and how many of those are not blocked.
func (v *View) purgeNames(name func(id string) string) (names []string, sure int) {
	blocked := ids.SetOf(v.Forecast.Held...)
	for _, id := range v.Forecast.Purged {
		if blocked.Has(id) {
			names = append(names, name(id)+" (blocked)")
		} else {
			names, sure = append(names, name(id)), sure+1
		}
	}
	return names, sure
}

// isLock is false for a deployment stack, which an unlock removes for good.
func isLock(id string) bool {
	return deleter.Key(ids.Type(id)) == deleter.Key("Microsoft.Authorization/locks")
}
