package planner

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/refs"
)

// readBodies returns a copy of the graph with the bodies that its resources have now, and the bodies of
// those of their children that hold references and are not in the graph. Those are what Discover reads, so a
// resource gets the same order however it came into the graph.
//
// What a survey has read is taken from it, so that a resource's order and its verdict rest on one reading.
// survey may be nil. A resource that cannot be read keeps what Discover saw of it.
func readBodies(ctx context.Context, s *store.Store, graph *target.Set, survey *gate.Survey) (_ *target.Set, children []*refs.Facts) {
	if !slices.ContainsFunc(graph.All(), func(t target.Target) bool { return s.CanRead(t.ID) }) {
		return graph, nil
	}
	size := len(graph.All())
	b := &bodies{store: s, graph: graph, readings: make([]snapshot.Reading, size), listed: make([]*refs.Facts, size)}
	b.unreachable, b.failed, b.answered = make([]bool, size), make([]bool, size), make(map[string]*atomic.Bool)
	if survey != nil {
		b.takeFromSurvey(survey)
	}
	if size == 1 {
		// There is nothing to order, so the read only says which resource is meant.
		if !b.isSettled(0) {
			b.readings[0] = s.GetBriefly(ctx, graph.All()[0].ID).Reading
		}
		return graph.Updated(b.update), nil
	}
	b.readTheRest(ctx, func(id armid.ID) bool { return !id.IsChild() })
	b.takeFromParents()
	b.readTheRest(ctx, armid.ID.IsChild)
	if survey == nil && slices.ContainsFunc(b.readings, func(r snapshot.Reading) bool { return r.Facts != nil }) {
		b.confirmAbsences(ctx)
	}
	children = b.listChildren(ctx)
	return graph.Updated(b.update), children
}

// bodies collects the readings of a graph's resources.
type bodies struct {
	store       *store.Store
	graph       *target.Set
	readings    []snapshot.Reading      // by job
	listed      []*refs.Facts           // by job: its item in the group's listing, if a survey has read that
	unreachable []bool                  // by job: see [target.Target.Unreachable]
	failed      []bool                  // by job: a read of it has failed in any other way
	answered    map[string]*atomic.Bool // by provider, for those that have been asked
}

// update brings a resource up to date, and tells the store which resource has its id.
func (b *bodies) update(job int, t *target.Target) {
	reading := b.readings[job]
	t.Unreachable, t.Unread = b.unreachable[job], b.unreachable[job] || b.failed[job]
	if reading.Presence != snapshot.Unknown {
		t.Facts, t.Missing = cmp.Or(reading.Facts, t.Facts), reading.Presence == snapshot.Absent
	}
	// If only a listing has dated the resource, the gate must compare that before it goes by this body.
	onlyListed := !t.Identity().HasBody() && t.Identity() != target.Identity{}
	if reading.Facts != nil && !onlyListed {
		b.store.Recognize(t.ID, reading.Facts.Instance)
	}
	if !b.store.IsReplaced(t.ID) {
		b.store.Remember(t.ID, target.IdentityOf(nil, b.listed[job]))
	}
}

func (b *bodies) takeFromSurvey(survey *gate.Survey) {
	for job, t := range b.graph.All() {
		n := survey.Index.Node(t.Key())
		b.readings[job], b.listed[job] = snapshot.Reading{Presence: n.Presence, Facts: n.Facts, Err: n.ReadErr}, n.Listed
		b.unreachable[job] = store.IsOutage(n.ReadErr)
		b.failed[job] = n.ReadErr != nil
	}
}

// isSettled reports whether there is an answer about a resource, even if that is a failure.
func (b *bodies) isSettled(job int) bool {
	return b.readings[job].Presence != snapshot.Unknown || b.readings[job].Err != nil
}

// readTheRest reads the wanted resources of which nothing is known yet.
func (b *bodies) readTheRest(ctx context.Context, wanted func(armid.ID) bool) {
	isDue := func(job int) bool { return !b.isSettled(job) && wanted(b.graph.All()[job].ID) }
	b.forEach(ctx, isDue, func(ctx context.Context, job int, id armid.ID) error {
		b.readings[job] = b.store.Get(ctx, id).Reading
		return b.readings[job].Err
	})
}

