package main

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/list"
	"github.com/disarm/disarm/examples/teardown/internal/render"
	"github.com/disarm/disarm/internal/fakearm"
)

// These tests are about what a resource that stays needs.

const keyVault = demoGroups + "ci-old/providers/Microsoft.KeyVault/vaults/keys"

var searchForbidden = armtest.Fault{Path: "Microsoft.ResourceGraph", Status: 403, Code: "AccessDenied"}

// loadKeyVault adds the old group ci-old, with a disk and keyVault.
func (w *world) loadKeyVault() {
	w.loadGroup("ci-old", 50*time.Hour, nil)
	require.NoError(w.t, w.Load(fakearm.KeyVault(keyVault, false)))
}

// loadKeyUser adds a group with a server that has its key in keyVault.
func (w *world) loadKeyUser(group string, age time.Duration, tags object) (server string) {
	server = demoGroups + group + "/providers/Microsoft.Sql/servers/" + group
	w.loadGroup(group, age, tags)
	w.load(object{"id": server, "properties": object{"keyId": "https://keys.vault.azure.net/keys/k/1"}})
	return server
}

// nightlyFlags returns the flags of the documented sweep, as sweep.yml has them.
func nightlyFlags(t *testing.T) []string {
	t.Helper()
	workflow, err := os.ReadFile("sweep.yml")
	require.NoError(t, err)
	found := regexp.MustCompile(`(?s)flags=\((.*?)\)`).FindSubmatch(workflow)
	require.NotNil(t, found)
	return append(strings.Fields(strings.ReplaceAll(string(found[1]), "'", "")), "--subscription", subscription, "--delete", "--yes")
}

func allKindsBut(kind deleter.ActionKind) string {
	return list.Join(slices.DeleteFunc(slices.Clone(input.ActionKinds), func(other deleter.ActionKind) bool { return other == kind }), ",")
}

func TestAVaultStaysForALiveServerInAnotherGroup(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.loadKeyVault()
		server := w.loadKeyUser("live", 0, nil)
		args, flag := []string{"--subscription", subscription, "-g", "ci-old", "--purge"}, "--allow break="+server
		wantFixes := []fix{{Kind: deleter.ActionBreak, ID: server, Flag: flag}}

		plan, text := w.runJSON(exitBlockers, append(args, "--detailed-exitcode")...)
		assert.Equal(t, wantFixes, plan.Fixes)
		assert.Contains(t, oneLine(text), "live/servers/live blocks: ci-old/vaults/keys why: needs it, at keyId fix: "+flag)
		assert.Contains(t, text, "Plan: 1 to delete in 1 group, 2 blocked.")
		assert.NotContains(t, text, "To purge:\n  ci-old/vaults/keys\n")

		args = append(args, "--delete", "--yes")
		for _, allow := range []string{"unlock", allKindsBut(deleter.ActionBreak), "break=" + server + "2", "break=" + keyVault} {
			report, text := w.runJSON(exitIncomplete, append(args, "--allow", allow)...)
			assert.Equal(t, wantFixes, report.Fixes)
			assert.Contains(t, oneLine(text), "by: live/servers/live fix: "+flag)
			assert.Equal(t, []string{diskIn("ci-old")}, w.writes())
		}

		report, text := w.runJSON(exitDone, append(args, "--allow", "break="+server)...)
		const shown = "Outside the input: break live/servers/live, which loses what it needs of ci-old/vaults/keys"
		assert.Equal(t, 2, strings.Count(oneLine(text), shown), "in the plan and in the report:\n%s", text)
		assert.Equal(t, 1, report.Totals["outside"])
		assert.Equal(t, 2, report.Totals["deleted"])
		w.exist(false, keyVault)
		w.exist(true, server)
	})
}

func TestTheNightlySweepLeavesTheVaultOfAGroupThatItSpares(t *testing.T) {
	for group, c := range map[string]struct {
		age  time.Duration
		tags object
		kept bool // by a rule, which no approval overrules
	}{
		"ci-young":    {time.Hour, nil, false},
		"ci-extended": {50 * time.Hour, object{"DeleteAfter": "2099-01-01"}, false},
		"other":       {50 * time.Hour, nil, false},
		"ci-persist":  {50 * time.Hour, object{"persist": ""}, true},
		"prod-1":      {50 * time.Hour, nil, true},
	} {
		t.Run(group, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				time.Sleep(100 * time.Hour)
				w.loadKeyVault()
				server := w.loadKeyUser(group, c.age, c.tags)
				for range 2 {
					out, text := w.runJSON(exitIncomplete, nightlyFlags(t)...)
					assert.Contains(t, oneLine(text), "needs it, at keyId")
					assert.Equal(t, c.kept, out.Fixes == nil)
					assert.Equal(t, []string{diskIn("ci-old")}, w.writes())
				}

				code := exitDone
				if c.kept {
					code = exitIncomplete
				}
				w.run(code, append(nightlyFlags(t), "--allow", "break")...)
				w.exist(c.kept, keyVault)
				w.exist(true, server)
			})
		})
	}
}

