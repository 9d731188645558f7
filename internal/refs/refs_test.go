package refs_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/recorded"
	"github.com/disarm/disarm/internal/refs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	group   = "/subscriptions/s/resourceGroups/rg"
	network = group + "/providers/Microsoft.Network"
	compute = group + "/providers/Microsoft.Compute"
)

func id(t *testing.T, s string) armid.ID {
	t.Helper()
	parsed, err := armid.Parse(s)
	require.NoError(t, err)
	return parsed
}

// decode reads JSON in which NET and CPU stand for the two providers' prefixes.
func decode(t *testing.T, text string) (body map[string]any) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(strings.NewReplacer("NET", network, "CPU", compute).Replace(text)), &body))
	return body
}

// The deleter's pure packages import this one and the catalog. Importing errclass here would bring in net/http.
func TestNoImportLeadsToHTTP(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	imports := strings.Fields(string(out))
	assert.Contains(t, imports, "github.com/disarm/disarm/internal/catalog")
	assert.NotContains(t, imports, "net/http")
}

func TestRecordedDirections(t *testing.T) {
	soft, softRows := 0, 0
	for _, row := range recorded.References(t) {
		holder, target, body := row.Pair(group)
		var kinds []catalog.Direction
		for _, ref := range refs.Read(id(t, holder), body).Refs {
			require.Equal(t, target, ref.Target.String())
			kinds = append(kinds, ref.Direction)
		}
		if _, links := catalog.LinkInTag(id(t, holder), "hidden-link:"); links && strings.HasPrefix(row.Path, "tags") {
			row.Kind = "soft" // the label says "none", but a web test cannot work without its component
		}
		if strings.HasSuffix(row.Path, "(embedded)") && len(kinds) > 0 {
			row.Kind = "soft" // an id in a script or a URL is no concern of ARM's, but its holder may need the target
		}
		if row.Kind == "none" || row.Kind == "mutual" {
			assert.Empty(t, kinds, "%+v", row)
			continue
		}
		require.Len(t, kinds, 1, "%+v", row)
		// The labels give only an order. TestNoRecordedNeedIsLost checks the kinds.
		holderFirst := []catalog.Direction{catalog.Forward, catalog.Soft, catalog.Watches, catalog.History}
		want := map[string][]catalog.Direction{
			"forward": holderFirst, "soft": holderFirst,
			"back": {catalog.Back, catalog.OwnedBy, catalog.BackAndRemoved}, "owned": {catalog.Owns},
		}[row.Kind]
		if row.Kind == "owned" && (strings.HasSuffix(row.Type, "/managedClusters") || strings.HasPrefix(row.Path, "resources[]")) {
			want = []catalog.Direction{catalog.Forward, catalog.Soft} // owned only in the node group, or under the holder
		}
		assert.Contains(t, want, kinds[0], "%+v", row)
		if row.Kind == "soft" {
			softRows++
			if kinds[0].IsSoft() {
				soft++
			}
		}
	}
	// A soft reference that is read as forward orders the same way, and only weighs more in a cycle.
	t.Logf("%d of %d soft rows are known to be soft", soft, softRows)
	assert.Greater(t, soft*100, softRows*95)
}

func TestClusterOwnsOnlyItsNodeGroup(t *testing.T) {
	const nodes = "/subscriptions/s/resourceGroups/MC_nodes"
	facts := refs.Read(id(t, group+"/providers/Microsoft.ContainerService/managedClusters/c"), decode(t, `{"properties": {
		"nodeResourceGroup": "MC_nodes",
		"networkProfile": {"loadBalancerProfile": {"effectiveOutboundIPs": [
			{"id": "`+nodes+`/providers/Microsoft.Network/publicIPAddresses/made"}, {"id": "NET/publicIPAddresses/brought"}]}}}}`))
	kinds := make(map[string]catalog.Direction)
	for _, ref := range facts.Refs {
		kinds[ref.Target.Name()] = ref.Direction
	}
	assert.Equal(t, map[string]catalog.Direction{"made": catalog.Owns, "MC_nodes": catalog.Owns, "brought": catalog.Forward}, kinds)
}