// takeFromParents marks the children that their parent's body holds whole. They need no read of their own.
func (b *bodies) takeFromParents() {
	for _, reading := range b.readings {
		if reading.Facts == nil {
			continue
		}
		for _, child := range reading.Facts.Children {
			job, inGraph := b.graph.Find(child)
			if inGraph && !b.isSettled(job) && !slices.Contains(reading.Facts.Tagged, child) {
				b.readings[job].Presence = snapshot.Present
			}
		}
	}
}

// confirmAbsences takes a second look at each 404, which would otherwise hide what its resource uses.
func (b *bodies) confirmAbsences(ctx context.Context) {
	isAbsent := func(job int) bool { return b.readings[job].Presence == snapshot.Absent }
	b.forEach(ctx, isAbsent, func(ctx context.Context, job int, id armid.ID) error {
		b.readings[job] = b.store.ConfirmAbsence(ctx, id, b.readings[job].At, store.ExpectGone).Reading
		return b.readings[job].Err
	})
}

func (b *bodies) listChildren(ctx context.Context) []*refs.Facts {
	found := make([][]*refs.Facts, len(b.readings))
	exists := func(job int) bool { return b.readings[job].Facts != nil }
	b.forEach(ctx, exists, func(ctx context.Context, job int, id armid.ID) (err error) {
		found[job], err = b.childrenOf(ctx, id)
		return err
	})
	return slices.Concat(found...)
}

// childrenOf returns the children that are not in the graph, at any depth, as far as they can be listed.
func (b *bodies) childrenOf(ctx context.Context, parent armid.ID) (found []*refs.Facts, err error) {
	listing := b.store.OrderedChildren(ctx, parent)
	err = listing.Err
	for _, child := range listing.Items {
		if _, inGraph := b.graph.Find(child.ID); !inGraph {
			nested, nestedErr := b.childrenOf(ctx, child.ID)
			found, err = append(append(found, child.Facts()), nested...), cmp.Or(err, nestedErr)
		}
	}
	return found, err
}

type readFunc func(ctx context.Context, job int, id armid.ID) error

// forEach calls read for each wanted resource that ARM can be asked about, several at once.
func (b *bodies) forEach(ctx context.Context, wanted func(job int) bool, read readFunc) {
	byProvider := make(map[string][]int)
	for job, t := range b.graph.All() {
		if b.store.CanRead(t.ID) && wanted(job) {
			provider := armid.Key(t.ID.Subscription() + "/" + t.ID.Namespace())
			byProvider[provider] = append(byProvider[provider], job)
		}
	}
	var providers sync.WaitGroup
	for provider, jobs := range byProvider {
		answered, asked := b.answered[provider]
		if !asked {
			answered = new(atomic.Bool)
			b.answered[provider] = answered
		}
		if asked && !answered.Load() { // it gets no second wait
			for _, job := range jobs {
				b.unreachable[job] = true
			}
			continue
		}
		providers.Go(func() { b.askProvider(ctx, jobs, read, answered) })
	}
	providers.Wait()
}

// askProvider gives up on the reads that are left once none has ended for [timing.Lag], so that one
// provider's outage does not hold up all other deletes.
func (b *bodies) askProvider(ctx context.Context, jobs []int, read readFunc, answered *atomic.Bool) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	silence := time.AfterFunc(timing.Lag, giveUp)
	defer silence.Stop()
	store.Parallel(len(jobs), func(i int) {
		err := read(ctx, jobs[i], b.graph.All()[jobs[i]].ID)
		if silence.Reset(timing.Lag); err != nil && (ctx.Err() != nil || store.IsOutage(err)) {
			b.unreachable[jobs[i]] = true
		} else {
			b.failed[jobs[i]] = b.failed[jobs[i]] || err != nil && !errclass.Is(err, errclass.NotFound)
			answered.Store(true)
		}
	})
}
