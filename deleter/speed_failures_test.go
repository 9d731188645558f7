package deleter_test

import (
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/bench"
	"github.com/disarm/disarm/internal/fakearm"
)

// These are the cases of docs/measurements.md, most of them at a smaller size. Each size is still so
// large that work done one resource after another would break the limit.
func TestSpeedOfFailuresAndPlans(t *testing.T) {
	t.Parallel()
	for _, c := range []bench.Case{
		bench.Outage(20), bench.UnreadableUsers(10), bench.LastingRefusal(), bench.FailingOperation(), bench.DeadCredential(70),
		bench.ThrottledProvider(100), bench.Detach(100, 1), bench.PlanMachines(40), bench.PlanOutsideUsers(50),
		bench.StuckChildren(12), bench.Polling(time.Minute),
	} {
		t.Run(c.Name, func(t *testing.T) {
			for _, f := range c.Measure(t) {
				assert.True(t, f.Holds(), "%.4g %s is over the limit of %.4g", f.Value, f.Unit, f.Limit)
			}
		})
	}
}

func TestAChildGetsLittlePatienceAfterItsParentHasUsedAllOfIt(t *testing.T) {
	inAzure(t, bareNetwork(), func(t *testing.T, az *azure) {
		az.Inject(fakearm.Fault{Method: http.MethodDelete, Status: http.StatusServiceUnavailable})
		az.run(az.added(vnet, subnet), all(deleter.Failed, vnet, subnet))
		assert.InDelta(t, 12, az.took.Minutes(), 0.5)
	})
}

func TestAChildKeepsItsPatienceIfItsParentFailsAtOnce(t *testing.T) {
	inAzure(t, bareNetwork(), func(_ *testing.T, az *azure) {
		az.Inject(
			fakearm.Fault{Method: http.MethodDelete, ID: vnet, Status: http.StatusForbidden, Code: "AuthorizationFailed"},
			fakearm.Fault{Method: http.MethodDelete, ID: subnet, Status: http.StatusServiceUnavailable, For: 8 * time.Minute},
		)
		az.run(az.added(vnet, subnet), all(deleter.Failed, vnet))
	})
}

// One after another, these detaches would take more than two minutes.
func TestActionsDoNotShareOneTimeout(t *testing.T) {
	estate := bareNetwork()
	for _, id := range numbered(nic, 30) {
		user := nicBody(id, subnetB, nil)
		user["properties"].(obj)["networkSecurityGroup"] = ref(nsg)
		estate = append(estate, user)
	}
	inAzure(t, estate, func(t *testing.T, az *azure) {
		az.allow(deleter.ActionDetach)
		az.Timeout = time.Minute
		assert.Len(t, az.run(az.added(nsg), nil)[nsg].Actions, 31)
	})
}

// Storage allows 100 listings in five minutes, and far more reads of single accounts.
func TestSpeedWhenStorageAllowsNoMoreListings(t *testing.T) {
	groups := numbered(group, 110)
	synctest.Test(t, func(t *testing.T) {
		az := newAzure(t, fakearm.Options{Throttle: true})
		for _, id := range groups {
			az.load(bodiesOf(numbered(id+storage[len(group):], 3))...)
		}
		began := time.Now()
		az.discovered(groups...)
		assert.Less(t, time.Since(began), time.Minute)
		assert.False(t, slices.ContainsFunc(az.Requests(), func(q fakearm.Request) bool { return q.Throttled }))
	})
}

// This one counts the allocations of the whole process, so no other test may run beside it.
func TestMemoryGrowsWithAParentsChildren(t *testing.T) {
	for _, f := range bench.ManyChildren(200).Measure(t) {
		assert.True(t, f.Holds(), "%.4g %s is over the limit of %.4g", f.Value, f.Unit, f.Limit)
	}
}
