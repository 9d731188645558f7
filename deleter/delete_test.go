package deleter_test

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/fakearm"
)

// deleteOne calls Client.Delete, checks that its answer is true, and notes how long it took.
func (az *azure) deleteOne(id string, opts *deleter.DeleteOptions) error {
	az.t.Helper()
	start := time.Now()
	err := az.client.Delete(az.t.Context(), id, opts)
	az.took = time.Since(start)
	assert.Equal(az.t, err != nil, az.Exists(id), "%v", err)
	assert.False(az.t, errclass.Is(err, errclass.NotFound))
	return err
}

// deleteAtOnce is a destroy in which Terraform knows no order. Each delete begins at its own time.
func (az *azure) deleteAtOnce(begins map[string]time.Duration) map[string]error {
	var mu sync.Mutex
	var all sync.WaitGroup
	errs := map[string]error{}
	for id, at := range begins {
		all.Go(func() {
			time.Sleep(at)
			if err := az.client.Delete(az.t.Context(), id, nil); err != nil {
				mu.Lock()
				defer mu.Unlock()
				errs[id] = err
			}
		})
	}
	all.Wait()
	return errs
}

func (az *azure) sent(method, id string) []fakearm.Request {
	return slices.DeleteFunc(az.Requests(), func(r fakearm.Request) bool { return r.Method != method || r.Poll || r.ID != id })
}

func TestAPlainDeleteIsTheDELETEItsPollsAndOneRead(t *testing.T) {
	for _, opts := range []fakearm.Options{{}, {NoRetryAfter: true}} {
		synctest.Test(t, func(t *testing.T) {
			az := lenientAzure(t, opts)
			az.load(append(machine(), body(storage, nil))...)
			for _, id := range []string{vm, nic, subnet, disk, storage} {
				before := len(az.Requests())
				require.NoError(t, az.deleteOne(id, &deleter.DeleteOptions{APIVersion: "2024-03-01"}))
				var others []string
				for _, r := range az.Requests()[before:] {
					if !r.Poll {
						others = append(others, r.Method+" "+r.ID+" "+r.Query.Encode())
					}
				}
				assert.Equal(t, []string{"DELETE " + id + " api-version=2024-03-01", "GET " + id + " api-version=2024-03-01"}, others)
			}
		})
	}
}

func TestDeleteOfWhatIsAbsentSucceeds(t *testing.T) {
	inAzure(t, []obj{body(vnet, nil)}, func(t *testing.T, az *azure) {
		for _, id := range []string{nic, subnet, elsewhere(nic), otherGroup} {
			var last deleter.Event
			require.NoError(t, az.deleteOne(id, &deleter.DeleteOptions{OnEvent: func(e deleter.Event) { last = e }}))
			assert.Equal(t, deleter.Absent, last.Outcome)
			assert.Less(t, az.took, time.Second)
		}
	})
}

func TestDeleteOutlastsLag(t *testing.T) {
	for name, c := range map[string]struct {
		fault fakearm.Fault
		code  string
	}{
		"a stale reference": {fakearm.Fault{Kind: fakearm.StaleReference, Lag: 5 * time.Minute}, "NicInUse"},
		"a reservation":     {fakearm.Fault{Kind: fakearm.ReserveNIC}, "NicReservedForAnotherVm"},
		"a long throttle": {
			fakearm.Fault{Method: "DELETE", ID: nic, Count: 2, Status: 429, Code: "TooManyRequests", Header: http.Header{"Retry-After": {"900"}}}, "TooManyRequests",
		},
		"an outage":             {fakearm.Fault{Method: "DELETE", ID: nic, Count: 5, Status: 503}, "ServiceUnavailable"},
		"a failure that passes": {fakearm.Fault{Kind: fakearm.FailOperation, ID: nic, Count: 1, Code: "AnotherOperationInProgress"}, "AnotherOperationInProgress"},
	} {
		t.Run(name, func(t *testing.T) {
			inAzure(t, machine(), func(t *testing.T, az *azure) {
				az.Inject(c.fault)
				for _, id := range []string{vm, nic, subnet, vnet, nsg} {
					require.NoError(t, az.deleteOne(id, nil))
				}
				assert.Equal(t, c.code, az.refusals()[0].Code)
			})
		})
	}
}

