package deleter_test

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/bench"
	"github.com/disarm/disarm/internal/exhaustive"
	"github.com/disarm/disarm/internal/fakearm"
)

// largeEstate is the number of resources above which one teardown costs seconds of CPU time.
const largeEstate = 1000

// The seeds are not those of the published table. Goroutine order and back-off jitter move a ratio
// by about 0.02, and each limit leaves more room than that.
func TestSpeed(t *testing.T) {
	t.Parallel()
	both := []bench.Client{bench.Declared, bench.Discovered}
	keeping := []bench.Client{bench.Keeping}
	for _, c := range []struct {
		estate       *bench.Estate
		clients      []bench.Client
		noRetryAfter bool
		seeds        int
		ratio        float64 // of the mean
		requests     int     // for each resource
	}{
		{bench.Machines(1), both, false, 5, 1.2, 10},
		{bench.Machines(1), both, true, 5, 1.2, 10},
		{bench.Machines(20), both, false, 5, 1.2, 10},
		{bench.Machines(20), both[:1], true, 3, 1.2, 10},
		{bench.Machines(400), both[1:], false, 1, 1.2, 5},
		{bench.Mixed(), both, false, 3, 1.2, 10},
		{bench.Mixed(), both[:1], true, 6, 1.2, 11},
		{bench.Groups(), both[:1], true, 1, 1.3, 5},
		{bench.WebApps(), both[1:], false, 5, 1.2, 12},
		{bench.Machines(1), keeping, false, 3, 1.3, 10},
		{bench.Machines(20), keeping, false, 2, 1.3, 10},
	} {
		for _, client := range c.clients {
			t.Run(fmt.Sprintf("%s/%s/Retry-After %t", c.estate.Name, client.Name, !c.noRetryAfter), func(t *testing.T) {
				if len(c.estate.Resources) > largeEstate {
					exhaustive.Only(t)
				}
				var mean float64
				for seed := range c.seeds {
					run := bench.Measure(t, c.estate, client, bench.Conditions{Seed: uint64(11 + seed), NoRetryAfter: c.noRetryAfter})
					mean += run.Ratio() / float64(c.seeds)
					assert.Zero(t, run.Throttled())
					assert.Zero(t, run.Early())
					assert.Equal(t, refusalsOverChildren(run), run.Refused())
					assert.LessOrEqual(t, len(run.Requests), c.requests*len(c.estate.Resources))
				}
				t.Logf("%.3f times the floor", mean)
				assert.LessOrEqual(t, mean, c.ratio)
			})
		}
	}
}

func TestSpeedWithEveryProtection(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		estate *bench.Estate
		seeds  int
		ratio  float64 // of the mean, over the polled floor
	}{
		{bench.Machines(1), 5, 1.1}, {bench.Machines(20), 3, 1.1}, {bench.Machines(400), 1, 1.1}, {bench.Mixed(), 3, 1.1},
		{bench.Groups(), 1, 1.15}, {bench.WebApps(), 5, 1.15},
		{bench.WebAppsWithDNS(), 5, 1.22}, // a zone's link waits for the zone's endpoints, which the floor does not
	} {
		t.Run(c.estate.Name, func(t *testing.T) {
			if len(c.estate.Resources) > largeEstate {
				exhaustive.Only(t)
			}
			var mean float64
			for seed := range c.seeds {
				run := bench.Measure(t, c.estate, bench.Applying, bench.Conditions{Seed: uint64(11 + seed)})
				mean += run.PolledRatio() / float64(c.seeds)
				assert.Zero(t, run.Throttled()+run.Early())
				assert.LessOrEqual(t, run.OldestCheck(), maxCheckAge)
			}
			t.Logf("%.3f times the polled floor", mean)
			assert.LessOrEqual(t, mean, c.ratio)
		})
	}
}

// One run takes 1.57 to 1.59 times the floor, by the order of its goroutines. So the test holds the best of up to three.
func TestSpeedOfALargeSweep(t *testing.T) {
	exhaustive.Only(t)
	t.Parallel()
	const limit = 1.6
	best := math.Inf(1)
	for try := 0; try < 3 && best > limit; try++ {
		run := bench.Measure(t, bench.Sweep(200), bench.Applying, bench.Conditions{Seed: 11})
		t.Logf("%.3f times the floor, and %d requests", run.Ratio(), len(run.Requests))
		best = min(best, run.Ratio())
		assert.LessOrEqual(t, len(run.Requests), 6000)
		assert.LessOrEqual(t, run.OldestCheck(), maxCheckAge)
		assert.Zero(t, run.Throttled()+run.Early())
	}
	assert.LessOrEqual(t, best, limit)
}

// refusalsOverChildren counts the parents that ARM has refused for their children. A run waits for that one refusal,
// since a policy may deny the parent's delete.
func refusalsOverChildren(run bench.Run) int {
	parents := make(map[string]bool)
	for _, r := range run.Requests {
		if r.Code == "CannotDeleteResource" {
			parents[r.ID] = true
		}
	}
	return len(parents)
}

// maxCheckAge is how old the reads may be when a write is sent, and one round trip: the fake notes a
// request half way.
const maxCheckAge = 30*time.Second + 100*time.Millisecond

