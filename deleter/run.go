package deleter

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/engine"
)

// Run is a teardown that [Deleter.Start] has begun. It is safe for concurrent use.
type Run struct {
	total  int
	engine atomic.Pointer[engine.Run] // nil until the graph has been read and ordered

	done   chan struct{}
	report *Report // set before done is closed
	err    error
}

// Status is how far a [Run] has got.
type Status struct {
	Total    int             // the resources of the graph
	Outcomes map[Outcome]int // counts those that have ended

	// Stuck holds at most ten resources: first those that have ended as Blocked or Failed, and then
	// those that are being refused. The latter have no Outcome yet, and their BlockedBy, Needs and Err
	// are those of the latest attempt.
	Stuck []Result

	Done bool // [Run.Wait] would return at once
}

// Start is [Deleter.DeleteInOrder] in the background, for controllers. It copies the Deleter and the
// graph, and returns at once. The run ends with ctx, so pass a context that outlives one reconcile.
//
// A Kept resource is no error. Before a controller drops its finalizer, it should check that the
// outcomes are all Deleted or Absent.
//
// There is no state to keep. After a restart, discover and start again: the new run follows the
// deletes that ARM is still running. Its Total counts only what is left, and Patience and Timeout begin again.
// Two runs on one group are safe.
//
// Runs need no worker pool, because the Client's budget for each subscription paces them. ARM's quota of reads
// usually binds first, or else Network's 1,000 writes in 5 minutes. With a run for each group, a delete takes about five
// reads; one run for many groups shares most of those. Two Clients with one identity share ARM's quota, but not their
// budgets or their knowledge of each other's runs.
func (d *Deleter) Start(ctx context.Context, graph *Graph) *Run {
	r := &Run{done: make(chan struct{}), report: new(Report), err: checkArguments(ctx, graph)}
	if r.err != nil {
		close(r.done)
		return r
	}
	c := d.newRun(graph)
	c.onStart = r.engine.Store
	r.total, r.err = len(c.graph.All()), errors.New("deleter: one of the caller's funcs ended the run's goroutine")
	go func() {
		defer close(r.done)
		r.report, r.err = c.run(ctx, "deleter.DeleteInOrder")
	}()
	return r
}

// Done returns a channel that is closed when the run has ended.
func (r *Run) Done() <-chan struct{} { return r.done }

// Wait blocks until the run has ended, and returns what [Deleter.DeleteInOrder] would. Every call
// returns the same report.
func (r *Run) Wait() (*Report, error) {
	<-r.done
	return r.report, r.err
}

// Status returns how far the run has got. It does not block, and may be called from the Deleter's funcs.
func (r *Run) Status() Status {
	status := Status{Total: r.total, Outcomes: make(map[Outcome]int)}
	var results []Result
	select {
	case <-r.done:
		status.Done, results = true, r.report.Results
	default:
		if e := r.engine.Load(); e != nil {
			results = e.Progress()
		}
	}
	var ended, refused []Result
	for _, result := range results {
		if result.Outcome != "" {
			status.Outcomes[result.Outcome]++
		}
		if result.Outcome == Blocked || result.Outcome == Failed {
			ended = append(ended, result)
		} else if result.Outcome == "" && result.Err != nil {
			refused = append(refused, result)
		}
	}
	status.Stuck = slices.Concat(ended, refused)
	status.Stuck = status.Stuck[:min(len(status.Stuck), api.MaxCauses)]
	return status
}
