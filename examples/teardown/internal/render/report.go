package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// ReportText says what went, what was changed besides, what is left, why, and what would clear it.
func (v *View) ReportText(s Summary, stopped error) string {
	p := v.reportPage(s)
	if stopped != nil && !slices.ContainsFunc(s.report.Results, isLeft) {
		p.verdict = s.verdict("Stopped") // before a purge or a tidy
	}
	return p.text()
}

// ReportMarkdown is the report for a job summary or a pull request. stopped says why the job was cut short, or is nil.
func (v *View) ReportMarkdown(s Summary, stopped error) string {
	p := v.reportPage(s)
	switch {
	case stopped == nil:
	case s.ran:
		p.verdict = s.verdict("Stopped")
	default:
		p.verdict = own("Stopped before the run.")
	}
	return p.markdown("Teardown report", stopped)
}

func (v *View) reportPage(s Summary) *page {
	p, results := newPage(v.Verbose), s.report.Results
	groups, alternatives := v.sweptGroups(), alternativesOf(v.obstacles())
	if v.Verbose {
		e := p.bareSection("Results")
		for _, r := range results {
			e.labelled(own(string(r.Outcome)).padded(len("interrupted ")), whole(r.ID))
		}
	}
	v.writeDueSoon(p, groups)
	v.writeCounts(p.section("Deleted"), s.gone, groups)
	writeData(p.section("Held data"), s.gone, nil)
	writeNames(p.section("Purged"), 2*shortList, s.purged)
	writeKept(p.section("Kept"), list.Map(results, func(r deleter.Result) kept { return kept{r.ID, r.KeptFor, r.Why} }))
	v.writeChanges(p.section("Outside the input"), s.outside)
	v.writeChanges(p.section("Changed, and put back"), s.undone)
	writeNotLookedFor(p.section("Could not be looked for"), results)
	v.writeNotDeleted(p.section("Not deleted"), s, alternatives)
	changed := p.section("Changed for a delete that did not happen")
	for _, r := range where(results, func(r deleter.Result) bool { return isLeft(r) && r.BeforeSteps != nil }) {
		changed.add("%s: %s", changed.name(r.ID), list.Join(r.BeforeSteps, "; "))
	}
	v.writeLeftovers(p.section("Left behind"), s.leftovers)

	v.writeWarnings(p.notes)
	v.writeScope(p.notes, s.gone)
	needs, _ := alternatives.split(results)
	v.writeMissingKinds(p.notes, needs)
	if len(s.withOutcome(deleter.Interrupted)) > 0 {
		p.notes.add("The run was stopped before it had finished.")
		p.notes.add("Azure goes on with the deletes that it has accepted. It is safe to run again.")
	}
	if p.verdict = s.verdict("Done"); slices.ContainsFunc(results, isLeft) {
		p.verdict = s.verdict("Incomplete")
	}
	return p
}

func (s Summary) verdict(word string) phrase {
	t := s.totals()
	counts := tally(count{t.Deleted, "deleted"}, count{t.Absent, "absent"}, count{t.Kept, "kept"}, count{t.Blocked, "blocked"},
		count{t.Failed, "failed"}, count{t.Skipped, "skipped"}, count{t.Interrupted, "interrupted"})
	return own(fmt.Sprintf("%s after %v: %s.", word, s.took.Round(time.Second), cmp.Or(counts, "nothing to delete")))
}

// writeNotLookedFor writes each gap once, with the resources that it concerns.
func writeNotLookedFor(e *entry, results []deleter.Result) {
	type gap struct{ what, id string }
	var gaps []gap
	for _, r := range results {
		for _, what := range r.Unread {
			gaps = append(gaps, gap{what, r.ID})
		}
	}
	buckets := list.Buckets(gaps, func(g gap) string { return g.what })
	for i, same := range buckets {
		if i == 2*shortList && !e.verbose {
			e.add("and %d more, which %s shows", len(buckets)-i, "-v")
			break
		}
		e.add("%s", Shorten(same.Key)).list(field("for:"), shortList, list.Map(same.Items, func(g gap) phrase { return e.name(g.id) }))
	}
}

// writeNotDeleted writes the causes last, where they stay on the screen. Resources that are left for
// the same cause share one entry.
func (v *View) writeNotDeleted(section *entry, s Summary, alternatives alternatives) {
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
	section.list(own("not started: "), shortList, section.names(notStarted))
	section.list(own("skipped, as they wait for the rest: "), 2*shortList, section.names(s.withOutcome(deleter.Skipped)))

	why := func(r deleter.Result) string {
		if r.Outcome == deleter.Interrupted {
			return s.active[r.ID].waiting
		}
		return shortenAbout(r.Err.Error(), r.Err)
	}
	causeOf := func(r deleter.Result) string {
		return string(r.Outcome) + " " + cmp.Or(list.Join(r.BlockedBy, " "), why(r))
	}
	for _, cause := range list.Buckets(causes, causeOf) {
		first := cause.Items[0]
		needs, instead := alternatives.split(cause.Items)
		names := list.Map(cause.Items, func(r deleter.Result) phrase { return section.name(r.ID) })
		e := section.list(own(string(first.Outcome)+" "), 2*shortList, names)
		e.labelled(field("why:"), say("%s", why(first)))
		toDelete := ids.Set{}
		for _, action := range where(needs, func(a deleter.Action) bool { return a.Kind == deleter.ActionDelete }) {
			toDelete.Add(action.ID)
		}
		e.list(field("by:"), allLines, list.Map(first.BlockedBy, func(id string) phrase {
			if toDelete.Has(id) {
				return say("%s%s", e.name(id), v.stateRemark(deleter.ActionDelete))
			}
			return e.name(id)
		}))
		if errors.Is(first.Err, deleter.ErrStalePlan) {
			e.labelled(field("fix:"), say("%s", v.Approvals.Renewal()))
		} else {
			v.writeFixes(e, first.BlockedBy, needs, instead)
		}
	}
}

func isLeft(r deleter.Result) bool { return r.Err != nil }
