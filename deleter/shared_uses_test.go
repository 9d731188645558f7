package deleter_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/exhaustive"
	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/internal/sharedlist"
)

// lengthened returns a copy of a list that means the same, and is long enough to be shared. What it adds is in no graph.
func lengthened(uses []string) []string {
	return slices.Concat(uses, numbered(strings.Join(append([]string{"outside"}, uses...), " "), sharedlist.Long))
}

// sharedCase is a small estate, in which some resources declare the same Uses.
type sharedCase struct {
	bodies        []obj
	ids           []string
	uses          map[string][]string
	kept, failing []string
	stored        bool // it is applied from a stored plan
}

func drawSharedCase(t *rapid.T) sharedCase {
	c := sharedCase{bodies: append(bareNetwork(), body(storage, nil)), uses: make(map[string][]string), stored: rapid.Bool().Draw(t, "stored")}
	vms, nics, disks := numbered(vm, 2), numbered(nic, 2), numbered(disk, 2)
	for i := range vms {
		option := rapid.SampledFrom([]string{"Detach", "Delete"}).Draw(t, "delete option")
		c.bodies = append(c.bodies, nicBody(nics[i], subnet, nil), body(disks[i], nil), vmBody(vms[i], nics[i], disks[i], option))
	}
	c.bodies = append(c.bodies, part(roleOn(storage), obj{"scope": storage, "principalId": "11111111-1111-4111-8111-111111111111"}))

	// A list names only what comes later here, or nearly so. Any other order than this one makes ARM refuse.
	c.ids = slices.Concat(vms, nics, disks, []string{roleOn(storage), storage, subnet, subnetB, vnet, nsg})
	for range rapid.IntRange(0, 2).Draw(t, "swaps") {
		i, j := rapid.IntRange(0, len(c.ids)-1).Draw(t, "i"), rapid.IntRange(0, len(c.ids)-1).Draw(t, "j")
		c.ids[i], c.ids[j] = c.ids[j], c.ids[i]
	}
	if rapid.Bool().Draw(t, "with the group") {
		c.ids = append(c.ids, group)
	}
	some := func(ids []string, least, most int, label string) []string {
		return rapid.SliceOfNDistinct(rapid.SampledFrom(ids), least, most, rapid.ID).Draw(t, label)
	}
	for range 3 {
		border := rapid.IntRange(2, len(c.ids)-2).Draw(t, "border")
		list := some(c.ids[border:], 1, 5, "used")
		if rapid.IntRange(0, 15).Draw(t, "cycle") == 15 {
			list = append(list, c.ids[0])
		}
		for _, user := range some(c.ids[:border], 2, 4, "users") {
			c.uses[user] = list
		}
	}
	c.kept, c.failing = some(c.ids, 0, 1, "kept"), some(c.ids, 0, 2, "failing")
	return c
}

// observe plans and runs the case, and returns all that a caller would see of the order and the outcomes.
func (c sharedCase) observe(t *testing.T, listOf func([]string) []string) (seen []string) {
	inAzure(t, c.bodies, func(t *testing.T, az *azure) {
		for _, id := range c.failing {
			az.Inject(fakearm.Fault{Method: http.MethodDelete, ID: id, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
		}
		if len(c.kept) > 0 {
			az.Keep = named(c.kept...)
		}
		graph := az.added(c.ids...)
		for id, uses := range c.uses {
			require.NoError(t, graph.Add(deleter.Resource{ID: id, Uses: listOf(uses)}))
		}
		plan, err := az.Plan(t.Context(), graph)
		if err != nil {
			require.ErrorIs(t, err, deleter.ErrCycle)
			seen = []string{err.Error()}
			return
		}
		var stored deleter.Plan
		require.NoError(t, json.Unmarshal(encode(t, plan), &stored))
		require.Equal(t, plan.Steps, stored.Steps)
		for _, step := range plan.Steps {
			var after []string
			for _, e := range step.After {
				after = append(after, fmt.Sprint(e.ID, e.OrderOnly))
			}
			slices.Sort(after)
			seen = append(seen, fmt.Sprintln("step", step.ID, step.Expect, step.KeptFor, step.Why, step.LeftTo, step.With, step.Blockers, after))
		}

		var report *deleter.Report
		if c.stored {
			report, _ = az.Apply(t.Context(), az.client, &stored)
		} else {
			report, _ = az.DeleteInOrder(t.Context(), graph)
		}
		require.Len(t, report.Results, len(c.ids))
		for _, r := range report.Results {
			seen = append(seen, fmt.Sprintln("result", r.ID, r.Outcome, r.KeptFor, slices.Sorted(slices.Values(r.BlockedBy)), az.Exists(r.ID)))
		}
	})
	return seen
}

func TestSharedUsesBehaveAsPairs(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		c := drawSharedCase(rt)
		require.Equal(rt, c.observe(t, slices.Clone), c.observe(t, lengthened))
	})
}

