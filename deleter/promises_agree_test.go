package deleter_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/disarm/disarm/deleter"
)

// These tests run one drawn case in several ways, each on a fake of its own, with no faults.

// rehearsal is one way to run a case, and what came of it.
type rehearsal struct {
	*trial
	plan *deleter.Plan
	got  outcomes
}

// fresh returns a copy of a trial that has not run yet, on a new fake.
func (tr *trial) fresh(t *rapid.T) *trial {
	again := *tr
	again.load(t, 1)
	return &again
}

// rehearse plans the trial, and then applies that plan or calls DeleteInOrder.
func (tr *trial) rehearse(d *deleter.Deleter, applies bool) rehearsal {
	ctx, client := context.Background(), tr.newClient(tr.Do)
	graph := tr.newGraph(ctx, client)
	made, err := d.Plan(ctx, graph)
	require.NoError(tr.t, err)
	plan := new(deleter.Plan)
	require.NoError(tr.t, json.Unmarshal(encode(tr.t, made), plan))

	var report *deleter.Report
	if applies {
		report, err = d.Apply(ctx, tr.newClient(tr.Do), plan)
	} else {
		report, err = d.DeleteInOrder(ctx, graph)
	}
	tr.checkReport(report, err, "")
	return rehearsal{trial: tr, plan: plan, got: outcomesOf(report)}
}

func (r rehearsal) String() string {
	return fmt.Sprintf("\n%s\nnamed %v, declared %v, discover %v\n%s", r.plan, r.named, r.declared, r.discover, r.story(nil))
}

// requireSame fails with the outcomes that differ, and tells the story of each rehearsal once.
func requireSame(t *rapid.T, claim string, want, got outcomes, story *string, rehearsals ...rehearsal) {
	var differences []string
	for id := range want {
		if want[id] != got[id] {
			differences = append(differences, fmt.Sprintf("%s: %q, not %q", id, got[id], want[id]))
		}
	}
	slices.Sort(differences)
	// Goroutines run in no fixed order, so a failure need not come again. The first is told in full.
	if len(differences) > 0 && *story == "" {
		*story = fmt.Sprint(claim, differences, rehearsals)
	}
	require.Empty(t, strings.Join(differences, "; "), claim)
	require.Len(t, got, len(want), claim)
}

// TestPlanAndRunAgree checks that Expect and Outcomes come true, for DeleteInOrder and for Apply, and
// that a Keep that matches nothing changes no outcome. Outcomes is not checked where a NIC has failed,
// since a plan shows no repair.
func TestPlanAndRunAgree(t *testing.T) {
	var story string
	defer func() { t.Log(story) }()
	rapid.Check(t, func(t *rapid.T) {
		d := draw{t}
		drawn, applies := d.trial(), d.oneIn(2, "Apply")
		rapid.SyncTest(t, func(t *rapid.T) {
			tr := drawn.fresh(t)
			first := tr.rehearse(tr.newDeleter(), applies)

			requireSame(t, "Outcomes with no approvals is Expect", forecastOf(first.plan), first.plan.Outcomes(nil), &story, first)
			if len(tr.granted) == 0 {
				requireSame(t, "Expect comes true", forecastOf(first.plan), first.got, &story, first)
			}
			if !tr.metAFailedNIC() {
				requireSame(t, "Outcomes comes true", first.plan.Outcomes(tr.approves), first.got, &story, first)
			}
			if drawn.kept != nil {
				return
			}

			tr = drawn.fresh(t)
			idle := tr.newDeleter()
			idle.Keep = keepNothing
			second := tr.rehearse(idle, applies)
			requireSame(t, "a Keep that matches nothing changes no Expect", forecastOf(first.plan), forecastOf(second.plan), &story, first, second)
			requireSame(t, "a Keep that matches nothing changes no outcome", first.got, second.got, &story, first, second)
		})
	})
}

// TestAddAndDiscoverAgree names every resource to both, since Discover would otherwise find more than Add
// has, and since a child that was only found stays with a parent that is blocked.
func TestAddAndDiscoverAgree(t *testing.T) {
	var story string
	defer func() { t.Log(story) }()
	rapid.Check(t, func(t *rapid.T) {
		d := draw{t}
		drawn, applies := d.trial(), d.oneIn(2, "Apply")
		rapid.SyncTest(t, func(t *rapid.T) {
			tr := drawn.fresh(t)
			tr.discover, tr.declared = true, nil
			tr.named = idsIn(tr.newGraph(context.Background(), tr.newClient(tr.Do)))
			if len(tr.named) < 2 {
				return // A graph of one added resource is an order to delete it, and has rules of its own.
			}
			discovered := tr.rehearse(tr.newDeleter(), applies)

			tr = drawn.fresh(t)
			tr.discover, tr.declared, tr.named = false, nil, discovered.named
			added := tr.rehearse(tr.newDeleter(), applies)

			requireSame(t, "Add plans what Discover plans", forecastOf(discovered.plan), forecastOf(added.plan), &story, discovered, added)
			requireSame(t, "Add gives the outcomes of Discover", discovered.got, added.got, &story, discovered, added)
		})
	})
}
