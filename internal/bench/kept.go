package bench

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"testing"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
)

// This file holds the cases in which Keep matches much.

const (
	identityType = "Microsoft.ManagedIdentity/userAssignedIdentities"
	snapshotType = "Microsoft.Compute/snapshots"
)

// keep adds a resource that Keep matches.
func (e *Estate) keep(id string, properties object) {
	e.loadBody(object{"id": id, "location": "westeurope", "tags": object{keepTag: "yes"}, "properties": properties})
	e.staying = append(e.staying, id)
}

// grant adds a role assignment for the principal of a resource.
func (e *Estate) grant(holder, scope string) {
	e.loadBody(object{"id": fakearm.RoleAssignmentID(holder, scope), "properties": object{"principalId": fakearm.PrincipalID(holder), "scope": scope}})
}

// crowd adds n resources that are no part of the teardown, in groups of 100. Every twentieth is kept, and is a storage
// account, a vault or an identity. Each kept identity has a role on a kept vault. In each group, someone else has a role
// on one resource of the given type.
func (e *Estate) crowd(n int, grantedType string) {
	others := []string{VMType, NetworkType, DiskType, AddressType, NSGType, StorageType, VaultType}
	var vault string
	for i := range n {
		group := fmt.Sprint(subscription, "/resourceGroups/crowd", i/100)
		idOf := func(typ string) string { return fmt.Sprint(group, "/providers/", typ, "/crowd", i) }
		switch {
		case i%100 == 0:
			e.load(group, object{})
			e.load(idOf(grantedType), object{})
			e.grant(group, idOf(grantedType))
		case i%60 == 19:
			e.keep(idOf(StorageType), object{})
		case i%60 == 39:
			vault = idOf(VaultType)
			e.keep(vault, object{})
		case i%60 == 59:
			e.keep(idOf(identityType), object{"principalId": fakearm.PrincipalID(idOf(identityType))})
			e.grant(idOf(identityType), vault)
		default:
			e.load(idOf(others[i%len(others)]), object{})
		}
	}
}

// KeptElsewhere is a small group of networks and machines that is discovered, planned with a Keep and deleted, first
// alone and then beside n other resources, of which a twentieth are kept. Its figures are what those add. All role
// assignments are on vaults and storage accounts.
func KeptElsewhere(n int) Case { return keptElsewhere(n, StorageType, "") }

// KeptElsewhereWithRoles is KeptElsewhere with role assignments on some of the other machines. Any kept resource may
// hold one of them, so the body of each must be read. The subscription's listing may show a resource's principal, but
// its silence proves nothing. That is why this case is over its limit on requests.
func KeptElsewhereWithRoles(n int) Case {
	return keptElsewhere(n, VMType, ", with roles on other machines")
}

func keptElsewhere(n int, grantedType, remark string) Case {
	name := fmt.Sprintf("4 machines beside %d other resources, of which %d accounts, vaults and identities are kept%s", n, n/20, remark)
	return Case{name, func(t *testing.T) []Figure {
		measure := func(others int) Run {
			e := new(Estate)
			e.machines("machines", 4)
			e.crowd(others, grantedType)
			return Measure(t, e, ours(Applying.Name, discoverGroups, planAndApply), Conditions{Seed: 1})
		}
		alone, beside := measure(0), measure(n)
		return []Figure{
			{(beside.Time - alone.Time).Seconds(), 15, "s more than alone"},
			{float64(len(beside.Requests) - len(alone.Requests)), 50, "requests more than alone"},
		}
	}}
}

func discoverGroups(ctx context.Context, _ *deleter.Client, g *deleter.Graph, e *Estate) error {
	return g.Discover(ctx, idsOf(e.ofType(GroupType))...)
}

// KeptApps is a group with n kept web apps whose settings cannot be read, and then three times as many. For each app it
// holds a plan, a vault that the settings could name, and a snapshot. Only the snapshots can go.
func KeptApps(n int) Case {
	return linear("%d and %d kept web apps whose settings cannot be read, in the graph", "MB allocated", n, func(t *testing.T, n int) float64 {
		return keptApps(t, n, false, map[deleter.Outcome]int{deleter.Kept: 2*n + 1, deleter.Blocked: n, deleter.Deleted: n})
	})
}

// KeptAppsElsewhere is KeptApps with the apps in a group that is no part of the teardown. The vaults can then go too.
func KeptAppsElsewhere(n int) Case {
	return linear("%d and %d kept web apps whose settings cannot be read, outside the graph", "MB allocated", n, func(t *testing.T, n int) float64 {
		return keptApps(t, n, true, map[deleter.Outcome]int{deleter.Blocked: n + 1, deleter.Deleted: 2 * n})
	})
}

// keptApps returns the megabytes that Discover, Plan and Apply allocate. The fake's share counts too, and its Resource
// Graph costs more than linearly, which shows from a few hundred apps on.
func keptApps(t *testing.T, n int, elsewhere bool, want map[deleter.Outcome]int) float64 {
	e := new(Estate)
	group := e.add(nil, GroupType, "teardown", object{})
	home := group
	if elsewhere {
		home = e.add(nil, GroupType, "apps", object{})
	}
	for i := range n {
		plan := e.add(group, PlanType, fmt.Sprint("plan", i), object{})
		e.keep(fmt.Sprint(home.ID, "/providers/", SiteType, "/app", i), object{"serverFarmId": plan.ID})
		e.add(group, VaultType, fmt.Sprint("vault", i), object{})
		e.add(group, snapshotType, fmt.Sprint("snapshot", i), object{})
	}
	return try(t, e, func(tr *trial) float64 {
		tr.arm.Inject(fakearm.Fault{Method: http.MethodPost, Path: "/config/", Status: http.StatusForbidden, Code: "AuthorizationFailed"})
		return allocatedMB(func() {
			check(tr.t, tr.graph.Discover(tr.t.Context(), group.ID))
			plan := tr.plan()
			report, err := tr.Apply(tr.t.Context(), tr.client, plan)
			got := make(map[deleter.Outcome]int)
			for _, r := range report.Results {
				got[r.Outcome]++
			}
			if !maps.Equal(got, want) {
				tr.t.Fatalf("the outcomes are %v, not %v: %v", got, want, err)
			}
		})
	})
}
