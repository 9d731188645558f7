package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/input"
)

// save makes a plan the next run's input.
func (w *world) save(args ...string) {
	w.t.Helper()
	w.stdin, _ = w.run(exitDone, append([]string{"--format=json"}, args...)...)
	if !w.savesVersion1 {
		return
	}
	// These are the fields that version 1 had.
	var plan struct {
		Version int `json:"version"`
		Steps   []struct {
			ID       string            `json:"id"`
			After    []deleter.Edge    `json:"after,omitempty"`
			With     []string          `json:"with,omitempty"`
			LeftTo   string            `json:"leftTo,omitempty"`
			KeptFor  string            `json:"keptFor,omitempty"`
			Absent   bool              `json:"absent,omitempty"`
			Blockers []deleter.Blocker `json:"blockers,omitempty"`
		} `json:"steps"`
		Teardown input.Request `json:"teardown"`
	}
	require.NoError(w.t, json.Unmarshal([]byte(w.stdin), &plan))
	plan.Version = 1
	data, err := json.MarshalIndent(plan, "", " ")
	require.NoError(w.t, err)
	w.stdin = string(data)
}

// inBothVersions runs a test with saved plans of each version.
func inBothVersions(t *testing.T, test func(t *testing.T, w *world)) {
	t.Helper()
	t.Run("this version", func(t *testing.T) { inWorld(t, test) })
	t.Run("version 1", func(t *testing.T) {
		inWorld(t, func(t *testing.T, w *world) {
			w.savesVersion1 = true
			test(t, w)
		})
	})
}

func TestSavedPlanRunsAndRunsAgain(t *testing.T) {
	inBothVersions(t, func(_ *testing.T, w *world) {
		w.save(group)
		w.delete(exitIncomplete)
		w.delete(exitDone, "--allow=detach,unlock")
		w.exist(false, group)
		w.delete(exitDone)
	})
}

func TestArrivalBlocksTheGroup(t *testing.T) {
	inBothVersions(t, func(t *testing.T, w *world) {
		w.save(group)
		w.load(object{"id": vault + "-new"})
		outcomes, stderr := w.delete(exitIncomplete, "--allow=detach,unlock,delete")
		assert.Equal(t, deleter.Blocked, outcomes[group])
		assert.Contains(t, stderr, "fix:    save a new plan")
		w.exist(true, vault+"-new")
		w.exist(false, vault, network, storage)
	})
}

func TestNewLockStays(t *testing.T) {
	inBothVersions(t, func(_ *testing.T, w *world) {
		w.save(vault)
		w.load(object{"id": vault + "/providers/Microsoft.Authorization/locks/new", "properties": object{"level": "CanNotDelete"}})
		w.delete(exitIncomplete, "--allow=unlock")
		w.exist(true, vault)
	})
}

func TestPlanThatWouldTakeMoreIsRefused(t *testing.T) {
	disk1 := strings.Replace(disk2, "web-2", "web-1", 1)
	for name, c := range map[string]struct {
		id, extra string
		change    object
	}{
		"a database":      {group, sql + "/databases/new", nil},
		"a subnet":        {network, network + "/subnets/new", nil},
		"what was absent": {vault + "-new", vault + "-new", nil},
		"a tied disk": {machine1, disk1, object{"id": machine1, "properties": object{
			"storageProfile": object{"osDisk": object{"deleteOption": "Delete", "managedDisk": object{"id": disk1}}},
		}}},
	} {
		t.Run(name, func(t *testing.T) {
			inBothVersions(t, func(t *testing.T, w *world) {
				w.save(c.id)
				if c.change == nil {
					c.change = object{"id": c.extra}
				}
				w.load(c.change)
				_, stderr := w.run(exitIncomplete, "--delete", "--yes")
				assert.Contains(t, stderr, "out of date")
				assert.Contains(t, stderr, c.extra)
				assert.Empty(t, w.writes())
			})
		})
	}
}

