package benchmarks

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/internal/bench"
	"github.com/disarm/disarm/internal/recorded"
)

const groupDeleteName = "Model of `az group delete --no-wait`"

const (
	// requestTime is how long the fake takes to answer. The groups' deletes are sent one after another.
	requestTime = 100 * time.Millisecond
	// lateBy is how much later than the end of a delete a recording shows it, on average: half the time between two polls.
	lateBy = 7500 * time.Millisecond
	// drawsPerSeed is large because the recordings differ far more than the fake's durations do.
	drawsPerSeed = 200
)

// GroupDelete is the model of `az group delete --no-wait` for every group. The fake could only guess how ARM empties a
// group, so the model sends it nothing. A group takes its own critical path, plus what a comparable recorded group took
// beyond its critical path. The time runs until the last group is gone, not until the command returns. A few slow
// recordings raise the mean, so the tables also give the share of draws that beat disarm.
//
// The model favours the command:
//
//   - It has no Keep, no plan, no check for users in other groups, and no report.
//   - It is given only the groups that can go, which are 170 of the sweep's 200. disarm also deletes what can go in the others.
//   - ARM is taken to be as quick with 400 machines, or 170 groups at once, as with one small group. That is not known: no
//     recorded group has more than 25 resources or two machines.
//   - The CLI's start-up is left out, and so are the polls that would tell the caller of the end.
//
// The recordings are few, and come from test suites. None has an application gateway, and none of their deletes failed.
type GroupDelete struct {
	// These hold that extra time for each recording. ARM is much slower if a group has a machine.
	withMachine, without []time.Duration
}

// recordedGroupDelete skips the test if the recordings are absent.
func recordedGroupDelete(t *testing.T) (m GroupDelete) {
	t.Helper()
	type recording struct {
		Era                   string
		Counts                map[string]int // by type
		Seconds, CriticalPath float64
		Depth                 int // of the longest chain of dependencies
	}
	for _, r := range recorded.Read[recording](t, "group-deletes.jsonl") {
		extra := time.Duration((r.Seconds-r.CriticalPath)*float64(time.Second)) - lateBy
		switch {
		case r.Era != "2023-26": // ARM has changed since the older ones
		case r.Counts["microsoft.compute/virtualmachines"] > 0:
			m.withMachine = append(m.withMachine, extra)
		case r.Depth > 1: // each of the estates has resources that must go in order
			m.without = append(m.without, extra)
		}
	}
	return m
}

// Times returns, for each of many draws from the recordings, when the last of the groups is gone.
func (m GroupDelete) Times(groups []bench.Group, seed uint64) []time.Duration {
	random, times := rand.New(rand.NewPCG(seed, 0)), make([]time.Duration, drawsPerSeed)
	for draw := range times {
		for i, g := range groups {
			extras := m.without
			if g.HasMachine {
				extras = m.withMachine
			}
			// A recording can be quicker than its critical path, which is an estimate. On the fake that path is certain.
			extra := max(0, extras[random.IntN(len(extras))])
			times[draw] = max(times[draw], time.Duration(i+1)*requestTime+g.Path+extra)
		}
	}
	return times
}

func TestGroupDeleteEndsWithItsSlowestGroup(t *testing.T) {
	m := GroupDelete{withMachine: []time.Duration{100 * time.Second, 200 * time.Second}, without: []time.Duration{time.Second}}
	groups := []bench.Group{{Path: 150 * time.Second}, {Path: 10 * time.Second, HasMachine: true}}
	times := m.Times(groups, 1)
	assert.Equal(t, times, m.Times(groups, 1))
	assert.NotEqual(t, times, m.Times(groups, 2))
	slices.Sort(times)
	assert.Equal(t, []time.Duration{151*time.Second + requestTime, 210*time.Second + 2*requestTime}, slices.Compact(times))
}

func TestGroupDeleteIsGivenOnlyTheGroupsThatCanGo(t *testing.T) {
	groups := bench.GroupsOf(t, bench.Sweep(20), bench.Conditions{Seed: 1})
	require.Len(t, groups, 17)
	for _, g := range groups {
		assert.True(t, g.HasMachine)
		assert.InDelta(t, 37+1.5+6, g.Path.Seconds(), 0.3*45, "a machine, its NIC and its address")
	}
}

// The model rests on the critical paths too, so it could drift from the times that were recorded.
func TestGroupDeleteTakesAboutAsLongAsRecordedGroupsWithAMachine(t *testing.T) {
	m := recordedGroupDelete(t)
	require.Len(t, m.withMachine, 7)
	require.Len(t, m.without, 54)
	times := m.Times(bench.GroupsOf(t, bench.Machines(1), bench.Conditions{Seed: 1}), 1)
	slices.Sort(times)
	assert.InDelta(t, 195, times[len(times)/2].Seconds(), 25, "the recordings' median")
}
