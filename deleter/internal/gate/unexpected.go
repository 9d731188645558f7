package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/refs"
	"github.com/disarm/disarm/internal/wait"
)

// contents is what a check has found out about the items of a group's listing. Examining thousands of them
// takes minutes, and the listing is then stale. So the next listing examines only what has changed, and the time
// that the examining itself takes does not count towards an item's age.
type contents struct {
	items    map[string]examinedItem // by key
	unlisted map[string]bool         // the keys of the items that the group's listing lacks
	spent    time.Duration           // on examining
}

type examinedItem struct {
	at      time.Time // when it was examined, by a clock that leaves out the time spent on examining
	listed  *refs.Facts
	blocker *blocker.Blocker // nil if the item is not unexpected
	along   relation.Along   // what the group's delete would remove by this item, and the item itself
}

const stacksName = "the group's deployment stacks"

// nothingUnexpected stops the delete of a group that holds resources which the graph does not account for.
// ARM would delete those with the group, without a refusal. One whose delete is approved is left to the
// group's delete.
func (c *Check) nothingUnexpected(ctx context.Context) Verdict {
	group := c.Target.ID
	if c.Kind != DeleteTarget || !group.IsGroup() || !c.gate.store.CanRead(group) {
		return Verdict{}
	}
	began, env := time.Now(), c.env
	defer func() { c.contents.spent += time.Since(began) }()
	clock := began.Add(-c.contents.spent) // stands still while the check examines
	env.Store = env.Store.Once()
	var listing, rows, stacks store.Listing
	var hidden Verdict
	reads := []func(){
		func() { listing = env.Store.Contents(ctx, group) },
		func() { rows = env.Store.SearchGroup(ctx, group) },
		func() { stacks = env.Store.GuardingStacks(ctx, group) },
		func() { hidden = c.listsAllTypes(ctx) },
	}
	store.Parallel(len(reads), func(i int) { reads[i]() })
	switch c.reliesOn(time.Now()); listing.State {
	case store.Failed:
		return Verdict{Err: fmt.Errorf("listing the group before its delete: %w", listing.Err)}
	case store.Unsupported:
		return Verdict{Outcome: outcome.Absent}
	}
	passed := hidden
	switch {
	case !hidden.Passes():
		return hidden
	case c.gate.isFailure(rows.Err) && c.gate.isKeeping():
		return cannotTell(searchName, rows.Err)
	case store.IsOutage(stacks.Err):
		return Verdict{Err: fmt.Errorf("listing %s before its delete: %w", stacksName, stacks.Err)}
	}
	if rows.Err != nil {
		passed.Unread = append(passed.Unread, UnreadUsers(rows.Err))
	}
	if stacks.Err != nil {
		passed.Unread = append(passed.Unread, Unread(stacksName, stacks.Err))
	}
	items := c.withUnlisted(listing.Items, slices.Concat(stacks.Items, rows.Items, c.plannedContents()))
	c.examineItems(ctx, env, items, clock)

	var blockers blocker.List
	for _, item := range items {
		c.reliesOn(item.ReadAt)
		switch e := c.contents.items[item.ID.Key()]; {
		case e.blocker == nil:
		case c.isLeftToGroup(e.blocker):
			c.reliesOn(time.Now().Add(e.at.Sub(clock)))
			passed.Approvals, passed.Along = append(passed.Approvals, e.blocker.Remedies[0].Actions...), passed.Along.Plus(e.along)
		default:
			blockers = append(blockers, *e.blocker)
		}
	}
	if len(blockers) > 0 {
		return heldBy(blockers, "the group holds resources that are not in the graph")
	}
	passed.Err = wait.Interrupted(ctx, nil)
	return passed
}

// withUnlisted adds to a group's listing the rows that it lacks, except for those of the run's own resources.
// A listing can miss a new resource for many minutes, and may never show a deployment stack.
func (c *Check) withUnlisted(listed, rows []*store.Document) []*store.Document {
	items, isListed := slices.Clone(listed), make(map[string]bool)
	for _, item := range listed {
		isListed[item.ID.Key()] = true
	}
	c.contents.unlisted = make(map[string]bool)
	for _, row := range rows {
		if _, inRun := c.env.View.Locate(row.ID); !inRun && !isListed[row.ID.Key()] {
			items = append(items, row)
			c.contents.unlisted[row.ID.Key()] = true
			isListed[row.ID.Key()] = true // a stack may be among the rows twice
		}
	}
	return items
}

