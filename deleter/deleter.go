package deleter

import (
	"context"
	"errors"
	"time"

	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/resend"
)

const (
	defaultPatience    = resend.DefaultPatience
	defaultTimeout     = 2 * time.Hour
	defaultConcurrency = 64
	defaultGrace       = resend.DefaultGrace
)

// ErrCycle is in the error of a call whose resources' Uses form a cycle. Test for it with [errors.Is].
var ErrCycle = order.ErrCycle

var errNilContext = errors.New("deleter: the context is nil")

// Deleter says how a graph is deleted. The zero Deleter changes nothing outside the graph, and
// deletes nothing that a resource which stays is seen to need. It may serve several calls at once.
//
// Within one call, Allow, Keep, OnEvent and OnWrite are never called concurrently. While one of them is busy,
// events are queued, and writes that need an answer wait. A panic in one of them ends the run as a cancellation does.
// They and Around must not start another run on the same Client and wait for it, since the run may hold a
// lock on the resource concerned.
type Deleter struct {
	// Allow approves each change outside the graph. It is asked once for each action, and for all that a
	// blocker needs before the first write. It is asked again if a namesake has taken the blocker's place.
	// It must return when its context ends. Default: no.
	Allow func(context.Context, Action) bool

	// Keep says what must survive. It is shown all in the graph's subscriptions, and the users of what would be
	// removed: at the start, and again before writes. What it matches stays whole, with all that it depends
	// on, whatever Allow says. What cannot be read is [Blocked]. Default: it matches nothing.
	//
	// A resource that reads as absent is then sent no DELETE, since it may be too new to be read. It is [Absent] after
	// 45 seconds, or at once if its group is gone too. With no client, Keep sees only the Tags and Uses that were added.
	Keep func(Resource) bool

	// OnEvent is told of each start, wait, step, action and end, in order.
	OnEvent func(Event)

	// OnWrite is called before each write is first sent, and not for its retries. Use it for an audit log, or
	// to save the body of what is about to go. An error stops that write as a failure, which is not tried again.
	// It never stops an undo. OnWrite must return when its context ends.
	OnWrite func(context.Context, Write) error

	// Patience is how long one resource is tried again while ARM refuses it for no reason that can be
	// found, which is usually lag. It pauses for a Retry-After, and while a blocker is being deleted.
	// The time of a delete that ARM accepts and then fails counts too, but such a delete is sent at least twice,
	// and at most five times unless it fails as in use.
	// A child whose parent has used it up gets at most 2 minutes more.
	// Default: 10 minutes, or longer where the run has deleted a resource that is known to let go late.
	Patience time.Duration

	// Timeout bounds the work on one resource or action, not counting its waits for others. It also bounds
	// a plan, and the reading that a Keep or Apply needs before the first write. A deadline on the context
	// replaces it. Default: 2 hours.
	//
	// The children of one resource go one at a time. A child's wait for its turn does count while those ahead of it
	// fail or never end, and so does the time of a parent's delete that Timeout has ended. It always keeps its last
	// 2 minutes, or three times its type's usual time, and gets the rest back if a sibling succeeds before it is sent.
	// So children that are all stuck take about one Timeout together. A healthy child that needs more than it has
	// left is Failed, though ARM may go on to delete it.
	Timeout time.Duration

	// Concurrency is how many of the caller's own [Resource.Delete] funcs may run at once. The
	// built-in delete is paced by ARM's rate limits instead. Default: 64.
	Concurrency int

	// RequireSearch makes an endpoint that has no Resource Graph count as a failed search for users, which
	// blocks each type whose users ARM does not enforce. Default: the run goes on, and says so in Unread.
	//
	// A search also counts as failed after 3 minutes of faults. Without a Keep, an [ActionBreak] on the resource itself
	// lets its delete go ahead all the same.
	RequireSearch bool

	// AskUnplanned lets Apply ask Allow about actions that the plan does not show. What the plan kept, or
	// shows as blocked by something that no action may clear, still stays. A delete of the graph still takes no
	// more along than the plan shows, but an approved delete of a blocker may. Default: such an action is refused.
	AskUnplanned bool

	// UnplannedKinds limits AskUnplanned to these kinds of action, and has no effect without it. For any other kind,
	// Apply behaves as without AskUnplanned. Default: nil, which is every kind. An empty slice that is not nil is none.
	UnplannedKinds []ActionKind

	// SkipStale lets Apply and Replan go on if some steps are stale. They leave alone the whole resource group of each
	// such step, or the resource and all in it if it is in no group. Nothing there is deleted, purged or changed,
	// whatever Allow says. Its resources that exist and are not kept are [Blocked], with [ErrStalePlan] in their
	// errors and that group or resource as their BlockedBy. What they need elsewhere stays too. A change after the first
	// write blocks only the resource concerned. Default: the call returns ErrStalePlan before any write.
	SkipStale bool

	// Purge also removes the soft-deleted remains of the graph's resources, matched by their exact old
	// ids, so that their names are free. It cannot be undone. Default: the remains are reported as a [Leftover].
	//
	// It spares the remains that Keep protects. A later run can purge too, if its graph has the old id, except for a
	// workspace, which only its first DELETE can purge. The id of the remains, such as …/deletedVaults/name, is Failed.
	Purge bool

	// Force skips the orderly shutdown of machines and scale sets. It also removes a cluster's extensions and Flux
	// configurations without waiting for the cluster, where what they have installed may then stay.
	Force bool

	// BlockerGrace is how long a resource is tried again after Allow said no, in case its blocker is
	// about to be deleted by someone else. It is at most Patience. Default: 45 seconds. Negative: not at all.
	BlockerGrace time.Duration

	// Classify gives the class of an error that [errclass] does not know, or gets wrong. It returns ""
	// to leave the class as it is. It may be called concurrently, and more than once for one error.
	Classify func(error) errclass.Class

	// Around wraps each attempt of a built-in delete, also of a blocker that Allow gave up. Use it for a
	// step that the library does not know, such as emptying a queue. del makes the attempt, and must not
	// be called after Around has returned.
	//
	// Its error is classified and retried like the delete's own, and its nil is confirmed by a read. It
	// may be called concurrently, and must be idempotent. A panic in it is that resource's failure. It is not
	// called for a child that goes with its parent's delete.
	Around func(ctx context.Context, r Resource, del func(context.Context) error) error
}

