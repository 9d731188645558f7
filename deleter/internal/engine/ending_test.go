package engine

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/hook"
	"github.com/disarm/disarm/deleter/internal/order"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/retry"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/errclass"
)

var errRefused = errors.New("refused")

func TestCauseOf(t *testing.T) {
	for class, want := range map[errclass.Class]retry.Cause{
		errclass.Invalid: retry.Invalid, errclass.InUse: retry.InUse, errclass.DependencyFailed: retry.DependencyFailed,
		errclass.Locked: retry.Locked, errclass.Busy: retry.Busy, errclass.Failed: retry.OperationFailed,
		errclass.Conflict: retry.Passing, errclass.Throttled: retry.Passing,
		errclass.Denied: retry.Final, errclass.Unknown: retry.Final, errclass.Unauthenticated: retry.Final,
	} {
		assert.Equal(t, want, causeOf(errclass.Info{Class: class}, false), class)
		assert.Equal(t, want, causeOf(errclass.Info{Class: class}, true), class)
	}
	assert.Equal(t, retry.Passing, causeOf(errclass.Info{Class: errclass.Transient}, false))
	assert.Equal(t, retry.OperationFailed, causeOf(errclass.Info{Class: errclass.Transient}, true))
	assert.Equal(t, retry.TokenRefused, causeOf(errclass.Info{Class: errclass.Unauthenticated, Status: 401}, false))
}

func workerOf(t *testing.T) *worker {
	t.Helper()
	r := newBench(t, Config{}, hook.Funcs{}, given(a))
	return &worker{Run: r.Run, job: r.jobs["a"]}
}

func TestEndingOfWork(t *testing.T) {
	w := workerOf(t)
	resultOf := func(err error) api.Result { return w.resultOf(t.Context(), w.endingOf(err)) }

	assert.Equal(t, api.Result{Outcome: outcome.Absent}, resultOf(nil), "ARM took no delete")
	w.ledger.accept(w.job.node)
	assert.Equal(t, api.Result{Outcome: outcome.Deleted}, resultOf(nil))

	kept := forbidden(gate.Verdict{Outcome: outcome.Kept, KeptFor: b, Err: errRefused})
	assert.Equal(t, api.Result{Outcome: outcome.Kept, KeptFor: b}, resultOf(fmt.Errorf("wrapped: %w", kept)))

	failure := resultOf(errclass.WithClass(errRefused, errclass.NotFound))
	assert.Equal(t, outcome.Failed, failure.Outcome)
	assert.False(t, errclass.Is(failure.Err, errclass.NotFound), "a caller would take that for a success")
}

func TestEndingAfterACancel(t *testing.T) {
	w, inTheWay := workerOf(t), blocked(blocker.List{{Name: b, Situation: situation.Outside}}, api.Action{}, errRefused)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	result := w.resultOf(ctx, inTheWay)
	assert.Equal(t, outcome.Interrupted, result.Outcome)
	assert.Equal(t, []string{b}, result.BlockedBy)
	require.ErrorIs(t, result.Err, context.Canceled)
	require.ErrorContains(t, result.Err, "refused")
	assert.Equal(t, api.Result{Outcome: outcome.Absent}, w.resultOf(ctx, w.endingOf(nil)), "what is gone stays gone")

	ctx, fail := context.WithCancelCause(t.Context())
	fail(&deadCredentialError{errRefused})
	result = w.resultOf(ctx, inTheWay)
	assert.Equal(t, outcome.Failed, result.Outcome)
	assert.True(t, errclass.Is(result.Err, errclass.Unauthenticated))
}

func TestBlockedEnding(t *testing.T) {
	first, next := api.Action{Kind: api.ActionDelete, ID: b}, api.Action{Kind: api.ActionUnlock, ID: c}
	blockers := blocker.List{
		{Name: a, Situation: situation.Lagging, Why: "is gone"},
		{Name: b, Situation: situation.Outside, Why: "uses it", Remedies: []blocker.Remedy{{Actions: []api.Action{first}}}},
		{Name: c, Situation: situation.Outside, Why: "is a lock", Remedies: []blocker.Remedy{{Actions: []api.Action{next}}}, Indirect: true},
	}
	w := workerOf(t)
	result := w.resultOf(t.Context(), blocked(blockers, api.Action{}, errRefused))
	assert.Equal(t, outcome.Blocked, result.Outcome)
	assert.Equal(t, []string{b}, result.BlockedBy)
	assert.Empty(t, result.Needs)
	require.EqualError(t, result.Err, b+" uses it: refused")

	result = w.resultOf(t.Context(), blocked(blockers, next, errRefused))
	assert.Equal(t, []string{b, c}, result.BlockedBy, "an indirect blocker is named if Allow said no to it")
	assert.Equal(t, []api.Action{first, next}, result.Needs)
	require.ErrorIs(t, result.Err, errRefused)
}

func TestEndingForOtherJobs(t *testing.T) {
	r := newBench(t, Config{}, hook.Funcs{}, given(a), given(b), given(c))
	w := &worker{Run: r.Run, job: r.jobs["a"]}
	r.scheduler.finish(r.jobs["b"], &api.Result{Outcome: outcome.Skipped, BlockedBy: []string{c}})
	r.scheduler.finish(r.jobs["c"], &api.Result{Outcome: outcome.Blocked, BlockedBy: []string{network}})
	result := w.resultOf(t.Context(), w.leftByOthers(r.Order.Nodes[1:], errRefused))
	assert.Equal(t, outcome.Skipped, result.Outcome)
	assert.Equal(t, []string{c}, result.BlockedBy, "it names each root cause once")

	adopted, errOfAdopted := r.scheduler.spawn(assignment{kind: adoptedJob}, new(given(nic)), w.job.node), errors.New("denied")
	r.scheduler.finish(r.jobs["nic"], &api.Result{Outcome: outcome.Blocked, BlockedBy: []string{network}, Err: errOfAdopted})
	result = w.resultOf(t.Context(), w.leftByOthers([]*order.Node{adopted}, errRefused))
	assert.Equal(t, outcome.Blocked, result.Outcome, "an adopted job has no result of its own to point to")
	assert.Equal(t, []string{nic, network}, result.BlockedBy)
	require.ErrorIs(t, result.Err, errOfAdopted)
}
