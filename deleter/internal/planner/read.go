// Package planner turns a graph into a plan. It only reads.
//
// Every teardown begins with [Read], which reads the resources, lets the gate say what must stay, and
// orders the rest by their bodies. The engine can apply the resulting [Teardown] at once, as DeleteInOrder does.
//
// [Describe] writes a teardown down as steps, for a person to approve. It asks the same gate and the same
// blocker rules as a run, and differs only in its view: nothing has been deleted yet. So a NIC in the graph
// is no blocker of its subnet, since the run will delete it first, but a NIC outside the graph is.
// [TargetsOf] turns such steps back into a graph.
package planner

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/wait"
)

// Teardown is a graph that has been read and ordered. It is safe for concurrent use.
type Teardown struct {
	Store *store.Store
	Gate  *gate.Gate
	Order *order.Order

	survey *gate.Survey // nil if the gate needs none
}

// Source is where [Read] gets its answers.
type Source struct {
	Store      *store.Store  // an empty one
	Discovered *store.Store  // what Discover has read; may be nil
	Timeout    time.Duration // bounds the gate's survey, unless the context has a deadline
}

// Read reads and orders the graph of a config, and blocks until it is done. Its errors are a missing client,
// a declared cycle, the end of ctx, and those of [gate.Gate.Survey].
func Read(ctx context.Context, from Source, config gate.Config) (_ *Teardown, err error) {
	// For the order, and for all of a plan, each question is asked only once.
	once := from.Store.Since(time.Now().Add(-timing.Settle))
	t := &Teardown{Store: from.Store}
	if config.Describe {
		t.Store = once
	}
	t.Gate = gate.New(t.Store, config)
	if err := t.prepareStore(from.Discovered); err != nil {
		return nil, err
	}
	if t.Gate.NeedsSurvey() {
		bounded, cancel := wait.Bound(ctx, from.Timeout)
		defer cancel()
		if t.survey, err = t.Gate.Survey(bounded, once); err != nil {
			return nil, err
		}
	} else {
		var listing sync.WaitGroup
		listing.Go(func() { t.Gate.ListGroups(ctx) })
		defer listing.Wait()
	}
	graph, children := readBodies(ctx, once, config.Graph, t.survey)
	if err := wait.Interrupted(ctx, nil); err != nil {
		return nil, fmt.Errorf("reading the graph: %w", err)
	}
	stays := func(job int) bool { return t.Gate.Stays(&graph.All()[job]) != "" }
	if t.Order, err = order.Build(graph, order.UsesIn(graph, children...), stays); err != nil {
		return nil, err
	}
	t.Gate.Begin(ctx, t.Order, children)
	if err := wait.Interrupted(ctx, nil); err != nil {
		return nil, fmt.Errorf("looking for the graph's users: %w", err)
	}
	return t, nil
}

// prepareStore tells the store what is known of the graph's resources.
func (t *Teardown) prepareStore(discovered *store.Store) error {
	for _, r := range t.Gate.Graph.All() {
		if r.Delete == nil && !t.Store.CanRead(r.ID) {
			return fmt.Errorf("%s has no Delete of its own, and %w", r.Name, store.ErrNoClient)
		}
		t.Store.Expect(r.ID)
		t.Store.ExpectGroup(r.ID.Group())
		t.Store.Remember(r.ID, r.Identity())
		t.Store.Remember(r.ID.Root(), r.RootIdentity())
		// A body that Discover has just read is good enough for the order. Keep must see the tags of now.
		if r.Facts != nil && !t.Gate.NeedsSurvey() {
			t.Store.TakeOver(discovered, r.ID)
		}
	}
	return nil
}

// Env returns what the gate and the blocker rules need, for a write that has the given view.
func (t *Teardown) Env(view blocker.View) blocker.Env {
	return blocker.Env{Store: t.Store, Order: t.Order, Gate: t.Gate, View: view}
}
