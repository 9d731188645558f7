package tfstate

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	group   = "/subscriptions/s/resourceGroups/g"
	account = group + "/providers/Microsoft.Storage/storageAccounts/a"
	network = group + "/providers/Microsoft.Network/virtualNetworks/n"
	disk    = group + "/providers/Microsoft.Compute/disks/d"
	secret  = "7654321"
)

type object = map[string]any

// block returns a managed resource block, from an address such as "azurerm_subnet.a".
func block(address string, instances ...object) object {
	parts := strings.Split(address, ".")
	n := len(parts) - 2
	return object{"mode": "managed", "module": strings.Join(parts[:n], "."), "type": parts[n], "name": parts[n+1], "instances": instances}
}

func with(id any, dependencies ...string) object {
	return object{"attributes": object{"id": id, "password": secret}, "dependencies": dependencies}
}

func stateFile(blocks ...object) io.Reader {
	data, _ := json.Marshal(object{"version": 4, "resources": append([]object{}, blocks...)})
	return strings.NewReader(string(data))
}

func TestRead(t *testing.T) {
	data := block("azurerm_storage_account.theirs", with(account))
	data["mode"] = "data"
	tainted, deposed, rule := with(disk+"1", "azurerm_resource_group.g"), with(disk+"2"), with(network)
	tainted["status"], deposed["deposed"], rule["index_key"], rule["deposed"] = "tainted", "00aa", "https", "00bb"
	azapi := func(id, typ string) object { return object{"attributes": object{"id": id, "type": typ}} }

	state, err := Read(stateFile(
		data,
		block("azurerm_resource_group.g", with(group)),
		block("azurerm_managed_disk.d", tainted, deposed),
		block("azurerm_managed_disk.imported_twice", with(strings.ToUpper(disk+"1"))),
		block("azurerm_storage_account_network_rules.r", with(account)),
		block("module.m[0].azurerm_lb_rule.r", rule),
		block("azurerm_management_lock.l", with(group+"/providers/Microsoft.Authorization/locks/l")),
		block("azurerm_of_the_future.f", with(network)),
		block("azurerm_virtual_network.failed", with(nil)),
		block("random_string.s", with(secret)),
		block("other_thing.o", with(object{"not": "a string"})),
		block("azapi_resource.n", azapi(network, "Microsoft.Network/virtualNetworks@2024-05-01")),
		block("azapi_resource.mismatch", azapi(account, "Microsoft.Network/virtualNetworks@2024-05-01")),
		block("azapi_resource.lock", azapi(group+"/providers/Microsoft.Authorization/locks/l", "Microsoft.Authorization/locks@2020-05-01")),
		block("azapi_resource.subscription", azapi("/subscriptions/s", "Microsoft.Resources/subscriptions@2020-05-01")),
		block("azapi_update_resource.u", azapi(account, "Microsoft.Storage/storageAccounts@2023-01-01")),
	))
	require.NoError(t, err)
	assert.Equal(t, []deleter.Resource{
		{ID: group}, {ID: disk + "1", Uses: []string{group}}, {ID: disk + "2"}, {ID: network, APIVersion: "2024-05-01"},
	}, state.Resources)
	assert.Equal(t, []Skipped{
		{"azurerm_storage_account_network_rules.r", whyNotAnOwner},
		{`module.m[0].azurerm_lb_rule.r["https"] (deposed 00bb)`, whyNotAnOwner},
		{"azurerm_management_lock.l", refusals[0].why},
		{"azurerm_of_the_future.f", whyNotAnOwner},
		{"azurerm_virtual_network.failed", whyUnexpectedID},
		{"random_string.s", whyOtherProvider},
		{"other_thing.o", whyOtherProvider},
		{"azapi_resource.mismatch", whyUnexpectedID},
		{"azapi_resource.lock", refusals[0].why},
		{"azapi_resource.subscription", whyUnexpectedID},
		{"azapi_update_resource.u", whyOtherAzapi},
	}, state.Skipped)
	assert.Equal(t, []string{account}, state.DataSources, "a skipped setting does not own the account")
}