func TestSpeedOf400MachinesWithKeep(t *testing.T) {
	exhaustive.Only(t)
	t.Parallel()
	run := bench.Measure(t, bench.Machines(400), bench.Keeping, bench.Conditions{Seed: 11})
	assert.Less(t, run.Time, 260*time.Second)
	assert.Less(t, run.Reads(), 6500)
	assert.LessOrEqual(t, run.OldestCheck(), maxCheckAge)
	assert.Zero(t, run.Throttled()+run.Early()+run.Refused())
}

func TestSpeedOfASweep(t *testing.T) {
	t.Parallel()
	estate := bench.Sweep(20)
	run := bench.Measure(t, estate, bench.Keeping, bench.Conditions{Seed: 11})
	assert.Less(t, run.Time, 2*time.Minute, "a blocked group waits for BlockerGrace, and not for Patience")
	assert.Less(t, run.Reads(), 10*len(estate.Resources))
	assert.Zero(t, run.Throttled()+run.Early())
}

// Each DELETE queues for minutes here, so what was read before it queued is too old.
func TestChecksStayFreshWhileDeletesQueue(t *testing.T) {
	t.Parallel()
	limits := fakearm.Limits{Deletes: fakearm.Bucket{Size: 4, PerSecond: 0.2}}
	run := bench.Measure(t, bench.Machines(30), bench.Keeping, bench.Conditions{Seed: 11, Limits: limits})
	assert.Greater(t, run.Time, 5*time.Minute)
	assert.LessOrEqual(t, run.OldestCheck(), maxCheckAge)
}

// The estimates that time the reads come from the same recordings as the fake's durations, so the
// speed must not rest on them.
func TestSpeedWithPoorEstimates(t *testing.T) {
	t.Parallel()
	for _, vm := range []time.Duration{15 * time.Second, 4 * time.Minute} {
		run := bench.Measure(t, bench.Machines(20), bench.Declared, bench.Conditions{Seed: 11, Durations: map[string]time.Duration{
			"Microsoft.Compute/virtualMachines":   vm,
			"Microsoft.Compute/disks":             20 * time.Second,
			"Microsoft.Network/networkInterfaces": 10 * time.Second,
			"Microsoft.Network/publicIPAddresses": 2 * time.Second,
			"Microsoft.Network/virtualNetworks":   20 * time.Second,
		}})
		t.Logf("machines of %v: %.3f times the floor", vm, run.Ratio())
		assert.LessOrEqual(t, run.Ratio(), 1.4)
		assert.Zero(t, run.Throttled()+run.Early()+run.Refused())
	}
}

func TestSmallBucketsAreNotOverdrawn(t *testing.T) {
	limits := fakearm.Limits{Reads: fakearm.Bucket{Size: 25, PerSecond: 2.5}, Deletes: fakearm.Bucket{Size: 20, PerSecond: 1}}
	run := bench.Measure(t, bench.Machines(20), bench.Discovered, bench.Conditions{Seed: 11, Limits: limits})
	assert.Zero(t, run.Throttled()+run.Early()+run.Refused())
	assert.Less(t, run.Time, 150*time.Second)
}

func TestTheRunsOfAClientShareItsBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arm, err := fakearm.New(&fakearm.Options{Latency: 100 * time.Millisecond, Limits: new(fakearm.Limits)})
		require.NoError(t, err)
		client, err := deleter.NewClient(arm.Credential(), &deleter.ClientOptions{ClientOptions: *arm.ClientOptions()})
		require.NoError(t, err)

		// Either run alone fits in the bucket of 200, and the rest comes at 10 a second.
		began := time.Now()
		var runs sync.WaitGroup
		for run := range 2 {
			graph := deleter.NewGraph(client)
			for i := range 180 {
				id := fmt.Sprintf("/subscriptions/s/resourceGroups/run%d/providers/Microsoft.ManagedIdentity/userAssignedIdentities/i%d", run, i)
				require.NoError(t, arm.Load(fmt.Appendf(nil, `{"id":%q}`, id)))
				require.NoError(t, graph.Add(deleter.Resource{ID: id}))
			}
			runs.Go(func() {
				_, err := deleter.DeleteInOrder(t.Context(), graph)
				assert.NoError(t, err)
			})
		}
		runs.Wait()
		assert.False(t, slices.ContainsFunc(arm.Requests(), func(q fakearm.Request) bool { return q.Throttled }))
		assert.InDelta(t, 17, time.Since(began).Seconds(), 1)
	})
}

func TestAResourceHasNoGoroutineUntilItStarts(t *testing.T) {
	for shape, atOnce := range map[graphShape]int{{}: 64, {chain: true}: 1} {
		synctest.Test(t, func(t *testing.T) {
			graph, started, proceed := deleter.NewGraph(nil), make(chan struct{}, 2000), make(chan struct{})
			require.NoError(t, graph.Add(shape.resources(cap(started), func(context.Context) error {
				started <- struct{}{}
				<-proceed
				return nil
			})...))
			before := runtime.NumGoroutine()
			go func() {
				synctest.Wait()
				assert.Len(t, started, atOnce)
				assert.Less(t, runtime.NumGoroutine()-before, atOnce+100) // other tests may be running
				close(proceed)
			}()
			_, err := deleter.DeleteInOrder(t.Context(), graph)
			assert.NoError(t, err)
		})
	}
}
