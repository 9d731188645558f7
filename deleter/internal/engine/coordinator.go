package engine

import (
	"cmp"
	"slices"

	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/schedule"
)

// coordinator is all that a worker sees of the rest of the run. A job is known by its node. Only
// Await, AwaitRun and AcquireSlot block.
type coordinator interface {
	blocker.View
	earlyStarter

	// State returns what has become of a job so far.
	State(*order.Node) jobState
	// Unconfirmed returns the jobs whose resources read as absent, and may yet turn up.
	Unconfirmed() []*order.Node
	// ParentOutOfPatience reports whether this job's resource was left to a parent whose delete then ran
	// out of patience.
	ParentOutOfPatience() bool
	// Changes counts the deletes and actions that the run has completed.
	Changes() int

	// Await blocks until the jobs have ended. It returns false at once if each of those that have not
	// ended waits for this job in turn, for a reason that cannot give way.
	Await(jobs ...*order.Node) bool
	// AwaitRun blocks until no other job is running, and reports whether Changes is then other than
	// since. It calls onWait first if there is anything to wait for.
	AwaitRun(since int, onWait func()) (changed bool)
	// FreeSlot lets another job start while this one waits for ARM.
	FreeSlot()
	// AcquireSlot blocks until this job has a slot again.
	AcquireSlot()

	// Adopt starts a job that deletes a resource outside the graph, unless there is one already.
	Adopt(id armid.ID, approval report.Action) *order.Node
	// StartAction starts a job that applies approved remedies, one after another.
	StartAction([]blocker.Remedy) *order.Node
	// LetParentGoFirst takes away the edge from this job to an ancestor's.
	LetParentGoFirst(ancestor *order.Node)

	// MarkAccepted notes that ARM has taken a delete of a job's resource.
	MarkAccepted(*order.Node)
	// MarkOutOfPatience notes that this job's delete was refused for all of its patience.
	MarkOutOfPatience()
	// MarkRemoved notes that this batch has removed its members.
	MarkRemoved()
	// Record notes that an action was sent, and reports whether that is news.
	Record(report.Action) (first bool)
	// MarkReplaced notes that another resource has taken the id of this job's.
	MarkReplaced()
	// SetEditedModel notes the model of a resource that this job is about to edit. If ARM does not take
	// the edit, the job sets the earlier value again.
	SetEditedModel(armid.ID, catalog.Model)
	// SetInstance notes which resource this job deletes.
	SetInstance(refs.Instance)
	// AddNotes adds to what the report says about this job's beneficiary.
	AddNotes(notes)
	// AddDeletion notes that this job's resource is gone.
	AddDeletion(deletion)
	// MarkPurged notes that the remains of a resource that the run has deleted are gone too.
	MarkPurged(armid.ID)
	// ShowRefusal makes the latest refusal of this job visible to [Run.Progress].
	ShowRefusal(report.Result)
	// Finish ends this job.
	Finish(report.Result)
}

// handle is the [coordinator] for one job.
type handle struct {
	scheduler *scheduler
	job       *job
}

func (h handle) index() int { return h.job.assignment.node.Job }

func (h handle) State(n *order.Node) jobState {
	return view(h.scheduler, func() jobState { return h.scheduler.jobs[n.Job].state })
}

func (h handle) Changes() int { return view(h.scheduler, func() int { return h.scheduler.changes }) }

func (h handle) ParentOutOfPatience() bool {
	return view(h.scheduler, func() bool { return h.scheduler.outOfPatience[h.job.assignment.node.DeletedWith] })
}

func (h handle) MarkOutOfPatience() {
	h.scheduler.update(func() { h.scheduler.outOfPatience[h.job.assignment.node] = true })
}

func (h handle) Unconfirmed() []*order.Node { return h.scheduler.unconfirmed }

func (h handle) RequiredBy(id armid.ID) string {
	a := &h.job.assignment
	if member := h.scheduler.order.Find(id); member != nil && slices.Contains(a.members, member) {
		return member.Name
	}
	return a.beneficiary.Name
}