// allToAll returns n users that each use the same n things. Each has a slice of its own.
func allToAll(n int) (resources []deleter.Resource) {
	for _, id := range numbered("used", n) {
		resources = append(resources, deleter.Resource{ID: id, Delete: noop})
	}
	for _, id := range numbered("user", n) {
		resources = append(resources, deleter.Resource{ID: id, Uses: numbered("used", n), Delete: noop})
	}
	return resources
}

func TestAPlanGrowsLinearlyWithEqualUses(t *testing.T) {
	sizes := func(n int) (stored, drawn, held int) {
		plan, err := new(deleter.Deleter).Plan(t.Context(), graphOf(t, nil, allToAll(n)...))
		require.NoError(t, err)
		data := encode(t, plan)
		var read deleter.Plan
		require.NoError(t, json.Unmarshal(data, &read))
		require.Equal(t, plan, &read)
		require.Len(t, read.Steps[2*n-1].After, n)

		lists := make(map[any]int)
		for _, step := range slices.Concat(plan.Steps, read.Steps) {
			if len(step.After) > 0 {
				lists[&step.After[0]] = len(step.After)
			} else {
				lists[&step.Uses[0]] = len(step.Uses)
			}
		}
		for _, length := range lists {
			held += length
		}
		return len(data), len(plan.Mermaid()), held
	}
	stored, drawn, held := sizes(100)
	stored3, drawn3, held3 := sizes(300)
	assert.Less(t, stored3, 4*stored)
	assert.Less(t, drawn3, 4*drawn)
	assert.Equal(t, 3*held, held3)
}

func TestAPlanWhoseLongListsAllDifferIsBounded(t *testing.T) {
	exhaustive.Only(t)
	resources := allToAll(1500)
	for i := range 1500 {
		resources = append(resources, deleter.Resource{ID: fmt.Sprint("own user", i), Uses: []string{resources[i].ID}, Delete: noop})
	}
	graph := graphOf(t, nil, resources...)
	_, err := new(deleter.Deleter).Plan(t.Context(), graph)
	require.ErrorContains(t, err, "limit of 2000000 edges")
	_, err = deleter.DeleteInOrder(t.Context(), graph)
	require.NoError(t, err, "a run has no steps to write out")
}

func TestMermaidDrawsASharedListInOneLine(t *testing.T) {
	resources := []deleter.Resource{{ID: "a", Delete: noop}, {ID: "b", Delete: noop}}
	for _, id := range numbered("user", sharedlist.Long) {
		resources = append(resources, deleter.Resource{ID: id, Uses: []string{"a", "b"}, Delete: noop})
	}
	plan, err := new(deleter.Deleter).Plan(t.Context(), graphOf(t, nil, resources...))
	require.NoError(t, err)
	assert.Contains(t, plan.Mermaid(), "\n  "+strings.Join(numbered("n", 16), " & ")+" --> n16 & n17\n")
	assert.Equal(t, 1, strings.Count(plan.Mermaid(), "-->"))
}