const machine = `{"future": [1, [2]], "properties": {
	"networkProfile": {"networkInterfaces": [{"id": "NET/networkInterfaces/n", "properties": {"deleteOption": "Delete"}}]},
	"storageProfile": {
		"osDisk": {"deleteOption": "Delete", "managedDisk": {"id": "CPU/disks/os", "diskEncryptionSet": {"id": "CPU/diskEncryptionSets/e"}}},
		"dataDisks": [{"lun": 0, "managedDisk": {"id": "CPU/disks/a"}}, {"lun": 1, "managedDisk": {"id": "CPU/disks/b"}}]}}}`

func TestDeleteOptions(t *testing.T) {
	vm, body := id(t, compute+"/virtualMachines/vm"), decode(t, machine)
	owned := func() (names []string) {
		for _, ref := range refs.Read(vm, body).Refs {
			if ref.Direction == catalog.Owns {
				names = append(names, ref.Target.Name())
			}
		}
		return names
	}
	assert.Equal(t, []string{"n", "os"}, owned(), "the disk's encryption set does not go with it")
	assert.True(t, refs.SwitchOffDelete(vm, body, []armid.ID{id(t, compute+"/disks/OS")}))
	assert.Equal(t, []string{"n"}, owned())
}

func TestDetachRemovesJustThatReference(t *testing.T) {
	vm, body := id(t, compute+"/virtualMachines/vm"), decode(t, machine)
	assert.False(t, refs.Detach(vm, body, []armid.ID{id(t, compute+"/disks/os")}), "a VM needs its OS disk")
	assert.True(t, refs.Detach(vm, body, []armid.ID{id(t, compute+"/disks/a")}))
	assert.Equal(t, decode(t, strings.Replace(machine, `{"lun": 0, "managedDisk": {"id": "CPU/disks/a"}}, `, "", 1)), body)

	body = decode(t, `{"properties": {"networkSecurityGroup": {"id": "NET/networkSecurityGroups/g"}, "ipConfigurations": [
		{"id": "NET/networkInterfaces/n/ipConfigurations/c", "properties": {"loadBalancerBackendAddressPools": [
			{"id": "NET/loadBalancers/lb/backendAddressPools/p"}, {"id": "NET/loadBalancers/lb2/backendAddressPools/p"}]}}]}}`)
	assert.True(t, refs.Detach(id(t, network+"/networkInterfaces/n"), body,
		[]armid.ID{id(t, network+"/loadBalancers/lb"), id(t, network+"/networkSecurityGroups/g")}))
	assert.Equal(t, decode(t, `{"properties": {"ipConfigurations": [
		{"id": "NET/networkInterfaces/n/ipConfigurations/c", "properties": {"loadBalancerBackendAddressPools": [
			{"id": "NET/loadBalancers/lb2/backendAddressPools/p"}]}}]}}`), body)
}

func TestChildrenInABody(t *testing.T) {
	lb := id(t, network+"/loadBalancers/lb")
	probe, rule := id(t, lb.String()+"/probes/P"), id(t, lb.String()+"/loadBalancingRules/r")
	body := decode(t, `{"properties": {
		"loadBalancingRules": [{"id": "NET/loadBalancers/lb/loadBalancingRules/r", "name": "r", "properties": {"probe": {"id": "NET/loadBalancers/lb/probes/P"}}}],
		"probes": [{"id": "NET/loadBalancers/lb/probes/P", "name": "p"}]}}`)
	facts := refs.Read(lb, body)
	assert.Equal(t, []armid.ID{rule, probe}, facts.Children)
	assert.Equal(t, []refs.Ref{{Holder: rule, Target: probe, Path: "loadbalancingrules.probe", Spelled: "loadBalancingRules.probe", Guessed: true}}, facts.Refs)
	assert.Equal(t, "p", jsonpath.Text(refs.Children(lb, body)[probe.Key()], "Name"))
	assert.Equal(t, []armid.ID{probe}, refs.Remove(body, []armid.ID{probe, id(t, lb.String()+"/inboundNatPools/none")}))
	assert.Nil(t, refs.Children(lb, body)[probe.Key()])
}
