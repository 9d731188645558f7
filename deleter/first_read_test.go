package deleter_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
)

// These tests disturb the reading with which every plan and run begins.

func TestAPlanNeverShowsAsDeletedWhatKeepHasNotSeen(t *testing.T) {
	for _, unlisted := range []bool{false, true} {
		for _, count := range []int{1, 2, 3} {
			t.Run(fmt.Sprint("unlisted=", unlisted, " 404s=", count), func(t *testing.T) {
				inAzure(t, []obj{body(address, nil)}, func(t *testing.T, az *azure) {
					if unlisted {
						az.Inject(fakearm.Fault{Kind: fakearm.LagLists, Lag: time.Minute})
					}
					require.NoError(t, az.Add(encode(t, body(disk, nil, keepTag))))
					az.Inject(fakearm.Fault{Method: http.MethodGet, ID: disk, Count: count, Status: 404, Code: "ResourceNotFound"})
					az.Keep = tagged
					plan := az.storedPlan(az.added(disk, address))
					for _, s := range plan.Steps {
						if s.ID == disk {
							assert.NotEqual(t, deleter.Deleted, s.Expect)
						}
					}
					az.ClearFaults()
					az.Keep = nil
					got, err := az.apply(plan)
					assert.True(t, az.Exists(disk), "%v %v", got[disk], err)
				})
			})
		}
	}
}

func TestOneUnreadableResourceDoesNotUseUpEveryonesTimeout(t *testing.T) {
	inAzure(t, []obj{body(disk, nil), body(storage, nil)}, func(t *testing.T, az *azure) {
		az.Timeout = 40 * time.Second
		az.Inject(fakearm.Fault{Method: http.MethodGet, ID: storage, Status: 503, Code: "ServiceUnavailable"})
		report, err := az.DeleteInOrder(t.Context(), az.added(disk, storage))
		assert.False(t, az.Exists(disk), "%v %v", report.Results[0].Outcome, err)
	})
}

func TestTheOrderSurvivesAPassingReadFailure(t *testing.T) {
	keys := compute + "/diskEncryptionSets/keys"
	estate := []obj{body(vault, nil), body(keys, obj{"activeKey": obj{"sourceVault": ref(vault)}}), lockBody(keys, "CanNotDelete")}
	t.Run("throttled", func(t *testing.T) {
		inAzure(t, estate, func(t *testing.T, az *azure) {
			az.Inject(fakearm.Fault{Method: http.MethodGet, ID: keys, Count: 1, Status: 429, Code: "TooManyRequests", Header: http.Header{"Retry-After": {"60"}}})
			_, _ = az.DeleteInOrder(t.Context(), az.added(keys, vault))
			assert.True(t, az.Exists(vault))
		})
	})
	t.Run("failure remembered from Discover", func(t *testing.T) {
		inAzure(t, estate, func(t *testing.T, az *azure) {
			az.Inject(unreadable(keys))
			graph := az.discovered(group)
			az.ClearFaults()
			time.Sleep(time.Minute)
			_, steps := az.plan(graph)
			require.Equal(t, deleter.Skipped, steps[vault].Expect)
			_, _ = az.DeleteInOrder(t.Context(), graph)
			assert.True(t, az.Exists(vault))
		})
	})
}

func TestAnOutageAtTheStartCostsNoSecondRun(t *testing.T) {
	inAzure(t, []obj{body(vault, nil), body(address, nil), lockBody(address, "CanNotDelete")}, func(_ *testing.T, az *azure) {
		az.Inject(fakearm.Fault{Method: http.MethodGet, ID: address, For: time.Minute, Status: 503, Code: "ServiceUnavailable"})
		az.run(az.added(address, vault), outcomes{address: deleter.Blocked})
	})
}

func TestALastingOutageHoldsBackTheVaults(t *testing.T) {
	inAzure(t, []obj{body(vault, nil), body(address, nil), lockBody(address, "CanNotDelete")}, func(_ *testing.T, az *azure) {
		az.Inject(fakearm.Fault{Method: http.MethodGet, ID: address, Status: 503, Code: "ServiceUnavailable"})
		az.run(az.added(address, vault), outcomes{address: deleter.Blocked, vault: deleter.Skipped})
	})
}

