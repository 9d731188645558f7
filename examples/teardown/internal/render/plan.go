package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/deleter/tfstate"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// PlanText returns the plan for a person who must decide. What needs most thought comes last, where
// it stays on the screen.
func (v *View) PlanText() string { return v.planPage().text() }

// PlanMarkdown returns the plan for a job summary or a pull request. stopped says why it was not run, or is nil.
func (v *View) PlanMarkdown(stopped error) string {
	return v.planPage().markdown("Teardown plan", stopped)
}

func (v *View) planPage() *page {
	f, p := v.Forecast, newPage(v.Verbose)
	groups, obstacles := v.sweptGroups(), v.obstacles()
	if v.Verbose {
		v.writeSteps(p.bareSection("Steps"))
	}
	losing := ids.SetOf(list.Map(f.Deleted, ids.Group)...)
	writeChoices(p.section("Spared groups"), where(groups, func(g sweptGroup) bool { return g.spared && !g.DueSoon }))
	v.writeDueSoon(p, groups)
	writeChoices(p.section("Chosen groups that lose nothing"), where(groups, func(g sweptGroup) bool { return g.Chosen && !losing.Has(g.ID) }))
	v.writeSkipped(p.section("Skipped in the state"))

	v.writeCounts(p.section("To delete"), f.Deleted, groups)
	writeData(p.section("Holds data"), f.Deleted, f.Held)
	v.writePurges(p.section("To purge"), phrase{})
	writeKept(p.section("To keep"), list.Map(v.Plan.Steps, func(s deleter.Step) kept { return kept{s.ID, s.KeptFor, s.Why} }))
	writeNames(p.section("Absent already"), shortList, f.Absent)
	writeNames(p.section("Being deleted already"), shortList, v.stepIDs(func(s deleter.Step) bool { return s.State == "Deleting" }))
	writeNames(p.section("In a Failed state"), shortList, v.stepIDs(func(s deleter.Step) bool { return s.State == "Failed" }))
	v.writeUnread(p.section("Could not be read, and left out"))
	writeNames(p.section("Not read whole, so the run may meet more"), shortList, v.stepIDs(func(s deleter.Step) bool { return len(s.Unread) > 0 }))
	v.writeBeforeSteps(p.section("Changed first, if their delete needs it"))
	v.writeChanges(p.section("Outside the input"), v.outside())
	v.writeHeld(p, obstacles)
	v.writeLeftovers(p.section("Would be left behind"), f.Leftovers)

	v.writeWarnings(p.notes)
	v.writeScope(p.notes, f.Deleted)
	needs, _ := actionsOf(obstacles)
	v.writeMissingKinds(p.notes, needs)
	if kinds := v.Approvals.UnplannedKinds(); len(kinds) > 0 {
		p.notes.add("%s also covers blockers that only the run finds.", "--allow "+list.Join(kinds, ","))
	}
	v.writeIrreversibleFlags(p.notes)
	if len(f.Held) > 0 {
		p.notes.add("A run also tries what is blocked, and deletes it if what blocks it has gone.")
	}
	p.verdict = v.planVerdict()
	return p
}

func (v *View) planVerdict() phrase {
	t, going := v.planTotals(), "nothing to delete"
	if t.Delete > 0 {
		going = fmt.Sprintf("%d to delete in %s", t.Delete, Plural(t.Groups, "group"))
	}
	held := ids.SetOf(v.Forecast.Held...)
	purges := where(v.Forecast.Purged, func(id string) bool { return !held.Has(id) })
	rest := tally(count{len(purges), "to purge"}, count{t.Blocked, "blocked"},
		count{t.Keep, "to keep"}, count{t.Absent, "absent"}, count{t.Unread, "unread"})
	return own("Plan: " + strings.TrimSuffix(going+", "+rest, ", ") + ".")
}

func stepID(s deleter.Step) string { return s.ID }

func (v *View) stepIDs(wanted func(deleter.Step) bool) []string {
	return list.Map(where(v.Plan.Steps, wanted), stepID)
}

func (v *View) writeSkipped(e *entry) {
	for _, reason := range list.Buckets(v.Skipped, func(s tfstate.Skipped) string { return s.Why }) {
		e.add("%s:", reason.Key).list(phrase{}, 2*shortList, list.Map(reason.Items, func(s tfstate.Skipped) phrase { return whole(s.Address) }))
	}
}

