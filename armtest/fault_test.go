package armtest_test

import (
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
)

const lockID = vmID + "/providers/Microsoft.Authorization/locks/lock"

func TestErrorAfterHidesAnAcceptedRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := start(t, nil, armtest.Fault{Kind: armtest.ErrorAfter, Status: 409, Header: http.Header{"Retry-After": {"7"}}})
		resp := send(t, client, "DELETE", vmID, "")
		assert.Equal(t, http.StatusConflict, resp.StatusCode)
		assert.Equal(t, "7", resp.Header.Get("Retry-After"))
		time.Sleep(time.Minute)
		assert.False(t, server.Exists(vmID))
	})
}

func TestFailResourceLetsTheOperationSucceed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := start(t, nil, armtest.Fault{Kind: armtest.FailResource, Method: "PUT"})
		assert.Empty(t, code(t, client, "PUT", vmID+"2"))
		assert.Contains(t, string(server.Body(vmID+"2")), `"provisioningState":"Failed"`)
	})
}

func TestEarlyDoneReportsSuccessBeforeTheWorkEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := start(t, nil, armtest.Fault{Kind: armtest.EarlyDone, ID: vmID, Lag: time.Hour})
		assert.Empty(t, code(t, client, "DELETE", vmID))
		time.Sleep(59 * time.Minute)
		assert.True(t, server.Exists(vmID))
		time.Sleep(time.Minute)
		assert.False(t, server.Exists(vmID))
	})
}

func TestEarlyNotFoundHidesAResourceThatStillHoldsItsNIC(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, client := start(t, nil, armtest.Fault{Kind: armtest.EarlyNotFound, Method: "DELETE", ID: vmID})
		assert.Equal(t, http.StatusAccepted, send(t, client, "DELETE", vmID, "").StatusCode)
		assert.Equal(t, "ResourceNotFound", code(t, client, "GET", vmID))
		assert.Equal(t, "NicInUse", code(t, client, "DELETE", nicID))
	})
}

func TestReserveNICEndsAfterTheWaitThatItStates(t *testing.T) {
	for _, c := range []struct {
		scale  float64
		id     string
		stated string
	}{{1, vmID, "180"}, {20, nicID, "9"}, {1000, "", "1"}} {
		synctest.Test(t, func(t *testing.T) {
			server, client := start(t, &armtest.Options{TimeScale: c.scale}, armtest.Fault{Kind: armtest.ReserveNIC, ID: c.id})
			server.Remove(vmID)
			_, err := do(t, client, "DELETE", nicID)
			assert.ErrorContains(t, err, "NicReservedForAnotherVm")
			assert.ErrorContains(t, err, "for "+c.stated+" seconds. Please provide another nic(s) or retry after "+c.stated+" seconds. Reserved VM: "+vmID)

			wait, err := time.ParseDuration(c.stated + "s")
			require.NoError(t, err)
			time.Sleep(wait - time.Second)
			assert.Equal(t, "NicReservedForAnotherVm", code(t, client, "DELETE", nicID))
			time.Sleep(time.Second)
			assert.Empty(t, code(t, client, "DELETE", nicID))
		})
	}
}

func TestLagUnlockEnforcesADeletedLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := start(t, nil, armtest.Fault{Kind: armtest.LagUnlock, ID: lockID, Lag: time.Minute})
		require.NoError(t, server.Load([]byte(`{"id": "`+lockID+`", "properties": {"level": "CanNotDelete"}}`)))
		assert.Empty(t, code(t, client, "DELETE", lockID))
		assert.False(t, server.Exists(lockID))
		assert.Equal(t, "ScopeLocked", code(t, client, "DELETE", vmID))
		time.Sleep(time.Minute)
		assert.Empty(t, code(t, client, "DELETE", vmID))
	})
}

func TestDenyLinkedRefusesOnlyABodyWithALink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const identity = "/subscriptions/s/resourceGroups/rg/providers/Microsoft.ManagedIdentity/userAssignedIdentities/app"
		_, client := start(t, nil, armtest.Fault{Kind: armtest.DenyLinked, ID: vmID + "2"})
		resp := send(t, client, "PUT", vmID+"2", `{"location": "westus", "identity": {"userAssignedIdentities": {"`+identity+`": {}}}}`)
		assert.Equal(t, http.StatusForbidden, resp.StatusCode)
		assert.ErrorContains(t, runtime.NewResponseError(resp), "LinkedAuthorizationFailed")
		assert.Empty(t, code(t, client, "PUT", vmID+"2"))
	})
}

