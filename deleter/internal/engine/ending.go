package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/wait"
)

// ending is how a job ends: the facts from which its outcome follows, and what its result says besides.
// As an error it ends the job's write with no further attempt.
type ending struct {
	facts     outcome.Facts
	keptFor   string
	whyKept   string
	blockedBy []string
	needs     []api.Action
	err       error
}

func (e *ending) Error() string { return string(outcome.Of(e.facts)) }

// resultOf makes the result of the job. Its outcome is "" if the ending does not settle that.
func (w *worker) resultOf(ctx context.Context, end *ending) api.Result {
	facts := end.facts
	facts.Interrupted = ctx.Err() != nil
	result := api.Result{Outcome: outcome.Of(facts)}
	switch {
	case result.Outcome == outcome.Kept:
		result.KeptFor, result.Why = end.keptFor, end.whyKept
	case outcome.Left(result.Outcome):
		result.BlockedBy, result.Needs, result.Err = end.blockedBy, end.needs, end.err
	}
	if result.Outcome != outcome.Interrupted {
		return result
	}
	if dead, ok := errors.AsType[*deadCredentialError](context.Cause(ctx)); ok {
		return api.Result{Outcome: outcome.Failed, Err: dead}
	}
	if facts.PredecessorLeft && w.job.kind == graphJob {
		result.Err = nil // what it waited for was interrupted too, and has its own result
	}
	result.Err = interrupted(ctx, result.Err, w.lastFailure)
	return result
}

// interrupted returns the error of an Interrupted result. It keeps the last failure, which may be nil, since
// a later attempt that is still running says nothing of why the resource has not gone.
func interrupted(ctx context.Context, err, lastFailure error) error {
	stop, saysSo := errors.AsType[*wait.InterruptedError](err)
	if lastFailure == nil || errors.Is(err, lastFailure) {
		if saysSo {
			return err
		}
		return wait.Interrupted(ctx, err)
	}
	if saysSo {
		err = stop.Last
	}
	if lastFailure = errtext.NotAbsence(errtext.Brief(lastFailure), errclass.Failed); err != nil {
		lastFailure = fmt.Errorf("%w; and then: %w", lastFailure, err)
	}
	return wait.Interrupted(ctx, lastFailure)
}

// endingOf returns the ending of a job whose work has returned err.
func (w *worker) endingOf(err error) *ending {
	if end, ok := errors.AsType[*ending](err); ok {
		return end
	}
	if err != nil {
		return failed(errtext.NotAbsence(errtext.Brief(err), errclass.Failed))
	}
	n := w.job.node
	return &ending{facts: outcome.Facts{Gone: true, WasAbsent: !w.ledger.entryOf(n).accepted && !w.goesWithAnother(n)}}
}

// goesWithAnother reports whether ARM has taken the delete of another resource that removes n too.
func (w *worker) goesWithAnother(n *order.Node) bool {
	isAccepted := func(other *order.Node) bool { return other != nil && w.ledger.entryOf(other).accepted }
	return !n.Missing && (w.ledger.entryOf(n).takenAlong || isAccepted(n.Owner) || slices.ContainsFunc(w.scheduler.adoptedAncestors(n.ID), isAccepted))
}

// whyFailed returns the text of the error of a write whose failure is only reported.
func (w *worker) whyFailed(ctx context.Context, err error) string {
	return w.resultOf(ctx, w.endingOf(err)).Err.Error()
}

func failed(err error) *ending { return &ending{facts: outcome.Facts{Failed: true}, err: err} }

// forbidden is the ending of a write that the gate has stopped for good.
func forbidden(v gate.Verdict) *ending {
	return &ending{facts: outcome.Facts{Verdict: v.Outcome}, keptFor: v.KeptFor, whyKept: v.WhyKept, blockedBy: v.BlockedBy, err: v.Err}
}

