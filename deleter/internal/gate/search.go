package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/keep"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/refs"
)

// This file says when Resource Graph is asked for users, and holds the filter for a search that fails.
//
// All of the graph is asked about once, before the first write. A resource that ARM does not guard is asked
// about again if that answer is no longer fresh, and so is one that turns up later.

const searchName = "Resource Graph"

// UnreadUsers describes a search that has failed, or that the cloud does not have.
func UnreadUsers(err error) string { return Unread("the users that only Resource Graph shows", err) }

// Unread describes a failed read for [api.Result.Unread].
func Unread(what string, err error) string { return what + ": " + errtext.Brief(err).Error() }

// isOrdered reports whether a write removes the very resource of a single order: see [target.Set.IsSingleOrder].
// A plan that shows the resource as needed was made for a larger graph, and is no such order.
func (g *Gate) isOrdered(w Write) bool {
	return g.Graph.IsSingleOrder() && w.Kind != DeleteOther && len(g.Bound.breaksFor(w.Target.Key())) == 0
}

// searches reports whether any filter cares who uses what a write removes.
func (g *Gate) searches(w Write) bool { return g.isKeeping() || !g.isOrdered(w) }

// isFailure is false for a cloud that has no Resource Graph, unless the caller requires one.
func (g *Gate) isFailure(searchErr error) bool {
	return searchErr != nil && (g.RequireSearch || !errors.Is(searchErr, store.ErrNoSearch))
}

// Begin tells the gate the order of the graph, whose bodies have been read, and searches for its users. children are
// the bodies of its children that are not in it. Begin blocks until it is done. Call it once, after any survey.
func (g *Gate) Begin(ctx context.Context, o *order.Order, children []*refs.Facts) {
	g.order, g.owners = o, make(map[string]armid.ID)
	g.predecessors = sync.OnceValue(o.Predecessors)
	g.groups = make(map[string]bool)
	for _, n := range o.Nodes {
		if g.Stays(n.Target) != outcome.Kept {
			g.groups[n.ID.Group().Key()] = true
		}
	}
	if g.Graph.IsSingleOrder() {
		return
	}
	var subjects []subject
	for _, n := range o.Nodes {
		if !g.store.CanRead(n.ID) {
			continue
		}
		if subjects = append(subjects, subject{n.ID, n.Facts}); n.Facts == nil {
			continue
		}
		for _, ref := range n.Facts.Refs {
			if ref.Direction == catalog.Owns {
				g.owners[ref.Target.Key()], subjects = n.ID, append(subjects, subject{id: ref.Target})
			}
		}
	}
	g.hiders = g.newHiders()
	if g.survey == nil || !g.survey.searched {
		_ = g.mentions.search(ctx, g.store, subjects) // the check of each resource finds the error
	}
	// The graph's own bodies come last, because they are newer than their rows.
	for _, n := range o.Nodes {
		if n.Facts != nil {
			g.mentions.add(holder{Facts: n.Facts})
		}
	}
	for _, child := range children {
		g.mentions.add(holder{Facts: child})
		g.noteOwned(child)
	}
}

// searchAgain searches for the users of those subjects that have no good enough answer.
func (c *Check) searchAgain(ctx context.Context, subjects []subject) {
	g := c.gate
	due := slices.DeleteFunc(slices.Clone(subjects), func(s subject) bool {
		last := g.mentions.resultFor(s.id)
		isStale := c.needsFreshSearch(s.id) && time.Since(last.at) > reuseFor
		return !last.at.IsZero() && !isStale
	})
	if len(due) > 0 {
		_ = g.mentions.search(ctx, g.store, due) // usersKnown finds the error
	}
	for _, s := range subjects {
		if c.needsFreshSearch(s.id) {
			c.reliesOn(g.mentions.resultFor(s.id).at)
		}
	}
}

func (c *Check) needsFreshSearch(id armid.ID) bool {
	return !c.gate.Describe && (relation.NeedsSearch(id) || id.IsGroup())
}

// usersKnown stops a delete that ARM does not guard, if its users could not be looked for.
func (c *Check) usersKnown(context.Context) (v Verdict) {
	g := c.gate
	if !g.searches(c.Write) || !c.mayBreak() || c.node.Presence == snapshot.Absent && c.Kind != Purge {
		return v
	}
	heldByPlan := g.Bound.lackedSearch(c.Target.Key())
	for _, s := range c.loss().subjects {
		err := g.mentions.resultFor(s.id).err
		if err == nil && heldByPlan && relation.NeedsSearch(s.id) {
			err = errPlanLackedSearch
		}
		switch {
		case err == nil:
		case !g.isFailure(err) && !heldByPlan, !relation.NeedsSearch(s.id):
			v.Unread = []string{UnreadUsers(err)}
		case g.isKeeping():
			return cannotTell(searchName, err)
		default:
			needing := c.beneficiary(c.Target.ID)
			b := breakBlocker(searchName, "could not be asked who needs it: "+causeOf(err).Error(), api.Action{Kind: api.ActionBreak, ID: needing, For: needing})
			v = c.unlessApproved(blocker.List{b}, fmt.Errorf("its users could not be looked for: %w", causeOf(err)))
			if !errors.Is(err, errPlanLackedSearch) {
				v.Unread = []string{UnreadUsers(err)}
			}
			return v
		}
	}
	return v
}