func TestDeleteNamesALiveBlockerWithinAMinute(t *testing.T) {
	estate := append(machine(), body(zone, nil), body(zoneLink, nil), scaleSetBody(scaleSet, subnetB, nil))
	for id, blocker := range map[string]string{subnet: nic, subnetB: scaleSet, nic: vm, disk: vm, address: nic, nsg: subnet, zone: zoneLink} {
		inAzure(t, estate, func(t *testing.T, az *azure) {
			var last deleter.Event
			err := az.deleteOne(id, &deleter.DeleteOptions{OnEvent: func(e deleter.Event) { last = e }})
			require.Error(t, err)
			assert.Contains(t, err.Error(), blocker+" is in the way")
			assert.NotContains(t, err.Error(), "\n")
			assert.Equal(t, errclass.InUse, errclass.Classify(err).Class)
			assert.ErrorAs(t, err, new(*azcore.ResponseError))
			assert.InDelta(t, 47, az.took.Seconds(), 2, id)
			assert.Equal(t, deleter.Blocked, last.Outcome)
			assert.True(t, containsID(last.BlockedBy, blocker))
			assert.Len(t, az.writes(), len(az.sent("DELETE", id)), "it writes nothing else")
		})
	}
}

func TestDeleteObeysItsLimits(t *testing.T) {
	inAzure(t, machine(), func(t *testing.T, az *azure) {
		require.Error(t, az.deleteOne(nic, &deleter.DeleteOptions{BlockerGrace: -1}))
		assert.Len(t, az.writes(), 1)
		require.Error(t, az.deleteOne(nic, &deleter.DeleteOptions{BlockerGrace: time.Hour, Patience: 2 * time.Minute}))
		assert.InDelta(t, 120, az.took.Seconds(), 2)

		az.Inject(fakearm.Fault{Kind: fakearm.StaleReference, Lag: time.Hour})
		az.Remove(vm)
		assert.ErrorContains(t, az.deleteOne(nic, nil), "NicInUse")
		assert.InDelta(t, 600, az.took.Seconds(), 2)

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		err := az.client.Delete(ctx, nic, nil)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, "NicInUse")
	})
}

func TestADeadlineLetsASlowDELETEFinish(t *testing.T) {
	inAzure(t, []obj{body(address, nil)}, func(t *testing.T, az *azure) {
		az.through(func(req *http.Request) (*http.Response, error) {
			if req.Method == http.MethodDelete {
				time.Sleep(3 * time.Minute)
				assert.NoError(t, req.Context().Err())
			}
			return az.Do(req)
		})
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		require.NoError(t, az.client.Delete(ctx, address, nil))
	})
}

func TestDeleteEndsAtOnceWhereWaitingCannotHelp(t *testing.T) {
	for class, fault := range map[errclass.Class]fakearm.Fault{
		errclass.Denied:   {Method: "DELETE", Status: 403, Code: "AuthorizationFailed"},
		errclass.Invalid:  {Method: "DELETE", Status: 404, Code: "InvalidResourceType"},
		errclass.Conflict: {Method: "DELETE", Status: 412, Code: "PreconditionFailed"},
		errclass.Failed:   {Kind: fakearm.FailOperation, Code: "Oops"},
	} {
		inAzure(t, []obj{body(address, nil)}, func(t *testing.T, az *azure) {
			az.Inject(fault)
			assert.Equal(t, class, errclass.Classify(az.deleteOne(address, &deleter.DeleteOptions{APIVersion: "2024-05-01"})).Class)
			assert.Len(t, az.writes(), 1)
		})
	}
}

