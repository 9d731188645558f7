package render

import (
	"cmp"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
)

// writeSteps writes every step of a plan, in the order of deletion.
func (v *View) writeSteps(p *page) {
	verbs := make(map[string]string)
	f := v.Forecast
	for verb, all := range map[string][]string{"blocked": f.Held, "keep": f.Kept, "absent": f.Absent} {
		for _, id := range all {
			verbs[deleter.Key(id)] = verb
		}
	}
	for _, step := range v.Plan.Steps {
		p.line("%-7s %s", cmp.Or(verbs[deleter.Key(step.ID)], "delete"), step.ID)
		writeStepDetails(p, step)
	}
}

func writeStepDetails(p *page, step deleter.Step) {
	detail := func(label, text string) { p.text("        "+label, "%s", Shorten(text)) }
	if step.KeptFor != "" && deleter.Key(step.KeptFor) != deleter.Key(step.ID) {
		detail("for     ", step.KeptFor)
		if step.Why != "" {
			detail("why     ", step.Why)
		}
	}
	if step.State != "" {
		detail("state   ", step.State)
	}
	if step.Denied != "" {
		detail("refusal ", step.Denied)
	}
	for _, edge := range step.After {
		if !ids.IsGroup(step.ID) || deleter.Key(ids.Group(edge.ID)) != deleter.Key(step.ID) { // a group plainly follows its contents
			detail("after   ", edge.ID+", which "+edge.Why)
		}
	}
	for _, id := range step.With {
		detail("with    ", id)
	}
	for _, blocker := range step.Blockers {
		detail("blocker ", blocker.ID+", which "+blocker.Why)
	}
	for _, what := range step.Unread {
		detail("unread  ", what)
	}
}