// cannotTell is the verdict under a Keep where something could not be read.
func cannotTell(what string, err error) Verdict {
	return explain(keep.Verdict{
		Outcome: outcome.Blocked, BlockedBy: []string{what}, Why: "could not be read, so what Keep protects is not known", Unread: what, ReadErr: err,
	})
}

// search asks Resource Graph for the users that no body lists, and adds them to the snapshot. It leaves out the
// nodes that have been asked about. It reports whether it found any user.
func (s *Survey) search(ctx context.Context, r *reader) (found bool) {
	var subjects []subject
	for _, n := range s.Index.Nodes() {
		if s.usersMatter(n) && r.gate.mentions.resultFor(n.ID).at.IsZero() {
			subjects = append(subjects, subject{n.ID, n.Facts})
		}
	}
	if s.searched, s.SearchErr = true, r.gate.mentions.search(ctx, r.store, subjects); s.SearchErr != nil {
		return false
	}
	for _, user := range r.gate.usersOf(subjects, func(relation.Use) bool { return true }) {
		if n := s.Index.Node(user.ID.Key()); n == nil || !n.Removed && !n.Indexed {
			e := r.snapshot.Entry(user.ID)
			e.Indexed, e.Listed, found = true, user, true
		}
	}
	return found
}

// usersMatter reports whether it matters who uses a resource.
func (s *Survey) usersMatter(n *relation.Node) bool {
	// A user can still recover a soft-deleted resource, so it protects the remains from a purge.
	remainsMatter := n.Target != nil && catalog.Of(n.ID).Remains != nil
	switch {
	case n.ID.IsZero(), n.OnlyMentioned, n.Presence == snapshot.Absent && !remainsMatter:
		return false
	case n.Removed && !s.Evaluation.Stays(n):
		return true
	}
	return n.Indexed && !n.ID.IsGroup()
}

// usersOf returns the bodies that have a use, which counts accepts, of a subject, of anything in one, or of
// a resource that one is in.
func (g *Gate) usersOf(subjects []subject, counts func(relation.Use) bool) (users []*refs.Facts) {
	var names relation.Names
	own, parents := make(map[string]bool), make(map[string]bool)
	for _, s := range subjects {
		names.Add(s.id, s.facts)
		own[s.id.Key()] = !s.id.IsGroup()
		for above := s.id.Parent(); relation.IsResource(above); above = above.Parent() {
			parents[above.Key()] = true
		}
	}
	isAboutSubject := func(use relation.Use) bool {
		isAbout := parents[use.Used.Key()] || isInAny(own, use.Used)
		return isAbout && use.Evidence != relation.IDInUsed && use.Kind != relation.History && counts(use)
	}
	for _, h := range g.mentions.of(subjects...) {
		if !h.fromSource && slices.ContainsFunc(relation.Resolve(h.Facts, &names), isAboutSubject) {
			users = append(users, h.Facts)
		}
	}
	return users
}

// indexedUsers returns the users that Keep must be shown, and their users in turn. It leaves
// out those for which ARM itself would refuse the delete, and those that the run has deleted.
func (c *Check) indexedUsers() (all []*refs.Facts) {
	seen, subjects := map[string]bool{c.Target.Key(): true}, c.searched
	for hop := 0; hop < maxHops && len(subjects) > 0; hop++ {
		users := c.gate.usersOf(subjects, func(use relation.Use) bool { return use.Kind != relation.Enforced })
		subjects = nil
		for _, user := range users {
			if m, inRun := c.locate(user.ID); seen[user.ID.Key()] || inRun && outcome.Gone(m.Outcome) {
				continue
			}
			seen[user.ID.Key()], all, subjects = true, append(all, user), append(subjects, subject{user.ID, user})
		}
	}
	return all
}

// Searches implements [leftover.Hints]. A plan always searches.
func (g *Gate) Searches() bool { return g.Describe || g.isKeeping() || !g.Graph.IsSingleOrder() }

// Searched implements [leftover.Hints].
func (g *Gate) Searched(id armid.ID) (asked bool, err error) {
	if g.Describe && g.survey.SearchErr != nil {
		return true, g.survey.SearchErr
	}
	last := g.mentions.resultFor(id)
	return !last.at.IsZero(), last.err
}

// PlannedWatchers implements [leftover.Hints].
func (g *Gate) PlannedWatchers(id armid.ID) (ids []armid.ID) {
	if g.Bound == nil || g.Bound.steps[id.Key()] == nil {
		return nil
	}
	for _, left := range g.Bound.steps[id.Key()].Leftovers {
		if watcher, err := armid.Parse(left.ID); err == nil && (left.Kind == api.LeftoverDangling || left.Kind == api.LeftoverWatching) {
			ids = append(ids, watcher)
		}
	}
	return ids
}

// Mentioning returns the bodies of other resources that have been seen to mention a resource. facts may be nil.
// It does no I/O, and the bodies may be out of date.
func (g *Gate) Mentioning(id armid.ID, facts *refs.Facts) (bodies []*refs.Facts) {
	for _, h := range g.mentions.of(subject{id, facts}) {
		if !h.fromSource {
			bodies = append(bodies, h.Facts)
		}
	}
	return bodies
}
