package sweep

import (
	"context"
	"encoding/json"
	"path"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/errclass"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	subscription = "00000000-0000-0000-0000-000000000000"
	groups       = "/subscriptions/" + subscription + "/resourceGroups/"
	disks        = "/providers/Microsoft.Compute/disks/"
)

type object = map[string]any

type fixture struct {
	*armtest.Server
	t      *testing.T
	client *deleter.Client
}

// onFake runs a test at noon UTC on 3 April 2027.
func onFake(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2027, 4, 3, 12, 0, 0, 0, time.UTC)))
		server, err := armtest.NewServer(nil)
		require.NoError(t, err)
		defer server.Close()
		client, err := deleter.NewClient(server.Credential(), &deleter.ClientOptions{ClientOptions: *server.ClientOptions()})
		require.NoError(t, err)
		test(t, &fixture{server, t, client})
	})
}

func (f *fixture) load(bodies ...object) {
	f.t.Helper()
	data, err := json.Marshal(bodies)
	require.NoError(f.t, err)
	require.NoError(f.t, f.Load(data))
}

// judge returns "+" or "-" and the reason, by the group's name.
func (f *fixture) judge(rule Rule) map[string]string {
	f.t.Helper()
	rule.Subscriptions = []string{subscription, subscription}
	choices, err := Groups(f.t.Context(), f.client, rule)
	require.NoError(f.t, err)
	got := make(map[string]string)
	for _, c := range choices {
		got[path.Base(c.ID)] = map[bool]string{true: "+ ", false: "- "}[c.Chosen] + c.Why
	}
	assert.Len(f.t, choices, len(got))
	for _, r := range f.Requests() {
		assert.Equal(f.t, "GET", r.Method)
	}
	return got
}

func ago(d time.Duration) time.Time { return time.Now().Add(-d) }

func TestNamesAndTags(t *testing.T) {
	onFake(t, func(t *testing.T, f *fixture) {
		both := object{"ENV": "test", "Owner": "ci"}
		f.load(
			object{"id": groups + "CI-1", "tags": both}, object{"id": groups + "pr-1", "tags": both},
			object{"id": groups + "ci-café", "tags": both}, object{"id": groups + "my-ci-1", "tags": both},
			object{"id": groups + "ci-2", "tags": object{"env": "Test", "owner": "ci"}}, object{"id": groups + "ci-3", "tags": object{"env": "test"}},
		)
		require.NoError(t, f.Inject(armtest.Fault{Kind: armtest.SmallPages}, armtest.Fault{Kind: armtest.EmptyPages}))
		assert.Equal(t, map[string]string{
			"CI-1":    "+ matches ci-*; tagged env=test; tagged owner",
			"pr-1":    "+ matches PR-?; tagged env=test; tagged owner",
			"ci-café": "- protected by *CAFE\u0301",
			"my-ci-1": "- the name matches no pattern",
			"ci-2":    "- not tagged env=test",
			"ci-3":    "- not tagged owner",
		}, f.judge(Rule{Names: []string{"ci-*", "PR-?"}, Tags: map[string]string{"env": "test", "owner": ""}, Protect: []string{"*CAFE\u0301"}}))
	})
}

func TestExpiry(t *testing.T) {
	for date, want := range map[string]string{
		"2027-04-02":                   "+ expired at 2027-04-03T00:00:00Z",
		"2027-04-03":                   "- expires at 2027-04-04T00:00:00Z",
		"2027-04-03T11:59:59.1234567Z": "+ expired",
		"  2027-04-03 11:00:00z\t":     "+ expired",
		"2027-04-03T11:00:00-02:00":    "- expires at 2027-04-03T13:00:00Z",
		"1806753599":                   "+ expired at 2027-04-03T11:59:59Z",
		"1806753601":                   "- expires",
		"1006753599000":                "is not a date",
		"20270101":                     "is not a date",
		"2027-02-30":                   "is not a date",
		"never":                        "is not a date",
		"":                             "is not a date",
		"03/04/2026":                   `- DeleteAfter is "03/04/2026", which is ambiguous`,
		"2027-01-01T00:00:00":          "has no time zone",
		"0001-01-01T00:00:00Z":         "never set",
		"0000000000":                   "before ARM existed",
		"1234567890":                   "is in 2009, before ARM existed",
		"1388534399":                   "is in 2013, before ARM existed",
		"1388534400":                   "+ expired at 2014-01-01T00:00:00Z",
		"1801011200":                   "+ expired at 2027-01-27T00:53:20Z",
		"2027040318":                   "or a date and an hour",
		"2099123123":                   "or a date and an hour",
		"2027043318":                   "- expires at 2034-",
		"2010-01-01":                   "+ expired",
	} {
		onFake(t, func(t *testing.T, f *fixture) {
			f.load(object{"id": groups + "g", "createdTime": ago(90 * day), "tags": object{"deleteafter": date}})
			got := f.judge(Rule{ExpiryTag: "DeleteAfter", OlderThan: time.Hour})["g"]
			assert.Contains(t, got, want, date)
			assert.Equal(t, want[0] == '+', got[0] == '+', date)
		})
	}
}

