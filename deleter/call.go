package deleter

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/tracing"

	"github.com/disarm/disarm/deleter/internal/engine"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/hook"
	"github.com/disarm/disarm/deleter/internal/planner"
	"github.com/disarm/disarm/deleter/internal/retry"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/wait"
)

// call is one call of Plan, DeleteInOrder, Start, Apply or Replan. They all read the graph in the same way,
// and then either describe the teardown or apply it.
type call struct {
	Deleter // a copy, with the defaults filled in, except for Patience
	client  *Client
	graph   *target.Set

	discovered *store.Store      // what Discover has read, if the call may rely on that
	bound      *gate.Bound       // the stored plan that the graph comes from, if any
	onStart    func(*engine.Run) // may be nil
}

func (d *Deleter) newCall(client *Client, graph *target.Set) *call {
	c := &call{Deleter: *cmp.Or(d, new(Deleter)), client: client, graph: graph}
	c.Timeout, c.BlockerGrace = wait.Or(c.Timeout, defaultTimeout), max(0, cmp.Or(c.BlockerGrace, defaultGrace))
	if c.Concurrency <= 0 {
		c.Concurrency = defaultConcurrency
	}
	return c
}

// newRun returns the call that deletes a graph at once.
func (d *Deleter) newRun(graph *Graph) *call {
	c := d.newCall(graph.client, graph.snapshot())
	c.discovered = graph.takeReads()
	return c
}

// plan reads the graph, and describes its teardown.
func (c *call) plan(ctx context.Context) (_ *Plan, err error) {
	ctx, endSpan := c.client.startSpan(ctx, "deleter.Plan")
	defer func() { endSpan(err) }()
	ctx, hooks, end := c.begin(ctx)
	defer end()
	ctx, cancel := wait.Bound(ctx, c.Timeout)
	defer cancel()

	teardown, err := c.read(ctx, gate.Config{Hooks: hooks, Describe: true})
	if err != nil {
		return nil, err
	}
	d, err := planner.Describe(ctx, teardown, c.Purge)
	if err != nil {
		return nil, fmt.Errorf("deleter: %w", err)
	}
	return &Plan{
		Steps: d.Steps, Kept: d.Kept, Unread: d.Unread, TagDigests: d.TagDigests, Endpoint: c.client.toARM().Endpoint(), Purge: c.Purge, Force: c.Force,
	}, nil
}

// run reads the graph, and applies its teardown. span names the call for tracing.
func (c *call) run(ctx context.Context, span string) (_ *Report, err error) {
	ctx, endSpan := c.client.startRunSpan(ctx, span)
	defer func() { endSpan(err) }()
	ctx, hooks, end := c.begin(armclient.Correlate(ctx))
	defer end()
	peer := c.client.peers().Join(c.graph)
	defer peer.Leave()

	teardown, err := c.read(ctx, gate.Config{Hooks: hooks})
	if err != nil {
		return c.notStarted(ctx, hooks, err), err
	}
	run := engine.New(teardown, engine.Config{
		Retry:   retry.Config{Patience: wait.Or(c.Patience, defaultPatience), OwnPatience: c.Patience > 0, Grace: c.BlockerGrace},
		Timeout: c.Timeout, Concurrency: c.Concurrency, Purge: c.Purge, Force: c.Force, Client: c.client.toARM(), Peer: peer,
	})
	if c.onStart != nil {
		c.onStart(run)
	}
	report := &Report{Results: run.Execute(ctx)}
	err = report.err()
	if panicked, ok := errors.AsType[*hook.PanicError](context.Cause(ctx)); ok && err != nil && !errors.Is(err, panicked) {
		err = errors.Join(err, panicked) // it came too late to interrupt anything
	}
	return report, err
}

// read reads and orders the graph.
func (c *call) read(ctx context.Context, config gate.Config) (_ *planner.Teardown, err error) {
	if c.Keep != nil {
		var endSpan func(error)
		ctx, endSpan = c.client.startSpan(ctx, "deleter.Keep")
		defer func() { endSpan(err) }()
	}
	config.Graph, config.Bound, config.RequireSearch = c.graph, c.bound, c.RequireSearch
	from := planner.Source{Store: store.New(c.client.toARM(), c.graph.APIVersion), Discovered: c.discovered, Timeout: c.Timeout}
	teardown, err := planner.Read(ctx, from, config)
	if err != nil {
		return nil, fmt.Errorf("deleter: %w", err)
	}
	return teardown, nil
}

// notStarted reports a run that ended before its first delete. Only an interrupted one has events, since any
// other was invalid from the start.
func (c *call) notStarted(ctx context.Context, hooks *hook.Hooks, err error) *Report {
	report, ended := new(Report), Skipped
	if ctx.Err() != nil {
		ended = Interrupted
	}
	for _, t := range c.graph.All() {
		report.Results = append(report.Results, Result{ID: t.Name, Outcome: ended, Err: err})
		if ended == Interrupted {
			hooks.Emit(Event{Kind: EventEnd, ID: t.Name, Outcome: ended, Reason: err.Error(), Err: err})
		}
	}
	return report
}

// begin wraps the caller's funcs. A panic in one of them cancels the returned context. The caller must
// call end.
func (c *call) begin(ctx context.Context) (_ context.Context, _ *hook.Hooks, end func()) {
	funcs := hook.Funcs{Allow: c.Allow, OnEvent: c.OnEvent, OnWrite: c.OnWrite, Classify: c.Classify}
	if c.Keep != nil {
		funcs.Keep = func(t target.Target) bool { return c.Keep(publicResource(c.graph, t)) }
	}
	if c.Around != nil {
		funcs.Around = func(ctx context.Context, t target.Target, del func(context.Context) error) error {
			return c.Around(ctx, publicResource(c.graph, t), del)
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	hooks := hook.New(funcs, c.Timeout, cancel)
	if c.Classify != nil {
		ctx = armclient.WithClassifier(ctx, hooks.Classify)
	}
	return ctx, hooks, func() { cancel(nil) }
}

// startSpan starts a span that has the requests made with the returned context under it.
func (c *Client) startSpan(ctx context.Context, name string) (_ context.Context, end func(error)) {
	return runtime.StartSpan(ctx, name, c.toARM().Tracer(), nil)
}

// startRunSpan starts a span that has other spans under it. azcore hides those under a span of its own making.
func (c *Client) startRunSpan(ctx context.Context, name string) (_ context.Context, end func(error)) {
	ctx, span := c.toARM().Tracer().Start(ctx, name, nil)
	return ctx, func(err error) {
		if err != nil {
			span.SetStatus(tracing.SpanStatusError, err.Error())
		}
		span.End()
	}
}