func TestAGroupThatGoesTooNeedsNoBreak(t *testing.T) {
	both := []string{demoGroups + "ci-old", demoGroups + "ci-user", "--delete", "--yes"}
	for name, args := range map[string][]string{
		"a sweep": nightlyFlags(t), "ids": both, "emptied": append([]string{"--empty"}, both...),
		"beside an id that cannot be read": append([]string{"--keep-going", sql}, both...),
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				time.Sleep(100 * time.Hour)
				w.loadKeyVault()
				server, code := w.loadKeyUser("ci-user", 50*time.Hour, nil), exitDone
				if slices.Contains(args, sql) {
					require.NoError(t, w.Inject(armtest.Fault{ID: sql, Status: 403, Code: "AuthorizationFailed"}))
					code = exitIncomplete
				}
				_, text := w.run(code, args...)
				assert.NotContains(t, text, "break")
				w.exist(false, server, keyVault)
				assert.True(t, w.GoneAt(keyVault).After(w.GoneAt(server)))
			})
		})
	}
}

func TestAProtectedWatcherDoesNotKeepAnExpiredGroup(t *testing.T) {
	const (
		spoke   = demoGroups + "ci-old/providers/Microsoft.Network/virtualNetworks/spoke"
		flowLog = demoGroups + "NetworkWatcherRG/providers/Microsoft.Network/networkWatchers/w/flowLogs/spoke"
		link    = demoGroups + "prod-hub/providers/Microsoft.Network/privateDnsZones/corp.example/virtualNetworkLinks/spoke"
	)
	for _, saved := range []bool{false, true} {
		inWorld(t, func(t *testing.T, w *world) {
			time.Sleep(100 * time.Hour)
			w.loadGroup("ci-old", 50*time.Hour, nil)
			require.NoError(t, w.Load(fakearm.Network(spoke, "a"), fakearm.FlowLog(flowLog, spoke)))
			w.load(object{"id": link, "properties": object{"virtualNetwork": object{"id": spoke}}})
			args := append([]string{"--protect", "NetworkWatcherRG", "--allow", "tidy"}, nightlyFlags(t)...)
			if saved {
				w.save(args[:len(args)-2]...)
				args = []string{"--delete", "--yes", "--allow", "tidy"}
			}
			_, text := w.run(exitDone, args...)
			assert.Contains(t, text, "prod-hub/privateDnsZones/corp.example/virtualNetworkLinks/spoke")
			w.exist(false, demoGroups+"ci-old")
			assert.NotRegexp(t, "NetworkWatcherRG|prod-hub", list.Join(w.writes(), " "))
		})
	}
}

func TestAFirewallRuleIsALeftover(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		require.NoError(t, w.Load(fakearm.Network(ourNetwork, "a")))
		w.load(object{"id": theirs + "KeyVault/vaults/v", "properties": object{
			"networkAcls": object{"virtualNetworkRules": []object{{"id": ourNetwork + "/subnets/a"}}},
		}})
		report, plan := w.run(exitDone, "--delete", "--yes", ourGroup)
		for _, text := range []string{plan, report} {
			assert.Contains(t, text, "behind:\n  still watches or admits what is deleted: theirs/vaults/v")
		}
	})
}

func TestAFailedSearchBlocksUntilItIsWaived(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.loadKeyVault()
		require.NoError(t, w.Inject(searchForbidden))
		report, plan := w.run(exitIncomplete, "--delete", "--yes", ids.Group(keyVault))
		for _, text := range []string{plan, report} {
			assert.Contains(t, text, "fix:    --allow break="+keyVault+"\n")
		}
		assert.Contains(t, oneLine(report), "Could not be looked for: the users that only Resource Graph shows")

		w.delete(exitIncomplete, "--allow", "break", "--protect", "prod-*", ids.Group(keyVault))
		w.exist(true, keyVault)

		out, text := w.runJSON(exitDone, "--delete", "--yes", "--allow", "break="+keyVault, ids.Group(keyVault))
		assert.Equal(t, 2, strings.Count(text, "break   ci-old/vaults/keys (goes although its users are not known)"), text)
		assert.Zero(t, out.Totals["outside"])
	})
}