func TestDeletesOnOneClientWaitForEachOther(t *testing.T) {
	t.Run("in the wrong order, behind a slow machine", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			az := newAzure(t, fakearm.Options{DeleteDurations: map[string]time.Duration{"Microsoft.Compute/virtualMachines": 25 * time.Minute}})
			az.load(machine()...)
			assert.Empty(t, az.deleteAtOnce(map[string]time.Duration{
				group: 0, nsg: 0, vnet: 0, subnet: 0, address: 0, disk: 30 * time.Second, nic: 30 * time.Second, vm: time.Minute,
			}))
			assert.Empty(t, az.IDs())
		})
	})
	t.Run("siblings take turns", func(t *testing.T) {
		inAzure(t, bareNetwork(), func(t *testing.T, az *azure) {
			assert.Empty(t, az.deleteAtOnce(map[string]time.Duration{subnet: 0, subnetB: 0}))
			assert.Empty(t, az.refusals())
		})
	})
	t.Run("a chain ends when its blocker stays", func(t *testing.T) {
		inAzure(t, machine(), func(t *testing.T, az *azure) {
			start := time.Now()
			errs := az.deleteAtOnce(map[string]time.Duration{subnet: 0, nic: 0})
			assert.ErrorContains(t, errs[nic], vm)
			assert.Error(t, errs[subnet])
			assert.Less(t, time.Since(start), 2*time.Minute+10*time.Second)
		})
	})
	t.Run("two that block each other both end", func(t *testing.T) {
		inAzure(t, []obj{body(nic, nil), body(address, nil)}, func(t *testing.T, az *azure) {
			for id, user := range map[string]string{nic: address, address: nic} {
				az.Inject(fakearm.Fault{Method: "DELETE", ID: id, Code: "PublicIPAddressInUse", Message: id + " is in use by " + user + "."})
			}
			start := time.Now()
			assert.Len(t, az.deleteAtOnce(map[string]time.Duration{nic: 0, address: 0}), 2)
			assert.Less(t, time.Since(start), 3*time.Minute)
		})
	})
	t.Run("a run waits for one, and one for a run", func(t *testing.T) {
		inAzure(t, machine(), func(t *testing.T, az *azure) {
			az.Inject(fakearm.Fault{Method: "DELETE", ID: vm, For: 5 * time.Minute, Status: 409, Code: "AnotherOperationInProgress"})
			run := new(deleter.Deleter).Start(t.Context(), az.added(nic))
			assert.Empty(t, az.deleteAtOnce(map[string]time.Duration{vm: 0, subnet: 0}))
			_, err := run.Wait()
			assert.NoError(t, err)
		})
	})
}

func TestDeleteWaitsForALinkThatAServiceHasLeft(t *testing.T) {
	inAzure(t, bareNetwork(), func(t *testing.T, az *azure) {
		link := subnetB + "/serviceAssociationLinks/acisal"
		az.load(part(link, nil))
		time.AfterFunc(4*time.Minute, func() { az.Remove(link) })
		require.NoError(t, az.deleteOne(subnetB, nil))
	})
}

func TestDeleteAndLocks(t *testing.T) {
	estate := []obj{body(address, nil), lockBody(address, "CanNotDelete"), body(nic, nil), lockBody(nic, "CanNotDelete")}
	inAzure(t, estate, func(t *testing.T, az *azure) {
		err := az.deleteOne(address, nil)
		assert.ErrorContains(t, err, lockOn(address)+" is in the way")
		assert.Equal(t, errclass.Locked, errclass.Classify(err).Class)
		assert.Len(t, az.writes(), 1)

		az.Inject(fakearm.Fault{Kind: fakearm.LagUnlock, Lag: 2 * time.Minute}, fakearm.Fault{Kind: fakearm.LagLists})
		require.NoError(t, az.deleteOne(lockOn(address), nil))
		require.NoError(t, az.deleteOne(address, nil), "ARM enforces a deleted lock for a while")
		assert.Greater(t, az.took, time.Minute)

		az.Inject(fakearm.Fault{Method: "GET", Path: "/locks", Status: 403, Code: "AuthorizationFailed"})
		assert.Equal(t, errclass.Locked, errclass.Classify(az.deleteOne(nic, nil)).Class)
		assert.Less(t, az.took, time.Second)
	})
}

