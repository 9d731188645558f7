package hook_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/hook"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/refs"
)

var (
	action  = api.Action{Kind: api.ActionDelete, ID: "/nic", For: "/subnet"}
	unknown target.Identity
)

// newHooks returns hooks with a timeout of an hour, and the context that a panic cancels.
func newHooks(t *testing.T, funcs hook.Funcs) (*hook.Hooks, context.Context) {
	ctx, cancel := context.WithCancelCause(t.Context())
	return hook.New(funcs, time.Hour, cancel), ctx
}

func TestWhatAnAnswerOfAllowCovers(t *testing.T) {
	first, second := target.Identity{Body: refs.Instance{GUID: "1"}}, target.Identity{Body: refs.Instance{GUID: "2"}}
	for name, c := range map[string]struct {
		action  api.Action
		about   target.Identity
		covered bool
	}{
		"the same":            {action, first, true},
		"another spelling":    {api.Action{Kind: action.Kind, ID: "/NIC", For: action.For}, first, true},
		"no identity":         {action, unknown, true},
		"a namesake":          {action, second, false},
		"another kind":        {api.Action{Kind: api.ActionDetach, ID: action.ID, For: action.For}, first, false},
		"another beneficiary": {api.Action{Kind: action.Kind, ID: action.ID, For: "/other"}, first, false},
	} {
		for _, answer := range []bool{true, false} {
			asked := 0
			h, ctx := newHooks(t, hook.Funcs{Allow: func(context.Context, api.Action) bool { asked++; return answer }})
			assert.Equal(t, answer, h.AskAllow(ctx, action, first), name)
			assert.Equal(t, answer && c.covered, h.IsApproved(c.action, c.about), name)
			assert.Equal(t, answer, h.AskAllow(ctx, c.action, c.about), name)
			assert.Equal(t, c.covered, asked == 1, name)
		}
	}
}

func TestWithNoFuncsNothingIsApprovedOrKept(t *testing.T) {
	h, ctx := newHooks(t, hook.Funcs{})
	assert.False(t, h.AskAllow(ctx, action, unknown))
	assert.False(t, h.AskKeep(target.Target{}))
	assert.Empty(t, h.Classify(assert.AnError))
	h.Emit(api.Event{})
	assert.NoError(t, ctx.Err())
}

func TestAllowIsBoundedByTheTimeoutAndTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, ctx := newHooks(t, hook.Funcs{Allow: func(ctx context.Context, _ api.Action) bool { <-ctx.Done(); return true }})
		ended, cancel := context.WithCancel(ctx)
		cancel()
		assert.False(t, h.AskAllow(ended, action, unknown), "nobody is asked once the run has ended")
		start := time.Now()
		assert.True(t, h.AskAllow(ctx, action, unknown))
		assert.Equal(t, time.Hour, time.Since(start))
	})
}

func TestFuncsAreCalledOneAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running, calls atomic.Int32
		call := func() bool {
			calls.Add(1)
			assert.EqualValues(t, 1, running.Add(1))
			time.Sleep(time.Second)
			running.Add(-1)
			return true
		}
		h, ctx := newHooks(t, hook.Funcs{
			Allow:   func(context.Context, api.Action) bool { return call() },
			Keep:    func(target.Target) bool { return call() },
			OnEvent: func(api.Event) { call() },
		})
		var wg sync.WaitGroup
		for range 3 {
			wg.Go(func() { assert.True(t, h.AskAllow(ctx, action, unknown)) })
			wg.Go(func() { assert.True(t, h.AskKeep(target.Target{})) })
			wg.Go(func() { h.Emit(api.Event{}) })
		}
		wg.Wait()
		h.Flush()
		assert.EqualValues(t, 1+3+3, calls.Load(), "those who wait for the same answer share one call of Allow")
	})
}

func TestASlowAllowHoldsUpNoEmitter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []api.Event
		h, ctx := newHooks(t, hook.Funcs{
			Allow: func(context.Context, api.Action) bool { time.Sleep(time.Minute); return true },
			OnEvent: func(e api.Event) {
				if got = append(got, e); e.ID == "first" {
					runtime.Goexit() // as a failed require does in a caller's test
				}
			},
		})
		start, blockedBy := time.Now(), []string{"nic"}
		go h.AskAllow(ctx, action, unknown)
		synctest.Wait()
		h.Emit(api.Event{ID: "first", BlockedBy: blockedBy})
		h.Emit(api.Event{ID: "second"})
		blockedBy[0] = "changed"
		assert.False(t, h.IsApproved(action, unknown))
		assert.Zero(t, time.Since(start))
		h.Flush()
		assert.Equal(t, []api.Event{{Time: start, ID: "first", BlockedBy: []string{"nic"}}, {Time: start, ID: "second"}}, got)
	})
}

func TestAPanicGivesTheSafeAnswerAndEndsTheRun(t *testing.T) {
	cause := errclass.WithClass(errors.New("boom"), errclass.Transient)
	funcs := hook.Funcs{
		Allow:    func(context.Context, api.Action) bool { panic(cause) },
		Keep:     func(target.Target) bool { panic(cause) },
		OnEvent:  func(api.Event) { panic(cause) },
		Classify: func(error) errclass.Class { panic(cause) },
		Around:   func(context.Context, target.Target, func(context.Context) error) error { panic(cause) },
	}
	for name, call := range map[string]func(*hook.Hooks){
		"Allow":    func(h *hook.Hooks) { assert.False(t, h.AskAllow(t.Context(), action, unknown)) },
		"Keep":     func(h *hook.Hooks) { assert.True(t, h.AskKeep(target.Target{})) },
		"OnEvent":  func(h *hook.Hooks) { h.Emit(api.Event{}) },
		"Classify": func(h *hook.Hooks) { assert.Empty(t, h.Classify(cause)) },
	} {
		h, ctx := newHooks(t, funcs)
		call(h)
		call(h) // this would block if the panic had kept the lock
		h.Flush()
		assert.ErrorContains(t, context.Cause(ctx), "panic in "+name)
	}

	h, ctx := newHooks(t, funcs)
	err := h.Around(ctx, target.Target{}, nil)
	assert.ErrorIs(t, err, cause)
	assert.Equal(t, errclass.Unknown, errclass.Classify(err).Class, "a panic must not be retried")
	assert.NoError(t, ctx.Err(), "a panic in Around fails only its own resource")
}
