package gate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/keep"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/wait"
)

// Check judges one write, as often as it is asked. It is not safe for concurrent use.
type Check struct {
	// Write may be updated between two calls of Judge.
	Write
	// FreshUntil is the last moment at which the write may be sent without another call of Judge. It is zero
	// before the first call, and after one that did not pass.
	FreshUntil time.Time

	gate     *Gate
	env      blocker.Env
	matcher  matcher
	contents contents // of a group

	// These are what the latest reads have shown.
	node          *relation.Node   // nil if nothing had to be read
	evaluation    *keep.Evaluation // nil if nothing is to be kept
	namedChildren store.Listing    // see [catalog.NamedChildren]
	searched      []subject        // whose users have been looked for
}

// NewCheck returns the check for a write. Without a view in env, only Keep, the plan and the resource's
// identity are checked.
func (g *Gate) NewCheck(w Write, env blocker.Env) *Check { return &Check{Write: w, gate: g, env: env} }

// never is a time that no run reaches.
var never = time.Unix(1<<40, 0)

// Judge reads what the filters need, and returns their verdict. It blocks until then.
func (c *Check) Judge(ctx context.Context) (verdict Verdict) {
	c.FreshUntil, c.matcher = never, matcher{} // Keep may answer otherwise by now
	if verdict.Err = c.read(ctx); verdict.Err == nil {
		verdict = c.judge(ctx)
	}
	if !verdict.Passes() {
		c.FreshUntil = time.Time{}
	}
	return verdict
}

// Predict returns the verdict on the delete of a graph's resource by the reads of the survey, which must
// have been made.
func (c *Check) Predict(ctx context.Context) Verdict {
	s := c.gate.survey
	c.node, c.evaluation = s.Index.Node(c.Target.Key()), s.Evaluation
	return c.judge(ctx)
}

// Admit returns the part of the verdict on a graph's resource that does not depend on its turn. A resource
// that it stops is Kept or Blocked, even if it would otherwise have been Skipped.
func (c *Check) Admit(ctx context.Context) Verdict {
	if verdict := c.gate.survey.verdictOn(c.Target.Key()); verdict.Outcome != "" {
		return verdict
	}
	managed := c.notManaged(ctx)
	if worst := managed.Blockers.Worst(); worst == situation.Outside || worst == situation.Immovable {
		return managed
	}
	return Verdict{}
}

// judge asks each filter. It gathers their blockers, so that all approvals can be asked for at once.
func (c *Check) judge(ctx context.Context) (all Verdict) {
	if n := c.node; n != nil && c.removes() {
		all.Facts, all.Along = cmp.Or(n.Facts, n.ListedBody), n.Along()
	}
	for _, f := range c.gate.filters {
		v := f.judge(c, ctx)
		if all.Unread = append(all.Unread, v.Unread...); !v.Passes() && len(v.Blockers) == 0 {
			v.Unread = all.Unread
			return v
		}
		all.Err, all.Blockers = cmp.Or(all.Err, v.Err), append(all.Blockers, v.Blockers...)
		all.Along, all.Approvals = all.Along.Plus(v.Along), append(all.Approvals, v.Approvals...)
	}
	return all
}

// reliesOn shortens FreshUntil for a read that was made at the given time.
func (c *Check) reliesOn(readAt time.Time) {
	if until := readAt.Add(timing.Fresh); until.Before(c.FreshUntil) {
		c.FreshUntil = until
	}
}

// read sets node and evaluation. Its only error is the context's.
func (c *Check) read(ctx context.Context) error {
	g := c.gate
	reach := g.reachFor(c.Write)
	if reach == readNothing {
		return nil
	}
	if c.Accepted {
		g.store.Forget(c.Target.ID) // that delete may have ended, and a namesake may have the id now
	}
	for lookedAround := false; ; {
		waitedBefore, rereads := c.matcher.waited, g.rereads.Load()
		ix, evaluation, err := c.readAll(ctx, reach)
		if err != nil {
			return err
		}
		// A wait for Keep makes every read older. The next round asks only about what has changed since.
		if c.matcher.waited-waitedBefore > reuseFor {
			continue
		}
		c.node, c.evaluation = ix.Node(c.Target.Key()), evaluation
		if !lookedAround {
			lookedAround = true
			if newUsers := c.lookAround(ctx, ix); evaluation != nil && (newUsers || rereads != g.rereads.Load()) {
				continue // Keep must be shown what that has found
			}
		}
		c.reliesOn(c.oldestRead(ix, reach))
		if evaluation != nil {
			g.remember(evaluation, c.Kind != DeleteTarget)
		}
		return wait.Interrupted(ctx, nil)
	}
}

