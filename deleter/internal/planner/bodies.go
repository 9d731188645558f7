package planner

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/gate"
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
// What a survey has read is taken from it, so that a resource's order and its verdict rest on one reading.
// survey may be nil. A resource that cannot be read keeps what Discover saw of it.
func readBodies(ctx context.Context, s *store.Store, graph *target.Set, survey *gate.Survey) (_ *target.Set, children []*refs.Facts) {
	if !slices.ContainsFunc(graph.All(), func(t target.Target) bool { return s.CanRead(t.ID) }) {
		return graph, nil
	}
	b := &bodies{store: s, graph: graph, readings: make([]snapshot.Reading, len(graph.All())), listed: make([]*refs.Facts, len(graph.All()))}
	if survey != nil {
		b.takeFromSurvey(survey)
	}
	b.readTheRest(ctx, func(id armid.ID) bool { return !id.IsChild() })
	b.takeFromParents()
	b.readTheRest(ctx, armid.ID.IsChild)
	if survey == nil && slices.ContainsFunc(b.readings, func(r snapshot.Reading) bool { return r.Facts != nil }) {
		b.confirmAbsences(ctx)
	}
	if len(graph.All()) > 1 {
		children = b.listChildren(ctx)
	}
	return graph.Updated(b.update), children
}

// bodies collects the readings of a graph's resources.
type bodies struct {
	store    *store.Store
	graph    *target.Set
	readings []snapshot.Reading // by job
	listed   []*refs.Facts      // by job: its item in the group's listing, if a survey has read that
	silent   sync.Map           // holds the providers that have been given up on
}

// update brings a resource up to date, and tells the store which resource has its id.
func (b *bodies) update(job int, t *target.Target) {
	switch reading := b.readings[job]; {
	case reading.Facts != nil:
		t.Facts, t.Missing = reading.Facts, false
		b.store.Recognize(t.ID, reading.Facts.Instance)
	case reading.Presence != snapshot.Unknown:
		t.Missing = reading.Presence == snapshot.Absent
	case b.store.CanRead(t.ID):
		_, givenUp := b.silent.Load(providerOf(t.ID))
		t.Unread = t.Facts == nil && (givenUp || store.IsOutage(reading.Err))
	}
	if !b.store.IsReplaced(t.ID) {
		b.store.Remember(t.ID, target.IdentityOf(nil, b.listed[job]))
	}
}

func (b *bodies) takeFromSurvey(survey *gate.Survey) {
	for job, t := range b.graph.All() {
		n := survey.Index.Node(t.Key())
		b.readings[job], b.listed[job] = snapshot.Reading{Presence: n.Presence, Facts: n.Facts, Err: n.ReadErr}, n.Listed
	}
}

// isSettled reports whether there is an answer about a resource, even if that is a failure.
func (b *bodies) isSettled(job int) bool {
	return b.readings[job].Presence != snapshot.Unknown || b.readings[job].Err != nil
}

// readTheRest reads the wanted resources of which nothing is known yet.
func (b *bodies) readTheRest(ctx context.Context, wanted func(armid.ID) bool) {
	isDue := func(job int) bool { return !b.isSettled(job) && wanted(b.graph.All()[job].ID) }
	b.forEach(ctx, isDue, func(ctx context.Context, job int, id armid.ID) { b.readings[job] = b.store.Get(ctx, id).Reading })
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
	b.forEach(ctx, isAbsent, func(ctx context.Context, job int, id armid.ID) {
		b.readings[job] = b.store.ConfirmAbsence(ctx, id, b.readings[job].At, store.ExpectGone).Reading
	})
}

func (b *bodies) listChildren(ctx context.Context) []*refs.Facts {
	found := make([][]*refs.Facts, len(b.readings))
	exists := func(job int) bool { return b.readings[job].Facts != nil }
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
// See [target.Target.Unread] for what then protects the resources that it may use.
func (b *bodies) forEach(ctx context.Context, wanted func(job int) bool, read func(context.Context, int, armid.ID)) {
	byProvider := make(map[string][]int)
	for job, t := range b.graph.All() {
		if b.store.CanRead(t.ID) && wanted(job) {
			byProvider[providerOf(t.ID)] = append(byProvider[providerOf(t.ID)], job)
		}
	}
	var providers sync.WaitGroup
	for provider, jobs := range byProvider {
		if _, givenUp := b.silent.Load(provider); givenUp {
			continue
		}
		providers.Go(func() {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			silence := time.AfterFunc(timing.Lag, func() { b.silent.Store(provider, true); cancel() })
			defer silence.Stop()
			store.Parallel(len(jobs), func(i int) {
				read(ctx, jobs[i], b.graph.All()[jobs[i]].ID)
				silence.Reset(timing.Lag)
			})
		})
	}
	providers.Wait()
}

func providerOf(id armid.ID) string { return armid.Key(id.Subscription() + "/" + id.Namespace()) }
