package relation_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/refs"
)

const (
	group     = "/subscriptions/s/resourceGroups/g"
	providers = group + "/providers/Microsoft."
	cluster   = providers + "ContainerService/managedClusters/cluster"
	disk      = providers + "Compute/disks/disk"
	vm        = providers + "Compute/virtualMachines/vm"
	vault     = providers + "KeyVault/vaults/vault"
	identity  = providers + "ManagedIdentity/userAssignedIdentities/identity"
	nic       = providers + "Network/networkInterfaces/nic"
	endpoint  = providers + "Network/privateEndpoints/endpoint"
	ip        = providers + "Network/publicIPAddresses/ip"
	vnet      = providers + "Network/virtualNetworks/vnet"
	subnet    = vnet + "/subnets/subnet"
	account   = providers + "Storage/storageAccounts/account"
	widget    = providers + "Example/widgets/widget" // a type that the catalog does not know

	nodeGroup = "/subscriptions/s/resourceGroups/nodes"
	pool      = nodeGroup + "/providers/Microsoft.Compute/virtualMachineScaleSets/pool"

	forbidden = "forbidden" // in place of a body: the read failed
)

// bodies holds the JSON of each resource, by id.
type bodies map[string]string

func properties(format string, args ...any) string {
	return `{"properties": {` + fmt.Sprintf(format, args...) + `}}`
}

func machineWithDisk(deleteOption string) string {
	return properties(`"storageProfile": {"dataDisks": [{"deleteOption": %q, "managedDisk": {"id": %q}}]}`, deleteOption, disk)
}

func parse(t *testing.T, id string) armid.ID {
	t.Helper()
	parsed, err := armid.Parse(id)
	require.NoError(t, err)
	return parsed
}

// index returns the index of the bodies, and its node for the one resource that is to be deleted.
func (b bodies) index(t *testing.T, toDelete string, uses ...string) (*relation.Index, *relation.Node) {
	t.Helper()
	graph := target.NewSet([]target.Target{{Name: toDelete, ID: parse(t, toDelete), Origin: target.Given, Uses: uses}})
	s := snapshot.New(graph.All())
	for _, id := range slices.Sorted(maps.Keys(b)) {
		reading := snapshot.Reading{Err: errors.New(forbidden)}
		if b[id] != forbidden {
			var body map[string]any
			require.NoError(t, json.Unmarshal([]byte(b[id]), &body))
			reading = snapshot.Reading{Presence: snapshot.Present, Facts: refs.Read(parse(t, id), body)}
		}
		s.SetReading(parse(t, id), reading)
	}
	ix := relation.NewIndex(s, graph, nil)
	return ix, ix.Node(armid.Key(toDelete))
}

func TestEachSpellingOfAUseBecomesAnEdgeFromTheUser(t *testing.T) {
	const guid = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
	for name, c := range map[string]struct {
		bodies     bodies
		declared   []string
		user, used string
		evidence   relation.Evidence
	}{
		"an id": {
			bodies: bodies{vm: machineWithDisk("Detach")},
			user:   vm, used: disk, evidence: relation.IDInUser,
		},
		"an id in upper case": {
			bodies: bodies{widget: properties(`"store": %q`, strings.ToUpper(account)), account: `{}`},
			user:   widget, used: account, evidence: relation.IDInUser,
		},
		"an id as a key": {
			bodies: bodies{vm: `{"identity": {"userAssignedIdentities": {"` + identity + `": {}}}}`},
			user:   vm, used: identity, evidence: relation.IDInUser,
		},
		"a back reference": {
			bodies: bodies{disk: `{"managedBy": "` + vm + `"}`},
			user:   vm, used: disk, evidence: relation.IDInUsed,
		},
		"a back reference to a part of the user": {
			bodies: bodies{subnet: properties(`"ipConfigurations": [{"id": %q}]`, nic+"/ipConfigurations/a")},
			user:   nic, used: subnet, evidence: relation.IDInUsed,
		},
		"a URL": {
			bodies: bodies{account: properties(`"encryption": {"keyvaultproperties": {"keyvaulturi": "https://vault.vault.azure.net/"}}`), vault: `{}`},
			user:   account, used: vault, evidence: relation.ByName,
		},
		"a URL in another cloud, of a resource that cannot be read": {
			bodies: bodies{widget: properties(`"key": "https://VAULT.vault.azure.cn/keys/k/1"`), vault: forbidden},
			user:   widget, used: vault, evidence: relation.ByName,
		},
		"a connection string": {
			bodies: bodies{widget: properties(`"connection": "DefaultEndpointsProtocol=https;AccountName=account"`), account: `{}`},
			user:   widget, used: account, evidence: relation.ByName,
		},
		"a GUID": {
			bodies: bodies{widget: properties(`"runAs": %q`, guid), identity: properties(`"clientId": %q`, guid)},
			user:   widget, used: identity, evidence: relation.ByName,
		},
		"the caller's Uses": {
			declared: []string{vault},
			user:     widget, used: vault, evidence: relation.Declared,
		},
	} {
		t.Run(name, func(t *testing.T) {
			ix, user := c.bodies.index(t, c.user, c.declared...)
			used := ix.Node(armid.Key(c.used))
			require.Len(t, user.Uses, 1)
			assert.Same(t, used, user.Uses[0].Node)
			assert.Equal(t, c.evidence, user.Uses[0].Evidence)
			require.Len(t, used.Users, 1)
			assert.Same(t, user, used.Users[0].Node)
			assert.Empty(t, used.Uses)
		})
	}
}

