package main

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
)

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(data)
}

func TestMarkdownKeepsNamesAsTextAndHidesSecrets(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		const hostile = "@octocat #1 :tada: <img src=x> [a](https://example.test) *b* | c"
		const groupLock = demoGroups + "g/providers/Microsoft.Authorization/locks/_audit_ hold"
		w.load(object{"id": diskIn("g")}, object{
			"id": demoGroups + "theirs/providers/Microsoft.Compute/virtualMachines/vm", "tags": object{"a": hostile, "db": "Server=s;Password=" + secret},
			"properties": object{"storageProfile": object{"osDisk": object{"managedDisk": object{"id": diskIn("g")}}}},
		}, object{"id": groupLock, "properties": object{"level": "CanNotDelete", "notes": "pwd=" + secret + " Ask ann@example.test\n# now"}})

		markdown, text := w.run(exitDone, "--format", "markdown", "-v", demoGroups+"g")
		assert.True(t, strings.HasPrefix(markdown, "## Teardown plan\n\n**Plan: nothing to delete, 2 blocked.**\n"), markdown)
		assert.Contains(t, markdown, "\n### Blockers\n")
		assert.Contains(t, markdown, "  - tags: `a="+hostile+"`, `db=[redacted]`\n")
		assert.Contains(t, markdown, "  - notes: `[redacted] Ask ann@example.test\\n# now`\n")
		assert.Contains(t, markdown, "  - fix: `--allow 'unlock="+groupLock+"'`\n")
		ownWords := regexp.MustCompile("`[^`\n]*`|(?m)^#+ |\\*\\*").ReplaceAllString(markdown, "")
		assert.Regexp(t, `^[A-Za-z\d\s.,:()-]*$`, ownWords)
		assert.Contains(t, text, "A run also tries what is blocked, and deletes it if what blocks it has gone.\nPlan: ")
		assert.NotContains(t, markdown+text, secret)
	})
}

func TestTheSummaryGetsEachResult(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		summary := tempFile(t, []byte("<p>an earlier step"))
		_, stderr := w.run(exitMisuse, "--summary", filepath.Join(summary, "below"), "--delete", "--yes", vault)
		assert.Contains(t, stderr, "--summary: ")
		w.run(exitMisuse, "--summary", summary, "--from", summary)
		assert.Empty(t, w.Requests())

		early, _ := w.run(exitMisuse, "--summary", summary, "--format", "markdown", "no-id")
		assert.Regexp(t, "^## Teardown report\n\n\\*\\*Stopped before the run.\\*\\*\n\n- \\*\\*Stopped:\\*\\* `id 1: it is not an id", early)
		w.run(exitIncomplete, "--summary", summary, "--delete", "--yes", "--max-resources", "1", machine2)
		out, _ := w.runJSON(exitDone, "--summary", summary, "--delete", "--yes", machine2)
		assert.Equal(t, 2, out.Totals["deleted"])

		documents := strings.Split(readFile(t, summary), "\n\n## Teardown ")
		require.Len(t, documents, 4)
		assert.Equal(t, "<p>an earlier step", documents[0])
		assert.Equal(t, early, "## Teardown "+documents[1])
		assert.Regexp(t, "(?s)^plan.*--max-resources is 1.*### To delete", documents[2])
		assert.Regexp(t, "(?s)^report.*Done after .*: 2 deleted.*### Deleted", documents[3])
	})
}

func TestTheSummaryIsWrittenIfStdoutIsClosed(t *testing.T) {
	throughBinary(t, func(t *testing.T, w *world) {
		reader, writer, err := os.Pipe()
		require.NoError(t, err)
		defer writer.Close()
		require.NoError(t, reader.Close())
		summary := filepath.Join(t.TempDir(), "new.md")
		cmd := w.command("--summary", summary, "--delete", "--yes", machine2)
		cmd.Stdout = writer
		require.Error(t, cmd.Run())
		assert.Contains(t, readFile(t, summary), ": 2 deleted.")
	})
}

