package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/list"
	"github.com/disarm/disarm/examples/teardown/internal/render"
	"github.com/disarm/disarm/internal/exhaustive"
	"github.com/disarm/disarm/internal/fakearm"
)

const (
	ourGroup = demoGroups + "ours"
	ours     = ourGroup + "/providers/Microsoft."
	theirs   = demoGroups + "theirs/providers/Microsoft."

	ourNetwork = ours + "Network/virtualNetworks/net"
	ourAccount = ours + "CognitiveServices/accounts/ai"
)

// kindCase is an estate in which the delete of ourGroup needs one action.
type kindCase struct {
	estate []json.RawMessage
	id     string // of the action
	write  string // a part of the path that only the action writes to
	code   int    // without the approval
}

var kindCases = map[string]kindCase{
	"modify": {
		[]json.RawMessage{fakearm.PairedNamespaces(ours+"ServiceBus/namespaces/a", theirs+"ServiceBus/namespaces/b")},
		theirs + "ServiceBus/namespaces/b", "/breakPairing", exitIncomplete,
	},
	"discard": {
		[]json.RawMessage{fakearm.BackupVault(ours+"DataProtection/backupVaults/v", diskIn("theirs"), false)},
		ours + "DataProtection/backupVaults/v/backupInstances/d", "/backupInstances/", exitIncomplete,
	},
	"purge": {
		[]json.RawMessage{fakearm.Network(ourNetwork, "a"), json.RawMessage(`{"id": "` + ourAccount + `", "location": "westeurope",
			"properties": {"networkInjections": [{"subnetArmId": "` + ourNetwork + `/subnets/a"}]}}`)},
		ourAccount, "/purge|/deletedAccounts/", exitIncomplete,
	},
	"tidy": {
		[]json.RawMessage{fakearm.PeeredNetworks(ourNetwork, theirs+"Network/virtualNetworks/hub")},
		fakearm.PeeringID(theirs+"Network/virtualNetworks/hub", ourNetwork), "/hub/virtualNetworkPeerings/", exitDone,
	},
}

func TestAnApprovedKindIsShownAndCarriedOut(t *testing.T) {
	t.Parallel()
	for kind, c := range kindCases {
		for name, allow := range map[string]string{"by kind": kind, "by id": kind + "=" + strings.ToUpper(c.id), "saved": kind} {
			t.Run(kind+" "+name, func(t *testing.T) {
				run := inWorld
				// On the real clock a run takes up to half a minute, so the built tool runs once for each
				// kind, and in the quick run only for the fastest.
				if name == "saved" && (kind == "discard" || exhaustive.On()) {
					run = endToEnd
				}
				run(t, func(t *testing.T, w *world) {
					require.NoError(t, w.Load(c.estate...))
					args := []string{"--delete", "--yes", "--allow", allow}
					if name == "saved" {
						w.save(ourGroup)
					} else {
						args = append(args, ourGroup)
					}
					report, plan := w.run(exitDone, args...)
					for _, text := range []string{plan, report} {
						assert.Contains(t, oneLine(text), "Outside the input: "+kind+" "+render.Name(c.id))
						assert.NotContains(t, text, "behind:")
					}
					assert.Equal(t, name == "by kind", strings.Contains(plan, "also covers blockers that only the run finds"))
					assert.Regexp(t, c.write, list.Join(w.writes(), " "))
					w.exist(false, ourGroup)
				})
			})
		}
	}
}

func TestNoOtherApprovalCarriesAKindOut(t *testing.T) {
	for kind, c := range kindCases {
		others := strings.Replace(list.Join(input.ActionKinds, ","), ","+kind, "", 1)
		for name, flags := range map[string][]string{
			"other kinds": {"--allow", others},
			"another id":  {"--allow", kind + "=" + c.id + "2"},
			"protected":   {"--allow", kind, "--protect", render.Shorten(ids.Group(c.id))},
		} {
			t.Run(kind+" "+name, func(t *testing.T) {
				inWorld(t, func(t *testing.T, w *world) {
					require.NoError(t, w.Load(c.estate...))
					code := c.code
					if name == "protected" && ids.Group(c.id) == ourGroup {
						code = exitDone // all of it is kept
					}
					w.delete(code, append(flags, ourGroup)...)
					assert.NotRegexp(t, c.write, list.Join(w.writes(), " "))
				})
			})
		}
	}
}

func TestAMissingApprovalNamesTheFlag(t *testing.T) {
	for _, kind := range []string{"modify", "discard", "purge"} {
		for _, format := range []string{"text", "json"} {
			inWorld(t, func(t *testing.T, w *world) {
				require.NoError(t, w.Load(kindCases[kind].estate...))
				report, progress := w.run(exitIncomplete, "--delete", "--yes", "--format", format, ourGroup)
				for _, text := range []string{report, progress} {
					assert.Contains(t, oneLine(text), "the run needs the approval of --allow to "+kind)
					assert.NotContains(t, text, "Deleter.")
				}
			})
		}
	}
}

func TestASavedPlanApprovesNoKindForWhatCameLater(t *testing.T) {
	for kind, c := range kindCases {
		t.Run(kind, func(t *testing.T) {
			inBothVersions(t, func(t *testing.T, w *world) {
				if w.savesVersion1 && kind == "modify" {
					return // version 1 may modify a blocker that is new
				}
				w.load(object{"id": ourNetwork + "/subnets/a"}, object{"id": ours + "ServiceBus/namespaces/a"}, object{"id": ours + "DataProtection/backupVaults/v"})
				w.save(ourGroup)
				require.NoError(t, w.Load(c.estate...))
				w.delete(exitIncomplete, "--allow", kind)
				assert.NotRegexp(t, c.write, list.Join(w.writes(), " "))
			})
		})
	}
}