func TestKeptStepsStayKept(t *testing.T) {
	inBothVersions(t, func(t *testing.T, w *world) {
		w.load(object{"id": vault, "tags": object{"keep": "1"}})
		w.save("--keep-tag=keep", "--keep", machine1, group)
		w.load(object{"id": vault}) // the tag is gone
		outcomes, _ := w.delete(exitDone, "--allow=detach,unlock,delete")
		for _, id := range []string{vault, machine1, network, routes, group} {
			assert.Equal(t, deleter.Kept, outcomes[id], id)
			w.exist(true, id)
		}
		w.exist(false, machine2, storage, sql)
	})
}

func TestSavedPlanKeepsWhatIsNoStep(t *testing.T) {
	inBothVersions(t, func(_ *testing.T, w *world) {
		w.load(object{"id": disk2, "tags": object{"keep": "1"}})
		w.save("--keep-tag=keep", machine2)
		w.delete(exitIncomplete)
		w.exist(true, machine2, disk2)
		w.delete(exitDone, "--allow=detach")
		w.exist(false, machine2)
		w.exist(true, disk2)
	})
}

func TestKeepOnASavedPlan(t *testing.T) {
	inBothVersions(t, func(_ *testing.T, w *world) {
		w.save(group)
		w.delete(exitDone, "--keep", sql+"/databases/orders", "--allow=detach,unlock")
		w.exist(true, sql+"/databases/orders")
		w.exist(false, network)
	})
}

func TestChildrenStayWithAParentThatStays(t *testing.T) {
	const rule = demoNetwork + "networkSecurityGroups/web/securityRules/https"
	inBothVersions(t, func(t *testing.T, w *world) {
		w.save(group)
		require.Contains(t, w.stdin, `"id": "`+network+`/subnets/data"`)
		for _, parent := range []string{network, sql} {
			require.NoError(t, w.Inject(armtest.Fault{Method: "DELETE", ID: parent, Status: 403, Code: "AuthorizationFailed"}))
		}
		w.delete(exitIncomplete)
		w.exist(true, network+"/subnets/data", network+"/subnets/web", sql+"/databases/orders", rule)
		w.exist(false, machine1)
	})
}

func TestChildThatWasAskedForGoes(t *testing.T) {
	inBothVersions(t, func(_ *testing.T, w *world) {
		w.load(object{"id": network + "/subnets/spare"})
		w.save(network, network+"/subnets/spare")
		w.delete(exitIncomplete)
		w.exist(false, network+"/subnets/spare")
		w.exist(true, network+"/subnets/data")
	})
}

func TestStepTakenOutOfAPlanStays(t *testing.T) {
	inBothVersions(t, func(t *testing.T, w *world) {
		w.save(group)
		var plan object
		require.NoError(t, json.Unmarshal([]byte(w.stdin), &plan))
		plan["steps"] = slices.DeleteFunc(plan["steps"].([]any), func(step any) bool { return step.(object)["id"] == sql })
		edited, err := json.Marshal(plan)
		require.NoError(t, err)
		w.stdin = string(edited)
		w.delete(exitIncomplete, "--allow=detach,unlock,delete")
		w.exist(true, sql, sql+"/databases/orders")
		w.exist(false, vault)
	})
}

func TestAKeepFlagOnASavedPlanKeepsWhatCannotBeListed(t *testing.T) {
	inBothVersions(t, func(_ *testing.T, w *world) {
		const child = vault + "/rareChildren/one"
		w.load(object{"id": child})
		w.save(vault, machine1)
		w.delete(exitDone, "--keep", child)
		w.exist(true, vault, child)
		w.exist(false, machine1)
	})
}

func TestOnlyVersion1MayDetachWhatItDoesNotList(t *testing.T) {
	inBothVersions(t, func(t *testing.T, w *world) {
		const table = demoNetwork + "routeTables/unused"
		w.load(object{"id": table})
		w.save(table)
		w.load(object{"id": outsider, "properties": object{"routeTable": object{"id": table}}})
		if w.savesVersion1 {
			w.delete(exitDone, "--allow=detach")
		} else {
			_, stderr := w.delete(exitIncomplete, "--allow=detach")
			assert.Contains(t, stderr, adviceNewPlan)
		}
		w.exist(!w.savesVersion1, table)
	})
}

