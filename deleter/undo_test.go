package deleter_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
)

func denyWrite(method, id string) fakearm.Fault {
	return fakearm.Fault{Method: method, ID: id, Status: http.StatusForbidden, Code: "AuthorizationFailed"}
}

// onRequest calls do once, just before the first request of a method for id is passed on.
func (az *azure) onRequest(method, id string, do func()) {
	do = sync.OnceFunc(do)
	az.through(func(req *http.Request) (*http.Response, error) {
		if req.Method == method && strings.EqualFold(req.URL.Path, id) {
			do()
		}
		return az.Do(req)
	})
}

// cancelAfter runs a graph of one resource, and cancels the run some time after a request has left. It returns the
// result, and sets took to the time from the cancel to the end.
func (az *azure) cancelAfter(d time.Duration, method, path, id string) deleter.Result {
	ctx, cancel := context.WithCancel(az.t.Context())
	defer cancel()
	var canceledAt time.Time
	az.onRequest(method, path, func() { canceledAt = time.Now().Add(d); time.AfterFunc(d, cancel) })
	report, err := az.DeleteInOrder(ctx, az.added(id))
	az.took = time.Since(canceledAt)
	require.ErrorIs(az.t, err, context.Canceled)
	assert.LessOrEqual(az.t, az.took, 30*time.Second)
	return report.Results[0]
}

// The fake takes 50 ms for each way of a request, so these cancel one before and after it has taken effect.
const beforeEffect, afterEffect = 20 * time.Millisecond, 70 * time.Millisecond

func assertNotPutBack(t *testing.T, result deleter.Result, id, why string) {
	t.Helper()
	assert.Empty(t, result.Undone)
	if assert.Equal(t, []string{id}, leftoverIDs(result.Leftovers, deleter.LeftoverChanged)) {
		assert.Contains(t, result.Leftovers[len(result.Leftovers)-1].Why, why)
	}
}

func lockedDisk(scope, level string) []obj {
	return []obj{body(disk, nil), part(lockOn(scope), obj{"level": level, "notes": "ask first"})}
}

func TestALockIsPutBackIfItsScopeStays(t *testing.T) {
	for name, c := range map[string]struct {
		scope, level string
		fault        fakearm.Fault
		want         deleter.Outcome
	}{
		"after a success":          {group, "CanNotDelete", fakearm.Fault{Kind: fakearm.LagUnlock}, deleter.Deleted},
		"after a denial":           {disk, "ReadOnly", denyWrite(http.MethodDelete, disk), deleter.Failed},
		"after a failed operation": {disk, "CanNotDelete", fakearm.Fault{Kind: fakearm.FailOperation, ID: disk}, deleter.Failed},
		"through an outage":        {group, "ReadOnly", fakearm.Fault{Method: http.MethodPut, Status: 503, Count: 3}, deleter.Deleted},
		"if an answer is lost":     {group, "ReadOnly", fakearm.Fault{Kind: fakearm.DropAfter, Method: http.MethodDelete, ID: lockOn(group), Count: 1}, deleter.Deleted},
	} {
		t.Run(name, func(t *testing.T) {
			inAzure(t, lockedDisk(c.scope, c.level), func(t *testing.T, az *azure) {
				before := az.read(lockOn(c.scope))["properties"]
				az.allow(deleter.ActionUnlock)
				c.fault.Skip = map[bool]int{true: 1}[c.fault.Status == http.StatusForbidden] // the first DELETE meets the lock
				az.Inject(c.fault)
				result := az.run(az.added(disk), outcomes{disk: c.want})[disk]
				assertActions(t, result.Undone, action(deleter.ActionUnlock, lockOn(c.scope), disk))
				assert.Equal(t, before, az.read(lockOn(c.scope))["properties"])
				assert.Empty(t, result.Removed)
				assert.Empty(t, result.Leftovers)
			})
		})
	}
}

