package main

import (
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

func diskIn(group string) string { return demoGroups + group + "/providers/Microsoft.Compute/disks/d" }

// loadGroup adds a group with one disk.
func (w *world) loadGroup(name string, age time.Duration, tags object) {
	w.load(object{"id": demoGroups + name, "createdTime": time.Now().Add(-age), "tags": tags}, object{"id": diskIn(name)})
}

func sweepCI(more ...string) []string {
	return append([]string{"--subscription", subscription, "--match", "ci-*", "--delete", "--yes"}, more...)
}

func TestNightlySweep(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		time.Sleep(time.Until(time.Date(2002, 1, 1, 0, 0, 0, 0, time.UTC))) // the virtual clock starts in 2000
		const old, young = 50 * time.Hour, 3 * time.Hour
		day := func(offset int) string { return time.Now().UTC().AddDate(0, 0, offset).Format(time.DateOnly) }
		w.loadGroup("ci-old", old, nil)
		w.loadGroup("ci-expired", young, object{"deleteafter": "2001-01-01"})
		w.loadGroup("ci-young", young, nil)
		w.loadGroup("ci-extended", old, object{"DeleteAfter": day(2)})
		w.loadGroup("ci-ambiguous", old, object{"DeleteAfter": "03/04/2001"})
		w.loadGroup("ci-persist", old, object{"persist": ""})
		w.loadGroup("ci-prod", old, nil)

		out, stderr := w.runJSON(exitDone, sweepCI("--older-than", "1d", "--expiry-tag", "DeleteAfter",
			"--keep-tag", "persist", "--protect", "*-prod", "--max-groups", "2", "--keep-going", "--purge")...)
		want := map[string]string{
			"ci-old": "ago", "ci-expired": "expired at", "ci-young": "too young", "ci-extended": "expires at", "ci-ambiguous": "ambiguous",
			"ci-persist": "a keep rule", "ci-prod": "protected by *-prod", "shop": "no pattern", "shared": "no pattern",
		}
		assert.Len(t, out.Groups, len(want))
		for _, c := range out.Groups {
			name := path.Base(c.ID)
			assert.Contains(t, c.Why, want[name])
			assert.Contains(t, oneLine(stderr), c.Why)
			assert.Equal(t, name == "ci-old" || name == "ci-expired", c.Chosen, name)
			w.exist(!c.Chosen, c.ID)
		}
		assert.Equal(t, 2, strings.Count(oneLine(stderr), "did not look at what lies outside resource groups"), "in the plan and the report")
		assert.Equal(t, 4, out.Totals["deleted"])
		assert.Empty(t, out.Warnings)
	})
}

// loadUsedVault adds the group ci-1 with a disk and a vault, and a tagged group that uses the vault.
func (w *world) loadUsedVault() (usedVault string) {
	usedVault = demoGroups + "ci-1/providers/Microsoft.KeyVault/vaults/keys"
	w.loadGroup("ci-1", 0, nil)
	w.loadGroup("archive", 0, object{"persist": "yes"})
	w.load(object{"id": usedVault, "properties": object{"vaultUri": "https://keys.vault.azure.net/"}}, object{
		"id": demoGroups + "archive/providers/Microsoft.Storage/storageAccounts/archive",
		"properties": object{"encryption": object{
			"keySource": "Microsoft.Keyvault", "keyvaultproperties": object{"keyname": "k", "keyvaulturi": "https://keys.vault.azure.net/"},
		}},
	})
	return usedVault
}

func TestWhatAKeptGroupUsesStaysInAChosenGroup(t *testing.T) {
	for _, rule := range [][]string{{"--keep-tag", "persist"}, {"--protect", "archive"}} {
		t.Run(rule[0], func(t *testing.T) {
			endToEnd(t, func(t *testing.T, w *world) {
				used := w.loadUsedVault()
				out, _ := w.runJSON(exitIncomplete, sweepCI(rule...)...)
				assert.Equal(t, 2, out.Totals["blocked"])
				w.exist(true, used)
				w.exist(false, diskIn("ci-1"))

				// A rule that names the vault itself says that the group is meant to stay.
				w.run(exitDone, sweepCI(append(rule, "--keep", used)...)...)
				w.exist(true, used)
			})
		})
	}
}

