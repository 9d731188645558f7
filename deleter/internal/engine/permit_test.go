package engine

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/armfixture"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/hook"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/planner"
	"github.com/disarm/disarm/deleter/internal/retry"
	"github.com/disarm/disarm/deleter/internal/target"
)

// Around holds the request back after the gate has passed it, as a long wait for the budget would.
func TestStaleCheckIsMadeAgainBeforeTheRequestLeaves(t *testing.T) {
	const first, second = `"properties": {"resourceGuid": "11111111-1111-1111-1111-111111111111"}`, `"properties": {"resourceGuid": "22222222-2222-2222-2222-222222222222"}`
	for name, c := range map[string]struct {
		delay     time.Duration
		meanwhile string
		want      outcome.Outcome
		reads     int // between the delay and the DELETE
	}{
		"a fresh check is not repeated": {29 * time.Second, first, outcome.Deleted, 0},
		"a stale one passes again":      {31 * time.Second, first, outcome.Deleted, 1},
		"a stale one sees a new tag":    {31 * time.Second, first + `, "tags": {"keep": "yes"}`, outcome.Kept, 1},
		"a stale one sees a namesake":   {31 * time.Second, second, outcome.Absent, 1},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			arm.Put(nic, first)
			var before int
			hooks := hook.New(hook.Funcs{
				Keep: func(r target.Target) bool { return r.Tags["keep"] != "" },
				Around: func(ctx context.Context, _ target.Target, del func(context.Context) error) error {
					time.Sleep(c.delay)
					arm.Put(nic, c.meanwhile)
					before = len(arm.RequestsFor(nic))
					return del(ctx)
				},
			}, time.Hour, func(error) {})
			teardown, err := planner.Read(t.Context(), planner.Source{Store: arm.NewStore(), Timeout: time.Hour}, gate.Config{Graph: target.NewSet(graph(given(nic))), Hooks: hooks})
			require.NoError(t, err)
			results := New(teardown, Config{Retry: retry.Config{Patience: time.Minute}, Timeout: time.Hour, Client: arm.Client}).Execute(t.Context())

			assert.Equal(t, c.want, results[0].Outcome, results[0].Err)
			assert.Equal(t, c.want != outcome.Deleted, arm.Exists(nic))
			reads := 0
			for _, r := range arm.RequestsFor(nic)[before:] {
				if !r.Read {
					break
				}
				reads++
			}
			assert.Equal(t, c.reads, reads)
		})
	}
}
