package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
)

// assertFits allows a line past the edge only for a flag, which must stay whole to be copied.
func assertFits(t *testing.T, text string, maxLines int) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(text), "\n")
	assert.LessOrEqual(t, len(lines), maxLines, text)
	for _, line := range lines {
		if !strings.Contains(line, "fix:") {
			assert.LessOrEqual(t, ansi.StringWidth(line), 79, line)
		}
	}
}

func TestThePlanAndTheReportFitOnAScreen(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		types := []string{"Compute/disks", "Network/publicIPAddresses", "Network/networkSecurityGroups", "Storage/storageAccounts", "Network/routeTables"}
		for g := range 10 {
			name := fmt.Sprintf("ci-integration-%d", 4100+g)
			for i := range 30 {
				w.load(object{"id": fmt.Sprintf("%s%s/providers/Microsoft.%s/worker%02d", demoGroups, name, types[i%len(types)], i)})
			}
		}
		args := []string{"--subscription", subscription, "--match", "ci-*"}
		plan, _ := w.run(exitDone, args...)
		assertFits(t, plan, 60)
		assert.Contains(t, plan, "group ci-integration-4109, and 30 in it (matches ci-*)")
		assert.Contains(t, plan, "Compute/disks (60): ci-integration-4100/worker00")
		assert.Contains(t, plan, "Plan: 310 to delete in 10 groups.")

		long, _ := w.run(exitDone, append(args, "-v")...)
		assert.Equal(t, 310, strings.Count("\n"+long, "\ndelete "))

		report, _ := w.run(exitDone, append(args, "--delete", "--yes")...)
		assertFits(t, report, 60)
		assert.Contains(t, report, ": 310 deleted.")
		t.Logf("the plan has %d lines:\n%s", strings.Count(plan, "\n"), plan)
	})
}

func TestEachBlockerIsShownOnceWithItsFix(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		const groupLock = demoGroups + "g/providers/Microsoft.Authorization/locks/audit hold"
		w.load(object{"id": diskIn("g")}, object{"id": diskIn("g") + "2"},
			object{"id": groupLock, "properties": object{"level": "CanNotDelete", "notes": "Ask finance first."}})
		plan, _ := w.run(exitBlockers, "--detailed-exitcode", demoGroups+"g")
		assertFits(t, plan, 20)
		assert.Equal(t, 1, strings.Count(plan, "fix:    --allow 'unlock="+groupLock+"'\n"), plan)
		assert.Contains(t, plan, "notes:  Ask finance first.")
		assert.Contains(t, plan, "nothing to delete, 3 blocked")

		plan, _ = w.run(exitDone, "--detailed-exitcode", "--allow", "unlock="+groupLock, demoGroups+"g")
		assert.Contains(t, plan, "Outside the input:\n  unlock  g/locks/audit hold")
		assert.Contains(t, plan, "4 to delete")
		w.delete(exitDone, "--allow", "unlock="+strings.ToUpper(groupLock), demoGroups+"g")
		w.exist(false, demoGroups+"g")
	})
}

func TestABlockersTagsAreShown(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.load(object{"id": diskIn("g")}, object{
			"id": demoGroups + "theirs/providers/Microsoft.Compute/virtualMachines/vm", "tags": object{"team": "search"},
			"properties": object{"storageProfile": object{"osDisk": object{"managedDisk": object{"id": diskIn("g")}}}},
		})
		plan, _ := w.run(exitDone, diskIn("g"))
		assert.Contains(t, plan, "tags:   team=search")
	})
}

func TestOneApprovalCoversOneAction(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const other = vault + "/providers/Microsoft.Authorization/locks/other"
		w.load(object{"id": other, "properties": object{"level": "CanNotDelete"}})
		_, stderr := w.delete(exitIncomplete, "--allow", "unlock="+lock, "--allow", "detach="+other, storage, vault)
		assert.Contains(t, oneLine(stderr), "The plan does not need --allow detach="+other)
		w.exist(false, storage)
		w.exist(true, vault, other)
	})
}

func TestThePromptRepeatsTheOutsideChanges(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.terminal = &fakeTerminal{Reader: strings.NewReader("no\n")}
		w.run(exitIncomplete, "--delete", "--allow", "detach", machine2, routes)
		_, prompt, _ := strings.Cut(w.terminal.shown.String(), "This deletes ")
		assert.Contains(t, prompt, "3 resources in 1 group")
		assert.Contains(t, prompt, "with shop/virtualMachines/web-2:\n    shop/disks/web-2-os")
		assert.Contains(t, prompt, "detach  shared/virtualNetworks/hub/subnets/tools")
	})
}

func TestUsageFitsTheScreen(t *testing.T) {
	assertFits(t, usage, 80)
}

func TestThePlansTotalIsTheReports(t *testing.T) {
	for _, allow := range []string{"repair", "unlock", "detach", "detach,unlock"} {
		inWorld(t, func(t *testing.T, w *world) {
			plan, _ := w.runJSON(exitDone, "--allow", allow, group)
			code := exitIncomplete
			if plan.Totals["blocked"] == 0 {
				code = exitDone
			}
			report, _ := w.runJSON(code, "--delete", "--yes", "--allow", allow, group)
			assert.Equal(t, plan.Totals["delete"], report.Totals["deleted"], allow)
			assert.Equal(t, plan.Totals["outside"], report.Totals["outside"], allow)
		})
	}
}

func TestWhatGoesAlongWithABlockerIsShownAndCounted(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const nic = demoNetwork + "networkInterfaces/web-2"
		plan, _ := w.run(exitDone, nic)
		assert.Contains(t, plan, "with:   shop/disks/web-2-os")
		w.run(exitIncomplete, "--delete", "--yes", "--allow", "delete", "--max-resources", "2", nic)
		report, _ := w.run(exitDone, "--delete", "--yes", "--allow", "delete", "--max-resources", "3", nic)
		assert.Contains(t, report, "Held data:\n  Compute/disks (1): web-2-os")
		assert.Contains(t, report, ": 3 deleted.")
	})
}

func TestTidy(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const setting = vault + "/providers/Microsoft.Insights/diagnosticSettings/audit"
		w.load(object{"id": setting})
		plan, _ := w.run(exitDone, vault)
		assert.Contains(t, oneLine(plan), "dangling (see --allow tidy): shop/vaults/shop-secrets/diagnosticSettings/audit")
		w.delete(exitDone, "--allow", "tidy="+setting, vault)
		assert.Contains(t, w.writes(), setting)
	})
}
