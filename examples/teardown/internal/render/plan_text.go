package render

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/deleter/sweep"
	"github.com/disarm/disarm/deleter/tfstate"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// shortList is how many lines a list may take without -v. What lies outside the input is never cut.
const shortList = 2

// PlanText returns the plan for a person who must decide. What needs most thought comes last, where
// it stays on the screen.
func (v *View) PlanText() string {
	f, p := v.Forecast, &page{verbose: v.Verbose}
	if p.verbose {
		v.writeSteps(p)
	}
	v.writeSpared(p)
	v.writeSkipped(p)

	p.section("To delete:")
	p.countsByGroup(f.Deleted, v.whyChosen())
	p.section("Holds data:")
	writeData(p, f.Deleted, f.Held)
	p.section("To purge:")
	purged, _ := v.purgeNames(p.name)
	p.list("  ", 2*shortList, purged)
	p.section("To keep:")
	writeKept(p, v.Plan.Steps, func(s deleter.Step) (id, keptFor, why string) { return s.ID, s.KeptFor, s.Why })
	p.section("Absent already:")
	p.list("  ", shortList, p.names(f.Absent))
	p.section("Being deleted already:")
	p.list("  ", shortList, p.names(v.inState("Deleting")))
	p.section("In a Failed state:")
	p.list("  ", shortList, p.names(v.inState("Failed")))
	v.writeUnread(p)
	p.section("Changed first, if their delete needs it:")
	writeBeforeSteps(p, v.Plan)
	p.section("Outside the input:")
	v.writeChanges(p, v.outside())
	p.section("Blockers:")
	for _, o := range v.obstacles() {
		v.writeObstacle(p, o)
	}
	v.writeDenied(p)
	p.section("Stays because of the blockers:")
	p.list("  ", shortList, CountsByType(f.Held))
	p.section("Would be left behind:")
	v.writeLeftovers(p, f.Leftovers)

	p.section("")
	v.writeWarnings(p)
	v.writePlanTotals(p)
	return p.String()
}

// whyChosen returns a func that says why the sweep chose a group.
func (v *View) whyChosen() func(group string) string {
	reasons := make(map[string]string)
	for _, c := range v.Choices {
		if c.Chosen {
			reasons[deleter.Key(c.ID)] = c.Why
		}
	}
	return func(group string) string { return reasons[deleter.Key(group)] }
}

// writeSpared writes the groups that the sweep did not choose, and those that it chose in vain.
func (v *View) writeSpared(p *page) {
	losing := ids.SetOf(list.Map(v.Forecast.Deleted, ids.Group)...)
	write := func(title string, wanted func(sweep.Choice) bool) {
		p.section(title)
		choices := slices.DeleteFunc(slices.Clone(v.Choices), func(c sweep.Choice) bool { return !wanted(c) })
		for _, reason := range list.Buckets(choices, func(c sweep.Choice) string { return Shorten(c.Why) }) {
			names := list.Map(reason.Items, func(c sweep.Choice) string { return path.Base(c.ID) })
			if len(names) == 1 {
				p.text("  "+printable(clip(names[0], pageWidth/2))+": ", "%s", reason.Key)
				continue
			}
			p.text("  ", "%s:", reason.Key)
			p.list("    ", shortList, names)
		}
	}
	write("Spared groups:", func(c sweep.Choice) bool { return !c.Chosen })
	write("Chosen groups that lose nothing:", func(c sweep.Choice) bool { return c.Chosen && !losing.Has(c.ID) })
}

func (v *View) writeSkipped(p *page) {
	p.section("Skipped in the state:")
	for _, reason := range list.Buckets(v.Skipped, func(s tfstate.Skipped) string { return s.Why }) {
		p.text("  ", "%s:", reason.Key)
		p.list("    ", 2*shortList, list.Map(reason.Items, func(s tfstate.Skipped) string { return s.Address }))
	}
}

func writeBeforeSteps(p *page, plan *deleter.Plan) {
	steps := slices.DeleteFunc(slices.Clone(plan.Steps), func(s deleter.Step) bool { return len(s.BeforeSteps) == 0 })
	for _, change := range list.Buckets(steps, func(s deleter.Step) string { return list.Join(s.BeforeSteps, "; ") }) {
		p.list("  "+change.Key+": ", shortList, list.Map(change.Items, func(s deleter.Step) string { return p.name(s.ID) }))
	}
}

// inState returns the ids of the steps that have a provisioning state.
func (v *View) inState(state string) (all []string) {
	for _, step := range v.Plan.Steps {
		if step.State == state {
			all = append(all, step.ID)
		}
	}
	return all
}