func TestDeleteOfAGroup(t *testing.T) {
	for name, c := range map[string]struct {
		fault fakearm.Fault
		class errclass.Class
	}{
		"it holds a resource":           {fakearm.Fault{Method: "PATCH"}, errclass.InUse},
		"that cannot be read":           {fakearm.Fault{ID: address, Status: 403, Code: "AuthorizationFailed"}, errclass.InUse},
		"that is too new to be read":    {fakearm.Fault{Kind: fakearm.LagReads}, errclass.InUse},
		"its listing is forbidden":      {fakearm.Fault{ID: group + "/resources", Status: 403, Code: "AuthorizationFailed"}, errclass.Denied},
		"its listing keeps failing":     {fakearm.Fault{ID: group + "/resources", Status: 500}, errclass.Transient},
		"its listing starts with a gap": {fakearm.Fault{Kind: fakearm.EmptyPages, N: 3}, errclass.InUse},
	} {
		t.Run(name, func(t *testing.T) {
			inAzure(t, []obj{body(group, nil)}, func(t *testing.T, az *azure) {
				az.Inject(c.fault)
				require.NoError(t, az.Add(encode(t, body(address, nil))))
				err := az.deleteOne(group, nil)
				require.Equal(t, c.class, errclass.Classify(err).Class, "%v", err)
				if c.class == errclass.InUse {
					assert.Equal(t, []string{address}, errclass.Classify(err).Blockers)
					assert.ErrorContains(t, err, "DeleteOptions.Contents")
				}
				assert.Empty(t, az.writes())
				require.NoError(t, az.deleteOne(group, &deleter.DeleteOptions{Contents: true}))
			})
		})
	}
	t.Run("a resource arrives while its DELETE waits for the budget", func(t *testing.T) {
		neighbour := subscription + "/resourceGroups/neighbour" + address[len(group):]
		inAzure(t, []obj{body(group, nil), body(neighbour, nil)}, func(t *testing.T, az *azure) {
			az.Inject(fakearm.Fault{
				Method: "DELETE", Count: 1, Status: 429, Code: "SubscriptionRequestsThrottled", Header: http.Header{"Retry-After": {"300"}},
			})
			time.AfterFunc(2*time.Minute, func() { az.load(body(address, nil)) })
			// The 429 pauses the subscription while the group's listing is on its way.
			errs := az.deleteAtOnce(map[string]time.Duration{neighbour: 0, group: 150 * time.Millisecond})
			assert.ErrorContains(t, errs[group], "the group holds "+address)
			assert.True(t, az.Exists(address))
		})
	})
	t.Run("its listing lags behind a delete", func(t *testing.T) {
		inAzure(t, []obj{body(address+"90%", nil)}, func(t *testing.T, az *azure) {
			az.Inject(fakearm.Fault{Kind: fakearm.LagLists, Lag: time.Hour})
			require.NoError(t, az.deleteOne(address+"90%", nil))
			require.NoError(t, az.deleteOne(group, nil))
			assert.Less(t, az.took, 2*time.Minute)
		})
	})
}

func TestDeleteSendsTheCallersRequest(t *testing.T) {
	compute := group + "/providers/Microsoft.MachineLearningServices/workspaces/ml/computes/"
	for name, c := range map[string]struct {
		resource obj
		query    url.Values
		want     string
	}{
		"a cascade is prevented":  {body(site, nil), nil, "deleteEmptyServerFarm=false&deleteMetrics=false"},
		"unless the caller asks":  {body(site, nil), url.Values{"DeleteEmptyServerFarm": {"true"}}, "DeleteEmptyServerFarm=true&deleteMetrics=false"},
		"an attached compute":     {part(compute+"a", obj{"isAttachedCompute": true}), nil, "underlyingResourceAction=Detach"},
		"a compute of its own":    {part(compute+"b", obj{"computeType": "AmlCompute"}), nil, "underlyingResourceAction=Delete"},
		"the caller's own values": {body(vm, nil), url.Values{"forceDeletion": {"a&b"}}, "forceDeletion=a%26b"},
		"a percent sign":          {body(group+"/providers/Microsoft.Insights/metricAlerts/cpu over 80%25 or 90%", nil), nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				az, id := lenientAzure(t, fakearm.Options{}), c.resource["id"].(string)
				az.load(c.resource)
				opts := &deleter.DeleteOptions{APIVersion: "2024-03-01", Query: c.query, Header: http.Header{"x-note": {"mine"}}}
				require.NoError(t, az.deleteOne(id, opts))
				sent := az.sent("DELETE", id)
				require.Len(t, sent, 1)
				sent[0].Query.Del("api-version")
				assert.Equal(t, c.want, sent[0].Query.Encode())
				assert.Len(t, opts.Query, len(c.query), "the options are not changed")
				for _, r := range az.Requests() {
					assert.Equal(t, r.Method == http.MethodDelete, r.Header.Get("X-Note") == "mine", r)
				}
			})
		})
	}
}

