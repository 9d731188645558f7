package main

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/examples/teardown/internal/list"
)

func TestEmpty(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		for _, name := range []string{"a", "ci-1", "saved"} {
			w.loadGroup(name, 0, nil)
		}
		w.delete(exitDone, "--empty", "--subscription", subscription, "-g", "a")
		w.run(exitDone, sweepCI("--empty")...)
		w.save("--empty", demoGroups+"saved")
		w.delete(exitDone)
		w.exist(false, diskIn("a"), diskIn("ci-1"), diskIn("saved"))
		w.exist(true, demoGroups+"a", demoGroups+"ci-1", demoGroups+"saved")

		_, stderr := w.delete(exitDone, "--empty", demoGroups+"typo")
		assert.Contains(t, stderr, "nothing to delete in group typo, or it does not exist")
	})
}

func TestEmptyRespectsTheGroupsKeepTag(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.loadGroup("a", 0, object{"persist": "yes"})
		w.delete(exitDone, "--empty", "--keep-tag", "persist", demoGroups+"a")
		w.exist(true, diskIn("a"))
	})
}

func TestWithAttached(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		out, _ := w.runJSON(exitDone, "--with-attached", "--delete", "--yes", machine1)
		assert.Equal(t, 3, out.Totals["deleted"])
		w.exist(false, machine1, demoNetwork+"networkInterfaces/web-1", group+"/providers/Microsoft.Compute/disks/web-1-os")
		w.exist(true, network, machine2, demoNetwork+"loadBalancers/web")
	})
}

func TestAttachmentsAreShownAsOutsideTheInput(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const machine = appGroup + "/providers/Microsoft.Compute/virtualMachines/m"
		w.load(object{"id": diskIn("app")}, object{"id": machine, "properties": object{
			"storageProfile": object{"osDisk": object{"managedDisk": object{"id": diskIn("app")}}},
		}})
		w.stdin = `{"version": 4, "resources": [
			{"mode": "managed", "type": "azurerm_resource_group", "instances": [{"attributes": {"id": "` + appGroup + `"}}]},
			{"mode": "managed", "type": "azurerm_linux_virtual_machine", "instances": [{"attributes": {"id": "` + machine + `"}}]}]}`
		plan, _ := w.run(exitDone, "--with-attached")
		assert.Contains(t, plan, "Outside the input:\n  delete  app/disks/d (not in the state)\n")
		plan, _ = w.run(exitDone, "--with-attached", appGroup)
		assert.NotContains(t, plan, "Outside the input")

		w.save("--with-attached", machine)
		report, plan := w.run(exitDone, "--delete", "--yes")
		for _, text := range []string{plan, report} {
			assert.Contains(t, text, "Outside the input:\n  delete  app/disks/d\n")
		}
	})
}

func TestAPurgeOfWhatIsAbsentIsShownAndCounted(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.delete(exitDone, vault)
		w.run(exitIncomplete, "--purge", "--max-resources", "1", "--delete", "--yes", vault, machine1)

		w.atPrompt(func() {})
		report, _ := w.run(exitDone, "--purge", "--delete", vault)
		for _, want := range []string{"To purge:\n  shop/vaults/shop-secrets", "nothing to delete, 1 to purge", "It purges: shop/vaults/shop-secrets"} {
			assert.Contains(t, w.terminal.shown.String(), want)
		}
		assert.Contains(t, report, "Purged:\n  shop/vaults/shop-secrets")
	})
}

func TestPurge(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		plan, _ := w.run(exitDone, vault)
		assert.Contains(t, plan, "Would be left behind:\n  soft-deleted (see --purge): shop/vaults/shop-secrets")
		out, stderr := w.runJSON(exitDone, "--delete", "--yes", vault)
		assert.Equal(t, 1, out.Totals["leftovers"])
		assert.Contains(t, stderr, "Left behind:\n  soft-deleted")

		out, _ = w.runJSON(exitDone, "--delete", "--yes", "--purge", vault)
		assert.Empty(t, out.Results[0].Leftovers)
		assert.Contains(t, list.Join(w.writes(), " "), "/deletedVaults/shop-secrets/purge")
	})
}

func TestForce(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		w.delete(exitDone, machine1)
		w.delete(exitDone, "--force", machine2)
		forced := make(map[string]string)
		for _, r := range w.Requests() {
			if r.Method == http.MethodDelete {
				forced[r.Path] = r.Query.Get("forceDeletion")
			}
		}
		assert.Equal(t, map[string]string{machine1: "", machine2: "true"}, forced)
	})
}

func TestEmptyLeavesALiveClustersNodeGroup(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.load(object{"id": group + "/providers/Microsoft.ContainerService/managedClusters/aks", "properties": object{"nodeResourceGroup": "nodes"}})
		w.load(object{"id": diskIn("nodes")})
		w.delete(exitIncomplete, "--empty", demoGroups+"nodes")
		w.exist(true, diskIn("nodes"))
	})
}
