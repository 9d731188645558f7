package deleter_test

import (
	"context"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
)

// These tests check that Plan, Apply and DeleteInOrder decide alike, with a Keep and without.

func keepNothing(deleter.Resource) bool { return false }

func outcomesOf(report *deleter.Report) outcomes {
	got := outcomes{}
	for _, r := range report.Results {
		got[r.ID] = r.Outcome
	}
	return got
}

func forecastOf(plan *deleter.Plan) outcomes {
	want := outcomes{}
	for _, step := range plan.Steps {
		want[step.ID] = step.Expect
	}
	return want
}

// bothWays runs a test once with DeleteInOrder, and once with a stored plan and Apply.
func bothWays(t *testing.T, bodies []obj, test func(t *testing.T, az *azure, tearDown func(*deleter.Graph) outcomes)) {
	t.Helper()
	t.Run("DeleteInOrder", func(t *testing.T) {
		inAzure(t, bodies, func(t *testing.T, az *azure) {
			test(t, az, func(graph *deleter.Graph) outcomes {
				report, err := az.DeleteInOrder(t.Context(), graph)
				t.Log(err)
				return outcomesOf(report)
			})
		})
	})
	t.Run("Apply", func(t *testing.T) {
		inAzure(t, bodies, func(t *testing.T, az *azure) {
			test(t, az, func(graph *deleter.Graph) outcomes {
				got, err := az.apply(az.storedPlan(graph))
				t.Log(err)
				return got
			})
		})
	})
}

func TestADiskThatGoesWithItsMachineIsDeletedInPlanAndRun(t *testing.T) {
	bothWays(t, append(machine(), vmBody(vm, nic, disk, "Delete")), func(t *testing.T, az *azure, tearDown func(*deleter.Graph) outcomes) {
		graph := graphOf(t, az.client, deleter.Resource{ID: vm, Uses: []string{disk}}, deleter.Resource{ID: disk})
		assert.Equal(t, all(deleter.Deleted, vm, disk), forecastOf(az.storedPlan(graph)))
		assert.Equal(t, all(deleter.Deleted, vm, disk), tearDown(graph))
	})
}

func TestALockedEncryptionSetKeepsItsVault(t *testing.T) {
	const set = compute + "/diskEncryptionSets/locked"
	estate := []obj{body(vault, nil), body(set, obj{"activeKey": obj{"sourceVault": ref(vault)}}), lockBody(set, "CanNotDelete")}
	want := outcomes{set: deleter.Blocked, vault: deleter.Skipped}
	for name, keep := range map[string]func(deleter.Resource) bool{"with no Keep": nil, "with a Keep that matches nothing": keepNothing} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, estate, func(t *testing.T, az *azure, tearDown func(*deleter.Graph) outcomes) {
				az.Keep = keep
				assert.Equal(t, want, forecastOf(az.storedPlan(az.added(set, vault))))
				assert.Equal(t, want, tearDown(az.added(set, vault)))
				assert.True(t, az.Exists(vault))
			})
		})
	}
}

func TestASlowAllowStallsNoOtherResourceUnderApply(t *testing.T) {
	estate := append(machine(), body(routes, nil), body(elsewhere(vnet), obj{"subnets": []obj{part(elsewhere(subnet), obj{"routeTable": ref(routes)})}}))
	inAzure(t, estate, func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.discovered(vm, nic, address, routes))
		az.Allow = func(context.Context, deleter.Action) bool { time.Sleep(time.Hour); return true }
		start := time.Now()
		_, err := az.apply(plan)
		require.NoError(t, err)
		assert.Less(t, az.GoneAt(address).Sub(start), 2*time.Minute)
	})
}

func TestApplyDoesNotSpeakOfKeepToACallerWhoSetNone(t *testing.T) {
	for name, id := range map[string]string{
		"a resource": vm, "what it owns": disk, "its group": group, "its group's listing": group + "/resources", "its children": sqlServer + "/databases",
	} {
		t.Run("if it cannot read "+name, func(t *testing.T) {
			inAzure(t, append(machine(), vmBody(vm, nic, disk, "Delete"), body(sqlServer, nil)), func(t *testing.T, az *azure) {
				plan := az.storedPlan(az.added(vm, nic, sqlServer))
				az.Inject(unreadable(id))

				again, err := az.Replan(t.Context(), az.client, plan)
				require.NoError(t, err)
				assert.NotContains(t, string(encode(t, again)), "Keep")

				report, err := az.Apply(t.Context(), az.client, plan)
				assert.NotContains(t, string(encode(t, report)), "Keep")
				if err != nil {
					assert.NotContains(t, err.Error(), "Keep")
				}
			})
		})
	}
}

