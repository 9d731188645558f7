package engine

import (
	"context"
	"path"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/armfixture"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/hook"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/planner"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/deleter/internal/target"
)

const (
	group    = armfixture.Group
	network  = armfixture.InGroup + "Microsoft.Network/virtualNetworks/net"
	subnet   = network + "/subnets/subnet"
	nic      = armfixture.InGroup + "Microsoft.Network/networkInterfaces/nic"
	balancer = armfixture.InGroup + "Microsoft.Network/loadBalancers/balancer"
	probes   = balancer + "/probes/"
	widgets  = armfixture.InGroup + "Contoso.Things/widgets/"
	a, b, c  = widgets + "a", widgets + "b", widgets + "c"
)

// given returns a resource that must go before those that it uses.
func given(id string, uses ...string) target.Target {
	t := target.ByID(armfixture.ID(id), target.Given)
	t.Uses = uses
	return t
}

func withFunc(t target.Target) target.Target {
	t.Delete = func(context.Context) error { return nil }
	return t
}

// bench is a run with no workers: the test plays their part. Jobs are known by the last part of their id.
type bench struct {
	*Run
	jobs    map[string]*job
	started []string
}

func newBench(t *testing.T, config Config, funcs hook.Funcs, targets ...target.Target) *bench {
	t.Helper()
	set, s := target.NewSet(targets), store.New(nil, nil)
	o, err := order.Build(set, nil, func(int) bool { return false })
	require.NoError(t, err)
	g := gate.New(s, gate.Config{Graph: set, Hooks: hook.New(funcs, time.Hour, func(error) {})})
	r := &bench{Run: New(&planner.Teardown{Store: s, Gate: g, Order: o}, config), jobs: make(map[string]*job)}
	r.scheduler.start(func(j *job) {
		name := path.Base(j.node.Name)
		if j.kind == batchJob {
			name = "batch"
		}
		r.jobs[name], r.started = j, append(r.started, name)
	})
	return r
}

// onBench runs a subtest in a bubble, with one slot for the caller's funcs.
func onBench(t *testing.T, name string, targets []target.Target, test func(*testing.T, *bench)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(t, newBench(t, Config{Concurrency: 1}, hook.Funcs{}, targets...)) })
	})
}

func graph(targets ...target.Target) []target.Target { return targets }

func (r *bench) node(id string) *order.Node { return r.Order.Resolve(id) }

// launched returns the jobs that have started since the last call.
func (r *bench) launched() (names []string) {
	names, r.started = r.started, nil
	return names
}

func (r *bench) finish(name string, o outcome.Outcome) {
	r.scheduler.finish(r.jobs[name], &api.Result{Outcome: o})
}

// call is a call that may block. Its state is "waits", or else what it returned.
type call chan bool

func begin(f func() bool) call {
	result := make(call, 1)
	go func() { result <- f() }()
	synctest.Wait()
	return result
}

func (result call) state() any {
	synctest.Wait()
	select {
	case answer := <-result:
		return answer
	default:
		return waits
	}
}

const waits = "waits"

func (r *bench) await(name string, ids ...string) call {
	var others []*order.Node
	for _, id := range ids {
		others = append(others, r.node(id))
	}
	return begin(func() bool { return r.scheduler.await(r.jobs[name], others...) })
}

func (r *bench) awaitRun(name string) call {
	return begin(func() bool { return r.scheduler.awaitRun(r.jobs[name], r.scheduler.completed()) })
}

func TestSchedulerOrder(t *testing.T) {
	onBench(t, "a job starts when all before it have ended", graph(given(a, c), given(b, c), given(c)), func(t *testing.T, r *bench) {
		assert.ElementsMatch(t, []string{"a", "b"}, r.launched())
		r.finish("a", outcome.Blocked)
		assert.Empty(t, r.launched())
		r.finish("b", outcome.Absent)
		assert.Equal(t, []string{"c"}, r.launched())
		assert.Equal(t, []*order.Node{r.node(a)}, r.jobs["c"].failures)
	})
	onBench(t, "a blocker is adopted once", graph(given(a), given(b)), func(t *testing.T, r *bench) {
		r.launched()
		first := r.scheduler.spawn(assignment{kind: adoptedJob}, new(given(c)), r.node(a))
		assert.Same(t, first, r.scheduler.spawn(assignment{kind: adoptedJob}, new(given(c)), r.node(b)))
		assert.Equal(t, []string{"c"}, r.launched())
		assert.Same(t, r.node(a), r.jobs["c"].beneficiary)
		m, _ := r.scheduler.locate(r.jobs["b"], first.ID)
		assert.Same(t, first, m.Node)
	})
}

