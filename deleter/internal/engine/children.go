package engine

import (
	"slices"

	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/retry"
	"github.com/disarm/disarm/deleter/internal/target"
)

// This file decides when a child and its parent change places in the order.

// requestedChildren returns the children that the caller asked for, that were left to this delete,
// and that could be deleted by themselves.
func (w *worker) requestedChildren() []*order.Node {
	return slices.DeleteFunc(slices.Clone(w.job.node.CascadeChildren), func(child *order.Node) bool {
		return !child.Requested() || child.Removal() == target.ByParentPUT || w.outcomeOf(child) != ""
	})
}

// deleteChildren starts children that were left to this delete, and blocks until they have ended. It
// returns an [*ending] if any of them has one of the fatal outcomes.
func (w *worker) deleteChildren(children []*order.Node, fatal ...outcome.Outcome) (retry.Event, error) {
	if len(children) == 0 {
		return retry.NoProgress, nil
	}
	waited := w.awaitAndTell(children...)
	if stuck := slices.DeleteFunc(children, func(child *order.Node) bool { return !slices.Contains(fatal, w.outcomeOf(child)) }); len(stuck) > 0 {
		return retry.NoProgress, w.skippedFor(stuck)
	}
	return progressIf(waited), nil
}

// parentToLeaveTo returns the ancestor whose built-in delete could remove this child in its place, or nil.
func (w *worker) parentToLeaveTo() *order.Node {
	n := w.job.node
	parent := n.Parent.Representative()
	switch {
	case parent == nil, w.remedies.leftToParent, !n.ID.IsChild(), parent.ID.IsGroup():
	case n.Delete != nil, parent.Delete != nil:
	case n.DeletedWith != nil, parent.DeletedWith != nil:
	case w.Gate.Stays(parent.Target) != "":
	default:
		return parent
	}
	return nil
}

// leaveToParent serves a child that ARM will not delete by itself, such as a server's master database.
// It lets the parent go first, and reports whether that has removed the child.
func (w *worker) leaveToParent() (removed bool) {
	parent := w.parentToLeaveTo()
	w.remedies.leftToParent = true
	w.scheduler.letParentGoFirst(w.job, parent)
	w.awaitAndTell(parent)
	if removed = outcome.Gone(w.outcomeOf(parent)); removed {
		w.ledger.accept(w.job.node)
	}
	return removed
}
