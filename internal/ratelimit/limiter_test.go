package ratelimit

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/fakearm"
)

const (
	pacedGroup = "/subscriptions/one/resourceGroups/g"
	otherGroup = "/subscriptions/two/resourceGroups/g"

	pacedThings = pacedGroup + "/providers/Example.Things/things/"
	pacedNICs   = pacedGroup + "/providers/Microsoft.Network/networkInterfaces/"
	pacedVMs    = pacedGroup + "/providers/Microsoft.Compute/virtualMachines/"

	roundTrip = 100 * time.Millisecond
)

// rig is a client and a fake in one bubble.
type rig struct {
	*testing.T
	arm    *fakearm.Server
	client *client
	began  time.Time
}

func withRig(t *testing.T, opts fakearm.Options, test func(r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		opts.Latency = roundTrip
		arm, err := fakearm.New(&opts)
		require.NoError(t, err)
		r := &rig{T: t, arm: arm, began: time.Now()}
		r.load(pacedGroup, otherGroup)
		r.client = r.newClient()
		test(r)
	})
}

func limited(l fakearm.Limits) fakearm.Options { return fakearm.Options{Limits: &l} }

// client is a pipeline whose only addition is a limiter.
type client struct {
	arm     *arm.Client
	limiter *Limiter
}

func (r *rig) newClient() *client {
	c, opts := &client{limiter: new(Limiter)}, r.arm.ClientOptions()
	opts.Retry.MaxRetries, opts.PerCallPolicies = -1, []policy.Policy{c.limiter}
	var err error
	c.arm, err = arm.NewClient("test", "v0.1.0", r.arm.Credential(), opts)
	require.NoError(r, err)
	return c
}

func (r *rig) load(ids ...string) {
	for _, id := range ids {
		require.NoError(r, r.arm.Load(fmt.Appendf(nil, `{"id":%q}`, id)))
	}
}

// ask sends one request, and returns when it has its answer. The fake's log tells which.
func ask(ctx context.Context, c *client, method, id string) error {
	req, err := runtime.NewRequest(ctx, method, c.arm.Endpoint()+id+"?api-version=2024-03-01")
	if err != nil {
		return err
	}
	resp, err := c.arm.Pipeline().Do(req)
	if err == nil && resp.StatusCode/100 != 2 {
		return runtime.NewResponseError(resp)
	}
	return err
}

// flood sends n requests at once, each for a resource of its own, and waits for all.
func flood(ctx context.Context, c *client, method, collection string, n int) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { _ = ask(ctx, c, method, collection+strconv.Itoa(i)) })
	}
	all.Wait()
}

func (r *rig) seconds() float64 { return time.Since(r.began).Seconds() }

func (r *rig) throttled() int {
	return len(slices.DeleteFunc(r.arm.Requests(), func(q fakearm.Request) bool { return !q.Throttled }))
}

// drain empties the client's bucket of a verb, and leaves nothing waiting.
func (r *rig) drain(method string) {
	flood(r.Context(), r.client, method, pacedThings, int(documented[verbOf(method)].size))
}

func TestLimiterFindsTheBucket(t *testing.T) {
	for name, c := range map[string]struct {
		bucket   fakearm.Bucket
		requests int
	}{
		"as documented":          {fakearm.Bucket{Size: 200, PerSecond: 10}, 500},
		"smaller":                {fakearm.Bucket{Size: 20, PerSecond: 1}, 100},
		"smaller, as fast":       {fakearm.Bucket{Size: 50, PerSecond: 10}, 400},
		"tiny":                   {fakearm.Bucket{Size: 5, PerSecond: 1}, 60},
		"larger":                 {fakearm.Bucket{Size: 800, PerSecond: 40}, 1600},
		"larger, no faster":      {fakearm.Bucket{Size: 800, PerSecond: 10}, 1200},
		"a slower refill":        {fakearm.Bucket{Size: 200, PerSecond: 5}, 400},
		"a much slower refill":   {fakearm.Bucket{Size: 200, PerSecond: 1}, 300},
		"a faster refill":        {fakearm.Bucket{Size: 200, PerSecond: 30}, 1000},
		"the older hourly quota": {fakearm.Bucket{Size: 1200, PerSecond: 1. / 3}, 1250},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, limited(fakearm.Limits{Deletes: c.bucket}), func(r *rig) {
				flood(r.Context(), r.client, http.MethodDelete, pacedThings, c.requests)
				assert.Len(r, r.arm.Requests(), c.requests)
				assert.Zero(r, r.throttled())
				// It may leave a twentieth of the bucket unspent, or three tokens of a small one.
				least := float64(c.requests-c.bucket.Size+max(3, c.bucket.Size/20)) / c.bucket.PerSecond
				assert.Less(r, r.seconds(), least*1.1+1)
			})
		})
	}
}