func TestWhatIsNoUse(t *testing.T) {
	for name, c := range map[string]struct {
		holder string
		bodies bodies
	}{
		"a host that only starts like a vault's": {widget, bodies{widget: properties(`"key": "https://vault2.vault.azure.net/"`), vault: `{}`}},
		"another service's host of that name":    {widget, bodies{widget: properties(`"url": "https://vault.blob.core.windows.net/"`), vault: `{}`}},
		"the resource's own host":                {vault, bodies{vault: properties(`"vaultUri": "https://vault.vault.azure.net/"`)}},
		"a pairing":                              {widget, bodies{widget: properties(`"partnerNamespace": %q`, account)}},
	} {
		t.Run(name, func(t *testing.T) {
			_, holder := c.bodies.index(t, c.holder)
			assert.Empty(t, holder.Uses)
		})
	}
}

func TestWhatADeleteTakesAlong(t *testing.T) {
	for name, c := range map[string]struct {
		deleted string
		bodies  bodies
		want    []string
	}{
		"a child in the body": {
			deleted: vnet, bodies: bodies{vnet: properties(`"subnets": [{"id": %q, "name": "subnet", "properties": {}}]`, subnet)},
			want: []string{subnet},
		},
		"not the parent":                   {deleted: subnet, bodies: bodies{vnet: `{}`, subnet: `{}`}},
		"a group's contents":               {deleted: group, bodies: bodies{disk: `{}`, pool: `{}`}, want: []string{disk}},
		"a disk with deleteOption Delete":  {deleted: vm, bodies: bodies{vm: machineWithDisk("Delete")}, want: []string{disk}},
		"a deleteOption in lower case":     {deleted: vm, bodies: bodies{vm: machineWithDisk("delete")}, want: []string{disk}},
		"no disk with deleteOption Detach": {deleted: vm, bodies: bodies{vm: machineWithDisk("Detach"), disk: `{"managedBy": "` + vm + `"}`}},
		"not the machine that owns a disk": {deleted: disk, bodies: bodies{vm: machineWithDisk("Delete")}},
		"a NIC that names its endpoint":    {deleted: endpoint, bodies: bodies{nic: properties(`"privateEndpoint": {"id": %q}`, endpoint)}, want: []string{nic}},
		"nothing, if it cannot be read":    {deleted: vm, bodies: bodies{vm: forbidden}},
		"an owned one that cannot be read": {deleted: vm, bodies: bodies{vm: machineWithDisk("Delete"), disk: forbidden}, want: []string{disk}},
		"a chain of deleteOptions": {
			deleted: vm,
			bodies: bodies{
				vm:  properties(`"networkProfile": {"networkInterfaces": [{"id": %q, "properties": {"deleteOption": "Delete"}}]}`, nic),
				nic: properties(`"ipConfigurations": [{"properties": {"publicIPAddress": {"id": %q, "properties": {"deleteOption": "Delete"}}}}]`, ip),
			},
			want: []string{nic, ip},
		},
		"a node group that the cluster names": {
			deleted: cluster, bodies: bodies{cluster: properties(`"nodeResourceGroup": "nodes"`), pool: `{}`},
			want: []string{nodeGroup, pool},
		},
		"a node group that names the cluster": {
			deleted: cluster, bodies: bodies{nodeGroup: `{"managedBy": "` + cluster + `"}`, pool: `{}`},
			want: []string{nodeGroup, pool},
		},
		"two that manage each other": {
			deleted: widget, bodies: bodies{widget: `{"managedBy": "` + account + `"}`, account: `{"managedBy": "` + widget + `"}`},
			want: []string{account},
		},
	} {
		t.Run(name, func(t *testing.T) {
			ix, deleted := c.bodies.index(t, c.deleted)
			steps := deleted.RemovedWith(func(relation.Cascade) bool { return true })
			var reached, marked []string
			for _, step := range steps {
				reached = append(reached, step.To.Name)
			}
			for _, n := range ix.Nodes() {
				if n.Removed && n != deleted {
					marked = append(marked, n.Name)
				}
			}
			assert.ElementsMatch(t, c.want, reached)
			assert.ElementsMatch(t, c.want, marked, "Removed must agree with RemovedWith")
		})
	}
}

func TestOnlyADeleteOptionCanBeSwitchedOff(t *testing.T) {
	ix, _ := bodies{vm: machineWithDisk("Delete"), endpoint: properties(`"networkInterfaces": [{"id": %q}]`, nic)}.index(t, group)
	for owned, want := range map[string]bool{disk: true, nic: false} {
		owners := ix.Node(armid.Key(owned)).Owners()
		require.Len(t, owners, 1, owned)
		assert.Equal(t, want, owners[0].ByOption, owned)
	}
}

func TestWhatIsOwnedMustBeReadToo(t *testing.T) {
	ix, _ := bodies{cluster: properties(`"nodeResourceGroup": "nodes"`)}.index(t, cluster)
	assert.Contains(t, ix.Unread(false), snapshot.Request{ID: parse(t, nodeGroup), Depth: snapshot.WithChildren})
}
