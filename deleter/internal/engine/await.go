package engine

import (
	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/schedule"
)

// This file holds what workers ask of the scheduler. Only the awaits and acquireSlot block.

func (s *scheduler) statusOf(n *order.Node) status {
	return locked(s, func() status { return s.jobs[n.Job].status })
}

// results returns the result of each resource of the graph. That of one which has not ended is zero.
func (s *scheduler) results() []api.Result {
	results := make([]api.Result, len(s.order.Nodes))
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, n := range s.order.Nodes {
		status := s.jobs[i].status
		if status.result == nil {
			continue
		}
		if results[i] = *status.result; s.wentWithAncestor(n) {
			results[i] = api.Result{Outcome: outcome.Deleted, Started: results[i].Started, Ended: results[i].Ended}
		}
	}
	return results
}

// finalOutcome is the outcome that [scheduler.results] gives for a resource of the graph.
func (s *scheduler) finalOutcome(n *order.Node) outcome.Outcome {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wentWithAncestor(n) {
		return outcome.Deleted
	}
	return s.jobs[n.Job].status.outcome()
}

// completed counts the deletes and actions that the run has completed.
func (s *scheduler) completed() int { return locked(s, func() int { return s.changes }) }

// activeJobs counts the jobs that have started, and have neither ended nor wait for other jobs.
func (s *scheduler) activeJobs() int { return locked(s, func() int { return s.active }) }

// hasSiblings reports whether j deletes a child, and another job deletes one in the same top-level resource.
func (s *scheduler) hasSiblings(j *job) bool {
	return j.node.ID.IsChild() && locked(s, func() bool { return len(s.children[j.node.ID.Root().Key()]) > 1 })
}

// locate returns the job whose delete removes id, as [blocker.View] describes it for the asking job.
func (s *scheduler) locate(asker *job, id armid.ID) (m blocker.Member, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; !id.IsZero() && !id.IsGroup() && !id.Contains(asker.node.ID); id = id.Parent() {
		other := s.adopted[id.Key()]
		if n := s.order.Find(id); n != nil && other == nil {
			other = s.jobs[n.Job]
		}
		if other == nil {
			continue
		}
		m = blocker.Member{Node: other.node, Outcome: other.status.outcome(), Started: other.status.started, Running: other.status.running}
		if other.status.parentGoesFirst && other.node.Parent.Representative() == asker.node {
			m.Outcome = outcome.Failed // its own delete has failed, and it now waits for the asker's
		}
		m.Fate = other.status.fate()
		// The search can take long, and a job that is running waits for none.
		m.WaitsForAsker = m.Outcome == "" && !m.Running && s.schedule.WaitsFor(other.node.Job, asker.node.Job)
		return m, true
	}
	return m, false
}

// adoptedAncestors returns the jobs that delete, as a blocker, a resource that the child id is in.
func (s *scheduler) adoptedAncestors(id armid.ID) (ancestors []*order.Node) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; id.IsChild(); id = id.Parent() {
		if j := s.adopted[id.Parent().Key()]; j != nil {
			ancestors = append(ancestors, j.node)
		}
	}
	return ancestors
}

func (s status) fate() blocker.Fate {
	switch o := s.outcome(); {
	case outcome.Gone(o), o == "" && s.seemedGone:
		return blocker.Goes
	case o == "":
		return blocker.Undecided
	}
	return blocker.Stays
}

// canGoFirst reports whether an edge of the strength could make the asker wait for n.
func (s *scheduler) canGoFirst(asker *job, n *order.Node, strength schedule.Strength) bool {
	return locked(s, func() bool { return n != asker.node && !s.schedule.MustFollow(n.Job, asker.node.Job, strength) })
}

// await blocks until the others have ended. It returns false at once if each of those that have not
// ended waits for j in turn, for a reason that cannot give way.
func (s *scheduler) await(j *job, others ...*order.Node) bool {
	return s.awaitBy(schedule.Fixed, j, others)
}

// awaitIfPossible is await for a mere precaution. The wait ends early if it would hold up a stronger order.
func (s *scheduler) awaitIfPossible(j *job, strength schedule.Strength, others []*order.Node) {
	s.awaitBy(strength, j, others)
}