func TestShownModules(t *testing.T) {
	shown := func(mode, typ, id string, dependsOn ...string) object {
		return object{"address": typ + ".x", "mode": mode, "type": typ, "name": "x", "values": object{"id": id}, "depends_on": dependsOn}
	}
	data, err := json.Marshal(object{"format_version": "1.0", "values": object{"root_module": object{
		"resources": []object{shown("managed", "azurerm_managed_disk", disk, "module.a.module.b.azurerm_virtual_network.x")},
		"child_modules": []object{{"address": "module.a", "child_modules": []object{{
			"address":   `module.a.module.b["k"]`,
			"resources": []object{shown("managed", "azurerm_virtual_network", network), shown("data", "azurerm_resource_group", group)},
		}}}},
	}}})
	require.NoError(t, err)
	state, err := Read(strings.NewReader(string(data)))
	require.NoError(t, err)
	assert.Equal(t, &State{Resources: []deleter.Resource{{ID: disk, Uses: []string{network}}, {ID: network}}, DataSources: []string{group}}, state)
}

func TestModuleInstancesDoNotWaitForEachOther(t *testing.T) {
	const inModule = "module.m.azurerm_virtual_network.n"
	state, err := Read(stateFile(
		block(`module.m["a]"].azurerm_virtual_network.n`, with(network+"a")),
		block(`module.m["b"].azurerm_virtual_network.n`, with(network+"b")),
		block(`module.m["b"].azurerm_managed_disk.d`, with(disk, inModule)),
		block("azurerm_storage_account.a", with(account, inModule, inModule)),
	))
	require.NoError(t, err)
	assert.Equal(t, []string{network + "b"}, state.Resources[2].Uses)
	assert.Equal(t, []string{network + "a", network + "b"}, state.Resources[3].Uses)
}

func TestTheDeleterAcceptsAnyDependencies(t *testing.T) {
	addresses := []string{"azurerm_resource_group.g", "azurerm_virtual_network.n", "azurerm_subnet.s", "azurerm_managed_disk.d", "azurerm_resource_group.h"}
	ids := []string{group, network, network + "/subnets/s", disk, group + "h"}

	rapid.Check(t, func(rt *rapid.T) {
		var blocks []object
		for i, address := range addresses {
			blocks = append(blocks, block(address, with(ids[i], rapid.SliceOfN(rapid.SampledFrom(addresses), 0, 4).Draw(rt, address)...)))
		}
		state, err := Read(stateFile(blocks...))
		require.NoError(rt, err)
		rapid.SyncTest(rt, func(rt *rapid.T) {
			server, err := armtest.NewServer(nil)
			require.NoError(rt, err)
			defer server.Close()
			client, err := deleter.NewClient(server.Credential(), &deleter.ClientOptions{ClientOptions: *server.ClientOptions()})
			require.NoError(rt, err)
			graph := deleter.NewGraph(client)
			require.NoError(rt, graph.Add(state.Resources...))
			_, err = new(deleter.Deleter).Plan(rt.Context(), graph)
			require.NoError(rt, err)
		})
	})
}

func TestEmptyStates(t *testing.T) {
	for _, text := range []string{`{"version": 4, "resources": []}`, `{"format_version": "1.0"}`} {
		state, err := Read(strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, new(State), state)
	}
}

