package analysis

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/action"
	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/keep"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/report"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
)

const (
	// MaxAge is how old the reads of a resource and its group may be when a write to it is sent.
	MaxAge = 30 * time.Second
	// reuseFor is how long a check may use another check's read. The rest of MaxAge is left for the
	// write's wait for its budget.
	reuseFor = 15 * time.Second
)

// Check judges one write again, just before it is sent. It is not safe for concurrent use.
//
// Without a Keep it forbids nothing. It then only reads the resource, to learn which one it is and
// what it owns, and does without an answer if that read fails.
type Check struct {
	guard    *Guard
	resource target.Resource
	ofGraph  bool // the write is the delete of a graph's resource, not an action
	purges   bool // the write is the purge of its remains
	deletes  bool
	matcher  *matcher

	// ReadAgain says not to rely on what Discover read, however recent that is.
	ReadAgain bool

	// Update sets these.

	Presence inventory.Presence
	Facts    *refs.Facts // nil unless the resource exists, or is still listed
	// Unconfirmed says that it reads as absent, and must not be sent a DELETE: see [keep.Evaluation.Unconfirmed].
	Unconfirmed bool
	// FreshUntil is the last moment at which the write may be sent without another Update.
	FreshUntil time.Time
}

// NewDeleteCheck returns the check for the delete of a resource of the graph.
func (g *Guard) NewDeleteCheck(n *order.Node) *Check {
	return &Check{guard: g, resource: *n.Resource, ofGraph: true, deletes: true, matcher: newMatcher(g.hooks)}
}

// NewActionCheck returns the check for an action of the kind on id.
func (g *Guard) NewActionCheck(id armid.ID, kind report.ActionKind) *Check {
	deletes := action.Lookup(kind).Effect == action.Removes
	return &Check{guard: g, resource: target.ByID(id, target.Given), deletes: deletes, matcher: newMatcher(g.hooks)}
}

// NewPurgeCheck returns the check for a purge of the remains that have the facts.
func (g *Guard) NewPurgeCheck(remains *refs.Facts) *Check {
	resource := target.ByID(remains.ID, target.Given)
	resource.Facts = remains
	return &Check{guard: g, resource: resource, purges: true, matcher: newMatcher(g.hooks)}
}

// never is a time that no run reaches.
var never = time.Unix(1<<40, 0)

// Update reads what has to be read, asks Keep, and returns the verdict. It blocks until then.
func (c *Check) Update(ctx context.Context) keep.Verdict {
	g := c.guard
	c.FreshUntil = never
	if !g.thorough {
		if owned, complete := c.readOwned(ctx); complete {
			return keep.Verdict{Owned: owned}
		}
	}
	if g.thorough && !c.ofGraph && !c.purges {
		// The id may come from an error, in upper case. Keep must be shown the resource's own spelling.
		if own := g.reader.GetLatest(ctx, c.resource.ID).Resource; own != nil {
			c.resource = target.ByID(own.ID, target.Given)
		}
	}
	s := c.newSnapshot(ctx)
	ix, evaluation, err := g.evaluate(ctx, s, c.matcher)
	// What the delete takes along may have been slow to read. The resource and its group come last.
	mustBeFresh := g.hooks.HasKeep() || c.FreshUntil != never
	if err == nil && mustBeFresh && time.Since(c.oldestRead(ix)) > reuseFor {
		c.refreshSelfAndGroup(ctx, s)
		ix, evaluation, err = g.evaluate(ctx, s, c.matcher)
	}
	if err != nil {
		return keep.Verdict{Outcome: report.Blocked, BlockedBy: []string{c.resource.Name}, Err: err}
	}
	n := ix.Node(c.resource.Key())
	c.Presence, c.Facts = n.Presence, cmp.Or(n.Facts, n.ListedBody)
	var verdict keep.Verdict
	if mustBeFresh {
		c.FreshUntil = c.oldestRead(ix).Add(MaxAge)
	}
	if evaluation != nil {
		g.remember(evaluation, !c.ofGraph)
		c.Unconfirmed = evaluation.Unconfirmed(n)
		switch {
		case c.purges:
			verdict = evaluation.ForRemains(n)
		case c.ofGraph:
			verdict = evaluation.ForTarget(n)
		default:
			verdict = evaluation.ForAction(n, c.deletes)
		}
	}
	if c.deletes && !verdict.Forbids() {
		verdict = g.limit.check(n, evaluation)
		along := n.TakesAlong(func(*relation.Node) bool { return true })
		verdict.Owned, verdict.MayLeave = n.Owned(), relation.MayLeaveSomething(along)
		for _, other := range along {
			verdict.With = append(verdict.With, other.Name)
		}
	}
	return verdict
}