// listsAllTypes stops the delete of a group under a Keep if the caller may not read every type. The listing then
// leaves resources out without saying so, and ARM deletes them all the same.
func (c *Check) listsAllTypes(ctx context.Context) Verdict {
	if !c.gate.isKeeping() {
		return Verdict{}
	}
	const what = "the caller's permissions"
	granted := c.gate.store.Permissions(ctx, c.Target.ID, catalog.HidesTypes)
	switch err := granted.Err; {
	case catalog.HidesTypes(granted.Permissions):
		const why = "may hold resources that Keep has not been shown, since the caller may not read every type in it"
		return blockedBy(c.Target.Name, why, errclass.WithClass(errors.New("it "+why), errclass.Denied))
	case store.IsOutage(err):
		return cannotTell(what, err)
	case err != nil && !errclass.Is(err, errclass.NotFound):
		return Verdict{Unread: []string{Unread(what, err)}}
	}
	return Verdict{}
}

// isLeftToGroup reports whether the group's delete may take an unexpected resource along.
func (c *Check) isLeftToGroup(b *blocker.Blocker) bool {
	if c.Accepted || b.Situation != situation.Outside || b.Remedies[0].Means != blocker.LeaveToDelete {
		return false
	}
	return c.unlessApproved(blocker.List{*b}, errNotSent).Passes()
}

// examineItems brings c.contents.items up to date with a listing.
func (c *Check) examineItems(ctx context.Context, env blocker.Env, listing []*store.Document, clock time.Time) {
	earlier := c.contents.items
	c.contents.items = make(map[string]examinedItem)
	var suspects []*store.Document
	for _, item := range listing {
		listed, e := item.Facts(), earlier[item.ID.Key()]
		isCurrent := e.isAbout(listed) && clock.Sub(e.at) <= reuseFor
		if isCurrent && (e.blocker == nil || c.isLeftToGroup(e.blocker)) {
			c.contents.items[item.ID.Key()] = e
		} else if c.mayBeUnexpected(listed) {
			c.contents.items[item.ID.Key()], suspects = examinedItem{at: clock, listed: listed}, append(suspects, item)
		}
	}
	var unexpected []*store.Document
	for i, reading := range c.readSuspects(ctx, env.Store, suspects) {
		if c.isUnexpected(suspects[i].Facts(), reading) {
			unexpected = append(unexpected, cmp.Or(reading.Document, suspects[i]))
		}
	}
	for i, b := range blocker.InGroup(ctx, env, c.Target.ID, unexpected) {
		r := unexpected[i]
		b = c.chooseRemoval(ctx, env, r, b)
		own := relation.Along{Owned: []armid.ID{r.ID}}
		if r.Facts().MayLeaveSomething() {
			own.MayLeave = []*refs.Facts{r.Facts()}
		}
		c.contents.items[r.ID.Key()] = examinedItem{at: clock, listed: c.contents.items[r.ID.Key()].listed, blocker: &b, along: own.Plus(b.Along)}
	}
}

func (e examinedItem) isAbout(listed *refs.Facts) bool {
	if e.listed == nil || !maps.Equal(e.listed.Tags, listed.Tags) {
		return false
	}
	return target.IdentityOf(nil, e.listed).Compare(target.IdentityOf(nil, listed)) != target.Namesake
}