func TestWhatIsNoState(t *testing.T) {
	for text, want := range map[string]string{
		``:                                  "line 1: not valid JSON",
		"{\n\"password\": " + secret + "x}": "line 2: not valid JSON",
		`{"version": ` + secret + `.5}`:     `no JSON number at "version"`,
		`[]`:                                "no JSON array",
		`null`:                              "neither",
		`{"format_version": "1.0", "valid": true}`: "neither",
		`{"version": 4}`:                                                "neither",
		`{"version": 3, "modules": []}`:                                 "format 3",
		`{"version": 5, "resources": []}`:                               "reads only format 4",
		`{"version": 3, "backend": {}, "modules": [{"resources": {}}]}`: "a backend's settings",
		`{"encryption_version": "v0"}`:                                  "encrypted",
		`{"format_version": "2.0"}`:                                     "newer than 1",
		`{"planned_values": {}}`:                                        "a Terraform plan",
		strings.Repeat("{},", maxValues+1):                              "limit of 2000000 values",
		strings.Repeat(" ", maxBytes) + "{}":                            "limit of 128 MiB",
	} {
		_, err := Read(strings.NewReader(text))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), secret)
	}
	_, err := Read(nil)
	assert.ErrorContains(t, err, "nil")
}

func TestOldFormatsNameTheCure(t *testing.T) {
	const modules = `"modules": [{"path": ["root"], "resources": {"azurerm_resource_group.g": {"primary": {"id": "` + group + `"}}}}]`
	for version := 1; version <= 3; version++ {
		for _, rest := range []string{modules, modules + `, "backend": {"type": "azurerm"}`, `"resources": {"a.b": {}}`, `"modules": {}`} {
			_, err := Read(strings.NewReader(fmt.Sprintf(`{%s, "version": %d}`, rest, version)))
			assert.ErrorContains(t, err, fmt.Sprintf("has format %d", version), rest)
			assert.ErrorContains(t, err, `as terraform.tfstate, run "terraform state pull" there`, rest)
		}
	}
}

// Terraform 1.11.4 prints this shape for "terraform state pull" on a state of format 1, 2 or 3.
func TestAnUpgradedStateHasFlatAttributes(t *testing.T) {
	flat := func(id string) object { return object{"attributes_flat": object{"id": id, "tags.%": "0"}} }
	data := block("azurerm_managed_disk.d", flat(disk))
	data["mode"] = "data"
	state, err := Read(stateFile(block("azurerm_virtual_network.n", flat(network)), data))
	require.NoError(t, err)
	assert.Equal(t, &State{Resources: []deleter.Resource{{ID: network}}, DataSources: []string{disk}}, state)
}

// counted returns a block of 1,500 instances.
func counted(address, id string, dependencies ...string) object {
	var instances []object
	for i := range 1500 {
		instances = append(instances, with(fmt.Sprint(id, i), dependencies...))
	}
	return block(address, instances...)
}

func TestInstancesShareTheirUses(t *testing.T) {
	state, err := Read(stateFile(counted("azurerm_virtual_network.n", network), counted("azurerm_managed_disk.d", disk, "azurerm_virtual_network.n")))
	require.NoError(t, err)
	first, last := state.Resources[1500].Uses, state.Resources[2999].Uses
	require.Len(t, first, 1500)
	assert.Equal(t, network+"1499", first[1499])
	assert.Same(t, &first[0], &last[0])
	assert.Equal(t, len(first), cap(first), "to append to one must not change another")
}

func TestTooManyDependencies(t *testing.T) {
	var unequal []object
	for i := range 1500 {
		unequal = append(unequal, with(fmt.Sprint(disk, i), "azurerm_virtual_network.n", fmt.Sprint("random_id.r", i)))
	}
	for name, blocks := range map[string][]object{
		"on a cycle": {
			counted("azurerm_virtual_network.n", network, "azurerm_managed_disk.d"), counted("azurerm_managed_disk.d", disk, "azurerm_virtual_network.n"),
		},
		"in lists that differ": {counted("azurerm_virtual_network.n", network), block("azurerm_managed_disk.d", unequal...)},
	} {
		_, err := Read(stateFile(blocks...))
		assert.ErrorContains(t, err, "limit of 2000000 dependencies", name)
	}
}

func TestAnUnknownModeIsNotIgnored(t *testing.T) {
	_, err := Read(strings.NewReader(`{"version": 4, "resources": [{"mode": "Managed", "type": "a", "name": "b", "instances": [{}]}]}`))
	assert.ErrorContains(t, err, `the mode of "a.b"`)
}
