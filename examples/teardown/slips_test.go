package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
)

// Each of these slips would delete something that was meant to stay.

func TestASlipInTheFlagsIsMisuse(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		const blob = "Microsoft.Storage/storageAccounts/blobServices/containers"
		w.loadGroup("ci-1", 50*time.Hour, object{"DeleteAfter": "2099-01-01"})
		w.load(object{"id": diskIn("ci-1"), "tags": object{"persist": "", "env": "prod"}}, object{"id": storage + "/blobServices/default/containers/c"})
		for _, c := range []struct {
			want string
			args []string
		}{
			{"ci-1/disks/d has persist", sweepCI("--keep-tag", "perisst")},
			{"ci-1/disks/d has env=prod", sweepCI("--keep-tag", "env=prdo")},
			{"ci-1/disks/d has env=prod", sweepCI("--keep-tag", "env:prod")},
			{"group ci-1 has DeleteAfter", sweepCI("--older-than", "1d", "--expiry-tag", "Delete-After")},
			{"regular expression", sweepCI("--protect", "ci-.*")},
			{"regular expression", []string{"--delete", "--yes", "--protect", "^ci", demoGroups + "ci-1"}},
			{"regular expression", sweepCI("--protect", `ci-\d`)},
			{"write 3min or 90d", sweepCI("--older-than", "3m")},
			{"give it a --keep of its own", []string{"--delete", "--yes", "--keep", vault, storage, group}},
			{"does not list this type", []string{"--delete", "--yes", "--allow", "unlock", "--keep-type", blob, storage}},
			{"does not list this type", sweepCI("--keep-type", "Microsoft.Authorization/roleAssignments")},
			{"--due-within needs", sweepCI("--due-within", "3d")},
		} {
			_, stderr := w.run(exitMisuse, c.args...)
			assert.Contains(t, stderr, c.want)
		}
		w.stdin = group
		_, stderr := w.run(exitMisuse, "--delete", "--yes", "--keep", storage, vault)
		assert.Contains(t, stderr, "follows a --keep, and standard input is in use")
		assert.Empty(t, w.writes())

		// A person reads the plan of a run without --yes.
		out, _ := w.runJSON(exitDone, "--keep-tag", "perisst", "--keep-tag", "env=test", demoGroups+"ci-1")
		assert.Equal(t, []string{"--keep-tag perisst matches nothing, but ci-1/disks/d has persist.", "--keep-tag env=test matches nothing."}, out.Warnings)
	})
}

func TestNearlyEqual(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"persist", "perisst"}: true, {"persist", "persit"}: true, {"keep", "kep"}: true, {"DeleteAfter", "delete_after"}: true,
		{"DoNotDelete", "DontDelete"}: true, {"true", "ture"}: true, {"TTL", "t-t-l"}: true,
		{"persist", "project"}: false, {"keep", "keys"}: false, {"dev", "env"}: false, {"1", "0"}: false, {"", "keep"}: false,
		{"DeleteAfter", "DeleteBefore"}: false,
	} {
		assert.Equal(t, want, nearlyEqual(pair[0], pair[1]), pair)
		assert.Equal(t, want, nearlyEqual(pair[1], pair[0]), pair)
	}
}

func TestAges(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"1m": 0, "24m": 0, "1.5m": 0, "3M": 0, "3mo": 0, "3months": 0,
		"25m": 25 * time.Minute, "3min": 3 * time.Minute, "3mins": 3 * time.Minute, "1h3m": 63 * time.Minute, "90d": 90 * 24 * time.Hour,
	} {
		got, err := parseAge(text)
		assert.Equal(t, want, got, text)
		assert.Equal(t, want == 0, err != nil, text)
	}
}

