package engine

import (
	"slices"
	"sync"

	"github.com/disarm/disarm/deleter/internal/analysis"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/schedule"
)

// scheduler decides which jobs run. Its lower-case methods need mu, except for update.
type scheduler struct {
	order       *order.Order
	guard       *analysis.Guard
	unconfirmed []*order.Node
	batches     bool                          // inline children may be removed together
	launch      func(assignment, coordinator) // starts a worker, and does not block

	mu        sync.Mutex
	schedule  *schedule.Schedule
	jobs      []*job                 // by index: the graph's, and then those that the run has added
	adopted   map[string]*job        // by the key of the resource
	siblings  map[string][]*job      // the inline children that could join a batch, by the key of their parent
	recorded  map[report.Action]bool // the actions that are in the report
	slots     [2]int                 // the free ones, by lane
	active    int                    // jobs that have started, and have neither ended nor wait for other jobs
	changes   int                    // deletes and actions that have been completed
	deletions []*deletion
	departed  []*deletion              // those whose type lets go late
	edited    map[string]catalog.Model // the model of each resource that the run has begun to edit, by its key
	stalled   []*job                   // jobs that wait for the rest of the run to stop

	outOfPatience map[*order.Node]bool // the jobs that gave up for that reason
}

func newScheduler(a *analysis.Analysis, concurrency int, batches bool) *scheduler {
	s := &scheduler{
		order: a.Order, guard: a.Guard, batches: batches, recorded: make(map[report.Action]bool), edited: make(map[string]catalog.Model), schedule: a.Order.NewSchedule(laneOf), jobs: make([]*job, len(a.Order.Nodes)),
		adopted: make(map[string]*job), siblings: make(map[string][]*job), outOfPatience: make(map[*order.Node]bool),
		slots: [2]int{builtInLane: builtInSlots, callerLane: concurrency},
	}
	jobs := make([]job, len(s.jobs))
	for i, n := range a.Order.Nodes {
		jobs[i].assignment = assignment{node: n, beneficiary: n}
		s.jobs[i] = &jobs[i]
		if s.guard.Unconfirmed(n) && n.DeletedWith == nil && !n.ID.IsGroup() {
			s.unconfirmed = append(s.unconfirmed, n)
		}
		if s.mayJoinBatch(n) {
			parent := n.ID.Parent().Key()
			s.siblings[parent] = append(s.siblings[parent], s.jobs[i])
		}
	}
	return s
}

// update calls change with the mutex held, and then starts whatever that has made ready.
func (s *scheduler) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.dispatch()
}

// view calls read with the mutex held, and returns its answer.
func view[T any](s *scheduler, read func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return read()
}

// dispatch starts or resumes every job that is ready, as far as there are slots.
func (s *scheduler) dispatch() {
	for lane := range s.slots {
		for s.slots[lane] > 0 {
			index, ok := s.schedule.Next(lane)
			if !ok {
				break
			}
			if j := s.jobs[index]; !s.formBatch(j) {
				s.activate(j)
			}
		}
	}
	if s.active == 0 {
		s.wakeStalled()
	}
}

func (s *scheduler) activate(j *job) {
	s.slots[j.assignment.lane()]--
	s.active++
	j.hasSlot, j.running = true, true
	if j.started {
		j.resume <- struct{}{}
		return
	}
	j.started = true
	index := j.assignment.node.Job
	j.assignment.priority = s.schedule.Rank(index)
	for _, failed := range s.schedule.Failures(index) {
		j.assignment.failures = append(j.assignment.failures, s.jobs[failed].assignment.node)
	}
	s.launch(j.assignment, handle{scheduler: s, job: j})
}

// add adds a job for the sake of another, which is ready at once.
func (s *scheduler) add(a assignment, r *target.Resource, neededBy *job) *job {
	index := s.schedule.Add(schedule.Job{Cost: catalog.Duration(r.ID)}, neededBy.assignment.node.Job)
	a.node, a.beneficiary = &order.Node{Resource: r, Job: index}, neededBy.assignment.beneficiary
	s.jobs = append(s.jobs, &job{assignment: a})
	return s.jobs[index]
}

// pause prepares for a worker's wait on resume.
func (s *scheduler) pause(j *job) {
	if j.resume == nil {
		j.resume = make(chan struct{}, 1)
	}
	s.freeSlot(j)
	s.active--
	j.running = false
}

func (s *scheduler) freeSlot(j *job) {
	if j.hasSlot {
		j.hasSlot = false
		s.slots[j.assignment.lane()]++
	}
}

func (s *scheduler) finish(j *job, result report.Result) {
	j.state.ended, j.state.result, j.running = true, result, false
	s.freeSlot(j)
	s.active--
	if result.Outcome.Gone() || result.Outcome == "" {
		s.changes++
	}
	s.schedule.Finish(j.assignment.node.Job, result.Err == nil)
}

// wakeStalled is called when nothing is running. It wakes the first of these sets that is not empty:
//
//  1. the jobs for which the run has changed something, which try again;
//  2. the jobs that children wait for, which give up, because those children may yet clear the way for others;
//  3. all jobs, which give up.
//
// Jobs give up together, so the time to a verdict does not grow with their number.
func (s *scheduler) wakeStalled() {
	for _, due := range []func(*job) bool{
		func(j *job) bool { return j.changesSeen != s.changes },
		s.holdsBackChildren,
		func(*job) bool { return true },
	} {
		s.stalled = slices.DeleteFunc(s.stalled, func(j *job) bool {
			if !due(j) {
				return false
			}
			s.active++
			j.running = true
			j.resume <- struct{}{}
			return true
		})
		if s.active > 0 {
			return
		}
	}
}

// holdsBackChildren reports whether the end of a job would let requested children try by themselves.
func (s *scheduler) holdsBackChildren(j *job) bool {
	return j.assignment.kind == batchJob || slices.ContainsFunc(j.assignment.beneficiary.CascadeChildren, func(child *order.Node) bool {
		return child.Requested() && !s.jobs[child.Job].started
	})
}

// results returns the result of each resource of the graph, or its latest refusal if it has not ended.
func (s *scheduler) results() []report.Result {
	results := make([]report.Result, len(s.order.Nodes))
	for i, n := range s.order.Nodes {
		j := s.jobs[i]
		result := j.state.result
		switch {
		case !j.state.ended:
			result = j.refusal
		case j.state.mayGoWithAncestor(result) && s.wentWithAncestor(n):
			result = report.Result{Outcome: report.Deleted, Started: result.Started, Ended: result.Ended}
		}
		result.ID, result.Actions = n.Name, slices.Clip(j.actions)
		result.Purged = j.notes.purged
		result.BeforeSteps, result.Removed = slices.Clip(j.notes.beforeSteps), target.Distinct(j.notes.removed)
		result.Leftovers = slices.Clone(j.notes.leftovers)
		results[i] = result
	}
	return results
}
