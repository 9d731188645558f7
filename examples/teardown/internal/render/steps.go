package render

import (
	"cmp"
	"fmt"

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
	shown := make(map[*deleter.Edge]string) // by the start of a long list that steps can share: the first such step
	for _, step := range v.Plan.Steps {
		var sameAs string
		if len(step.After) > maxRepeated && !ids.IsGroup(step.ID) {
			sameAs = shown[&step.After[0]]
			shown[&step.After[0]] = cmp.Or(sameAs, step.ID)
		}
		writeStepDetails(e.labelled(field(cmp.Or(verbs[deleter.Key(step.ID)], "delete")), whole(step.ID)), step, sameAs)
	}
}

// maxRepeated is the length of the longest After that is written out for each step that shares it.
const maxRepeated = 15

// writeStepDetails takes the id of an earlier step that has the same After, or "".
func writeStepDetails(e *entry, step deleter.Step, sameAs string) {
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
	if sameAs != "" {
		detail("after", fmt.Sprintf("the same %d resources as %s", len(step.After), sameAs))
		step.After = nil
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
