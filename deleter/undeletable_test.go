package deleter_test

import (
	"fmt"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
)

// assertFails checks that a plan gives the reason for which both kinds of run then fail, with no write.
func (az *azure) assertFails(graph *deleter.Graph, id, reason string) {
	az.t.Helper()
	writes := az.writes()
	plan := az.storedPlan(graph)
	require.Len(az.t, plan.Steps, 1)
	step := plan.Steps[0]
	assert.Equal(az.t, deleter.Failed, step.Expect, "%s", plan)
	assert.False(az.t, step.Purges)
	assert.Contains(az.t, step.Why, reason)
	assert.Contains(az.t, plan.String(), "since "+step.Why)

	applied, _ := az.Apply(az.t.Context(), az.client, plan)
	ran, _ := az.DeleteInOrder(az.t.Context(), graph)
	for _, report := range []*deleter.Report{applied, ran} {
		assert.Equal(az.t, all(deleter.Failed, id), outcomesOf(report))
		assert.EqualError(az.t, report.Results[0].Err, step.Why)
	}
	assert.Equal(az.t, writes, az.writes())
}

func TestTheIDOfRemainsIsNeverDeleted(t *testing.T) {
	const at = subscription + "/providers/Microsoft.%s/locations/%s/%s/%s"
	for id, where := range map[string][3]string{
		vault:       {"KeyVault", "westeurope", "deletedVaults"},
		hsm:         {"KeyVault", "westus", "deletedManagedHSMs"},
		configStore: {"AppConfiguration", "westus", "deletedConfigurationStores"},
		apiService:  {"ApiManagement", "westus", "deletedservices"},
		openAI:      {"CognitiveServices", "westus", "resourceGroups/rg/deletedAccounts"},
	} {
		t.Run(path.Base(id), func(t *testing.T) {
			withServices(t, seeds{softDeleted[id]}, func(t *testing.T, az *azure) {
				remains := fmt.Sprintf(at, where[0], where[1], where[2], path.Base(id))
				reason := "remains of " + id + "; to purge them, give that resource's id, with Deleter.Purge"
				az.run(az.added(id), nil)
				az.assertFails(az.added(remains), remains, reason)
				az.Purge = true
				az.assertFails(az.discovered(remains), remains, reason)
				az.Inject(searchDown(0))
				az.assertFails(az.discovered(remains), remains, reason)
				az.ClearFaults()

				assert.True(t, az.run(az.added(id), all(deleter.Absent, id))[id].Purged)
				az.planAndRun(az.added(remains), all(deleter.Absent, remains))
			})
		})
	}
}

func TestAStepWithNoDELETESaysWhyItFails(t *testing.T) {
	const soa = zone + "/SOA/@"
	inAzure(t, []obj{body(zone, nil), part(soa, nil)}, func(_ *testing.T, az *azure) {
		az.assertFails(az.added(soa), soa, "it has no DELETE")
		az.load(lockBody(zone, "CanNotDelete"))
		az.assertFails(az.added(soa), soa, "it has no DELETE")
	})
}
