package engine

import (
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/planner"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/schedule"
)

// scheduler decides which jobs run. It does no I/O, and is safe for concurrent use. This file holds its
// own workings, which need mu. What workers ask of it is in await.go and early.go, and what it does
// when no job can go on is in stall.go.
type scheduler struct {
	order *order.Order
	// batchable holds the inline children that could join a batch, by the key of their parent.
	batchable map[string][]*job
	// mayTurnUp holds the resources that read as absent when the run began: see awaitPossibleUsers.
	mayTurnUp []*order.Node
	// overlaps has a mutex of its own.
	overlaps overlaps
	lots     lots

	mu       sync.Mutex
	launch   func(*job) // starts a worker, and does not block
	handOver handOver
	schedule *schedule.Schedule
	jobs     []*job            // by index: the graph's, and then those that the run has added
	adopted  map[string]*job   // by the key of the resource
	children map[string][]*job // those that delete a child, by the key of its top-level resource
	slots    [2]int            // the free ones, by lane
	active   int               // jobs that have started, and have neither ended nor wait for other jobs
	changes  int               // deletes and actions that have been completed
	stalled  []*job            // jobs that wait for the rest of the run to stop
}

// handOver passes a job that starts to the goroutine of one that has just ended: see [scheduler.finishAndTakeNext].
type handOver struct {
	wanted bool // a goroutine is free to take the next job that starts
	job    *job // the one that it has been given
}

func newScheduler(t *planner.Teardown, concurrency int, batches bool) *scheduler {
	s := &scheduler{
		order: t.Order, batchable: make(map[string][]*job), schedule: t.Order.NewSchedule(laneOf, costIn(t)),
		jobs: make([]*job, len(t.Order.Nodes)), adopted: make(map[string]*job), children: make(map[string][]*job),
		slots: [2]int{builtInLane: builtInSlots, callerLane: concurrency}, lots: lotsOf(t.Order.Set),
	}
	jobs, deletes := make([]job, len(s.jobs)), &assignment{kind: graphJob}
	for i, n := range t.Order.Nodes {
		jobs[i] = job{assignment: deletes, node: n, beneficiary: n}
		s.jobs[i] = &jobs[i]
		s.noteChild(s.jobs[i])
		mayTurnUp := t.Gate.MayTurnUp(n.Target)
		if mayTurnUp && n.DeletedWith == nil && !n.ID.IsGroup() {
			s.mayTurnUp = append(s.mayTurnUp, n)
		}
		if mayGo := !mayTurnUp && t.Gate.Stays(n.Target) == ""; mayGo && batches && mayJoinBatch(n) {
			parent := n.ID.Parent().Key()
			s.batchable[parent] = append(s.batchable[parent], s.jobs[i])
		}
	}
	return s
}

// lastPoll is the usual Retry-After. The deletes in a group that stays must each be polled to their end.
const lastPoll = 10 * time.Second

// costIn returns the estimate of a job's time, by which the longest chain goes first. What is expected to stay takes no
// time itself, so chains that end in a group's delete get the quota first. But a blocker is waited for, and that wait
// should begin early.
func costIn(t *planner.Teardown) func(*order.Node) time.Duration {
	return func(n *order.Node) time.Duration {
		expected := t.Gate.Bound.Expects(n.Key())
		switch stays := t.Gate.Stays(n.Target) != "" || expected == outcome.Skipped; {
		case stays && n.ID.IsGroup():
			return lastPoll
		case stays:
			return 0
		case expected == outcome.Blocked:
			return timing.Lag + catalog.Duration(n.ID)
		}
		return catalog.Duration(n.ID)
	}
}

func (s *scheduler) noteChild(j *job) {
	if id := j.node.ID; id.IsChild() {
		s.children[id.Root().Key()] = append(s.children[id.Root().Key()], j)
	}
}

// start calls launch for each job when its turn comes.
func (s *scheduler) start(launch func(*job)) { s.update(func() { s.launch = launch }) }

// update calls change with the mutex held, and then starts whatever that has made ready.
func (s *scheduler) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.dispatch()
}

// locked calls read with the mutex held, and returns its answer.
func locked[T any](s *scheduler, read func() T) T {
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
		s.endStall()
	}
}

func (s *scheduler) activate(j *job) {
	s.slots[j.lane()]--
	s.active++
	j.hasSlot, j.status.running = true, true
	if j.status.started {
		j.resume <- struct{}{}
		return
	}
	j.status.started, j.priority = true, s.schedule.Rank(j.node.Job)
	for _, failed := range s.schedule.Failures(j.node.Job) {
		j.failures = append(j.failures, s.jobs[failed].node)
	}
	if s.handOver.wanted {
		s.handOver = handOver{job: j}
	} else {
		s.launch(j)
	}
}

// add adds a job for the sake of another, which is ready at once.
func (s *scheduler) add(a assignment, t *target.Target, neededBy *job) *job {
	index := s.schedule.Add(schedule.Job{Cost: catalog.Duration(t.ID)}, neededBy.node.Job)
	s.jobs = append(s.jobs, &job{assignment: &a, node: &order.Node{Target: t, Job: index}, beneficiary: neededBy.beneficiary})
	return s.jobs[index]
}

// pause prepares for a worker's wait on resume.
func (s *scheduler) pause(j *job) {
	if j.resume == nil {
		j.resume = make(chan struct{}, 1)
	}
	s.giveBackSlot(j)
	s.active--
	j.status.running = false
}

// suspend pauses a job, and puts it back into the schedule.
func (s *scheduler) suspend(j *job) {
	s.pause(j)
	s.schedule.Suspend(j.node.Job)
}

func (s *scheduler) giveBackSlot(j *job) {
	if j.hasSlot {
		j.hasSlot = false
		s.slots[j.lane()]++
	}
}
