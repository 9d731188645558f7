package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/internal/transcript"
)

type traceLine struct {
	Event, Method, URL string
	Status             int
	Value              struct{ ID, Outcome string }
}

func readTrace(t *testing.T, path string) (text string, lines []traceLine) {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	for line := range strings.Lines(string(data)) {
		var l traceLine
		require.NoError(t, json.Unmarshal([]byte(line), &l), line)
		lines = append(lines, l)
	}
	return string(data), lines
}

func TestATraceHasNoPlantedSecret(t *testing.T) {
	const (
		own     = "3f2a9c1e-7b4d-4e8a-9c3b-1d5e7f9a2b4c"
		payroll = "/subscriptions/" + own + "/resourceGroups/payroll"
		app     = payroll + "/providers/Microsoft.Web/sites/portal"
		address = payroll + "/providers/Microsoft.Network/publicIPAddresses/old"
	)
	for _, mode := range [][]string{nil, {"--delete", "--yes"}} {
		test := func(t *testing.T, w *world) {
			w.load(
				object{"id": app, "location": "westeurope", "tags": object{"note": "planted-in-a-tag", "owner": "Ann@Contoso.test"}},
				object{"id": app + "/config/appsettings", "properties": object{"PLANTED_NAME": "planted-in-a-setting"}},
				object{"id": payroll + "/providers/Microsoft.Storage/storageAccounts/slips", "location": "westeurope"},
				object{"id": address, "location": "westeurope", "properties": object{"ipAddress": "20.31.28.74"}},
			)
			path := filepath.Join(t.TempDir(), "trace.jsonl")
			w.run(exitDone, append(mode, "--trace", path, "--keep", app, "--keep-tag", "a=planted-in-a-flag", strings.ToUpper(payroll))...)

			text, _ := readTrace(t, path)
			for _, planted := range []string{"planted", "contoso", "20.31.28.74", own, fakearm.PollSignature, "bearer", "eyJ"} {
				assert.NotContains(t, strings.ToLower(text), strings.ToLower(planted))
			}
			assert.Contains(t, text, "/sites/portal/config/appsettings/list")
			assert.Contains(t, text, `"owner":"person1@`)
			assert.Equal(t, mode != nil, strings.Contains(text, "&s=hidden-"), "a signed poll")
			info, err := os.Stat(path)
			require.NoError(t, err)
			assert.EqualValues(t, 0o600, info.Mode().Perm())
		}
		t.Run(strings.Join(mode, " "), func(t *testing.T) { endToEnd(t, test) })
	}
}

func TestATraceTellsWhatARunDid(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		require.NoError(t, w.Inject(demoFaults...))
		path := filepath.Join(t.TempDir(), "trace.jsonl")
		outcomes, _ := w.delete(exitDone, "--trace", path, "--allow", "detach,unlock", group)

		text, lines := readTrace(t, path)
		// The deletes of different resources may end in the same instant, so the order is that of each one's attempts.
		want, got, requests := map[string][]int{}, map[string][]int{}, 0
		for _, r := range w.Requests() {
			if r.Method == http.MethodDelete {
				want[r.Path] = append(want[r.Path], r.Status)
			}
			assert.Contains(t, text, r.Code)
		}
		lastDelete := map[string]int{}
		for i, line := range lines {
			switch line.Event {
			case "outcome":
				assert.EqualValues(t, outcomes[line.Value.ID], line.Value.Outcome, line.Value.ID)
				delete(outcomes, line.Value.ID)
			case "exchange":
				requests++
			}
			if u, err := url.Parse(line.URL); err == nil && line.Method == http.MethodDelete {
				got[u.Path], lastDelete[u.Path] = append(got[u.Path], line.Status), i
			}
		}
		assert.Equal(t, want, got)
		assert.Len(t, w.Requests(), requests)
		assert.Empty(t, outcomes)
		assert.IsIncreasing(t, []int{lastDelete[machine1], lastDelete[network], lastDelete[group]})
	})
}

func TestAnInterruptedRunLeavesItsTrace(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		var interrupt context.CancelCauseFunc
		w.ctx, interrupt = context.WithCancelCause(w.ctx)
		defer time.AfterFunc(20*time.Second, func() { interrupt(errInterrupted) }).Stop()
		path := filepath.Join(t.TempDir(), "trace.jsonl")
		w.run(exitIncomplete, "--delete", "--yes", "--trace", path, machine1)

		text, lines := readTrace(t, path)
		assert.Contains(t, text, `"method":"DELETE"`)
		assert.Equal(t, machine1, lines[len(lines)-1].Value.ID)
	})
}

func TestATraceNeverSpoilsAnotherFile(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		t.Chdir(t.TempDir())
		require.NoError(t, os.WriteFile("ids.txt", []byte(machine1), 0o600))
		for want, args := range map[string][]string{
			"is not a transcript":   {"--trace", "ids.txt", machine1},
			"the file of --from":    {"--trace", "./ids.txt", "--from", "ids.txt"},
			"the file of --journal": {"--trace", "./journal", "--journal", "journal", machine1},
			"the file of --trace":   {"--trace", "./summary", "--summary", "summary", machine1},
			"--trace: open":         {"--trace", "missing/trace", machine1},
		} {
			_, stderr := w.run(exitMisuse, append([]string{"--delete", "--yes"}, args...)...)
			assert.Contains(t, stderr, want)
		}
		assert.Empty(t, w.Requests())
		assert.NoFileExists(t, "journal")
		ids, _ := os.ReadFile("ids.txt")
		assert.Equal(t, machine1, string(ids))

		output, err := os.Create("output")
		require.NoError(t, err)
		defer output.Close()
		assert.Equal(t, exitMisuse, run(w.ctx, system{stdout: output, stderr: output, signIn: w.signIn}, []string{"--trace", "output", machine1}))
	})
}

func TestAFailedTraceOnlyWarns(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		closed, err := os.Create(filepath.Join(t.TempDir(), "closed"))
		require.NoError(t, errors.Join(err, closed.Close()))
		opts, err := parseFlags([]string{"--delete", "--yes", machine1})
		require.NoError(t, err)
		var stderr strings.Builder
		j := newJob(opts, system{stdout: io.Discard, stderr: &stderr, signIn: w.signIn})
		j.trace = transcript.New(closed)

		assert.NoError(t, j.run(w.ctx))
		w.exist(false, machine1)
		assert.Contains(t, stderr.String(), "the transcript of --trace is incomplete")
	})
}

func TestTheDemoCanBeTraced(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		path := filepath.Join(t.TempDir(), "trace.jsonl")
		w.run(exitDone, "--demo", "--trace", path)
		text, _ := readTrace(t, path)
		assert.Contains(t, text, "AnotherOperationInProgress")
	})
}
