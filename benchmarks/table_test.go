package benchmarks

import (
	"fmt"
	"strings"
	"testing"

	"github.com/disarm/disarm/internal/bench"
	"github.com/disarm/disarm/internal/fakearm"
)

// sample is the runs of one client on one estate.
type sample []bench.Run

func (s sample) mean(of func(bench.Run) float64) (mean float64) {
	for _, run := range s {
		mean += of(run) / float64(len(s))
	}
	return mean
}

func (s sample) meanCount(of func(bench.Run) int) float64 {
	return s.mean(func(r bench.Run) float64 { return float64(of(r)) })
}

func (s sample) seconds() float64 {
	return s.mean(func(r bench.Run) float64 { return r.Time.Seconds() })
}

func (s sample) requests() float64 {
	return s.meanCount(func(r bench.Run) int { return len(r.Requests) })
}

// cells gives the time, the ratio, and the requests: all, throttled and refused.
func (s sample) cells() string {
	return fmt.Sprintf(" %.0f | **%.2f** | %.0f | %s | %s |",
		s.seconds(), s.mean(bench.Run.Ratio),
		s.requests(), rounded(s.meanCount(bench.Run.Throttled)), rounded(s.meanCount(bench.Run.Refused)))
}

// rounded is "0" only for none at all.
func rounded(mean float64) string {
	if mean > 0 && mean < 1 {
		return "<1"
	}
	return fmt.Sprintf("%.0f", mean)
}

// row is the runs of one client on one estate.
type row struct {
	name               string
	runs, noRetryAfter sample
}

// result is all that was measured on one estate.
type result struct {
	estate  *bench.Estate
	rows    []row   // disarm's main row is the first
	drawn   sample  // the draws of the model of `az group delete`
	quicker float64 // the share of those draws that beat the first row, with Retry-After
}

// compare measures each client on the estate, once for each seed, with and without Retry-After.
func compare(t *testing.T, e *bench.Estate, firstSeed, seeds uint64, groupDelete GroupDelete, clients ...bench.Client) result {
	t.Helper()
	measure := func(client bench.Client, noRetryAfter bool) (runs sample) {
		for seed := range seeds {
			runs = append(runs, bench.Measure(t, e, client, bench.Conditions{Seed: firstSeed + seed, NoRetryAfter: noRetryAfter}))
		}
		return runs
	}
	r := result{estate: e}
	for _, client := range clients {
		r.rows = append(r.rows, row{client.Name, measure(client, false), measure(client, true)})
	}
	ours := r.rows[0].runs
	for i, run := range ours {
		seed := firstSeed + uint64(i)
		groups := bench.GroupsOf(t, e, bench.Conditions{Seed: seed})
		for _, took := range groupDelete.Times(groups, seed) {
			r.drawn = append(r.drawn, bench.Run{Time: took, Floor: run.Floor, Requests: make([]fakearm.Request, len(groups))})
			if took < run.Time {
				r.quicker += 1 / float64(drawsPerSeed*len(ours))
			}
		}
	}
	return r
}

// detail is a table in Markdown, with a row for each client. Each figure is the mean over the seeds. The last row is
// that of `az group delete`, and the text says how it compares with the first.
func (r result) detail() string {
	var rows strings.Builder
	for _, row := range r.rows {
		fmt.Fprintf(&rows, "| %s |%s%s\n", row.name, row.runs.cells(), row.noRetryAfter.cells())
	}
	fmt.Fprintf(&rows, "| %s |%s%[2]s\n", groupDeleteName, r.drawn.cells())

	e, ours := r.estate, r.rows[0].runs
	floor := ours.mean(func(r bench.Run) float64 { return r.Floor.Seconds() })
	polled := ours.mean(func(r bench.Run) float64 { return r.PolledFloor.Seconds() / r.Floor.Seconds() })
	return fmt.Sprintf("### %s\n\n%d resources. The floor is %.0f s, and the polled floor %.2f times that. ", e.Name, len(e.Resources), floor, polled) +
		fmt.Sprintf("The first row's left half takes **%.2f** times the polled floor.\n\n", ours.mean(bench.Run.PolledRatio)) +
		"| Simulated | Time, s | × floor | Requests | Throttled | Refused | No Retry-After: time, s | × floor | Requests | Throttled | Refused |\n" +
		"|---|" + strings.Repeat("--:|", 10) + "\n" + rows.String() + "\n" +
		verdict(ours.seconds(), r.rows[0].noRetryAfter.seconds(), r.drawn.seconds(), r.quicker)
}

// verdict says whether disarm loses to the delete of whole groups, by their mean times in seconds. quicker is the share
// of that model's draws that beat disarm with Retry-After.
func verdict(ours, oursWithoutRetryAfter, theirs, quicker float64) string {
	var text string
	switch {
	case theirs < ours:
		text = fmt.Sprintf("**disarm loses to `az group delete` here,** by %.0f s.", ours-theirs)
	case theirs < oursWithoutRetryAfter:
		text = fmt.Sprintf("**With no Retry-After, disarm loses to `az group delete` here,** by %.0f s.", oursWithoutRetryAfter-theirs)
	default:
		text = fmt.Sprintf("disarm is %.0f s ahead of `az group delete`.", theirs-ours)
	}
	return fmt.Sprintf("%s That model beats the first row's left half in %.0f%% of its draws.\n", text, 100*quicker)
}

// caseResult is the figures of one case.
type caseResult struct {
	name    string
	figures []bench.Figure
}

func measureCases(t *testing.T, cases ...bench.Case) (results []caseResult) {
	t.Helper()
	for _, c := range cases {
		results = append(results, caseResult{c.Name, c.Measure(t)})
	}
	return results
}

// caseTable is Markdown that shows each figure beside its limit.
func caseTable(results []caseResult) string {
	var text strings.Builder
	text.WriteString("### Failures, plans and polls\n\n| Simulated | Measured | At most |\n|---|---|---|\n")
	for _, r := range results {
		var values, limits []string
		for _, f := range r.figures {
			value := quantity(f.Value, f.Unit)
			if !f.Holds() {
				value = "**" + value + ", over the limit**"
			}
			if values = append(values, value); f.Limit > 0 {
				limits = append(limits, quantity(f.Limit, f.Unit))
			}
		}
		fmt.Fprintf(&text, "| %s | %s | %s |\n", r.name, strings.Join(values, "; "), strings.Join(limits, "; "))
	}
	return text.String()
}

// quantity has three significant digits, or more for a large value.
func quantity(value float64, unit string) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f %s", value, unit)
	}
	return fmt.Sprintf("%.3g %s", value, unit)
}
