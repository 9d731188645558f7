package planner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/disarm/disarm/deleter/internal/api"
	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/deleter/internal/target"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/sharedlist"
)

// This file converts between a resource of the graph and the part of a step that records it.

var originNames = []string{target.FoundChild: api.OriginChild, target.InGroup: api.OriginGroup, target.Added: api.OriginAdded, target.Given: ""}

func stepFor(graph *target.Set, t *target.Target, identity target.Identity) api.Step {
	return api.Step{
		ID: t.Name, Uses: graph.DistinctUses(t), APIVersion: t.APIVersion, OwnFunc: t.Delete != nil || t.Exists != nil,
		Origin: originNames[t.Origin], Instance: identity.String(),
	}
}

// TargetsOf returns the graph that a plan's steps record, with the plan's order. It refuses steps that it
// cannot understand whole.
func TargetsOf(steps []api.Step) (*target.Set, error) {
	targets, seen := make([]target.Target, len(steps)), make(map[string]bool)
	var after sharedlist.Memo[api.Edge, []string]
	for i, step := range steps {
		t, err := targetOf(step)
		t.After = after.Get(step.After, mustGoFirst)
		if err == nil && seen[t.Key()] {
			err = errors.New("it has two steps")
		}
		if err != nil {
			return nil, fmt.Errorf("the plan's step for %q: %w", step.ID, err)
		}
		targets[i], seen[t.Key()] = t, true
	}
	for _, step := range steps {
		if step.LeftTo != "" && step.Origin == api.OriginChild && !seen[armid.Key(step.LeftTo)] {
			return nil, fmt.Errorf("the plan leaves %q to %q, which has no step", step.ID, step.LeftTo)
		}
	}
	return target.NewSet(targets), nil
}

// mustGoFirst returns the resources of the edges that are more than an order.
func mustGoFirst(after []api.Edge) (ids []string) {
	for _, e := range after {
		if !e.OrderOnly {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

var expectable = []outcome.Outcome{outcome.Deleted, outcome.Absent, outcome.Kept, outcome.Blocked, outcome.Failed, outcome.Skipped}

func targetOf(step api.Step) (t target.Target, err error) {
	origin := slices.Index(originNames, step.Origin)
	if origin < 0 || !slices.Contains(expectable, step.Expect) {
		return t, fmt.Errorf("its origin %q or its expected outcome %q is unknown", step.Origin, step.Expect)
	}
	t = target.Target{Name: step.ID, Origin: target.Origin(origin), Uses: step.Uses, APIVersion: step.APIVersion}
	if listed, _ := armid.ParseListed(step.ID); t.Origin <= target.InGroup && !listed.IsZero() && !listed.Addressable() {
		t.ID = listed // Discover has found it, and the gate stops its delete
	} else if t.ID, err = target.ParseID(step.ID); err != nil {
		return t, err
	}
	for id, text := range step.OtherInstances {
		if t.ID.IsChild() && armid.Key(id) == t.ID.Root().Key() {
			root, err := target.ParseIdentity(text)
			if err != nil {
				return t, err
			}
			t.SetRootIdentity(root)
		}
	}
	own, err := target.ParseIdentity(step.Instance)
	t.SetIdentity(own)
	return t, err
}
