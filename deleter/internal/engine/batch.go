package engine

import (
	"context"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/schedule"
)

// This file removes inline children, such as a load balancer's probes, which have no DELETE. Siblings
// that are ready together form a batch, since one edit of the parent can remove them all. If the
// batch fails, each member then tries alone.

// mayJoinBatch is false for a child that needs any work of its own.
func mayJoinBatch(n *order.Node) bool { return n.Removal() == target.ByParentPUT && n.Exists == nil }

// formBatch is called for a job that the schedule has just offered. If siblings of it are ready too,
// it adds a batch job, makes them all wait for that, and returns true. It needs the mutex.
func (s *scheduler) formBatch(first *job) (formed bool) {
	n := first.node
	if !s.mayJoinBatchNow(first) {
		return false
	}
	siblings := s.batchable[n.ID.Parent().Key()]
	if !slices.Contains(siblings, first) {
		return false
	}
	members := []*order.Node{n}
	for _, sibling := range siblings {
		if s.schedule.Ready(sibling.node.Job) && s.mayJoinBatchNow(sibling) {
			members = append(members, sibling.node)
		}
	}
	if len(members) == 1 {
		return false
	}
	batch := s.add(assignment{kind: batchJob, members: members}, n.Target, first).node
	for _, member := range members {
		s.jobs[member.Job].status.batch = batch
		s.schedule.Learn(schedule.Edge{From: batch.Job, To: member.Job, Strength: schedule.Fixed, OrderOnly: true})
	}
	s.schedule.Suspend(n.Job)
	return true
}

// mayJoinBatchNow reports whether a child has yet to be removed, and has not tried a batch.
func (s *scheduler) mayJoinBatchNow(j *job) bool {
	n := j.node
	if j.status.started || j.status.batch != nil || !mayJoinBatch(n) {
		return false
	}
	parentIsGone := n.DeletedWith != nil && outcome.Gone(s.jobs[n.DeletedWith.Job].status.outcome())
	return !parentIsGone && len(s.schedule.Failures(n.Job)) == 0
}

// removeBatch is the work of a batch job.
func (w *worker) removeBatch(ctx context.Context) error {
	for _, member := range w.job.members {
		w.hooks.Emit(api.Event{Kind: api.EventStart, ID: member.Name})
	}
	return w.removeInline(ctx, w.job.members)
}

// removeInline removes children of one parent by an edit of that parent.
func (w *worker) removeInline(ctx context.Context, children []*order.Node) error {
	ids := make([]armid.ID, len(children))
	for i, child := range children {
		ids[i] = child.ID
	}
	var removed []armid.ID
	e := &edit{id: ids[0].Parent(), check: w.checkEdit, change: func(parent *store.Document) (bool, error) {
		removed = refs.Remove(parent.Body, ids)
		return len(removed) > 0, checkNoDanglingReference(parent, removed)
	}}
	editParent := func(ctx context.Context, p *permit) error {
		err := w.sendEdit(ctx, p, e, func() {
			for _, child := range children {
				if refs.Within(removed, child.ID) {
					p.noteAccepted(child)
				}
			}
		})
		if errclass.Is(err, errclass.NotFound) {
			return &unconfirmedError{id: e.id, since: time.Now()}
		}
		return err
	}
	return w.send(ctx, write{targets: ids, deletes: true, failFast: len(children) > 1, attempt: w.withAround(editParent), checks: w.deleteChecks(children...)})
}

// checkNoDanglingReference returns an error if a sibling still refers to one of the removed children.
// ARM would call that edit a bad request, and would not say that the child is in use.
func checkNoDanglingReference(parent *store.Document, removed []armid.ID) error {
	var users []string
	for _, ref := range refs.Read(parent.ID, parent.Body).Refs {
		if ref.HolderUsesTarget() && refs.Within(removed, ref.Target) {
			users = append(users, ref.Holder.String())
		}
	}
	if len(users) == 0 {
		return nil
	}
	return &usedBySiblingsError{users}
}

type usedBySiblingsError struct{ users []string }

func (e *usedBySiblingsError) Error() string { return "it is used by " + e.users[0] }

func (e *usedBySiblingsError) ErrorInfo() errclass.Info {
	return errclass.Info{Class: errclass.InUse, Message: e.Error(), Blockers: e.users}
}
