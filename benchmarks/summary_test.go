package benchmarks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/internal/bench"
	"github.com/disarm/disarm/internal/fakearm"
)

// This file writes the part of docs/measurements.md that is generated. It is short, but leaves out no miss.

// aim is the most that a teardown should take, over the polled floor.
const aim = 1.15

// summary is Markdown with one row for each estate. The list below the table says where disarm does worse than a model.
func summary(results []result) string {
	var text strings.Builder
	text.WriteString("| Estate | Resources | disarm, s | × floor | × polled floor | Terraform, s | CLI, s | azcore, s | Group delete, s |\n")
	text.WriteString("|---|" + strings.Repeat("--:|", 8) + "\n")
	var throttled int
	var requests, quicker []float64
	var lost []string
	for _, r := range results {
		ours := r.rows[0]
		polled := fmt.Sprintf("%.2f", ours.runs.mean(bench.Run.PolledRatio))
		if ours.runs.mean(bench.Run.PolledRatio) > aim {
			polled = "**" + polled + "**"
		}
		fmt.Fprintf(&text, "| %s | %d | %s | %.2f | %s | %s | %s | %s | %s |\n",
			r.estate.Name, len(r.estate.Resources), ours.runs.timeCell(), ours.runs.mean(bench.Run.Ratio), polled,
			r.of(AzureRM).runs.timeCell(), r.of(CLI).runs.timeCell(), r.of(Unlimited).runs.timeCell(), r.drawn.timeCell())

		for _, run := range slices.Concat(ours.runs, ours.noRetryAfter) {
			throttled += run.Throttled()
		}
		requests = append(requests, ours.runs.requests()/r.of(AzureRM).runs.requests())
		quicker = append(quicker, 100*r.quicker)
		if theirs := r.of(Unlimited).noRetryAfter; theirs != nil && theirs.seconds() < ours.noRetryAfter.seconds() {
			lost = append(lost, r.estate.Name)
		}
	}
	fmt.Fprintf(&text, "\n- The aim is at most %.2f times the polled floor. **A bold figure misses it.**\n", aim)
	fmt.Fprintf(&text, "- disarm sends %.1f to %.1f times as many requests as Terraform. %d of them were throttled.\n",
		slices.Min(requests), slices.Max(requests), throttled)
	fmt.Fprintf(&text, "- Group delete beats disarm in %.0f to %.0f%% of its random draws, depending on the estate.\n",
		slices.Min(quicker), slices.Max(quicker))
	fmt.Fprintf(&text, "- If the fake sends no Retry-After, azcore beats disarm on these estates: %s.\n", cmp.Or(strings.Join(lost, ", "), "none"))
	return text.String()
}

// of returns the client's row, which is empty if the client was not measured.
func (r result) of(client bench.Client) row {
	for _, row := range r.rows {
		if row.name == client.Name {
			return row
		}
	}
	return row{}
}

func (s sample) timeCell() string {
	if len(s) == 0 {
		return "not run"
	}
	return fmt.Sprintf("%.0f", s.seconds())
}

// caseSummary is the table of the cases to be shown, and of each other case that is over a limit.
func caseSummary(shown, others []caseResult) string {
	over := slices.DeleteFunc(slices.Clone(others), func(r caseResult) bool {
		return !slices.ContainsFunc(r.figures, func(f bench.Figure) bool { return !f.Holds() })
	})
	return caseTable(slices.Concat(shown, over)) +
		fmt.Sprintf("\nThe command prints %d more cases. None of them is over a limit.\n", len(others)-len(over))
}

func TestSummaryShowsWhereDisarmDoesWorse(t *testing.T) {
	runs := func(seconds, requests int) sample {
		took := time.Duration(seconds) * time.Second
		return sample{{Time: took, Floor: 80 * time.Second, PolledFloor: 100 * time.Second, Requests: make([]fakearm.Request, requests)}}
	}
	terraform := row{name: AzureRM.Name, runs: runs(300, 10)}
	throttled := runs(110, 1)
	throttled[0].Requests[0].Throttled = true
	text := summary([]result{
		{&bench.Estate{Name: "Quick"}, []row{{"disarm", runs(104, 20), throttled}, terraform}, runs(200, 1), 0},
		{&bench.Estate{Name: "Slow"}, []row{{"disarm", runs(120, 50), runs(120, 1)}, terraform, {Unlimited.Name, runs(130, 1), runs(90, 1)}}, runs(150, 1), 0.3},
	})
	assert.Contains(t, text, "| Quick | 0 | 104 | 1.30 | 1.04 | 300 | not run | not run | 200 |\n")
	assert.Contains(t, text, "| Slow | 0 | 120 | 1.50 | **1.20** | 300 | not run | 130 | 150 |\n")
	assert.Contains(t, text, "2.0 to 5.0 times as many requests as Terraform. 1 of them")
	assert.Contains(t, text, "in 0 to 30% of")
	assert.Contains(t, text, "on these estates: Slow.")
}

func TestCaseSummaryLeavesOutNoMiss(t *testing.T) {
	taking := func(name string, minutes float64) caseResult {
		return caseResult{name, []bench.Figure{{Value: minutes, Limit: 5, Unit: "minutes"}}}
	}
	text := caseSummary([]caseResult{taking("Shown", 1)}, []caseResult{taking("Within", 2), taking("Over", 6)})
	assert.Contains(t, text, "| Shown | 1 minutes | 5 minutes |\n| Over | **6 minutes, over the limit** | 5 minutes |\n\nThe command prints 1 more")
}