func (v *View) writePurges(e *entry, label phrase) {
	held := ids.SetOf(v.Forecast.Held...)
	e.list(label, 2*shortList, list.Map(v.Forecast.Purged, func(id string) phrase {
		if held.Has(id) {
			return say("%s (blocked)", e.name(id))
		}
		return e.name(id)
	}))
}

func (v *View) writeBeforeSteps(e *entry) {
	steps := where(v.Plan.Steps, func(s deleter.Step) bool { return len(s.BeforeSteps) > 0 })
	for _, change := range list.Buckets(steps, func(s deleter.Step) string { return list.Join(s.BeforeSteps, "; ") }) {
		e.list(say("%s: ", change.Key), shortList, e.names(list.Map(change.Items, stepID)))
	}
}

func (v *View) writeUnread(e *entry) {
	for _, r := range v.Unread {
		e.add("%s", e.name(r.ID)).add("%s", shortenAbout(r.Err.Error(), r.Err))
	}
}

// writeHeld writes what is expected to stay against the user's wish, and why.
func (v *View) writeHeld(p *page, obstacles []*obstacle) {
	blockers := p.section("Blockers")
	for _, o := range obstacles {
		v.writeObstacle(blockers, o)
	}
	held := ids.SetOf(v.Forecast.Held...)
	denied := where(v.Plan.Steps, func(s deleter.Step) bool { return held.Has(s.ID) && s.Denied != "" })
	failing := where(v.Plan.Steps, func(s deleter.Step) bool { return held.Has(s.ID) && s.Denied == "" && s.Expect == deleter.Failed })
	writeReasons(p.section("Tried, but Azure is expected to refuse"), denied, func(s deleter.Step) string { return s.Denied })
	writeReasons(p.section("Expected to fail"), failing, func(s deleter.Step) string { return cmp.Or(nameFlag(s.Why), "the plan does not say") })

	title := "Expected to stay"
	if len(obstacles) > 0 && len(denied)+len(failing) == 0 {
		title = "Stays because of the blockers"
	}
	p.section(title).list(phrase{}, shortList, typeCounts(v.Forecast.Held))
}

func writeReasons(e *entry, steps []deleter.Step, why func(deleter.Step) string) {
	for _, reason := range list.Buckets(steps, why) {
		e.list(phrase{}, shortList, e.names(list.Map(reason.Items, stepID))).labelled(field("why:"), say("%s", Shorten(reason.Key)))
	}
}

func (v *View) writeObstacle(section *entry, o *obstacle) {
	var remark phrase
	if len(o.actions) > 0 {
		remark = v.stateRemark(o.actions[0].Kind)
	}
	e := section.add("%s%s", section.name(o.id), remark)
	e.list(field("blocks:"), shortList, e.names(o.blocks))
	e.labelled(field("why:"), say("%s", Shorten(o.why)))
	details := v.Details[deleter.Key(o.id)]
	e.list(field("tags:"), shortList, tagItems(redactTags(details.Tags)))
	if notes := details.Properties.Notes; notes != "" {
		e.labelled(field("notes:"), say("%s", RedactText(notes)))
	}
	e.list(field("with:"), allLines, e.names(o.with))
	v.writeFixes(e, []string{o.id}, o.actions, o.instead)
}

func (v *View) writeIrreversibleFlags(e *entry) {
	if v.Purge {
		e.add("%s also destroys the soft-deleted remains, so nothing can be restored.", "--purge")
	}
	if v.Force {
		e.add("%s deletes machines without shutting them down.", "--force")
		e.add("It removes cluster extensions without waiting for their uninstall.")
	}
}

// PromptText repeats what matters most, since at the prompt a long plan has left the screen.
func (v *View) PromptText() string {
	p, t := newPage(v.Verbose), v.planTotals()
	e := p.notes
	e.add("This deletes %s in %s, of which %d with data.", Plural(t.Delete, "resource"), Plural(t.Groups, "group"), t.WithData)
	v.writePurges(e, own("It purges: "))
	if t.Blocked > 0 {
		e.add("It also tries the %d that are blocked.", t.Blocked)
	}
	subscriptions := list.Buckets(slices.Concat(v.Forecast.Deleted, v.Forecast.Held, v.Forecast.Purged), ids.Subscription)
	e.list(own("Subscription: "), allLines, list.Map(subscriptions, func(b list.Bucket[string]) phrase { return v.subscriptionName(b.Key) }))
	if outside := v.outside(); len(outside) > 0 {
		v.writeChanges(e.add("Outside the input:"), outside)
	}
	v.writeIrreversibleFlags(e)
	return p.text()
}