func (v *View) writeDenied(p *page) {
	p.section("Tried, but Azure is expected to refuse:")
	blocked := ids.SetOf(v.Forecast.Held...)
	steps := slices.DeleteFunc(slices.Clone(v.Plan.Steps), func(s deleter.Step) bool { return s.Denied == "" || !blocked.Has(s.ID) })
	for _, reason := range list.Buckets(steps, func(s deleter.Step) string { return s.Denied }) {
		p.list("  ", shortList, list.Map(reason.Items, func(s deleter.Step) string { return p.name(s.ID) }))
		p.text("    why:    ", "%s", Shorten(reason.Key))
	}
}

func (v *View) writeUnread(p *page) {
	p.section("Could not be read, and left out:")
	for _, r := range v.Unread {
		p.line("  %s", p.name(r.ID))
		p.text("    ", "%s", Shorten(r.Err.Error()))
	}
	p.section("Not read whole, so the run may meet more:")
	var partly []string
	for _, step := range v.Plan.Steps {
		if len(step.Unread) > 0 {
			partly = append(partly, p.name(step.ID))
		}
	}
	p.list("  ", shortList, partly)
}

func (v *View) writeObstacle(p *page, o *obstacle) {
	remark := ""
	if len(o.actions) > 0 {
		remark = v.stateRemark(o.actions[0].Kind)
	}
	p.text("  ", "%s%s", p.name(o.id), remark)
	p.list("    blocks: ", shortList, p.names(o.blocks))
	p.text("    why:    ", "%s", Shorten(o.why))
	details := v.Details[deleter.Key(o.id)]
	tags := details.Tags
	p.list("    tags:   ", shortList, list.Map(slices.Sorted(maps.Keys(tags)), func(name string) string { return name + "=" + tags[name] }))
	if notes := details.Properties.Notes; notes != "" {
		p.text("    notes:  ", "%s", notes)
	}
	p.list("    with:   ", allLines, p.names(o.with))
	v.writeFixes(p, []string{o.id}, o.actions, o.instead)
}

func (v *View) writePlanTotals(p *page) {
	needs, _ := v.needs()
	if kinds := v.missingKinds(needs); kinds != "" {
		p.line("To approve every fix of these kinds: --allow %s", kinds)
	}
	if kinds := v.Approvals.UnplannedKinds(); len(kinds) > 0 {
		p.text("", "--allow %s also covers blockers that only the run finds.", list.Join(kinds, ","))
	}
	v.writeIrreversibleFlags(p)
	t := v.planTotals()
	going := "nothing to delete"
	if t.Delete > 0 {
		going = fmt.Sprintf("%d to delete in %s", t.Delete, Plural(t.Groups, "group"))
	}
	_, purges := v.purgeNames(p.name)
	rest := tally(count{purges, "to purge"}, count{t.Blocked, "blocked"},
		count{t.Keep, "to keep"}, count{t.Absent, "absent"}, count{t.Unread, "unread"})
	p.text("Plan: ", "%s.", strings.TrimSuffix(going+", "+rest, ", "))
}

func (v *View) writeIrreversibleFlags(p *page) {
	if v.Purge {
		p.line("--purge also destroys the soft-deleted remains, so nothing can be restored.")
	}
	if v.Force {
		p.line("--force deletes machines without shutting them down.")
		p.line("It removes cluster extensions without waiting for their uninstall.")
	}
}

// PromptText repeats what matters most, since at the prompt a long plan has left the screen.
func (v *View) PromptText() string {
	p, t := &page{verbose: v.Verbose}, v.planTotals()
	p.text("", "This deletes %s in %s, of which %d with data.", Plural(t.Delete, "resource"), Plural(t.Groups, "group"), t.WithData)
	purged, _ := v.purgeNames(p.name)
	p.list("It purges: ", 2*shortList, purged)
	if t.Blocked > 0 {
		p.line("It also tries the %d that are blocked.", t.Blocked)
	}
	subscriptions := list.Buckets(slices.Concat(v.Forecast.Deleted, v.Forecast.Held, v.Forecast.Purged), ids.Subscription)
	p.list("Subscription: ", allLines, list.Map(subscriptions, func(b list.Bucket[string]) string { return cmp.Or(b.Key, "none") }))
	if len(v.outside()) > 0 {
		p.line("Outside the input:")
		v.writeChanges(p, v.outside())
	}
	v.writeIrreversibleFlags(p)
	return p.String()
}
