package deleter_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
)

// softDeleteVault soft-deletes the vault, as somebody else would.
func softDeleteVault(t *testing.T, az *azure) {
	_, err := deleter.DeleteInOrder(t.Context(), az.added(vault))
	require.NoError(t, err)
	require.Equal(t, []string{vault}, az.Remains())
}

func TestApplyDoesNotPurgeRemainsThatThePlanDidNotShow(t *testing.T) {
	inAzure(t, []obj{body(disk, nil)}, func(t *testing.T, az *azure) {
		az.Purge = true
		plan := az.storedPlan(az.added(vault)) // no vault, and no remains
		az.load(body(vault, nil))
		softDeleteVault(t, az)
		got, err := az.apply(plan)
		assert.Equal(t, []string{vault}, az.Remains(), "%v %v %v", got, err, az.writes())
	})
}

func TestThePlanAndTheReportNameWhatIsPurged(t *testing.T) {
	inAzure(t, []obj{body(vault, nil)}, func(t *testing.T, az *azure) {
		softDeleteVault(t, az)
		az.Purge = true
		plan := az.storedPlan(az.added(vault))
		report, err := az.Apply(t.Context(), az.client, plan)
		require.NoError(t, err)
		require.Empty(t, az.Remains())
		assert.Regexp(t, `Purge:\n.*\n.*1 Microsoft.KeyVault/vaults`, plan.String())
		assert.Contains(t, string(encode(t, report)), `"purged"`)
	})
}

func TestApplyLeavesABlockerThatWasCreatedAgain(t *testing.T) {
	theirs := func(guid string) obj {
		b := nicBody(elsewhere(nic), subnet, nil)
		b["properties"].(obj)["resourceGuid"] = guid
		return b
	}
	inAzure(t, append(bareNetwork(), theirs("1")), func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.added(vnet))
		az.Remove(elsewhere(nic))
		az.load(theirs("2"))
		az.allow(deleter.ActionDelete)
		_, err := az.apply(plan)
		assert.True(t, az.Exists(elsewhere(nic)), "err: %v", err)
	})
}

func TestAPlanIsStaleIfWhatGoesAlongWasCreatedAgain(t *testing.T) {
	inAzure(t, append(machine(), body(disk, obj{"uniqueId": "1"}), vmBody(vm, nic, disk, "Delete")), func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.added(vm))
		az.Remove(disk)
		az.load(body(disk, obj{"uniqueId": "2"}), vmBody(vm, nic, disk, "Delete"))
		_, err := az.apply(plan)
		assert.ErrorIs(t, err, deleter.ErrStalePlan)
		assert.True(t, az.Exists(disk))
	})
}

func TestApplyDetachesOnlyWhatThePlanShowed(t *testing.T) {
	inAzure(t, append(bareNetwork(), body(routes, nil)), func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.added(nsg, routes)) // shows: detach the NSG from the subnet
		az.load(part(subnet, obj{"networkSecurityGroup": ref(nsg), "routeTable": ref(routes)}))
		az.allow(deleter.ActionDetach)
		got, _ := az.apply(plan)
		assert.Equal(t, deleter.Blocked, got[routes])
		assert.True(t, az.refersTo(subnet, routes))
	})
}

func TestABeforeStepThatThePlanDidNotShowBlocksAtOnce(t *testing.T) {
	inAzure(t, []obj{body(disk, nil)}, func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.added(disk))
		az.load(body(disk, obj{"diskState": "ActiveSAS"}))
		again, err := az.Replan(t.Context(), az.client, plan)
		require.NoError(t, err)
		start := time.Now()
		got, err := az.apply(plan)
		assert.Equal(t, deleter.Blocked, again.Steps[0].Expect)
		assert.Equal(t, deleter.Blocked, got[disk])
		assert.ErrorContains(t, err, "needs a step that the plan does not show")
		assert.Less(t, time.Since(start), time.Minute)
	})
}

func TestAPlanRecordsAMatchThatAnotherMatchDependsOn(t *testing.T) {
	uses := func(id string) obj { return obj{"x": ref(id)} }
	keeping(t, []obj{body(storage, uses(vault), keepTag), body(vault, nil, keepTag), body(identity, nil)}, func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.added(storage, vault, identity))
		assert.ElementsMatch(t, []string{storage, vault}, plan.Kept)
		az.Keep = nil
		az.load(body(storage, nil, keepTag), body(vault, uses(identity), keepTag))
		got, _ := az.apply(plan)
		assert.True(t, az.Exists(identity), "the kept vault uses it: %v", got)
	})
}

