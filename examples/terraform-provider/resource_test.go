package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
)

const addressID = groupID + "/providers/Microsoft.Network/publicIPAddresses/address"

func publicIP(id, stage string, more ...string) string {
	return block("address", id, "2024-05-01", fmt.Sprintf(`{ location = "westeurope", tags = { stage = %q } }`, stage), more...)
}

func plansAddress(action plancheck.ResourceActionType) resource.ConfigPlanChecks {
	return resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectResourceAction("disarm_resource.address", action)}}
}

func tainted(name string) resource.TestCheckFunc {
	return func(state *terraform.State) error {
		if r := state.RootModule().Resources["disarm_resource."+name]; r == nil || !r.Primary.Tainted {
			return fmt.Errorf("%s is not in the state as tainted", name)
		}
		return nil
	}
}

// A scale set whose create failed exists, and holds its subnet. Left out of the state, it would block the destroy.
func TestFailedCreateIsTaintedAndDestroyed(t *testing.T) {
	f := newFake(t)
	f.test(
		resource.TestStep{
			PreConfig: f.inject(armtest.Fault{Kind: armtest.FailOperation, Method: http.MethodPut, ID: scaleSetID,
				Code: "VMExtensionProvisioningError", Message: "VM has reported a failure when processing extension 'setup'."}),
			Config: scaleSet, ExpectError: says("Cannot create", "VMExtensionProvisioningError"),
		},
		resource.TestStep{
			PreConfig:    func() { require.True(t, f.Exists(scaleSetID)) },
			RefreshState: true, ExpectNonEmptyPlan: true, Check: tainted("workers"),
		},
		resource.TestStep{Config: scaleSet, Destroy: true},
	)
	assert.False(t, f.Exists(groupID))
	assert.Equal(t, []string{""}, f.answers(http.MethodDelete, scaleSetID))
	assert.Equal(t, []string{""}, f.answers(http.MethodDelete, subnetID), "the subnet was never refused")
}

// A cache takes ten minutes to create, and ARM goes on when Terraform has given up.
func TestCreateThatTimesOutIsTainted(t *testing.T) {
	f := newFake(t)
	config := group + block("cache", "${disarm_resource.group.id}/providers/Microsoft.Cache/redis/cache", "2024-11-01",
		`{ location = "westeurope" }`, `timeouts { create = "3s" }`)
	f.test(
		resource.TestStep{Config: config, ExpectError: says("Cannot create", "deadline exceeded")},
		resource.TestStep{RefreshState: true, ExpectNonEmptyPlan: true, Check: tainted("cache")},
		resource.TestStep{Config: config, Destroy: true},
	)
	assert.False(t, f.Exists(groupID))
}

func TestRefusedCreateIsNotInState(t *testing.T) {
	f := newFake(t)
	f.load(`{"id": %q}`, groupID)()
	f.test(resource.TestStep{
		PreConfig: f.inject(armtest.Fault{Method: http.MethodPut, Status: http.StatusForbidden, Code: "RequestDisallowedByPolicy"}),
		Config:    publicIP(addressID, "test"), ExpectError: says("Cannot create", "RequestDisallowedByPolicy"),
	})
	assert.Len(t, f.answers(http.MethodPut, addressID), 1)
	assert.Empty(t, f.answers(http.MethodDelete, addressID), "the closing destroy, which does not refresh, had nothing to delete")
}

// The security group's body has no rules, since they are blocks of their own. A PUT of that body would delete them.
func TestUpdateKeepsWhatThePlanDoesNotShow(t *testing.T) {
	f := newFake(t)
	const body = `{ location = "westeurope", tags = { stage = %q } }`
	rules := groupID + "/providers/Microsoft.Network/networkSecurityGroups/rules"
	config := func(stage string) string {
		return group + block("rules", "${disarm_resource.group.id}/providers/Microsoft.Network/networkSecurityGroups/rules", "2024-05-01", fmt.Sprintf(body, stage)) +
			block("rule", "${disarm_resource.rules.id}/securityRules/ssh", "2024-05-01", `{ properties = { priority = 100 } }`)
	}
	f.test(
		resource.TestStep{Config: config("test")},
		resource.TestStep{Config: config("live"), Check: func(*terraform.State) error {
			assert.Contains(t, string(f.Body(rules)), "live")
			assert.True(t, f.Exists(rules+"/securityRules/ssh"))
			return nil
		}},
	)
}

func TestDestroyLeavesWhatIsNotManaged(t *testing.T) {
	f := newFake(t)
	config := block("group", groupID, "2021-04-01", `{ location = "westeurope" }`, `timeouts { delete = "5s" }`)
	f.test(
		resource.TestStep{Config: config},
		resource.TestStep{PreConfig: f.load(`{"id": %q}`, addressID), Config: config, Destroy: true, ExpectError: says("Cannot delete", "the group holds")},
		resource.TestStep{
			PreConfig: func() {
				require.Empty(t, f.answers(http.MethodDelete, groupID))
				f.remove(groupID)
			},
			Config: config, Destroy: true,
		},
	)
}