func TestALockIsNotPutBack(t *testing.T) {
	t.Run("if its scope is gone, although reads lag", func(t *testing.T) {
		inAzure(t, lockedDisk(disk, "CanNotDelete"), func(t *testing.T, az *azure) {
			az.allow(deleter.ActionUnlock)
			az.Inject(fakearm.Fault{Kind: fakearm.LagReads, ID: disk})
			result := az.run(az.added(disk), nil)[disk]
			assert.Equal(t, []string{lockOn(disk)}, result.Removed)
			assert.Empty(t, result.Leftovers)
			assert.NotContains(t, strings.Join(az.writes(), " "), "PUT")
		})
	})
	t.Run("if the graph names it", func(t *testing.T) {
		inAzure(t, lockedDisk(group, "CanNotDelete"), func(_ *testing.T, az *azure) { az.run(az.added(disk, lockOn(group)), nil) })
	})
	t.Run("on a namesake", func(t *testing.T) {
		inAzure(t, []obj{body(nsg, obj{"resourceGuid": someGUID}), lockBody(nsg, "CanNotDelete")}, func(t *testing.T, az *azure) {
			az.allow(deleter.ActionUnlock)
			az.Inject(fakearm.Fault{Method: http.MethodDelete, ID: nsg, Skip: 1, Status: 403, Code: "AuthorizationFailed"})
			az.OnEvent = func(e deleter.Event) {
				if e.Kind == deleter.EventEnd {
					az.Remove(nsg)
					az.load(body(nsg, obj{"resourceGuid": "99999999-9999-9999-9999-999999999999"}))
				}
			}
			assert.Empty(t, az.run(az.added(nsg), outcomes{nsg: deleter.Failed})[nsg].Leftovers)
			assert.False(t, az.Exists(lockOn(nsg)))
		})
	})
	t.Run("over another of its name", func(t *testing.T) {
		inAzure(t, lockedDisk(group, "CanNotDelete"), func(t *testing.T, az *azure) {
			az.allow(deleter.ActionUnlock)
			az.onceGone(disk, func() { az.load(lockBody(group, "ReadOnly")) })
			assertNotPutBack(t, az.run(az.added(disk), nil)[disk], lockOn(group), "someone else")
			assert.Contains(t, string(az.Body(lockOn(group))), "ReadOnly")
		})
	})
	t.Run("if that is denied", func(t *testing.T) {
		inAzure(t, lockedDisk(group, "CanNotDelete"), func(t *testing.T, az *azure) {
			az.allow(deleter.ActionUnlock)
			az.Inject(denyWrite(http.MethodPut, lockOn(group)))
			assertNotPutBack(t, az.run(az.added(disk), nil)[disk], lockOn(group), "AuthorizationFailed")
		})
	})
}

// failDelete lets ARM refuse a delete for its user, and deny the next.
func failDelete(id string) fakearm.Fault {
	fault := denyWrite(http.MethodDelete, id)
	fault.Skip = 1
	return fault
}

func TestADetachIsUndoneIfTheDeleteFails(t *testing.T) {
	const data = compute + "/disks/data"
	estate := append(pooledMachine(), body(address, nil), body(data, nil), machineWithDataDisk(data),
		nicBody(nic, subnet, obj{"publicIPAddress": ref(address), "loadBalancerBackendAddressPools": refList(pool)}))
	for target, holder := range map[string]string{nsg: subnet, address: nic, balancer: nic, data: vm} {
		t.Run(typeOf(target), func(t *testing.T) {
			inAzure(t, estate, func(t *testing.T, az *azure) {
				az.allow(deleter.ActionDetach)
				az.Inject(failDelete(target))
				result := az.run(az.added(target), outcomes{target: deleter.Failed})[target]
				assertActions(t, result.Undone, action(deleter.ActionDetach, holder, target))
				assert.Equal(t, result.Actions, result.Undone)
				assert.Contains(t, string(az.Body(holder)), target)
				assert.Empty(t, result.Leftovers)

				az.ClearFaults()
				assert.Empty(t, az.run(az.added(target), nil)[target].Undone, "a second run finishes the job")
			})
		})
	}
	t.Run("for each target on its own", func(t *testing.T) {
		inAzure(t, estate, func(t *testing.T, az *azure) {
			az.allow(deleter.ActionDetach)
			az.Inject(failDelete(balancer))
			results := az.run(az.added(address, balancer), outcomes{balancer: deleter.Failed})
			assert.Empty(t, results[address].Undone)
			assert.Len(t, results[balancer].Undone, 1)
			assert.True(t, az.refersTo(nic, pool))
			assert.False(t, az.refersTo(nic, address))
		})
	})
	t.Run("before a ReadOnly lock", func(t *testing.T) {
		inAzure(t, append(bareNetwork(), lockBody(vnet, "ReadOnly")), func(t *testing.T, az *azure) {
			az.allow(deleter.ActionDetach, deleter.ActionUnlock)
			az.Inject(failDelete(nsg))
			assert.Len(t, az.run(az.added(nsg), outcomes{nsg: deleter.Failed})[nsg].Undone, 2)
			assert.True(t, az.refersTo(subnet, nsg))
			assert.True(t, az.Exists(lockOn(vnet)))
		})
	})
	t.Run("and so is a deleteOption", func(t *testing.T) {
		inAzure(t, append(machine(), body(disk, nil, keepTag), vmBody(vm, nic, disk, "Delete")), func(t *testing.T, az *azure) {
			az.Keep = tagged
			az.allow(deleter.ActionDetach)
			az.Inject(denyWrite(http.MethodDelete, vm))
			assertActions(t, az.run(az.added(vm), outcomes{vm: deleter.Failed})[vm].Undone, action(deleter.ActionDetach, vm, vm))
			assert.Contains(t, string(az.Body(vm)), `"deleteOption":"Delete"`)
		})
	})
}