func TestLocate(t *testing.T) {
	onBench(t, "for one job", graph(given(a, b), given(b), given(c), given(group)), func(t *testing.T, r *bench) {
		m, _ := r.scheduler.locate(r.jobs["a"], armfixture.ID(b+"/parts/part"))
		assert.Same(t, r.node(b), m.Node)
		assert.True(t, m.WaitsForAsker)
		m, _ = r.scheduler.locate(r.jobs["a"], armfixture.ID(c))
		assert.True(t, m.Running && m.CanBeAwaited())
		for _, id := range []string{a + "/parts/part", nic} {
			_, ok := r.scheduler.locate(r.jobs["a"], armfixture.ID(id))
			assert.False(t, ok, "neither the asker nor a group stands for %s", id)
		}
	})
}

func TestAwait(t *testing.T) {
	three := graph(given(a), given(b), given(c))
	onBench(t, "blocks until all have ended", three, func(t *testing.T, r *bench) {
		call := r.await("a", b, c)
		r.finish("b", outcome.Deleted)
		assert.Equal(t, waits, call.state())
		r.finish("c", outcome.Failed)
		assert.Equal(t, true, call.state())
		assert.Equal(t, true, r.await("a", b).state(), "it does not wait for a job that has ended")
	})
	onBench(t, "refuses a deadlock", three, func(t *testing.T, r *bench) {
		first, second := r.await("a", b), r.await("b", c)
		assert.Equal(t, false, r.await("c", a).state())
		r.finish("c", outcome.Blocked)
		assert.Equal(t, []any{waits, true}, []any{first.state(), second.state()})
		r.finish("b", outcome.Skipped)
		assert.Equal(t, true, first.state())
	})
	onBench(t, "waits for those that are no deadlock", three, func(t *testing.T, r *bench) {
		first, second := r.await("a", b), r.await("b", a, c)
		assert.Equal(t, waits, second.state())
		r.finish("c", outcome.Deleted)
		assert.Equal(t, true, second.state())
		r.finish("b", outcome.Deleted)
		assert.Equal(t, true, first.state())
	})
	onBench(t, "overrules a declared order", graph(given(a, b), given(b)), func(t *testing.T, r *bench) {
		call := r.await("a", b)
		require.Equal(t, []string{"a", "b"}, r.launched())
		r.finish("b", outcome.Deleted)
		assert.Equal(t, true, call.state())
	})
}

func TestAwaitRun(t *testing.T) {
	three := graph(given(a), given(b), given(c))
	onBench(t, "all give up together if nothing has changed", three, func(t *testing.T, r *bench) {
		first, second := r.awaitRun("a"), r.awaitRun("b")
		assert.Equal(t, []any{waits, waits}, []any{first.state(), second.state()})
		r.finish("c", outcome.Blocked)
		assert.Equal(t, []any{false, false}, []any{first.state(), second.state()})
	})
	onBench(t, "a job that has missed a change wakes first", three, func(t *testing.T, r *bench) {
		missed := r.awaitRun("a")
		r.finish("c", outcome.Deleted)
		assert.Equal(t, waits, missed.state(), "another job is still running")
		saw := r.awaitRun("b")
		assert.Equal(t, []any{true, waits}, []any{missed.state(), saw.state()})
		r.finish("a", outcome.Deleted)
		assert.Equal(t, true, saw.state())
	})
	onBench(t, "a parent gives up first, so that its child can try", graph(given(a), given(network), given(subnet)), func(t *testing.T, r *bench) {
		require.ElementsMatch(t, []string{"a", "net"}, r.launched())
		other, parent := r.awaitRun("a"), r.awaitRun("net")
		assert.Equal(t, []any{waits, false}, []any{other.state(), parent.state()})
		r.finish("net", outcome.Blocked)
		r.finish("subnet", outcome.Deleted)
		assert.Equal(t, true, other.state())
	})
}

