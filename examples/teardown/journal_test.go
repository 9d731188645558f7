package main

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// journalLine has the fields of every kind of line.
type journalLine struct {
	Event, Who, Host, Endpoint, Version string
	Time                                time.Time
	Subscriptions, Args, With           []string
	Method, ID, For, CorrelationID      string
	Before                              json.RawMessage
	Outcome                             deleter.Outcome
	Error                               string
	Report                              *deleter.Report
}

// readJournal returns the whole lines, by their event.
func readJournal(t *testing.T, path string) map[string][]journalLine {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	lines := make(map[string][]journalLine)
	for text := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var line journalLine
		require.NoError(t, json.Unmarshal(text, &line), "%s", text)
		lines[line.Event] = append(lines[line.Event], line)
	}
	return lines
}

// assertJournalled checks that each write that reached the server has its line.
func (w *world) assertJournalled(writes []journalLine) {
	w.t.Helper()
	for _, r := range w.Requests() {
		if r.Method != http.MethodGet && !readByPOST.MatchString(r.Path) {
			assert.True(w.t, slices.ContainsFunc(writes, func(l journalLine) bool {
				return l.Method == r.Method && ids.Equal(l.ID, r.Path) && l.CorrelationID == r.Header.Get("x-ms-correlation-request-id")
			}), "%s", r)
		}
	}
}

func TestJournal(t *testing.T) {
	endToEnd(t, func(t *testing.T, w *world) {
		path := filepath.Join(t.TempDir(), "journal.jsonl")
		w.load(object{"id": diskIn("shop"), "properties": object{"password": secret}})
		w.run(exitDone, "--journal", path, group)
		assert.NoFileExists(t, path, "a plan writes nothing")

		outcomes, _ := w.delete(exitDone, "--journal", path, "--purge", "--allow", "detach,unlock", group)
		lines := readJournal(t, path)
		require.Len(t, lines["start"], 1)
		start := lines["start"][0]
		assert.NotContains(t, []string{start.Who, start.Host, start.Endpoint, start.Version}, "")
		assert.Equal(t, []string{subscription}, start.Subscriptions)
		assert.Contains(t, start.Args, "--purge")
		w.assertJournalled(lines["write"])
		i := slices.IndexFunc(lines["write"], func(l journalLine) bool { return l.ID == diskIn("shop") })
		assert.Contains(t, string(lines["write"][i].Before), secret)
		assert.Len(t, lines["outcome"], len(outcomes))
		for _, line := range lines["outcome"] {
			assert.Equal(t, outcomes[line.ID], line.Outcome)
			assert.Equal(t, line.ID == sql, slices.Contains(line.With, sql+"/databases/orders") && line.ID != group, line.ID)
		}
		require.Len(t, lines["end"], 1)
		assert.True(t, slices.ContainsFunc(lines["end"][0].Report.Results, func(r deleter.Result) bool { return r.Purged }))

		require.NoError(t, os.Chmod(path, 0o644))
		w.delete(exitDone, "--journal", path, vault)
		assert.Len(t, readJournal(t, path)["start"], 2)
		if info, err := os.Stat(path); assert.NoError(t, err) && runtime.GOOS != "windows" {
			assert.Equal(t, os.FileMode(0o600), info.Mode())
		}
	})
}

func TestARunThatIsKilledHasEachWriteInItsJournal(t *testing.T) {
	for n := 1; n <= 6; n++ { // the machine's refused delete, the lock, the machine again, its two disks, and the lock again
		t.Run(strconv.Itoa(n), func(t *testing.T) {
			throughBinary(t, func(t *testing.T, w *world) {
				path := filepath.Join(t.TempDir(), "journal.jsonl")
				w.loadLockedGroup()
				// The disks wait for the machine, so no delete can race with the removal of the lock.
				const machine = ours + "Compute/virtualMachines/m"
				system, data := diskIn("ours"), diskIn("ours")+"2"
				w.load(object{"id": data}, object{"id": machine, "properties": object{"storageProfile": object{
					"osDisk": object{"managedDisk": object{"id": system}}, "dataDisks": []object{{"managedDisk": object{"id": data}}},
				}}})
				cmd := w.command("--delete", "--yes", "--journal", path, "--allow", "unlock", machine, system, data)
				require.NoError(t, cmd.Start())
				require.Eventually(t, func() bool { return len(w.writes()) >= n }, time.Minute, time.Millisecond)
				_, _ = cmd.Process.Kill(), cmd.Wait() // after its last write it may have ended already

				writes := readJournal(t, path)["write"]
				w.assertJournalled(writes)
				if !w.Exists(ourLock) {
					i := slices.IndexFunc(writes, func(l journalLine) bool { return l.ID == ourLock })
					require.NoError(t, w.Load(writes[i].Before))
				}
				assert.Contains(t, string(w.Body(ourLock)), "CanNotDelete")
			})
		})
	}
}

func TestNothingMoreGoesOnceTheJournalIsFull(t *testing.T) {
	throughBinary(t, func(t *testing.T, w *world) {
		path := filepath.Join(t.TempDir(), "journal.jsonl")
		w.loadLockedGroup()
		// The line for the disk, which goes after the machine, is longer than the file may be.
		const machine = ours + "Compute/virtualMachines/m"
		w.load(object{"id": diskIn("ours"), "properties": object{"padding": strings.Repeat("x", 10_000)}},
			object{"id": machine, "properties": object{"storageProfile": object{"osDisk": object{"managedDisk": object{"id": diskIn("ours")}}}}})
		cmd := w.command("--delete", "--yes", "--journal", path, "--allow", "unlock", ourGroup)
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 8 && exec "$@"`, "sh"}, cmd.Args...)
		output, _ := cmd.CombinedOutput() // its exit code says more
		assert.Equal(t, exitIncomplete, cmd.ProcessState.ExitCode())
		assert.Contains(t, string(output), "teardown: the journal cannot be written")

		recorded := list.Map(readJournal(t, path)["write"], func(l journalLine) string { return l.ID })
		assert.Equal(t, []string{machine, ourLock}, recorded)
		assert.Subset(t, recorded, w.writes())
		w.exist(true, diskIn("ours"), ourLock) // the lock is put back, although the journal cannot say so
	})
}

func TestAJournalThatCannotBeOpenedIsMisuse(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		state := tempFile(t, []byte(stateOf("azurerm_key_vault", vault)))
		for path, want := range map[string]string{state: "is not a journal", filepath.Join(t.TempDir(), "no", "such"): "--journal", os.DevNull: "not a regular file"} {
			_, stderr := w.run(exitMisuse, "--delete", "--yes", "--journal", path, vault)
			assert.Contains(t, stderr, want)
		}
		after, err := os.ReadFile(state)
		require.NoError(t, err)
		assert.Equal(t, stateOf("azurerm_key_vault", vault), string(after))
		assert.Empty(t, w.Requests())
	})
}

func TestAJournalGoesOnAfterALineThatWasCutShort(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		path := tempFile(t, []byte(`{"event":"start","ti`))
		for range 2 {
			w.delete(exitDone, "--journal", path, vault)
		}
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, 2, strings.Count(string(data), "\n"+`{"event":"start"`))
	})
}
