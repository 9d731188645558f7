package order

import (
	"fmt"
	"testing"

	"github.com/disarm/disarm/internal/schedule"
)

var (
	clusterWithNodes = resource{id: cluster, properties: `"nodeResourceGroup": "nodes"`}
	nicInSubnet      = holds(nic, "subnet", subnet)
)

func machineWithDisk(deleteOption string) resource {
	const format = `"storageProfile": {"osDisk": {"deleteOption": %q, "managedDisk": {"id": %q}}}`
	return resource{id: vm, properties: fmt.Sprintf(format, deleteOption, disk)}
}

func TestLeaveChildrenToParents(t *testing.T) {
	runCases(t, []pass{leaveChildrenToParents}, deletedWith, map[string]testCase{
		"a child that nobody named": {[]resource{{id: widget}, {id: part, found: true}}, []string{"part → widget"}},
		"a grandchild goes with the top": {
			[]resource{{id: widget}, {id: part, found: true}, {id: part + "/bits/bit", found: true}},
			[]string{"part → widget", "bit → widget"},
		},
		"not a child that the caller named":  {graph: []resource{{id: widget}, {id: part}}},
		"not a child that blocks its parent": {graph: []resource{{id: zone}, {id: link, found: true}}},
		"nothing is left to a group":         {graph: []resource{{id: group}, {id: part, found: true}}},
	})
}

func TestFindOwners(t *testing.T) {
	runCases(t, []pass{findOwners}, pointers(func(n *Node) *Node { return n.Owner }), map[string]testCase{
		"deleteOption Delete": {[]resource{machineWithDisk("Delete"), {id: disk}}, []string{"disk → vm"}},
		"deleteOption Detach": {graph: []resource{machineWithDisk("Detach"), {id: disk}}},
		"a node group and its contents": {
			[]resource{clusterWithNodes, {id: nodeGroup}, {id: pool}},
			[]string{"nodes → cluster", "pool → cluster"},
		},
		"to own a disk is not to own its group": {graph: []resource{
			{id: nodeGroup + "/providers/Microsoft.Compute/virtualMachines/vm", properties: machineWithDisk("Delete").properties},
			{id: group},
		}},
	})
}

func TestContainment(t *testing.T) {
	runCases(t, []pass{leaveChildrenToParents, containment}, allEdges, map[string]testCase{
		"each before what it is in":         {[]resource{{id: group}, {id: widget}, {id: part}}, []string{"part → widget", "widget → group"}},
		"past a parent outside the graph":   {[]resource{{id: group}, {id: part}}, []string{"part → group"}},
		"not a child left to its parent":    {graph: []resource{{id: widget}, {id: part, found: true}}},
		"not a name that only starts alike": {graph: []resource{{id: widget}, {id: widget + "2"}}},
	})
}

func TestDeclaredUses(t *testing.T) {
	runCases(t, []pass{leaveChildrenToParents, declaredUses}, allEdges, map[string]testCase{
		"the user first":                {[]resource{{id: widget, uses: []string{vault}}, {id: vault}}, []string{"widget → vault"}},
		"a child stands for its parent": {[]resource{{id: nic, uses: []string{subnet}}, {id: vnet}}, []string{"nic → vnet"}},
		"one outside the graph":         {graph: []resource{{id: widget, uses: []string{vault}}}},
		"a resource's own part":         {graph: []resource{{id: widget, uses: []string{part}}, {id: part, found: true}}},
	})
}

func TestReferences(t *testing.T) {
	runCases(t, []pass{leaveChildrenToParents, findOwners, references}, allEdges, map[string]testCase{
		"an id":            {[]resource{holds(nic, "networkSecurityGroup", nsg), {id: nsg}}, []string{"nic → nsg"}},
		"a back reference": {[]resource{holds(nic, "virtualMachine", vm), {id: vm}}, []string{"vm → nic"}},
		"a host name": {
			[]resource{{id: widget, properties: `"key": "https://vault.vault.azure.net/keys/k"`}, {id: vault}},
			[]string{"widget → vault"},
		},
		"a child's use is its parent's": {
			[]resource{{id: vnet}, {id: subnet, found: true, properties: `"networkSecurityGroup": {"id": "` + nsg + `"}`}, {id: nsg}},
			[]string{"vnet → nsg"},
		},
		"an owner first, even if what it owns uses it": {
			[]resource{clusterWithNodes, {id: nodeGroup}, holds(pool, "cluster", cluster)},
			[]string{"cluster → nodes", "cluster → pool"},
		},
		"not a child's id of its own parent": {graph: []resource{{id: widget}, holds(part, "widget", widget)}},
	})
}

