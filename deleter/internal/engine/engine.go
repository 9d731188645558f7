// Package engine applies a teardown: it sends the deletes, and the actions that clear their way.
//
// The work is split into jobs. Each resource of the graph is one job, and the run adds more as it
// goes: a blocker that it may delete, an approved action, one edit that removes several siblings, or the
// undoing of a change that bought nothing.
//
// Three types share the work:
//
//   - The scheduler decides which jobs run. It starts a job when all that must go before it has ended.
//   - A worker does one job on a goroutine of its own, in straight-line code: see worker.go.
//   - The ledger notes what has been sent and what came of it, for the report and for other workers.
//
// For example, a subnet's worker sends a DELETE, and ARM refuses it for a NIC that is in the graph
// too. The worker asks the scheduler to await that NIC. The scheduler adds an edge, and wakes the worker
// when the NIC's job has ended. The worker then sends the DELETE again.
//
// Every request of a run that changes something needs a [permit], which passes it through the gate and tells OnWrite.
//
// A [Single] is the delete of one resource by the caller's own request. It has no graph, and so none of the above.
//
// # Lock order
//
// A goroutine may take these locks only in this order:
//
//  1. the write lock of the resource that it writes ([armclient.Client.LockWrites]);
//  2. the write lock of what that resource is attached to, such as a NIC's machine;
//  3. the gate's lock on reading what is kept, or its lock on reading settings and other sources of references;
//  4. the gate's lock on what Keep has said about one listing;
//  5. the lock around the caller's funcs ([hook.Hooks]);
//  6. the mutex of [Peers];
//  7. one of the mutexes of the scheduler, the ledger, the early tidies, the queues, the gate, the hooks, the store
//     and the rate limiter. No I/O is done, and no other package's lock is taken, while one of those is held.
//
// A worker holds no write lock while it waits for another job.
package engine

import (
	"context"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/hook"
	"github.com/disarm/disarm/deleter/internal/planner"
	"github.com/disarm/disarm/deleter/internal/retry"
	"github.com/disarm/disarm/internal/armclient"
)

// Config holds the settings that deleter.Deleter documents, with the defaults filled in.
type Config struct {
	Retry        retry.Config
	Timeout      time.Duration
	Concurrency  int
	Purge, Force bool

	Client *armclient.Client // nil if every resource has its own Delete
	Peer   *Peer
}

// Run is one run over a teardown. All its workers share it.
type Run struct {
	*planner.Teardown
	Config
	hooks     *hook.Hooks
	scheduler *scheduler
	ledger    *ledger
	queues    *queues

	earlyTidies earlyTidies
}

// New returns a run in which nothing has started.
func New(t *planner.Teardown, config Config) *Run {
	hooks := t.Gate.Hooks
	// Around must be called for each resource, so it rules out batches.
	r := &Run{Teardown: t, Config: config, hooks: hooks, ledger: new(ledger), scheduler: newScheduler(t, config.Concurrency, !hooks.HasAround())}
	r.queues = config.Peer.queues()
	config.Peer.begin(r)
	return r
}

// Execute deletes the resources, and blocks until each has an outcome. It returns the results in the
// order of the graph. Call it only once.
func (r *Run) Execute(ctx context.Context) []api.Result {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// Every job would otherwise take its own time to find that out.
	ctx = armclient.OnDeadCredential(ctx, func(err error) { cancel(&deadCredentialError{err}) })

	undoing, release := outlive(ctx, undoTime-lastLocksTime)
	defer release()
	undoingLast, releaseLast := outlive(ctx, undoTime)
	defer releaseLast()

	contextOf := func(j *job) context.Context {
		switch {
		case j.kind != undoJob:
			return ctx
		case j.undoes[0].kind == unlocked:
			return undoingLast
		}
		return undoing
	}
	var workers sync.WaitGroup
	r.scheduler.start(func(j *job) {
		workers.Go(func() {
			for j != nil {
				j = (&worker{Run: r, job: j}).runToEnd(contextOf(j))
			}
		})
	})
	workers.Wait()
	r.lookForLeftovers(ctx)
	workers.Wait()
	r.startUndoing(func(c *change) bool { return !goesBackLast(c) })
	workers.Wait()
	r.startUndoing(goesBackLast)
	workers.Wait()

	results := r.Progress()
	for _, n := range r.Order.Nodes {
		if status := r.scheduler.statusOf(n); status.mayGoWithAncestor(status.result) {
			r.emitEnd(results[n.Job], 0)
		}
	}
	r.hooks.Flush()
	return results
}

// Progress returns what is known so far of each resource. The result of one that has not ended has no
// Outcome, and tells of its latest refusal. Progress is safe for concurrent use, and does not block.
func (r *Run) Progress() []api.Result {
	results := r.scheduler.results()
	for i, n := range r.Order.Nodes {
		if e, ok := r.ledger.notesOn(n); ok {
			results[i] = e.complete(results[i])
		}
		results[i].ID = n.Name
	}
	return results
}
