package engine

import (
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
)

// This file holds what workers tell the scheduler about their resources, for the report and for each other.

func (h handle) SetInstance(i refs.Instance) {
	h.scheduler.mu.Lock()
	defer h.scheduler.mu.Unlock()
	h.job.state.instance = i
}

func (h handle) AddNotes(more notes) {
	h.scheduler.update(func() { h.scheduler.addNotes(h.job.assignment.beneficiary, more) })
}

func (s *scheduler) addNotes(beneficiary *order.Node, more notes) {
	n := &s.jobs[beneficiary.Job].notes
	n.beforeSteps, n.removed = append(n.beforeSteps, more.beforeSteps...), append(n.removed, more.removed...)
	n.leftovers, n.purged = append(n.leftovers, more.leftovers...), n.purged || more.purged
}

func (h handle) AddDeletion(d deletion) {
	s := h.scheduler
	s.update(func() {
		for _, id := range d.owned {
			if n := s.order.Find(id); n != nil && !n.Missing && !d.failed {
				s.jobs[n.Job].state.accepted = true // so it is Deleted, not Absent, if it has gone along
			}
		}
		if s.deletions = append(s.deletions, &d); catalog.Of(d.ID).Release != nil {
			s.departed = append(s.departed, &d)
		}
	})
}

func (h handle) MarkPurged(id armid.ID) {
	s := h.scheduler
	s.update(func() {
		for _, d := range s.departed {
			if d.ID.Key() == id.Key() {
				d.remains, d.at = nil, time.Now()
				n := &s.jobs[d.beneficiary.Job].notes
				n.leftovers = slices.DeleteFunc(n.leftovers, func(l report.Leftover) bool { return armid.Key(l.ID) == id.Key() })
			}
		}
	})
}

func (h handle) Departed() []blocker.Departed {
	return view(h.scheduler, func() (departed []blocker.Departed) {
		for _, d := range h.scheduler.departed {
			departed = append(departed, blocker.Departed{ID: d.ID, Facts: d.Facts, At: d.at, Remains: d.remains})
		}
		return departed
	})
}

func (h handle) MarkReplaced() { h.scheduler.update(func() { h.job.state.replaced = true }) }

func (h handle) SetEditedModel(id armid.ID, model catalog.Model) {
	h.scheduler.update(func() { h.scheduler.edited[id.Key()] = model })
}

func (h handle) EditedModel(id armid.ID) catalog.Model {
	return view(h.scheduler, func() catalog.Model { return h.scheduler.edited[id.Key()] })
}
