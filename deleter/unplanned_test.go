package deleter_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
)

func failedNIC(id string) obj {
	b := nicBody(id, subnet, nil)
	b["properties"].(obj)["provisioningState"] = "Failed"
	return b
}

func TestAskUnplanned(t *testing.T) {
	for name, c := range map[string]struct {
		target  string
		arrives obj // after the plan was made
		needs   deleter.Action
	}{
		"a new blocker":          {vnet, nicBody(elsewhere(nic), subnet, nil), action(deleter.ActionDelete, elsewhere(nic), vnet)},
		"a new reference":        {routes, part(subnetB, obj{"routeTable": ref(routes)}), action(deleter.ActionDetach, subnetB, routes)},
		"a new lock":             {routes, lockBody(routes, "CanNotDelete"), action(deleter.ActionUnlock, lockOn(routes), routes)},
		"an arrival in a group":  {group, body(disk, nil), action(deleter.ActionDelete, disk, group)},
		"a NIC that needs a fix": {nsg, failedNIC(elsewhere(nic)), action(deleter.ActionRepair, elsewhere(nic), nsg)},
	} {
		afterTheChange := func(subtest string, test func(t *testing.T, az *azure, plan *deleter.Plan)) {
			t.Run(name+" "+subtest, func(t *testing.T) {
				inAzure(t, append(bareNetwork(), body(routes, nil)), func(t *testing.T, az *azure) {
					plan := az.storedPlan(az.discovered(c.target))
					az.load(c.arrives)
					test(t, az, plan)
				})
			})
		}
		afterTheChange("is cleared if Allow approves", func(t *testing.T, az *azure, plan *deleter.Plan) {
			az.AskUnplanned = true
			az.allow(everyKind...)
			report, err := az.Apply(t.Context(), az.client, plan)
			require.NoError(t, err)
			assert.Contains(t, az.asked, c.needs)
			assert.Contains(t, resultFor(t, report, c.target).Actions, c.needs)
			assert.False(t, az.Exists(c.target))
		})
		afterTheChange("blocks if Allow refuses", func(t *testing.T, az *azure, plan *deleter.Plan) {
			az.AskUnplanned = true
			az.allow(everyKindBut(c.needs.Kind)...)
			report, _ := az.Apply(t.Context(), az.client, plan)
			assert.Contains(t, az.asked, c.needs)
			assert.Equal(t, deleter.Blocked, resultFor(t, report, c.target).Outcome)
			assert.Contains(t, resultFor(t, report, c.target).Needs, c.needs)
			assert.True(t, az.Exists(c.needs.ID))
		})
		afterTheChange("blocks if there is no Allow", func(t *testing.T, az *azure, plan *deleter.Plan) {
			az.AskUnplanned = true
			got, _ := az.apply(plan)
			assert.Equal(t, deleter.Blocked, got[c.target])
			assert.True(t, az.Exists(c.needs.ID))
		})
		afterTheChange("is not asked about by default", func(t *testing.T, az *azure, plan *deleter.Plan) {
			az.allow(everyKind...)
			got, _ := az.apply(plan)
			assert.Equal(t, deleter.Blocked, got[c.target])
			assert.NotContains(t, az.asked, c.needs)
			assert.True(t, az.Exists(c.needs.ID))
		})
	}
}

func resultFor(t *testing.T, report *deleter.Report, id string) deleter.Result {
	t.Helper()
	for _, r := range report.Results {
		if r.ID == id {
			return r
		}
	}
	require.Failf(t, "no such result", "the report lacks %s", id)
	return deleter.Result{}
}

// In each case the plan has a Keep, and the Deleter that applies it has none and approves everything.
func TestAskUnplannedLeavesWhatThePlanProtects(t *testing.T) {
	far := elsewhere
	for name, c := range map[string]struct {
		estate, change []obj
		graph, survive []string
	}{
		"a kept resource that has lost its tag, with its vault and its group": {
			encryptedAccount(keepTag), []obj{body(storage, nil)}, []string{group}, []string{storage, vault, group},
		},
		"a kept blocker that has lost its tag": {
			append(bareNetwork(), nicBody(far(nic), subnet, nil, keepTag)), []obj{nicBody(far(nic), subnet, nil)}, []string{vnet}, []string{far(nic), vnet},
		},
		"a kept disk that a new blocker would take along": {
			append(bareNetwork(), body(disk, nil, keepTag)), []obj{body(disk, nil), nicBody(far(nic), subnet, nil), vmBody(far(vm), far(nic), disk, "Delete")},
			[]string{vnet, disk}, []string{disk},
		},
		"a disk that a planned delete would now take along": {
			machine(), []obj{vmBody(vm, nic, disk, "Delete")}, []string{vm}, []string{disk},
		},
		"a namesake of a planned resource": {
			[]obj{body(address, obj{"resourceGuid": "1"})}, []obj{body(address, obj{"resourceGuid": "2"})}, []string{address}, []string{address},
		},
	} {
		t.Run(name, func(t *testing.T) {
			keeping(t, c.estate, func(t *testing.T, az *azure) {
				plan := az.storedPlan(az.discovered(c.graph...))
				az.load(c.change...)
				az.Keep, az.AskUnplanned = nil, true
				az.allow(everyKind...)
				got, err := az.apply(plan)
				for _, id := range c.survive {
					assert.True(t, az.Exists(id), "%s is gone: %v, %v", id, got, err)
				}
			})
		})
	}
}

func TestAskUnplannedTakesNoStepWithoutAllow(t *testing.T) {
	pair := []string{bus, bus + "2"}
	for _, ask := range []bool{false, true} {
		inAzure(t, []obj{body(pair[0], nil), body(pair[1], nil), part(aliasOf(pair[0]), obj{"role": "PrimaryNotReplicating"}), part(aliasOf(pair[1]), obj{"role": "PrimaryNotReplicating"})}, func(t *testing.T, az *azure) {
			plan := az.storedPlan(az.added(pair...))
			for _, s := range plan.Steps {
				assert.Empty(t, s.BeforeSteps)
			}
			for i, role := range []string{"Primary", "Secondary"} {
				az.load(part(aliasOf(pair[i]), obj{"partnerNamespace": pair[1-i], "role": role}))
			}
			az.AskUnplanned = ask
			report, err := az.Apply(t.Context(), az.client, plan)
			for _, r := range report.Results {
				assert.Empty(t, r.BeforeSteps, "AskUnplanned=%v: %v %v %v", ask, r.Outcome, err, az.writes())
			}
		})
	}
}
