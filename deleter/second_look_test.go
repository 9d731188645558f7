package deleter_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
)

// These tests are about an Apply that sees less than its plan did.

var searchFindsNothing = fakearm.Fault{Path: "Microsoft.ResourceGraph", Status: 200, Body: `{"totalRecords":0,"count":0,"resultTruncated":"false","data":[]}`}

var worseSearches = map[string]fakearm.Fault{
	"is down":       searchDown(0),
	"is forbidden":  {Path: "Microsoft.ResourceGraph", Status: 403, Code: "AuthorizationFailed"},
	"is not there":  noResourceGraph,
	"finds nothing": searchFindsNothing,
}

// allowAllBut approves every action, also the waiver of a failed search, except those on one resource.
func (az *azure) allowAllBut(id string) {
	az.Allow = func(_ context.Context, a deleter.Action) bool { return a.ID != id }
}

func TestWhatThePlanHeldBackStaysIfTheSecondSearchSeesLess(t *testing.T) {
	app, slot := inProd(group+"/providers/Contoso.Apps/apps/a"), inProd(site)+"/slots/next"
	lockedSite := []obj{body(site, nil), lockBody(site, "CanNotDelete"), body(storage, nil)}
	withoutAddress := func(az *azure) *deleter.Plan {
		plan := az.storedPlan(az.added(vault, address))
		plan.Steps = slices.DeleteFunc(plan.Steps, func(s deleter.Step) bool { return s.ID == address })
		return plan
	}
	discovered := func(ids ...string) func(*azure) *deleter.Plan {
		return func(az *azure) *deleter.Plan { return az.storedPlan(az.discovered(ids...)) }
	}
	keeping := func(plan func(*azure) *deleter.Plan) func(*azure) *deleter.Plan {
		return func(az *azure) *deleter.Plan {
			az.Keep = named(prodServer)
			defer func() { az.Keep = nil }()
			return plan(az)
		}
	}
	for name, c := range map[string]struct {
		estate          []obj
		plan            func(*azure) *deleter.Plan
		refused, needed string
		alsoFails       string // the part of a path
	}{
		"a user in another group":    {vaultInUse(), discovered(group), prodServer, vault, ""},
		"a user that cannot be read": {vaultInUse(), discovered(group), prodServer, vault, prodServer},
		"a user that Keep matched":   {vaultInUse(), keeping(discovered(group)), "", vault, ""},
		"one added resource, under a Keep": {
			vaultInUse(), keeping(func(az *azure) *deleter.Plan { return az.storedPlan(az.added(vault)) }), "", vault, "",
		},
		"one added resource that is left of a larger plan": {vaultInUse(), withoutAddress, prodServer, vault, ""},
		"a user that is a child": {
			[]obj{body(vault, nil), body(inProd(site), nil), encryptedServer(slot)}, discovered(group), slot, vault, "",
		},
		"the user of a blocker": {
			[]obj{body(webPlan, nil), body(inProd(site), obj{"serverFarmId": webPlan}), body(app, obj{"backend": inProd(site)})},
			discovered(webPlan), app, inProd(site), "",
		},
		"the user of what goes along": {
			append(clusterBodies(), body(managedGroup+vault[len(group):], nil), encryptedServer(prodServer)), discovered(cluster), prodServer, cluster, "",
		},
		"settings that can no longer be read": {
			append(slices.Clone(lockedSite), part(site+"/config/appsettings", obj{"Storage": "AccountName=store"})),
			discovered(site, storage), lockOn(site), storage, "/appsettings/list",
		},
		"a child that can no longer be listed": {
			append(slices.Clone(lockedSite), part(site+"/providers/Microsoft.Insights/diagnosticSettings/d", obj{"storageAccountId": storage})),
			discovered(site, storage), lockOn(site), storage, "/diagnosticSettings",
		},
	} {
		for how, fault := range worseSearches {
			for _, ask := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s, the search %s, AskUnplanned=%v", name, how, ask), func(t *testing.T) {
					inAzure(t, c.estate, func(t *testing.T, az *azure) {
						az.Purge, az.AskUnplanned = true, ask
						plan := c.plan(az)
						if az.Inject(fault); c.alsoFails != "" {
							az.Inject(fakearm.Fault{Path: c.alsoFails, Status: 403, Code: "AuthorizationFailed"})
						}
						for _, approves := range []bool{false, true} {
							if approves {
								az.allowAllBut(c.refused)
							}
							got, err := az.apply(plan)
							require.NotErrorIs(t, err, deleter.ErrStalePlan)
							require.True(t, az.Exists(c.needed), "approves=%v: %v, %v", approves, got, err)
						}
					})
				})
			}
		}
	}
}

