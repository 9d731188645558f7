package gate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/schedule"
)

// This file finds the needs of the graph's resources that their bodies do not show.
//
// A source that can be listed, such as the diagnostic settings, is read once, before the first delete of a type
// that it can name. An app's settings hold secrets, so what they can name waits until it is known whether the app
// stays. The same goes for a resource whose read has failed. One that stays is then read whole, with its children.

// hider is a resource of the graph that may need more than has been seen.
type hider struct {
	*order.Node
	sources    []*catalog.Source
	byChildren bool // see [catalog.HasChildrenWithSources]

	// hiders.busy guards these.
	unlisted []*catalog.Source // those that can be listed, and have not been
	unknown  []*catalog.Source // those that are secret or seldom used, or could not be listed
	// These tell of the latest time that it was read whole.
	validUntil time.Time
	err        error
}

// hiders are all of them. The zero hiders has none.
type hiders struct {
	busy      lock // held while they are looked at, so that one read serves all checks
	all       []*hider
	own       map[*order.Node]*hider
	exposures map[exposureKey]*exposure
}

// lock is a mutex that may be held during a read or a call of Keep. A channel lets the clock of a test advance meanwhile.
type lock chan struct{}

func newLock() lock { return make(lock, 1) }

// hold blocks until the lock is free, and returns the func that releases it.
func (l lock) hold() (release func()) {
	l <- struct{}{}
	return func() { <-l }
}

func (g *Gate) newHiders() hiders {
	h := hiders{busy: newLock(), own: make(map[*order.Node]*hider), exposures: make(map[exposureKey]*exposure)}
	for _, n := range g.order.Nodes {
		// A grant needs only its role, and a wait for it would bring it ahead of those that may need it.
		if !g.store.CanRead(n.ID) || n.Missing || n.ID.IsGroup() || catalog.IsGrant(n.ID) || g.isReadForKeep(n) {
			continue
		}
		one := &hider{Node: n, sources: catalog.Sources(n.ID), byChildren: catalog.HasChildrenWithSources(n.ID)}
		for _, source := range one.sources {
			// One that goes with its owner is soon known to go, at no cost.
			if source.Single || source.Seldom || n.Owner != nil {
				one.unknown = append(one.unknown, source)
			} else if !n.Unreachable { // its provider would keep this read waiting too
				one.unlisted = append(one.unlisted, source)
			}
		}
		h.all, h.own[n] = append(h.all, one), one
	}
	slices.Reverse(h.all) // the last to start are usually the last to end, so one wait for them is enough
	return h
}

// isReadForKeep reports whether n is kept, so that all that it needs has been looked for already.
func (g *Gate) isReadForKeep(n *order.Node) bool {
	return g.Stays(n.Target) == outcome.Kept && g.survey.Evaluation.Stays(g.survey.Index.Node(n.Key()))
}

// maxAwaited limits how many resources one verdict waits for. The next one finds any others.
const maxAwaited = 10

// uncoverHiddenNeeds adds to the gate's mentions what it can read. It returns the resources to wait for, and what
// could not be read.
func (c *Check) uncoverHiddenNeeds(ctx context.Context, l *loss) (blockers blocker.List, unread []string) {
	unguarded := slices.DeleteFunc(slices.Clone(l.subjects), func(s subject) bool { return !relation.NeedsSearch(s.id) })
	if len(unguarded) == 0 || len(c.gate.hiders.all) == 0 {
		return nil, nil
	}
	defer c.gate.hiders.busy.hold()()

	x := c.gate.hiders.exposureOf(unguarded, holdsKeys(c.Target.ID))
	waits, unlisted, staying := c.sortHiders(ctx, l, x)
	if len(waits) == 0 && len(unlisted) > 0 {
		c.gate.listSources(ctx, unlisted, x)
		waits, _, staying = c.sortHiders(ctx, l, x)
	}
	if len(waits) > 0 {
		return waits, nil
	}
	c.gate.readWhole(ctx, staying)
	for _, h := range staying {
		if m, inRun := c.locate(h.ID); inRun && store.IsOutage(h.err) && x.holdsKeys {
			blockers = append(blockers, c.staying(ctx, m, "could not be read, so it may need it")...)
		} else if h.err != nil && len(unread) < api.MaxCauses {
			unread = append(unread, Unread("what "+h.Name+" needs", h.err))
		}
	}
	return blockers, unread
}

