// Package analysis prepares a graph for a plan or a run. It only reads.
//
// It is where the reads meet the pure packages. [New] reads the graph if there is a Keep or a plan to
// make, asks package keep what must stay, and asks package order for the edges. A run without a Keep
// starts at once, and is ordered by what Discover saw.
//
// During a run, a [Check] asks the same question again for each write, just before it is sent.
package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/hook"
	"github.com/disarm/disarm/deleter/internal/inventory"
	"github.com/disarm/disarm/deleter/internal/keep"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/relation"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/wait"
)

// Analysis is what a plan and a run both start from. It is safe for concurrent use.
type Analysis struct {
	Reader *inventory.Reader
	Order  *order.Order
	Guard  *Guard

	Index      *relation.Index  // nil if nothing was read
	Evaluation *keep.Evaluation // nil without a Keep
	SearchErr  error            // why Resource Graph could not be asked for users
}

// Options says what an analysis is for.
type Options struct {
	ForPlan       bool   // read the graph even without a Keep
	RequireSearch bool   // see deleter.Deleter
	Limit         *Limit // the plan that is being applied; it needs a Keep
}

// planReuse is how long a plan may reuse an answer. A plan writes nothing, so it need not be short.
const planReuse = time.Hour

// New analyses a graph, and blocks until it is done. Its errors are a declared cycle, a missing client,
// an outage, a stale plan, and the end of ctx.
func New(ctx context.Context, graph *target.Set, reader *inventory.Reader, hooks *hook.Hooks, opts Options) (*Analysis, error) {
	for _, r := range graph.All() {
		if r.Delete == nil && !reader.CanRead(r.ID) {
			return nil, fmt.Errorf("%s has no Delete of its own, and %w", r.Name, inventory.ErrNoClient)
		}
		reader.Expect(r.ID)
	}
	guard := &Guard{reader: reader.Recent(reuseFor), hooks: hooks, graph: graph, limit: opts.Limit, thorough: opts.ForPlan || hooks.HasKeep()}
	if opts.ForPlan {
		reader = reader.Recent(planReuse)
		guard.reader = reader
	}
	a := &Analysis{Reader: reader, Guard: guard}
	var err error
	if guard.thorough {
		if err = a.read(ctx, graph, opts); err != nil {
			return nil, fmt.Errorf("reading the graph: %w", err)
		}
	}
	if hooks.HasKeep() {
		guard.start(a.Index, a.Evaluation)
		if err := guard.applyLimit(a.Index, a.Evaluation); err != nil {
			return nil, err
		}
		graph = graph.Updated(a.refresh)
	}
	uses := order.UsesIn(graph)
	if guard.thorough {
		uses = append(uses, a.usesThatARMEnforces(graph)...)
	}
	a.Order, err = order.Build(graph, uses, func(job int) bool { return a.Guard.verdictAt(job).Forbids() })
	return a, err
}

// read fills in Index and Evaluation.
func (a *Analysis) read(ctx context.Context, graph *target.Set, opts Options) (err error) {
	s, matches, searched := inventory.NewSnapshot(graph.All()), newMatcher(a.Guard.hooks), make(map[string]bool)
	hops := 1
	if a.Guard.hooks.HasKeep() {
		hops = maxHops
	}
	for ; ; hops-- {
		if a.Index, a.Evaluation, err = a.Guard.evaluate(ctx, s, matches); err != nil {
			return err
		}
		if err = a.outage(graph); err != nil && opts.ForPlan {
			return errtext.Brief(err)
		}
		if hops == 0 || err != nil {
			return nil
		}
		found := a.search(ctx, s, searched)
		if a.SearchErr != nil && opts.RequireSearch {
			a.Guard.known.NoteFailedSearch(a.SearchErr)
			hops = 1
		} else if !found {
			return wait.Interrupted(ctx, nil)
		}
	}
}

// outage returns an error if nothing at all could be read, for a reason that has nothing to do with
// the resources. A plan would then be empty of facts.
func (a *Analysis) outage(graph *target.Set) (err error) {
	for _, r := range graph.All() {
		if n := a.Index.Node(r.Key()); n.Presence != inventory.Unknown {
			return nil
		} else if inventory.IsOutage(n.ReadErr) {
			err = n.ReadErr
		}
	}
	return err
}

// refresh replaces what Discover saw of a resource by what has just been read.
func (a *Analysis) refresh(r *target.Resource) {
	n := a.Index.Node(r.Key())
	r.Missing = n.Presence == inventory.Absent
	if n.Facts != nil {
		r.Instance = cmp.Or(r.Instance, n.Facts.Instance)
	}
	if n.Facts != nil && !r.OnlyEnforcedOrder {
		r.Facts, r.ReadAt = n.Facts, n.ReadAt
	}
	if n.Listed != nil {
		r.Listed = cmp.Or(r.Listed, n.Listed.Instance)
	}
}

// usesThatARMEnforces serves a plan without a Keep. The run will not order the resources that were
// added by id by their bodies, so the plan may show only those of their edges that ARM's refusals will teach the run.
func (a *Analysis) usesThatARMEnforces(graph *target.Set) (uses []relation.Use) {
	for _, r := range graph.All() {
		if r.Facts == nil {
			uses = append(uses, relation.Resolve(a.Index.Node(r.Key()).Facts, nil)...)
		}
	}
	return slices.DeleteFunc(uses, func(use relation.Use) bool { return !use.MayBlock() && !use.Removes })
}

// Env returns what a blocker finder needs, for a plan or a run that has the given view.
func (a *Analysis) Env(view blocker.View) blocker.Env {
	return blocker.Env{Reader: a.Reader, Order: a.Order, Guard: a.Guard, View: view}
}