func TestASweepSparesAGroupWhoseDateIsInDoubt(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		time.Sleep(time.Until(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))) // the virtual clock starts in 2000
		w.loadGroup("ci-extended", 0, object{"DeleteAfter": "2020-01-01", "DeleteAfter" + " ": "2099-01-01"})
		w.loadGroup("ci-misspelled", 50*time.Hour, object{"Delete-After": "2099-01-01"})
		w.loadGroup("ci-ticket", 0, object{"DeleteAfter": "1234567890"})
		w.loadGroup("ci-due", 0, object{"DeleteAfter": "2020-01-01"})
		w.run(exitDone, sweepCI("--older-than", "1d", "--expiry-tag", "DeleteAfter")...)
		assert.Equal(t, []string{diskIn("ci-due"), demoGroups + "ci-due"}, w.writes())
	})
}

func TestASweepGoesByARMsClock(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		time.Sleep(time.Until(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)))
		w.loadGroup("ci-1", 0, object{"DeleteAfter": time.Now().Add(-time.Hour).Format(time.RFC3339)})
		w.Handle("GET /subscriptions/"+subscription+"/resourcegroups", http.HandlerFunc(func(answer http.ResponseWriter, _ *http.Request) {
			answer.Header().Set("Date", time.Now().Add(-2*time.Hour).UTC().Format(http.TimeFormat))
			fmt.Fprintf(answer, `{"value": [%s]}`, w.Body(demoGroups+"ci-1"))
		}))
		out, _ := w.runJSON(exitDone, sweepCI("--expiry-tag", "DeleteAfter")...)
		assert.Len(t, out.Groups, 1)
		assert.Empty(t, w.writes())
	})
}

func TestASweepOutlivesWhatItKeeps(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		w.loadGroup("ci-1", 0, nil)
		disks := demoGroups + "ci-1/providers/Microsoft.Compute/disks/"
		w.load(object{"id": disks + "golden"})
		_, stderr := w.run(exitMisuse, sweepCI("--keep", disks+"retired")...)
		assert.Contains(t, stderr, "no such resource")
		_, stderr = w.run(exitMisuse, sweepCI("--keep-going", "--keep", disks+"goldne")...)
		assert.Contains(t, stderr, "but there is "+disks+"golden")
		assert.Empty(t, w.writes())

		out, _ := w.runJSON(exitDone, sweepCI("--keep-going", "--keep", disks+"retired")...)
		assert.Equal(t, []string{"--keep " + disks + "retired is gone, and keeps nothing."}, out.Warnings)
		w.exist(false, demoGroups+"ci-1")
	})
}

func TestWithAttachedLeavesADataSource(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		const (
			machine = ours + "Compute/virtualMachines/m"
			nic     = ours + "Network/networkInterfaces/theirs"
			address = ours + "Network/publicIPAddresses/theirs"
		)
		system, data := diskIn("ours")+"-os", diskIn("ours")+"-data"
		w.load(object{"id": system}, object{"id": data}, object{"id": address},
			object{"id": nic, "properties": object{"ipConfigurations": []object{{"name": "a", "properties": object{"publicIPAddress": object{"id": address}}}}}},
			object{"id": machine, "properties": object{
				"networkProfile": object{"networkInterfaces": []object{{"id": nic}}},
				"storageProfile": object{"osDisk": object{"managedDisk": object{"id": system}}, "dataDisks": []object{{"managedDisk": object{"id": data}}}},
			}})
		reads := func(typ, id string) string {
			return `{"mode": "data", "type": "` + typ + `", "instances": [{"attributes": {"id": "` + id + `"}}]}, `
		}
		w.stdin = strings.Replace(stateOf("azurerm_linux_virtual_machine", machine), "[", "["+reads("azurerm_managed_disk", data)+reads("azurerm_network_interface", nic), 1)
		_, text := w.delete(exitDone, "--with-attached")
		assert.Contains(t, oneLine(text), "leaves out ours/disks/d-data, which is a data source")
		assert.ElementsMatch(t, []string{machine, system}, w.writes())
	})
}