// readOwned serves a run without a Keep. It reads the resource, and returns what its body says that it
// owns. complete is false if its delete may remove anything outside the graph, which then has to be read too.
func (c *Check) readOwned(ctx context.Context) (owned []armid.ID, complete bool) {
	g, id := c.guard, c.resource.ID
	if !c.deletes || !g.reader.CanRead(id) {
		return nil, true
	}
	readAt, identified := c.resource.ReadAt, c.resource.Instance != refs.Instance{}
	if c.Facts, c.Presence = c.resource.Facts, inventory.Present; c.Facts == nil || c.ReadAgain || time.Since(readAt) > MaxAge {
		reading := g.reader.GetBriefly(ctx, id, identified && !c.ReadAgain)
		c.Facts, c.Presence, readAt = reading.Facts(), reading.Presence, reading.At
	}
	if identified || c.Facts != nil && c.Facts.Instance != (refs.Instance{}) {
		c.FreshUntil = readAt.Add(MaxAge) // a namesake may take its place
	}
	if c.Facts != nil && len(catalog.Cascades(id, c.Facts.Body)) > 0 {
		return nil, false
	}
	for _, use := range relation.Resolve(c.Facts, nil) {
		mayOwn := use.Evidence == relation.IDInUser && (use.Removes || catalog.MayOwnGroupsItUses(id))
		if _, inGraph := g.graph.Find(use.Used); mayOwn && !inGraph {
			return nil, false
		} else if mayOwn && use.Removes {
			owned = append(owned, use.Used)
		}
	}
	return owned, true
}

// newSnapshot starts with the resource, its group, the users that only Resource Graph has shown, and those
// items of the group's listing that matter: its tracked children, and what Keep has begun to match.
func (c *Check) newSnapshot(ctx context.Context) *inventory.Snapshot {
	g, id := c.guard, c.resource.ID
	s := inventory.NewSnapshot([]target.Resource{c.resource})
	if !g.thorough || !g.reader.CanRead(id.Group()) {
		return s
	}
	if id.IsGroup() {
		s.SetPartOfListing(id, nil, nil) // the worker lists its contents, and each of them has a check of its own
		return s
	}
	if c.ofGraph || c.purges {
		for _, user := range g.indexedUsers.of(id) {
			e := s.Entry(user.ID)
			e.Indexed, e.Listed = true, user
		}
	}
	var listing *inventory.GroupListing
	inventory.Parallel(2, func(i int) {
		if i == 0 {
			listing = g.reader.Group(ctx, id.Group())
		} else {
			c.readSelfAndGroup(ctx)
		}
	})
	s.SetPartOfListing(id.Group(), slices.Concat(listing.Under(id), g.newlyKept(ctx, id.Group(), listing)), listing.Err)
	return s
}

// selfAndGroup returns the resource and its group.
func (c *Check) selfAndGroup() []armid.ID {
	ids := slices.Compact([]armid.ID{c.resource.ID, c.resource.ID.Group()})
	return slices.DeleteFunc(ids, func(id armid.ID) bool { return !c.guard.reader.CanRead(id) })
}

// readSelfAndGroup reads the resource and its group side by side, which the reader then remembers.
func (c *Check) readSelfAndGroup(ctx context.Context) []inventory.Reading {
	ids := c.selfAndGroup()
	readings := make([]inventory.Reading, len(ids))
	inventory.Parallel(len(ids), func(i int) { readings[i] = c.guard.reader.GetLatest(ctx, ids[i]) })
	return readings
}

func (c *Check) refreshSelfAndGroup(ctx context.Context, s *inventory.Snapshot) {
	for i, reading := range c.readSelfAndGroup(ctx) {
		s.SetReading(c.selfAndGroup()[i], reading)
	}
}

// oldestRead returns when the resource or its group was read, whichever was earlier.
func (c *Check) oldestRead(ix *relation.Index) time.Time {
	oldest := never
	for _, id := range c.selfAndGroup() {
		n := ix.Node(id.Key())
		for n.ReadAt.IsZero() && n.Parent != nil {
			n = n.Parent // whose body holds it
		}
		if !n.ReadAt.IsZero() && n.ReadAt.Before(oldest) {
			oldest = n.ReadAt
		}
	}
	return oldest
}