// DeleteInOrder is [Deleter.DeleteInOrder] with the zero Deleter.
func DeleteInOrder(ctx context.Context, graph *Graph) (*Report, error) {
	return new(Deleter).DeleteInOrder(ctx, graph)
}

// DeleteInOrder reads the graph's resources and orders them as [Deleter.Plan] does. It then deletes each as
// soon as those that must go before it are gone, and blocks until each has an outcome. A failure skips only
// what waits on it.
//
// The report is never nil. The error is nil exactly when every resource is [Deleted], [Absent] or
// [Kept]; otherwise it names the root causes, and [errors.Is] and [errors.As] find each. A declared
// cycle is an error before anything is deleted.
//
// A child that its parent's delete removes is left to that delete. If the parent stays, the children that the caller
// named still go. A child for which ARM refuses the parent, and that the graph lacks, goes only after that refusal, and
// only if no lock or outside user is in sight. A delete that is denied, or invalid for no known reason, fails at once.
//
// A read is retried for 3 minutes. Without a Keep, a resource that still cannot be read gets its DELETE, in the order that
// Uses and ARM's refusals give, unless it may be a namesake. A user that cannot be read blocks what it may need, and
// a group that cannot be read or listed is Failed. A credential that gives no token for 3 minutes ends the run.
//
// A type that an app's settings can name goes after the graph's apps. Of two resources that may need each other, the
// one with a lock or an outside user is tried first. If a policy then denies the second, the first is gone already.
//
// A change that bought nothing is undone: a lock is put back if its scope stays, a detach if its target
// stays, and an app that stays is joined to its network again. When ctx ends, ARM goes on with the deletes
// that it has accepted. The call then takes at most 30 seconds for undoing, and returns at once if there is
// nothing to undo.
func (d *Deleter) DeleteInOrder(ctx context.Context, graph *Graph) (*Report, error) {
	if err := checkArguments(ctx, graph); err != nil {
		return new(Report), err
	}
	return d.newRun(graph).run(ctx, "deleter.DeleteInOrder")
}

func checkArguments(ctx context.Context, graph *Graph) error {
	switch {
	case ctx == nil:
		return errNilContext
	case graph == nil:
		return errNilGraph
	}
	return nil
}
