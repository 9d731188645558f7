package schedule

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const fanJobs = 9

var anyJob = rapid.IntRange(0, fanJobs-1)

// drawWithFans returns random edges, of which some stand for one of two fans. Most declared edges lead to a later job,
// since a cycle of those ends a case early.
func drawWithFans(t *rapid.T) (edges []Edge) {
	for range 2 {
		border := rapid.IntRange(1, fanJobs-1).Draw(t, "border")
		var pairs []Edge
		for _, to := range rapid.SliceOfN(rapid.IntRange(border, fanJobs-1), 0, 5).Draw(t, "used") {
			pairs = append(pairs, Edge{To: to, Strength: Declared, Early: rapid.Bool().Draw(t, "early")})
		}
		fan := NewFan(pairs)
		for _, from := range rapid.SliceOfN(rapid.IntRange(0, border-1), 1, 4).Draw(t, "users") {
			edges = append(edges, fan.From(from))
		}
		if rapid.IntRange(0, 7).Draw(t, "cycle") == 7 {
			edges = append(edges, fan.From(anyJob.Draw(t, "any user")))
		}
	}
	for range rapid.IntRange(0, 8).Draw(t, "plain") {
		edges = append(edges, Edge{
			From: anyJob.Draw(t, "from"), To: anyJob.Draw(t, "to"), OrderOnly: rapid.Bool().Draw(t, "order only"), Early: rapid.Bool().Draw(t, "early"),
			Strength: Strength(rapid.IntRange(int(Hint), int(Insisted)).Draw(t, "strength")),
		})
	}
	return rapid.Permutation(edges).Draw(t, "edges")
}

func pairsOf(edges []Edge) (pairs []Edge) {
	for _, e := range edges {
		pairs = slices.AppendSeq(pairs, e.Pairs())
	}
	return pairs
}

// answersOf asks a schedule everything about every job.
func answersOf(s *Schedule) (answers []any) {
	odd := func(job int) bool { return job%2 == 1 }
	for i := range fanJobs {
		answers = append(answers, s.Ready(i), s.Rank(i), s.Awaited(i), s.HoldsUp(i, odd), s.OnlyDelays(i, odd), s.Failures(i), s.Dependents([]int{i}))
		for on := range fanJobs {
			answers = append(answers, [3]bool{s.WaitsFor(i, on), s.MustFollow(i, on, Declared), s.WaitsOnlyFor(i, on)})
		}
	}
	return answers
}

func TestAFanBehavesAsItsPairs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		edges := drawWithFans(t)
		require.Equal(t, OnCycle(fanJobs, pairsOf(edges)), OnCycle(fanJobs, edges))
		pairs, wantCycle := BreakCycles(fanJobs, pairsOf(edges))
		edges, cycle := BreakCycles(fanJobs, edges)
		require.Equal(t, wantCycle, cycle)
		require.Equal(t, pairsOf(pairs), pairsOf(edges))
		if cycle != nil {
			return
		}

		jobs := make([]Job, fanJobs)
		for i := range jobs {
			jobs[i].Cost = time.Duration(rapid.IntRange(0, 2).Draw(t, "cost"))
		}
		want, got := New(jobs, pairs), New(jobs, edges)
		require.Equal(t, want.Order(), got.Order())
		both := func(do func(*Schedule)) { do(want); do(got) }
		var running []int
		for range 30 {
			other, action := anyJob.Draw(t, "other"), rapid.IntRange(0, 5).Draw(t, "action")
			switch {
			case action == 0:
				both(func(s *Schedule) { s.Release(other) })
			case action == 1 || len(running) == 0:
				wanted, ok := want.Next(0)
				next, gotOK := got.Next(0)
				require.Equal(t, []any{wanted, ok}, []any{next, gotOK})
				if ok {
					running = append(running, next)
				}
			case action == 2:
				both(func(s *Schedule) { s.Drop(running[0], other) })
			case action == 3 && want.jobs[other].phase < succeeded:
				e := Edge{From: other, To: running[0], Strength: rapid.SampledFrom([]Strength{Insisted, Probing, Fixed}).Draw(t, "learned")}
				require.Equal(t, want.Learn(e), got.Learn(e))
				both(func(s *Schedule) { s.Suspend(e.To) })
				running = running[1:]
			default:
				both(func(s *Schedule) { s.Finish(running[0], action == 4) })
				running = running[1:]
			}
			require.Equal(t, answersOf(want), answersOf(got))
		}
	})
}
