package render

import (
	"cmp"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// Summary is what a run came to.
type Summary struct {
	report    *deleter.Report
	gone      []string // all that the run deleted, in the graph or not
	purged    []string
	outside   []deleter.Change // those that last
	undone    []deleter.Change
	leftovers []deleter.Leftover
	active    map[string]*activity // what was under way when the run was interrupted
	took      time.Duration
}

// Summarize adds up a report. run is nil if the tool has stopped before the run.
func (v *View) Summarize(report *deleter.Report, run *Progress) Summary {
	nameFlagIn(report)
	s := Summary{report: report}
	if run == nil {
		return s
	}
	s.active, s.took = run.active, time.Since(run.began)
	reported, deleted, inInput := ids.Set{}, ids.Set{}, v.Request.Covers()
	for _, r := range report.Results {
		if reported.Add(r.ID); r.Outcome == deleter.Deleted {
			s.gone = append(s.gone, deleted.AddNew(r.ID)...)
			if !inInput(r.ID) { // --with-attached has added it
				s.outside = append(s.outside, deleter.Change{Action: deleter.Action{Kind: deleter.ActionDelete, ID: r.ID}})
			}
		}
		if r.Purged {
			s.purged = append(s.purged, r.ID)
		}
	}
	// A child has no result of its own, but cannot outlive its parent.
	for _, id := range slices.Concat(v.Forecast.Deleted, v.Forecast.Held) {
		if deleted.Encloses(id) {
			s.gone = append(s.gone, reported.AddNew(id)...)
		}
	}
	undone, byAction := make(map[deleter.Action]bool), ids.Set{}
	for _, r := range report.Results {
		for _, action := range r.Undone {
			undone[action] = true
		}
	}
	for _, r := range report.Results {
		s.leftovers = append(s.leftovers, r.Leftovers...)
		removed := reported.AddNew(r.Removed...)
		s.gone = append(s.gone, removed...)
		for _, action := range r.Actions {
			byAction.Add(action.ID)
			if undone[action] {
				s.undone = addChange(s.undone, deleter.Change{Action: action})
			} else {
				s.outside = addChange(s.outside, deleter.Change{Action: action})
			}
		}
		shown := func(id string) bool { return deleted.Encloses(id) || byAction.Has(id) }
		if along := slices.DeleteFunc(removed, shown); len(along) > 0 {
			s.outside = append(s.outside, deleter.Change{Action: deleter.Action{ID: r.ID}, With: along})
		}
	}
	return s
}

// addChange adds a change once, however many resources it was made for.
func addChange(changes []deleter.Change, c deleter.Change) []deleter.Change {
	isSame := func(other deleter.Change) bool {
		return other.Kind == c.Kind && ids.Equal(other.ID, c.ID) && (!isBreak(c.Action) || ids.Equal(other.For, c.For))
	}
	if slices.ContainsFunc(changes, isSame) {
		return changes
	}
	return append(changes, c)
}

// withOutcome returns the ids of the results that have an outcome.
func (s Summary) withOutcome(outcome deleter.Outcome) (all []string) {
	for _, r := range s.report.Results {
		if r.Outcome == outcome {
			all = append(all, r.ID)
		}
	}
	return all
}

// ReportText says what went, what was changed besides, what is left, why, and what would clear it.
func (v *View) ReportText(s Summary) string {
	p := &page{verbose: v.Verbose}
	if p.verbose {
		for _, r := range s.report.Results {
			p.line("%-11s %s", r.Outcome, r.ID)
		}
	}
	p.section("Deleted:")
	p.countsByGroup(s.gone, v.whyChosen())
	p.section("Held data:")
	writeData(p, s.gone, nil)
	p.section("Purged:")
	p.list("  ", 2*shortList, p.names(s.purged))
	p.section("Kept:")
	writeKept(p, s.report.Results, func(r deleter.Result) (id, keptFor, why string) { return r.ID, r.KeptFor, r.Why })
	p.section("Outside the input:")
	v.writeChanges(p, s.outside)
	p.section("Changed, and put back:")
	v.writeChanges(p, s.undone)
	p.section("Could not be looked for:")
	writeNotLookedFor(p, s.report.Results)
	p.section("Not deleted:")
	v.writeNotDeleted(p, s)
	p.section("Changed for a delete that did not happen:")
	for _, r := range s.report.Results {
		if isLeft(r) && r.BeforeSteps != nil {
			p.text("  ", "%s: %s", p.name(r.ID), list.Join(r.BeforeSteps, "; "))
		}
	}
	p.section("Left behind:")
	v.writeLeftovers(p, s.leftovers)

	p.section("")
	v.writeWarnings(p)
	v.writeReportTotals(p, s)
	return p.String()
}

// writeNotLookedFor writes each gap once, with the resources that it concerns.
func writeNotLookedFor(p *page, results []deleter.Result) {
	type gap struct{ what, id string }
	var gaps []gap
	for _, r := range results {
		for _, what := range r.Unread {
			gaps = append(gaps, gap{what, r.ID})
		}
	}
	buckets := list.Buckets(gaps, func(g gap) string { return g.what })
	for i, same := range buckets {
		if i == 2*shortList && !p.verbose {
			p.line("  and %d more, which -v shows", len(buckets)-i)
			break
		}
		p.text("  ", "%s", Shorten(same.Key))
		p.list("    for:    ", shortList, list.Map(same.Items, func(g gap) string { return p.name(g.id) }))
	}
}

// writeNotDeleted writes the causes last, where they stay on the screen. Resources that are left for
// the same cause share one entry.
func (v *View) writeNotDeleted(p *page, s Summary) {
	var notStarted []string
	var causes []deleter.Result
	for _, r := range s.report.Results {
		switch {
		case r.Outcome == deleter.Interrupted && s.active[r.ID] == nil:
			notStarted = append(notStarted, r.ID)
		case isLeft(r) && r.Outcome != deleter.Skipped:
			causes = append(causes, r)
		}
	}
	p.list("  not started: ", shortList, p.names(notStarted))
	p.list("  skipped, as they wait for the rest: ", 2*shortList, p.names(s.withOutcome(deleter.Skipped)))

	why := func(r deleter.Result) string {
		if r.Outcome == deleter.Interrupted {
			return s.active[r.ID].waiting
		}
		return Shorten(r.Err.Error())
	}
	causeOf := func(r deleter.Result) string {
		return string(r.Outcome) + " " + cmp.Or(list.Join(r.BlockedBy, " "), why(r))
	}
	for _, cause := range list.Buckets(causes, causeOf) {
		first := cause.Items[0]
		needs, instead := v.splitNeeds(cause.Items)
		p.list("  "+string(first.Outcome)+" ", 2*shortList, list.Map(cause.Items, func(r deleter.Result) string { return p.name(r.ID) }))
		p.text("    why:    ", "%s", why(first))
		p.list("    by:     ", allLines, list.Map(first.BlockedBy, func(id string) string {
			if slices.ContainsFunc(needs, input.Approval{Kind: deleter.ActionDelete, ID: id}.Covers) {
				return p.name(id) + v.stateRemark(deleter.ActionDelete)
			}
			return p.name(id)
		}))
		v.writeFixes(p, first.BlockedBy, needs, instead)
	}
}

func (v *View) writeReportTotals(p *page, s Summary) {
	needs, _ := v.splitNeeds(s.report.Results)
	if kinds := v.missingKinds(needs); kinds != "" {
		p.line("To approve every fix of these kinds: --allow %s", kinds)
	}
	t, verdict := s.totals(), "Done"
	if slices.ContainsFunc(s.report.Results, isLeft) {
		verdict = "Incomplete"
	}
	counts := tally(count{t.Deleted, "deleted"}, count{t.Absent, "absent"}, count{t.Kept, "kept"}, count{t.Blocked, "blocked"},
		count{t.Failed, "failed"}, count{t.Skipped, "skipped"}, count{t.Interrupted, "interrupted"})
	p.text("", "%s after %v: %s.", verdict, s.took.Round(time.Second), cmp.Or(counts, "nothing to delete"))
	if t.Interrupted > 0 {
		p.line("Azure goes on with the deletes that it has accepted. It is safe to run again.")
	}
}

func isLeft(r deleter.Result) bool { return r.Err != nil }
