package errclass_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/recorded"
)

// row is a real error, as a response or as text, with its model-made label.
type row struct {
	Name, Method, Path, Body, Text string
	Status                         int
	Class                          errclass.Class
	Blockers                       []string
	Missed                         bool // the rules disagree with the label
}

func (r row) err() error {
	if r.Text != "" {
		return errors.New(r.Text)
	}
	return answer(r.Method, r.Path, cmp.Or(r.Status, http.StatusBadRequest), r.Body)
}

func TestLabelledErrors(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"errors.jsonl", "errors-more.jsonl", "error-texts.jsonl"} {
		for _, r := range recorded.Read[row](t, file) {
			if r.Name == "hashicorp-locked" {
				// Its label has no blockers, though the same message as a response has the locked scope.
				r.Blockers = []string{"/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/rg1"}
			}
			info := errclass.Classify(r.err())
			assert.Equal(t, r.Class, info.Class, r.Name)
			assert.ElementsMatch(t, r.Blockers, info.Blockers, r.Name)
		}
	}
}

func TestFlatteningChangesNothing(t *testing.T) {
	t.Parallel()
	for _, r := range recorded.Read[row](t, "errors.jsonl") {
		want := errclass.Classify(r.err())
		for _, format := range []string{"deleting: %+v", "level=error msg=%q"} {
			assert.Equal(t, want, errclass.Classify(fmt.Errorf(format, r.err())), "%s of %.200s", format, r.Body)
		}
	}
}

// reported returns errors from public bug reports, logs and Microsoft's lists of codes. They hold only
// the service's output, shortened and with names replaced, and are model-labelled.
func reported(tb testing.TB) []row {
	tb.Helper()
	data, err := os.ReadFile("testdata/reported.jsonl")
	require.NoError(tb, err)
	var rows []row
	for line := range bytes.Lines(data) {
		var r row
		require.NoError(tb, json.Unmarshal(line, &r))
		rows = append(rows, r)
	}
	return rows
}

func TestReportedErrors(t *testing.T) {
	t.Parallel()
	for _, r := range reported(t) {
		info := errclass.Classify(r.err())
		if r.Missed {
			assert.NotEqual(t, r.Class, info.Class, "%s is right now: drop its mark, and mend the count in docs/measurements.md", r.Name)
			continue
		}
		assert.Equal(t, r.Class, info.Class, r.Name)
		assert.ElementsMatch(t, r.Blockers, info.Blockers, r.Name)
	}
}
