package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/errclass"
)

// maxListed bounds each list in the status, and maxNamed each list in a message.
const maxListed, maxNamed = 10, 3

// showExpiry sets the Expired condition. It returns the time until the lease expires, or else until the
// notice has passed, or else 0.
//
// The notice counts from when the condition became true, and not from the date. So there is time to
// correct a mistyped year, and a new leader does not begin the notice again.
func showExpiry(lease *ResourceGroupLease, now time.Time, notice time.Duration) time.Duration {
	expiry := lease.Spec.ExpiresAt.Time
	if now.Before(expiry) {
		setCondition(lease, reasonActive, fmt.Sprintf("The lease expires at %s.", timestamp(expiry)))
		return expiry.Sub(now)
	}
	setCondition(lease, reasonExpired, "") // the message needs the time of this transition
	since := meta.FindStatusCondition(lease.Status.Conditions, conditionExpired).LastTransitionTime
	due := since.Truncate(time.Second).Add(notice) // as the API server stores it
	setCondition(lease, reasonExpired, fmt.Sprintf(
		"The lease expired at %s. The teardown is due at %s, unless spec.expiresAt is extended.", timestamp(expiry), timestamp(due)))
	return max(0, due.Sub(now))
}

// showProgress sets the conditions Bound, Deleted and Blocked. What the job has not found out yet stays as it is.
func showProgress(lease *ResourceGroupLease, goal goal, p progress) {
	if p.binding != (binding{}) {
		setCondition(lease, p.binding.reason, p.binding.message)
	}
	switch {
	case groupWasDeleted(lease):
	case goal != goalTeardown:
		showNoTeardown(lease)
	case p.groupIsGone():
		setCondition(lease, groupNotFound.reason, groupNotFound.message)
		setCondition(lease, reasonDeleted, "The group is gone."+describeSideEffects(p.report))
		showStuck(lease, nil)
	case p.ended && p.binding.reason != reasonTagged && p.status.Total == 0:
		setCondition(lease, reasonIncomplete, "The teardown cannot begin. "+p.binding.message)
		showStuck(lease, nil)
	case p.ended:
		showIncomplete(lease, p)
	case p.status.Total > 0:
		showRunning(lease, p)
	}
}

func showNoTeardown(lease *ResourceGroupLease) {
	switch reasonOf(lease, conditionDeleted) {
	case "", reasonNotDue:
		setCondition(lease, reasonNotDue, "No teardown has begun.")
	default:
		setCondition(lease, reasonStopped,
			"The teardown was stopped by an edit of the lease. What it deleted is gone, and ARM finishes the deletes that it has accepted.")
	}
	showStuck(lease, nil)
}

func showRunning(lease *ResourceGroupLease, p progress) {
	message := describeCount(p.status)
	if len(p.deleting) > 0 {
		message += " Waiting for the delete of " + describeList(p.deleting) + "."
	}
	setCondition(lease, reasonTearingDown, message)

	// A retry shows the last attempt's blockers until it gets further, so that an alert does not flap.
	if len(p.status.Stuck) > 0 || p.status.Outcomes[deleter.Deleted] > 0 {
		showStuck(lease, stuckResources(p))
	}
}

func showIncomplete(lease *ResourceGroupLease, p progress) {
	switch {
	case p.binding.reason != reasonTagged:
		setCondition(lease, reasonIncomplete, describeCount(p.status)+" The teardown was interrupted. "+p.binding.message)
		showStuck(lease, nil)
	case p.report == nil:
		setCondition(lease, reasonIncomplete, "The group's contents could not be read, and will be read again: "+describeError(p.err))
	default:
		setCondition(lease, reasonIncomplete, describeCount(p.status)+" The rest will be tried again.")
		showStuck(lease, stuckResources(p))
	}
}

// showStuck lists the resources in the status, and describes the first in the Blocked condition.
func showStuck(lease *ResourceGroupLease, stuck []StuckResource) {
	lease.Status.Stuck = firstOf(stuck, maxListed)
	if len(stuck) == 0 {
		setCondition(lease, reasonNotBlocked, "Nothing is known to be in the way.")
		return
	}
	first := stuck[0]
	r, message := reasonDeleteRefused, fmt.Sprintf("%s cannot be deleted: %s", first.ID, first.Error)
	if len(first.BlockedBy) > 0 {
		r, message = reasonBlockerFound, fmt.Sprintf("%s is blocked by %s.", first.ID, describeList(first.BlockedBy))
	}
	if len(first.Needs) > 0 {
		message += " To clear it: " + describeList(first.Needs) + "."
	}
	if len(stuck) > 1 {
		message += " status.stuck lists more."
	}
	setCondition(lease, r, message)
}

func stuckResources(p progress) []StuckResource {
	var stuck []StuckResource
	for _, result := range p.status.Stuck {
		s := StuckResource{ID: result.ID, BlockedBy: firstOf(result.BlockedBy, maxListed), Error: printable(describeError(result.Err))}
		for _, action := range firstOf(result.Needs, maxListed) {
			s.Needs = append(s.Needs, describeNeed(action))
		}
		stuck = append(stuck, s)
	}
	if p.report == nil {
		return stuck
	}
	// The run does not count a kept resource as stuck. Here it is, because the whole group must go.
	for _, result := range p.report.Results {
		if result.Outcome == deleter.Kept && !slices.ContainsFunc(stuck, func(s StuckResource) bool { return slices.Contains(s.BlockedBy, result.KeptFor) }) {
			stuck = append(stuck, StuckResource{
				ID: result.ID, BlockedBy: []string{result.KeptFor}, Needs: []string{"remove the tag " + keepTag + " from " + result.KeptFor},
			})
		}
	}
	return stuck
}

// describeNeed says what a person can do. The operator approves no action, so to name a break would not help.
func describeNeed(action deleter.Action) string {
	if action.Kind == deleter.ActionBreak {
		return fmt.Sprintf("change %s so that it no longer needs %s", action.ID, action.For)
	}
	return fmt.Sprintf("%s %s", action.Kind, action.ID)
}

func describeCount(status deleter.Status) string {
	gone := status.Outcomes[deleter.Deleted] + status.Outcomes[deleter.Absent]
	return fmt.Sprintf("%d of %d resources are gone.", gone, status.Total)
}

// describeSideEffects names what else the run removed, and what it left behind. report may be nil.
func describeSideEffects(report *deleter.Report) (text string) {
	if report == nil {
		return ""
	}
	var removed, left []string
	for _, result := range report.Results {
		removed = append(removed, result.Removed...)
		for _, leftover := range result.Leftovers {
			left = append(left, fmt.Sprintf("%s (%s)", leftover.ID, leftover.Kind))
		}
	}
	if len(removed) > 0 {
		text += " Removed with it: " + describeList(removed) + "."
	}
	if len(left) > 0 {
		text += " Left behind: " + describeList(left) + "."
	}
	return text
}

// describeError prefers ARM's code and message to azcore's text, which holds the whole response.
func describeError(err error) string {
	if info := errclass.Classify(err); info.Code != "" {
		return info.Code + ": " + info.Message
	}
	// The library names its Go field. The operator approves no action, and has no setting that would.
	return strings.ReplaceAll(fmt.Sprint(err), "the run needs the approval of Deleter.Allow", "only a person can decide")
}

func describeList(items []string) string {
	text := strings.Join(firstOf(items, maxNamed), ", ")
	if len(items) > maxNamed {
		text += fmt.Sprintf(" and %d more", len(items)-maxNamed)
	}
	return text
}

func firstOf[T any](items []T, n int) []T { return items[:min(len(items), n)] }

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