func TestASavedPlanBoundsItsBreaks(t *testing.T) {
	inBothVersions(t, func(t *testing.T, w *world) {
		w.loadKeyVault()
		w.save(keyVault)
		w.loadKeyUser("live", 0, nil)
		_, text := w.delete(exitIncomplete, "--allow", "break")
		assert.Equal(t, 2, strings.Count(text, adviceNewPlan), text)
		w.exist(true, keyVault)
	})
	inWorld(t, func(_ *testing.T, w *world) {
		w.loadKeyVault()
		w.loadKeyUser("live", 0, nil)
		w.save("--allow", "break", keyVault)
		w.delete(exitIncomplete)
		w.delete(exitDone, "--allow", "break")
	})
}

// The fixture is frozen: every later release must run it.
func TestPlanOfVersion2(t *testing.T) {
	data, err := os.ReadFile("testdata/plan-v2.json")
	require.NoError(t, err)
	inWorld(t, func(t *testing.T, w *world) {
		w.loadKeyVault()
		server := w.loadKeyUser("live", 0, nil)
		w.stdin = string(data)
		_, text := w.delete(exitIncomplete, "--allow", "break")
		assert.Contains(t, text, adviceNewPlan)
		assert.Empty(t, w.writes())

		w.Remove(server)
		w.delete(exitDone)
		w.exist(false, keyVault)
	})
}

func TestASavedPlanKeepsItsTagDigests(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		var first, again deleter.Plan
		w.save("--keep-tag", "persist", vault)
		require.NoError(t, json.Unmarshal([]byte(w.stdin), &first))
		assert.Contains(t, w.stdin, `"version": 3`, "an earlier release must refuse it")
		w.save()
		require.NoError(t, json.Unmarshal([]byte(w.stdin), &again))
		assert.NotEmpty(t, first.TagDigests)
		assert.Equal(t, first.TagDigests, again.TagDigests)

		// The tool still has the rules, so it can tell which new tag protects.
		w.load(object{"id": vault, "tags": object{"persist": ""}})
		outcomes, _ := w.delete(exitDone)
		assert.Equal(t, deleter.Kept, outcomes[vault])
	})
}

func TestADiskInAnotherGroupIsDetachedOrDeleted(t *testing.T) {
	const machine = ours + "Compute/virtualMachines/m"
	data := diskIn("theirs")
	for allow, deleted := range map[string]int{"detach": 1, "delete=" + data: 2, "detach,delete": 1} {
		t.Run(render.Shorten(allow), func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.load(object{"id": data}, object{"id": machine, "properties": object{
					"storageProfile": object{"osDisk": object{"deleteOption": "Delete", "managedDisk": object{"id": data}}},
				}})
				out, text := w.runJSON(exitIncomplete, "--delete", "--yes", machine)
				assert.Equal(t, 2, strings.Count(text, "fix:    --allow detach="+machine+"\n    or:     --allow delete="+data+"\n"), text)
				assert.Equal(t, 2, strings.Count(text, "these kinds: --allow detach\n"), text)
				require.Len(t, out.Fixes, 2)
				assert.True(t, out.Fixes[1].Instead)

				plan, text := w.runJSON(exitDone, "--detailed-exitcode", "--allow", allow, machine)
				assert.Empty(t, plan.Warnings)
				assert.NotContains(t, text, "Blockers:")
				report, _ := w.runJSON(exitDone, "--delete", "--yes", "--max-resources", "2", "--allow", allow, machine)
				assert.Equal(t, deleted, plan.Totals["delete"])
				assert.Equal(t, deleted, report.Totals["deleted"])
				assert.Equal(t, plan.Totals["outside"], report.Totals["outside"])
				w.exist(deleted == 1, data)
			})
		})
	}
}

func TestWhatIsKeptSaysWhy(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.loadKeyVault()
		server := w.loadKeyUser("live", 0, nil)
		report, plan := w.run(exitDone, "--delete", "--yes", "--keep", server, ids.Group(keyVault))
		for _, text := range []string{plan, report} {
			assert.Contains(t, text, "  why: ci-old/vaults/keys: live/servers/live needs it, at keyId\n")
		}
	})
}

func TestAKeepTagThatOnlyOtherGroupsHave(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.loadKeyVault()
		w.loadKeyUser("live", 0, object{"env": "prod"})
		out, _ := w.runJSON(exitDone, "--keep-tag", "env=prod", vault)
		assert.Equal(t, []string{"--keep-tag env=prod matches only in other groups."}, out.Warnings)
		assert.Zero(t, out.Totals["keep"])

		out, _ = w.runJSON(exitDone, "--keep-tag", "env=prod", keyVault)
		assert.Empty(t, out.Warnings)
		assert.Equal(t, 1, out.Totals["blocked"])
	})
}
