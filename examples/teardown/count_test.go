package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/exhaustive"
)

var machines = flag.Int("machines", 40, "the count of each block in TestAStateWithCount")

// These are the most that the tool may take to plan fleetSize machines, in bytes.
const (
	fleetSize   = 400
	maxMemory   = 150 << 20
	maxPlanSize = 5_000_000
)

const (
	fleetGroup   = demoGroups + "fleet"
	fleetNetwork = fleetGroup + "/providers/Microsoft.Network/virtualNetworks/fleet"
	fleetSubnet  = fleetNetwork + "/subnets/machines"
)

func inFleet(typ string, i int) string {
	return fmt.Sprintf("%s/providers/Microsoft.%s/machine-%04d", fleetGroup, typ, i)
}

// loadFleet creates n machines, each with a NIC, an address and a disk, and puts their state on standard input.
// As in Terraform's own states, the dependencies name blocks, and are transitive.
func (w *world) loadFleet(n int) {
	var bodies, blocks []object
	var addresses []string
	block := func(typ string, count int, dependencies []string, body func(i int) object) {
		var instances []object
		for i := range count {
			b := body(i)
			b["location"] = "westeurope"
			bodies = append(bodies, b)
			instances = append(instances, object{"index_key": i, "attributes": object{"id": b["id"]}, "dependencies": dependencies})
		}
		blocks = append(blocks, object{"mode": "managed", "type": typ, "name": "fleet", "instances": instances})
		addresses = append(addresses, typ+".fleet")
	}
	ref := func(typ string, i int) object { return object{"id": inFleet(typ, i)} }
	block("azurerm_resource_group", 1, nil, func(int) object { return object{"id": fleetGroup} })
	block("azurerm_virtual_network", 1, addresses, func(int) object { return object{"id": fleetNetwork} })
	block("azurerm_subnet", 1, addresses, func(int) object { return object{"id": fleetSubnet} })
	block("azurerm_public_ip", n, addresses[:1], func(i int) object { return ref("Network/publicIPAddresses", i) })
	block("azurerm_network_interface", n, addresses, func(i int) object {
		config := object{"subnet": object{"id": fleetSubnet}, "publicIPAddress": ref("Network/publicIPAddresses", i)}
		return object{"id": inFleet("Network/networkInterfaces", i), "properties": object{"ipConfigurations": []object{{"name": "main", "properties": config}}}}
	})
	block("azurerm_managed_disk", n, addresses[:1], func(i int) object { return ref("Compute/disks", i) })
	block("azurerm_linux_virtual_machine", n, addresses, func(i int) object {
		return object{"id": inFleet("Compute/virtualMachines", i), "properties": object{
			"networkProfile": object{"networkInterfaces": []object{ref("Network/networkInterfaces", i)}},
			"storageProfile": object{"dataDisks": []object{{"lun": 0, "deleteOption": "Detach", "managedDisk": ref("Compute/disks", i)}}},
		}}
	})
	w.load(bodies...)
	state, err := json.Marshal(object{"version": 4, "resources": blocks})
	require.NoError(w.t, err)
	w.stdin = string(state)
}

// With -v and -machines, this gives the figures for a larger state.
func TestAStateWithCount(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.loadFleet(*machines)
		w.save()
		t.Logf("the saved plan has %.2f MB", float64(len(w.stdin))/1e6)
		assert.Less(t, len(w.stdin), *machines*maxPlanSize/fleetSize)

		outcomes, _ := w.delete(exitDone)
		assert.Len(t, outcomes, 4**machines+3)
		for id, outcome := range outcomes {
			assert.Equal(t, deleter.Deleted, outcome, id)
		}
		w.exist(false, fleetGroup)
	})
}

func TestASharedListIsPrintedOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.loadFleet(20)
		w.save()
		text, _ := w.run(exitDone, "-v")
		assert.Equal(t, 39, strings.Count(oneLine(text), "the same 20 resources as"), "all NICs and disks but the first")
		assert.Equal(t, 20, strings.Count(oneLine(text), "the same 40 resources as"), "the subnet and all addresses, but for the first")
	})
}

func TestMemoryOfAPlanWithCount(t *testing.T) {
	exhaustive.Only(t)
	t.Parallel()
	w := binaryWorld(t)
	w.loadFleet(fleetSize)
	cmd := w.command("--format=json")
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())

	// The tool has made all of the plan before it writes any, and it cannot end until the pipe has been read.
	output := bufio.NewReader(stdout)
	_, err = output.Peek(1)
	require.NoError(t, err)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	require.NoError(t, err)
	size, err := io.Copy(io.Discard, output)
	require.NoError(t, errors.Join(err, cmd.Wait()))

	var peakKiB int
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &peakKiB)
	require.NoError(t, err)
	t.Logf("the tool took %d MiB, and the plan has %.2f MB", peakKiB>>10, float64(size)/1e6)
	assert.LessOrEqual(t, peakKiB<<10, maxMemory)
	assert.LessOrEqual(t, int(size), maxPlanSize)
}