func TestPreventDestroyStopsAState(t *testing.T) {
	throughBinary(t, func(t *testing.T, w *world) {
		folder := t.TempDir()
		state := filepath.Join(folder, "terraform.tfstate")
		require.NoError(t, os.WriteFile(state, []byte(stateOf("azurerm_key_vault", vault)), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(folder, "main.tf"), []byte("lifecycle {\n  prevent_destroy = true\n}\n"), 0o600))
		_, stderr := w.run(exitMisuse, "--from", state, "--delete", "--yes")
		assert.Contains(t, stderr, filepath.Join(folder, "main.tf")+":2\n")

		w.save("--from", state, "--ignore-prevent-destroy")
		for _, w.stdin = range []string{w.stdin, stateOf("azurerm_key_vault", vault)} {
			cmd := w.command("--delete", "--yes")
			cmd.Dir = folder
			output, _ := cmd.CombinedOutput() // its exit code says more
			assert.Equal(t, exitMisuse, cmd.ProcessState.ExitCode())
			assert.Contains(t, string(output), " main.tf:2\n")
		}
		assert.Empty(t, w.writes())

		w.delete(exitDone, "--from", state, "--ignore-prevent-destroy")
		w.exist(false, vault)
	})
}

func TestASavedSweepHoldsNoSecretAndStillSeesItChange(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		tags := object{"db": "Server=s;Password=" + secret}
		w.loadGroup("ci-1", 0, tags)
		w.loadGroup("ci-2", 0, tags)
		w.save("--subscription", subscription, "--match", "ci-*")
		assert.NotContains(t, w.stdin, secret)
		w.save()
		w.load(object{"id": demoGroups + "ci-1", "tags": object{"db": "Server=s;Password=other"}})
		_, text := w.delete(exitDone)
		assert.Contains(t, oneLine(text), "The tags of group ci-1 have changed")
		assert.Equal(t, []string{diskIn("ci-2"), demoGroups + "ci-2"}, w.writes())
	})
}

func TestWithAttachedStopsForADataSourceThatGoesAlong(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		reads := `[{"mode": "data", "type": "azurerm_managed_disk", "instances": [{"attributes": {"id": "` + disk2 + `"}}]}, `
		w.stdin = strings.Replace(stateOf("azurerm_linux_virtual_machine", machine2), "[", reads, 1)
		_, text := w.delete(exitMisuse, "--with-attached", "--allow", "delete")
		assert.Contains(t, text, "is only a data source")
		assert.Empty(t, w.writes())
		plan, _ := w.runJSON(exitDone, "--with-attached", "--allow", "delete="+disk2)
		assert.Equal(t, 1, plan.Totals["withData"])
		assert.NotContains(t, strings.Join(plan.Warnings, " "), "does not need")

		w.delete(exitDone, "--with-attached", "--keep", disk2, "--allow", "detach")
		w.exist(true, disk2)
		w.exist(false, machine2)
	})
}

func TestLocksCanBeKeptByType(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.delete(exitIncomplete, "--keep-type", "Microsoft.Authorization/locks", "--allow", "detach,unlock", group)
		w.exist(true, lock, storage)
		w.exist(false, vault)
	})
}

func TestAKeptTypeIsConfirmedInASubscriptionThatCanBeRead(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		hidden := "1" + subscription[1:]
		w.loadGroup("ci-1", 0, nil)
		require.NoError(t, w.Inject(armtest.Fault{Path: hidden, Status: 403, Code: "AuthorizationFailed"}))
		w.run(exitIncomplete, append([]string{"--subscription", hidden}, sweepCI("--keep-going", "--keep-type", "Microsoft.KeyVault/vaults")...)...)
		w.exist(false, demoGroups+"ci-1")
	})
}

func TestIDsFollowAKeep(t *testing.T) {
	for flags, want := range map[string]bool{
		"--keep A": true, "-v -keep=A": true,
		"": false, "--keep A -v": false, "--keep A --keep-tag keep=1": false, "--keep A --keep-tag keep -v": false,
	} {
		assert.Equal(t, want, endsInKeep(strings.Fields(flags)), flags)
	}
}
