package deleter_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/fakearm"
)

// Callers' own deletes refuse for any reason and blame anything, and their edges are wrong. The run
// must still end, with a true report.
func TestUnrulyCallers(t *testing.T) {
	t.Parallel()
	known := []string{group, vm, disk, nic, address, vnet, subnet, subnetB, nsg, balancer, pool}
	ids := slices.Concat(known, []string{nic + "/ipConfigurations/config", lockOn(vnet), "blob", "other"})
	classes := []errclass.Class{
		errclass.InUse, errclass.InUse, errclass.InUse, errclass.Busy, errclass.Locked,
		errclass.DependencyFailed, errclass.NotFound, errclass.Denied, errclass.Failed,
	}
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			d := draw{t}
			arm, err := fakearm.New(&fakearm.Options{Latency: 100 * time.Millisecond})
			require.NoError(t, err)
			estate := pooledMachine()
			if d.oneIn(5, "lock") {
				estate = append(estate, lockBody(vnet, "CanNotDelete"))
			}
			require.NoError(t, arm.Load(encode(t, estate)))
			var client *deleter.Client
			if !d.oneIn(4, "no client") {
				client, err = deleter.NewClient(arm.Credential(), &deleter.ClientOptions{ClientOptions: *arm.ClientOptions()})
				require.NoError(t, err)
			}

			graph := deleter.NewGraph(client)
			if client != nil && d.oneIn(3, "discover") {
				require.NoError(t, graph.Discover(t.Context(), pick(d, "discovered", known...)))
			}
			for _, id := range ids {
				if d.oneIn(3, "omit") {
					continue
				}
				r := deleter.Resource{ID: id}
				if d.oneIn(6, "edge") {
					r.Uses = []string{pick(d, "used", ids...)}
				}
				if client == nil || id[0] != '/' || d.oneIn(3, "own delete") {
					refusal := classified{Class: pick(d, "class", classes...), Message: "nested", Blockers: []string{pick(d, "blamed", ids...), pick(d, "blamed", ids...)}}
					refusals, calls := pick(d, "refusals", 0, 0, 1, 3, 1000), 0
					r.Delete = func(context.Context) error {
						if calls++; calls > 500 {
							panic("a busy loop")
						} else if calls <= refusals {
							return refusal
						}
						arm.Remove(id)
						return nil
					}
				}
				require.NoError(t, graph.Add(r))
			}

			az := azure{Deleter: deleter.Deleter{Concurrency: pick(d, "concurrency", 1, 2, 3)}}
			az.allow(allKinds[:rapid.IntRange(0, len(allKinds)).Draw(t, "kinds")]...)
			if d.oneIn(4, "keep") {
				az.Keep = named(pick(d, "kept", ids...))
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if d.oneIn(4, "cancel") {
				defer time.AfterFunc(time.Duration(rapid.IntRange(0, 100).Draw(t, "after"))*time.Second, cancel).Stop()
			}

			report, err := az.DeleteInOrder(ctx, graph)
			fine := true
			for _, r := range report.Results {
				gone := r.Outcome == deleter.Deleted || r.Outcome == deleter.Absent
				require.NotEmpty(t, r.Outcome, r.ID)
				require.False(t, gone && strings.HasPrefix(r.ID, "/") && arm.Exists(r.ID), "%s is %s, and exists", r.ID, r.Outcome)
				if r.Err != nil {
					fine = false
					require.NotContains(t, r.Err.Error(), "a busy loop")
				}
			}
			if len(report.Results) > 0 {
				require.Equal(t, fine, err == nil, "%v", err)
			}
		})
	})
}