func TestUpdateAndDrift(t *testing.T) {
	f := newFake(t)
	f.load(`{"id": %q}`, groupID)()
	writes := func(want int) resource.TestCheckFunc {
		return func(*terraform.State) error {
			assert.Len(t, f.answers(http.MethodPut, addressID), want)
			return nil
		}
	}
	update, live := plansAddress(plancheck.ResourceActionUpdate), publicIP(addressID, "live")
	f.test(
		resource.TestStep{Config: publicIP(addressID, "test")},
		resource.TestStep{Config: live, ConfigPlanChecks: update, Check: resource.ComposeTestCheckFunc(writes(2),
			resource.TestMatchResourceAttr("disarm_resource.address", "output", says(`"stage":"live"`)))},
		resource.TestStep{
			PreConfig: f.load(`{"id": %q, "location": "westeurope"}`, addressID), // somebody removed the tag
			Config:    live, ConfigPlanChecks: update, Check: writes(3),
		},
		resource.TestStep{PreConfig: func() { f.remove(addressID) }, Config: live, ConfigPlanChecks: plansAddress(plancheck.ResourceActionCreate)},
		resource.TestStep{Config: publicIP(strings.ToUpper(addressID), "live", `timeouts { read = "1m" }`), ConfigPlanChecks: update, Check: writes(4)},
		resource.TestStep{Config: publicIP(addressID+" 2", "live"), ConfigPlanChecks: plansAddress(plancheck.ResourceActionReplace)},
	)
	assert.False(t, f.Exists(addressID))
}

func TestFailedUpdateIsWrittenAgain(t *testing.T) {
	f := newFake(t)
	f.load(`{"id": %q}`, groupID)()
	f.test(
		resource.TestStep{Config: publicIP(addressID, "test")},
		resource.TestStep{
			PreConfig: f.inject(armtest.Fault{Kind: armtest.FailOperation, Method: http.MethodPut, Count: 1, Code: "DnsRecordIsReserved"}),
			Config:    publicIP(addressID, "live"), ExpectError: says("Cannot update", "DnsRecordIsReserved"),
		},
		resource.TestStep{
			Config: publicIP(addressID, "live"), ConfigPlanChecks: plansAddress(plancheck.ResourceActionUpdate),
			Check: resource.TestMatchResourceAttr("disarm_resource.address", "output", says("Succeeded")),
		},
	)
}

func TestOnlyNotFoundLeavesTheState(t *testing.T) {
	f := newFake(t)
	f.test(
		resource.TestStep{Config: group},
		resource.TestStep{
			PreConfig: f.inject(armtest.Fault{Method: http.MethodGet, ID: groupID, Count: 1, Status: http.StatusNotFound, Code: "InvalidResourceType"}),
			Config:    group, ExpectError: says("Cannot read", "InvalidResourceType"),
		},
		resource.TestStep{Config: group, PlanOnly: true},
	)
}

func TestImport(t *testing.T) {
	f := newFake(t)
	f.load(`{"id": %q, "location": "westeurope", "tags": {"stage": "theirs"}}`, addressID)()
	config := publicIP(addressID, "ours")
	importing := func(id string) string {
		return config + fmt.Sprintf("import {\n to = disarm_resource.address\n id = %q\n}", id)
	}
	f.test(
		resource.TestStep{Config: config, ExpectError: says("exists already", addressID+"?api-version=2024-05-01")},
		resource.TestStep{Config: importing(addressID), ExpectError: says("give the id and an api-version")},
		resource.TestStep{Config: importing(addressID + "x?api-version=2024-05-01"), ExpectError: says("non-existent remote object")},
		resource.TestStep{
			PreConfig: func() { require.Empty(t, f.answers(http.MethodPut, addressID)) },
			Config:    importing(addressID + "?api-version=2024-05-01"), ConfigPlanChecks: plansAddress(plancheck.ResourceActionUpdate),
		},
		resource.TestStep{
			ResourceName: "disarm_resource.address", ImportState: true, ImportStateId: addressID + "?api-version=2024-05-01",
			ImportStateVerify: true, ImportStateVerifyIgnore: []string{"body"}, // an import has ARM's defaults too
		},
	)
}

func TestBadConfigurationSendsNothing(t *testing.T) {
	f := newFake(t)
	signingIn := func(settings string) string {
		return fmt.Sprintf("provider \"disarm\" {\n endpoint = %q\n %s\n}", f.URL(), settings) + group
	}
	f.test(
		resource.TestStep{Config: publicIP(groupID+"?/providers/Microsoft.Network/publicIPAddresses/a", "test"), ExpectError: says("Not a resource's id")},
		resource.TestStep{Config: publicIP(addressID+"/../..", "test"), ExpectError: says("Not a resource's id")},
		resource.TestStep{Config: publicIP(subscription, "test"), ExpectError: says("Not a resource's id")},
		resource.TestStep{Config: block("list", addressID, "2024-05-01", "[]"), ExpectError: says("Not a JSON object")},
		resource.TestStep{Config: signingIn(`client_id = "client"`), ExpectError: says("needs tenant_id, client_id and client_secret")},
		resource.TestStep{Config: signingIn(`client_id = uuid()`), ExpectError: says("Unknown provider setting")},
	)
	assert.Empty(t, f.Requests())
}
