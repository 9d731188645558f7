package sweep

import (
	"net/http"
	"path"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
)

// dateHeader replaces the Date header of each answer. Nil leaves it with no value.
type dateHeader []string

func (d dateHeader) Do(req *policy.Request) (*http.Response, error) {
	resp, err := req.Next()
	if err == nil {
		resp.Header["Date"] = d
	}
	return resp, err
}

func (f *fixture) answerWith(date dateHeader) {
	f.t.Helper()
	opts := &deleter.ClientOptions{ClientOptions: *f.ClientOptions()}
	opts.PerRetryPolicies = append(opts.PerRetryPolicies, date)
	var err error
	f.client, err = deleter.NewClient(f.Credential(), opts)
	require.NoError(f.t, err)
}

func (f *fixture) choices(rule Rule) map[string]Choice {
	f.t.Helper()
	rule.Subscriptions = []string{subscription}
	choices, err := Groups(f.t.Context(), f.client, rule)
	require.NoError(f.t, err)
	byName := make(map[string]Choice)
	for _, c := range choices {
		byName[path.Base(c.ID)] = c
	}
	return byName
}

func expiring(name string, date any) object {
	return object{"id": groups + name, "tags": object{"until": date}}
}

func TestAGroupIsDueOnlyByBothClocks(t *testing.T) {
	onFake(t, func(t *testing.T, f *fixture) {
		f.load(
			expiring("at-9", "2027-04-03T09:00:00Z"), expiring("at-11", "2027-04-03T11:00:00Z"), expiring("at-13", "2027-04-03T13:00:00Z"),
			object{"id": groups + "aged", "createdTime": ago(25 * time.Hour)},
		)
		rule := Rule{ExpiryTag: "until", OlderThan: day}

		f.answerWith(dateHeader{"Sat, 03 Apr 2027 10:00:00 GMT"})
		const localIsAhead = " (ARM's clock says 2027-04-03T10:00:00Z, and the local clock 2027-04-03T12:00:00Z)"
		assert.Equal(t, map[string]string{
			"at-9":  "+ expired at 2027-04-03T09:00:00Z",
			"at-11": "- expires at 2027-04-03T11:00:00Z" + localIsAhead,
			"at-13": "- expires at 2027-04-03T13:00:00Z",
			"aged":  "- too young: created 23 hours ago" + localIsAhead,
		}, f.judge(rule))

		f.answerWith(dateHeader{"Sat, 03 Apr 2027 14:00:00 GMT"})
		assert.Equal(t, map[string]string{
			"at-9":  "+ expired at 2027-04-03T09:00:00Z",
			"at-11": "+ expired at 2027-04-03T11:00:00Z",
			"at-13": "- expires at 2027-04-03T13:00:00Z (ARM's clock says 2027-04-03T14:00:00Z, and the local clock 2027-04-03T12:00:00Z)",
			"aged":  "+ created 27 hours ago",
		}, f.judge(rule))

		for _, unreadable := range []dateHeader{nil, {"yesterday"}} {
			f.answerWith(unreadable)
			for name, c := range f.choices(rule) {
				assert.False(t, c.Chosen, name)
				assert.Equal(t, name != "at-13", c.Err != nil, name)
				assert.Equal(t, name != "at-13", c.Due.IsZero(), name)
			}
			assert.True(t, f.choices(Rule{Names: []string{"*"}})["aged"].Chosen, "a rule without a time needs no clock")
		}
	})
}

func TestDue(t *testing.T) {
	const workspace = groups + "main/providers/Microsoft.Databricks/workspaces/"
	onFake(t, func(t *testing.T, f *fixture) {
		young := func(name, manager string) object {
			return object{"id": groups + name, "createdTime": ago(time.Hour), "managedBy": manager}
		}
		f.load(
			object{"id": workspace + "alive"},
			expiring("ci-expired", "2027-04-01"), expiring("ci-soon", "2027-04-03T20:00:00+02:00"),
			expiring("ci-unreadable", "soon"), expiring("ci-never", "9999-12-31"), expiring("ci-kept", "2027-04-01"), expiring("shop", "2027-04-01"),
			object{"id": groups + "ci-old", "createdTime": ago(3 * day)}, object{"id": groups + "ci-undated", "createdTime": nil},
			object{"id": groups + "ci-filled", "createdTime": nil}, object{"id": groups + "ci-filled" + disks + "d", "createdTime": ago(2 * time.Hour)},
			young("ci-young", ""), young("ci-orphan", workspace+"gone"), young("ci-managed", workspace+"alive"), young("ci-denied", workspace+"denied"),
			object{"id": groups + "ci-old-managed", "createdTime": ago(3 * day), "managedBy": workspace + "alive"},
		)
		require.NoError(t, f.Inject(armtest.Fault{ID: workspace + "denied", Status: 403, Code: "AuthorizationFailed"}))
		choices := f.choices(Rule{Names: []string{"ci-*"}, Protect: []string{"*-kept"}, ExpiryTag: "until", OlderThan: day})
		due := make(map[string]string)
		for name, c := range choices {
			assert.Equal(t, name == "ci-expired" || name == "ci-old", c.Chosen, name)
			if !c.Due.IsZero() {
				due[name] = c.Due.Format(time.RFC3339)
			}
		}
		assert.Equal(t, map[string]string{
			"ci-expired": "2027-04-02T00:00:00Z", "ci-soon": "2027-04-03T18:00:00Z", "ci-old": "2027-04-01T12:00:00Z",
			"ci-young": "2027-04-04T11:00:00Z", "ci-orphan": "2027-04-04T11:00:00Z", "ci-filled": "2027-04-04T10:00:00Z",
		}, due)
		assert.Equal(t, "too young: created 60 min ago", choices["ci-orphan"].Why)
		assert.Equal(t, "managed by "+workspace+"alive", choices["ci-managed"].Why)
		assert.Zero(t, f.choices(Rule{Names: []string{"ci-*"}})["ci-old"].Due)
	})
}
