// Package schedule decides which job may start next. It does no I/O, reads no clock and takes no lock:
// the caller reports what has happened, and asks what is ready.
//
// Jobs are numbered from 0, and an [Edge] makes one job wait for another. Among the ready jobs, the one
// that starts the longest chain of work comes first. Here job 1 waits for job 0:
//
//	s := schedule.New(make([]schedule.Job, 2), []schedule.Edge{{From: 0, To: 1}})
//	s.Next(0)         // 0, true
//	s.Next(0)         // 0, false: no job of lane 0 is ready
//	s.Finish(0, true)
//	s.Next(0)         // 1, true
//
// Each edge has a [Strength]. If edges form a cycle, [BreakCycles] drops the weakest before the run, and
// [Schedule.Learn] does the same for an edge that is added during the run. Many jobs that go before the same
// list of others can share it as a [Fan].
package schedule

import (
	"container/heap"
	"slices"
	"time"
)

// Strength says how certain an edge is. If edges form a cycle, the weakest is dropped.
type Strength uint8

// The strengths, from the weakest.
const (
	Hint       Strength = iota // saves time or trouble
	Suspected                  // the first may need the second in a way that has not been read
	Precaution                 // the first may turn out to stay, and the second must then stay too
	Weak                       // configuration or provenance
	Guessed                    // a reference whose direction is not known
	Firm                       // a reference that was found in a body
	Insisted                   // the first needs the second, and is likely to stay
	Declared                   // given by the caller; only a refusal from ARM overrules it
	Probing                    // ARM has refused the second without saying why, and the first may be the cause
	Fixed                      // never dropped to break a cycle
)

// Edge makes the job To wait for the job From.
type Edge struct {
	From, To  int
	Why       string
	Fan       *Fan // if it is set, the edge stands for all of the fan's, and To is no job: see [Edge.Pairs]
	Strength  Strength
	OrderOnly bool // To runs even if From fails
	Early     bool // starting To too soon is harmless, so [Schedule.Release] may start it
}

// Job is a piece of work. Jobs are known by their index.
type Job struct {
	Cost time.Duration // an estimate, to find the longest chain
	Lane int           // jobs of one lane queue together
}

type phase uint8

const (
	waiting phase = iota
	running
	succeeded
	failed
)

type job struct {
	Job
	in, out   []*link
	rank      time.Duration
	open      int32 // how many incoming links are not satisfied yet
	unstarted int32 // how many of those come from a job that has not begun
	phase     phase
	begun     bool
}

// Schedule tracks one run. It is not safe for concurrent use.
type Schedule struct {
	jobs  []job
	ready map[int]*queue
	order []int
	edges int32 // how many it has been given

	fans    map[*Fan]*fanLinks
	fanOf   map[*link]*Fan
	inflows map[int][]inflow // by the job at which they end
}

// New returns a schedule in which nothing has started. The edges must have no cycle: see [BreakCycles].
func New(jobs []Job, edges []Edge) *Schedule {
	s := &Schedule{jobs: make([]job, len(jobs)), ready: make(map[int]*queue), order: make([]int, 0, len(jobs))}
	s.fans, s.fanOf, s.inflows = make(map[*Fan]*fanLinks), make(map[*link]*Fan), make(map[int][]inflow)
	links := make([]link, len(edges))
	for i, e := range edges {
		s.connect(e, &links[i])
	}
	left := make([]int32, len(jobs))
	for i := range jobs {
		s.jobs[i].Job = jobs[i]
		if left[i] = s.jobs[i].open; left[i] == 0 {
			s.order = append(s.order, i)
		}
	}
	for next := 0; next < len(s.order); next++ {
		for l := range s.holdingFrom(s.order[next]) {
			left[l.To]--
		}
		// This is a second loop so that an edge which repeats an earlier one does not change the order.
		for l := range s.holdingFrom(s.order[next]) {
			if left[l.To] == 0 {
				left[l.To], s.order = -1, append(s.order, int(l.To))
			}
		}
	}
	for _, i := range slices.Backward(s.order) {
		j := &s.jobs[i]
		for l := range s.holdingFrom(i) {
			j.rank = max(j.rank, s.jobs[l.To].rank)
		}
		j.rank += j.Cost
		s.enqueueIfReady(i)
	}
	return s
}