// lookAround brings up to date what the gate knows of the users of all that the write removes, and of what is kept.
// It reports whether there may be users that the check has not seen.
func (c *Check) lookAround(ctx context.Context, ix *relation.Index) (newUsers bool) {
	if !c.gate.searches(c.Write) || !c.mayBreak() {
		return false
	}
	c.readNamedChildren(ctx)
	l := c.loss()
	subjects := l.subjects
	if c.evaluation != nil {
		c.readKeptAgain(ctx, subjects)
	}
	c.searchAgain(ctx, subjects)

	if c.evaluation == nil {
		return false
	}
	isUnseen := func(user *refs.Facts) bool { n := ix.Node(user.ID.Key()); return n == nil || !n.Indexed }
	c.searched = slices.DeleteFunc(subjects, func(s subject) bool { return l.parents[s.id.Key()] })
	return slices.ContainsFunc(c.indexedUsers(), isUnseen)
}

// readAll makes one round of the reads that a reach asks for.
func (c *Check) readAll(ctx context.Context, reach reach) (*relation.Index, *keep.Evaluation, error) {
	g, s := c.gate, c.newSnapshot(ctx, reach)
	r := g.newReader(g.store, s, reach)
	if r.matcher, r.partialIndex = &c.matcher, true; reach == readSelf {
		r.store, r.skip = g.store.Optional(), c.isAccountedFor // what it owns serves only the report
	}
	ix, evaluation, err := r.evaluate(ctx)
	// What the delete takes along may have been slow to read. The resource and its group then come last.
	if err == nil && time.Since(c.oldestRead(ix, reach)) > reuseFor {
		for i, reading := range c.readMustBeFresh(ctx, reach) {
			s.SetReading(c.mustBeFresh(reach)[i], reading.Reading)
		}
		ix, evaluation, err = r.evaluate(ctx)
	}
	return ix, evaluation, err
}

// isAccountedFor reports whether the report needs no read of another resource that the delete removes:
// it has a result of its own, or it is in the deleted resource.
func (c *Check) isAccountedFor(id armid.ID) bool {
	_, inGraph := c.gate.Graph.Find(id)
	return id.Key() != c.Target.Key() && (inGraph || c.Target.ID.Contains(id))
}

// newSnapshot makes the first reads side by side, which the store then remembers. The snapshot starts with
// the resource, the users that only Resource Graph has shown, and those items of the group's listing that
// matter: the resource's tracked children, and what Keep has begun to match.
func (c *Check) newSnapshot(ctx context.Context, reach reach) *snapshot.Snapshot {
	g, id := c.gate, c.Target.ID
	var own []store.Reading
	var listing *store.GroupListing
	reads := []func(){func() { own = c.readMustBeFresh(ctx, reach) }}
	if reach >= readCascade && !id.IsGroup() && g.store.CanRead(id.Group()) {
		reads = append(reads, func() { listing = g.store.Group(ctx, id.Group()) })
	}
	store.Parallel(len(reads), func(i int) { reads[i]() })

	// The id may come from an error, in upper case. Keep must be shown the resource's own spelling.
	if (c.Kind == DeleteOther || c.Kind == Edit) && len(own) > 0 && own[0].Document != nil {
		c.Target = target.ByID(own[0].Document.ID, target.Given)
	}
	s := snapshot.New([]target.Target{c.Target})
	if reach == readSelf {
		s.SetReading(id, own[0].Reading)
	}
	if id.IsGroup() {
		s.SetPartOfListing(id, nil, nil) // nothingUnexpected lists it, and each resource in it has a check of its own
	}
	if reach == readUsers {
		for _, user := range c.indexedUsers() {
			e := s.Entry(user.ID)
			e.Indexed, e.Listed = true, user
		}
	}
	if listing == nil {
		return s
	}
	items := listing.Under(id)
	if reach == readUsers {
		items = slices.Concat(items, g.newlyKept(ctx, id.Group(), listing))
	}
	s.SetPartOfListing(id.Group(), items, listing.Err)
	return s
}

// mustBeFresh returns the resources whose reads must be recent when the write is sent: its own, and
// under a Keep its group.
func (c *Check) mustBeFresh(reach reach) []armid.ID {
	ids := []armid.ID{c.Target.ID}
	if reach == readUsers && !c.Target.ID.IsGroup() {
		ids = append(ids, c.Target.ID.Group())
	}
	return slices.DeleteFunc(ids, func(id armid.ID) bool { return !c.gate.store.CanRead(id) })
}

func (c *Check) readMustBeFresh(ctx context.Context, reach reach) []store.Reading {
	if reach == readSelf {
		return []store.Reading{c.readForIdentity(ctx)}
	}
	return c.gate.store.GetAll(ctx, c.mustBeFresh(reach))
}

// oldestRead returns when the earliest of the reads that must be fresh was made.
func (c *Check) oldestRead(ix *relation.Index, reach reach) time.Time {
	oldest := never
	for _, id := range c.mustBeFresh(reach) {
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