// blocked is the ending of a write that has blockers. notAllowed is what Allow said no to, if anything.
func blocked(blockers blocker.List, notAllowed api.Action, refusal error) *ending {
	end := &ending{facts: outcome.Facts{Blocked: true}, blockedBy: blockers.Names(), err: errtext.Brief(refusal)}
	var reasons []string
	if notAllowed != (api.Action{}) {
		for _, b := range blockers.Where(func(b blocker.Blocker) bool { return slices.Contains(blocker.List{b}.Actions(), notAllowed) }) {
			end.blockedBy = append(end.blockedBy, b.Name)
		}
		end.blockedBy, end.needs = target.Distinct(end.blockedBy), blockers.Actions()
		var reason string
		reason, blockers = needsApproval(notAllowed, blockers)
		reasons = append(reasons, reason)
	}
	for _, b := range blockers.Where(isWorthTelling) {
		if len(reasons) < api.MaxCauses {
			reasons = append(reasons, b.Name+" "+b.Why)
		}
	}
	if len(reasons) > 0 {
		end.err = fmt.Errorf("%s: %w", strings.Join(reasons, "; "), end.err)
	}
	return end
}

// isWorthTelling reports whether an error should say why a blocker is in the way.
func isWorthTelling(b blocker.Blocker) bool {
	switch b.Situation {
	case situation.Immovable, situation.Unverified, situation.BeingDeleted:
		return true
	case situation.Outside:
		return !b.Indirect
	}
	return b.Unreadable || !b.Until.IsZero()
}

// blockedByFailure is the ending of a write whose blocker could not be cleared.
func blockedByFailure(refusal error, name string, failure api.Result) *ending {
	return &ending{
		facts: outcome.Facts{Blocked: true}, blockedBy: target.Distinct(append([]string{name}, failure.BlockedBy...)), needs: failure.Needs,
		err: fmt.Errorf("%w; and %w", errtext.Brief(refusal), failure.Err),
	}
}

// couldNot adds to the error of a failed action which action that was.
func couldNot(kind api.ActionKind, name string, err error) error {
	return fmt.Errorf("could not %s %s: %w", kind, name, err)
}

// skippedFor is the ending of a job that needed others, whose resources are not gone. It names the root
// causes. With no others it settles nothing.
func (w *worker) skippedFor(others []*order.Node) *ending {
	var roots []string
	for _, other := range others {
		causes := []string{other.Name}
		if result := w.scheduler.statusOf(other).result; result != nil && result.Outcome == outcome.Skipped {
			causes = result.BlockedBy
		}
		for _, cause := range causes {
			if len(roots) < api.MaxCauses && !slices.Contains(roots, cause) {
				roots = append(roots, cause)
			}
		}
	}
	if len(others) == 0 {
		return new(ending)
	}
	return skipped(roots)
}

func skipped(roots []string) *ending {
	err := fmt.Errorf("it had to wait for %s", strings.Join(roots, ", "))
	return &ending{facts: outcome.Facts{PredecessorLeft: true}, blockedBy: roots, err: err}
}

// leftByOthers is the ending of a write whose blockers the run could not delete. An adopted job has no
// result of its own in the report, so its failure is told here.
func (w *worker) leftByOthers(others []*order.Node, refusal error) *ending {
	for _, other := range others {
		if other.Job >= len(w.Order.Nodes) {
			failure := *w.scheduler.statusOf(other).result
			failure.Err = couldNot(api.ActionDelete, other.Name, failure.Err)
			return blockedByFailure(refusal, other.Name, failure)
		}
	}
	return w.skippedFor(others)
}

// deadCredentialError ends a run whose credential has given no token for minutes.
type deadCredentialError struct{ cause error }

func (e *deadCredentialError) Error() string {
	return "the credential keeps failing, and ARM may still be deleting the resource: " + errtext.Redact(e.cause).Error()
}

func (e *deadCredentialError) Unwrap() error      { return e.cause }
func (e *deadCredentialError) ErrorClass() string { return string(errclass.Unauthenticated) }
