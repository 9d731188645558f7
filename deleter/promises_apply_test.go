package deleter_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
)

// changes draws what may happen to an estate between a plan and its Apply.
func (d draw) changes(e *estate) (bodies []obj) {
	for range rapid.IntRange(0, 2).Draw(d.T, "changes") {
		in := pick(d, "changed group", group, otherGroup)
		at := func(id string) string { return in + id[len(group):] }
		options := [][]obj{
			{body(at(disk)+"-new", nil)},
			{nicBody(at(nic)+"-new", pick(d, "subnet", subnet, subnetB), nil)},
			{part(vnet+"/subnets/new", nil)},
			{part(lockOn(pick(d, "locked", vnet, nsg)), obj{"level": "CanNotDelete"})},
			{body(routes, obj{"resourceGuid": "second"})},
			{body(identity, nil, obj{"tags": obj{"only": "edited"}})},
		}
		if slices.Contains(e.ids, at(vm)+"0") {
			options = append(options, []obj{body(at(disk)+"-new", nil), vmBody(at(vm)+"0", at(nic)+"0", at(disk)+"-new", "Delete")})
		}
		bodies = append(bodies, pick(d, "change", options...)...)
	}
	return bodies
}

// TestAPlanIsAnUpperBound checks promise 8, that the report names all that went, and that with no
// change and no approval each Expect comes true.
func TestAPlanIsAnUpperBound(t *testing.T) {
	var story string
	defer func() { t.Log(story) }()
	var told sync.Once
	count := tally{}
	defer count.check(t, everyKindBut(deleter.ActionRepair)...)
	rapid.Check(t, func(t *rapid.T) {
		d := draw{t}
		tr := d.trial()
		changes := d.changes(tr.estate)
		skipStale := rapid.Bool().Draw(t, "skip stale")
		// A break changes nothing outside the graph, so the plan still bounds every change.
		unplanned := pick(d, "unplanned kinds", []deleter.ActionKind{}, []deleter.ActionKind{deleter.ActionBreak})
		rapid.SyncTest(t, func(t *rapid.T) {
			tr.load(t, 1)
			ctx, client := context.Background(), tr.newClient(tr.Do)
			defer count.add(tr)
			made, err := tr.newDeleter().Plan(ctx, tr.newGraph(ctx, client))
			require.NoError(t, err)
			var plan deleter.Plan
			require.NoError(t, json.Unmarshal(encode(t, made), &plan))
			defer func() {
				if t.Failed() {
					told.Do(func() { story = fmt.Sprintf("%s\nchanges %v\n", &plan, changes) + tr.story(nil) })
				}
			}()
			tr.checkEdgesCanBeDeclared(&plan)

			before := tr.IDs()
			if len(changes) > 0 {
				require.NoError(t, tr.Add(encode(t, changes)))
			}
			unchanged := len(tr.Changes())
			applier := deleter.Deleter{Allow: tr.allow, Purge: tr.purge, SkipStale: skipStale, AskUnplanned: true, UnplannedKinds: unplanned}
			report, err := applier.Apply(ctx, tr.newClient(tr.Do), &plan)
			if errors.Is(err, deleter.ErrStalePlan) && len(tr.Changes()) == unchanged && !skipStale {
				require.NotEmpty(t, changes, "%v", err)
				return
			}
			tr.checkReport(report, err, "")
			tr.checkRemains(report, tr.Requests())
			tr.checkShown(&plan, report, tr.Changes()[unchanged:])
			tr.checkStaleGroups(report, tr.Changes()[unchanged:])
			if len(changes) == 0 {
				tr.checkChanges()
				tr.checkKept(before)
				tr.checkWhatStays()
			}
			for i, step := range plan.Steps {
				if len(changes) == 0 && len(tr.granted) == 0 {
					require.Equal(t, step.Expect, report.Results[i].Outcome, step.ID)
				}
			}
			if len(changes) == 0 && tr.allowsAll() && !tr.metAFailedNIC() {
				require.NoError(t, err, "the plan showed every action, and all were allowed")
			}
		})
	})
}