func TestVersion1ListsANodeGroupWithoutItsContents(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		const cluster = group + "/providers/Microsoft.ContainerService/managedClusters/aks"
		w.load(object{"id": cluster, "properties": object{"nodeResourceGroup": "nodes"}})
		w.load(object{"id": diskIn("nodes")})
		w.stdin = `{"version": 1, "steps": [{"id": "` + cluster + `", "with": ["` + demoGroups + `nodes"]}], "teardown": {"ids": ["` + cluster + `"]}}`
		w.delete(exitDone)
		w.exist(false, cluster, demoGroups+"nodes")
	})
}

// For a host pool, the first release saved a step without the pool's session hosts.
func TestVersion1RunsWithChildrenThatItCouldNotList(t *testing.T) {
	const pool = demoGroups + "g/providers/Microsoft.DesktopVirtualization/hostPools/pool"
	planFor := func(id string) string {
		return `{"version": 1, "steps": [{"id": "` + id + `"}], "teardown": {"ids": ["` + id + `"]}}`
	}
	inWorld(t, func(t *testing.T, w *world) {
		// It did list a server's databases, so this one is new.
		w.stdin = planFor(sql)
		_, stderr := w.delete(exitIncomplete)
		assert.Contains(t, stderr, "out of date")

		w.load(object{"id": pool + "/sessionHosts/host"})
		w.stdin = planFor(pool)
		_, stderr = w.delete(exitDone)
		assert.Contains(t, oneLine(stderr), "go with their parents: hostPools/sessionHosts (1).")
		w.exist(false, pool)
	})
}

func TestASavedPlanRemembersWhatWentWrongWhenItWasMade(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.stdin, _ = w.run(exitIncomplete, "--format=json", "--max-resources", "1", group)
		_, stderr := w.delete(exitMisuse)
		assert.Contains(t, stderr, "was refused when it was made")
		assert.Empty(t, w.writes())

		require.NoError(t, w.Inject(armtest.Fault{ID: sql, Status: 403, Code: "AuthorizationFailed"}))
		w.stdin, _ = w.run(exitIncomplete, "--format=json", "--keep-going", vault, sql)
		_, stderr = w.delete(exitDone)
		assert.Contains(t, stderr, "leaves out 1 id that could not be read")
	})
}

func TestARecreatedResourceMakesAPlanStale(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.loadGroup("g", 0, nil)
		w.save(diskIn("g"))
		w.Remove(diskIn("g"))
		w.load(object{"id": diskIn("g")})
		out, _ := w.runJSON(exitIncomplete, "--delete", "--yes")
		assert.Contains(t, out.Error, "out of date")
		assert.Empty(t, w.writes())
	})
}

func TestASavedPlanBoundsPurgeAndForce(t *testing.T) {
	inBothVersions(t, func(t *testing.T, w *world) {
		w.save(vault)
		for _, flag := range []string{"--purge", "--force", "--empty"} {
			_, stderr := w.run(exitMisuse, "--delete", "--yes", flag)
			assert.Contains(t, stderr, flag)
		}
		assert.Empty(t, w.writes())
	})
}

// The fixture is frozen: every later release must run it.
func TestPlanOfVersion1(t *testing.T) {
	data, err := os.ReadFile("testdata/plan-v1.json")
	require.NoError(t, err)
	inWorld(t, func(t *testing.T, w *world) {
		w.stdin = string(data)
		w.load(object{"id": sql, "tags": object{"env": "prod"}})
		outcomes, _ := w.delete(exitDone, "--allow=unlock")
		assert.Equal(t, deleter.Deleted, outcomes[storage])
		assert.Equal(t, deleter.Kept, outcomes[vault])
		assert.Equal(t, deleter.Kept, outcomes[sql])
	})
}

func TestAPlanWhoseAccentsCameApartIsRefused(t *testing.T) {
	inBothVersions(t, func(t *testing.T, w *world) {
		w.load(object{"id": alerts})
		w.save(group)
		w.stdin = strings.NewReplacer(`\u00e9`, "e\u0301", "é", "e\u0301").Replace(w.stdin)
		_, stderr := w.run(exitMisuse, "--delete", "--yes")
		assert.Contains(t, stderr, "apart from their letters")
	})
}