func TestTagsOfNearlyOneName(t *testing.T) {
	const past, earlier, future = "2027-01-01", "2026-01-01", "2028-01-01"
	const spaceBefore, spaceAfter = " until", "until "
	onFake(t, func(t *testing.T, f *fixture) {
		for name, tags := range map[string]object{
			"later-last":  {"until": past, spaceAfter: future},
			"later-first": {"until": past, spaceBefore: future},
			"case":        {"until": past, "UNTIL": future},
			"inner":       {"until": past, "un til": future},
			"inner-only":  {"un til": past},
			"both-past":   {"until": earlier, "until\u00a0": past},
			"unreadable":  {"until": past, spaceAfter: "never"},
		} {
			f.load(object{"id": groups + name, "tags": tags})
		}
		const extended = "- expires at 2028-01-02T00:00:00Z"
		assert.Equal(t, map[string]string{
			"later-last": extended, "later-first": extended, "case": extended, "inner": extended,
			"inner-only": "- not tagged until",
			"both-past":  "+ expired at 2027-01-02T00:00:00Z",
			"unreadable": `- until is "never", which is not a date such as 2027-04-03 or 2027-04-03T18:00:00Z`,
		}, f.judge(Rule{ExpiryTag: "until"}))

		f.load(object{"id": groups + "same", "tags": object{"until": past, spaceAfter: past}})
		byValue, byName := f.judge(Rule{Tags: map[string]string{"until": past}}), f.judge(Rule{Tags: map[string]string{"until": ""}})
		for _, name := range []string{"later-last", "later-first", "case", "inner", "both-past"} {
			assert.Equal(t, "- not tagged until=2027-01-01 in each of its 2 tags of that name", byValue[name], name)
			assert.Equal(t, "+ tagged until", byName[name], name)
		}
		assert.Equal(t, "+ tagged until=2027-01-01", byValue["same"])
		assert.Equal(t, "- not tagged until", byName["inner-only"])
	})
}

func TestAge(t *testing.T) {
	onFake(t, func(t *testing.T, f *fixture) {
		undated := func(id string) object { return object{"id": groups + id, "createdTime": nil} }
		dated := func(id string, age time.Duration) object { return object{"id": groups + id, "createdTime": ago(age)} }
		f.load(
			dated("old", 5*day), dated("young", time.Hour), dated("future", -time.Hour), undated("empty"),
			undated("stale"), dated("stale"+disks+"a", 9*day), dated("stale"+disks+"b", 2*day),
			undated("active"), dated("active"+disks+"a", 9*day), dated("active"+disks+"b", 3*time.Hour),
			undated("partly"), dated("partly"+disks+"a", 9*day), undated("partly"+disks+"b"),
			undated("hidden"), dated("hidden"+disks+"a", 9*day),
		)
		require.NoError(t, f.Inject(armtest.Fault{ID: groups + "hidden/resources", Status: 403, Code: "AuthorizationFailed"}))
		assert.Equal(t, map[string]string{
			"old":    "+ created 5 days ago",
			"young":  "- too young: created 60 min ago",
			"future": "- too young: created 0 min ago",
			"empty":  "- age unknown: the group is empty, and ARM gives no creation time for it",
			"stale":  "+ newest resource created 48 hours ago",
			"active": "- too young: newest resource created 3 hours ago",
			"partly": "- age unknown: ARM gives no creation time for its resource b",
			"hidden": "- age unknown: its contents could not be listed",
		}, f.judge(Rule{OlderThan: day, ExpiryTag: "DeleteAfter"}))
		assert.Equal(t, "- not tagged DeleteAfter", f.judge(Rule{ExpiryTag: "DeleteAfter"})["old"])

		choices, err := Groups(t.Context(), f.client, Rule{Subscriptions: []string{subscription}, OlderThan: day})
		require.NoError(t, err)
		for _, c := range choices {
			assert.Equal(t, c.ID == groups+"hidden", errclass.Is(c.Err, errclass.Denied), c.ID)
		}
	})
}

