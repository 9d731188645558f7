package deleter_test

import (
	"context"
	"net/http"
	"slices"
	"strconv"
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

// These tests change the estate while a run is under way.

// inAMinute adds or replaces resources behind the run's back.
func (az *azure) inAMinute(bodies ...obj) {
	timer := time.AfterFunc(time.Minute, func() { assert.NoError(az.t, az.Add(encode(az.t, bodies))) })
	az.t.Cleanup(func() { timer.Stop() })
}

// onceGone calls change once, before the first request that is sent after the resource has gone.
func (az *azure) onceGone(id string, change func()) {
	change = sync.OnceFunc(change)
	az.through(func(req *http.Request) (*http.Response, error) {
		if !az.Exists(id) {
			change()
		}
		return az.Do(req)
	})
}

// recreateWhenGone adds a resource before any request that would find its id free and the group still there.
func (az *azure) recreateWhenGone(b obj) {
	az.through(func(req *http.Request) (*http.Response, error) {
		if !az.Exists(b["id"].(string)) && az.Exists(group) {
			assert.NoError(az.t, az.Add(encode(az.t, b)))
		}
		return az.Do(req)
	})
}

// delay keeps a resource's delete from being accepted for six minutes.
func (az *azure) delay(id string) {
	az.Inject(fakearm.Fault{Method: http.MethodDelete, ID: id, Status: 503, For: 6 * time.Minute})
}

func TestKeepIsJudgedAgainBeforeEachWrite(t *testing.T) {
	const theirs = managedGroup + "/providers/Microsoft.Compute/disks/theirs"
	for name, c := range map[string]struct {
		estate, change []obj
		graph, survive []string
	}{
		"the resource is tagged": {machine(), []obj{body(disk, nil, keepTag)}, []string{vm, disk}, []string{disk}},
		"its group is tagged":    {machine(), []obj{body(group, nil, keepTag)}, []string{vm, disk}, []string{vm, disk}},
		"a user is tagged, in the same group": {
			append(machine(), body(identity, nil), vmBody(vm, nic, disk, "", withIdentity), body(storage, nil, withIdentity)),
			[]obj{body(storage, nil, withIdentity, keepTag)}, []string{vm, identity}, []string{identity},
		},
		"a user is tagged, in another group": {
			append(machine(), body(identity, nil), vmBody(vm, nic, disk, "", withIdentity), body(elsewhere(storage), nil, withIdentity)),
			[]obj{body(elsewhere(storage), nil, withIdentity, keepTag)}, []string{vm, identity}, []string{identity},
		},
		"the group of a user is tagged": {
			append(machine(), body(identity, nil), vmBody(vm, nic, disk, "", withIdentity), body(elsewhere(storage), nil, withIdentity)),
			[]obj{body(otherGroup, nil, keepTag)}, []string{vm, identity}, []string{identity},
		},
		"a kept disk is attached": {
			append(machine(), body(elsewhere(disk), nil, keepTag)), []obj{vmBody(vm, nic, elsewhere(disk), "Delete")}, []string{vm}, []string{elsewhere(disk)},
		},
		"a kept resource arrives in a node group": {clusterBodies(), []obj{body(theirs, nil, keepTag)}, []string{cluster}, []string{theirs}},
		"a kept child arrives":                    {[]obj{body(sqlServer, nil)}, []obj{body(database, nil, keepTag)}, []string{sqlServer}, []string{database}},
	} {
		t.Run(name, func(t *testing.T) {
			keeping(t, c.estate, func(_ *testing.T, az *azure) {
				az.allow()
				az.delay(c.graph[0])
				az.inAMinute(c.change...)
				az.spares(az.discovered(c.graph...), c.survive...)
			})
		})
	}
	t.Run("a blocker is tagged while Allow is being asked", func(t *testing.T) {
		keeping(t, heldNetwork(), func(_ *testing.T, az *azure) {
			az.Allow = func(context.Context, deleter.Action) bool { time.Sleep(5 * time.Minute); return true }
			az.inAMinute(nicBody(elsewhere(nic), subnet, nil, keepTag))
			az.run(az.added(vnet), all(deleter.Blocked, vnet))
		})
	})
}

// assertFresh checks that the last read of each path before the last DELETE of id was recent.
func (az *azure) assertFresh(id string, paths ...string) {
	az.t.Helper()
	requests := az.Requests()
	slices.Reverse(requests)
	sent := slices.IndexFunc(requests, func(r fakearm.Request) bool { return r.Method == http.MethodDelete && r.ID == id })
	require.GreaterOrEqual(az.t, sent, 0, id)
	for _, path := range paths {
		i := slices.IndexFunc(requests[sent:], func(r fakearm.Request) bool {
			return r.Read && r.Status == http.StatusOK && (r.Path == path || r.Path == path[:strings.LastIndex(path, "/")] && path == id)
		})
		require.GreaterOrEqual(az.t, i, 0, path)
		assert.LessOrEqual(az.t, requests[sent].Time.Sub(requests[sent+i].Time), 31*time.Second, path)
	}
}

func TestReadsAreFreshWhenAThrottledDeleteLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		az := newAzure(t, fakearm.Options{Limits: &fakearm.Limits{Deletes: fakearm.Bucket{Size: 10, PerSecond: 0.5}}})
		ids := numbered(disk, 100)
		az.load(bodiesOf(ids)...)
		az.Keep = tagged
		az.run(az.added(ids...), nil)
		assert.Greater(t, az.took, 90*time.Second)
		for _, id := range ids {
			az.assertFresh(id, id, group)
		}
	})
}