func TestAFailedReadAtTheCallersVersionIsNoAbsence(t *testing.T) {
	inAzure(t, []obj{body(address, nil)}, func(t *testing.T, az *azure) {
		const version = "2020-01-01"
		az.through(func(req *http.Request) (*http.Response, error) {
			if req.Method == http.MethodGet && strings.EqualFold(req.URL.Path, address) {
				fault := fakearm.Fault{Method: http.MethodGet, ID: address, Count: 1, Status: 404, Code: "ResourceNotFound"}
				if req.URL.Query().Get("api-version") == version {
					fault.Status, fault.Code = 503, "ServiceUnavailable"
				}
				az.Inject(fault)
			}
			return az.Do(req)
		})
		graph := deleter.NewGraph(az.client)
		require.NoError(t, graph.Add(deleter.Resource{ID: address, APIVersion: version}))
		az.Around = func(context.Context, deleter.Resource, func(context.Context) error) error { return nil }
		report, err := az.DeleteInOrder(t.Context(), graph)
		assert.Error(t, err, "%s, exists=%v", report.Results[0].Outcome, az.Exists(address))
	})
}

func TestEachResourceGetsAnEndEventAfterAnEarlyCancel(t *testing.T) {
	inAzure(t, machine(), func(t *testing.T, az *azure) {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		_, _ = az.DeleteInOrder(ctx, az.added(vm, nic))
		ends := 0
		for _, e := range az.events {
			if e.Kind == deleter.EventEnd {
				ends++
			}
		}
		assert.Equal(t, 2, ends)
	})
}

func TestAGraphIsUsedConcurrently(t *testing.T) {
	for i := range 8 {
		inAzure(t, machine(), func(t *testing.T, az *azure) {
			graph := az.discovered(group)
			var all sync.WaitGroup
			for j := range 2 {
				all.Go(func() {
					time.Sleep(time.Duration(i*j) * 50 * time.Millisecond)
					_ = graph.Discover(t.Context(), group, vm)
				})
				all.Go(func() { _, _ = new(deleter.Deleter).Plan(t.Context(), graph) })
				all.Go(func() {
					time.Sleep(time.Duration(i) * 70 * time.Millisecond)
					_, err := deleter.DeleteInOrder(t.Context(), graph)
					assert.NoError(t, err)
				})
			}
			all.Wait()
			assert.False(t, az.Exists(group))
		})
	}
}

// readsFail makes the reads whose path holds a text fail for a time.
func readsFail(path string, d time.Duration) fakearm.Fault {
	return fakearm.Fault{Method: http.MethodGet, Path: path, Status: 503, Code: "ServiceUnavailable", For: d}
}

func TestALoneResourceGetsItsDeleteAtOnceWhileReadsFail(t *testing.T) {
	inAzure(t, []obj{body(disk, nil)}, func(t *testing.T, az *azure) {
		az.Inject(readsFail(disk, 0))
		ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second)
		defer cancel()
		_, _ = az.DeleteInOrder(ctx, az.added(disk))
		assert.NotEmpty(t, az.writes())
	})
}

func TestAVaultsWaitForUnreadResourcesKeepsItsDeclaredUses(t *testing.T) {
	inAzure(t, append(bareNetwork(), body(vault, nil), lockBody(vault, "CanNotDelete")), func(t *testing.T, az *azure) {
		graph := az.added(vnet, nsg)
		require.NoError(t, graph.Add(deleter.Resource{ID: vault, Uses: []string{vnet}}))
		az.Inject(readsFail("Microsoft.Network/", 50*time.Second))
		az.run(graph, outcomes{vault: deleter.Blocked, vnet: deleter.Skipped, nsg: deleter.Skipped})
	})
}

func TestAVaultStaysForAChildThatAnOutageHid(t *testing.T) {
	account := group + "/providers/Microsoft.NetApp/netAppAccounts/a"
	for name, faults := range map[string][]fakearm.Fault{
		"no outage":           nil,
		"of its listing":      {readsFail("/capacityPools", 50*time.Second)},
		"of another resource": {{Method: http.MethodGet, ID: account + "2", Status: 503, For: 50 * time.Second}},
	} {
		t.Run(name, func(t *testing.T) {
			estate := []obj{
				body(vault, nil), body(account, nil), body(account+"2", nil), lockBody(account, "CanNotDelete"),
				body(account+"/capacityPools/pool", obj{"keyVaultId": vault}),
			}
			inAzure(t, estate, func(t *testing.T, az *azure) {
				az.Inject(faults...)
				_, _ = az.DeleteInOrder(t.Context(), az.added(account, account+"2", vault))
				assert.True(t, az.Exists(vault))
			})
		})
	}
}

func TestAnAbsentIDThatItsTypesListingLacksIsReadOnceBeforeTheFirstDelete(t *testing.T) {
	inAzure(t, []obj{body(cluster, nil)}, func(t *testing.T, az *azure) {
		gone := numbered(address, 40)
		az.run(az.added(append(gone, cluster)...), all(deleter.Absent, gone...))
		firstWrite := slices.IndexFunc(az.Requests(), func(r fakearm.Request) bool { return !r.Read })
		assert.Less(t, firstWrite, len(gone)+10)
	})
}