func TestADetachIsNotUndoneOverSomeoneElse(t *testing.T) {
	meanwhile := func(t *testing.T, change func(*azure), check func(*azure, deleter.Result)) {
		t.Helper()
		inAzure(t, append(bareNetwork(), body(nsg+"2", nil), body(routes, nil)), func(_ *testing.T, az *azure) {
			az.allow(deleter.ActionDetach)
			az.Inject(failDelete(nsg))
			az.OnEvent = func(e deleter.Event) {
				if e.Kind == deleter.EventEnd {
					change(az)
				}
			}
			check(az, az.run(az.added(nsg), outcomes{nsg: deleter.Failed})[nsg])
		})
	}
	meanwhile(t, func(az *azure) { az.load(part(subnet, obj{"networkSecurityGroup": ref(nsg + "2")})) }, func(az *azure, result deleter.Result) {
		assertNotPutBack(az.t, result, subnet, "someone else")
		assert.True(az.t, az.refersTo(subnet, nsg+"2"))
	})
	meanwhile(t, func(az *azure) { az.load(part(subnet, obj{"routeTable": ref(routes)})) }, func(az *azure, _ deleter.Result) {
		assert.True(az.t, az.refersTo(subnet, nsg))
		assert.True(az.t, az.refersTo(subnet, routes))
	})
	meanwhile(t, func(az *azure) { az.Remove(subnet) }, func(az *azure, result deleter.Result) {
		assert.False(az.t, az.Exists(subnet))
		assert.Empty(az.t, result.Leftovers)
	})
}

func TestADetachIsNotUndoneAfterAnUpgrade(t *testing.T) {
	for _, mode := range []string{"Manual", "Automatic"} {
		t.Run(mode, func(t *testing.T) {
			set := scaleSetBody(scaleSet, subnet, obj{"loadBalancerBackendAddressPools": refList(pool)})
			set["properties"].(obj)["upgradePolicy"] = obj{"mode": mode}
			inAzure(t, append(bareNetwork(), body(balancer, obj{"backendAddressPools": []obj{part(pool, nil)}}), set), func(t *testing.T, az *azure) {
				az.allow(deleter.ActionDetach, deleter.ActionUpgrade)
				az.Inject(failDelete(balancer))
				assertNotPutBack(t, az.run(az.added(balancer), outcomes{balancer: deleter.Failed})[balancer], scaleSet, "upgraded")
				assert.False(t, az.refersTo(scaleSet, pool))
			})
		})
	}
}

func TestAnAppThatStaysJoinsItsNetworkAgain(t *testing.T) {
	for name, app := range map[string]string{"an app": site, "its slot": slot} {
		t.Run(name, func(t *testing.T) {
			withServices(t, seeds{fakearm.Network(vnet, "a"), fakearm.WebApp(app, webPlan, subnet)}, func(t *testing.T, az *azure) {
				az.Inject(denyWrite(http.MethodDelete, site))
				az.OnEvent = func(e deleter.Event) {
					if e.Kind == deleter.EventEnd && e.ID == site {
						assert.Contains(t, string(az.Body(app)), subnet, "it is back before its job ends")
					}
				}
				steps := az.run(az.added(site, subnet), outcomes{site: deleter.Failed, subnet: deleter.Skipped})[site].BeforeSteps
				require.Len(t, steps, 2)
				assert.Equal(t, "undo: "+steps[0], steps[1])
			})
		})
	}
	t.Run("unless it has joined another", func(t *testing.T) {
		withServices(t, seeds{fakearm.Network(vnet, "a", "b"), fakearm.WebApp(site, webPlan, subnet)}, func(t *testing.T, az *azure) {
			az.Inject(denyWrite(http.MethodDelete, site))
			az.onRequest(http.MethodDelete, site, func() { assert.NoError(t, az.Add(fakearm.WebApp(site, webPlan, subnetB))) })
			assertNotPutBack(t, az.run(az.added(site), outcomes{site: deleter.Failed})[site], site, "someone else")
			assert.Contains(t, string(az.Body(site)), subnetB)
		})
	})
}

