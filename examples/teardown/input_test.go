package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
)

// editPlan changes the saved plan that is the next run's input.
func (w *world) editPlan(edit func(plan object)) {
	w.t.Helper()
	var plan object
	require.NoError(w.t, json.Unmarshal([]byte(w.stdin), &plan))
	edit(plan)
	edited, err := json.Marshal(plan)
	require.NoError(w.t, err)
	w.stdin = string(edited)
}

func (w *world) takeOut(id string) {
	w.t.Helper()
	w.editPlan(func(plan object) {
		steps := plan["steps"].([]any)
		left := slices.DeleteFunc(slices.Clone(steps), func(step any) bool { return step.(object)["id"] == id })
		require.Len(w.t, left, len(steps)-1)
		plan["steps"] = left
	})
}

func TestExportsAreDeleted(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		inputs := []string{`[{"id": "` + strings.ReplaceAll(alerts, " ", "%20") + `"}]` + "\n" + `{"id": "` + vault + `"}`}
		for _, name := range []string{"portal.csv", "graph-explorer.csv", "export-csv.csv"} {
			data, err := os.ReadFile("testdata/" + name)
			require.NoError(t, err)
			inputs = append(inputs, string(data))
		}
		for _, w.stdin = range inputs {
			w.load(object{"id": alerts}, object{"id": vault})
			outcomes, _ := w.delete(exitDone)
			assert.Equal(t, map[string]deleter.Outcome{alerts: deleter.Deleted, vault: deleter.Deleted}, outcomes)
			w.exist(false, alerts, vault)
		}
	})
}

func TestBadInputIsMisuseAndPrintsNoSecret(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		w.load(object{"id": alerts})
		noBreak := strings.ReplaceAll(alerts, " ", "\u00a0")
		for text, want := range map[string]string{
			"[\n\"" + vault + "\",\n" + secret + "]": "line 3: not valid JSON",
			"name,resourceId\na," + vault:            `the columns are "name", "resourceId"`,
			vault + ",westeurope":                    "give each id alone",
			network + "%2Fsubnets%2Fweb":             "without URL escapes",

			noBreak:                      "unusual space (U+00A0), so copy",
			`["` + noBreak + `"]`:        "unusual space (U+00A0), so copy",
			"id;name\n" + noBreak + ";a": "unusual space (U+00A0), so copy",
			noBreak + "-mistyped":        "unusual space (U+00A0); type the name again",
			vault + "\u200b":             "invisible character (U+200B)",
			strings.Replace(vault, "p-s", "p\u2011s", 1): "U+2011",

			"-----BEGIN PRIVATE KEY-----\n/" + secret + "\n": "line 2: it is not an id",
			"AccountName=a;AccountKey=" + secret:             "in case they are secrets",
			vault + "?sig=" + secret:                         "give each id alone",
			vault + "," + secret:                             "give each id alone",
		} {
			w.stdin = text
			stdout, stderr := w.run(exitMisuse, "--delete", "--yes", "--format=json")
			assert.Contains(t, stderr, want, text)
			assert.NotContains(t, stdout+stderr, secret)
		}
		assert.Empty(t, w.writes())
	})
}

func TestAPastedIDToKeepIsMisuse(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		w.load(object{"id": alerts})
		noBreak := strings.ReplaceAll(alerts, " ", "\u00a0")
		_, stderr := w.run(exitMisuse, "--delete", "--yes", "--keep", noBreak, alerts)
		assert.Contains(t, stderr, "U+00A0")

		w.save(alerts)
		w.editPlan(func(plan object) { plan["teardown"].(object)["keep"] = []string{noBreak} })
		_, stderr = w.run(exitMisuse, "--delete", "--yes")
		assert.Contains(t, stderr, "U+00A0")
		assert.Empty(t, w.writes())
	})
}

