package bench

import (
	"slices"
	"testing"
	"time"
)

// Group describes one group of an estate, for a model that deletes it whole.
type Group struct {
	Path       time.Duration // the critical path through its contents, without the delete of the emptied group
	HasMachine bool
}

// GroupsOf returns the groups that can go, with the durations that the fake has under the conditions.
func GroupsOf(t *testing.T, e *Estate, c Conditions) (groups []Group) {
	t.Helper()
	arm, err := newFake(e, c)
	check(t, err)
	start, hasMachine := make(map[*Resource]time.Duration), make(map[*Resource]bool)
	for _, r := range slices.Backward(e.WithoutCascades()) {
		switch r.Type {
		case GroupType:
			groups = append(groups, Group{Path: start[r], HasMachine: hasMachine[r]})
		case VMType:
			hasMachine[r.Parent] = true
		}
		for _, next := range r.Dependencies() {
			start[next] = max(start[next], start[r]+arm.DeleteDuration(r.ID))
		}
	}
	return groups
}