func TestAWriteWhoseReadsAreAlwaysStaleIsBlocked(t *testing.T) {
	keeping(t, []obj{body(disk, nil)}, func(t *testing.T, az *azure) {
		az.through(func(req *http.Request) (*http.Response, error) {
			time.Sleep(map[string]time.Duration{group: 40 * time.Second, disk: 80 * time.Second}[req.URL.Path])
			return az.Do(req)
		})
		assert.ErrorContains(t, az.run(az.added(disk), all(deleter.Blocked, disk))[disk].Err, "out of date")
	})
}

func TestAGroupsListingIsFreshWhenItsDeleteIsSent(t *testing.T) {
	t.Run("behind another resource's slow Allow", func(t *testing.T) {
		const third = subscription + "/resourceGroups/third"
		keeping(t, append(heldNetwork(), body(third, nil), body(third+disk[len(group):], nil)), func(_ *testing.T, az *azure) {
			az.Allow = func(context.Context, deleter.Action) bool { time.Sleep(2 * time.Minute); return true }
			az.run(az.added(vnet, third), nil)
			az.assertFresh(third, third, third+"/resources")
		})
	})
	t.Run("with 2,000 unexpected resources", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			az := newAzure(t, fakearm.Options{Throttle: true})
			az.load(bodiesOf(numbered(disk, 2000))...)
			az.Keep = tagged
			az.allow(deleter.ActionDelete)
			assert.Len(t, az.run(az.added(group), nil)[group].Removed, 2000)
			az.assertFresh(group, group, group+"/resources")
		})
	})
}

func TestADeleteThatSucceededIsNotRepeatedWithoutARead(t *testing.T) {
	estate := []obj{body(routes, nil), body(vnet, obj{"subnets": []obj{part(subnet, obj{"routeTable": ref(routes)})}})}
	inAzure(t, estate, func(t *testing.T, az *azure) {
		az.recreateWhenGone(body(routes, nil))
		az.Inject(readFails(routes, 400, "BadRequest"))
		graph := graphOf(t, az.client, deleter.Resource{ID: subnet, Uses: []string{routes}}, deleter.Resource{ID: routes})
		az.run(graph, all(deleter.Failed, routes))
		assert.Equal(t, []string{"DELETE a Accepted", "DELETE routes Accepted"}, az.writes())
	})
}

func TestAResourceIsIdentifiedAlthoughItsFirstReadsFail(t *testing.T) {
	for name, failures := range map[string]int{"before its delete": 2, "during its delete": 3} {
		t.Run(name, func(t *testing.T) {
			inAzure(t, []obj{body(address, obj{"resourceGuid": "1"})}, func(t *testing.T, az *azure) {
				az.recreateWhenGone(body(address, obj{"resourceGuid": "2"}))
				az.Inject(fakearm.Fault{Method: http.MethodGet, ID: address, Status: 503, Count: failures})
				report, _ := az.DeleteInOrder(t.Context(), az.added(address, group))
				assert.Equal(t, deleter.Deleted, report.Results[0].Outcome)
				assert.Equal(t, []string{"DELETE ip Accepted"}, az.writes())
			})
		})
	}
}

