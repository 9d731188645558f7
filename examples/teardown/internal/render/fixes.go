package render

import (
	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// fixes returns, each once, the flags or the advice that would clear blockers which need the actions.
func (v *View) fixes(blockers []string, actions []deleter.Action) (fixes []string) {
	for _, id := range blockers {
		if veto := v.Approvals.VetoBlocker(id); veto != "" && len(actions) == 0 {
			return []string{veto}
		}
	}
	for _, action := range actions {
		if veto := v.Approvals.Veto(action); veto != "" {
			return []string{veto}
		}
		if !v.Approvals.Covers(action) {
			fixes = list.AppendNew(fixes, input.Approval{Kind: action.Kind, ID: action.ID}.Flag())
		}
	}
	return fixes
}

// writeFixes writes how to clear blockers. instead are actions that would do as well.
func (v *View) writeFixes(p *page, blockers []string, actions, instead []deleter.Action) {
	for _, fix := range v.fixes(blockers, actions) {
		p.line("    fix:    %s", fix)
	}
	for _, fix := range v.fixes(nil, instead) {
		p.line("    or:     %s", fix)
	}
}

// splitNeeds parts what results need into the first choices, and those that the plan shows as alternatives.
func (v *View) splitNeeds(results []deleter.Result) (needs, instead []deleter.Action) {
	alternatives := make(map[input.Approval]bool)
	for _, o := range v.obstacles() {
		for _, action := range o.instead {
			alternatives[input.Approval{Kind: action.Kind, ID: deleter.Key(action.ID)}] = true
		}
	}
	for _, r := range results {
		for _, action := range r.Needs {
			if alternatives[input.Approval{Kind: action.Kind, ID: deleter.Key(action.ID)}] && len(r.Needs) > 1 {
				instead = append(instead, action)
			} else {
				needs = append(needs, action)
			}
		}
	}
	return needs, instead
}

// isMissing reports whether an action lacks only its --allow.
func (v *View) isMissing(action deleter.Action) bool {
	return v.Approvals.Veto(action) == "" && !v.Approvals.Covers(action)
}

// missingKinds returns the value of --allow that would approve all of the actions that can be.
func (v *View) missingKinds(actions []deleter.Action) string {
	var missing input.Approvals
	for _, action := range actions {
		if v.isMissing(action) {
			missing = append(missing, input.Approval{Kind: action.Kind})
		}
	}
	return list.Join(missing.WholeKinds(), ",")
}

func isBreak(action deleter.Action) bool { return action.Kind == deleter.ActionBreak }
