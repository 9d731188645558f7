package render

import (
	"cmp"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
)

// writeSteps writes every step of a plan, in the order of deletion.
func (v *View) writeSteps(e *entry) {
	verbs := make(map[string]string)
	f := v.Forecast
	for verb, resources := range map[string][]string{"blocked": f.Held, "keep": f.Kept, "absent": f.Absent} {
		for _, id := range resources {
			verbs[deleter.Key(id)] = verb
		}
	}
	for _, step := range v.Plan.Steps {
		writeStepDetails(e.labelled(field(cmp.Or(verbs[deleter.Key(step.ID)], "delete")), whole(step.ID)), step)
	}
}

func writeStepDetails(e *entry, step deleter.Step) {
	detail := func(label, text string) { e.labelled(field(label), say("%s", Shorten(text))) }
	keptForItself := ids.Equal(step.KeptFor, step.ID)
	if step.KeptFor != "" && !keptForItself {
		detail("for", step.KeptFor)
	}
	if step.Why != "" && step.Why != step.Denied && !keptForItself {
		detail("why", nameFlag(step.Why))
	}
	if step.State != "" {
		detail("state", step.State)
	}
	if step.Denied != "" {
		detail("refusal", step.Denied)
	}
	for _, edge := range step.After {
		if !ids.IsGroup(step.ID) || deleter.Key(ids.Group(edge.ID)) != deleter.Key(step.ID) { // a group plainly follows its contents
			detail("after", edge.ID+", which "+edge.Why)
		}
	}
	for _, id := range step.With {
		detail("with", id)
	}
	for _, blocker := range step.Blockers {
		detail("blocker", blocker.ID+", which "+blocker.Why)
	}
	for _, what := range step.Unread {
		detail("unread", what)
	}
}
