package armclient

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/fakearm"
)

func names(rows []*Document) (found []string) {
	for _, row := range rows {
		found = append(found, row.ID.Name())
	}
	return found
}

// queries returns the text of each query that has been sent.
func (r *rig) queries() (texts []string) {
	for _, request := range r.arm.Requests() {
		var body struct{ Query string }
		require.NoError(r, json.Unmarshal(request.Body, &body))
		texts = append(texts, body.Query)
	}
	return texts
}

func TestWhatATermMatches(t *testing.T) {
	const vault = "/subscriptions/one/resourceGroups/%s/providers/Microsoft.KeyVault/vaults/v"
	in := func(group string) string { return fmt.Sprintf(vault, group) }
	uses := func(text string) string { return fmt.Sprintf(`"properties": {"uses": %q}`, text) }
	for name, tc := range map[string]struct {
		members, term string
		matches       bool
	}{
		"an id in another case":        {uses(strings.ToUpper(in("g"))), in("g"), true},
		"a child's id":                 {uses(in("g") + "/keys/k"), in("g"), true},
		"an id without its slash":      {uses(in("g")[1:]), in("g") + "/", true},
		"a longer id":                  {uses(in("g") + "2"), in("g"), false},
		"a key with an umlaut":         {uses(in("prüfung")), armid.Key(in("prüfung")), true},
		"an umlaut in upper case":      {uses(in("PRÜFUNG")), in("prüfung"), true},
		"a key with a final sigma":     {uses(in("δοκιμής")), armid.Key(in("δοκιμής")), true},
		"a key with a micro sign":      {uses(in("\u00b5svc")), armid.Key(in("\u00b5svc")), true},
		"a space":                      {uses(in("a b")), in("a b"), true},
		"an escaped space":             {uses(in("a%20b")), in("a b"), true},
		"a hidden link":                {`"tags": {"hidden-link:` + in("g") + `": "Resource"}`, in("g"), true},
		"an identity":                  {`"identity": {"userAssignedIdentities": {"` + in("g") + `": {}}}`, in("g"), true},
		"anything in a group":          {uses(in("g")), pacedGroup + "/providers", true},
		"a group with a longer name":   {uses(in("g-2")), pacedGroup + "/providers", false},
		"a host":                       {uses("https://V.vault.azure.net/keys/k"), "v.vault.azure.net", true},
		"a name":                       {uses("dev"), "dev", true},
		"a part of a word":             {uses("device"), "dev", false},
		"nothing but a slash":          {uses("/"), "/", false},
		"signs that need their escape": {uses("dev"), "a\"\\\n\u00a0", false},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, fakearm.Options{}, func(r *rig) {
				require.NoError(r, r.arm.Load(fmt.Appendf(nil, `{"id": %q, %s}`, pacedThings+"user", tc.members)))
				rows, err := r.client.Search(r.Context(), []string{tc.term})
				require.NoError(r, err)
				assert.Equal(r, tc.matches, hasID(rows, pacedThings+"user"))
			})
		})
	}
}

func TestARowHasWhatItsFactsNeed(t *testing.T) {
	withRig(t, fakearm.Options{}, func(r *rig) {
		const body = `{"id": %q, "kind": "Hub", "managedBy": %q, "tags": {"a": "b"}, "properties": {"uses": "one"}}`
		require.NoError(r, r.arm.Load(fmt.Appendf(nil, body, pacedThings+"a", pacedThings+"owner")))
		rows, err := r.client.Search(r.Context(), []string{"one"})
		require.NoError(r, err)
		require.Len(r, rows, 1)
		assert.Equal(r, "Hub", rows[0].Body["kind"])
		assert.Equal(r, pacedThings+"owner", rows[0].Facts().ManagedBy)
		assert.Equal(r, map[string]string{"a": "b"}, rows[0].Facts().Tags)
		assert.Equal(r, time.Now(), rows[0].ReadAt)
	})
}

func TestFiftyGroupsAreOneListOfTerms(t *testing.T) {
	withRig(t, fakearm.Options{}, func(r *rig) {
		var terms []string
		for i := range 50 {
			terms = append(terms, fmt.Sprint(pacedGroup, i, "/providers"))
			r.loadMention(fmt.Sprint(pacedThings, i), terms[i]+"/Example.Things/things/a")
		}
		rows, err := r.client.Search(r.Context(), terms)
		require.NoError(r, err)
		assert.Len(r, rows, 50)
		require.Len(r, r.queries(), 1)
		assert.NotContains(r, r.queries()[0], " or ")
	})
}

func TestASearchGetsBodiesThatAreTooLargeForOnePage(t *testing.T) {
	withRig(t, fakearm.Options{}, func(r *rig) {
		for i := range 130 {
			r.loadMention(fmt.Sprint(pacedThings, i), "one "+strings.Repeat("x", 128<<10))
		}
		rows, err := r.client.Search(r.Context(), []string{"one"})
		require.NoError(r, err)
		assert.Len(r, rows, 130)
		assert.Len(r, r.arm.Requests(), 3, "250 rows are refused, and 125 fit")
	})
}

