package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
)

var actionKinds = []deleter.ActionKind{
	deleter.ActionDetach, deleter.ActionUpgrade, deleter.ActionRepair, deleter.ActionUnlock, deleter.ActionDelete,
	deleter.ActionModify, deleter.ActionDiscard, deleter.ActionPurge, deleter.ActionTidy, deleter.ActionBreak,
}

// removes reports whether an action deletes a resource. To discard a group only lets its steps go.
func removes(action deleter.Action) bool {
	kinds := []deleter.ActionKind{deleter.ActionDelete, deleter.ActionUnlock, deleter.ActionTidy}
	return slices.Contains(kinds, action.Kind) || action.Kind == deleter.ActionDiscard && !isGroup(action.ID)
}

func isBreak(action deleter.Action) bool { return action.Kind == deleter.ActionBreak }

// isResource is false for a blocker such as "Resource Graph", which names what could not be read.
func isResource(blocker string) bool { return strings.HasPrefix(blocker, "/") }

// tidying returns the action that would remove a leftover, if there is one.
func tidying(l deleter.Leftover) (deleter.Action, bool) {
	return deleter.Action{Kind: deleter.ActionTidy, ID: l.ID}, l.Kind == deleter.LeftoverDangling
}

const adviceNewPlan = "save a new plan, since this one does not list what is in the way"

// approval is one value of --allow.
type approval struct {
	kind deleter.ActionKind
	id   string // "" for every action of the kind
}

func (a approval) covers(action deleter.Action) bool {
	return a.kind == action.Kind && (a.id == "" || fold(a.id) == fold(action.ID))
}

var shellSafe = regexp.MustCompile(`^[\w/.=-]+$`)

