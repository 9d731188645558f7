package deleter_test

import (
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
)

// noteThrottles replaces the client by one whose OnThrottle fills the returned list.
func (az *azure) noteThrottles() *[]deleter.Throttle {
	var mu sync.Mutex
	told := new([]deleter.Throttle)
	var err error
	az.client, err = deleter.NewClient(az.Credential(), &deleter.ClientOptions{ClientOptions: *az.ClientOptions(), OnThrottle: func(th deleter.Throttle) {
		mu.Lock()
		defer mu.Unlock()
		*told = append(*told, th)
	}})
	require.NoError(az.t, err)
	return told
}

func TestAPauseThatARMAsksForIsReportedOnce(t *testing.T) {
	after := func(seconds string) http.Header { return http.Header{"Retry-After": {seconds}} }
	quota := http.Header{"X-Ms-User-Quota-Remaining": {"0"}, "X-Ms-User-Quota-Resets-After": {"00:00:05"}}
	for name, c := range map[string]struct {
		fault fakearm.Fault
		want  []deleter.Throttle
	}{
		"a read":    {fakearm.Fault{ID: disk, Count: 1, Status: 429, Header: after("240")}, []deleter.Throttle{{Limit: "Microsoft.Compute's limit on reads", Wait: 4 * time.Minute}}},
		"a listing": {fakearm.Fault{ID: group + "/resources", Count: 1, Status: 429, Header: after("60")}, []deleter.Throttle{{Limit: "ARM's limit on reads", Wait: time.Minute}}},
		"a search":  {fakearm.Fault{Path: "Microsoft.ResourceGraph", Count: 1, Status: 429, Header: quota}, []deleter.Throttle{{Limit: "Resource Graph's quota", Wait: 5 * time.Second}}},
		"a delete":  {fakearm.Fault{Method: "DELETE", ID: disk, Count: 1, Status: 429}, []deleter.Throttle{{Limit: "Microsoft.Compute's limit on deletes", Wait: 5 * time.Second}}},
		"many reads at once": {
			fakearm.Fault{Path: "Microsoft.Network/", For: time.Minute, Status: 429, Code: "SubscriptionRequestsThrottled", Header: after("60")},
			[]deleter.Throttle{{Limit: "ARM's limit on reads", Wait: time.Minute}},
		},
		"a fault": {
			fakearm.Fault{ID: disk, Count: 1, Status: 503, Header: after("30")},
			[]deleter.Throttle{{Limit: "the end of a pause that Microsoft.Compute asked for", Wait: 30 * time.Second}},
		},
		"short pauses that add up": {fakearm.Fault{ID: disk, Count: 8, Status: 429, Header: after("2")}, []deleter.Throttle{{Limit: "Microsoft.Compute's limit on reads", Wait: 2 * time.Second}}},
		"one short pause":          {fakearm.Fault{ID: disk, Count: 1, Status: 429, Header: after("2")}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			inAzure(t, machine(), func(t *testing.T, az *azure) {
				told := az.noteThrottles()
				az.Inject(c.fault)
				az.Keep = tagged
				az.run(az.discovered(group), nil)
				assert.Empty(t, az.UnusedFaults())
				assert.Equal(t, c.want, *told)
			})
		})
	}
}

func TestAWaitForTheClientsOwnBudgetIsReportedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		az := newAzure(t, fakearm.Options{Throttle: true})
		az.load(body(vm, nil))
		told := az.noteThrottles()
		var reads sync.WaitGroup
		began := time.Now()
		for range 60 {
			reads.Go(func() {
				_, err := az.client.Get(t.Context(), vm)
				assert.NoError(t, err)
			})
		}
		reads.Wait()
		require.Len(t, *told, 1)
		assert.Equal(t, "Microsoft.Compute's limit on reads of one resource", (*told)[0].Limit)
		assert.InDelta(t, time.Since(began).Seconds(), (*told)[0].Wait.Seconds(), 5)
	})
}
