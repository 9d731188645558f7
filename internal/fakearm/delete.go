package fakearm

import (
	"cmp"
	"net/http"
	"time"
)

func (s *Server) delete(c *call) (*reply, *armError) {
	p := c.target
	if s.orphans[p.key] != nil {
		s.record(Purged, s.orphans[p.key])
		delete(s.orphans, p.key)
		return respond(http.StatusOK, nil), nil
	}
	up, n := s.scope(p.parent), s.lookup(p)
	if up == nil || n == nil && p.typ == groupType {
		return nil, s.notFound(p)
	}
	if !hasOwnWrites(p) || s.behaviors[p.typ].noDelete {
		return nil, notAllowed(c)
	}
	if err := s.locked(p, http.MethodDelete); err != nil {
		return nil, err
	}
	if n == nil {
		if err := s.absentAnswer(c); err != nil {
			return nil, err
		}
		return respond(http.StatusNoContent, nil), nil
	}
	if !n.is(compute) { // which ignores If-Match on a DELETE
		if err := precondition(c, n); err != nil {
			return nil, err
		}
	}
	if forced := s.behaviors[n.typ].forcedWhen; forced != nil && forced(s.subject(n, c)) {
		s.record(DeleteAccepted, n)
		s.remove(n)
		return respond(http.StatusOK, nil), nil
	}
	// That a repeated DELETE joins the running one, except in Compute, is inferred.
	if n.deleting() && (!n.is(compute) || n.op.readsAbsent) {
		return s.accepted(c, n.op, http.StatusAccepted), nil
	}
	if !n.deleting() {
		if err := cmp.Or(s.busy(http.MethodDelete, p, up), s.waitingForTurn(p), s.refuseDelete(n, c)); err != nil {
			return nil, err
		}
	}
	op := s.newOperation(c, http.MethodDelete, p)
	if n.deleting() && n.op.failWith == nil && op.failWith == nil {
		op.end = n.op.end // a second delete preempts the first, and takes over its work
	}
	s.failIfHubIsBusy(op, n)
	s.beginDelete(op, n, c)
	return s.takeTurn(op, s.accepted(c, op, http.StatusAccepted)), nil
}

// hasOwnWrites is false for a child that only a write of its parent can change.
func hasOwnWrites(p path) bool {
	e := embeddingOf(p.typ)
	return (e == nil || e.own) && !p.is(instanceType+"/networkinterfaces")
}

// beginDelete starts a delete. c is nil where the delete of a group asks for it.
func (s *Server) beginDelete(op *operation, n *node, c *call) {
	s.record(DeleteAccepted, n)
	if n.typ == groupType {
		s.deleteGroup(op, n)
		return
	}
	b := s.behaviors[n.typ]
	if b.endsEarly > 0 && op.failWith == nil && op.reportsDoneAt.IsZero() {
		op.reportsDoneAt = op.end.Add(-s.scaled(b.endsEarly))
	}
	if b.hangsWhen != nil && op.failWith == nil && b.hangsWhen(s.subject(n, c)) {
		s.markRunning(op, n, "Deleting")
		return
	}
	s.run(op, n, "Deleting", func() *armError {
		if x := s.subject(n, c); b.staysWhen != nil && b.staysWhen(x) {
			b.insteadOfDelete.apply(x)
			return nil
		}
		if err := cmp.Or(s.inUse(n), s.ownedLocked(n)); err != nil {
			return err
		}
		if n.typ == instanceType {
			shrink(n.up)
		}
		n.deleteCall = c
		s.remove(n)
		return nil
	})
}

// remove takes a resource away with all that goes with it: what is nested in it, what it owns, and
// what its deleteOptions name.
func (s *Server) remove(n *node) {
	if n.gone {
		return
	}
	stale, read, listed := s.lagEnd(StaleReference, n), s.lagEnd(LagReads, n), s.lagEnd(LagLists, n)
	subtree := n.subtree()
	for _, d := range subtree {
		s.delayIndex(d, false)
		s.keepRemains(s.subject(d, d.deleteCall))
		if read.After(s.now) || listed.After(s.now) {
			d.lastBody, d.readUntil, d.listedUntil = s.render(d, true), read, listed
		}
	}
	if refusesParent[n.typ] {
		n.up.nestedUntil = stale
	}
	if n.typ == lockType {
		n.enforcedUntil = s.lagEnd(LagUnlock, n)
	}
	if n.typ == vmType {
		s.reserveNICs(n)
	}
	n.outermost().version++

	for _, d := range subtree {
		s.markGone(d)
	}
	var owned, optional []*node
	var links []*link
	for _, d := range subtree {
		s.keepOrphan(d)
		s.behaviors[d.typ].afterDelete.apply(s.subject(d, d.deleteCall))
		owned, links = append(owned, s.ownedBy(d)...), append(links, d.links...)
	}
	for _, l := range links {
		if target := s.nodes[l.target.key]; l.cascade && target != nil {
			optional = append(optional, target)
			s.release(l, s.now)
		} else if l.holder.holdsUntil.After(stale) {
			s.release(l, l.holder.holdsUntil)
		} else {
			s.release(l, stale)
		}
	}
	for _, o := range owned {
		s.remove(o)
	}
	// That a deleteOption leaves behind what is locked or still in use is inferred.
	for _, o := range optional {
		s.removeIfFree(o)
	}
	if x := s.subject(n, n.deleteCall); n.deleteCall != nil {
		s.behaviors[n.typ].afterOwnDelete.apply(x)
	}
}

func (s *Server) removeIfFree(n *node) {
	if n != nil && !n.gone && s.refuseDelete(n, nil) == nil && s.locked(n.path, http.MethodDelete) == nil {
		s.remove(n)
	}
}

func (s *Server) markGone(n *node) {
	n.gone = true
	s.departed[n.key] = departure{created: n.created, gone: s.now}
	delete(s.nodes, n.key)
	delete(s.byType[n.typ], n)
	delete(n.up.children, n)
	if n.readUntil.After(s.now) {
		s.stillRead[n.key] = n
	}
	s.record(Deleted, n)
	if n.deleting() {
		s.endOperation(n.op, nil)
	} else if n.op != nil {
		s.endOperation(n.op, failure(http.StatusConflict, "OperationPreempted", "The operation has been preempted by a more recent operation."))
	}
}

const nicReservation = 180 * time.Second

func (s *Server) reserveNICs(vm *node) {
	for _, l := range vm.links {
		if nic := s.nodes[l.target.key]; nic != nil && nic.typ == nicType {
			if f := s.resourceFault(ReserveNIC, vm, nic); f != nil {
				nic.reservedUntil, nic.reservedFor = s.after(cmp.Or(f.Lag, nicReservation)), vm.id
			}
		}
	}
}