func TestANameMayReallyHoldANoBreakSpace(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		id := strings.ReplaceAll(alerts, " ", "\u00a0")
		w.load(object{"id": id})
		w.save(id)
		for _, want := range []deleter.Outcome{deleter.Deleted, deleter.Absent} {
			outcomes, _ := w.delete(exitDone)
			assert.Equal(t, want, outcomes[id])
		}
	})
}

func TestAPlanWithAStepThatCannotBeAddressedRuns(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		const odd = demoGroups + "g/providers/Microsoft.Insights/actionGroups/"
		w.load(object{"id": diskIn("g")}, object{"id": odd + "a "}, object{"id": odd + "50%"})
		w.save("--empty", demoGroups+"g")
		outcomes, _ := w.delete(exitIncomplete)
		assert.Equal(t, map[string]deleter.Outcome{diskIn("g"): deleter.Deleted, odd + "a ": deleter.Blocked, odd + "50%": deleter.Blocked}, outcomes)
	})
}

func TestAResultWithNoRowsIsDone(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		for text, flags := range map[string][]string{"[]": nil, `{"data": [], "count": 0}`: {"--empty"}, `{"value": []}`: {"--keep-tag=keep"}} {
			w.stdin = text
			w.run(exitDone, flags...)
			w.run(exitDone, append(flags, "--delete", "--yes")...)
			outcomes, _ := w.delete(exitDone, flags...)
			assert.Empty(t, outcomes)

			w.save(flags...)
			assert.Contains(t, w.stdin, `"steps": []`)
			w.delete(exitDone)
		}
		w.stdin = "\n"
		w.run(exitMisuse)
		assert.Empty(t, w.writes())
	})
}

func TestAStepThatWouldGoAlongCannotBeTakenOut(t *testing.T) {
	const database = sql + "/databases/orders"
	endToEnd(t, func(t *testing.T, w *world) {
		refuses := func(id, taker string) {
			w.run(exitDone)
			w.takeOut(id)
			_, stderr := w.run(exitMisuse, "--delete", "--yes")
			assert.Contains(t, stderr, taker+`"; take that step out too`)
			assert.Contains(t, stderr, "--keep")
		}
		for _, c := range []struct {
			args      []string
			id, taker string
		}{
			{[]string{group}, database, sql},
			{[]string{group}, disk2, machine2},
			{[]string{sql, database}, database, sql},
			{[]string{"--with-attached", machine2, disk2}, disk2, machine2},
		} {
			w.save(c.args...)
			w.editPlan(func(plan object) { delete(plan["teardown"].(object), "takenAlong") }) // as earlier releases saved it
			refuses(c.id, c.taker)
		}

		// Here no other step mentions that the disk had one.
		w.save("--empty", group)
		refuses(disk2, machine2)
		assert.Empty(t, w.writes())

		w.takeOut(machine2)
		w.run(exitDone)
	})
}

func TestAPlanOfTheSecondReleaseKeepsARetaggedGroup(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		const retagged, alsoRetagged, untouched = demoGroups + "ci-café", demoGroups + "ci-kayıt", demoGroups + "ci-thé"
		for _, id := range []string{retagged, alsoRetagged, untouched} {
			w.load(object{"id": id, "tags": object{"ttl": "1"}})
		}
		w.save("--subscription", subscription, "--match", "ci-*")
		w.editPlan(func(plan object) {
			request, swept := plan["teardown"].(object), object{}
			for key, tags := range request["sweptTags"].(object) {
				swept[strings.ToLower(strings.ToUpper(key))] = tags
			}
			request["sweptTags"], plan["version"] = swept, 2
			delete(plan, "tagDigests")
		})
		w.load(object{"id": retagged, "tags": object{"ttl": "2"}}, object{"id": alsoRetagged, "tags": object{"ttl": "2"}})
		outcomes, _ := w.delete(exitDone)
		assert.Equal(t, map[string]deleter.Outcome{retagged: deleter.Kept, alsoRetagged: deleter.Kept, untouched: deleter.Deleted}, outcomes)
	})
}
