package schedule

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and wins
	goleak.VerifyTestMain(m)
}

func drain(s *Schedule) (started []int) {
	for i, ok := s.Next(0); ok; i, ok = s.Next(0) {
		started = append(started, i)
	}
	return started
}

func TestLongestChainFirstAndNoWaves(t *testing.T) {
	s := New([]Job{{Cost: 5}, {Cost: 1}, {Cost: 9}, {Cost: 1}}, []Edge{{From: 1, To: 2}, {From: 0, To: 3}})
	assert.Equal(t, []int{1, 0}, drain(s))
	assert.Equal(t, time.Duration(10), s.Rank(1))
	s.Finish(1, true)
	assert.Equal(t, []int{2}, drain(s), "job 0 still runs")
}

func TestFailureReachesOnlyWhatNeedsIt(t *testing.T) {
	s := New(make([]Job, 3), []Edge{{From: 0, To: 1}, {From: 0, To: 2, OrderOnly: true}})
	drain(s)
	s.Finish(0, false)
	assert.Equal(t, []int{1, 2}, drain(s))
	assert.Equal(t, []int{0}, s.Failures(1))
	assert.Empty(t, s.Failures(2))
}

func TestReleaseOpensEarlyEdgesOnly(t *testing.T) {
	s := New(make([]Job, 4), []Edge{{From: 0, To: 1}, {From: 0, To: 2, Early: true}, {From: 2, To: 3, Early: true}, {From: 1, To: 3}})
	drain(s)
	assert.True(t, s.Awaited(0))
	s.Release(0)
	assert.Equal(t, []int{2}, drain(s))
	assert.False(t, s.Awaited(2), "job 3 also waits for one that has not begun")
	s.Finish(0, true)
	assert.Equal(t, []int{1}, drain(s))
	assert.True(t, s.Awaited(2))
}

func TestHoldsUpUntilReleased(t *testing.T) {
	s := New(make([]Job, 5), []Edge{{From: 0, To: 2, Early: true}, {From: 0, To: 3, OrderOnly: true}, {From: 1, To: 4}})
	drain(s)
	every := func(int) bool { return true }
	assert.True(t, s.HoldsUp(0, every))
	assert.False(t, s.HoldsUp(0, func(job int) bool { return job != 2 }))
	s.Release(0)
	s.Release(1)
	assert.False(t, s.HoldsUp(0, every))
	assert.True(t, s.HoldsUp(1, every), "job 4 may not start early")
}

func TestDependentsEndAtAnOrderOnlyEdge(t *testing.T) {
	s := New(make([]Job, 5), []Edge{{From: 0, To: 1}, {From: 1, To: 2}, {From: 2, To: 3, OrderOnly: true}, {From: 3, To: 4}})
	drain(s)
	assert.Equal(t, []int{1, 2}, s.Dependents([]int{0}))
}

func TestWaitsOnlyFor(t *testing.T) {
	for _, ok := range []bool{true, false} {
		s := New(make([]Job, 3), []Edge{{From: 0, To: 2}, {From: 1, To: 2}})
		drain(s)
		assert.False(t, s.WaitsOnlyFor(2, 0), "job 1 has not ended")
		s.Finish(1, ok)
		assert.Equal(t, ok, s.WaitsOnlyFor(2, 0))
	}
}

func TestLearnDropsTheWeakestEdge(t *testing.T) {
	s := New(make([]Job, 3), []Edge{{From: 0, To: 1, Strength: Weak}, {From: 1, To: 2, Strength: Firm}})
	drain(s)
	require.True(t, s.WaitsFor(2, 0))
	require.True(t, s.Learn(Edge{From: 2, To: 0, Strength: Fixed}))
	s.Suspend(0)
	assert.Equal(t, []int{1}, drain(s))
	s.Finish(1, true)
	assert.Equal(t, []int{2}, drain(s))
	assert.False(t, s.Learn(Edge{From: 0, To: 2, Strength: Fixed}), "that would be a deadlock")
	s.Finish(2, true)
	assert.Equal(t, []int{0}, drain(s))
}

func TestBreakCyclesListsADeclaredCycle(t *testing.T) {
	_, cycle := BreakCycles(4, []Edge{
		{From: 0, To: 1, Strength: Declared}, {From: 1, To: 2, Strength: Declared},
		{From: 2, To: 3, Strength: Fixed}, {From: 3, To: 1, Strength: Declared},
	})
	assert.Equal(t, []int{1, 2, 3}, cycle)
}

func TestBreakCyclesAndLearnNeverDeadlock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const jobs = 8
		edge := rapid.Custom(func(t *rapid.T) Edge {
			return Edge{
				From:     rapid.IntRange(0, jobs-1).Draw(t, "from"),
				To:       rapid.IntRange(0, jobs-1).Draw(t, "to"),
				Strength: Strength(rapid.IntRange(int(Hint), int(Insisted)).Draw(t, "strength")),
			}
		})
		edges := rapid.SliceOfN(edge, 0, 24).Draw(t, "edges")
		kept, cycle := BreakCycles(jobs, slices.Clone(edges))
		require.Nil(t, cycle)
		for _, e := range edges {
			peers := slices.DeleteFunc(slices.Clone(edges), func(other Edge) bool { return other.Strength < e.Strength })
			if !componentsOf(jobs, peers).isCyclic(e) {
				require.Contains(t, kept, e, "it was dropped for a weaker edge")
			}
		}
		s, done := New(make([]Job, jobs), kept), make(map[int]bool)
		for i, ok := s.Next(0); ok; i, ok = s.Next(0) {
			on := rapid.IntRange(0, jobs-1).Draw(t, "blocker")
			if !done[on] && s.Learn(Edge{From: on, To: i, Strength: Fixed}) {
				s.Suspend(i)
				continue
			}
			s.Finish(i, true)
			done[i] = true
		}
		require.Len(t, done, jobs)
	})
}