func TestAGraphKeepsItsOwnCopyOfASharedList(t *testing.T) {
	uses := numbered("used", sharedlist.Long)
	graph := graphOf(t, nil, deleter.Resource{ID: "a", Uses: uses, Delete: noop}, deleter.Resource{ID: "b", Uses: uses, Delete: noop})
	uses[0] = "changed"
	require.NoError(t, graph.Add(deleter.Resource{ID: "c", Uses: uses, Delete: noop}))
	require.NoError(t, graph.Add(deleter.Resource{ID: "a", Uses: []string{"for a"}}, deleter.Resource{ID: "b", Uses: uses}))
	want := map[string][]string{"a": append(numbered("used", sharedlist.Long), "for a"), "b": append(numbered("used", sharedlist.Long), "changed"), "c": uses}
	for range 2 {
		for r := range graph.Resources() {
			assert.Equal(t, want[r.ID], r.Uses)
			clear(r.Uses)
		}
	}

	uses[0] = subnet + "/"
	err := graph.Add(deleter.Resource{ID: nic, Uses: uses}, deleter.Resource{ID: disk, Uses: uses})
	assert.ErrorContains(t, err, fmt.Sprintf("in the Uses of %q", nic))
	assert.ErrorContains(t, err, fmt.Sprintf("in the Uses of %q", disk))
}

func TestWhatIsKeptInMidRunKeepsItsSharedUses(t *testing.T) {
	// The identity is declared to be used by a disk that is tagged only once the run has begun.
	keeping(t, []obj{body(disk, nil), body(identity, nil)}, func(t *testing.T, az *azure) {
		graph := graphOf(t, az.client, deleter.Resource{ID: disk, Uses: lengthened([]string{identity})}, deleter.Resource{ID: identity},
			deleter.Resource{ID: "first", Uses: []string{disk}, Delete: func(context.Context) error {
				az.load(body(disk, nil, keepTag))
				time.Sleep(time.Minute)
				return nil
			}})
		results := az.run(graph, all(deleter.Kept, disk, identity))
		assert.Equal(t, disk, results[identity].KeptFor)
	})
}

func TestAPlanWithABrokenListIsRefused(t *testing.T) {
	for step, want := range map[string]string{
		`"afterList": 1`:               `"afterLists" has no list 1`,
		`"usesList": -1`:               `"usesLists" has no list -1`,
		`"usesList": 0, "uses": ["b"]`: `both "uses" and "usesList"`,
	} {
		stored := `{"version": 3, "afterLists": [[]], "usesLists": [["c"]], "steps": [{"id": "a", ` + step + `}]}`
		assert.ErrorContains(t, json.Unmarshal([]byte(stored), new(deleter.Plan)), want)
	}
}

func TestAnOlderPlanIsWrittenWithoutLists(t *testing.T) {
	uses := string(encode(t, numbered("used", sharedlist.Long)))
	stored := `{"version": 2, "steps": [{"id": "a", "expect": "deleted", "uses": ` + uses + `}, {"id": "b", "expect": "deleted", "uses": ` + uses + `}]}`
	var plan deleter.Plan
	require.NoError(t, json.Unmarshal([]byte(stored), &plan))
	assert.JSONEq(t, stored, string(encode(t, plan)))
}

func TestDeclaredUsesDoNotHideThatAResourceWasNotRead(t *testing.T) {
	for name, uses := range map[string][]string{"short": {disk}, "long": lengthened(nil)} {
		t.Run(name, func(t *testing.T) {
			inAzure(t, []obj{body(vm, nil), body(disk, nil)}, func(t *testing.T, az *azure) {
				az.Inject(unreadable(vm))
				results := az.run(graphOf(t, az.client, deleter.Resource{ID: vm, Uses: uses}, deleter.Resource{ID: disk}), nil)
				assert.Contains(t, strings.Join(results[vm].Unread, "\n"), "what its delete takes along")
			})
		})
	}
}