// readSuspects reads listed resources. Listings lag, so some will be gone. But the group's delete would take
// one along if its 404 were wrong, so that is confirmed unless the run has deleted the resource.
func (c *Check) readSuspects(ctx context.Context, s *store.Store, suspects []*store.Document) []store.Reading {
	ids := make([]armid.ID, len(suspects))
	for i, item := range suspects {
		ids[i] = item.ID
	}
	readings := s.GetAll(ctx, ids)
	store.Parallel(len(ids), func(i int) {
		if _, inRun := c.env.View.Locate(ids[i]); !inRun && readings[i].Presence == snapshot.Absent {
			expect := store.ExpectPresent
			if c.contents.unlisted[ids[i].Key()] {
				expect = store.ExpectEither // a row outlasts its resource
			}
			readings[i] = s.ConfirmAbsence(ctx, ids[i], readings[i].At, expect)
		}
	})
	return readings
}

// mayBeUnexpected reports whether an item of the group's listing has to be read.
func (c *Check) mayBeUnexpected(listed *refs.Facts) bool {
	switch m, inRun := c.env.View.Locate(listed.ID); {
	case catalog.IsLock(listed.ID):
		return false
	case !inRun:
		return true
	case !m.Started:
		return c.gate.store.IsReplaced(m.Node.ID) // otherwise its delete will have removed it by then
	}
	// The run has deleted it, or nearly. It may still be listed, or it may have been created again.
	return c.compareWithGraph(nil, listed) != target.Same || c.gate.Keeps(listed)
}

// isUnexpected reports whether a listed resource, which has been read, is not one that the run has deleted.
func (c *Check) isUnexpected(listed *refs.Facts, reading store.Reading) bool {
	m, inRun := c.env.View.Locate(listed.ID)
	switch {
	case reading.Presence == snapshot.Absent:
		return false
	case !inRun, !m.Started, c.env.Order.Enclosing(listed.ID).ID.IsGroup():
		return true
	}
	switch c.compareWithGraph(reading.Facts, listed) {
	case target.Namesake:
		return true
	case target.Same:
		return c.gate.Keeps(cmp.Or(reading.Facts, listed))
	}
	// Nothing tells which resource it is. One that the run has seen gone must be a new one.
	seenGone := outcome.Gone(m.Outcome) && m.Node.Delete == nil && reading.Presence == snapshot.Present
	return seenGone || reading.Presence == snapshot.Unknown || c.gate.Keeps(listed)
}

// compareWithGraph says whether a listed resource is the one that the graph has under its id. body may be nil.
func (c *Check) compareWithGraph(body, listed *refs.Facts) target.Match {
	switch n := c.env.Order.Find(listed.ID); {
	case c.gate.store.IsReplaced(listed.ID):
		return target.Namesake
	case n == nil, n.Missing:
		return target.Unclear
	}
	return c.gate.store.Identity(listed.ID).Compare(target.IdentityOf(body, listed))
}

// chooseRemoval settles how an unexpected resource goes, whose delete b proposes: by a request of its own, or with
// the group. The group's delete is not subject to the deny assignments on its contents, so it is never left to
// remove what one may protect, or a stack that makes them.
func (c *Check) chooseRemoval(ctx context.Context, env blocker.Env, r *store.Document, b blocker.Blocker) blocker.Blocker {
	m, tried := env.View.Locate(r.ID)
	hasFailed, isStack := tried && outcome.Left(m.Outcome), len(catalog.GuardedBy(r.ID, r.Body)) > 0
	switch {
	case hasFailed && c.Accepted:
		return m.AsBlocker() // both the group's delete and its own have failed to remove it
	case b.Situation != situation.Outside:
	case isStack || blocker.MayBeProtected(ctx, env, r.ID):
		if hasFailed {
			return m.AsBlocker()
		} else if isStack {
			return blocker.OfStack(ctx, env, c.Target.ID, r)
		}
	case !b.MustWait && !c.needsOwnDelete(ctx, env, r.ID):
		b.Remedies[0].Means = blocker.LeaveToDelete
	}
	return b
}

// needsOwnDelete reports whether an unexpected resource may need a before-step, which the group's delete
// would not take. One whose own delete has failed is left to the group's.
func (c *Check) needsOwnDelete(ctx context.Context, env blocker.Env, id armid.ID) bool {
	if c.Accepted {
		return true // it has outlasted a delete of the group
	}
	_, tried := env.View.Locate(id)
	return !tried && len(blocker.ProtectiveSteps(ctx, env, id, nil)) > 0
}
