package gate_test

import (
	"context"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/armfixture"
	"github.com/disarm/disarm/deleter/internal/blocker"
	"github.com/disarm/disarm/deleter/internal/gate"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/situation"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/deleter/internal/timing"
	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/internal/refs"
)

func TestAFilterWithNothingToProtectMakesNoReads(t *testing.T) {
	for name, c := range map[string]struct {
		scene
		want []string
	}{
		"an edit":              {scene{write: write(gate.Edit, disk)}, nil},
		"a purge":              {scene{write: write(gate.Purge, disk)}, []string{"disk"}},
		"an edit under a plan": {scene{plan: steps{{ID: disk}}, write: write(gate.Edit, disk)}, nil},
		"a delete":             {scene{write: deleteOf(disk)}, []string{"disk"}},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			c.estate = estate{body(disk)}
			check := c.newCheck(t, arm)
			time.Sleep(timing.Fresh)
			earlier := len(arm.Requests())
			assert.True(t, check.Judge(t.Context()).Passes())
			var read []string
			for _, r := range arm.Requests()[earlier:] {
				read = append(read, path.Base(r.Path))
			}
			assert.Equal(t, c.want, read)
		})
	}
}

// searchTime is how long a query of Resource Graph waits for others to join it.
const searchTime = 20 * time.Millisecond

func TestFreshUntil(t *testing.T) {
	aDisk := scene{estate: estate{body(disk)}, write: deleteOf(disk)}
	for name, c := range map[string]struct{ after, want time.Duration }{
		"a reused read keeps its age": {timing.Fresh / 3, timing.Fresh},
		"an older read is repeated":   {timing.Fresh * 2 / 3, timing.Fresh*2/3 + timing.Fresh},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			start, check := time.Now(), aDisk.newCheck(t, arm)
			time.Sleep(time.Until(start.Add(c.after)))
			assert.Zero(t, check.FreshUntil)
			check.Judge(t.Context())
			assert.Equal(t, c.want, check.FreshUntil.Sub(start))
		})
	}
	armfixture.Run(t, "a group's listing ages while its items are examined", func(t *testing.T, arm *armfixture.ARM) {
		lag := inject(fakearm.Fault{Kind: fakearm.LagLists, Lag: time.Hour})
		check := scene{estate: estate{body(disk)}, then: all(lag, remove(disk)), write: deleteOf(group)}.newCheck(t, arm)
		require.True(t, check.Judge(t.Context()).Passes())
		assert.Negative(t, time.Until(check.FreshUntil))
		require.True(t, check.Judge(t.Context()).Passes())
		assert.InDelta(t, timing.Fresh, time.Until(check.FreshUntil), float64(searchTime), "the second call must not examine the item again")
	})
	armfixture.Run(t, "a write that needs no read has no limit", func(t *testing.T, arm *armfixture.ARM) {
		check := scene{write: write(gate.Edit, disk)}.newCheck(t, arm)
		check.Judge(t.Context())
		assert.Greater(t, time.Until(check.FreshUntil), 24*time.Hour)
	})
	armfixture.Run(t, "an ended context passes nothing", func(t *testing.T, arm *armfixture.ARM) {
		check := aDisk.newCheck(t, arm)
		require.True(t, check.Judge(t.Context()).Passes())
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		assert.ErrorIs(t, check.Judge(ctx).Err, context.Canceled)
		assert.Zero(t, check.FreshUntil)
	})
	armfixture.Run(t, "the resource is read again after a slow read of what it owns", func(t *testing.T, arm *armfixture.ARM) {
		slow := inject(fakearm.Fault{ID: disk, Count: 1, Status: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {"20"}}})
		check := scene{estate: estate{body(disk), body(vm, ownsDisk)}, keep: true, then: slow, write: deleteOf(vm)}.newCheck(t, arm)
		start := time.Now()
		require.True(t, check.Judge(t.Context()).Passes())
		require.Greater(t, time.Since(start), timing.Fresh/2)
		assert.InDelta(t, timing.Fresh, time.Until(check.FreshUntil), float64(searchTime))
	})
}

func TestSurveyRefusesAStalePlan(t *testing.T) {
	known := deleteOf(disk)
	known.Target.SetIdentity(target.Identity{Body: refs.Instance{GUID: firstGUID}})
	machine := estate{body(disk), body(vm, ownsDisk)}
	for _, s := range []scene{
		{name: "unchanged", estate: estate{body(disk, firstDisk)}, plan: steps{{ID: disk}}, write: known},
		{name: "gone", plan: steps{{ID: disk}}, write: known},
		{name: "a namesake", estate: estate{body(disk)}, plan: steps{{ID: disk}}, write: known, says: "created again"},
		{name: "a namesake of what stays", estate: estate{body(disk)}, plan: steps{{ID: disk, KeptFor: disk}}, write: known},
		{name: "a namesake that the plan saw", estate: estate{body(disk)}, plan: steps{{ID: disk, Absent: true}}, write: known},
		{name: "absent, and there now", estate: estate{body(disk)}, plan: steps{{ID: disk, Absent: true}}, write: deleteOf(disk), says: "created again"},
		{name: "it takes more along", estate: machine, plan: steps{{ID: vm}}, write: deleteOf(vm), says: "would be removed"},
		{name: "it would take more along, and is kept", estate: machine, plan: steps{{ID: vm}}, planKept: []string{vm}, write: deleteOf(vm)},
	} {
		armfixture.Run(t, s.name, func(t *testing.T, arm *armfixture.ARM) {
			_, err := s.read(t, arm)
			if s.says == "" {
				assert.NoError(t, err)
				return
			}
			assert.ErrorIs(t, err, gate.ErrStalePlan)
			assert.ErrorContains(t, err, s.says)
		})
	}
}

