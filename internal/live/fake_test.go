package live

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/internal/exhaustive"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/transcript"
)

const (
	subscriptionGUID = "5ab5c71b-7100-4e57-9d0c-0123456789ab"
	subscriptionID   = "/subscriptions/" + subscriptionGUID
	fakeTenant       = "11111111-1111-1111-1111-111111111111"
	fakePrincipal    = "22222222-2222-2222-2222-222222222222"
	// bystander is what the subscription holds before a run.
	bystander = subscriptionID + "/resourceGroups/production" + storageType + "orders"
	// planted is the value of a tag of the bystander, which the run lists.
	planted = "Planted-secret-7"
)

func newFake(t *testing.T, opts armtest.Options) *armtest.Server {
	t.Helper()
	server, err := armtest.NewServer(&opts)
	require.NoError(t, err)
	t.Cleanup(server.Close)
	require.NoError(t, server.Load([]byte(`{"id": "`+bystander+`", "tags": {"note": "`+planted+`"}}`)))
	// The fake takes any type, so it has to be told which ones Azure lacks.
	require.NoError(t, server.Inject(
		armtest.Fault{Path: "/noSuchType/", Status: 404, Code: "InvalidResourceType"},
		armtest.Fault{Path: "/Microsoft.NoSuchProvider", Status: 404, Code: "InvalidResourceNamespace"},
	))
	return server
}

// requireNothingLeft checks that all which was written is gone again, and that nothing else was touched.
func requireNothingLeft(t *testing.T, server *armtest.Server) {
	t.Helper()
	vaults := 0
	for _, r := range server.Requests() {
		switch {
		case r.Method == http.MethodPut:
			require.False(t, server.Exists(r.Path), "%s is left", r.Path)
			if strings.Contains(r.Path, "/vaults/") && r.Status/100 == 2 {
				vaults = 1
			}
		case strings.HasSuffix(r.Path, "/purge") && r.Status/100 == 2:
			vaults = 0
		}
		if r.Method != http.MethodGet && r.Path != graphPath && !strings.Contains(r.Path, "/oauth2/") {
			require.Contains(t, r.Path, "/disarm-", "%s is outside the run", r)
		}
	}
	require.Zero(t, vaults, "the vault was not purged")
	require.True(t, server.Exists(bystander))
}

// trial is a run in process, on the virtual clock.
type trial struct {
	*suite
	server     *armtest.Server
	lie        func(*exchange) // may be nil
	printed    bytes.Buffer
	transcript bytes.Buffer
}

func inTrial(t *testing.T, test func(t *testing.T, tr *trial)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		tr := &trial{server: newFake(t, armtest.Options{Throttle: true})}
		at := settings{
			subscription: subscriptionGUID, location: "westus3", machineSizes: defaultMachineSizes,
			credential: tr.server.Credential(), options: *tr.server.ClientOptions(),
		}
		at.options.Transport = tr
		var err error
		tr.suite, err = newSuite(at, transcript.New(&tr.transcript), &tr.printed)
		require.NoError(t, err)
		test(t, tr)
	})
}

// Do lets the trial's lie come between the suite and the fake.
func (tr *trial) Do(req *http.Request) (*http.Response, error) {
	x := &exchange{Request: req.Clone(req.Context()), trial: tr}
	if req.Body != nil {
		x.sent, _ = io.ReadAll(req.Body)
	}
	if tr.lie != nil {
		tr.lie(x)
	}
	return x.answer(), x.err
}

func (tr *trial) runAll(ctx context.Context, t *testing.T) results {
	t.Helper()
	all, err := tr.suite.runAll(ctx)
	require.NoError(t, err)
	return all
}

func (all results) of(t *testing.T, claim string) result {
	t.Helper()
	i := slices.IndexFunc(all, func(r result) bool { return strings.Contains(r.Claim, claim) })
	require.GreaterOrEqual(t, i, 0, "no row has %q", claim)
	return all[i]
}

func (all results) with(v verdict) (claims []string) {
	for _, r := range all {
		if r.Verdict == v {
			claims = append(claims, r.Claim)
		}
	}
	return claims
}

// With -v this prints the table, with the times that the fake gives to Azure's operations.
func TestEveryBeliefHoldsOnTheFake(t *testing.T) {
	inTrial(t, func(t *testing.T, tr *trial) {
		began := time.Now()
		all := tr.runAll(t.Context(), t)
		t.Logf("%v and %d requests\n%s", time.Since(began).Round(time.Second), len(tr.server.Requests()), all)
		require.Len(t, all.with(holds), len(all))
		requireNothingLeft(t, tr.server)
		assert.Less(t, time.Since(began), 30*time.Minute)
		assert.NotContains(t, tr.printed.String(), "Resources are left")
		requireShareable(t, tr.server, tr.transcript.String(), all.String())

		// A level of use proves little unless ARM has refused it something.
		for _, name := range []string{"/level1", "/level2", "/blocked"} {
			refused := func(r armtest.Request) bool {
				return strings.Contains(r.Path, name) && r.Method != http.MethodGet && r.Status >= 400
			}
			assert.True(t, slices.ContainsFunc(tr.server.Requests(), refused), name)
		}
	})
}