func TestAnExpiryTagThatNoGroupHas(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.loadGroup("ci-1", 0, object{"DeleteAfter": "2099-01-01"})
		time.Sleep(time.Hour)
		for _, name := range []string{"DeleteAfter,ExpiresOn", "DeleteAfter=2099-01-01"} {
			_, stderr := w.run(exitMisuse, sweepCI("--older-than", "1min", "--expiry-tag", name)...)
			assert.Contains(t, stderr, "give one name")
		}
		out, _ := w.runJSON(exitDone, sweepCI("--expiry-tag", "ExpiresOn")...)
		assert.Equal(t, []string{"--expiry-tag ExpiresOn is on no group."}, out.Warnings)
		assert.Empty(t, w.writes())
	})
}

func TestASweepPurgesInATaggedGroupAndCanRunAgain(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.loadGroup("ci-1", 0, object{"owner": "ci"})
		w.load(object{"id": demoGroups + "ci-1/providers/Microsoft.KeyVault/vaults/keys", "location": "westeurope"})
		w.save("--subscription", subscription, "--match", "ci-*", "--purge")
		for range 2 {
			out, _ := w.runJSON(exitDone, "--delete", "--yes", "--purge")
			assert.Empty(t, out.Warnings)
			assert.Zero(t, out.Totals["leftovers"])
		}
		assert.Contains(t, list.Join(w.writes(), " "), "/deletedVaults/keys/purge")
	})
}

func TestAFailedSearchHoldsBackVaults(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		used := w.loadUsedVault()
		require.NoError(t, w.Inject(armtest.Fault{Path: "Microsoft.ResourceGraph", Status: 403, Code: "AccessDenied"}))
		out, _ := w.runJSON(exitIncomplete, sweepCI("--keep-tag", "persist", "--keep-going")...)
		assert.Contains(t, list.Join(out.Warnings, " "), "Resource Graph")
		w.exist(true, used)
		w.exist(false, diskIn("ci-1"))
	})
}

func TestSweepByTags(t *testing.T) {
	endToEnd(t, func(_ *testing.T, w *world) {
		w.loadGroup("both", 0, object{"Env": "test", "owner": "ci"})
		w.loadGroup("one", 0, object{"env": "test"})
		w.run(exitDone, "--subscription", subscription, "--tag", "env=test", "--tag", "OWNER", "--delete", "--yes")
		w.exist(false, demoGroups+"both")
		w.exist(true, diskIn("one"))
	})
}

func TestSweepWithNoMatch(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		out, _ := w.runJSON(exitDone, sweepCI("--keep", vault)...)
		assert.Equal(t, []deleter.Result{}, out.Results)
		assert.Equal(t, []string{}, out.Warnings)
		assert.Contains(t, out.Totals, "deleted")

		w.runJSON(exitDone, sweepCI("--keep-type", "Microsoft.Compute/disks")...)
		out, _ = w.runJSON(exitMisuse, sweepCI("--keep-type", "Microsoft.Compute/disk")...)
		assert.Contains(t, out.Error, "no such type")

		w.save("--subscription", subscription, "--match", "ci-*")
		w.loadGroup("ci-1", 0, nil)
		stdout, _ := w.run(exitDone, "--delete", "--yes")
		assert.Contains(t, stdout, "nothing to delete")
		assert.Empty(t, w.writes())
	})
}

func TestLimitsStopTheRunBeforeAnyWrite(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		w.loadGroup("ci-1", 0, nil)
		w.loadGroup("ci-2", 0, nil)
		out, _ := w.runJSON(exitIncomplete, sweepCI("--max-groups", "1", "--keep-going")...)
		assert.Contains(t, out.Error, "2 groups, and --max-groups is 1")
		assert.Len(t, out.Groups, 4)

		// The machine's disk is no step, but would go.
		out, _ = w.runJSON(exitIncomplete, "--max-resources", "1", "--delete", "--yes", machine2)
		assert.Contains(t, out.Error, "up to 2 resources would go")
		w.run(exitIncomplete, "--max-resources", "1", machine2)
		assert.Empty(t, w.writes())
		w.run(exitDone, "--max-resources", "2", "--delete", "--yes", machine2)
		w.exist(false, disk2)
	})
}

func TestALimitHoldsAgainstWhatArrivesLater(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.loadGroup("ci-1", 0, nil)
		w.atPrompt(func() { w.load(object{"id": diskIn("ci-1") + "2"}) })
		stdout, _ := w.run(exitIncomplete, "--delete", "--max-resources", "2", "--allow", "delete", demoGroups+"ci-1")
		assert.Contains(t, stdout, "the limits were checked on a plan without this")
		w.exist(true, diskIn("ci-1")+"2")
	})
}

