package bench

import (
	"slices"
	"strings"
	"time"
)

// ARM's documented quota of deletes in a subscription.
const (
	deleteBurst = 200
	deleteEvery = time.Second / 10
)

// floor is the least time in which the estate's resources can be deleted one by one, by a client
// that knows the moment at which each is gone, and whose requests take no time. It is the longer of
// the critical path, and the time that the quota needs with a group's delete after it. A subnet or a
// database is free: it goes with its parent.
func (e *Estate) floor(duration func(id string) time.Duration) time.Duration {
	var path time.Duration
	var groups []time.Duration
	deletes := 0
	start := make(map[*Resource]time.Duration)
	for _, r := range slices.Backward(e.WithoutCascades()) {
		end := start[r] + duration(r.ID)
		for _, next := range r.Dependencies() {
			start[next] = max(start[next], end)
		}
		if path = max(path, end); r.Type == GroupType {
			groups = append(groups, duration(r.ID))
		} else {
			deletes++
		}
	}
	return max(path, time.Duration(deletes-deleteBurst)*deleteEvery+slices.Min(groups))
}

// groupPoll is the Retry-After of a group's delete.
const groupPoll = 15 * time.Second

// polledFloor is the floor for a client that learns of a group's end only from a poll. It rounds each
// group's delete up to a multiple of groupPoll. A run can beat it, by putting off a poll.
func (e *Estate) polledFloor(duration func(id string) time.Duration) time.Duration {
	return e.floor(func(id string) time.Duration {
		if strings.Contains(id, "/providers/") {
			return duration(id)
		}
		return (duration(id) + groupPoll - 1).Truncate(groupPoll)
	})
}

// WithoutCascades returns a copy of the graph in which a network stands for its subnets, and a server for its databases.
func (e *Estate) WithoutCascades() (resources []*Resource) {
	copies := make(map[*Resource]*Resource)
	for _, r := range e.Resources {
		c := copies[r.Parent]
		if r.Type != SubnetType && r.Type != DatabaseType {
			c = &Resource{ID: r.ID, Type: r.Type, Parent: c}
			resources = append(resources, c)
		}
		copies[r] = c
		for _, used := range r.Uses {
			if copies[used] != nil { // or else it stays
				c.Uses = append(c.Uses, copies[used])
			}
		}
	}
	return resources
}