// The catalog knows a service's policies as having no DELETE. They have one, which resets them.
func TestDeleteOfWhatIsOnlyReset(t *testing.T) {
	policy := group + "/providers/Microsoft.ApiManagement/service/apim/policies/policy"
	inAzure(t, nil, func(t *testing.T, az *azure) {
		az.Handle(policy, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) }))
		require.NoError(t, az.client.Delete(t.Context(), policy, &deleter.DeleteOptions{APIVersion: "2024-05-01", SkipConfirm: true}))
		require.Len(t, az.Requests(), 1)

		err := az.client.Delete(t.Context(), policy, &deleter.DeleteOptions{APIVersion: "2024-05-01"})
		assert.ErrorContains(t, err, "SkipConfirm")
		assert.Len(t, az.writes(), 2, "what has the id now may be a new resource")
	})
}

func TestDeleteRefusesBadArguments(t *testing.T) {
	inAzure(t, machine(), func(t *testing.T, az *azure) {
		var none context.Context
		errs := []error{
			az.client.Delete(none, nic, nil),
			(*deleter.Client)(nil).Delete(t.Context(), nic, nil),
			new(deleter.Client).Delete(t.Context(), nic, nil),
			az.client.Delete(t.Context(), nic, &deleter.DeleteOptions{Query: url.Values{"API-Version": {"2024-05-01"}}}),
		}
		for _, id := range []string{"", "/", subscription, nic + "?x=1", nic + "/../..", vnet + "/subnets/", network + "/virtualNetworks//subnets/a", network + "/virtualNetworks"} {
			errs = append(errs, az.client.Delete(t.Context(), id, nil))
		}
		for i, err := range errs {
			assert.Equal(t, errclass.Invalid, errclass.Classify(err).Class, i)
		}
		assert.Empty(t, az.Requests())
	})
}

func TestDeleteTellsOfItsProgress(t *testing.T) {
	inAzure(t, machine(), func(t *testing.T, az *azure) {
		time.AfterFunc(10*time.Second, func() { az.Remove(vm) })
		require.NoError(t, az.deleteOne(nic, &deleter.DeleteOptions{OnEvent: az.OnEvent}))
		first, wait, last := az.events[0], az.events[1], az.events[len(az.events)-1]
		assert.Equal(t, deleter.EventStart, first.Kind)
		assert.Equal(t, deleter.EventWait, wait.Kind)
		assert.Equal(t, []string{vm}, wait.BlockedBy)
		assert.Equal(t, "NicInUse", errclass.Classify(wait.Err).Code)
		assert.Positive(t, wait.Wait)
		assert.Equal(t, deleter.Event{Time: last.Time, Kind: deleter.EventEnd, ID: nic, Outcome: deleter.Deleted, Attempt: len(az.writes())}, last)

		err := az.deleteOne(address, &deleter.DeleteOptions{OnEvent: func(deleter.Event) { panic("boom") }})
		assert.ErrorContains(t, err, "panic in OnEvent: boom")
	})
}

// roleGoesWith makes every request for a scope a 403 once that scope has gone.
func (az *azure) roleGoesWith(scope string) {
	az.through(func(req *http.Request) (*http.Response, error) {
		if under(scope, req.URL.Path) && !az.Exists(scope) {
			az.Inject(fakearm.Fault{Path: scope, Count: 1, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
		}
		return az.Do(req)
	})
}

func TestARoleThatGoesWithTheResourceDoesNotFailItsDelete(t *testing.T) {
	for _, scope := range []string{group, vnet, storage} {
		estate := append(bareNetwork(), body(storage, nil))
		inAzure(t, estate, func(t *testing.T, az *azure) {
			az.roleGoesWith(scope)
			require.NoError(t, az.deleteOne(scope, &deleter.DeleteOptions{Contents: true}))
		})
		inAzure(t, estate, func(_ *testing.T, az *azure) {
			az.roleGoesWith(scope)
			az.run(az.discovered(scope), nil)
			assert.Less(az.t, az.took, 2*time.Minute)
		})
	}
}

func TestAClassifierThatRetriesNotFoundDoesNotHangTheConfirmation(t *testing.T) {
	inAzure(t, []obj{body(address, nil)}, func(t *testing.T, az *azure) {
		az.Classify = func(err error) errclass.Class {
			if errclass.Is(err, errclass.NotFound) {
				return errclass.Busy
			}
			return ""
		}
		az.run(az.added(address), nil)
		assert.Less(t, az.took, time.Minute)
	})
}