// flag returns the approval as it is typed into a POSIX shell.
func (a approval) flag() string {
	value := strings.TrimSuffix(string(a.kind)+"="+a.id, "=")
	if !shellSafe.MatchString(value) {
		value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
	return "--allow " + value
}

type approvals []approval

// add takes "KIND,KIND" or "KIND=ID".
func (as *approvals) add(text string) (err error) {
	kinds, id, single := strings.Cut(text, "=")
	if single {
		if strings.Contains(kinds, ",") {
			return errors.New("give KIND=ID an --allow of its own")
		}
		if id, err = parseID(id); err != nil {
			return err
		}
	}
	for name := range strings.SplitSeq(kinds, ",") {
		kind := deleter.ActionKind(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(actionKinds, kind) {
			return fmt.Errorf("the kinds are %s", join(actionKinds, ", "))
		}
		*as = append(*as, approval{kind, id})
	}
	return nil
}

func (as approvals) cover(action deleter.Action) bool {
	return slices.ContainsFunc(as, func(a approval) bool { return a.covers(action) })
}

// wholeKinds returns the kinds that are approved for any resource, each once.
func (as approvals) wholeKinds() []deleter.ActionKind {
	return slices.DeleteFunc(slices.Clone(actionKinds), func(kind deleter.ActionKind) bool {
		return !slices.Contains(as, approval{kind: kind})
	})
}

// allows is the run's Allow.
func (j *job) allows(action deleter.Action) bool {
	return j.opts.allow.cover(action) && j.veto(action) == ""
}

// nameFlag rewords a text of the library, which names the Go field where a user of this tool has a flag.
func nameFlag(text string) string { return strings.ReplaceAll(text, "Deleter.Allow", "--allow") }

// flagError is an error whose text has been through nameFlag.
type flagError struct{ error }

func (e flagError) Error() string { return nameFlag(e.error.Error()) }
func (e flagError) Unwrap() error { return e.error }

func nameFlagIn(report *deleter.Report) {
	for i, r := range report.Results {
		if r.Err != nil {
			report.Results[i].Err = flagError{r.Err}
		}
		for k, leftover := range r.Leftovers {
			r.Leftovers[k].Why = nameFlag(leftover.Why)
		}
	}
}

// veto returns what a person must do about an action that no --allow can approve, or else "".
func (j *job) veto(action deleter.Action) string {
	switch pattern := j.keep.protecting(action.ID); {
	case pattern != "":
		return "none while --protect " + pattern + " covers its group"
	case j.approved != nil && !shows(j.approved, action):
		return adviceNewPlan // Apply refuses it too
	case j.countsTowardLimit(action) && !shows(j.plan, action):
		return "run again, since the limits were checked on a plan without this delete"
	}
	return ""
}

func (j *job) countsTowardLimit(action deleter.Action) bool {
	return j.opts.maxResources+j.opts.maxGroups > 0 && removes(action)
}

// kindsBeyondPlan returns the kinds that are approved also for blockers that the plan does not show.
func (j *job) kindsBeyondPlan() []deleter.ActionKind {
	if j.approved != nil {
		return nil
	}
	return slices.DeleteFunc(j.opts.allow.wholeKinds(), func(kind deleter.ActionKind) bool {
		return j.countsTowardLimit(deleter.Action{Kind: kind})
	})
}

// shows reports whether a plan has an action, for whichever step.
func shows(plan *deleter.Plan, action deleter.Action) bool {
	return showsAny(plan, approval{action.Kind, action.ID})
}

func showsAny(plan *deleter.Plan, a approval) bool {
	for _, step := range plan.Steps {
		for _, blocker := range step.Blockers {
			if slices.ContainsFunc(slices.Concat(blocker.Actions, blocker.Instead), a.covers) {
				return true
			}
		}
		for _, leftover := range step.Leftovers {
			if action, ok := tidying(leftover); ok && a.covers(action) {
				return true
			}
		}
	}
	return false
}

// fixes returns, each once, the flags or the advice that would clear blockers which need the actions.
func (j *job) fixes(blockers []string, actions []deleter.Action) (fixes []string) {
	// A blocker that is newer than a saved plan has had its actions taken away.
	isNew := func(id string) bool { return isResource(id) && !j.saved.knowsBlocker(id) && !j.preview.matched.has(id) }
	if j.saved != nil && len(actions) == 0 && slices.ContainsFunc(blockers, isNew) {
		return []string{adviceNewPlan}
	}
	for _, action := range actions {
		if veto := j.veto(action); veto != "" {
			return []string{veto}
		}
		if !j.opts.allow.cover(action) {
			fixes = appendNew(fixes, approval{action.Kind, action.ID}.flag())
		}
	}
	return fixes
}

// writeFixes writes how to clear blockers. instead are actions that would do as well.
func (j *job) writeFixes(p *page, blockers []string, actions, instead []deleter.Action) {
	for _, fix := range j.fixes(blockers, actions) {
		p.line("    fix:    %s", fix)
	}
	for _, fix := range j.fixes(nil, instead) {
		p.line("    or:     %s", fix)
	}
}

// splitNeeds parts what results need into the first choices, and those that the plan shows as alternatives.
func (j *job) splitNeeds(results []deleter.Result) (needs, instead []deleter.Action) {
	alternatives := make(map[approval]bool)
	for _, o := range j.preview.blockers {
		for _, action := range o.instead {
			alternatives[approval{action.Kind, fold(action.ID)}] = true
		}
	}
	for _, r := range results {
		for _, action := range r.Needs {
			if alternatives[approval{action.Kind, fold(action.ID)}] && len(r.Needs) > 1 {
				instead = append(instead, action)
			} else {
				needs = append(needs, action)
			}
		}
	}
	return needs, instead
}

// isMissing reports whether an action lacks only its --allow.
func (j *job) isMissing(action deleter.Action) bool {
	return j.veto(action) == "" && !j.opts.allow.cover(action)
}

// missingKinds returns the value of --allow that would approve all of the actions that can be.
func (j *job) missingKinds(actions []deleter.Action) string {
	var missing approvals
	for _, action := range actions {
		if j.isMissing(action) {
			missing = append(missing, approval{kind: action.Kind})
		}
	}
	return join(missing.wholeKinds(), ",")
}