func TestClear(t *testing.T) {
	armfixture.Run(t, "under a Keep", func(t *testing.T, arm *armfixture.ARM) {
		teardown, err := scene{estate: estate{body(disk, keepTag), body(vm, ownsDisk), body(vnet)}, keep: true, write: deleteOf(identity)}.read(t, arm)
		require.NoError(t, err)
		for change, want := range map[*blocker.Change]situation.Situation{
			{ID: id(vnet)}:              situation.None,
			{ID: id(widget)}:            situation.Lagging,
			{ID: id(disk), Edits: true}: situation.Immovable,
			{ID: id(vm)}:                situation.Immovable,
			{ID: id(vm), Edits: true}:   situation.None,
		} {
			got := situation.None
			if objection := teardown.Gate.Clear(t.Context(), *change).Objection; objection != nil {
				got = objection.Situation
			}
			assert.Equal(t, want, got, "%s, edits: %t", change.ID, change.Edits)
		}
	})
}

func TestBound(t *testing.T) {
	action := func(kind api.ActionKind, id, beneficiary string) api.Action {
		return api.Action{Kind: kind, ID: id, For: beneficiary}
	}
	shows := func(a api.Action) []api.Blocker { return []api.Blocker{{ID: a.ID, Actions: []api.Action{a}}} }
	plan := steps{
		{ID: subnet, Blockers: shows(action(api.ActionDetach, vm, subnet)), Purges: true, BeforeSteps: []string{"stop"}},
		{ID: disk, Blockers: shows(action(api.ActionDelete, widget, disk))},
		{ID: identity, Leftovers: []api.Leftover{{ID: "dangling", Kind: api.LeftoverDangling}, {ID: "managed", Kind: api.LeftoverManaged}}},
		{ID: "kept", KeptFor: vm, Blockers: shows(action(api.ActionUnlock, "a", "kept"))},
		{ID: "kept with its parent", Expect: outcome.Kept, Blockers: shows(action(api.ActionUnlock, "b", ""))},
		{ID: "absent", Absent: true, Blockers: shows(action(api.ActionUnlock, "c", ""))},
		{ID: "blocked", Blockers: append(shows(action(api.ActionUnlock, "d", "")), api.Blocker{ID: vm})},
	}
	strict, err := gate.NewBound(plan, nil, nil, gate.Leeway{})
	require.NoError(t, err)
	lenient, err := gate.NewBound(plan, nil, nil, gate.Leeway{AskUnplanned: true})
	require.NoError(t, err)
	var none *gate.Bound

	t.Run("MayAsk", func(t *testing.T) {
		for a, want := range map[api.Action]bool{
			action(api.ActionDelete, widget, disk):                  true,
			action(api.ActionDelete, strings.ToUpper(widget), vnet): true,
			action(api.ActionDelete, vm, subnet):                    false,
			action(api.ActionDetach, vm, subnet):                    true,
			action(api.ActionDetach, vm, vnet):                      true,
			action(api.ActionDetach, vm, disk):                      false,
			action(api.ActionTidy, "dangling", identity):            true,
			action(api.ActionTidy, "managed", identity):             false,
			action(api.ActionUnlock, "a", "kept"):                   false,
			action(api.ActionUnlock, "b", ""):                       false,
			action(api.ActionUnlock, "c", ""):                       false,
			action(api.ActionUnlock, "d", ""):                       false,
		} {
			assert.Equal(t, want, strict.MayAsk(a), a)
			assert.True(t, lenient.MayAsk(a), a)
			assert.True(t, none.MayAsk(a), a)
		}
	})
	t.Run("AllowsPurge", func(t *testing.T) {
		assert.True(t, strict.AllowsPurge(id(subnet)))
		assert.False(t, strict.AllowsPurge(id(disk)))
		assert.False(t, lenient.AllowsPurge(id(disk)))
		assert.True(t, none.AllowsPurge(id(disk)))
	})
	t.Run("AllowsStep", func(t *testing.T) {
		allows := func(b *gate.Bound, resource string, needsApproval bool) bool {
			g := &gate.Gate{Config: gate.Config{Bound: b}}
			step := &blocker.DueStep{Name: "stop"}
			if needsApproval {
				step.Approval = api.ActionModify
			}
			return g.AllowsStep(id(resource), step)
		}
		const plain, needsApproval = false, true
		assert.True(t, allows(strict, subnet, plain))
		assert.False(t, allows(strict, disk, plain))
		assert.False(t, allows(strict, disk, needsApproval))
		assert.False(t, allows(lenient, disk, plain), "nobody would be asked about this step")
		assert.True(t, allows(lenient, disk, needsApproval))
		assert.True(t, allows(strict, widget, plain), "a plan does not show the steps of a blocker")
		assert.True(t, allows(none, disk, plain))
	})
	t.Run("an instance of an unknown form is refused", func(t *testing.T) {
		_, err := gate.NewBound(steps{{ID: vm, OtherInstances: map[string]string{disk: "etag=1"}}}, nil, nil, gate.Leeway{})
		assert.ErrorContains(t, err, "etag=1")
	})
}