func TestGroupsAndTypesShareAQueryButNotItsRows(t *testing.T) {
	withRig(t, fakearm.Options{}, func(r *rig) {
		groups := []string{"/subscriptions/one/resourceGroups/Prüfung", "/subscriptions/TWO/resourceGroups/Prüfung", pacedGroup + "2"}
		var all sync.WaitGroup
		for i, group := range groups {
			typ, name := fmt.Sprint("Example.Things/kind", i), fmt.Sprint("thing", i)
			r.loadMention(group+"/providers/"+typ+"/"+name, "one")
			all.Go(func() {
				rows, err := r.client.SearchGroups(r.Context(), mustParse(r.T, armid.Key(group)))
				assert.NoError(r, err)
				if assert.Equal(r, []string{name}, names(rows)) {
					assert.NotContains(r, rows[0].Body, "properties")
					assert.Equal(r, "westeurope", rows[0].Location())
				}
			})
			all.Go(func() {
				rows, err := r.client.SearchTable(r.Context(), "resources", []string{typ}, []string{"one"})
				assert.NoError(r, err)
				if assert.Equal(r, []string{name}, names(rows)) {
					assert.Contains(r, rows[0].Body, "properties")
				}
			})
		}
		all.Wait()
		assert.Len(r, r.arm.Requests(), 1+len(groups), "one for all groups, and one for each set of types")
	})
}

func TestACloudWithoutResourceGraph(t *testing.T) {
	for _, tc := range []struct {
		fault    fakearm.Fault
		noSearch bool
	}{
		{fakearm.Fault{Status: http.StatusNotFound}, true},
		{fakearm.Fault{Status: http.StatusNotFound, Body: "<html>Not here</html>"}, true},
		{fakearm.Fault{Status: http.StatusNotFound, Code: "InvalidResourceNamespace"}, true},
		{fakearm.Fault{Code: "InvalidResourceNamespace"}, true},
		{fakearm.Fault{Code: "InvalidResourceType"}, true},
		{fakearm.Fault{Code: "NoRegisteredProviderFound"}, true},
		{fakearm.Fault{Code: "BadRequest"}, false},
		{fakearm.Fault{Status: http.StatusForbidden, Code: "AccessDenied"}, false},
		{fakearm.Fault{Status: http.StatusServiceUnavailable}, false},
	} {
		withRig(t, fakearm.Options{}, func(r *rig) {
			r.arm.Inject(tc.fault)
			_, byTerm := r.client.Search(r.Context(), []string{"one"})
			_, inGroup := r.client.SearchGroups(r.Context(), mustParse(r.T, pacedGroup))
			_, ofType := r.client.SearchTable(r.Context(), "dnsresources", []string{"Example.Things/things"}, []string{"one"})
			for _, err := range []error{byTerm, inGroup, ofType} {
				require.Error(r, err)
				assert.Equal(r, tc.noSearch, errors.Is(err, ErrNoSearch), err)
				assert.False(r, errclass.Is(err, errclass.NotFound), err)
			}
		})
	}
}

func TestAMissingSecondPageIsAPlainFailure(t *testing.T) {
	withRig(t, fakearm.Options{PageSize: 1}, func(r *rig) {
		r.load(pacedThings+"a", pacedThings+"b")
		r.arm.Inject(fakearm.Fault{Skip: 1, Status: http.StatusNotFound})
		rows, err := r.client.SearchGroups(r.Context(), mustParse(r.T, pacedGroup))
		require.Error(r, err)
		assert.NotErrorIs(r, err, ErrNoSearch)
		assert.Empty(r, rows)
	})
}

func BenchmarkSearchOfALargeEstate(b *testing.B) {
	const nic = `{"id": "%s%d", "tags": {"team": "a"}, "properties": {"ipConfigurations": [{"name": "c", "properties": {"subnet": {"id": %q}}}]}}`
	var bodies, terms []string
	for i := range 5000 {
		bodies = append(bodies, fmt.Sprintf(nic, pacedNICs, i, pacedGroup+"/providers/Microsoft.Network/virtualNetworks/v/subnets/s"))
	}
	for i := range termsPerQuery {
		terms = append(terms, fmt.Sprint(pacedVMs, i))
	}
	arm, err := fakearm.New(&fakearm.Options{TimeScale: 1e6})
	require.NoError(b, err)
	require.NoError(b, arm.Load([]byte("["+strings.Join(bodies, ",")+"]")))
	client, err := New(arm.Credential(), *arm.ClientOptions())
	require.NoError(b, err)
	for b.Loop() {
		_, err := client.query(b.Context(), byMention, terms, 0)
		require.NoError(b, err)
	}
}

func TestAWaitForTheQuotaIsReportedOnce(t *testing.T) {
	withRig(t, fakearm.Options{}, func(r *rig) {
		var limits []string
		r.client.OnThrottle(func(limit string, _ time.Duration) { limits = append(limits, limit) })
		for i := range 10 * queryQuota {
			_, err := r.client.Search(r.Context(), []string{fmt.Sprint("term", i)})
			require.NoError(r, err)
		}
		assert.Equal(r, []string{"Resource Graph's quota"}, limits)
	})
}