// checkStaleGroups checks that nothing was written to a group that the report says was left alone.
func (tr *trial) checkStaleGroups(report *deleter.Report, changes []fakearm.Change) {
	for _, r := range report.Results {
		if !errors.Is(r.Err, deleter.ErrStalePlan) || !isGroup(r.BlockedBy[0]) || !under(r.BlockedBy[0], r.ID) {
			continue
		}
		for _, c := range changes {
			require.False(tr.t, under(r.BlockedBy[0], c.Cause), "%s was %s, although its group is stale", c.ID, c.Kind)
		}
	}
}

func (tr *trial) checkEdgesCanBeDeclared(plan *deleter.Plan) {
	graph := deleter.NewGraph(nil)
	for _, step := range plan.Steps {
		require.NoError(tr.t, graph.Add(deleter.Resource{ID: step.ID, Delete: noop}))
		for _, e := range step.After {
			require.NoError(tr.t, graph.Add(deleter.Resource{ID: e.ID, Uses: []string{step.ID}, Delete: noop}))
		}
	}
	_, err := deleter.DeleteInOrder(context.Background(), graph)
	require.NoError(tr.t, err)
}

func (tr *trial) checkShown(plan *deleter.Plan, report *deleter.Report, changes []fakearm.Change) {
	var going, changing, purging, reported []string
	for _, step := range plan.Steps {
		if step.Expect != deleter.Kept {
			going = append(append(going, step.ID), step.With...)
		}
		if step.Purges {
			purging = append(purging, step.ID)
		}
		going = append(going, leftoverIDs(step.Leftovers, deleter.LeftoverDangling)...)
		for _, b := range step.Blockers {
			for _, a := range slices.Concat(b.Actions, b.Instead) {
				if a.Kind == deleter.ActionBreak {
					continue
				}
				switch changing = append(changing, a.ID); a.Kind {
				case deleter.ActionDelete, deleter.ActionUnlock, deleter.ActionDiscard:
					going = append(append(going, a.ID), b.With...)
				case deleter.ActionPurge:
					purging = append(purging, a.ID)
				}
			}
		}
	}
	for _, r := range report.Results {
		for _, a := range r.Undone {
			reported = append(reported, a.ID)
		}
		if reported = append(reported, r.Removed...); r.Outcome == deleter.Deleted {
			reported = append(reported, r.ID)
		}
	}
	// An inner part, such as an IP configuration, is not listed by itself. A subnet is.
	covers := func(ids []string, id string) bool {
		return slices.ContainsFunc(ids, func(shown string) bool { return strings.EqualFold(shown, id) || !isGroup(shown) && under(shown, id) })
	}
	for _, c := range changes {
		derived := strings.Contains(c.ID, "/privateEndpointConnections/") || strings.Contains(c.ID, "/inboundNatRules/") || isServiceLink(c.ID)
		switch {
		case derived:
		case tr.isAlias(c.ID):
			// The end of a pairing changes the alias of each namespace, and the plan names the namespace.
			namespace := path.Dir(path.Dir(c.ID))
			require.True(tr.t, covers(going, namespace) || containsID(changing, namespace), "promise 8: %s was %s", c.ID, c.Kind)
		case c.Kind == fakearm.Purged:
			require.True(tr.t, containsID(purging, c.ID), "promise 8: %s was purged", c.ID)
		case c.Kind == fakearm.Deleted:
			require.True(tr.t, covers(going, c.ID), "promise 8: %s is gone", c.ID)
			require.False(tr.t, strings.HasSuffix(c.ID, "new"), "promise 8: %s is gone", c.ID)
			require.True(tr.t, covers(reported, c.ID), "promise 4: %s is gone, and not in the report", c.ID)
		case c.Kind == fakearm.Updated, c.Kind == fakearm.Upgraded:
			removesPart := slices.ContainsFunc(going, func(id string) bool { return under(c.Cause, id) })
			require.True(tr.t, removesPart || containsID(changing, c.Cause), "promise 8: %s was %s", c.ID, c.Kind)
		}
	}
}