// Order returns the jobs given to New, each after all that it waits for.
func (s *Schedule) Order() []int { return s.order }

// Add adds a job that is ready at once, and returns its index. The new job ranks as if neededBy waited
// for it.
func (s *Schedule) Add(j Job, neededBy int) int {
	s.jobs = append(s.jobs, job{Job: j, rank: j.Cost + s.jobs[neededBy].rank})
	s.enqueueIfReady(len(s.jobs) - 1)
	return len(s.jobs) - 1
}

// Next starts the ready job of the lane that has the longest chain behind it, if there is one.
func (s *Schedule) Next(lane int) (int, bool) {
	for q := s.ready[lane]; q != nil && q.Len() > 0; {
		i := (*q)[0].job
		heap.Pop(q)
		if !s.Ready(i) {
			continue // it has been given more to wait for since it was queued
		}
		j := &s.jobs[i]
		if !j.begun {
			for l := range s.holdingFrom(i) {
				s.jobs[l.To].unstarted--
			}
		}
		j.phase, j.begun = running, true
		return i, true
	}
	return 0, false
}

// Ready reports whether Next could return the job now.
func (s *Schedule) Ready(i int) bool { return s.jobs[i].phase == waiting && s.jobs[i].open == 0 }

// Rank returns the cost of the longest chain that starts with the job.
func (s *Schedule) Rank(i int) time.Duration { return s.jobs[i].rank }

// Suspend puts a running job back, so that Next returns it again once nothing holds it back.
func (s *Schedule) Suspend(i int) {
	s.jobs[i].phase = waiting
	s.enqueueIfReady(i)
}

// Release satisfies the Early edges from job i. Call it when i seems done, but is not confirmed yet.
func (s *Schedule) Release(i int) {
	for _, l := range s.jobs[i].out {
		if l.To == toFan {
			s.advance(l, released)
		} else if l.Early {
			s.advance(l, satisfied)
		}
	}
}

// Awaited reports whether learning early that i is done could soon start another job. That job must have
// an Early edge from i, or an OrderOnly edge and no work of its own, and wait only for jobs that have begun.
func (s *Schedule) Awaited(i int) bool {
	return anyLink(s.holdingFrom(i), func(l link) bool {
		return (l.Early || l.OrderOnly && s.jobs[l.To].Cost == 0) && s.jobs[l.To].unstarted == 0
	})
}

// HoldsUp reports whether a job that matters still waits for i to succeed.
func (s *Schedule) HoldsUp(i int, matters func(job int) bool) bool {
	return anyLink(s.holdingFrom(i), func(l link) bool { return !l.OrderOnly && matters(int(l.To)) })
}

// OnlyDelays reports whether a job that matters waits for i by an OrderOnly edge, and so runs even if i fails.
func (s *Schedule) OnlyDelays(i int, matters func(job int) bool) bool {
	return anyLink(s.holdingFrom(i), func(l link) bool { return l.OrderOnly && matters(int(l.To)) })
}

// Dependents returns the jobs that still wait for one of the given jobs to succeed, directly or not.
func (s *Schedule) Dependents(of []int) (dependents []int) {
	seen, fans := make(map[int]bool), make(seenFans)
	for stack := slices.Clone(of); len(stack) > 0; {
		for _, l := range s.jobs[pop(&stack)].out {
			if l.OrderOnly || fans.repeats(s, l) {
				continue
			}
			for pair := range s.holdingPairs(l) {
				if next := int(pair.To); !seen[next] {
					seen[next], dependents, stack = true, append(dependents, next), append(stack, next)
				}
			}
		}
	}
	return dependents
}

// WaitsOnlyFor reports whether the job i waits for the job on and for no other, and has needed none that failed.
func (s *Schedule) WaitsOnlyFor(i, on int) bool {
	waitsForOther := anyLink(s.into(i), func(l link) bool { return l.state == holding && int(l.From) != on })
	return s.jobs[i].open > 0 && !waitsForOther && len(s.Failures(i)) == 0
}

