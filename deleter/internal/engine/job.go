package engine

import (
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
)

// jobKind says what a job does.
type jobKind uint8

const (
	graphJob   jobKind = iota // deletes a resource of the graph
	adoptedJob                // deletes a blocker or a child that the graph does not name
	actionJob                 // applies the remedies for one blocker
	tidyJob                   // removes a watcher of nothing but what the run deletes
	batchJob                  // removes several inline children by one edit of their parent
	undoJob                   // puts back what was changed in one resource for nothing
)

// job is one piece of work. Other jobs know it by its node.
type job struct {
	// Once the job has started, only its worker may change these.
	*assignment
	// node identifies the job. For an action or a batch it has the resource of the job that asked for it.
	node *order.Node
	// beneficiary is the resource of the graph for whose sake the job is done. For a graph job it is node.
	beneficiary *order.Node

	priority time.Duration // the estimated length of the longest chain that waits for the job
	failures []*order.Node // the jobs that had to go first, and did not; the worker takes them away

	// The scheduler's mutex guards the rest.
	status         status
	hasSlot        bool
	changesSeen    int           // while it waits for the rest of the run
	awaitsSiblings bool          // that wait ends early: see [scheduler.awaitSiblings]
	resume         chan struct{} // wakes its worker
	followers      []follower    // of a group: see [scheduler.endWithGroup]
}

// assignment is what a job is to do. All graph jobs share one.
type assignment struct {
	kind jobKind

	approval api.Action       // what allowed an adopted job; zero for a child of the graph's resource
	remedies []blocker.Remedy // of an action job
	members  []*order.Node    // of a batch job
	tidying  *tidying         // of a tidy job
	undoes   []*undo          // of an undo job, the latest first
}

// isApproved reports whether the job serves an action that Allow has approved.
func (a *assignment) isApproved() bool { return a.approval != api.Action{} }

// status is how far a job has got.
type status struct {
	started bool
	running bool        // it has started, has not ended, and is not waiting for other jobs
	result  *api.Result // nil until it has ended

	batch           *order.Node // the batch that the resource is, or was, a member of
	stalled         bool        // it is blocked, and only waits for the rest of the run before it gives up
	seemedGone      bool        // its successors have been allowed to start early
	parentGoesFirst bool        // ARM refused to delete it alone, so it has let its parent try
}

// outcome is "" until the job has ended. An action or a batch that succeeds counts as gone.
func (s status) outcome() outcome.Outcome {
	if s.result == nil {
		return ""
	}
	return s.result.Outcome
}

// A job needs a slot in its lane to start. It gives the slot back when it first has to wait.
const (
	builtInLane = iota
	callerLane  // for the caller's own Delete funcs, of which only Concurrency may run at once

	// builtInSlots only keeps a huge graph from queueing for ARM's budget in as many goroutines.
	builtInSlots = 2048
)

func laneOf(n *order.Node) int {
	if n.Delete != nil {
		return callerLane
	}
	return builtInLane
}

func (j *job) lane() int {
	if j.kind != graphJob {
		return builtInLane
	}
	return laneOf(j.node)
}
