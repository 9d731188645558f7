package render

import (
	"slices"
	"time"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// Summary is what a run came to.
type Summary struct {
	report    *deleter.Report
	gone      []string // all that the run deleted, in the graph or not
	purged    []string
	outside   []deleter.Change // those that last
	undone    []deleter.Change
	leftovers []deleter.Leftover
	active    map[string]*activity // what was under way when the run was interrupted
	took      time.Duration
	ran       bool
}

// Summarize adds up a report. run is nil if the tool has stopped before the run.
func (v *View) Summarize(report *deleter.Report, run *Progress) Summary {
	nameFlagIn(report)
	s := Summary{report: report}
	if run == nil {
		return s
	}
	s.ran, s.active, s.took = true, run.active, time.Since(run.began)
	reported, deleted, inInput := ids.Set{}, ids.Set{}, v.Request.Covers()
	for _, r := range report.Results {
		if reported.Add(r.ID); r.Outcome == deleter.Deleted {
			s.gone = append(s.gone, deleted.AddNew(r.ID)...)
			if !inInput(r.ID) { // --with-attached has added it
				s.outside = append(s.outside, deleter.Change{Action: deleter.Action{Kind: deleter.ActionDelete, ID: r.ID}})
			}
		}
		if r.Purged {
			s.purged = append(s.purged, r.ID)
		}
	}
	// A child has no result of its own, but cannot outlive its parent. An extension can, and is then a leftover.
	left := ids.Set{}
	for _, r := range report.Results {
		left.Add(list.Map(r.Leftovers, func(l deleter.Leftover) string { return l.ID })...)
	}
	for _, id := range slices.Concat(v.Forecast.Deleted, v.Forecast.Held) {
		if deleted.Encloses(id) && !left.Has(id) {
			s.gone = append(s.gone, reported.AddNew(id)...)
		}
	}
	undone, byAction := make(map[deleter.Action]bool), ids.Set{}
	for _, r := range report.Results {
		for _, action := range r.Undone {
			undone[action] = true
		}
	}
	for _, r := range report.Results {
		s.leftovers = append(s.leftovers, r.Leftovers...)
		removed := reported.AddNew(r.Removed...)
		s.gone = append(s.gone, removed...)
		for _, action := range r.Actions {
			byAction.Add(action.ID)
			if undone[action] {
				s.undone = append(s.undone, deleter.Change{Action: action})
			} else {
				s.outside = append(s.outside, deleter.Change{Action: action})
			}
		}
		shown := func(id string) bool { return deleted.Encloses(id) || byAction.Has(id) }
		if along := slices.DeleteFunc(removed, shown); len(along) > 0 {
			s.outside = append(s.outside, deleter.Change{Action: deleter.Action{ID: r.ID}, With: along})
		}
	}
	s.outside, s.undone = unique(s.outside, sameChange), unique(s.undone, sameChange)
	return s
}

// sameChange is the key by which a change counts once, however many resources it was made for.
func sameChange(c deleter.Change) deleter.Action { return sameAction(c.Action) }

// withOutcome returns the ids of the results that have an outcome.
func (s Summary) withOutcome(outcome deleter.Outcome) (resources []string) {
	for _, r := range s.report.Results {
		if r.Outcome == outcome {
			resources = append(resources, r.ID)
		}
	}
	return resources
}
