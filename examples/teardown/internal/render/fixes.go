package render

import (
	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// fixes returns, each once, the flags or the advice that would clear blockers which need the actions.
func (v *View) fixes(blockers []string, actions []deleter.Action) (fixes []phrase) {
	for _, id := range blockers {
		if veto := v.Approvals.VetoBlocker(id); veto != "" && len(actions) == 0 {
			return []phrase{say("%s", veto)}
		}
	}
	for _, action := range unique(actions, approvalOf) {
		if veto := v.Approvals.Veto(action); veto != "" {
			return []phrase{say("%s", veto)}
		}
		if !v.Approvals.Covers(action) {
			fixes = append(fixes, whole(input.Approval{Kind: action.Kind, ID: action.ID}.Flag()))
		}
	}
	return fixes
}

// writeFixes writes how to clear blockers. instead are actions that would do as well.
func (v *View) writeFixes(e *entry, blockers []string, actions, instead []deleter.Action) {
	for _, fix := range v.fixes(blockers, actions) {
		e.labelled(field("fix:"), fix)
	}
	for _, fix := range v.fixes(nil, instead) {
		e.labelled(field("or:"), fix)
	}
}

// alternatives holds the actions that a plan shows as a second choice, by their approval.
type alternatives map[input.Approval]bool

func approvalOf(action deleter.Action) input.Approval {
	return input.Approval{Kind: action.Kind, ID: deleter.Key(action.ID)}
}

func alternativesOf(obstacles []*obstacle) alternatives {
	_, instead := actionsOf(obstacles)
	a := make(alternatives)
	for _, action := range instead {
		a[approvalOf(action)] = true
	}
	return a
}

// split parts what results need into the first choices and the alternatives.
func (a alternatives) split(results []deleter.Result) (needs, instead []deleter.Action) {
	for _, r := range results {
		for _, action := range r.Needs {
			if a[approvalOf(action)] && len(r.Needs) > 1 {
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

// writeMissingKinds writes the flag that would approve all of the actions that can be.
func (v *View) writeMissingKinds(e *entry, actions []deleter.Action) {
	missing := where(unique(actions, approvalOf), v.isMissing)
	var kinds input.Approvals = list.Map(missing, func(a deleter.Action) input.Approval { return input.Approval{Kind: a.Kind} })
	if len(kinds) > 0 {
		e.add("To approve every fix of these kinds: %s", "--allow "+list.Join(kinds.WholeKinds(), ","))
	}
}

func isBreak(action deleter.Action) bool { return action.Kind == deleter.ActionBreak }
