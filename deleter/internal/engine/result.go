package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/wait"
)

// stop is an error that ends a job with a whole result.
type stop struct{ result report.Result }

func stopWith(result report.Result) error { return &stop{result} }

func (s *stop) Error() string { return string(s.result.Outcome) }

// deadCredentialError ends a run whose credential has given no token for minutes.
type deadCredentialError struct{ cause error }

func (e *deadCredentialError) Error() string {
	return "the credential keeps failing, and ARM may still be deleting the resource: " + errtext.Redact(e.cause).Error()
}
func (e *deadCredentialError) Unwrap() error      { return e.cause }
func (e *deadCredentialError) ErrorClass() string { return string(errclass.Unauthenticated) }

// resultOf turns the end of a delete into the resource's result.
func (w *worker) resultOf(ctx context.Context, err error) report.Result {
	if err != nil {
		return w.failureOf(ctx, err)
	}
	n := w.job.node
	wentWithOwner := n.Owner != nil && !n.Missing && w.run.State(n.Owner).accepted
	if wentWithOwner || w.run.State(n).accepted {
		return report.Result{Outcome: report.Deleted}
	}
	return report.Result{Outcome: report.Absent}
}

// failureOf turns an error into a result. It returns the zero Result for nil.
func (w *worker) failureOf(ctx context.Context, err error) (result report.Result) {
	stopped, isStop := errors.AsType[*stop](err)
	switch {
	case err == nil:
		return result
	case isStop:
		result = stopped.result
	default:
		result = report.Result{Outcome: report.Failed, Err: errtext.NotAbsence(errtext.Brief(err), errclass.Failed)}
	}
	if ctx.Err() == nil || result.Outcome.OK() {
		return result
	}
	if dead, ok := errors.AsType[*deadCredentialError](context.Cause(ctx)); ok {
		return report.Result{Outcome: report.Failed, Err: dead}
	}
	if result.Outcome == report.Skipped && w.job.kind == graphJob {
		result.Err = nil // what it waited for was interrupted too, and has its own result
	}
	// The result may rest on reads that were cut short, but what it knew is still worth telling.
	result.Outcome = report.Interrupted
	if _, saysSo := errors.AsType[*wait.InterruptedError](result.Err); !saysSo {
		result.Err = wait.Interrupted(ctx, result.Err)
	}
	return result
}

// blockedResult is the result of a write that has blockers. notAllowed is what Allow said no to, if anything.
func blockedResult(blockers blocker.List, notAllowed report.Action, refusal error) report.Result {
	result := report.Result{Outcome: report.Blocked, BlockedBy: blockers.Names(), Err: errtext.Brief(refusal)}
	var reasons []string
	if notAllowed != (report.Action{}) {
		for _, b := range blockers {
			if slices.Contains(blocker.List{b}.Actions(), notAllowed) {
				result.BlockedBy = target.Distinct(append(result.BlockedBy, b.Name))
			}
		}
		result.Needs = blockers.Actions()
		reasons = append(reasons, fmt.Sprintf("the action %q on %s was not allowed", notAllowed.Kind, notAllowed.ID))
	}
	for _, b := range blockers {
		explains := b.Situation == blocker.Immovable || b.Situation == blocker.Unverified || b.Unreadable || !b.Until.IsZero()
		if (explains || b.Situation == blocker.Outside && !b.Indirect) && len(reasons) < report.MaxCauses {
			reasons = append(reasons, b.Name+" "+b.Why)
		}
	}
	if len(reasons) > 0 {
		result.Err = fmt.Errorf("%s: %w", strings.Join(reasons, "; "), result.Err)
	}
	return result
}

// stopForJobs ends a write because other jobs have not deleted their resources. An adopted job has no
// result of its own in the report, so its failure is told here.
func (w *worker) stopForJobs(others []*order.Node, refusal error) error {
	for _, other := range others {
		if other.Job >= len(w.env.Analysis.Order.Nodes) {
			return stopWith(blockedByFailure(refusal, other.Name, couldNot(report.Delete, other.Name, w.run.State(other).result)))
		}
	}
	return stopWith(w.skippedFor(others))
}

// couldNot adds to the result of a failed action which action that was.
func couldNot(kind report.ActionKind, name string, failure report.Result) report.Result {
	if failure.Outcome != report.Skipped && failure.Err != nil {
		failure.Err = fmt.Errorf("could not %s %s: %w", kind, name, failure.Err)
	}
	return failure
}

// blockedByFailure is the result of a write whose blocker could not be cleared.
func blockedByFailure(refusal error, name string, failure report.Result) report.Result {
	return report.Result{
		Outcome: report.Blocked, BlockedBy: target.Distinct(slices.Concat([]string{name}, failure.BlockedBy)), Needs: failure.Needs,
		Err: fmt.Errorf("%w; and %w", errtext.Brief(refusal), failure.Err),
	}
}

// skippedFor is the result of a job that needed others, whose resources are not gone. It names the root causes.
func (w *worker) skippedFor(others []*order.Node) report.Result {
	var roots []string
	for _, other := range others {
		causes := []string{other.Name}
		if result := w.run.State(other).result; result.Outcome == report.Skipped {
			causes = result.BlockedBy
		}
		for _, cause := range causes {
			if len(roots) < report.MaxCauses && !slices.Contains(roots, cause) {
				roots = append(roots, cause)
			}
		}
	}
	return report.Result{Outcome: report.Skipped, BlockedBy: roots, Err: fmt.Errorf("it had to wait for %s", strings.Join(roots, ", "))}
}

func namesOf(nodes []*order.Node) []string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.Name
	}
	return names
}