// This one counts the allocations of the whole process, so no other test may run beside it.
func TestAddingUsesInBatchesTakesLinearMemory(t *testing.T) {
	allocated := func(batches int) uint64 {
		var before, after runtime.MemStats
		graph := deleter.NewGraph(nil)
		runtime.ReadMemStats(&before)
		for i := range batches {
			require.NoError(t, graph.Add(deleter.Resource{ID: "a", Uses: numbered(fmt.Sprint("batch ", i, " "), sharedlist.Long), Delete: noop}))
		}
		runtime.ReadMemStats(&after)
		for r := range graph.Resources() {
			assert.Len(t, r.Uses, batches*sharedlist.Long)
		}
		return after.TotalAlloc - before.TotalAlloc
	}
	assert.Less(t, allocated(800), 8*allocated(200))
}

func TestAPlanWhoseListsExpandTooFarIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		version, steps int
		expect         deleter.Outcome
		list           []string
		want           string
	}{
		"in a version without lists":  {2, 2, deleter.Deleted, lengthened(nil), "cannot have"},
		"like the first release's":    {3, 2, "", lengthened(nil), "cannot have"},
		"a long list for many steps":  {3, 5_001, deleter.Deleted, slices.Repeat([]string{"x"}, 200_000), "limit of 1000000000"},
		"a short list of a huge name": {3, 3_000, deleter.Deleted, []string{strings.Repeat("x", 100_000)}, "limit of 256 MiB"},
	} {
		var steps []obj
		for _, id := range numbered("step", c.steps) {
			steps = append(steps, obj{"id": id, "expect": c.expect, "usesList": 0})
		}
		stored := encode(t, obj{"version": c.version, "steps": steps, "usesLists": [][]string{c.list}})
		assert.ErrorContains(t, json.Unmarshal(stored, new(deleter.Plan)), c.want, name)
	}
}

func TestAPlanThatCouldNotBeReadIsNotWritten(t *testing.T) {
	step := deleter.Step{ID: "a", Expect: deleter.Deleted, Uses: slices.Repeat([]string{"x"}, 200_000)}
	_, err := json.Marshal(deleter.Plan{Steps: slices.Repeat([]deleter.Step{step}, 5_001)})
	assert.ErrorContains(t, err, "limit of 1000000000")
}

func TestStepsDoNotShareAListThatAnEditHasMadeShort(t *testing.T) {
	stored := `{"version": 3, "usesLists": [["c"]], "steps": [{"id": "a", "expect": "deleted", "usesList": 0}, {"id": "b", "usesList": 0}]}`
	var plan deleter.Plan
	require.NoError(t, json.Unmarshal([]byte(stored), &plan))
	plan.Steps[0].Uses[0] = "changed"
	assert.Equal(t, []string{"c"}, plan.Steps[1].Uses)
}

func TestShorteningOneStepsListDoesNotReleaseWhatAnotherUses(t *testing.T) {
	for name, c := range map[string]struct {
		withoutFirst func([]string) []string
		isRefused    bool
	}{
		"by slices.Delete": {func(uses []string) []string { return slices.Delete(uses, 0, 1) }, true},
		"by append":        {func(uses []string) []string { return append(uses[:0], uses[1:]...) }, true},
		"in a copy":        {func(uses []string) []string { return slices.Clone(uses[1:]) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			inAzure(t, []obj{body(disk, nil), body(address, nil), body(identity, nil)}, func(t *testing.T, az *azure) {
				uses := lengthened([]string{identity})
				plan, err := az.Plan(t.Context(), graphOf(t, az.client,
					deleter.Resource{ID: disk, Uses: uses}, deleter.Resource{ID: address, Uses: uses}, deleter.Resource{ID: identity}))
				require.NoError(t, err)
				for i := range plan.Steps {
					if step := &plan.Steps[i]; step.ID == disk {
						step.Uses = c.withoutFirst(step.Uses)
					}
				}
				az.Keep = named(address)
				_, writeErr := json.Marshal(plan)
				_, applyErr := az.Apply(t.Context(), az.client, plan)
				for _, err := range []error{writeErr, applyErr} {
					assert.Equal(t, c.isRefused, strings.Contains(fmt.Sprint(err), "copy a list before you change it"), err)
				}
				assert.True(t, az.Exists(identity))
			})
		})
	}
}