func TestAUserThatOnlyThePlanShows(t *testing.T) {
	breaking := action(deleter.ActionBreak, prodServer, vault)
	for name, c := range map[string]struct {
		then func(*azure)
		want deleter.Outcome
	}{
		"blocks":                    {func(*azure) {}, deleter.Blocked},
		"is gone":                   {func(az *azure) { az.Remove(prodServer) }, deleter.Deleted},
		"has let go":                {func(az *azure) { az.load(body(prodServer, nil)) }, deleter.Deleted},
		"may be broken":             {func(az *azure) { az.allow(deleter.ActionBreak) }, deleter.Deleted},
		"cannot be read":            {func(az *azure) { az.Inject(unreadable(prodServer)) }, deleter.Blocked},
		"cannot be read, may break": {func(az *azure) { az.Inject(unreadable(prodServer)); az.allow(deleter.ActionBreak) }, deleter.Deleted},
		"reads as absent only once": {func(az *azure) { az.Inject(missedOnce(prodServer)) }, deleter.Blocked},
	} {
		t.Run(name, func(t *testing.T) {
			inAzure(t, vaultInUse(), func(t *testing.T, az *azure) {
				plan := az.storedPlan(az.discovered(vault))
				az.Inject(searchFindsNothing)
				c.then(az)
				report, _ := az.Apply(t.Context(), az.client, plan)
				r := resultFor(t, report, vault)
				assert.Equal(t, c.want, r.Outcome, "%v", r.Err)
				assert.Empty(t, r.Unread, "the search has answered")
				if c.want == deleter.Blocked {
					assertActions(t, r.Needs, breaking)
					again, err := az.Replan(t.Context(), az.client, plan)
					require.NoError(t, err)
					assertActions(t, again.Steps[0].Blockers[0].Actions, breaking)
				}
			})
		})
	}
	t.Run("is shown to Keep", func(t *testing.T) {
		inAzure(t, []obj{body(vault, nil), encryptedServer(elsewhere(sqlServer))}, func(t *testing.T, az *azure) {
			plan := az.storedPlan(az.discovered(vault))
			az.Inject(searchFindsNothing)
			az.Keep = named(elsewhere(sqlServer))
			az.allow(everyKind...)
			got, _ := az.apply(plan)
			assert.Equal(t, all(deleter.Blocked, vault), got)
		})
	})
	t.Run("keeps the remains from a purge", func(t *testing.T) {
		inAzure(t, vaultInUse(), func(t *testing.T, az *azure) {
			az.Purge = true
			plan := az.storedPlan(az.discovered(vault))
			_, err := deleter.DeleteInOrder(t.Context(), az.added(vault))
			require.NoError(t, err)
			az.Inject(searchFindsNothing)
			_, _ = az.apply(plan)
			assert.Equal(t, []string{vault}, az.Remains())
		})
	})
}

func missedOnce(id string) fakearm.Fault {
	return fakearm.Fault{Method: http.MethodGet, ID: id, Status: 404, Code: "ResourceNotFound", Count: 1}
}

func TestAFailedSearchOfThePlanIsNotAnsweredByAMissingResourceGraph(t *testing.T) {
	inAzure(t, vaultInUse(), func(t *testing.T, az *azure) {
		az.Inject(searchDown(0))
		plan := az.storedPlan(az.discovered(vault))
		az.ClearFaults()
		az.Inject(noResourceGraph)
		got, _ := az.apply(plan)
		assert.Equal(t, all(deleter.Blocked, vault), got)
		az.allow(deleter.ActionBreak)
		got, _ = az.apply(plan)
		assert.Equal(t, all(deleter.Deleted, vault), got)
	})
}

func TestWhatThePlanShowsInAGroupBlocksItAlthoughNoListingShowsIt(t *testing.T) {
	inAzure(t, []obj{body(disk, nil)}, func(t *testing.T, az *azure) {
		plan := az.storedPlan(az.added(group))
		az.Inject(searchFindsNothing, fakearm.Fault{Method: http.MethodGet, ID: group + "/resources", Status: 200, Body: `{"value":[]}`})
		got, _ := az.apply(plan)
		assert.Equal(t, all(deleter.Blocked, group), got)
		az.Remove(disk)
		got, _ = az.apply(plan)
		assert.Equal(t, all(deleter.Deleted, group), got)
	})
}