func TestAResourceThatTakesTheSameNameIsOutsideTheGraph(t *testing.T) {
	for name, bodies := range map[string][2]obj{
		"by GUID":          {body(address, obj{"resourceGuid": "1"}), body(address, obj{"resourceGuid": "2"})},
		"by creation time": {body(address, obj{"timeCreated": "1999-01-01T00:00:00Z"}), body(address, obj{"timeCreated": "1999-06-01T00:00:00Z"})},
	} {
		for _, ids := range [][]string{{address}, {address, group}} {
			for _, keep := range []func(deleter.Resource) bool{nil, tagged} {
				for _, graph := range []func(*azure, ...string) *deleter.Graph{(*azure).added, (*azure).discovered} {
					t.Run(name, func(t *testing.T) {
						inAzure(t, []obj{bodies[0]}, func(t *testing.T, az *azure) {
							az.Keep = keep
							az.recreateWhenGone(bodies[1])
							report, _ := az.DeleteInOrder(t.Context(), graph(az, ids...))
							assert.Equal(t, deleter.Deleted, report.Results[0].Outcome)
							assert.Equal(t, []string{"DELETE ip Accepted"}, az.writes())
						})
					})
				}
			}
		}
	}
	t.Run("when the graph is run again", func(t *testing.T) {
		inAzure(t, []obj{body(address, obj{"resourceGuid": "1"})}, func(_ *testing.T, az *azure) {
			graph := az.discovered(address)
			az.run(graph, nil)
			az.load(body(address, obj{"resourceGuid": "2"}))
			az.spares(graph, address)
		})
	})
}

func TestAVaultThatArrivesLateIsKnownByItsURL(t *testing.T) {
	estate := encryptedAccount(keepTag)
	account := estate[slices.IndexFunc(estate, func(b obj) bool { return b["id"] == storage })]
	keeping(t, []obj{account, body(elsewhere(disk), nil)}, func(_ *testing.T, az *azure) {
		az.delay(elsewhere(disk))
		az.inAMinute(body(elsewhere(vault), nil))
		az.spares(az.discovered(storage, otherGroup), elsewhere(vault))
	})
}

func TestKeepIsShownTheResourcesOwnSpelling(t *testing.T) {
	inAzure(t, append(machine(), body(elsewhere(disk), nil), vmBody(vm, nic, strings.ToUpper(elsewhere(disk)), "Delete")), func(_ *testing.T, az *azure) {
		az.Keep = func(r deleter.Resource) bool { return r.ID == elsewhere(disk) }
		az.spares(az.added(vm), elsewhere(disk))
	})
}

func TestEndEventsAgreeWithTheReport(t *testing.T) {
	inAzure(t, machine(), func(t *testing.T, az *azure) {
		az.Inject(
			fakearm.Fault{Kind: fakearm.EarlyNotFound, Method: http.MethodDelete, ID: vm, Count: 1},
			fakearm.Fault{Kind: fakearm.FailOperation, Method: http.MethodDelete, ID: vm, Count: 1, Code: "RequestDisallowedByPolicy"},
		)
		report, _ := az.DeleteInOrder(t.Context(), az.discovered(group))
		for _, r := range report.Results {
			ends := slices.DeleteFunc(slices.Clone(az.events), func(e deleter.Event) bool { return e.Kind != deleter.EventEnd || e.ID != r.ID })
			require.Len(t, ends, 1, r.ID)
			assert.Equal(t, r.Outcome, ends[0].Outcome, r.ID)
		}
	})
}

func TestASlowApprovalIsNotUsedOnANamesake(t *testing.T) {
	inAzure(t, heldNetwork(), func(t *testing.T, az *azure) {
		az.Allow = func(context.Context, deleter.Action) bool {
			az.Remove(elsewhere(nic))
			az.load(body(elsewhere(nic), nil))
			time.Sleep(10 * time.Minute)
			return true
		}
		az.run(az.added(vnet), nil)
		assert.True(t, az.Exists(elsewhere(nic)))
	})
}

// replace removes a resource, and creates another with the same id.
func (az *azure) replace(b obj) {
	az.Remove(b["id"].(string))
	assert.NoError(az.t, az.Add(encode(az.t, b)))
}

// Allow answers in time for the blocker's read to be trusted, but the gate reads again before the delete.
func TestAnApprovalAfterTwentySecondsIsNotUsedOnANamesake(t *testing.T) {
	inAzure(t, heldNetwork(), func(t *testing.T, az *azure) {
		az.Allow = func(context.Context, deleter.Action) bool {
			az.replace(body(elsewhere(nic), nil))
			time.Sleep(20 * time.Second)
			return true
		}
		az.run(az.added(vnet), nil)
		assert.True(t, az.Exists(elsewhere(nic)))
	})
}

func TestAllowIsAskedAgainAboutANamesakeThatBlocksToo(t *testing.T) {
	inAzure(t, heldNetwork(), func(t *testing.T, az *azure) {
		calls := 0
		az.Allow = func(context.Context, deleter.Action) bool {
			if calls++; calls == 1 {
				az.replace(nicBody(elsewhere(nic), subnet, nil))
				time.Sleep(10 * time.Minute)
			}
			return calls == 1
		}
		az.run(az.added(vnet), all(deleter.Blocked, vnet))
		assert.Equal(t, 2, calls)
	})
}

