package deleter

import (
	"errors"
	"fmt"
	"strings"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/internal/wait"
)

// Outcome is how a run ended for one resource. Its values are stable, and may be stored.
type Outcome = outcome.Outcome

// The outcomes.
const (
	Deleted     Outcome = outcome.Deleted     // it is gone, by this run
	Absent      Outcome = outcome.Absent      // it was gone already
	Kept        Outcome = outcome.Kept        // Keep matches it, or something that depends on it
	Blocked     Outcome = outcome.Blocked     // something is in its way
	Failed      Outcome = outcome.Failed      // its delete was denied, or kept failing
	Skipped     Outcome = outcome.Skipped     // something that had to go first did not
	Interrupted Outcome = outcome.Interrupted // the context ended first; ARM may still be deleting it
)

// Report says what became of each resource of a graph, in the graph's order. It round-trips through
// versioned JSON, in which an error keeps its class, code and text.
type Report struct{ Results []Result }

// Result is what became of one resource: its ID and Outcome, what it was BlockedBy or KeptFor, the Actions
// that were sent, were Undone or that it Needs, its Err, and what else was Removed or is among its Leftovers.
// [api.Result] documents each field. It round-trips through JSON, and implements [log/slog.LogValuer].
type Result = api.Result

// Leftover is something that a delete leaves behind. It has an ID, a Kind, and a Why for people. See [api.Leftover].
//
// A run asks Resource Graph what points at the resources that it has deleted, in all subscriptions that the caller can read.
// For a single added resource and no Keep, it does so only for a network or a subnet. It misses a rule in a child that
// Resource Graph lacks, such as a SQL server's network rule. The role assignments of a child outside the graph, such as a
// slot, are found only under a Keep or by Apply. A group's result also names older remains in it, which are never purged.
type Leftover = api.Leftover

// LeftoverKind says what sort of thing a [Leftover] is. Its values are stable, and may be stored. More may come.
type LeftoverKind = api.LeftoverKind

// The kinds of leftover.
const (
	// LeftoverSoftDeleted is the remains of the resource itself, which hold its name. See [Deleter.Purge].
	LeftoverSoftDeleted LeftoverKind = api.LeftoverSoftDeleted
	// LeftoverDangling only points at the deleted resource, as the far half of a peering does. See [ActionTidy].
	LeftoverDangling LeftoverKind = api.LeftoverDangling
	// LeftoverManaged was expected to go with the resource, and did not, as a managed group may not.
	LeftoverManaged LeftoverKind = api.LeftoverManaged
	// LeftoverWatching observes, admits or names the deleted resource, and is never tidied. It is still in use, as a
	// firewall is, or Keep protects it, or a person may want it, as with a dashboard or a DNS record.
	LeftoverWatching LeftoverKind = api.LeftoverWatching
	// LeftoverChanged was unlocked, detached or disconnected for a resource that stays or may stay, and has not
	// been put back. Its Why says what was changed, and what stopped the undo. It is also a removed deployment stack
	// that guarded such a resource, or a flow log that was tidied ahead of one.
	LeftoverChanged LeftoverKind = api.LeftoverChanged
)

// runError is the error of a run that left something.
type runError struct {
	text   string
	causes []error
}

func (e *runError) Error() string   { return e.text }
func (e *runError) Unwrap() []error { return e.causes }

func (r *Report) err() error {
	var lines []string
	var causes []error
	var interruption, skip error
	left := 0
	for _, result := range r.Results {
		if outcome.OK(result.Outcome) {
			continue
		}
		left++
		stop, interrupted := errors.AsType[*wait.InterruptedError](result.Err)
		switch {
		case result.Outcome == Skipped:
			skip = result.Err
		case result.Outcome == Interrupted && interrupted && stop.Last == nil:
			interruption = result.Err
		default:
			if causes = append(causes, result.Err); len(lines) < api.MaxCauses {
				lines = append(lines, fmt.Sprintf("%s: %s: %s", result.ID, result.Outcome, api.TextAfter(result.ID, result.Err)))
			}
		}
	}
	if left == 0 {
		return nil
	}
	if causes == nil && interruption == nil {
		// The delete that the others had to wait for failed, and its resource then went with its group.
		causes, lines = []error{skip}, []string{skip.Error()}
	}
	if more := len(causes) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which the report lists", more))
	}
	if interruption != nil {
		causes, lines = append(causes, interruption), append(lines, interruption.Error())
	}
	text := fmt.Sprintf("deleter: %d of %d resources are left:\n\t%s", left, len(r.Results), strings.Join(lines, "\n\t"))
	return &runError{text: text, causes: causes}
}