// sortHiders returns those to wait for, those with a source to list, and those that stay. It takes out of the
// exposure those that the next checks need not look at.
func (c *Check) sortHiders(ctx context.Context, l *loss, x *exposure) (waits blocker.List, unlisted, staying []*hider) {
	own, failures := c.gate.hiders.own[c.gate.inGraph(c.Target.ID)], 0
	x.visit(func(h *hider) (again, goOn bool) {
		switch fate := c.env.View.FateOf(h.Node); {
		case fate == blocker.Goes:
			// In a run, one that only seems to be gone may yet turn out to stay.
			return !c.gate.Describe && !outcome.Gone(c.memberFor(h.Node).Outcome), true
		case fate == blocker.Undecided:
			if slices.ContainsFunc(h.unlisted, x.isNamedBy) && !l.removes(h.ID) {
				unlisted = append(unlisted, h)
			}
			isUnknown := x.isUnread(h) || slices.ContainsFunc(h.unknown, x.isNamedBy)
			if (isUnknown || h.byChildren) && !c.removesAllOrPartOf(l, h) && (isUnknown && !mayNeed(own, h) || c.outranks(ctx, h.Node)) {
				waits = append(waits, c.awaitingAtLeast(ctx, schedule.Suspected, h.Node)...)
			}
		case c.removesAllOrPartOf(l, h):
		case c.gate.isDue(h), store.IsOutage(h.err):
			staying = append(staying, h)
		case h.err != nil && failures < api.MaxCauses: // a verdict names no more than these
			staying, failures = append(staying, h), failures+1
		default:
			if !c.gate.Describe {
				x.expireBy(h.validUntil)
			}
			return false, true
		}
		return true, len(waits) < maxAwaited
	})
	return waits, unlisted, staying
}

// removesAllOrPartOf reports whether the write removes a hider, or a part of it.
func (c *Check) removesAllOrPartOf(l *loss, h *hider) bool {
	return h.ID.Contains(c.Target.ID) || l.removes(h.ID)
}

// mayNeed reports whether one hider may need another in the way in which it is hidden itself, as two apps may. Such
// resources cannot all wait for each other. a may be nil.
func mayNeed(a, b *hider) bool {
	return a != nil && (a.Unread && b.Unread || slices.ContainsFunc(a.unknown, func(source *catalog.Source) bool { return source.MayName(b.ID) }))
}

// listSources lists those sources that could name what is exposed. It does not wait out a fault, since the
// resources usually go.
func (g *Gate) listSources(ctx context.Context, all []*hider, x *exposure) {
	type read struct {
		*hider
		source *catalog.Source
	}
	var reads []read
	for _, h := range all {
		for _, source := range h.unlisted {
			if x.isNamedBy(source) {
				reads = append(reads, read{h, source})
			}
		}
	}
	listings := make([]store.Listing, len(reads))
	store.Parallel(len(reads), func(i int) { listings[i] = g.store.Optional().ListSource(ctx, reads[i].ID, reads[i].source) })
	for i, r := range reads {
		for _, item := range listings[i].Items {
			g.mentions.add(holder{Facts: item.Facts(), fromSource: true})
		}
		if r.unlisted = slices.DeleteFunc(r.unlisted, func(s *catalog.Source) bool { return s == r.source }); listings[i].Err != nil {
			r.unknown = append(r.unknown, r.source)
		}
	}
}

// isDue reports whether a hider that stays has to be read whole. A plan reads each only once.
func (g *Gate) isDue(h *hider) bool {
	return h.validUntil.IsZero() || !g.Describe && !time.Now().Before(h.validUntil)
}

// readWhole reads all that the staying resources need, unless that has just been done.
func (g *Gate) readWhole(ctx context.Context, staying []*hider) {
	began := time.Now()
	due := slices.DeleteFunc(slices.Clone(staying), func(h *hider) bool { return !g.isDue(h) })
	store.Parallel(len(due), func(i int) { due[i].err = g.readWithSources(ctx, due[i].ID) })
	for _, h := range due {
		if ctx.Err() == nil {
			h.validUntil = validUntil(began)
		}
	}
}

// readWithSources adds to the gate's mentions a resource, its children at any depth, and all their sources. It
// returns the first read that failed.
func (g *Gate) readWithSources(ctx context.Context, id armid.ID) error {
	s := snapshot.New([]target.Target{target.ByID(id, target.Given)})
	for ctx.Err() == nil {
		var requests []snapshot.Request
		for _, e := range s.Entries() {
			if e.Depth < snapshot.WithSources && id.Contains(e.ID) {
				requests = append(requests, snapshot.Request{ID: e.ID, Depth: snapshot.WithSources})
			}
		}
		if len(requests) == 0 {
			break
		}
		g.store.Fill(ctx, s, requests, store.FillOptions{WorthReading: func(*catalog.Source) bool { return true }})
	}
	err := ctx.Err()
	for _, e := range s.Entries() {
		for _, facts := range e.Bodies() {
			g.mentions.add(holder{Facts: facts, fromSource: facts != e.Facts || e.FromSource})
		}
		for _, failed := range e.SourceErrs {
			err = cmp.Or(err, failed.Err)
		}
		err = cmp.Or(err, e.ReadErr, e.ListErr)
	}
	return err
}