func TestEachGroupHasAnExpiryTag(t *testing.T) {
	inTrial(t, func(t *testing.T, tr *trial) {
		require.NoError(t, tr.createGroups(t.Context()))
		for _, group := range tr.groups() {
			var body object
			require.NoError(t, json.Unmarshal(tr.server.Body(group), &body))
			assert.Equal(t, time.Now().Add(3*time.Hour).UTC().Format(time.RFC3339), jsonpath.Text(body, "tags.DeleteAfter"))
		}
	})
}

func TestAContributorSkipsOnlyTheLocks(t *testing.T) {
	inTrial(t, func(t *testing.T, tr *trial) {
		const role = subscriptionID + "/providers/Microsoft.Authorization/roleDefinitions/contributor"
		require.NoError(t, tr.server.Load([]byte(`[
			{"id": "`+role+`", "properties": {"permissions": [
				{"actions": ["*"], "notActions": ["Microsoft.Authorization/*/Delete", "Microsoft.Authorization/*/Write"]}
			]}},
			{"id": "`+subscriptionID+`/providers/Microsoft.Authorization/roleAssignments/own",
			 "properties": {"roleDefinitionId": "`+role+`", "principalId": "`+fakePrincipal+`"}}
		]`)))
		all := tr.runAll(t.Context(), t)
		require.False(t, all.failed(), "%s", all)
		require.Len(t, all.with(skipped), 3, "%s", all)
		for _, claim := range all.with(skipped) {
			assert.Contains(t, claim, "lock")
			assert.Contains(t, all.of(t, claim).Why, "a lock needs more than the role Contributor")
		}
		requireNothingLeft(t, tr.server)
	})
}

func TestWhatAPolicyOrAQuotaRefusesIsLeftOut(t *testing.T) {
	const code = "RequestDisallowedByPolicy"
	types := []string{"publicIPAddresses", "storageAccounts", "vaults", "privateDnsZones", "virtualMachines", "networkSecurityGroups", "userAssignedIdentities"}
	for _, name := range exhaustive.Sample(t, types, len(types)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inTrial(t, func(t *testing.T, tr *trial) {
				require.NoError(t, tr.server.Inject(armtest.Fault{Method: "PUT", Path: "/" + name + "/", Status: 403, Code: code}))
				all := tr.runAll(t.Context(), t)
				require.False(t, all.failed(), "%s", all)
				assert.Contains(t, tr.printed.String(), code)
				requireNothingLeft(t, tr.server)
			})
		})
	}
}

func TestARunWithoutANetworkFails(t *testing.T) {
	inTrial(t, func(t *testing.T, tr *trial) {
		require.NoError(t, tr.server.Inject(armtest.Fault{Method: "PUT", Path: "/providers/", Status: 403, Code: "RequestDisallowedByAzure"}))
		all := tr.runAll(t.Context(), t)
		assert.True(t, all.failed())
		assert.Contains(t, all.of(t, "creates the estate").Why, "try another DISARM_LIVE_LOCATION")
		requireNothingLeft(t, tr.server)
	})
}

func TestTheMachineTakesTheFirstSizeThatWorks(t *testing.T) {
	inTrial(t, func(t *testing.T, tr *trial) {
		require.NoError(t, tr.server.Inject(
			armtest.Fault{Method: "PUT", ID: tr.machine, Count: 1, Status: 409, Code: "SkuNotAvailable"},
			armtest.Fault{Method: "PUT", ID: tr.machine, Count: 1, Status: 400, Code: "InvalidParameter"},
			armtest.Fault{Method: "PUT", ID: tr.machine, Count: 1, Kind: armtest.FailOperation, Code: "AllocationFailed"},
		))
		require.NoError(t, errors.Join(tr.prepare(t.Context()), tr.createGroups(t.Context()), tr.createEstate(t.Context())))
		assert.Contains(t, string(tr.server.Body(tr.machine)), defaultMachineSizes[3])
	})
}

func TestAFailedTeardownDoesNotSpoilTheNext(t *testing.T) {
	inTrial(t, func(t *testing.T, tr *trial) {
		require.NoError(t, tr.server.Inject(armtest.Fault{Method: "PUT", ID: tr.userNIC, Skip: 1, Status: 403, Code: "AuthorizationFailed"}))
		all := tr.runAll(t.Context(), t)
		assert.Equal(t, []string{all.of(t, "Apply").Claim}, all.with(isFalse), "%s", all)
	})
}