// Only the server's body shows that it needs the vault, so only the plan still knows that.
func TestApplyKeepsThePlansOrderForAServerThatHasBecomeUnreadable(t *testing.T) {
	denied := fakearm.Fault{Method: http.MethodDelete, ID: postgres, Status: 403, Code: "AuthorizationFailed"}
	for name, faults := range map[string][]fakearm.Fault{
		"its read is denied":                  {unreadable(postgres)},
		"its read and its delete are denied":  {unreadable(postgres), denied},
		"its read fails for a short time":     {{Method: http.MethodGet, ID: postgres, Status: 400, Code: "BadRequest", For: 2 * time.Second}},
		"it reads as absent for a short time": {{Method: http.MethodGet, ID: postgres, Status: 404, Code: "ResourceNotFound", For: 10 * time.Second}},
	} {
		for place, keys := range map[string]string{"in its group": vault, "elsewhere": elsewhere(vault)} {
			t.Run(name+", and the vault is "+place, func(t *testing.T) {
				server := body(postgres, obj{"dataEncryption": obj{"primaryKeyURI": "https://vault.vault.azure.net/keys/k/1"}})
				inAzure(t, []obj{server, body(keys, nil)}, func(t *testing.T, az *azure) {
					plan := az.storedPlan(az.discovered(postgres, keys))
					require.Len(t, plan.Steps[1].After, 1)
					require.Equal(t, postgres, plan.Steps[1].After[0].ID)
					az.Inject(faults...)
					az.Inject(noResourceGraph)

					got, err := az.apply(plan)
					if !az.Exists(keys) {
						require.False(t, az.Exists(postgres), "the vault went without the server: %v, %v", got, err)
						assert.False(t, az.lastDelete(keys).Time.Before(az.GoneAt(postgres)), "the vault went before the server")
					}
				})
			})
		}
	}
}

// A later release may record an instance in another way. To ignore that record would be to delete a namesake.
func TestApplyRefusesAnInstanceOfAnUnknownForm(t *testing.T) {
	estate := func(guid string) []obj {
		return append(machine(), body(disk, obj{"uniqueId": guid}), vmBody(vm, nic, disk, "Delete"), body(routes, obj{"resourceGuid": guid}))
	}
	for name, form := range map[string]string{
		"plain text":              "v3:fa4ea000",
		"an unknown key":          "etag=1",
		"a time with no member":   "body=2000-01-01T00%3A00%3A00Z",
		"a known and another key": "guid=1&generation=2",
	} {
		t.Run("in Instance, "+name, func(t *testing.T) {
			inAzure(t, estate("1"), func(t *testing.T, az *azure) {
				plan := az.storedPlan(az.added(routes))
				plan.Steps[0].Instance = form
				az.assertRefuses(plan)
				az.replace(body(routes, obj{"resourceGuid": "2"}))
				az.assertRefuses(plan)
				assert.True(t, az.Exists(routes))
			})
		})
		t.Run("in OtherInstances, "+name, func(t *testing.T) {
			inAzure(t, estate("1"), func(t *testing.T, az *azure) {
				plan := az.storedPlan(az.added(vm))
				require.Contains(t, plan.Steps[0].OtherInstances, disk)
				plan.Steps[0].OtherInstances[disk] = form
				az.assertRefuses(plan)
			})
		})
	}
}

// assertRefuses checks that Replan and Apply return an error, and write nothing.
func (az *azure) assertRefuses(plan *deleter.Plan) {
	az.t.Helper()
	_, err := az.Replan(az.t.Context(), az.client, plan)
	assert.Error(az.t, err, "Replan")
	_, err = az.apply(plan)
	assert.Error(az.t, err, "Apply")
	assert.Empty(az.t, az.writes())
}

func TestWithoutAKeepAFailedReadOfTheSurroundingsHoldsBackNoDelete(t *testing.T) {
	estate := append(clusterBodies(), body(managedGroup+disk[len(group):], nil), body(disk, nil), body(sqlServer, nil), body(database, nil))
	for name, c := range map[string]struct {
		target string
		reads  fakearm.Fault
	}{
		"its group":             {disk, fakearm.Fault{ID: group}},
		"its group's listing":   {disk, fakearm.Fault{ID: group + "/resources"}},
		"its children":          {sqlServer, fakearm.Fault{Path: sqlServer + "/"}},
		"locks":                 {disk, fakearm.Fault{Path: "/Microsoft.Authorization/locks"}},
		"all of its node group": {cluster, fakearm.Fault{Path: managedGroup}},
	} {
		for code, status := range map[string]int{"AuthorizationFailed": 403, "BadRequest": 400} {
			fault := c.reads
			fault.Method, fault.Status, fault.Code = http.MethodGet, status, code
			// A graph of one added resource may be read less than any other, so each graph has a second resource.
			ids := []string{c.target, elsewhere(address)}
			estate := append(slices.Clone(estate), body(elsewhere(address), nil))

			t.Run(name+", "+code, func(t *testing.T) {
				bothWays(t, estate, func(t *testing.T, az *azure, tearDown func(*deleter.Graph) outcomes) {
					az.Inject(fault)
					assert.Equal(t, all(deleter.Deleted, ids...), forecastOf(az.storedPlan(az.added(ids...))))
					assert.Equal(t, all(deleter.Deleted, ids...), tearDown(az.added(ids...)))
					assert.False(t, az.Exists(c.target))
				})
				t.Run("Apply of a plan that could read it", func(t *testing.T) {
					inAzure(t, estate, func(t *testing.T, az *azure) {
						plan := az.storedPlan(az.added(ids...))
						az.Inject(fault)
						_, err := az.apply(plan)
						require.NoError(t, err)
						assert.False(t, az.Exists(c.target))
					})
				})
			})
		}
	}
}

func TestWithoutAKeepAnAbsentIDIsSentItsDeleteAtOnce(t *testing.T) {
	for name, ids := range map[string][]string{"alone": {address}, "beside a vault": {address, vault}} {
		t.Run(name, func(t *testing.T) {
			inAzure(t, []obj{body(vault, nil)}, func(t *testing.T, az *azure) {
				start := time.Now()
				az.run(az.added(ids...), all(deleter.Absent, address))
				assert.Less(t, az.lastDelete(address).Time.Sub(start), 5*time.Second)
				assert.Less(t, az.took, 20*time.Second)
			})
		})
	}
}
