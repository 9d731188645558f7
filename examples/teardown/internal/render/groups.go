package render

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// sweptGroup is a sweep's choice as it is shown: with its secrets redacted, and in the light of the plan.
type sweptGroup struct {
	ID      string            `json:"id"`
	Chosen  bool              `json:"chosen"` // a group that is not chosen can still go with its manager, and Why then says so
	Why     string            `json:"why"`
	Due     time.Time         `json:"due,omitzero"`      // zero if it is never due, or the time is unknown
	DueSoon bool              `json:"dueSoon,omitempty"` // it is spared, and will be due within --due-within
	Tags    map[string]string `json:"tags"`

	spared bool // it is not chosen, and does not go with its manager either
}

// sweptGroups is the only reader of the choices, so that no format can show their secrets.
func (v *View) sweptGroups() []sweptGroup {
	if v.now.IsZero() {
		v.now = time.Now()
	}
	along := v.whyTakenAlong()
	groups := make([]sweptGroup, len(v.Choices))
	for i, c := range v.Choices {
		g := sweptGroup{ID: c.ID, Chosen: c.Chosen, Why: redactWhy(c.Why, c.Tags), Due: c.Due.UTC().Truncate(time.Second), Tags: redactTags(c.Tags)}
		switch why := along[deleter.Key(c.ID)]; {
		case c.Chosen:
		case why != "":
			g.Why, g.Due = why, time.Time{}
		default:
			g.spared, g.DueSoon = true, v.DueWithin > 0 && !c.Due.IsZero() && c.Due.Sub(v.now) <= v.DueWithin
		}
		groups[i] = g
	}
	return groups
}

// whyTakenAlong says what each group goes with that Azure removes along with a resource, by the group's key.
func (v *View) whyTakenAlong() map[string]string {
	if v.Forecast == nil {
		return nil
	}
	reasons, held := make(map[string]string), ids.SetOf(v.Forecast.Held...)
	for _, c := range v.Forecast.Changes {
		why := "goes with its manager " + c.ID
		if held.Has(c.ID) {
			why += " if that can be deleted"
		}
		for _, group := range where(c.With, ids.IsGroup) {
			reasons[deleter.Key(group)] = why
		}
	}
	return reasons
}

// writeChoices writes groups by the reason that they share.
func writeChoices(e *entry, groups []sweptGroup) {
	for _, reason := range list.Buckets(groups, func(g sweptGroup) string { return Shorten(g.Why) }) {
		names := list.Map(reason.Items, func(g sweptGroup) phrase { return whole(path.Base(g.ID)) })
		if len(names) == 1 {
			e.labelled(say("%s: ", names[0]), say("%s", reason.Key))
		} else {
			e.add("%s:", reason.Key).list(phrase{}, shortList, names)
		}
	}
}

// writeDueSoon cuts nothing short, since each owner is to be warned.
func (v *View) writeDueSoon(p *page, groups []sweptGroup) {
	due := where(groups, func(g sweptGroup) bool { return g.DueSoon })
	slices.SortStableFunc(due, func(a, b sweptGroup) int { return a.Due.Compare(b.Due) })
	e := p.section("Due within " + spanText(v.DueWithin))
	for _, g := range due {
		e.add("%s, at %s", e.name(g.ID), own(g.Due.Format(time.RFC3339))).list(field("tags:"), allLines, tagItems(g.Tags))
	}
}

// spanText writes a time as a flag takes it, such as "1d12h".
func spanText(d time.Duration) string {
	var b strings.Builder
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		if d >= unit {
			fmt.Fprintf(&b, "%d%c", d/unit, "dhms"[i])
			d %= unit
		}
	}
	return b.String()
}

// tagItems returns redacted tags as the items of a list.
func tagItems(tags map[string]string) []phrase {
	return list.Map(slices.Sorted(maps.Keys(tags)), func(name string) phrase { return say("%s", name+"="+tags[name]) })
}
