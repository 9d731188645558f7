package render

import (
	"slices"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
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
	if v.Plan == nil {
		return nil
	}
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
			o.blocks, o.with = append(o.blocks, step.ID), append(o.with, b.With...)
			o.actions, o.instead = append(o.actions, b.Actions...), append(o.instead, b.Instead...)
		}
	}
	for _, o := range obstacles {
		o.blocks, o.with = unique(o.blocks, deleter.Key), unique(o.with, deleter.Key)
		o.actions, o.instead = unique(o.actions, sameAction), unique(o.instead, sameAction)
	}
	return obstacles
}

// sameAction is the key by which an action counts once, since one approval covers it for every step. A break keeps its
// For, which says what the holder loses.
func sameAction(action deleter.Action) deleter.Action {
	key := deleter.Action{Kind: action.Kind, ID: deleter.Key(action.ID)}
	if isBreak(action) {
		key.For = deleter.Key(action.For)
	}
	return key
}

// actionsOf returns the actions that would clear the obstacles, and their alternatives.
func actionsOf(obstacles []*obstacle) (needs, instead []deleter.Action) {
	for _, o := range obstacles {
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

// isLock is false for a deployment stack, which an unlock removes for good.
func isLock(id string) bool {
	return deleter.Key(ids.Type(id)) == deleter.Key("Microsoft.Authorization/locks")
}
