package main

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
)

// jobs holds the latest job of each lease. It is a manager.Runnable, which is how it gets a context that
// outlives a reconcile and ends when this replica stops being the leader. It is safe for concurrent use.
//
// Leader election is not a hard lock. A leader that was frozen can send a few more deletes when it wakes, and may have
// missed an edit of the lease.
type jobs struct {
	azure *azure

	ctx     context.Context // set before elected is closed
	elected chan struct{}

	mu      sync.Mutex
	byLease map[types.NamespacedName]*job
	running sync.WaitGroup
}

func newJobs(azure *azure) *jobs {
	return &jobs{azure: azure, elected: make(chan struct{}), byLease: make(map[types.NamespacedName]*job)}
}

// NeedLeaderElection makes the manager call Start only in the leader.
func (*jobs) NeedLeaderElection() bool { return true }

// Start blocks until ctx has ended, and every job with it.
func (js *jobs) Start(ctx context.Context) error {
	js.ctx = ctx
	close(js.elected)
	<-ctx.Done()

	js.mu.Lock() // a start that holds the lock may not have seen ctx end
	defer js.mu.Unlock()
	js.running.Wait()
	return nil
}

// get returns the lease's latest job, or nil.
func (js *jobs) get(key types.NamespacedName) *job {
	js.mu.Lock()
	defer js.mu.Unlock()
	return js.byLease[key]
}

// start begins a job in the background. The lease's previous job must have ended.
func (js *jobs) start(log logr.Logger, key types.NamespacedName, lease *ResourceGroupLease, goal goal) *job {
	<-js.elected // the manager starts jobs and the controller together, in either order
	ctx, cancel := context.WithCancel(logr.NewContext(js.ctx, log))
	j := &job{azure: js.azure, lease: lease.DeepCopy(), goal: goal, cancel: cancel, deleting: make(map[string]bool)}

	js.mu.Lock()
	defer js.mu.Unlock()
	js.byLease[key] = j
	if ctx.Err() == nil {
		js.running.Go(func() { j.run(ctx) })
	}
	return j
}

// stop cancels the lease's job, and does not wait. It reports whether the job has ended and is forgotten.
// If not, call it again later.
func (js *jobs) stop(key types.NamespacedName) bool {
	js.mu.Lock()
	defer js.mu.Unlock()
	if j := js.byLease[key]; j != nil {
		j.cancel()
		if !j.progress().ended {
			return false
		}
	}
	delete(js.byLease, key)
	return true
}