func TestOwnerCascades(t *testing.T) {
	runCases(t, []pass{findOwners, references, ownerCascades}, allEdges, map[string]testCase{
		"a user of an owned disk goes before the machine": {
			[]resource{machineWithDisk("Delete"), {id: disk}, holds(widget, "disk", disk)},
			[]string{"vm → disk", "widget → disk", "widget → vm"},
		},
		"but not if the disk is only attached": {
			[]resource{machineWithDisk("Detach"), {id: disk}, holds(widget, "disk", disk)},
			[]string{"vm → disk", "widget → disk"},
		},
	})
}

func TestBreakCycles(t *testing.T) {
	runCases(t, []pass{containment, declaredUses, references, breakCycles}, allEdges, map[string]testCase{
		"a found use gives way to a declared one": {
			[]resource{holds(nic, "networkSecurityGroup", nsg), {id: nsg, uses: []string{nic}}},
			[]string{"nsg → nic"},
		},
		"a guess gives way to a known reference": {
			[]resource{holds(nic, "networkSecurityGroup", nsg), holds(nsg, "unknownMember", nic)},
			[]string{"nic → nsg"},
		},
		"an origin gives way to a guess": {
			[]resource{holds(widget, "creationData", gadget), holds(gadget, "unknownMember", widget)},
			[]string{"gadget → widget"},
		},
		"a weak edge stays if it is on no cycle": {[]resource{holds(widget, "creationData", gadget), {id: gadget}}, []string{"widget → gadget"}},
	})
}

func TestFoldChildren(t *testing.T) {
	runCases(t, passes, deletedWith, map[string]testCase{
		"a named subnet goes with its network":           {[]resource{{id: vnet}, {id: subnet}}, []string{"subnet → vnet"}},
		"a blocking child waits until its parent is due": {[]resource{{id: zone}, {id: link, found: true}}, []string{"link → zone"}},
		"not if the network stays":                       {graph: []resource{{id: vnet, stays: true}, {id: subnet}}},
		"not if the child has its own Delete":            {graph: []resource{{id: vnet}, {id: subnet, ownDelete: true}}},
		"not if the parent has its own Delete":           {graph: []resource{{id: vnet, ownDelete: true}, {id: subnet}}},
		"not a named child of an unknown type":           {graph: []resource{{id: widget}, {id: part}}},
		"not if another resource must go in between": {graph: []resource{
			{id: vnet}, {id: subnet, uses: []string{widget}}, {id: widget, uses: []string{vnet}},
		}},
	})
	runCases(t, passes, allEdges, map[string]testCase{
		"the child's users go before the parent": {
			[]resource{nicInSubnet, {id: vnet}, {id: subnet}},
			[]string{"nic → subnet", "nic → vnet", "vnet → subnet"},
		},
	})
}

func TestMarkEarlyStart(t *testing.T) {
	const endpoint = providers + "Network/privateEndpoints/endpoint"
	runCases(t, passes, edgesWhere(func(e schedule.Edge) bool { return e.Early }), map[string]testCase{
		"ARM would refuse the network":   {[]resource{nicInSubnet, {id: vnet}}, []string{"nic → vnet"}},
		"a group":                        {[]resource{{id: widget}, {id: group}}, []string{"widget → group"}},
		"ARM would not refuse the vault": {graph: []resource{holds(widget, "vault", vault), {id: vault}}},
		"an endpoint only connects":      {[]resource{holds(endpoint, "service", vault), {id: vault}}, []string{"endpoint → vault"}},
		"but a declared order is kept":   {graph: []resource{{id: endpoint, uses: []string{vault}}, {id: vault}}},
		"not after a caller's Delete":    {graph: []resource{{id: widget, ownDelete: true}, {id: group}}},
		"not after what must be purged":  {graph: []resource{{id: providers + "CognitiveServices/accounts/ai"}, {id: group}}},
		"not a caller's Delete":          {graph: []resource{nicInSubnet, {id: vnet, ownDelete: true}}},
	})
}

// These two are the worked examples of CONTRIBUTING.md.

func TestAVolumeGoesBeforeItsPoolAndAccount(t *testing.T) {
	const account = providers + "NetApp/netAppAccounts/account"
	const pool = account + "/capacityPools/pool"
	graph := []resource{{id: account}, {id: pool, found: true}, {id: pool + "/volumes/volume", found: true}}
	runCases(t, []pass{leaveChildrenToParents, containment}, allEdges, map[string]testCase{
		"none is left to its parent": {graph, []string{"volume → pool", "pool → account"}},
	})
}

func TestAHubGoesBeforeItsWAN(t *testing.T) {
	const wan, hub = providers + "Network/virtualWans/wan", providers + "Network/virtualHubs/hub"
	graph := []resource{{id: wan, properties: `"virtualHubs": [{"id": "` + hub + `"}]`}, {id: hub}}
	runCases(t, passes, allEdges, map[string]testCase{"the WAN lists it": {graph, []string{"hub → wan"}}})
}
