package deleter

import (
	"context"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/planner"
)

// Plan is what a run will meet, as far as reads can tell. It round-trips through versioned JSON.
//
// Steps may share long lists: see [api.Step]. A plan is neither stored nor read if its steps take more than a billion entries
// from those lists in all. Three cases still cost an edge for each pair of resources, and past 2 million edges of one
// case the call fails before any write:
//
//   - The resources in a shared list go with an owner, as disks with deleteOption Delete do. Their users then go one by one.
//   - They are the scopes of role assignments in the graph.
//   - Long After lists differ, as when each disk also follows a snapshot of its own. This case does not limit DeleteInOrder.
type Plan struct {
	Steps []Step // one for each resource of the graph, each after all that it follows

	Kept   []string // what Keep matched, in the graph or not; [Deleter.Apply] keeps it too
	Unread []string // what could not be looked for, for any step, such as users in other groups

	// TagDigests stands for the tags that Keep was shown, by id in lower case. It is nil if there was no Keep.
	TagDigests map[string]string

	// These are the settings that the plan was made with.
	Endpoint     string
	Purge, Force bool

	storedAs int // the version that it was read from, if that is not the newest
}

// Step is the part of a [Plan] that concerns one resource: what it comes After, what goes With it, its
// Blockers, and the outcome to Expect. [api.Step] documents each field.
type Step = api.Step

// Edge is a resource that must go before a [Step]'s. It has an ID, and a Why for people. See [api.Edge].
type Edge = api.Edge

// Blocker is something in the way of a [Step], with the Actions that would clear it. See [api.Blocker].
type Blocker = api.Blocker

// Plan reads the graph's resources, their users and locks, and the caller's rights, and returns what
// DeleteInOrder would meet. It writes nothing, and calls Keep but never Allow or OnEvent. It blocks until it is
// done. A declared cycle is an error, and so is an outage in which nothing can be read. A single
// resource that cannot be read is not: see the Unread of its [Step].
func (d *Deleter) Plan(ctx context.Context, graph *Graph) (*Plan, error) {
	if err := checkArguments(ctx, graph); err != nil {
		return nil, err
	}
	return d.newCall(graph.client, graph.snapshot()).plan(ctx)
}

// Outcomes is what a run of the plan is expected to report, by id, under these approvals. It does no I/O.
// allow may be nil, and the outcomes are then the Expect of each step.
func (p *Plan) Outcomes(allow func(Action) bool) map[string]Outcome {
	if p == nil {
		return nil
	}
	outcomes := make(map[string]Outcome, len(p.Steps))
	for i, expected := range planner.Outcomes(p.Steps, allow) {
		outcomes[p.Steps[i].ID] = expected
	}
	return outcomes
}
