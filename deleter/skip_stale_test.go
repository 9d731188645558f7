package deleter_test

import (
	"errors"
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
)

func instanceOf(id, guid string) obj { return body(id, obj{"resourceGuid": guid}) }

// applySkippingStale approves all that it may, and checks that Replan agrees and that no write goes to a stale scope.
func (az *azure) applySkippingStale(plan *deleter.Plan, stale ...string) *deleter.Report {
	az.t.Helper()
	az.SkipStale, az.AskUnplanned = true, true
	az.allow(everyKind...)
	again, err := az.Replan(az.t.Context(), az.client, plan)
	require.NoError(az.t, err)
	before, changesBefore := len(az.Requests()), len(az.Changes())
	report, err := az.Apply(az.t.Context(), az.client, plan)
	require.ErrorIs(az.t, err, deleter.ErrStalePlan)
	assert.Equal(az.t, again.Outcomes(func(deleter.Action) bool { return true }), outcomesOf(report))
	for _, scope := range stale {
		for _, r := range az.Requests()[before:] {
			assert.False(az.t, !r.Read && under(scope, r.Path), "%s %s", r.Method, r.Path)
		}
		for _, c := range az.Changes()[changesBefore:] {
			assert.False(az.t, under(scope, c.ID), "%s was %s", c.ID, c.Kind)
		}
	}
	return report
}

func TestSkipStaleLeavesEachStaleGroupAndGoesOn(t *testing.T) {
	estate := append(bareNetwork(), body(storage, nil, keepTag), instanceOf(inProd(address), "1"), body(inProd(routes), nil), body(elsewhere(routes), nil))
	keeping(t, estate, func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.discovered(group, prodGroup, otherGroup))
		az.load(part(vnet+"/subnets/new", nil), instanceOf(inProd(address), "2"))
		_, err := az.apply(plan)
		require.ErrorIs(t, err, deleter.ErrStalePlan)
		require.Empty(t, az.writes())

		changes := map[string]string{group: vnet + "/subnets/new would be removed", prodGroup: inProd(address) + " has been created again"}
		for _, r := range az.applySkippingStale(plan, group, prodGroup).Results {
			switch {
			case under(otherGroup, r.ID):
				assert.Equal(t, deleter.Deleted, r.Outcome, r.ID)
			case r.ID == storage, r.ID == group:
				assert.Equal(t, deleter.Kept, r.Outcome, r.ID)
			default:
				assert.Equal(t, deleter.Blocked, r.Outcome, r.ID)
				require.Len(t, r.BlockedBy, 1)
				assert.True(t, under(r.BlockedBy[0], r.ID), r.ID)
				require.Contains(t, changes, r.BlockedBy[0])
				assert.ErrorIs(t, r.Err, deleter.ErrStalePlan)
				assert.ErrorContains(t, r.Err, changes[r.BlockedBy[0]])
			}
		}
	})
}

// In each case the plan has a resource of the group, which is then created again, and the target in another group.
func TestSkipStaleSparesWhatTiesAStaleGroupToAnother(t *testing.T) {
	usingNSG := body(vnet, obj{"subnets": []obj{part(subnet, obj{"networkSecurityGroup": ref(inProd(nsg))})}})
	prodNetwork := body(inProd(vnet), obj{"subnets": []obj{part(inProd(subnet), nil)}})
	for name, c := range map[string]struct {
		estate  []obj
		inGraph []string
		target  string
		want    deleter.Outcome
	}{
		"what a planned resource needs": {[]obj{body(inProd(vault), nil), encryptedServer(sqlServer)}, []string{sqlServer}, inProd(vault), deleter.Skipped},
		"what its settings need": {
			[]obj{body(inProd(storage), nil), body(site, nil), part(site+"/config/appsettings", obj{"Storage": "AccountName=store"})},
			[]string{site}, inProd(storage), deleter.Skipped,
		},
		"a planned delete of a blocker": {[]obj{prodNetwork, nicBody(nic, inProd(subnet), nil)}, nil, inProd(vnet), deleter.Blocked},
		"a planned detach":              {[]obj{body(inProd(nsg), nil), usingNSG}, nil, inProd(nsg), deleter.Blocked},
		"a planned tidy":                {[]obj{body(inProd(storage), nil), alertBody(alert, inProd(storage))}, nil, inProd(storage), deleter.Deleted},
		"a disk that would go along": {
			[]obj{prodNetwork, nicBody(inProd(nic), inProd(subnet), nil), body(disk, nil), vmBody(inProd(vm), inProd(nic), disk, "Delete")},
			nil, inProd(vm), deleter.Blocked,
		},
	} {
		t.Run(name, func(t *testing.T) {
			inAzure(t, append(c.estate, instanceOf(address, "1")), func(t *testing.T, az *azure) {
				plan := az.storedPlan(az.discovered(append(c.inGraph, address, c.target)...))
				az.load(instanceOf(address, "2"))
				assert.Equal(t, c.want, resultFor(t, az.applySkippingStale(plan, group), c.target).Outcome)
				assert.Equal(t, c.want != deleter.Deleted, az.Exists(c.target))
			})
		})
	}
}

