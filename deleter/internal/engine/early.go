package engine

import (
	"slices"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// This file holds the early start of successors.
//
// ARM's Retry-After often spaces the polls of a delete much wider than the delete takes. So a worker
// also reads the resource between polls, and when that says 404, the delete "seems gone". The jobs
// behind an edge that package order has marked as Early then start at once. The first job still
// follows its operation to the end, unless the delete of its group succeeds first: ARM removes a group
// only once all that was in it is gone, so that confirms them all.

// isAwaited reports whether another job could start if j's delete seemed gone.
func (s *scheduler) isAwaited(j *job) bool {
	return locked(s, func() bool { return s.schedule.Awaited(j.node.Job) })
}

// seemsGone starts the jobs that may start early.
func (s *scheduler) seemsGone(j *job) {
	s.update(func() {
		for _, n := range withCascadeChildren(j.node) {
			s.schedule.Release(n.Job)
			s.jobs[n.Job].status.seemedGone = true
		}
	})
}

// holdsUp reports whether another job still waits for the confirmation of j's delete.
func (s *scheduler) holdsUp(j *job) bool {
	return locked(s, func() bool { return s.isHoldingUp(j) })
}

// isHoldingUp is holdsUp, and needs the mutex.
func (s *scheduler) isHoldingUp(j *job) bool {
	// A child that is left to its parent has nothing to send: a subnet's job only takes its network's result.
	sendsDelete := func(job int) bool { return s.jobs[job].node.DeletedWith == nil }
	return slices.ContainsFunc(withCascadeChildren(j.node), func(n *order.Node) bool { return s.schedule.HoldsUp(n.Job, sendsDelete) })
}

// groupMayConfirm reports whether the success of the group's delete would say all that the resource's own operation could.
// It would not if the operation also leaves remains, or removes something in another group.
func (w *worker) groupMayConfirm() bool {
	n, group := w.job.node, w.job.node.Parent
	if w.job.kind != graphJob || group == nil || !group.ID.IsGroup() || group.Delete != nil {
		return false
	}
	isElsewhere := func(id armid.ID) bool { return !group.ID.Contains(id) }
	return catalog.Of(n.ID).Remains == nil && !slices.ContainsFunc(w.resource.tookAlong.Owned, isElsewhere)
}

// isExpectedToGo reports whether a resource's job has yet to end, and neither the gate nor the plan expects it to stay.
func (w *worker) isExpectedToGo(n *order.Node) bool {
	return w.outcomeOf(n) == "" && w.Gate.Stays(n.Target) == "" && !outcome.Left(w.Gate.Bound.Expects(n.Key()))
}

// follower is a job whose delete seems gone, and that is still following its operation.
type follower struct {
	job  *job
	stop func() // ends the delete as a success, and does not block
}

// endWithGroup has stop called when the group of j's resource has been deleted, unless another job is waiting for j then.
func (s *scheduler) endWithGroup(j *job, stop func()) {
	s.update(func() {
		group := s.jobs[j.node.Parent.Job]
		group.followers = append(group.followers, follower{j, stop})
	})
}

// stopFollowers ends the deletes that a group's own delete has confirmed. It needs the mutex.
func (s *scheduler) stopFollowers(group *job) {
	for _, f := range group.followers {
		if group.status.outcome() == outcome.Deleted && !s.isHoldingUp(f.job) {
			f.stop()
		}
	}
	group.followers = nil
}

func withCascadeChildren(n *order.Node) []*order.Node {
	return append([]*order.Node{n}, n.CascadeChildren...)
}

// mayGoWithAncestor reports whether a job's result may yet be corrected by wentWithAncestor. Its end
// event is then held back until the run is over, so that the event and the report agree.
func (s status) mayGoWithAncestor(result *api.Result) bool {
	return s.seemedGone && outcome.Left(result.Outcome)
}

// wentWithAncestor catches a delete that seemed gone, let its group's delete start, and then failed.
// The resource is gone all the same. It needs the mutex.
func (s *scheduler) wentWithAncestor(n *order.Node) bool {
	if status := s.jobs[n.Job].status; status.result == nil || !status.mayGoWithAncestor(status.result) {
		return false
	}
	for above := n.Parent; above != nil; above = above.Parent {
		removesContents := above.Delete == nil && (above.ID.IsGroup() || n.ID.IsChild())
		if removesContents && outcome.Gone(s.jobs[above.Job].status.outcome()) {
			return true
		}
	}
	return false
}
