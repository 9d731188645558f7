package deleter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/provisioning"
)

// namesPerType is how many resources of one type in one group a plan's text names.
const namesPerType = 5

// String returns the plan for a person who must decide on it; its layout may change. It counts what
// would go by group and type, and names each blocker, before-step and leftover. The order of the deletes
// is only in Steps. What is not printable in a name is escaped, so the text is safe for a terminal.
func (p *Plan) String() string {
	if p == nil {
		return ""
	}
	expected, byOutcome := p.Outcomes(nil), make(map[Outcome][]string)
	inGraph := make(map[string]bool)
	for _, step := range p.Steps {
		byOutcome[expected[step.ID]], inGraph[armid.Key(step.ID)] = append(byOutcome[expected[step.ID]], step.ID), true
	}
	var along, ifCleared, purged, changes, leftovers []string
	byState, byDenial, undeletable := make(map[string][]string), make(map[string][]string), make(map[string][]string)
	unread := slices.Clone(p.Unread)
	for _, step := range p.Steps {
		outside := slices.DeleteFunc(slices.Clone(step.With), func(id string) bool { return inGraph[armid.Key(id)] })
		if expected[step.ID] == Deleted {
			along = append(along, outside...)
		} else {
			ifCleared = append(ifCleared, outside...)
		}
		byState[step.State] = append(byState[step.State], step.ID)
		if step.Denied != "" {
			byDenial[step.Denied] = append(byDenial[step.Denied], label(step.ID))
		} else if expected[step.ID] == Failed {
			undeletable[step.Why] = append(undeletable[step.Why], step.ID)
		}
		if step.Purges {
			purged = append(purged, step.ID)
		}
		for _, name := range step.BeforeSteps {
			changes = append(changes, step.ID+": "+name)
		}
		for _, l := range step.Leftovers {
			leftovers = append(leftovers, l.ID+" "+l.Why)
		}
		for _, what := range step.Unread {
			unread = append(unread, step.ID+": "+what)
		}
	}

	var t planText
	t.line("Plan: %s.", p.totals(byOutcome, len(along)))
	t.section("Delete", countByType(byOutcome[Deleted]))
	t.section("Removed along with those, although not in the graph", countByType(along))
	t.section("Purge", countByType(purged))
	t.section("Blocked", p.blockerLines())
	t.section("Cannot be deleted by itself", undeletableLines(undeletable))
	t.section("Tried, but Azure is expected to refuse", denialLines(byDenial))
	t.section("Deleted only if the blockers are cleared", countByType(slices.Concat(byOutcome[Skipped], ifCleared)))
	t.section("Being deleted already", countByType(byState[string(provisioning.Deleting)]))
	t.section("In a Failed state", countByType(byState[string(provisioning.Failed)]))
	t.section("Changed before the delete", changes)
	t.section("Left behind", leftovers)
	t.section("Kept", countByType(byOutcome[Kept]))
	t.section("Could not be read", unread)
	return t.String()
}

func (p *Plan) totals(byOutcome map[Outcome][]string, along int) string {
	parts := []string{fmt.Sprintf("%d to delete", len(byOutcome[Deleted]))}
	if along > 0 {
		parts[0] += fmt.Sprintf(" (and %d more with them)", along)
	}
	for _, outcome := range []Outcome{Blocked, Failed, Skipped, Kept, Absent} {
		if n := len(byOutcome[outcome]); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, outcome))
		}
	}
	if p.Purge {
		parts = append(parts, "with a purge that cannot be undone")
	}
	if p.Force {
		parts = append(parts, "with no orderly shutdown")
	}
	return strings.Join(parts, ", ")
}

// blockerLines names each blocker once, with what it blocks and what would clear it.
func (p *Plan) blockerLines() (lines []string) {
	var blockers []Blocker
	blocks := make(map[string][]string)
	for _, step := range p.Steps {
		for _, b := range step.Blockers {
			key := armid.Key(b.ID) + b.Why
			if blocks[key] == nil {
				blockers = append(blockers, b)
			}
			blocks[key] = append(blocks[key], label(step.ID))
		}
	}
	var heading string
	for _, b := range blockers {
		if blocked := someOf(blocks[armid.Key(b.ID)+b.Why]); blocked != heading {
			heading, lines = blocked, append(lines, blocked)
		}
		lines = append(lines, fmt.Sprintf("  by %s, which %s", b.ID, b.Why))
		for _, a := range b.Actions {
			lines = append(lines, fmt.Sprintf("  needs: %s %s", a.Kind, relative(a.ID, b.ID)))
		}
		for _, a := range b.Instead {
			lines = append(lines, fmt.Sprintf("  or else: %s %s", a.Kind, relative(a.ID, b.ID)))
		}
		if len(b.With) > 0 {
			lines = append(lines, "  which also removes:")
		}
		for _, line := range countByType(b.With) {
			lines = append(lines, "    "+line)
		}
	}
	return lines
}

func undeletableLines(idsByReason map[string][]string) (lines []string) {
	for _, why := range slices.Sorted(maps.Keys(idsByReason)) {
		// A stored plan may lack the reason.
		if lines = append(lines, countByType(idsByReason[why])...); why != "" {
			lines = append(lines, "  since "+why)
		}
	}
	return lines
}

func denialLines(namesByReason map[string][]string) (lines []string) {
	for _, why := range slices.Sorted(maps.Keys(namesByReason)) {
		lines = append(lines, someOf(namesByReason[why]), "  since "+why)
	}
	return lines
}

// countByType returns a line for each group, and under it a line for each type.
func countByType(ids []string) (lines []string) {
	spelling := make(map[string]string)
	names := make(map[string]map[string][]string) // by group and type
	for _, text := range target.Distinct(ids) {
		id, err := armid.Parse(text)
		group, typ, name := cmp.Or(id.Group().String(), "outside any resource group"), id.Type(), id.Name()
		if err != nil {
			typ, name = "by the caller's own Delete", text
		}
		for _, s := range []string{group, typ} {
			spelling[armid.Key(s)] = cmp.Or(spelling[armid.Key(s)], s)
		}
		if names[armid.Key(group)] == nil {
			names[armid.Key(group)] = make(map[string][]string)
		}
		names[armid.Key(group)][armid.Key(typ)] = append(names[armid.Key(group)][armid.Key(typ)], name)
	}
	groupType := armid.Key(armid.GroupType)
	for _, group := range slices.Sorted(maps.Keys(names)) {
		heading := spelling[group]
		if names[group][groupType] != nil {
			heading += " (the group itself too)"
		}
		lines = append(lines, heading)
		for _, typ := range slices.Sorted(maps.Keys(names[group])) {
			if typ != groupType {
				lines = append(lines, fmt.Sprintf("%5d %s: %s", len(names[group][typ]), spelling[typ], someOf(names[group][typ])))
			}
		}
	}
	return lines
}

func someOf(names []string) string {
	names = slices.Sorted(slices.Values(names))
	if more := len(names) - namesPerType; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:namesPerType], ", "), more)
	}
	return strings.Join(names, ", ")
}

type planText struct{ strings.Builder }

func (t *planText) line(format string, args ...any) {
	t.WriteString(printable(fmt.Sprintf(format, args...)) + "\n")
}

func (t *planText) section(title string, lines []string) {
	if len(lines) > 0 {
		t.line("")
		t.line("%s:", title)
	}
	for _, line := range lines {
		t.line("  %s", line)
	}
}