func TestASlowGroupDoesNotKeepTheMachineRunning(t *testing.T) {
	inTrial(t, func(t *testing.T, tr *trial) {
		require.NoError(t, errors.Join(tr.prepare(t.Context()), tr.createGroups(t.Context()), tr.createEstate(t.Context())))
		require.NoError(t, tr.server.Inject(armtest.Fault{Kind: armtest.EarlyDone, Method: "DELETE", ID: tr.probes, Lag: time.Hour}))
		ctx, cancel := context.WithTimeout(t.Context(), cleanUpTimeout)
		defer cancel()
		assert.ErrorContains(t, tr.cleanUp(ctx), tr.probes)
		assert.False(t, tr.server.Exists(tr.main))
	})
}

func TestAFailedCreateSpoilsOnlyItsOwnRow(t *testing.T) {
	inTrial(t, func(t *testing.T, tr *trial) {
		require.NoError(t, tr.server.Inject(armtest.Fault{Kind: armtest.FailOperation, Method: "PUT", ID: tr.machine, Code: "AllocationFailed"}))
		all := tr.runAll(t.Context(), t)
		assert.Equal(t, []string{"Level 2: lro.Put creates the estate"}, all.with(unknown), "%s", all)
		assert.Empty(t, all.with(isFalse), "%s", all)
		requireNothingLeft(t, tr.server)
	})
}

func TestAnUnregisteredProviderStopsTheRunBeforeAnyWrite(t *testing.T) {
	inTrial(t, func(t *testing.T, tr *trial) {
		tr.lie = func(x *exchange) {
			if strings.HasSuffix(x.URL.Path, "/providers/Microsoft.KeyVault") {
				x.replace(`"Registered"`, `"NotRegistered"`)
			}
		}
		_, err := tr.suite.runAll(t.Context())
		assert.EqualError(t, err, "Microsoft.KeyVault is not registered; run: az provider register --wait --namespace Microsoft.KeyVault")
		for _, r := range tr.server.Requests() {
			assert.Equal(t, http.MethodGet, r.Method)
		}
	})
}

func TestAnInterruptAtAnyMomentLeavesNothing(t *testing.T) {
	var moments []time.Duration
	for after := time.Duration(0); after < 8*time.Minute; after += 3*time.Second + after/4 {
		moments = append(moments, after)
	}
	for _, after := range exhaustive.Sample(t, moments, 5) {
		t.Run(after.Round(time.Second).String(), func(t *testing.T) {
			t.Parallel()
			inTrial(t, func(t *testing.T, tr *trial) {
				ctx, cancel := context.WithTimeoutCause(t.Context(), after+time.Millisecond, errors.New("interrupted"))
				defer cancel()
				all := tr.runAll(ctx, t)
				assert.Empty(t, all.with(isFalse), "%s", all)
				assert.NotEmpty(t, all.with(unknown), "an interrupted run must not pass")
				assert.Equal(t, holds, all.of(t, "Nothing of the run is left").Verdict)
				time.Sleep(time.Hour) // for any create that ARM had accepted
				requireNothingLeft(t, tr.server)
			})
		})
	}
}

func TestAFailedCleanUpPrintsTheCommandThatFinishesIt(t *testing.T) {
	inTrial(t, func(t *testing.T, tr *trial) {
		require.NoError(t, tr.server.Inject(armtest.Fault{Method: "DELETE", ID: tr.user, Status: 403, Code: "AuthorizationFailed"}))
		all := tr.runAll(t.Context(), t)
		assert.Equal(t, unknown, all.of(t, "Nothing of the run is left").Verdict)
		assert.True(t, strings.HasSuffix(tr.printed.String(), "Remove them with:\n\n    "+tr.finishCommand()+"\n"), tr.printed.String())
		assert.False(t, tr.server.Exists(tr.machine))
	})
}

func TestTheFenceStopsEachWriteOutsideTheRun(t *testing.T) {
	inTrial(t, func(t *testing.T, tr *trial) {
		ctx := t.Context()
		require.NoError(t, tr.createGroups(ctx))
		require.NoError(t, tr.nothingWasStopped(ctx))
		sent := len(tr.server.Requests())
		for _, c := range []call{
			{method: http.MethodDelete, path: bystander},
			{method: http.MethodPut, path: tr.main + "2", body: tr.groupBody()},
			{method: http.MethodPatch, path: tr.main + "/../production"},
			{method: http.MethodPost, path: subscriptionID + "/providers/Microsoft.Network/register"},
			{method: http.MethodPost, path: tr.vaultRemains + "2/purge"},
		} {
			for _, client := range []plainClient{tr.plain, tr.retrying} {
				_, err := client.send(ctx, c)
				assert.ErrorContains(t, err, "outside the run's own groups", c.path)
			}
		}
		assert.Len(t, tr.server.Requests(), sent)
		assert.ErrorContains(t, tr.deleter.Delete(ctx, bystander, nil), "outside the run's own groups")
		assert.True(t, tr.server.Exists(bystander))
		assert.ErrorContains(t, tr.nothingWasStopped(ctx), "DELETE "+bystander)
	})
}