// Finish ends a running job. Those that waited for it become ready whether it succeeded or not,
// and learn which from [Schedule.Failures].
func (s *Schedule) Finish(i int, ok bool) {
	s.jobs[i].phase = failed
	if ok {
		s.jobs[i].phase = succeeded
	}
	for _, l := range s.jobs[i].out {
		s.advance(l, satisfied)
	}
}

// Failures returns the failed jobs that i needed, in the order of their edges.
func (s *Schedule) Failures(i int) (jobs []int) {
	var links []link
	for l := range s.into(i) {
		if !l.OrderOnly && l.state != dropped && s.jobs[l.From].phase == failed {
			links = append(links, l)
		}
	}
	slices.SortFunc(links, func(a, b link) int { return int(a.position - b.position) })
	for _, l := range links {
		jobs = append(jobs, int(l.From))
	}
	return jobs
}

// Drop takes away the edges from one job to another, whatever their strength.
func (s *Schedule) Drop(from, to int) {
	for _, l := range s.jobs[from].out {
		if s.fanOf[l].Reaches(to) {
			s.unfold(l)
		}
	}
	for _, l := range s.jobs[from].out {
		if int(l.To) == to {
			s.advance(l, dropped)
		}
	}
}

// Learn adds an edge from a job that has not ended. If the edge forms a cycle, Learn drops weaker edges
// to break it. If the cycle has no weaker edge, Learn changes nothing and returns false.
func (s *Schedule) Learn(e Edge) bool {
	if e.From == e.To || s.path(e.To, e.From, e.Strength) != nil {
		return false
	}
	for path := s.path(e.To, e.From, Hint); path != nil; path = s.path(e.To, e.From, Hint) {
		weakest := slices.MinFunc(path, func(a, b *link) int { return int(a.Strength) - int(b.Strength) })
		if weakest.To == toFan {
			s.unfold(weakest) // the next round finds the same path, and drops only the one edge
		} else {
			s.advance(weakest, dropped)
		}
	}
	s.connect(e, new(link))
	return true
}

// WaitsFor reports whether the job i waits for the job on, directly or not.
func (s *Schedule) WaitsFor(i, on int) bool { return s.path(on, i, Hint) != nil }

// MustFollow reports whether the job i waits for the job on by edges that one of the strength could not overrule.
func (s *Schedule) MustFollow(i, on int, strength Strength) bool {
	return s.path(on, i, strength) != nil
}

// path returns a chain of holding links, none weaker than least, from its last link to its first.
func (s *Schedule) path(from, to int, least Strength) (path []*link) {
	via, fans := map[int]*link{from: nil}, make(seenFans)
	for stack := []int{from}; len(stack) > 0 && via[to] == nil; {
		for _, l := range s.jobs[pop(&stack)].out {
			if l.Strength < least || fans.repeats(s, l) {
				continue
			}
			for pair := range s.holdingPairs(l) {
				next := int(pair.To)
				if _, seen := via[next]; !seen {
					via[next], stack = l, append(stack, next)
				}
			}
		}
	}
	for l := via[to]; l != nil; l = via[int(l.From)] {
		path = append(path, l)
	}
	return path
}

func (s *Schedule) enqueueIfReady(i int) {
	if !s.Ready(i) {
		return
	}
	lane := s.jobs[i].Lane
	if s.ready[lane] == nil {
		s.ready[lane] = new(queue)
	}
	heap.Push(s.ready[lane], queued{job: i, rank: s.jobs[i].rank})
}

type queued struct {
	job  int
	rank time.Duration
}

// queue is a heap with the highest rank on top, and among equals the lowest index.
type queue []queued

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(a, b int) { q[a], q[b] = q[b], q[a] }
func (q queue) Less(a, b int) bool {
	return q[a].rank > q[b].rank || q[a].rank == q[b].rank && q[a].job < q[b].job
}
func (q *queue) Push(x any) { *q = append(*q, x.(queued)) }
func (q *queue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}
