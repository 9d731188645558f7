package planner

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/refs"
)

// readBodies returns a copy of the graph with the bodies that its resources have now, and the bodies of
// those of their children that hold references and are not in the graph. Those are what Discover reads, so a
// resource gets the same order however it came into the graph.
//
// A resource that cannot be read keeps what Discover saw of it. ARM's refusals then tell the rest.
func readBodies(ctx context.Context, s *store.Store, graph *target.Set) (_ *target.Set, children []*refs.Facts) {
	if !slices.ContainsFunc(graph.All(), func(t target.Target) bool { return s.CanRead(t.ID) }) {
		return graph, nil
	}
	b := &bodies{store: s, graph: graph, readings: make([]store.Reading, len(graph.All()))}
	b.readEach(ctx, func(t *target.Target) bool { return !t.ID.IsChild() })
	inParent := b.takeFromParents()
	b.readEach(ctx, func(t *target.Target) bool { return t.ID.IsChild() && !inParent[t.Key()] })
	if slices.ContainsFunc(b.readings, func(r store.Reading) bool { return r.Document != nil }) {
		b.confirmAbsences(ctx)
	}
	if len(graph.All()) > 1 {
		children = b.listChildren(ctx)
	}
	return graph.Updated(func(job int, t *target.Target) {
		switch reading := b.readings[job]; {
		case reading.Facts != nil:
			t.Facts, t.Missing = reading.Facts, false
			s.Recognize(t.ID, reading.Facts.Instance)
		case reading.Presence != snapshot.Unknown:
			t.Missing = reading.Presence == snapshot.Absent
		}
	}), children
}

// bodies collects the readings of a graph's resources.
type bodies struct {
	store    *store.Store
	graph    *target.Set
	readings []store.Reading // by job
}

func (b *bodies) readEach(ctx context.Context, wanted func(*target.Target) bool) {
	b.forEach(ctx, func(job int) bool { return wanted(&b.graph.All()[job]) }, func(ctx context.Context, job int, id armid.ID) {
		b.readings[job] = b.store.Get(ctx, id)
	})
}

// takeFromParents settles the children that need no read of their own, and returns their keys. Those are the
// children that their parent's body holds.
func (b *bodies) takeFromParents() map[string]bool {
	settled := make(map[string]bool)
	for _, reading := range b.readings {
		if reading.Facts == nil {
			continue
		}
		for _, child := range reading.Facts.Children {
			if job, ok := b.graph.Find(child); ok && !slices.Contains(reading.Facts.Tagged, child) {
				b.readings[job].Presence, settled[child.Key()] = snapshot.Present, true
			}
		}
	}
	return settled
}

// confirmAbsences takes a second look at each 404, which would otherwise hide what its resource uses.
func (b *bodies) confirmAbsences(ctx context.Context) {
	isAbsent := func(job int) bool { return b.readings[job].Presence == snapshot.Absent }
	b.forEach(ctx, isAbsent, func(ctx context.Context, job int, id armid.ID) {
		b.readings[job] = b.store.ConfirmAbsence(ctx, id, b.readings[job].At, store.ExpectGone)
	})
}

func (b *bodies) listChildren(ctx context.Context) []*refs.Facts {
	found := make([][]*refs.Facts, len(b.readings))
	exists := func(job int) bool { return b.readings[job].Document != nil }
	b.forEach(ctx, exists, func(ctx context.Context, job int, id armid.ID) { found[job] = b.childrenOf(ctx, id) })
	return slices.Concat(found...)
}

func (b *bodies) childrenOf(ctx context.Context, parent armid.ID) (found []*refs.Facts) {
	for _, child := range b.store.OrderedChildren(ctx, parent) {
		if _, inGraph := b.graph.Find(child.ID); !inGraph {
			found = append(append(found, child.Facts()), b.childrenOf(ctx, child.ID)...)
		}
	}
	return found
}

// forEach calls read for each wanted resource that ARM can be asked about, several at once. It gives up on a
// provider that has answered nothing for [timing.Lag], so that its outage does not hold up all other deletes.
func (b *bodies) forEach(ctx context.Context, wanted func(job int) bool, read func(context.Context, int, armid.ID)) {
	byProvider := make(map[string][]int)
	for job, t := range b.graph.All() {
		if b.store.CanRead(t.ID) && wanted(job) {
			provider := armid.Key(t.ID.Subscription() + "/" + t.ID.Namespace())
			byProvider[provider] = append(byProvider[provider], job)
		}
	}
	var providers sync.WaitGroup
	for _, jobs := range byProvider {
		providers.Go(func() {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			silence := time.AfterFunc(timing.Lag, cancel)
			defer silence.Stop()
			store.Parallel(len(jobs), func(i int) {
				read(ctx, jobs[i], b.graph.All()[jobs[i]].ID)
				silence.Reset(timing.Lag)
			})
		})
	}
	providers.Wait()
}
