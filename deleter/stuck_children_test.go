package deleter_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
)

const (
	endless = 1000 * time.Hour
	// oneTimeout is the default Timeout with the last two minutes of a child that has waited, and a little for reads.
	oneTimeout = 2*time.Hour + 150*time.Second
)

// withDatabases runs a test on a server with n databases, each of which takes so long to delete.
func withDatabases(t *testing.T, n int, each time.Duration, test func(t *testing.T, az *azure, ids []string)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		az := newAzure(t, fakearm.Options{DeleteDurations: map[string]time.Duration{"Microsoft.Sql/servers/databases": each}})
		ids := numbered(database, n)
		az.load(body(sqlServer, nil))
		az.load(bodiesOf(ids)...)
		test(t, az, ids)
	})
}

// hangInTurns makes the attempts with these numbers, counted from 0, last until their time is up. It returns their resources.
func (az *azure) hangInTurns(turns ...int) outcomes {
	hung, turn := make(outcomes), -1
	var mu sync.Mutex
	az.Around = func(ctx context.Context, r deleter.Resource, del func(context.Context) error) error {
		mu.Lock()
		turn++
		hangs := slices.Contains(turns, turn)
		if hangs {
			hung[r.ID] = deleter.Failed
		}
		mu.Unlock()
		if !hangs {
			return del(ctx)
		}
		<-ctx.Done()
		return ctx.Err()
	}
	return hung
}

func TestStuckChildrenShareOneTimeout(t *testing.T) {
	withDatabases(t, 12, endless, func(t *testing.T, az *azure, ids []string) {
		results := az.run(az.added(ids...), all(deleter.Failed, ids...))
		assert.Less(t, az.took, oneTimeout)
		assert.Len(t, az.writes(), 12, "each has been tried")
		first := az.Requests()[slices.IndexFunc(az.Requests(), func(q fakearm.Request) bool { return !q.Read })].ID
		for id, r := range results {
			if !strings.EqualFold(id, first) {
				assert.Regexp(t, "(?i)^not done within Timeout, .* starting with that to "+first+":", r.Err.Error())
			}
		}
	})
}

func TestChildrenThatFailSlowlyShareOneTimeout(t *testing.T) {
	for _, each := range []time.Duration{10 * time.Minute, 100 * time.Minute} {
		withDatabases(t, 20, each, func(t *testing.T, az *azure, ids []string) {
			az.Inject(fakearm.Fault{Kind: fakearm.FailOperation, Method: http.MethodDelete, Code: "InternalServerError"})
			az.run(az.added(ids...), all(deleter.Failed, ids...))
			assert.Less(t, az.took, oneTimeout)
		})
	}
}

func TestChildrenThatAreRefusedForEverGiveUpTogether(t *testing.T) {
	withDatabases(t, 12, 0, func(t *testing.T, az *azure, ids []string) {
		az.Inject(fakearm.Fault{Method: http.MethodDelete, Status: http.StatusConflict, Code: "AnotherOperationInProgress"})
		az.run(az.added(ids...), all(deleter.Failed, ids...))
		assert.Less(t, az.took, 11*time.Minute)
	})
}

func TestStuckChildrenInSeparateRunsShareOneTimeout(t *testing.T) {
	withDatabases(t, 5, endless, func(t *testing.T, az *azure, ids []string) {
		began := time.Now()
		var runs []*deleter.Run
		for _, id := range ids {
			runs = append(runs, new(deleter.Deleter).Start(t.Context(), az.added(id)))
		}
		for _, run := range runs {
			_, err := run.Wait()
			require.ErrorContains(t, err, "not done within Timeout")
		}
		assert.Less(t, time.Since(began), oneTimeout)
	})
}

func TestChildrenDoNotRepeatTheTimeoutOfTheirParent(t *testing.T) {
	probes := numbered(balancer+"/probes/probe", 3)
	estate := append(bareNetwork(), body(balancer, obj{"probes": []obj{part(probes[0], nil), part(probes[1], nil), part(probes[2], nil)}}))
	for _, ids := range [][]string{{vnet, subnet, subnetB}, append([]string{balancer}, probes...), probes} {
		inAzure(t, estate, func(t *testing.T, az *azure) {
			for _, method := range []string{http.MethodDelete, http.MethodPut} {
				az.Inject(fakearm.Fault{Method: method, Status: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {"60"}}})
			}
			az.run(az.added(ids...), all(deleter.Failed, ids...))
			assert.Less(t, az.took, oneTimeout+2*time.Minute, "a batch has its last two minutes too")
		})
	}
}

func TestSlowChildrenEachHaveTheirOwnTimeout(t *testing.T) {
	for n, each := range map[int]time.Duration{100: 5 * time.Minute, 3: 119 * time.Minute} {
		withDatabases(t, n, each, func(t *testing.T, az *azure, ids []string) {
			az.run(az.added(ids...), nil)
			assert.Greater(t, az.took, time.Duration(n)*each, "they went in turn")
		})
	}
}

