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
	"time"

	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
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

// Read reads and orders the graph of a config, and blocks until it is done. discovered holds what Discover
// has read, and may be nil. The errors are a missing client, a declared cycle, and those of [gate.Gate.Survey].
func Read(ctx context.Context, s, discovered *store.Store, config gate.Config) (_ *Teardown, err error) {
	start := time.Now()
	if !config.Hooks.HasKeep() {
		// Bodies that were read a moment ago are good enough for the order. Keep must see the tags of now.
		s, start = s.Continuing(discovered), start.Add(-timing.Settle)
	}
	for _, t := range config.Graph.All() {
		if t.Delete == nil && !s.CanRead(t.ID) {
			return nil, fmt.Errorf("%s has no Delete of its own, and %w", t.Name, store.ErrNoClient)
		}
		s.Expect(t.ID)
		s.Remember(t.ID, t.Identity)
	}
	once := s.Since(start)
	if config.Describe {
		s = once // a plan writes nothing, so none of its reads has to be repeated
	}
	t := &Teardown{Store: s, Gate: gate.New(s, config)}
	if t.Gate.NeedsSurvey() {
		if t.survey, err = t.Gate.Survey(ctx, once); err != nil {
			return nil, err
		}
		for _, n := range t.survey.Index.Nodes() {
			if n.Target != nil {
				s.Remember(n.ID, target.IdentityOf(nil, n.Listed))
			}
		}
	}
	graph, children := readBodies(ctx, once, config.Graph)
	if err := wait.Interrupted(ctx, nil); err != nil {
		return nil, fmt.Errorf("reading the graph: %w", err)
	}
	stays := func(job int) bool { return t.Gate.Stays(&graph.All()[job]) != "" }
	t.Order, err = order.Build(graph, order.UsesIn(graph, children...), stays)
	return t, err
}

// Env returns what the gate and the blocker rules need, for a write that has the given view.
func (t *Teardown) Env(view blocker.View) blocker.Env {
	return blocker.Env{Store: t.Store, Order: t.Order, Gate: t.Gate, View: view}
}
