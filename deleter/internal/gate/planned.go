package gate

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/refs"
)

// This file turns the blockers that a plan shows, and that ARM would not refuse a delete for, into hints for the run
// that applies it. A search or a listing can fail or lag the second time, so only a read of such a blocker clears it.

// addBreaks notes which deletes the breaks of a step are for.
func (b *Bound) addBreaks(step *api.Step) {
	for _, shown := range step.Blockers {
		for _, actions := range [][]api.Action{shown.Actions, shown.Instead} {
			// A break that comes with the delete of a blocker is for a user of that blocker.
			var deleted []string
			for _, a := range actions {
				if !api.KeepsID(a.Kind) {
					deleted = append(deleted, a.ID)
				}
			}
			if deleted == nil {
				deleted = []string{step.ID}
			}
			breaks := slices.DeleteFunc(slices.Clone(actions), func(a api.Action) bool { return a.Kind != api.ActionBreak })
			for _, id := range deleted {
				if len(breaks) > 0 {
					b.breaks[armid.Key(id)] = append(b.breaks[armid.Key(id)], breaks...)
				}
			}
		}
	}
}

// isWaiver reports whether a break approves a delete whose users could not be looked for.
func isWaiver(a api.Action) bool {
	return armid.Key(a.ID) == armid.Key(a.For)
}

// breaksFor returns the breaks that the plan shows for the delete of a resource. A nil Bound has none.
func (b *Bound) breaksFor(key string) []api.Action {
	if b == nil {
		return nil
	}
	return b.breaks[key]
}

var errPlanLackedSearch = errors.New("the search failed when the plan was made, so make a new plan")

// lackedSearch reports whether the plan holds a delete back because its search for users failed. No later search
// changes that: whoever approved the plan was shown that the resource stays, and nothing that they could clear.
func (b *Bound) lackedSearch(key string) bool { return slices.ContainsFunc(b.breaksFor(key), isWaiver) }

// plannedHolders returns the resources that the plan shows to need a part of the loss.
func (c *Check) plannedHolders(l *loss) (holders []holder) {
	if c.gate.Bound == nil || len(c.gate.Bound.breaks) == 0 {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(l.removed)) {
		for _, a := range c.gate.Bound.breaks[key] {
			if id, err := armid.Parse(a.ID); err == nil && !isWaiver(a) && !l.removes(id) {
				holders = append(holders, holder{Facts: &refs.Facts{ID: id}, planned: &a})
			}
		}
	}
	return holders
}

// doubtAfter says why a planned holder still blocks although no need has been seen. It completes a sentence about
// the holder. It is "" if the reads are enough to clear the holder, and for a holder that is not a planned one.
func (h holder) doubtAfter(own store.Reading, l *loss) string {
	switch {
	case h.planned == nil:
		return ""
	case own.Presence == snapshot.Unknown:
		return "needs it, as the plan shows, and cannot be read now: " + causeOf(own.Err).Error()
	case l.unread != nil:
		return "needs it, as the plan shows, and what the delete removes cannot all be read now: " + causeOf(l.unread).Error()
	}
	return ""
}

// mayKeep is for a planned holder, which Keep may not have been shown with the users that a search has found.
func (g *Gate) mayKeep(holder store.Reading) bool {
	return g.isKeeping() && (holder.Facts == nil || g.Keeps(holder.Facts))
}

// plannedContents returns the resources that the plan shows as blocking the group that they are in. Each has only its id.
func (c *Check) plannedContents() (items []*store.Document) {
	if c.gate.Bound == nil {
		return nil
	}
	for _, shown := range c.gate.Bound.steps[c.Target.Key()].Blockers {
		if id, err := armid.Parse(shown.ID); err == nil && id.Parent().Key() == c.Target.Key() {
			items = append(items, &store.Document{ID: id, ReadAt: time.Now()})
		}
	}
	return items
}
