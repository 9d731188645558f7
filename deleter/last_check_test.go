package deleter_test

import (
	"context"
	"encoding/json"
	"fmt"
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

// Each of these tests covers one check that is made just before a write, in a case that no other check catches.

// A vault is purged by its name and region, so the request does not say which group's vault is meant.
func TestAPurgeIsNotSentAgainOnceANamesakeHasTakenThePlaceOfTheRemains(t *testing.T) {
	namesake := inOtherGroup(vault)
	inAzure(t, []obj{body(vault, nil)}, func(t *testing.T, az *azure) {
		az.Purge = true
		az.Inject(fakearm.Fault{Path: "/purge", Status: 429, Code: "TooManyRequests", Header: http.Header{"Retry-After": {"120"}}, Count: 1})
		defer time.AfterFunc(time.Minute, func() {
			az.load(body(namesake, nil))
			az.Remove(namesake)
		}).Stop()

		assert.False(t, az.run(az.added(vault), nil)[vault].Purged)
		assert.Equal(t, []string{namesake}, az.Remains())
		assert.Empty(t, az.UnusedFaults())
	})
}

// An identity does not list its users, so only the group's listing can show these.
func TestKeepIsShownANeighbourThatChangesDuringTheRun(t *testing.T) {
	user := body(storage, nil, withIdentity, keepTag)
	t.Run("one that arrives", func(t *testing.T) {
		keeping(t, []obj{body(identity, nil)}, func(_ *testing.T, az *azure) {
			az.delay(identity)
			az.inAMinute(user)
			az.spares(az.added(identity), identity)
		})
	})
	t.Run("one that is tagged, and that Resource Graph did not show", func(t *testing.T) {
		keeping(t, []obj{body(identity, nil), body(storage, nil)}, func(_ *testing.T, az *azure) {
			az.delay(identity)
			az.inAMinute(user)
			az.spares(az.added(identity), identity)
		})
	})
}

// The resource is read after what it owns, so its own read is fresh however slow the others are.
func TestAResourceGoesAlthoughEveryReadOfWhatItOwnsIsSlow(t *testing.T) {
	estate := append(machine(), body(elsewhere(disk), nil), vmBody(vm, nic, elsewhere(disk), "Delete"))
	keeping(t, estate, func(_ *testing.T, az *azure) {
		az.through(func(req *http.Request) (*http.Response, error) {
			if under(otherGroup, req.URL.Path) {
				time.Sleep(40 * time.Second)
			}
			return az.Do(req)
		})
		az.run(az.added(vm), nil)
		az.assertFresh(vm, vm, group)
	})
}

func TestApplyTakesAPlannedModifyThatDeletesAChild(t *testing.T) {
	const service = network + "/privateLinkServices/pls"
	inAzure(t, []obj{part(connection, nil)}, func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.added(service))
		az.allow(deleter.ActionModify)
		_, err := az.apply(plan)
		require.NoError(t, err)
		assertActions(t, az.asked, action(deleter.ActionModify, connection, service))
	})
}

// A refusal that names nobody can reverse an edge that was only guessed. A vault is the exception, because
// a resource that does use the vault would lose its keys.
func TestARefusalThatNamesNobodyDoesNotSendAVaultAhead(t *testing.T) {
	const widget = group + widgets + "encrypted"
	inAzure(t, []obj{body(widget, obj{"somewhere": ref(vault)}), body(vault, nil)}, func(_ *testing.T, az *azure) {
		az.Inject(fakearm.Fault{Method: http.MethodDelete, ID: widget, Code: "InUseWidgetCannotBeDeleted", Message: "The widget is in use."})
		az.spares(az.discovered(widget, vault), widget, vault)
	})
}