func TestKeepGoing(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		w.loadGroup("ci-1", 0, nil)
		w.loadGroup("ci-2", 0, nil)
		require.NoError(t, w.Inject(armtest.Fault{ID: demoGroups + "ci-1/resources", Status: 403, Code: "AuthorizationFailed"}))
		out, _ := w.runJSON(exitIncomplete, sweepCI()...)
		assert.Contains(t, out.Error, "AuthorizationFailed")
		w.exist(true, diskIn("ci-2"))

		out, _ = w.runJSON(exitIncomplete, sweepCI("--keep-going")...)
		failed := out.Results[len(out.Results)-1]
		assert.Equal(t, demoGroups+"ci-1", failed.ID)
		assert.ErrorContains(t, failed.Err, "AuthorizationFailed")
		assert.Equal(t, 1, out.Totals["failed"])
		w.exist(true, diskIn("ci-1"))
		w.exist(false, demoGroups+"ci-2")
	})
}

// onRead is a keyboard that changes the world before it types yes.
type onRead func()

func (change onRead) Read(p []byte) (int, error) {
	change()
	return copy(p, "yes\n"), nil
}

func (w *world) atPrompt(change func()) { w.terminal = &fakeTerminal{Reader: onRead(change)} }

func TestAGroupThatIsTaggedAfterItWasChosenStays(t *testing.T) {
	choose := []string{"--subscription", subscription, "--match", "ci-*"}
	for name, run := range map[string]func(w *world, retag func()) string{
		"at the prompt": func(w *world, retag func()) string {
			w.atPrompt(retag)
			stdout, _ := w.run(exitDone, append(choose, "--delete")...)
			return stdout
		},
		"after the plan was saved": func(w *world, retag func()) string {
			w.save(choose...)
			retag()
			stdout, _ := w.run(exitDone, "--delete", "--yes")
			return stdout
		},
	} {
		inWorld(t, func(t *testing.T, w *world) {
			w.loadGroup("ci-1", 0, nil)
			w.loadGroup("ci-2", 0, object{"owner": "ci"})
			stdout := run(w, func() { w.load(object{"id": demoGroups + "ci-1", "tags": object{"DeleteAfter": "2099-01-01"}}) })
			assert.Contains(t, stdout, "The tags of group ci-1 have changed", name)
			w.exist(true, diskIn("ci-1"))
			w.exist(false, demoGroups+"ci-2")
		})
	}
}

func TestProtect(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		w.loadGroup("prod-1", 0, nil)
		w.loadGroup("prod-2", 0, nil)
		w.loadGroup("ci-1", 0, nil)
		outcomes, stderr := w.delete(exitDone, "--protect", "PROD-*", demoGroups+"prod-1", diskIn("prod-2"), demoGroups+"ci-1")
		assert.Equal(t, deleter.Kept, outcomes[demoGroups+"prod-1"])
		assert.Contains(t, stderr, "group prod-1 stays: --protect PROD-* covers it")
		w.exist(true, diskIn("prod-1"), diskIn("prod-2"))
		w.exist(false, demoGroups+"ci-1")
	})
}

func TestProtectStopsActions(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		before := w.Body(outsider)
		w.delete(exitIncomplete, "--protect", "shared", "--allow", "detach,unlock,delete", group)
		w.exist(true, routes)
		assert.JSONEq(t, string(before), string(w.Body(outsider)))
		w.exist(false, network)
	})
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90m": 90 * time.Minute, "7d": 168 * time.Hour, "1d12h": 36 * time.Hour, "0.5d": 12 * time.Hour,
		"7": 0, "0d": 0, "-1d": 0, "1d2": 0, "999999999d": 0, "1w": 0, "": 0,
	} {
		got, err := parseDuration(text)
		assert.Equal(t, want, got, text)
		assert.Equal(t, want == 0, err != nil, text)
	}
}

func TestTimeoutAndPatience(t *testing.T) {
	for _, flag := range []string{"--timeout", "--patience"} {
		t.Run(flag, func(t *testing.T) {
			endToEnd(t, func(t *testing.T, w *world) {
				require.NoError(t, w.Inject(armtest.Fault{Method: "DELETE", Status: 409, Code: "AnotherOperationInProgress"}))
				began := time.Now()
				w.delete(exitIncomplete, flag, "2s", vault)
				assert.Less(t, time.Since(began), time.Minute)
			})
		})
	}
}