func (s *scheduler) awaitBy(strength schedule.Strength, j *job, others []*order.Node) bool {
	waits, deadlocks := false, false
	s.update(func() {
		for _, n := range others {
			switch {
			case s.jobs[n.Job].status.result != nil:
			case s.schedule.Learn(schedule.Edge{From: n.Job, To: j.node.Job, Strength: strength, OrderOnly: strength < schedule.Fixed}):
				waits = true
			default:
				deadlocks = true
			}
		}
		if waits {
			s.suspend(j)
		}
	})
	if waits {
		<-j.resume // this holds after a cancel too, since the others then end at once
	}
	return waits || !deadlocks
}

// awaitRun blocks until no other job is running, and reports whether [scheduler.completed] is then other than since.
func (s *scheduler) awaitRun(j *job, since int) (changed bool) {
	s.update(func() {
		j.changesSeen, j.status.stalled, s.stalled = since, true, append(s.stalled, j)
		s.pause(j)
	})
	<-j.resume
	return s.completed() != since
}

// awaitSiblings is awaitRun, but also ends once no sibling is left that could go before j.
func (s *scheduler) awaitSiblings(j *job, since int) (changed bool) {
	s.update(func() {
		j.changesSeen, j.status.stalled, s.stalled = since, true, append(s.stalled, j)
		j.awaitsSiblings = true
		s.pause(j)
		s.wakeLastSibling(j)
	})
	<-j.resume
	return s.completed() != since
}

// freeSlot lets another job start while j waits for ARM.
func (s *scheduler) freeSlot(j *job) { s.update(func() { s.giveBackSlot(j) }) }

// acquireSlot blocks until j has a slot again.
func (s *scheduler) acquireSlot(j *job) {
	var waits bool
	s.update(func() {
		if waits = !j.hasSlot; waits {
			s.suspend(j)
		}
	})
	if waits {
		<-j.resume
	}
}

// spawn starts a job for the sake of the job of neededBy. A resource is adopted only once.
func (s *scheduler) spawn(a assignment, t *target.Target, neededBy *order.Node) (spawned *order.Node) {
	s.update(func() { spawned = s.addOnce(a, t, neededBy) })
	return spawned
}

// adoptTogether starts the deletes of the remedies' resources in one step, so that one which ARM refuses at once
// already knows of its siblings.
func (s *scheduler) adoptTogether(remedies []blocker.Remedy, neededBy *job) {
	s.update(func() {
		for _, r := range remedies {
			s.addOnce(neededBy.adoption(r), new(target.ByID(r.ID, target.Given)), neededBy.node)
		}
	})
}

// addOnce is spawn, and needs the mutex.
func (s *scheduler) addOnce(a assignment, t *target.Target, neededBy *order.Node) *order.Node {
	if earlier := s.adopted[t.Key()]; a.kind == adoptedJob && earlier != nil {
		return earlier.node
	}
	j := s.add(a, t, s.jobs[neededBy.Job])
	if a.kind == adoptedJob {
		s.adopted[t.Key()] = j
		s.noteChild(j)
	}
	return j.node
}

// letParentGoFirst takes away the edge from j to the job of an ancestor.
func (s *scheduler) letParentGoFirst(j *job, ancestor *order.Node) {
	s.update(func() {
		j.status.parentGoesFirst = true
		s.schedule.Drop(j.node.Job, ancestor.Job)
	})
}

// finish ends a job.
func (s *scheduler) finish(j *job, result *api.Result) { s.update(func() { s.end(j, result) }) }

// finishAndTakeNext is finish, but returns the first job that starts then, if any, for the caller to do. A new goroutine
// would have to grow its stack, which can cost more than the job.
func (s *scheduler) finishAndTakeNext(j *job, result *api.Result) (next *job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end(j, result)
	s.handOver.wanted = true
	s.dispatch()
	next, s.handOver = s.handOver.job, handOver{}
	return next
}

// end needs the mutex.
func (s *scheduler) end(j *job, result *api.Result) {
	j.status.result, j.status.running = result, false
	s.giveBackSlot(j)
	if s.active--; outcome.Gone(result.Outcome) {
		s.changes++
	}
	s.schedule.Finish(j.node.Job, outcome.OK(result.Outcome))
	s.stopFollowers(j)
	s.wakeLastSibling(j)
}