// The failures take more than three hours in all, but the queue keeps moving.
func TestFailuresAmongSlowChildrenCostTheOthersNothing(t *testing.T) {
	withDatabases(t, 40, 20*time.Minute, func(_ *testing.T, az *azure, ids []string) {
		turn := 0
		az.Around = func(ctx context.Context, r deleter.Resource, del func(context.Context) error) error {
			if turn++; turn <= len(ids) && turn%4 == 0 {
				az.Inject(fakearm.Fault{Kind: fakearm.FailOperation, Method: http.MethodDelete, ID: r.ID, Count: 1, Code: "InternalServerError"})
			}
			return del(ctx)
		}
		az.run(az.added(ids...), nil)
	})
}

func TestHealthyChildrenGoBehindAStuckOne(t *testing.T) {
	withDatabases(t, 12, time.Minute, func(t *testing.T, az *azure, ids []string) {
		az.run(az.added(ids...), az.hangInTurns(0))
		assert.Less(t, az.took, oneTimeout)
	})
}

// behindStuck starts a run whose delete of id holds the write lock until Timeout. The caller must call wait.
func (az *azure) behindStuck(id string) (wait func()) {
	stuck := deleter.Deleter{Around: func(ctx context.Context, _ deleter.Resource, _ func(context.Context) error) error {
		<-ctx.Done()
		return ctx.Err()
	}}
	run := stuck.Start(az.t.Context(), az.added(id))
	time.Sleep(time.Minute)
	return func() {
		_, err := run.Wait()
		require.ErrorContains(az.t, err, "not done within Timeout")
	}
}

func TestAChildIsSentAfterAWaitLongerThanItsTimeout(t *testing.T) {
	withDatabases(t, 2, 10*time.Second, func(_ *testing.T, az *azure, ids []string) {
		defer az.behindStuck(ids[0])()
		az.Timeout = 30 * time.Minute
		az.run(az.added(ids[1]), nil)
	})
}

func TestHealthyChildrenGoBehindTwoStuckOnes(t *testing.T) {
	withDatabases(t, 4, 0, func(t *testing.T, az *azure, ids []string) {
		hung := az.hangInTurns(0, 1)
		results := az.run(az.added(ids...), hung)
		assert.Less(t, az.took, oneTimeout)
		require.Len(t, hung, 2)
		var errs []string
		for id := range hung {
			errs = append(errs, results[id].Err.Error())
		}
		assert.Contains(t, strings.Join(errs, "\n"), "its delete was not sent within Timeout, 2h0m0s, since it lost 1h58m0s waiting for other writes")
	})
}

func TestManyHealthyChildrenGoBehindAStuckOne(t *testing.T) {
	withDatabases(t, 250, 90*time.Second, func(_ *testing.T, az *azure, ids []string) {
		az.run(az.added(ids...), az.hangInTurns(0))
	})
}

// ARM refuses the delete of a subnet while that of another is running, so they cannot all go in two minutes.
func TestChildrenThatMustGoInTurnDoSoBehindAStuckOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		az := newAzure(t, fakearm.Options{DeleteDurations: map[string]time.Duration{"Microsoft.Network/virtualNetworks/subnets": 30 * time.Second}})
		ids := numbered(subnet, 12)
		var subnets []obj
		for _, id := range ids {
			subnets = append(subnets, part(id, nil))
		}
		az.load(body(vnet, obj{"subnets": subnets}))
		az.run(az.added(ids...), az.hangInTurns(0))
	})
}

func TestASlowDetachIsNotCutShortBehindAStuckChild(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := map[string]time.Duration{"Microsoft.Network/virtualNetworks": 10 * time.Minute, "Microsoft.Network/virtualNetworks/subnets": 10 * time.Minute}
		az := newAzure(t, fakearm.Options{WriteDurations: slow})
		az.load(bareNetwork()...)
		defer az.behindStuck(subnetB)()
		az.allow(deleter.ActionDetach)
		az.run(az.added(nsg), nil)
	})
}

func TestAWaitBehindASiblingUsesNoPatience(t *testing.T) {
	withDatabases(t, 2, 0, func(t *testing.T, az *azure, ids []string) {
		az.Inject(fakearm.Fault{Method: http.MethodDelete, ID: ids[0], Count: 3, Status: http.StatusConflict, Code: "AnotherOperationInProgress"})
		run := az.Start(t.Context(), az.added(ids[0]))
		time.Sleep(time.Second)
		sibling := deleter.Deleter{Around: func(context.Context, deleter.Resource, func(context.Context) error) error {
			time.Sleep(20 * time.Minute)
			return assert.AnError
		}}
		_, err := sibling.DeleteInOrder(t.Context(), az.added(ids[1]))
		require.ErrorIs(t, err, assert.AnError)
		_, err = run.Wait()
		assert.NoError(t, err)
	})
}

func TestChildrenOfASlowTypeGetTheirUsualTimeBehindAStuckOne(t *testing.T) {
	const workspace = group + "/providers/Microsoft.HealthcareApis/workspaces/health"
	synctest.Test(t, func(t *testing.T) {
		az := lenientAzure(t, fakearm.Options{DeleteDurations: map[string]time.Duration{"Microsoft.HealthcareApis/workspaces/iotConnectors": 5 * time.Minute}})
		ids := numbered(workspace+"/iotConnectors/connector", 2)
		az.load(append(bodiesOf(ids), body(workspace, nil))...)
		az.run(az.added(ids...), az.hangInTurns(0))
	})
}