func TestLimiterKeepsToTheDocumentedRateWithoutHeaders(t *testing.T) {
	withRig(t, fakearm.Options{}, func(r *rig) {
		flood(r.Context(), r.client, http.MethodDelete, pacedThings, 400)
		assert.InDelta(r, 21, r.seconds(), 1)
	})
}

func TestLimiterMakesRoomForAnotherClient(t *testing.T) {
	// The other one heeds no header.
	take := func(r *rig) {
		req, err := http.NewRequestWithContext(r.Context(), http.MethodDelete, r.arm.URL()+pacedThings+"theirs?api-version=2024-03-01", nil)
		assert.NoError(r, err)
		req.Header.Set("Authorization", "Bearer "+r.arm.Token())
		_, err = r.arm.Do(req)
		assert.NoError(r, err)
	}
	t.Run("that takes half of the refill", func(t *testing.T) {
		withRig(t, limited(fakearm.Limits{}), func(r *rig) {
			var other sync.WaitGroup
			other.Go(func() {
				for range 200 {
					take(r)
					time.Sleep(roundTrip)
				}
			})
			flood(r.Context(), r.client, http.MethodDelete, pacedThings, 400)
			assert.Less(r, r.seconds(), 43.0)
			other.Wait()
			assert.Zero(r, r.throttled())
		})
	})
	t.Run("that had nearly emptied the bucket", func(t *testing.T) {
		withRig(t, limited(fakearm.Limits{}), func(r *rig) {
			var other sync.WaitGroup
			for range 195 {
				other.Go(func() { take(r) })
			}
			other.Wait()
			flood(r.Context(), r.client, http.MethodDelete, pacedThings, 300)
			assert.Zero(r, r.throttled())
			assert.Less(r, r.seconds(), 34.0, "a low first count is not taken for a small bucket for good")
		})
	})
	t.Run("that paces itself too", func(t *testing.T) {
		withRig(t, limited(fakearm.Limits{}), func(r *rig) {
			var other sync.WaitGroup
			second := r.newClient()
			other.Go(func() { time.Sleep(time.Second); flood(r.Context(), second, http.MethodDelete, pacedThings, 200) })
			flood(r.Context(), r.client, http.MethodDelete, pacedThings, 400)
			other.Wait()
			assert.Less(r, r.throttled(), 6, "both may spend the same tokens, but seldom")
			assert.Less(r, r.seconds(), 48.0)
		})
	})
}

func TestLimiterHasABudgetForEachSubscriptionAndVerb(t *testing.T) {
	withRig(t, limited(fakearm.Limits{}), func(r *rig) {
		var all sync.WaitGroup
		all.Go(func() { flood(r.Context(), r.client, http.MethodDelete, pacedThings, 190) })
		all.Go(func() { flood(r.Context(), r.client, http.MethodGet, pacedThings, 190) })
		all.Go(func() {
			flood(r.Context(), r.client, http.MethodDelete, otherGroup+"/providers/Example.Things/things/", 190)
		})
		all.Wait()
		assert.Less(r, r.seconds(), 1.0)
	})
}

func TestOnlyARealThrottlePausesTheSubscription(t *testing.T) {
	const contention = `{"error":{"code":"RetryableError","message":"A retryable error occurred.",` +
		`"details":[{"code":"RetryableErrorDueToAnotherOperation","message":"The call can be retried in 12 seconds."}]}}`
	twelve := http.Header{"Retry-After": {"12"}}
	for name, c := range map[string]struct {
		answer fakearm.Fault
		pause  time.Duration
	}{
		"a throttle":           {fakearm.Fault{Code: "SubscriptionRequestsThrottled", Header: twelve}, 12 * time.Second},
		"that names no time":   {fakearm.Fault{Code: "SubscriptionRequestsThrottled"}, defaultPause},
		"Network's contention": {fakearm.Fault{Body: contention, Header: twelve}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, limited(fakearm.Limits{}), func(r *rig) {
				c.answer.Status, c.answer.Count = http.StatusTooManyRequests, 3
				r.arm.Inject(c.answer)
				flood(r.Context(), r.client, http.MethodDelete, pacedNICs, 3)
				answered := time.Now()

				require.NoError(r, ask(r.Context(), r.client, http.MethodGet, otherGroup))
				assert.Equal(r, roundTrip, time.Since(answered), "another subscription goes on")
				require.NoError(r, ask(r.Context(), r.client, http.MethodGet, pacedGroup))
				assert.Equal(r, max(c.pause, roundTrip)+roundTrip, time.Since(answered), "three answers make one pause")
			})
		})
	}
}

func TestLimiterKeepsWithinNetworksFiveMinutes(t *testing.T) {
	withRig(t, limited(fakearm.Limits{}), func(r *rig) {
		var network sync.WaitGroup
		network.Go(func() { flood(r.Context(), r.client, http.MethodDelete, pacedNICs, 1100) })
		time.Sleep(2 * time.Minute)
		assert.Len(r, r.arm.Requests(), 1000)
		require.NoError(r, ask(r.Context(), r.client, http.MethodDelete, pacedThings+"a"))
		assert.Less(r, r.seconds(), 121.0, "other providers go on")
		network.Wait()
		assert.Zero(r, r.throttled())
		assert.Less(r, r.seconds(), 302.0)
	})
}