func TestANamesakeIsKnownByWhatItsOwnTypeHas(t *testing.T) {
	for _, b := range []obj{body(identity, nil), body(factory, nil), body(webPlan, nil)} {
		id := b["id"].(string)
		inAzure(t, []obj{b}, func(_ *testing.T, az *azure) {
			graph := az.discovered(id)
			time.Sleep(time.Minute)
			az.replace(b)
			az.spares(graph, id)
		})
	}
}

func TestANamesakeSurvivesAFailedReadWithoutAKeep(t *testing.T) {
	for status, code := range map[int]string{400: "BadRequest", 404: "ResourceNotFound", 429: "TooManyRequests"} {
		inAzure(t, []obj{body(address, nil)}, func(_ *testing.T, az *azure) {
			graph := az.discovered(address)
			time.Sleep(time.Minute)
			az.replace(body(address, nil))
			az.Inject(fakearm.Fault{Method: http.MethodGet, ID: address, Status: status, Code: code, Count: 1})
			az.spares(graph, address)
		})
	}
}

func TestASlowAroundIsFollowedByAnotherCheck(t *testing.T) {
	for name, c := range map[string]struct {
		keep   func(deleter.Resource) bool
		change func(*azure)
	}{
		"for Keep":       {tagged, func(az *azure) { az.load(body(address, nil, keepTag)) }},
		"for a namesake": {nil, func(az *azure) { az.replace(body(address, nil)) }},
	} {
		for _, ownContext := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				inAzure(t, []obj{body(address, nil)}, func(t *testing.T, az *azure) {
					az.Keep = c.keep
					az.Around = func(ctx context.Context, _ deleter.Resource, del func(context.Context) error) error {
						c.change(az)
						if time.Sleep(time.Minute); ownContext {
							return del(t.Context())
						}
						return del(ctx)
					}
					az.spares(az.discovered(address), address)
				})
			})
		}
	}
}

func TestAResourceIsReadAgainAfterASlowReadOfWhatItOwns(t *testing.T) {
	inAzure(t, append(machine(), vmBody(vm, nic, disk, "Delete")), func(_ *testing.T, az *azure) {
		discovered := false
		replace := sync.OnceFunc(func() {
			az.Remove(vm)
			az.load(body(disk, nil), vmBody(vm, nic, disk, "Delete"))
			time.Sleep(50 * time.Second)
		})
		az.through(func(req *http.Request) (*http.Response, error) {
			if discovered && strings.EqualFold(req.URL.Path, disk) {
				replace()
			}
			return az.Do(req)
		})
		graph := az.discovered(vm)
		discovered = true
		az.spares(graph, vm)
	})
}

func TestAManagerThatIsCreatedAgainAsItsDeleteEndsKeepsItsGroup(t *testing.T) {
	const owner, volume = providers + "NetApp/netAppAccounts/owner", managedGroup + "/providers/Microsoft.Compute/disks/volume"
	estate := func(year string) []obj {
		return []obj{body(owner, obj{"createdAt": year + "-01-01T00:00:00Z"}), body(managedGroup, nil, obj{"managedBy": owner}), body(volume, nil)}
	}
	inAzure(t, estate("1998"), func(_ *testing.T, az *azure) {
		az.onceGone(owner, func() { az.load(estate("1999")...) })
		az.spares(az.discovered(owner, managedGroup), owner, volume)
	})
}

func TestALeftoverThatMayBelongToANamesakeSaysSo(t *testing.T) {
	estate := func(guid string) []obj {
		attachment := obj{"osDisk": obj{"managedDisk": ref(disk), "deleteOption": "Delete"}}
		return []obj{body(disk, nil), body(vm, obj{"vmId": guid, "storageProfile": attachment})}
	}
	inAzure(t, estate("first"), func(t *testing.T, az *azure) {
		az.onceGone(vm, func() { az.load(estate("second")...) })
		report, err := az.DeleteInOrder(t.Context(), az.added(vm))
		require.NoError(t, err)
		require.Len(t, report.Results[0].Leftovers, 1)
		assert.Contains(t, report.Results[0].Leftovers[0].Why, "may now belong to the new resource")
		assert.True(t, az.Exists(disk))
	})
}

func TestAChildsCheckDoesNotReadItsSiblingsUsers(t *testing.T) {
	requests := func(n int) (sent int) {
		estate, ids := []obj{body(sqlServer, nil)}, numbered(database, n)
		for i, alert := range numbered(otherGroup+"/providers/Microsoft.Insights/metricAlerts/a", n) {
			estate = append(estate, body(ids[i], nil), body(strings.Replace(alert, "/providers/", strconv.Itoa(i)+"/providers/", 1), obj{"scopes": ids[i : i+1]}))
		}
		keeping(t, estate, func(_ *testing.T, az *azure) {
			az.run(az.added(ids...), nil)
			sent = len(az.Requests())
		})
		return sent
	}
	assert.Less(t, requests(60), 4*requests(20))
}
