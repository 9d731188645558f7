package gate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/ratelimit"
	"github.com/disarm/disarm/internal/refs"
)

// This file finds what Keep matches anywhere in the graph's subscriptions, and reads what stays again during a run.

// keptReads says how current the gate's knowledge of the kept resources is.
type keptReads struct {
	busy lock // held while they are read again, and guards validUntil

	validUntil time.Time
}

// roleScopes says what the subscriptions' role assignments are on. Only the body of a resource shows its principal, so this
// decides which of the resources that stay must be read to find their assignments. The zero roleScopes knows of none.
type roleScopes struct {
	types      typeSamples // of the assignments, and of the resources that they are on
	onTeardown bool        // an assignment or its scope would be removed, in whole or in part, or uses what would be
}

func (s *roleScopes) add(assignment armid.ID, teardown *relation.Index) {
	ids := []armid.ID{assignment}
	if scope := assignment.Parent(); relation.IsResource(scope) {
		ids = append(ids, scope, scope.Root())
	}
	for _, id := range ids {
		s.types[id.TypeKey()] = id
		if n := teardown.Node(id.Key()); n != nil && (n.Removed || n.HoldsRemoved || n.Indexed) {
			s.onTeardown = true
		}
	}
}

// mayLeadTo reports whether an assignment, or what one is on, has one of the types or could need one.
func (s roleScopes) mayLeadTo(types typeSamples) bool {
	return s.types.any(func(id armid.ID) bool { return !types[id.TypeKey()].IsZero() || types.mayBeNeededBy(id) })
}

// lookFar adds to a reader's snapshot the resources and groups that Keep matches in the subscriptions' listings.
// If anything is kept, it also makes the role assignments known, since a kept principal needs its own.
func (r *reader) lookFar(ctx context.Context, teardown *relation.Index) {
	g, subscriptions := r.gate, r.gate.subscriptions()
	r.farGroups = make(map[string]*store.Document)
	for _, subscription := range subscriptions {
		var groups, resources store.Listing
		reads := []func(){func() { groups = r.store.Groups(ctx, subscription) }, func() { resources = r.store.Resources(ctx, subscription) }}
		store.Parallel(len(reads), func(i int) { reads[i]() })
		r.noteUnread("the resources of "+subscription.String(), cmp.Or(groups.Err, resources.Err))

		for _, group := range groups.Items {
			if n := teardown.Node(group.ID.Key()); n == nil || !n.Removed && !n.HoldsRemoved {
				r.farGroups[group.ID.Key()] = group
			}
		}
		var listed []*refs.Facts
		for _, item := range slices.Concat(groups.Items, resources.Items) {
			listed = append(listed, item.Facts())
		}
		for _, item := range g.matchesIn(subscription).among(ctx, g, listed, r.hasShown) {
			r.matcher.assume(item.ID)
			if e := r.snapshot.Entry(item.ID); e.Listed == nil {
				e.Listed = item
			}
		}
	}
	if len(r.matcher.matched) == 0 {
		return
	}
	shared := r.roles.types // with other readers, so this one adds to a copy
	r.roles.types = make(typeSamples)
	maps.Copy(r.roles.types, shared)
	for _, subscription := range subscriptions {
		assignments := r.store.List(ctx, catalog.RoleAssignments(), subscription, nil)
		r.noteUnread("the role assignments of "+subscription.String(), assignments.Err)
		for _, assignment := range assignments.Items {
			r.names.AddGrant(catalog.GranteeOf(assignment.Body), assignment.ID)
			r.roles.add(assignment.ID, teardown)
		}
	}
}

// hasShown reports whether Keep has just been shown a resource with more than a listing says of it.
func (r *reader) hasShown(id armid.ID) bool {
	_, shown := r.matcher.shown[id.Key()]
	return shown
}

// noteUnread ignores nil. A refusal that waiting cannot end blocks nothing, or a caller whose role is on one group
// could delete nothing.
func (r *reader) noteUnread(what string, err error) {
	if err != nil {
		r.gate.mu.Lock()
		defer r.gate.mu.Unlock()
		r.gate.known.NoteUnread(what, err, store.IsOutage(err))
	}
}

func (g *Gate) subscriptions() (ids []armid.ID) {
	for _, t := range g.Graph.All() {
		if g.store.CanRead(t.ID) && t.ID.Subscription() != "" && !refs.Within(ids, t.ID) {
			id, _ := armid.Parse("/subscriptions/" + t.ID.Subscription())
			ids = append(ids, id)
		}
	}
	return ids
}

// readKeptAgain reads all that stays again if the subjects have a type that the earlier reads did not look for, or
// if ARM does not guard one and those reads are no longer fresh. One such reading serves all checks.
func (c *Check) readKeptAgain(ctx context.Context, subjects []subject) {
	g, kept := c.gate, &c.gate.keptReads
	mustBeFresh := slices.ContainsFunc(subjects, func(s subject) bool { return c.needsFreshSearch(s.id) })
	if !mustBeFresh && !g.lacksTypes(subjects) {
		return
	}
	defer kept.busy.hold()()
	if g.addTypes(subjects) || time.Until(kept.validUntil) < reuseFor && mustBeFresh {
		since := time.Now()
		if g.readKept(ratelimit.Urgent(ctx)) == nil {
			kept.validUntil = validUntil(since)
		} else {
			kept.validUntil = time.Time{}
		}
	}
	if mustBeFresh && kept.validUntil.Before(c.FreshUntil) {
		c.FreshUntil = kept.validUntil
	}
}

// validUntil returns how long a reading of what stays, which began at the given time and has just ended, is relied on.
// One that took long is relied on for longer, so that a run spends at most about a quarter of its time on them.
func validUntil(began time.Time) time.Time { return time.Now().Add(timing.Fresh + 3*time.Since(began)) }

// readKept follows all that Keep matches from the start, and lets later checks rely on it. Its only error is the context's.
func (g *Gate) readKept(ctx context.Context) error {
	g.mu.Lock()
	r := g.newReader(g.store, snapshot.New(nil), readUsers)
	r.known, r.names = g.known.Restart(), &relation.Names{Base: &g.survey.names}
	for _, id := range g.matched {
		r.snapshot.Entry(id)
		r.matcher.assume(id)
	}
	g.mu.Unlock()

	r.lookFar(ctx, g.survey.Index)
	_, evaluation, err := r.evaluate(ctx)
	if err == nil {
		g.remember(evaluation, false)
		g.rereads.Add(1)
	}
	return err
}

func (g *Gate) lacksTypes(subjects []subject) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.ContainsFunc(subjects, func(s subject) bool { return g.types[s.id.Root().TypeKey()].IsZero() })
}

// addTypes makes the reads of what stays look for the subjects' types too, and reports whether any is new.
func (g *Gate) addTypes(subjects []subject) (added bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range subjects {
		if typ := s.id.Root().TypeKey(); g.types[typ].IsZero() {
			g.types[typ], added = s.id, true
		}
	}
	return added
}