func TestASweepTellsWhatIsDueSoon(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		time.Sleep(time.Until(time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC))) // the virtual clock starts in 2000
		start := time.Now().UTC()
		in := func(hours int) string { return start.Add(time.Duration(hours) * time.Hour).Format(time.RFC3339) }
		w.loadGroup("ci-a", 0, object{"until": in(50), "owner": "ann@example.test", "dbPassword": secret})
		w.loadGroup("ci-b", 0, object{"until": in(2)})
		w.loadGroup("ci-later", 0, object{"until": in(80)})
		w.loadGroup("ci-over", 0, object{"until": in(-2)})
		w.loadGroup("ci-slip", 0, object{"until": "AccountKey=\"" + secret + "\""})
		summary := tempFile(t, nil)

		stdout, stderr := w.run(exitDone, sweepCI("--expiry-tag", "until", "--due-within", "3d", "--format", "json", "--summary", summary)...)
		section := "Due within 3d:\n  group ci-b, at " + in(2) + "\n    tags:   until=" + in(2) + "\n  group ci-a, at " + in(50) +
			"\n    tags:   dbPassword=[redacted], owner=ann@example.test,\n"
		assert.Equal(t, 2, strings.Count(stderr, section), "in the plan and in the report:\n%s", stderr)
		assert.NotContains(t, stderr, "ci-a: ", "it is not among the spared groups too")
		assert.Contains(t, readFile(t, summary), "### Due within 3d\n\n- group `ci-b`, at "+in(2))
		assert.NotContains(t, stdout+stderr+readFile(t, summary), secret)

		type group struct {
			ID, Why, Due string
			DueSoon      bool
			Tags         map[string]string
		}
		var out struct{ Groups []group }
		require.NoError(t, json.Unmarshal([]byte(stdout), &out))
		groups := make(map[string]group)
		for _, g := range out.Groups {
			groups[path.Base(g.ID)] = g
			assert.Equal(t, g.Due == in(2) || g.Due == in(50), g.DueSoon, g.ID)
		}
		for name, due := range map[string]string{"ci-a": in(50), "ci-b": in(2), "ci-later": in(80), "ci-over": in(-2), "ci-slip": ""} {
			assert.Equal(t, due, groups[name].Due, name)
		}
		assert.Equal(t, map[string]string{"until": in(50), "owner": "ann@example.test", "dbPassword": "[redacted]"}, groups["ci-a"].Tags)
		assert.Equal(t, map[string]string{}, groups["shop"].Tags)
		assert.Contains(t, groups["ci-slip"].Why, "until is [redacted], which")
	})
}

func TestAGroupThatGoesWithItsManagerIsNotSpared(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		const cluster, nodes = demoGroups + "ci-1/providers/Microsoft.ContainerService/managedClusters/aks", demoGroups + "MC_nodes"
		w.load(object{"id": cluster, "properties": object{"nodeResourceGroup": "MC_nodes"}}, object{"id": nodes, "managedBy": cluster})
		out, stderr := w.runJSON(exitDone, sweepCI()...)
		w.exist(false, nodes)
		assert.Contains(t, stderr, "Spared groups:\n  the name matches no pattern:\n    shared, shop\n")
		assert.Contains(t, oneLine(stderr), "group MC_nodes, and 0 in it (goes with its manager ci-1/managedClusters/aks)")
		require.Equal(t, nodes, out.Groups[1].ID)
		assert.Equal(t, "goes with its manager "+cluster, out.Groups[1].Why)
	})
}

func TestIDsInAzuresWordsAndInNoGroupStayWhole(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		const definition = "/subscriptions/" + subscription + "/providers/Microsoft.Authorization/policyDefinitions/no-public-ips"
		const message = "The policy of " + network + " says no."
		w.load(object{"id": definition})
		require.NoError(t, w.Inject(armtest.Fault{Method: "DELETE", ID: definition, Status: 403, Code: "RequestDisallowedByPolicy", Message: message}))
		report, progress := w.run(exitIncomplete, "--delete", "--yes", definition)
		for _, text := range []string{report, progress} {
			assert.Contains(t, oneLine(text), "failed "+definition)
			assert.Contains(t, oneLine(text), message)
		}
	})
}