func (h handle) Locate(id armid.ID) (blocker.Member, bool) {
	s, self := h.scheduler, h.job.assignment.node
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; !id.IsZero() && !id.IsGroup() && !id.Contains(self.ID); id = id.Parent() {
		other := s.adopted[id.Key()]
		if n := s.order.Find(id); n != nil && other == nil {
			other = s.jobs[n.Job]
		}
		if other == nil {
			continue
		}
		n := other.assignment.node
		m := blocker.Member{Node: n, Verdict: s.guard.Verdict(n), Outcome: other.state.result.Outcome, Instance: cmp.Or(n.Instance, other.state.instance)}
		if other.parentGoesFirst && n.Parent.Representative() == self {
			m.Outcome = report.Failed // its own delete has failed, and it now waits for this one
		}
		m.Replaced, m.Running, m.Tried = other.state.replaced, other.running, other.isTried()
		m.WaitsForAsker = m.Outcome == "" && s.schedule.WaitsFor(n.Job, h.index())
		return m, true
	}
	return blocker.Member{}, false
}

func (h handle) Await(jobs ...*order.Node) bool {
	s := h.scheduler
	waits, deadlocks := false, false
	s.update(func() {
		for _, n := range jobs {
			switch {
			case s.jobs[n.Job].state.ended:
			case s.schedule.Learn(schedule.Edge{From: n.Job, To: h.index(), Strength: schedule.Fixed}):
				waits = true
			default:
				deadlocks = true
			}
		}
		if waits {
			h.suspend()
		}
	})
	if waits {
		<-h.job.resume // this holds after a cancel too, since the others then end at once
	}
	return waits || !deadlocks
}

// suspend puts the job back into the schedule. It needs the mutex.
func (h handle) suspend() {
	h.scheduler.pause(h.job)
	h.scheduler.schedule.Suspend(h.index())
}

func (h handle) AwaitRun(since int, onWait func()) (changed bool) {
	s := h.scheduler
	if view(s, func() bool { return s.active > 1 }) {
		onWait()
	}
	s.update(func() {
		h.job.changesSeen = since
		s.stalled = append(s.stalled, h.job)
		s.pause(h.job)
	})
	<-h.job.resume
	return h.Changes() != since
}

func (h handle) FreeSlot() { h.scheduler.update(func() { h.scheduler.freeSlot(h.job) }) }

func (h handle) AcquireSlot() {
	var waits bool
	h.scheduler.update(func() {
		if waits = !h.job.hasSlot; waits {
			h.suspend()
		}
	})
	if waits {
		<-h.job.resume
	}
}

func (h handle) Adopt(id armid.ID, approval report.Action) (adopted *order.Node) {
	s := h.scheduler
	s.update(func() {
		if s.adopted[id.Key()] == nil {
			// A child needs no approval of its own. It goes under that of the resource that it is in.
			a := assignment{kind: adoptedJob, approval: cmp.Or(approval, h.job.assignment.approval)}
			s.adopted[id.Key()] = s.add(a, new(target.ByID(id, target.Given)), h.job)
		}
		adopted = s.adopted[id.Key()].assignment.node
	})
	return adopted
}

func (h handle) StartAction(remedies []blocker.Remedy) (started *order.Node) {
	own := &h.job.assignment
	h.scheduler.update(func() {
		a := assignment{kind: actionJob, remedies: remedies, approval: own.approval}
		started = h.scheduler.add(a, own.node.Resource, h.job).assignment.node
	})
	return started
}

func (h handle) LetParentGoFirst(ancestor *order.Node) {
	h.scheduler.update(func() {
		h.job.parentGoesFirst = true
		h.scheduler.schedule.Drop(h.index(), ancestor.Job)
	})
}

func (h handle) MarkAccepted(n *order.Node) {
	h.scheduler.update(func() {
		j := h.scheduler.jobs[n.Job]
		j.state.accepted, j.refusal = true, report.Result{}
	})
}

func (h handle) MarkRemoved() {
	h.scheduler.update(func() {
		for _, member := range h.job.assignment.members {
			h.scheduler.jobs[member.Job].state.removed = true
		}
	})
}

func (h handle) Record(action report.Action) (first bool) {
	s := h.scheduler
	s.update(func() {
		owner := s.jobs[s.order.Resolve(action.For).Job]
		if first = !s.recorded[action]; first {
			s.recorded[action], owner.actions = true, append(owner.actions, action)
		}
	})
	return first
}

func (h handle) ShowRefusal(refusal report.Result) {
	h.scheduler.update(func() { h.job.refusal = refusal })
}

func (h handle) Finish(result report.Result) {
	h.scheduler.update(func() { h.scheduler.finish(h.job, result) })
}