func TestManagedGroups(t *testing.T) {
	const workspace = groups + "main/providers/Microsoft.Databricks/workspaces/"
	onFake(t, func(t *testing.T, f *fixture) {
		f.load(object{"id": workspace + "alive"}, object{"id": workspace + "denied"}, object{"id": workspace + "odd"})
		for name, manager := range map[string]string{
			"alive": workspace + "alive", "denied": workspace + "denied", "odd": workspace + "odd", "gone": workspace + "gone", "team": "platform team",
		} {
			f.load(object{"id": groups + "m-" + name, "managedBy": manager})
		}
		require.NoError(t, f.Inject(
			armtest.Fault{ID: workspace + "denied", Status: 403, Code: "AuthorizationFailed"},
			armtest.Fault{ID: workspace + "odd", Status: 404, Code: "InvalidResourceType"},
		))
		got := f.judge(Rule{Names: []string{"m-*"}})
		assert.Equal(t, "+ matches m-*; its manager "+workspace+"gone is gone", got["m-gone"])
		for _, name := range []string{"m-alive", "m-denied", "m-odd", "m-team"} {
			assert.Contains(t, got[name], "- managed by", name)
		}
	})
}

func TestAPassing404DoesNotFreeANodeGroup(t *testing.T) {
	const cluster = groups + "main/providers/Microsoft.ContainerService/managedClusters/aks"
	for name, fault := range map[string]armtest.Fault{"once": {Count: 1}, "for ten seconds": {For: 10 * time.Second}} {
		t.Run(name, func(t *testing.T) {
			onFake(t, func(t *testing.T, f *fixture) {
				f.load(object{"id": cluster, "properties": object{"nodeResourceGroup": "nodes"}}, object{"id": groups + "nodes", "managedBy": cluster})
				fault.ID, fault.Status, fault.Code = cluster, 404, "ResourceNotFound"
				require.NoError(t, f.Inject(fault))
				assert.Contains(t, f.judge(Rule{Names: []string{"nodes"}})["nodes"], "- managed by")
				assert.Empty(t, f.UnusedFaults())
			})
		})
	}
}

func TestOneSubscriptionCannotBeListed(t *testing.T) {
	const other = "11111111-0000-0000-0000-000000000000"
	onFake(t, func(t *testing.T, f *fixture) {
		f.load(object{"id": groups + "g", "tags": object{"a": "b"}})
		require.NoError(t, f.Inject(armtest.Fault{Path: other, Status: 403, Code: "AuthorizationFailed"}))
		choices, err := Groups(t.Context(), f.client, Rule{Subscriptions: []string{other, subscription}, Names: []string{"*"}})
		assert.True(t, errclass.Is(err, errclass.Denied), "%v", err)
		assert.Equal(t, []Choice{{ID: groups + "g", Chosen: true, Why: "matches *", Tags: map[string]string{"a": "b"}}}, choices)
	})
}

func TestBadRulesSendNothing(t *testing.T) {
	one, all := []string{subscription}, []string{"*"}
	onFake(t, func(t *testing.T, f *fixture) {
		for want, rule := range map[string]Rule{
			"no condition":            {Subscriptions: one, Protect: all},
			"no subscription":         {Names: all},
			"not a GUID":              {Subscriptions: []string{subscription + "/resourceGroups/g"}, Names: all},
			"syntax error in pattern": {Subscriptions: one, Names: all, Protect: []string{"prod-["}},
			`"a,b" can match no`:      {Subscriptions: one, Names: all, Protect: []string{"a,b"}},
			`"" can match no`:         {Subscriptions: one, Names: []string{""}},
			"looks like a regular":    {Subscriptions: one, Names: all, Protect: []string{"prod-.*"}},
			"`^ci` can match no":      {Subscriptions: one, Names: []string{"^ci"}},
			"negative":                {Subscriptions: one, Names: all, OlderThan: -1},
			"no name":                 {Subscriptions: one, Tags: map[string]string{" ": "x"}},
		} {
			_, err := Groups(t.Context(), f.client, rule)
			assert.ErrorContains(t, err, want)
		}
		good := Rule{Subscriptions: one, Names: all}
		_, err := Groups(t.Context(), nil, good)
		assert.ErrorContains(t, err, "client is nil")
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = Groups(cancelled, f.client, good)
		assert.ErrorIs(t, err, context.Canceled)
		assert.Empty(t, f.Requests())
	})
}