func TestSkipLetsMatchesPassFirst(t *testing.T) {
	server, client := start(t, nil, armtest.Fault{Code: "Third", Skip: 2, Count: 1})
	assert.Empty(t, code(t, client, "GET", vmID))
	assert.Empty(t, code(t, client, "GET", vmID))
	assert.Len(t, server.UnusedFaults(), 1, "a match that was skipped is not a use")
	assert.Equal(t, "Third", code(t, client, "GET", vmID))
	assert.Empty(t, code(t, client, "GET", vmID))
	assert.Empty(t, server.UnusedFaults())
}

func TestClearFaults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unused := armtest.Fault{Method: "PUT", Code: "Never"}
		server, client := start(t, nil, unused, armtest.Fault{Method: "GET", Code: "Broken"}, armtest.Fault{Kind: armtest.ReserveNIC})
		assert.Equal(t, "Broken", code(t, client, "GET", nicID))
		server.Remove(vmID)

		server.ClearFaults()
		assert.Empty(t, code(t, client, "GET", nicID))
		assert.Empty(t, code(t, client, "PUT", vmID+"2"))
		assert.Equal(t, "NicReservedForAnotherVm", code(t, client, "DELETE", nicID), "a lag that has begun runs its course")
		assert.Equal(t, []armtest.Fault{unused}, server.UnusedFaults())

		require.NoError(t, server.Inject(armtest.Fault{Code: "Again"}))
		assert.Equal(t, "Again", code(t, client, "GET", nicID))
	})
}

func TestEachKindTakesOnlyTheFieldsThatItUses(t *testing.T) {
	server, _ := start(t, nil)
	settings := map[string]armtest.Fault{
		"Skip": {Skip: 1}, "Poll": {Poll: true}, "Code": {Code: "X"}, "Header": {Header: http.Header{"A": {"b"}}}, "Lag": {Lag: 1}, "N": {N: 1},
		"GET": {Method: "GET"}, "PUT": {Method: "PUT"}, "POST": {Method: "POST"}, "DELETE": {Method: "DELETE"},
		"vm": {ID: vmID}, "nic": {ID: nicID}, "lock": {ID: lockID}, "listing": {ID: "/subscriptions/s/resources"},
	}
	anyID, writes := []string{"vm", "nic", "lock"}, []string{"PUT", "POST", "DELETE"}
	anyRequest := slices.Concat(anyID, writes, []string{"listing", "GET", "Poll"})
	for kind, takes := range map[armtest.FaultKind][]string{
		armtest.Error:          slices.Concat(anyRequest, []string{"Code", "Header"}),
		armtest.ErrorAfter:     slices.Concat(anyRequest, []string{"Code", "Header"}),
		armtest.DropBefore:     anyRequest,
		armtest.DropAfter:      anyRequest,
		armtest.EmptyPages:     slices.Concat(anyID, []string{"listing", "GET", "N"}),
		armtest.SmallPages:     slices.Concat(anyID, []string{"listing", "GET", "N"}),
		armtest.DenyLinked:     {"vm", "PUT"},
		armtest.FailOperation:  slices.Concat(anyID, writes, []string{"Code"}),
		armtest.FailResource:   slices.Concat(anyID, []string{"PUT", "POST"}),
		armtest.EarlyDone:      slices.Concat(anyID, writes, []string{"Lag"}),
		armtest.EarlyNotFound:  slices.Concat(anyID, writes),
		armtest.StaleReference: slices.Concat(anyID, []string{"Lag"}),
		armtest.ReserveNIC:     {"vm", "nic", "Lag"},
		armtest.LagReads:       slices.Concat(anyID, []string{"Lag"}),
		armtest.LagLists:       slices.Concat(anyID, []string{"Lag"}),
		armtest.LagUnlock:      {"lock", "Lag"},
	} {
		for name, fault := range settings {
			fault.Kind = kind
			err := server.Inject(fault)
			assert.Equal(t, name == "Skip" || slices.Contains(takes, name), err == nil, "%s with %s: %v", kind, name, err)
		}
	}
	assert.ErrorContains(t, server.Inject(armtest.Fault{Skip: -1}), "negative")
}