// An edit that meets the delete of the NIC's machine leaves the NIC Failed.
func TestAnotherRunDoesNotDeleteAMachineWhileItsNICIsEdited(t *testing.T) {
	inAzure(t, machine(), func(t *testing.T, az *azure) {
		var other *deleter.Run
		startOther := sync.OnceFunc(func() {
			other = new(deleter.Deleter).Start(t.Context(), az.added(vm))
			time.Sleep(10 * time.Second)
		})
		az.through(func(req *http.Request) (*http.Response, error) {
			if req.Method == http.MethodPut && strings.EqualFold(req.URL.Path, nic) {
				startOther()
			}
			return az.Do(req)
		})
		az.allow(deleter.ActionDetach)
		az.run(az.added(address), nil)
		_, err := other.Wait()
		require.NoError(t, err)
		assert.True(t, az.when(fakearm.Updated, nic).Before(az.when(fakearm.DeleteAccepted, vm)))
		assert.NotContains(t, string(az.Body(nic)), "Failed")
	})
}

// The run never read the first resource, so it cannot tell whether the one that it reads afterwards is new.
func TestADeleteThatSucceededIsNotRepeatedOnWhatMayBeANamesake(t *testing.T) {
	inAzure(t, []obj{body(address, obj{"resourceGuid": "1"})}, func(t *testing.T, az *azure) {
		az.Inject(unreadable(address))
		az.onceGone(address, func() {
			az.ClearFaults()
			az.load(body(address, obj{"resourceGuid": "2"}))
		})
		az.spares(az.added(address), address)
		assert.Equal(t, []string{"DELETE ip Accepted"}, az.writes())
	})
}

func TestAGroupsApprovedItemIsCheckedAgain(t *testing.T) {
	for _, slowAllow := range []bool{false, true} {
		t.Run(fmt.Sprint("slowAllow=", slowAllow), func(t *testing.T) {
			estate := []obj{body(elsewhere(disk), nil), body(vm, obj{"storageProfile": obj{"osDisk": obj{"deleteOption": "Delete", "managedDisk": ref(elsewhere(disk))}}})}
			if !slowAllow {
				estate = append(estate, body(address, obj{"provisioningState": "Deleting"}))
			}
			keeping(t, estate, func(t *testing.T, az *azure) {
				if slowAllow {
					az.Allow = func(context.Context, deleter.Action) bool { time.Sleep(5 * time.Minute); return true }
				}
				time.AfterFunc(time.Minute, func() { az.load(body(elsewhere(disk), nil, keepTag)) })
				time.AfterFunc(5*time.Minute, func() { az.Remove(address) })
				report, err := az.DeleteInOrder(t.Context(), az.added(group))
				assert.True(t, az.Exists(elsewhere(disk)), "%v %v %v", report.Results[0].Outcome, report.Results[0].Removed, err)
				time.Sleep(time.Hour)
			})
		})
	}
}

// A slow Allow holds Keep up too, since the caller's funcs are called one at a time.
func TestWhatGoesAlongIsReadAgainAfterASlowKeep(t *testing.T) {
	inAzure(t, []obj{body(disk, nil), body(nic, nil), vmBody(vm, nic, disk, "Delete")}, func(t *testing.T, az *azure) {
		az.Inject(fakearm.Fault{Method: http.MethodDelete, ID: vm, Count: 1, Status: 409, Code: "AnotherOperationInProgress"})
		tagDiskAndWait := sync.OnceFunc(func() {
			var b obj
			assert.NoError(t, json.Unmarshal(az.Body(disk), &b))
			b["tags"] = keepTag["tags"]
			assert.NoError(t, az.Add(encode(t, b)))
			time.Sleep(2 * time.Minute)
		})
		az.Keep = func(r deleter.Resource) bool {
			if len(az.writes()) > 0 { // the check before the second attempt has made its reads
				tagDiskAndWait()
			}
			return tagged(r)
		}
		az.run(az.added(vm), all(deleter.Blocked, vm))
		assert.True(t, az.Exists(disk))
	})
}

func TestKeepIsAskedAgainBeforeEachAttempt(t *testing.T) {
	inAzure(t, []obj{body(disk, nil)}, func(_ *testing.T, az *azure) {
		az.Inject(fakearm.Fault{Method: http.MethodDelete, ID: disk, Status: 409, Code: "AnotherOperationInProgress", For: 5 * time.Minute})
		claimed := time.Now().Add(time.Minute)
		az.Keep = func(r deleter.Resource) bool { return r.ID == disk && time.Now().After(claimed) }
		az.run(az.added(disk), outcomes{disk: deleter.Kept})
	})
}
