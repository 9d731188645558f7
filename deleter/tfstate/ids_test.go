package tfstate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDataSources(t *testing.T) {
	data := func(address string, instances ...object) object {
		b := block(address, instances...)
		b["mode"] = "data"
		return b
	}
	state, err := Read(stateFile(
		data("azurerm_resource_group.also_managed", with(strings.ToUpper(group))),
		data("azurerm_managed_disk.d", with(disk), with(disk+"%202"), with(disk+"%2F..")),
		data("module.m[0].azurerm_managed_disk.again", with(strings.ToUpper(disk)), with(disk+" 2")),
		data("module.m[0].azapi_resource.n", with(network)),
		data("azurerm_subscription.s", with("/subscriptions/s")),
		data("azurerm_key_vault_secret.s", with("https://v.vault.azure.net/secrets/s/"+secret)),
		data("azapi_resource_action.keys", with(account+"/listKeys")),
		data("other_thing.o", with(secret), with("/"+secret+"/"+secret), with(nil), with(object{"id": account})),
		block("azurerm_resource_group.g", with(group)),
	))
	require.NoError(t, err)
	assert.Equal(t, []string{disk, disk + " 2", network}, state.DataSources)
	assert.Empty(t, state.Skipped)
}

func TestEscapedIDs(t *testing.T) {
	const actionGroups = group + "/providers/microsoft.insights/actionGroups/"
	for stored, want := range map[string]string{
		"Smart%20Detection": "Smart Detection", "caf%C3%A9": "café", "a+b%20c": "a+b c", "a%2Eb": "a.b",
	} {
		ids, why := idsOf(t, "azurerm_monitor_action_group", actionGroups+stored)
		assert.Equal(t, []string{actionGroups + want}, ids, why)
	}
	for _, stored := range []string{
		"a%2Fb", "a%2fproviders%2fmicrosoft.insights%2factionGroups%2fb", "a%5Cb", "%2E%2E", "%2e", "a%3Fb",
		"a%2520b", "a%252Fb", "a%20", "a%00", "a%0A", "a%FF", "50%", "a%zz",
	} {
		ids, why := idsOf(t, "azurerm_monitor_action_group", actionGroups+stored)
		assert.Empty(t, ids, stored)
		assert.Equal(t, whyBadEscape, why, stored)
	}

	// An escaped pipe is part of a name, and does not divide the stored id.
	ids, why := idsOf(t, "azurerm_monitor_diagnostic_setting", actionGroups+"a%7Cb%20c|logs")
	assert.Equal(t, []string{actionGroups + "a|b c/providers/Microsoft.Insights/diagnosticSettings/logs"}, ids, why)
}