func TestLimiterKeepsWithinTheLimitsOfEachMachine(t *testing.T) {
	for method, burst := range map[string]int{http.MethodGet: 36, http.MethodDelete: 12} {
		t.Run(method, func(t *testing.T) {
			withRig(t, limited(fakearm.Limits{}), func(r *rig) {
				for range burst {
					_ = ask(r.Context(), r.client, method, pacedVMs+"a")
				}
				_ = ask(r.Context(), r.client, method, pacedVMs+"b")
				assert.InDelta(r, float64(burst+1)*roundTrip.Seconds(), r.seconds(), 0.01)
				for range 2 * burst {
					_ = ask(r.Context(), r.client, method, pacedVMs+"A")
				}
				assert.Zero(r, r.throttled())
			})
		})
	}
}

func TestLimiterForgetsIdleMachines(t *testing.T) {
	withRig(t, fakearm.Options{}, func(r *rig) {
		for round := range 8 {
			flood(r.Context(), r.client, http.MethodDelete, fmt.Sprint(pacedVMs, round, "-"), 100)
			time.Sleep(time.Hour)
		}
		assert.Less(r, len(r.client.limiter.queues), 300)
	})
}

func TestTheHighestPriorityGoesFirst(t *testing.T) {
	withRig(t, limited(fakearm.Limits{}), func(r *rig) {
		r.drain(http.MethodDelete)
		ctx := r.Context()
		var all sync.WaitGroup
		for _, next := range []struct {
			name string
			ctx  context.Context
		}{
			{"first", Urgent(ctx)}, // takes the token that may be left
			{"avoidable", Deferrable(Urgent(ctx), func() Need { return Avoidable })},
			{"deferred", Deferrable(Urgent(ctx), func() Need { return Deferred })},
			{"default", ctx},
			{"short", WithPriority(ctx, time.Second)},
			{"short-later", Deferrable(WithPriority(ctx, time.Second), func() Need { return Pressing })},
			{"long", WithPriority(ctx, time.Minute)},
			{"urgent", Urgent(ctx)},
		} {
			all.Go(func() { assert.NoError(r, ask(next.ctx, r.client, http.MethodDelete, pacedThings+next.name)) })
			synctest.Wait()
		}
		all.Wait()
		var order []string
		for _, q := range r.arm.Requests()[201:] {
			order = append(order, path.Base(q.ID))
		}
		assert.Equal(r, []string{"urgent", "long", "short", "short-later", "default", "deferred", "avoidable"}, order)
	})
}

func TestACancelledRequestLeavesTheQueue(t *testing.T) {
	withRig(t, limited(fakearm.Limits{Deletes: fakearm.Bucket{Size: 20, PerSecond: 1}}), func(r *rig) {
		flood(r.Context(), r.client, http.MethodDelete, pacedThings, 20)
		before := time.Now()
		ctx, cancel := context.WithTimeout(r.Context(), 10*time.Millisecond)
		defer cancel()
		var behind sync.WaitGroup
		behind.Go(func() { assert.NoError(r, ask(r.Context(), r.client, http.MethodDelete, pacedThings+"behind")) })

		err := ask(Urgent(ctx), r.client, http.MethodDelete, pacedThings+"cancelled")
		assert.ErrorIs(r, err, context.DeadlineExceeded)
		assert.ErrorIs(r, err, ErrNotSent)
		assert.False(r, errclass.Is(err, errclass.NotFound))
		assert.Equal(r, 10*time.Millisecond, time.Since(before))
		behind.Wait()
		assert.Len(r, r.arm.Requests(), 21)
		assert.LessOrEqual(r, time.Since(before), time.Second+roundTrip, "it took no token")
	})
}

func TestLostAnswersDoNotStallTheQueue(t *testing.T) {
	withRig(t, limited(fakearm.Limits{}), func(r *rig) {
		r.arm.Inject(fakearm.Fault{Kind: fakearm.DropAfter, Count: 3 * initialBurst})
		flood(r.Context(), r.client, http.MethodDelete, pacedThings, 300)
		assert.Zero(r, r.throttled())
		assert.Less(r, r.seconds(), 12.0)
	})
}

func TestRemainingIsTheLeastOfTheHeaders(t *testing.T) {
	header := make(http.Header)
	header.Set("x-ms-ratelimit-remaining-subscription-reads", "249")
	header.Set("x-ms-ratelimit-remaining-subscription-global-reads", "17")
	header.Set("x-ms-ratelimit-remaining-subscription-deletes", "-1")
	left, told := remaining(header, catalog.Reads)
	assert.True(t, told)
	assert.InDelta(t, 17, left, 0)
	_, told = remaining(header, catalog.Deletes)
	assert.False(t, told)
}
