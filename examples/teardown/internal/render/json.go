package render

import (
	"encoding/json"
	"io"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/deleter/tfstate"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// planTotals count all that would go, also what is no step.
type planTotals struct {
	Delete    int `json:"delete"`
	Groups    int `json:"groups"`   // in which something goes
	WithData  int `json:"withData"` // of those to delete
	Outside   int `json:"outside"`  // changes and deletes outside the input
	Blocked   int `json:"blocked"`
	Keep      int `json:"keep"`
	Absent    int `json:"absent"`
	Unread    int `json:"unread"`
	Leftovers int `json:"leftovers"`
}

func (v *View) planTotals() planTotals {
	f := v.Forecast
	withData := where(f.Deleted, deleter.HoldsData)
	return planTotals{
		Delete: len(f.Deleted), Groups: ids.CountGroups(f.Deleted), WithData: len(withData), Outside: countChanges(v.outside()),
		Blocked: len(f.Held), Keep: len(f.Kept), Absent: len(f.Absent), Unread: len(v.Unread), Leftovers: len(f.Leftovers),
	}
}

// reportTotals count the results by outcome. Deleted also counts what went without a result of its own.
type reportTotals struct {
	Deleted     int `json:"deleted"`
	Absent      int `json:"absent"`
	Kept        int `json:"kept"`
	Blocked     int `json:"blocked"`
	Failed      int `json:"failed"`
	Skipped     int `json:"skipped"`
	Interrupted int `json:"interrupted"`
	Outside     int `json:"outside"` // changes and deletes outside the input
	Undone      int `json:"undone"`  // resources whose changes were put back
	Leftovers   int `json:"leftovers"`
}

func (s Summary) totals() reportTotals {
	n := func(outcome deleter.Outcome) int { return len(s.withOutcome(outcome)) }
	return reportTotals{
		Deleted: len(s.gone), Absent: n(deleter.Absent), Kept: n(deleter.Kept), Blocked: n(deleter.Blocked),
		Failed: n(deleter.Failed), Skipped: n(deleter.Skipped), Interrupted: n(deleter.Interrupted),
		Outside: countChanges(s.outside), Undone: countChanges(s.undone), Leftovers: len(s.leftovers),
	}
}

// countChanges returns how many resources outside the input are changed, deleted or broken for good.
func countChanges(changes []deleter.Change) int {
	changed := ids.Set{}
	for _, c := range changes {
		if changed.Add(c.With...); c.Kind != "" && !c.Undone && !waivesSearch(c) {
			changed.Add(c.ID)
		}
	}
	return len(changed)
}

// remarks are the fields that the tool adds to both a plan and a report.
type remarks struct {
	Warnings      []string       `json:"warnings"`
	Subscriptions []subscription `json:"subscriptions,omitempty"`
	Groups        []sweptGroup   `json:"groups,omitempty"`
	Skipped       []skipped      `json:"skippedInState,omitempty"`
	Fixes         []fix          `json:"fixes,omitempty"`
	Error         string         `json:"error,omitempty"`   // why the tool stopped before its first write
	Stopped       string         `json:"stopped,omitempty"` // why a run was cut short
}

// fix is an action that lacks its approval.
type fix struct {
	Kind    deleter.ActionKind `json:"kind"`
	ID      string             `json:"id"`
	Flag    string             `json:"flag"`
	Instead bool               `json:"instead,omitempty"` // another fix clears the same blocker
}

func (v *View) missingFixes(needs, instead []deleter.Action) (fixes []fix) {
	for i, actions := range [][]deleter.Action{needs, instead} {
		for _, action := range where(unique(actions, approvalOf), v.isMissing) {
			fixes = append(fixes, fix{action.Kind, action.ID, input.Approval{Kind: action.Kind, ID: action.ID}.Flag(), i > 0})
		}
	}
	return fixes
}

type skipped struct {
	Address string `json:"address"`
	Why     string `json:"why"`
}

func (v *View) remarks(fixes []fix, stopped error) remarks {
	r := remarks{
		Fixes:         fixes,
		Warnings:      append([]string{}, v.Warnings...),
		Subscriptions: v.subscriptions(),
		Groups:        v.sweptGroups(),
		Skipped:       list.Map(v.Skipped, func(s tfstate.Skipped) skipped { return skipped(s) }),
	}
	if stopped != nil {
		r.Error = stopped.Error()
	}
	return r
}

// WritePlanJSON writes the plan in the form that can be saved. stopped says why it may not be run, or is nil.
func (v *View) WritePlanJSON(w io.Writer, stopped error) error {
	req := v.Request
	req.SweptTags = redactSweptTags(req.SweptTags)
	if len(v.Plan.Steps) == 0 {
		req.IDs = []string{} // this tells an empty plan from one that has lost its steps
	}
	return writeMerged(w, v.Plan, v.remarks(v.missingFixes(actionsOf(v.obstacles())), stopped), struct {
		Teardown input.Request    `json:"teardown"`
		Totals   planTotals       `json:"totals"`
		Unread   []deleter.Result `json:"unreadInput,omitempty"`
	}{req, v.planTotals(), v.Unread})
}

// WriteReportJSON writes the report. stopped says why the tool stopped early, or is nil.
func (v *View) WriteReportJSON(w io.Writer, s Summary, stopped error) error {
	fixes := v.missingFixes(alternativesOf(v.obstacles()).split(s.report.Results))
	r := v.remarks(fixes, stopped)
	if s.ran {
		r.Stopped, r.Error = r.Error, ""
	}
	return writeMerged(w, s.report, r, struct {
		Totals reportTotals `json:"totals"`
	}{s.totals()})
}

// writeMerged writes the fields of several JSON objects as one. The library's types have their own
// MarshalJSON, so a struct cannot embed them.
func writeMerged(w io.Writer, objects ...any) error {
	merged := make(map[string]json.RawMessage)
	for _, object := range objects {
		data, err := json.Marshal(object)
		if err == nil {
			err = json.Unmarshal(data, &merged)
		}
		if err != nil {
			return err
		}
	}
	data, err := json.Marshal(merged)
	if err != nil {
		return err
	}
	return writeJSON(w, data)
}