func TestSkipStaleKeepsWhatAResourceThatWasCreatedAgainNeeds(t *testing.T) {
	inAzure(t, []obj{body(inProd(vault), nil), body(routes, nil)}, func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.added(sqlServer, inProd(vault)))
		az.load(encryptedServer(sqlServer))
		report := az.applySkippingStale(plan, group)
		assert.Equal(t, outcomes{sqlServer: deleter.Blocked, inProd(vault): deleter.Skipped}, outcomesOf(report))
	})
}

func TestSkipStalePurgesNothingOfAStaleGroup(t *testing.T) {
	inAzure(t, []obj{body(vault, nil), instanceOf(address, "1")}, func(t *testing.T, az *azure) {
		az.run(az.added(vault), nil)
		az.Purge = true
		plan := az.storedPlan(az.added(vault, address))
		require.True(t, slices.ContainsFunc(plan.Steps, func(s deleter.Step) bool { return s.Purges }))
		az.load(instanceOf(address, "2"))
		assert.Equal(t, outcomes{vault: deleter.Absent, address: deleter.Blocked}, outcomesOf(az.applySkippingStale(plan, group)))
		assert.Equal(t, []string{vault}, az.Remains())
	})
}

func TestSkipStaleOutsideAnyGroup(t *testing.T) {
	const thing = subscription + "/providers/Contoso.Apps/apps/a"
	inAzure(t, []obj{instanceOf(thing, "1"), part(thing+"/parts/p", nil), instanceOf(thing+"2", "1"), body(routes, nil)}, func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.added(thing, thing+"/parts/p", thing+"2", routes))
		az.load(instanceOf(thing, "2"))
		for _, r := range az.applySkippingStale(plan, thing).Results {
			assert.Equal(t, under(thing, r.ID), errors.Is(r.Err, deleter.ErrStalePlan), path.Base(r.ID))
			assert.Equal(t, under(thing, r.ID), slices.Equal(r.BlockedBy, []string{thing}), path.Base(r.ID))
			assert.Equal(t, under(thing, r.ID), az.Exists(r.ID), path.Base(r.ID))
		}
	})
}

func TestTheResultOfReplanTidiesNothingInAStaleGroup(t *testing.T) {
	inAzure(t, []obj{body(inProd(storage), nil), alertBody(alert, inProd(storage)), instanceOf(address, "1")}, func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.discovered(address, inProd(storage)))
		plan.Kept = []string{elsewhere(alert)}
		az.load(instanceOf(address, "2"))
		az.SkipStale = true
		az.allow(deleter.ActionTidy)
		again, err := az.Replan(t.Context(), az.client, plan)
		require.NoError(t, err)
		assert.Equal(t, plan.Kept, again.Kept)
		_, err = az.Apply(t.Context(), az.client, again)
		require.Error(t, err)
		assert.False(t, az.Exists(inProd(storage)))
		assert.True(t, az.Exists(alert))
	})
}