func TestUndoingAfterACancel(t *testing.T) {
	for name, d := range map[string]time.Duration{"before its effect": beforeEffect, "after its effect": afterEffect, "later": time.Second} {
		t.Run("of an unlock, "+name, func(t *testing.T) {
			inAzure(t, lockedDisk(disk, "CanNotDelete"), func(t *testing.T, az *azure) {
				az.allow(deleter.ActionUnlock)
				az.Inject(fakearm.Fault{Kind: fakearm.LagReads, ID: lockOn(disk), Lag: time.Minute})
				assert.Len(t, az.cancelAfter(d, http.MethodDelete, lockOn(disk), disk).Undone, 1)
				assert.True(t, az.Exists(lockOn(disk)))
			})
		})
		t.Run("of a detach, "+name, func(t *testing.T) {
			inAzure(t, bareNetwork(), func(t *testing.T, az *azure) {
				az.allow(deleter.ActionDetach)
				result := az.cancelAfter(d, http.MethodPut, subnet, nsg)
				assert.True(t, az.refersTo(subnet, nsg))
				if d == beforeEffect {
					assertNotPutBack(t, result, subnet, "might not show yet")
				} else {
					assert.Len(t, result.Undone, 1)
				}
			})
		})
	}
	joined := seeds{fakearm.Network(vnet, "a"), fakearm.WebApp(site, webPlan, subnet)}
	t.Run("of a step", func(t *testing.T) {
		withServices(t, joined, func(t *testing.T, az *azure) {
			az.cancelAfter(afterEffect, http.MethodDelete, site+"/networkConfig/virtualNetwork", site)
			assert.Contains(t, string(az.Body(site)), subnet)
		})
	})
	t.Run("not of a delete that is on its way", func(t *testing.T) {
		withServices(t, joined, func(t *testing.T, az *azure) {
			assertNotPutBack(t, az.cancelAfter(beforeEffect, http.MethodDelete, site, site), site, "may still be running")
		})
	})
	t.Run("not of a delete that is running", func(t *testing.T) {
		inAzure(t, []obj{body(group, nil), lockBody(group, "CanNotDelete")}, func(t *testing.T, az *azure) {
			az.allow(deleter.ActionUnlock)
			assertNotPutBack(t, az.cancelAfter(5*time.Second, http.MethodDelete, lockOn(group), group), lockOn(group), "may still be running")
		})
	})
	t.Run("a detach that is stuck leaves time for the lock", func(t *testing.T) {
		inAzure(t, append(bareNetwork(), lockBody(nsg, "ReadOnly")), func(t *testing.T, az *azure) {
			az.allow(deleter.ActionDetach, deleter.ActionUnlock)
			az.Inject(fakearm.Fault{Method: http.MethodPut, ID: subnet, Skip: 1, Status: http.StatusServiceUnavailable})
			result := az.cancelAfter(afterEffect, http.MethodDelete, lockOn(nsg), nsg)
			assertActions(t, result.Undone, action(deleter.ActionUnlock, lockOn(nsg), nsg))
			assert.Equal(t, []string{subnet}, leftoverIDs(result.Leftovers, deleter.LeftoverChanged))
		})
	})
	t.Run("with nothing to undo takes no time", func(t *testing.T) {
		inAzure(t, []obj{body(disk, nil)}, func(t *testing.T, az *azure) {
			az.cancelAfter(afterEffect, http.MethodDelete, disk, disk)
			assert.Zero(t, az.took)
		})
	})
	t.Run("by a panic", func(t *testing.T) {
		inAzure(t, lockedDisk(disk, "CanNotDelete"), func(t *testing.T, az *azure) {
			az.allow(deleter.ActionUnlock)
			az.OnEvent = func(e deleter.Event) {
				if e.Kind == deleter.EventAction {
					panic("oops")
				}
			}
			assert.Len(t, az.run(az.added(disk), outcomes{disk: deleter.Interrupted})[disk].Undone, 1)
			assert.True(t, az.Exists(lockOn(disk)))
		})
	})
}