func TestBatches(t *testing.T) {
	siblings := graph(given(probes+"p"), given(probes+"q"))
	onBench(t, "ready siblings wait for one job", siblings, func(t *testing.T, r *bench) {
		require.Equal(t, []string{"batch"}, r.launched())
		assert.ElementsMatch(t, r.Order.Nodes, r.jobs["batch"].members)
		r.finish("batch", outcome.Failed)
		require.ElementsMatch(t, []string{"p", "q"}, r.launched(), "each then tries alone")
		assert.Empty(t, r.jobs["p"].failures)
	})
	onBench(t, "a sibling that is not ready stays out", append(graph(given(a, probes+"q")), siblings...), func(t *testing.T, r *bench) {
		assert.ElementsMatch(t, []string{"a", "p"}, r.launched())
	})
	onBench(t, "one whose predecessor is left stays out", append(graph(given(a, probes+"p", probes+"q")), siblings...), func(t *testing.T, r *bench) {
		r.finish("a", outcome.Failed)
		assert.ElementsMatch(t, []string{"a", "p", "q"}, r.launched())
	})
	onBench(t, "none forms once the parent is gone", append(graph(given(balancer)), siblings...), func(t *testing.T, r *bench) {
		r.finish("balancer", outcome.Deleted)
		assert.ElementsMatch(t, []string{"balancer", "p", "q"}, r.launched())
	})
	onBench(t, "none forms across parents", graph(siblings[0], given(balancer+"2/probes/q")), func(t *testing.T, r *bench) {
		assert.ElementsMatch(t, []string{"p", "q"}, r.launched())
	})
	t.Run("none forms under Around", func(t *testing.T) {
		around := func(context.Context, target.Target, func(context.Context) error) error { return nil }
		assert.ElementsMatch(t, []string{"p", "q"}, newBench(t, Config{}, hook.Funcs{Around: around}, siblings...).launched())
	})
}

func TestEarlyStart(t *testing.T) {
	onBench(t, "only where too soon is harmless", graph(given(nic, network, a), given(network), given(a)), func(t *testing.T, r *bench) {
		require.Equal(t, []string{"nic"}, r.launched())
		assert.True(t, r.scheduler.isAwaited(r.jobs["nic"]))
		r.scheduler.seemsGone(r.jobs["nic"])
		assert.Equal(t, []string{"net"}, r.launched())
		assert.True(t, r.scheduler.holdsUp(r.jobs["nic"]))
		r.finish("nic", outcome.Deleted)
		assert.Equal(t, []string{"a"}, r.launched())
	})
	onBench(t, "a child that is left to its parent is not held up", graph(given(network), given(subnet)), func(t *testing.T, r *bench) {
		assert.False(t, r.scheduler.holdsUp(r.jobs["net"]))
	})
	for ofGroup, want := range map[outcome.Outcome]outcome.Outcome{outcome.Deleted: outcome.Deleted, outcome.Blocked: outcome.Failed} {
		onBench(t, "a late failure in a group that is "+string(ofGroup), graph(given(a), given(group)), func(t *testing.T, r *bench) {
			r.scheduler.seemsGone(r.jobs["a"])
			require.Equal(t, []string{"a", "g"}, r.launched())
			r.finish("a", outcome.Failed)
			r.finish("g", ofGroup)
			assert.Equal(t, want, r.Progress()[0].Outcome)
		})
	}
}

func TestSlots(t *testing.T) {
	onBench(t, "only the caller's funcs are limited", graph(withFunc(given(a)), withFunc(given(b)), given(nic), given(network)), func(t *testing.T, r *bench) {
		require.ElementsMatch(t, []string{"a", "nic", "net"}, r.launched())
		r.finish("nic", outcome.Deleted)
		assert.Empty(t, r.launched())
		r.finish("a", outcome.Deleted)
		assert.Equal(t, []string{"b"}, r.launched())
	})
	three := graph(withFunc(given(a)), withFunc(given(b)), withFunc(given(c)))
	onBench(t, "a slot is given back once, and must be taken again", three, func(t *testing.T, r *bench) {
		r.scheduler.freeSlot(r.jobs["a"])
		r.scheduler.freeSlot(r.jobs["a"])
		require.Equal(t, []string{"a", "b"}, r.launched())
		r.finish("b", outcome.Deleted)
		call := begin(func() bool { r.scheduler.acquireSlot(r.jobs["a"]); return true })
		assert.Equal(t, waits, call.state())
		r.finish("c", outcome.Deleted)
		assert.Equal(t, true, call.state())
	})
	onBench(t, "a job that waits for another holds none", three[:2], func(t *testing.T, r *bench) {
		call := r.await("a", b)
		require.Equal(t, []string{"a", "b"}, r.launched())
		r.finish("b", outcome.Deleted)
		assert.Equal(t, true, call.state())
	})
}