func TestApplyLeavesWhatWasReplacedBeforeThePlan(t *testing.T) {
	inAzure(t, []obj{body(address, obj{"resourceGuid": "1"}), body(disk, nil)}, func(t *testing.T, az *azure) {
		graph := az.discovered(address, disk)
		az.Remove(address)
		az.load(body(address, obj{"resourceGuid": "2"}))
		plan := az.storedPlan(graph)
		_, err := az.apply(plan)
		require.NoError(t, err, plan.String())
		assert.True(t, az.Exists(address))
		assert.False(t, az.Exists(disk))
	})
}

func TestReplanOfAnUnchangedEstateSaysTheSame(t *testing.T) {
	inAzure(t, append(machine(), vmBody(vm, nic, disk, "", keepTag)), func(t *testing.T, az *azure) {
		az.Keep = tagged
		plan := az.storedPlan(az.added(disk))
		again, err := az.Replan(t.Context(), az.client, plan)
		require.NoError(t, err)
		assert.Equal(t, plan.String(), again.String())
	})
}

func TestApplyNeedsToReadAGroupOnlyUnderAKeep(t *testing.T) {
	for want, keep := range map[deleter.Outcome]func(deleter.Resource) bool{deleter.Deleted: nil, deleter.Blocked: tagged} {
		inAzure(t, []obj{body(disk, nil)}, func(t *testing.T, az *azure) {
			az.Keep = keep
			az.Inject(unreadable(group))
			plan := az.storedPlan(az.added(disk))
			got, _ := az.apply(plan)
			assert.Equal(t, want, plan.Steps[0].Expect)
			assert.Equal(t, want, got[disk])
		})
	}
}

func TestApplyNeverSkipsAStepThatPreventsDamage(t *testing.T) {
	inAzure(t, append(bareNetwork(), body(webPlan, nil), body(site, obj{"serverFarmId": webPlan})), func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.added(site))
		az.load(
			body(site, obj{"serverFarmId": webPlan, "virtualNetworkSubnetId": subnet}),
			part(site+"/virtualNetworkConnections/c", obj{"isSwift": true, "vnetResourceId": subnet}),
		)
		got, _ := az.apply(plan)
		assert.Equal(t, deleter.Blocked, got[site])
		assert.Empty(t, az.writes())

		_, err := az.apply(az.storedPlan(az.added(site)))
		require.NoError(t, err)
		assert.Contains(t, az.writes(), "DELETE virtualNetwork OK")
	})
}

func TestWhatOutlastsItsGroupsDeleteGetsADeleteOfItsOwn(t *testing.T) {
	inAzure(t, []obj{body(disk, obj{"diskState": "ActiveSAS"})}, func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.added(group))
		az.allow(deleter.ActionDelete)
		_, err := az.apply(plan)
		require.NoError(t, err)
		assert.False(t, az.Exists(disk))
	})
}

func TestWhatAPlanShowsUnderABlockerGoesOnlyWithThatBlocker(t *testing.T) {
	far := elsewhere
	estate := append(machine(), body(far(disk), nil), nicBody(far(nic), subnetB, nil), vmBody(far(vm), far(nic), far(disk), "Delete"))
	inAzure(t, estate, func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.added(vm, subnetB))
		az.load(body(far(vm), obj{"networkProfile": obj{"networkInterfaces": refList(far(nic))}}), vmBody(vm, nic, far(disk), "Delete"))
		_, err := az.apply(plan)
		assert.ErrorIs(t, err, deleter.ErrStalePlan)
		assert.True(t, az.Exists(far(disk)))
	})
}

func TestApplyDoesNotPurgeWhatThePlanShowsAsStaying(t *testing.T) {
	inAzure(t, []obj{body(vault, nil), lockBody(subscription, "CanNotDelete")}, func(t *testing.T, az *azure) {
		az.Purge = true
		plan := az.storedPlan(az.added(vault))
		az.Remove(lockOn(subscription))
		az.Purge = false
		az.run(az.added(vault), nil)
		require.NotEmpty(t, az.Remains())
		az.Purge = true
		got, err := az.apply(plan)
		assert.NotEmpty(t, az.Remains(), "%v %v", got, err)
	})
}

func TestApplyOfAnUnreadableOwnerTakesNoMoreAlong(t *testing.T) {
	inAzure(t, append(machine(), vmBody(vm, nic, disk, "Delete")), func(t *testing.T, az *azure) {
		az.Inject(unreadable(vm))
		plan := az.storedPlan(az.added(vm))
		report, err := az.Apply(t.Context(), az.client, plan)
		assert.True(t, az.Exists(disk), "%v removed=%v %v", report.Results[0].Outcome, report.Results[0].Removed, err)
	})
}
