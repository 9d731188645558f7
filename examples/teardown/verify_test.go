package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
)

func TestAnIDWithExtraTextIsNotAbsent(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		w.load(object{"id": alerts})
		for line, want := range map[string]string{
			vault + ",westeurope": "give each id alone", vault + "  shop-secrets": "give each id alone", vault + " # old": "give each id alone",
			vault + "|audit": "give each id alone", vault + ";x": "give each id alone", alerts + ",global": "give each id alone",
			`"` + vault + `","westeurope"`:             "give each id alone",
			`["` + vault + `|audit"]`:                  "give each id alone",
			vault + ": failed":                         "give each id alone",
			vault + "\u3000old":                        "give each id alone",
			group + ",westeurope":                      "give each id alone",
			strings.Replace(alerts, "é", "e\u0301", 1): "apart from their letters",
			vault[:len(vault)-4] + "...":               "-ExpandProperty",
		} {
			w.stdin = line
			_, stderr := w.run(exitMisuse, "--delete", "--yes")
			assert.Contains(t, stderr, want, line)
		}
		assert.Empty(t, w.writes())

		// A name may really hold a space, and is absent once it has gone.
		for _, want := range []deleter.Outcome{deleter.Deleted, deleter.Absent} {
			outcomes, _ := w.delete(exitDone, alerts)
			assert.Equal(t, want, outcomes[alerts])
		}
	})
}

func TestURLsAndJSONLines(t *testing.T) {
	endToEnd(t, func(_ *testing.T, w *world) {
		w.load(object{"id": alerts}, object{"id": diskIn("a")}, object{"id": diskIn("b")})
		w.stdin = `{"ResourceId": "` + diskIn("a") + `/"}` + "\n" + `{"id": "https://management.azure.com` + diskIn("b") + `?api-version=1"}`
		w.delete(exitDone)
		w.delete(exitDone, "https://portal.azure.com/#@example.com/resource"+strings.Replace(alerts, "é ", "%C3%A9%20", 1)+"/overview")
		w.exist(false, alerts, diskIn("a"), diskIn("b"))
		w.exist(true, demoGroups+"a")
	})
}

func TestAKeepThatCannotBeConfirmedStopsTheTool(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		typo := strings.Replace(disk2, "/disks/", "/disk/", 1)
		require.NoError(t, w.Inject(
			armtest.Fault{ID: typo, Status: 404, Code: "InvalidResourceType"},
			armtest.Fault{Method: "GET", ID: diskIn("hidden"), Status: 403, Code: "AuthorizationFailed"},
			armtest.Fault{Path: "/providers/Microsoft.Hidden", Status: 403, Code: "AuthorizationFailed"},
		))
		for _, c := range []struct {
			code              int
			flag, value, want string
		}{
			{exitMisuse, "--keep", typo, "check its spelling"},
			{exitMisuse, "--keep", strings.Replace(disk2, "Compute", "Compte", 1), "--keep"},
			{exitMisuse, "--keep", network + "/subnet/web", "--keep"},
			{exitMisuse, "--keep", group + "z", "no such resource"},
			{exitIncomplete, "--keep", diskIn("hidden"), "cannot be confirmed"},
			{exitMisuse, "--keep-tag", "a,b", "repeat --keep-tag"},
			{exitMisuse, "--keep-tag", "a=1 b=2", "repeat --keep-tag"},
			{exitMisuse, "--keep-type", "Microsoft.Compute/disk", "no such type"},
			{exitMisuse, "--keep-type", "Microsoft.Compte/disks", "no such type"},
			{exitIncomplete, "--keep-type", "Microsoft.Hidden/things", "cannot be confirmed"},
		} {
			_, stderr := w.run(c.code, "--delete", "--yes", "--keep-going", c.flag, c.value, machine2)
			assert.Contains(t, stderr, c.want)
		}
		assert.Empty(t, w.writes())
	})
}

func TestATagMayHoldAComma(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.load(object{"id": vault, "tags": object{"owners": "a,b"}})
		outcomes, _ := w.delete(exitDone, "--keep-tag", "owners=a,b", vault)
		assert.Equal(t, deleter.Kept, outcomes[vault])
	})
}

func TestKeepType(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		w.load(object{"id": diskIn("g")}, object{"id": demoGroups + "g/providers/Microsoft.Network/routeTables/r"})
		out, _ := w.runJSON(exitDone, "--delete", "--yes", "--keep-type", "microsoft.compute/DISKS", "--keep-type", "Microsoft.Compute/virtualMachines",
			"--keep-type", "Microsoft.Compute/snapshots", demoGroups+"g")
		assert.Equal(t, []string{
			"--keep-type Microsoft.Compute/virtualMachines matches only in other groups.", "--keep-type Microsoft.Compute/snapshots matches nothing.",
		}, out.Warnings)
		assert.Equal(t, 1, out.Totals["deleted"])
		w.exist(true, diskIn("g"))
	})
}
