package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
)

const (
	group = "/subscriptions/s/resourceGroups/g"
	disk  = group + "/providers/Microsoft.Compute/disks/d"
)

type noApprovals struct{}

func (noApprovals) Covers(deleter.Action) bool           { return false }
func (noApprovals) Veto(deleter.Action) string           { return "" }
func (noApprovals) VetoBlocker(string) string            { return "" }
func (noApprovals) Renewal() string                      { return "" }
func (noApprovals) UnplannedKinds() []deleter.ActionKind { return nil }

func viewOf(steps ...deleter.Step) *View {
	v := &View{Plan: &deleter.Plan{Steps: steps}, Approvals: noApprovals{}}
	v.Forecast, v.Request.IDs = v.Plan.Forecast(nil), []string{group}
	return v
}

func summaryOf(v *View, results ...deleter.Result) Summary {
	run := StartProgress(context.Background(), io.Discard, nil, len(results))
	run.Stop()
	return v.Summarize(&deleter.Report{Results: results}, run)
}

func TestSubscriptionsAreNamed(t *testing.T) {
	v := viewOf(deleter.Step{ID: disk, Expect: deleter.Deleted})
	const outsideGroups = "The sweep did not look at what lies outside resource groups"
	assert.NotContains(t, v.PlanText(), outsideGroups)

	v.Swept, v.Subscriptions = []string{"S", "t", "u"}, map[string]string{"s": "Dev \x1b@all", "t": "Test"}
	s := summaryOf(v, deleter.Result{ID: disk, Outcome: deleter.Deleted})
	for _, text := range []string{v.PlanText(), v.ReportText(s, nil)} {
		assert.Contains(t, text, `  subscription s (Dev \x1b@all)`)
		assert.Contains(t, text, "Subscription: t (Test), u\n"+outsideGroups)
	}
	assert.Contains(t, v.PromptText(), `Subscription: s (Dev \x1b@all)`)
	assert.Contains(t, v.PlanMarkdown(nil), "- subscription `s` (`Dev \\x1b@all`)\n")

	var plan, report strings.Builder
	require.NoError(t, errors.Join(v.WritePlanJSON(&plan, nil), v.WriteReportJSON(&report, s, nil)))
	for _, document := range []string{plan.String(), report.String()} {
		var out struct{ Subscriptions json.RawMessage }
		require.NoError(t, json.Unmarshal([]byte(document), &out))
		assert.JSONEq(t, `[{"id": "s", "name": "Dev \u001b@all"}, {"id": "t", "name": "Test"}, {"id": "u"}]`, string(out.Subscriptions))
	}
}

func TestAStepThatIsExpectedToFailSaysWhy(t *testing.T) {
	v := viewOf(deleter.Step{ID: disk, Expect: deleter.Failed, Why: "it has no delete"},
		deleter.Step{ID: disk + "2", Expect: deleter.Failed, Denied: "no role", Why: "no role"})
	text := v.PlanText()
	assert.Contains(t, text, "Expected to fail:\n  g/disks/d\n    why:    it has no delete\n")
	assert.Contains(t, text, "expected to refuse:\n  g/disks/d2\n    why:    no role\n")
	assert.Contains(t, text, "Expected to stay:\n  disks (2)\n")
	assert.NotContains(t, text, "blockers")
	v.Verbose = true
	assert.Contains(t, v.PlanText(), "blocked "+disk+"\n  why     it has no delete\n")
}

func TestTheMarkdownSaysWhyARunWasStopped(t *testing.T) {
	v := viewOf(deleter.Step{ID: disk, Expect: deleter.Deleted})
	v.Warn("an early warning")
	assert.Contains(t, v.SignInText("a test"), "an early warning")
	s := summaryOf(v, deleter.Result{ID: disk, Outcome: deleter.Interrupted, Err: context.DeadlineExceeded})
	markdown := v.ReportMarkdown(s, errors.New("--deadline has passed\nrun again"))
	assert.Contains(t, markdown, "**Stopped after 0s: 1 interrupted.**\n\n- **Stopped:** `--deadline has passed`\n  - `run again`\n")
	assert.Contains(t, markdown, "- Warning: `an early warning`\n")
	assert.NotContains(t, v.ReportText(s, nil), "an early warning")
}

// BenchmarkLargePlan has one lock that blocks each step, and for each step a user of its own.
func BenchmarkLargePlan(b *testing.B) {
	for _, n := range []int{2000, 20000} {
		steps := make([]deleter.Step, n)
		for i := range steps {
			id := fmt.Sprint(disk, i)
			steps[i] = deleter.Step{ID: id, Expect: deleter.Blocked, Blockers: []deleter.Blocker{
				{ID: disk + "-lock", Actions: []deleter.Action{{Kind: deleter.ActionUnlock, ID: disk + "-lock", For: id}}},
				{ID: id + "-user", Actions: []deleter.Action{{Kind: deleter.ActionBreak, ID: id + "-user", For: id}}},
			}}
		}
		v := viewOf(steps...)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				require.NotEmpty(b, v.PlanText())
				require.LessOrEqual(b, len(v.PlanMarkdown(nil)), commentLimit)
				require.NoError(b, v.WritePlanJSON(io.Discard, nil))
			}
		})
	}
}
