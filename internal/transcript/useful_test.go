package transcript

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/recorded"
	"github.com/disarm/disarm/lro"
	"github.com/disarm/disarm/pager"
)

const standInGroup = "/subscriptions/11111111-0000-4000-8000-000000000001/resourceGroups/shop"

func TestWhatAMaintainerNeedsStays(t *testing.T) {
	const requestID = "0a6bad2e-0209-4a86-b76d-8dbc054649b9"
	body := `{
		"id": "GROUP/providers/Microsoft.Network/privateEndpoints/MyLink01", "name": "MyLink01", "type": "Microsoft.Network/privateEndpoints",
		"location": "West Europe", "sku": {"name": "Standard_D2s_v3"}, "systemData": {"createdAt": "2024-05-06T10:58:22.76Z"},
		"tags": {"expires": "2027-01-01", "hidden-link:GROUP": "GROUP"},
		"identity": {"userAssignedIdentities": {"GROUP/providers/Microsoft.ManagedIdentity/userAssignedIdentities/café": {}}},
		"properties": {
			"provisioningState": "Deleting", "addressPrefix": "10.0.0.0/24", "diskSizeGB": 30, "http20Enabled": true, "fqdn": "db.database.windows.net",
			"activeKey": {"keyUrl": "https://kv.vault.azure.net/keys/disks"}, "privateLinkServiceConnections": [{"status": "Approved"}]
		},
		"error": {"code": "InUseNetworkSecurityGroupCannotBeDeletedAtThisTime", "message": "'MyLink01' is 'Updating', and GROUP/x/Y1 uses it. See https://aka.ms/deletensg."}
	}`
	headers := map[string]string{
		"retry-after": "10", "x-ms-correlation-request-id": requestID, "x-ms-ratelimit-remaining-subscription-reads": "249",
		"x-ms-ratelimit-remaining-resource": "Microsoft.Compute/HighCostGet3Min;107,Microsoft.Compute/HighCostGet30Min;827",
	}
	c := call{url: site + "?api-version=2024-01-01-preview&forceDeletion=true", response: strings.ReplaceAll(body, "GROUP", group), received: http.Header{}}
	for name, value := range headers {
		c.received.Set(name, value)
	}
	query := `resources | where id has_any ("GROUP", "checkout", "2fcheckout", "10.0.0.4") | project id, tags`
	got := exchanges(t, record(t, c, call{method: http.MethodPost, url: graph, request: `{"query": ` + toJSON(strings.ReplaceAll(query, "GROUP", group[1:])) + `}`}))

	assert.Equal(t, endpoint+strings.Replace(c.url, group, standInGroup, 1), got[0].URL)
	assert.Equal(t, headers, got[0].Response.Headers)
	assert.JSONEq(t, strings.ReplaceAll(body, "GROUP", standInGroup), toJSON(got[0].Response.Body))
	assert.Equal(t, map[string]any{"query": strings.ReplaceAll(query, "GROUP", standInGroup[1:])}, got[1].Request.Body)
}

func TestHiddenValuesSpareOrdinaryWords(t *testing.T) {
	r := New(io.Discard)
	properties(`"displayName": "Storage", "userName": "administrator", "tags": {"a": "do not delete", "b": "read-only"}`).send(t, r)
	for _, text := range []string{
		"Please do not delete the read-only storage account of Microsoft.Storage, or ask an administrator.",
		"Level 2: lro.Put sends If-None-Match for properties.subnet.id, and the run's groups are disarm-live-a7b-*.",
		`the action "delete" is 'Updating'`, "teardown v0.0.0-20270102080622-647055e1a2b3+dirty go1.26.8",
	} {
		assert.Equal(t, text, r.Text(text))
	}
}

func TestETagsKeepTheirForm(t *testing.T) {
	const weak = `W/"7c9e6679-7425-40de-944b-e07fc1f90ae7"`
	got := exchanges(t, record(t, call{sent: http.Header{"If-Match": {weak[2:]}, "If-None-Match": {"*"}}, response: `{"etag": ` + toJSON(weak) + `}`}))[0]
	const standIn = `"11111111-0000-4000-8000-000000000002"`
	assert.Equal(t, map[string]string{"if-match": standIn, "if-none-match": "*"}, got.Request.Headers)
	assert.Equal(t, map[string]any{"etag": "W/" + standIn}, got.Response.Body)
}

func TestNamesStayInQueriesAndPaths(t *testing.T) {
	query := `resources | where a in ("` + subscription + `/unseen-group", "logs")`
	got := record(t,
		properties(`"uri": "https://logs.blob.core.windows.net/"`), call{method: http.MethodPost, url: graph, request: `{"query": ` + toJSON(query) + `}`},
		call{url: endpoint + ":443" + group + "/providers/Microsoft.Network/dnsZones/a/TXT/@"},
	)
	assert.Contains(t, got, `/unseen-group\", \"logs\")`)
	assert.Contains(t, got, "/dnsZones/a/TXT/@")
}

func TestEqualValuesHaveEqualPlaceholders(t *testing.T) {
	got := exchanges(t, record(t, call{response: `{"tags": {"a": "red", "b": "blue", "c": "red"}}`}))
	assert.JSONEq(t, `{"tags": {"a": "hidden-1", "b": "hidden-2", "c": "hidden-1"}}`, toJSON(got[0].Response.Body))
}

func TestRetriesPagesAndPollsAreRecordedWithTheirTimes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const network = group + "/providers/Microsoft.Network/virtualNetworks/a"
		server, err := armtest.NewServer(nil)
		require.NoError(t, err)
		defer server.Close()
		require.NoError(t, server.Load([]byte(`[{"id": "`+network+`", "location": "westeurope"}]`)))
		require.NoError(t, server.Inject(
			armtest.Fault{Kind: armtest.EmptyPages, ID: group + "/resources"}, armtest.Fault{Kind: armtest.DropBefore, Method: http.MethodDelete, Count: 1},
		))
		var out strings.Builder
		options := server.ClientOptions()
		New(&out).Attach(options)
		client, err := arm.NewClient("test", "v1.0.0", server.Credential(), options)
		require.NoError(t, err)

		_, err = pager.All(pager.List[json.RawMessage](t.Context(), client, group+"/resources?api-version=2021-04-01", nil))
		require.NoError(t, err)
		req, err := runtime.NewRequest(t.Context(), http.MethodDelete, client.Endpoint()+network+"?api-version=2024-05-01")
		require.NoError(t, err)
		resp, err := client.Pipeline().Do(req)
		require.NoError(t, err)
		poller, err := lro.NewPoller[struct{}](resp, client.Pipeline(), nil)
		require.NoError(t, err)
		_, err = lro.Wait(t.Context(), poller, nil)
		require.NoError(t, err)

		got, want := exchanges(t, out.String()), server.Requests()
		require.Len(t, got, len(want))
		for i, request := range want {
			assert.Equal(t, fmt.Sprint(request.Method, request.Status), fmt.Sprint(got[i].Method, got[i].Status))
			assert.WithinRange(t, request.Time, got[i].Time, got[i].Time.Add(time.Duration(got[i].Milliseconds+1)*time.Millisecond))
		}
		assert.Contains(t, toJSON(got[0].Response.Body), `"nextLink":"`+got[1].URL+`"`)
		assert.NotEmpty(t, got[2].Error)
		assert.Equal(t, got[3].Response.Headers["azure-asyncoperation"], got[4].URL)
	})
}

func classify(method, address string, status int, body string) errclass.Info {
	u, _ := url.Parse(address)
	return errclass.Classify(runtime.NewResponseError(&http.Response{
		StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body)), Request: &http.Request{Method: method, URL: u},
	}))
}

func TestRecordedErrorsKeepTheirMeaning(t *testing.T) {
	type row struct {
		Name, Method, Path, Body string
		Status                   int
	}
	for _, e := range recorded.Read[row](t, "errors.jsonl") {
		if !json.Valid([]byte(e.Body)) {
			continue
		}
		c := call{method: e.Method, url: endpoint + e.Path, status: cmp.Or(e.Status, http.StatusBadRequest), response: e.Body}
		var out strings.Builder
		r := New(&out)
		c.send(t, r)
		got := exchanges(t, out.String())[0]
		before, after := classify(c.method, c.url, c.status, e.Body), classify(got.Method, got.URL, got.Status, toJSON(got.Response.Body))
		for i, id := range before.Blockers {
			before.Blockers[i] = r.redact.identities(id)
		}
		before.Message = after.Message
		assert.Equal(t, before, after, "%s\n%s", e.Name, e.Body)
	}
}

func TestRecordedPollsMatchTheirHeaders(t *testing.T) {
	type step struct {
		Method, URL string
		Status      int
		Headers     map[string]string
		Body        json.RawMessage
	}
	matched := 0
	for _, operation := range recorded.Read[struct{ Steps []step }](t, "operations.jsonl") {
		var calls []call
		for _, s := range operation.Steps {
			c := call{method: s.Method, url: s.URL, status: s.Status, response: string(s.Body), received: http.Header{}}
			for name, value := range s.Headers {
				c.received.Set(name, value)
			}
			calls = append(calls, c)
		}
		announced := map[string]string{}
		for i, got := range exchanges(t, record(t, calls...)) {
			if want, ok := announced[endpoint+calls[i].url]; ok {
				assert.Equal(t, want, got.URL)
				assert.NotRegexp(t, `[?&][tcsh]=[^h]`, got.URL)
				matched++
			}
			for _, name := range []string{"location", "azure-asyncoperation"} {
				announced[calls[i].received.Get(name)] = got.Response.Headers[name]
			}
			var before, after struct{ Status any }
			_, _ = json.Unmarshal(operation.Steps[i].Body, &before), json.Unmarshal([]byte(toJSON(got.Response.Body)), &after)
			if status, ok := before.Status.(string); ok && got.Method == http.MethodGet && !strings.ContainsAny(status, ":=") { // two providers append their progress
				assert.Equal(t, status, after.Status)
			}
		}
	}
	assert.Greater(t, matched, 300)
}

func TestRecordedResourcesKeepTheirIDsAndStates(t *testing.T) {
	id := regexp.MustCompile(`(?i)"/subscriptions/[^"]+"`)
	type resource struct {
		Name, Type, Location, Kind string
		Properties                 struct{ ProvisioningState string }
	}
	for _, estate := range append(recorded.Estates(t), recorded.PlatformEstates(t)...) {
		var out strings.Builder
		r := New(&out)
		call{response: toJSON(map[string]any{"value": estate.Resources})}.send(t, r)
		got := toJSON(exchanges(t, out.String())[0].Response.Body)
		want := r.redact.identities(toJSON(map[string]any{"value": estate.Resources}))
		assert.ElementsMatch(t, id.FindAllString(want, -1), id.FindAllString(got, -1), estate.Name)

		var before, after struct{ Value []resource }
		require.NoError(t, errors.Join(json.Unmarshal([]byte(want), &before), json.Unmarshal([]byte(got), &after)))
		assert.Equal(t, before, after, estate.Name)
	}
}

// BenchmarkListing shows that the cost for each byte does not grow with the size of a body.
func BenchmarkListing(b *testing.B) {
	for _, size := range []int{100, 1000, 10000} {
		var items []string
		for i := range size {
			items = append(items, fmt.Sprintf(`{"id": "%s%d", "name": "checkout%[2]d", "tags": {"build": "run-%[2]d"}, "properties": {"uniqueId": "%032[2]x",
				"provisioningState": "Succeeded", "adminPassword": "secret-%[2]d"}}`, site, i))
		}
		c := call{response: `{"value": [` + strings.Join(items, ",") + `]}`}
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			b.SetBytes(int64(len(c.response)))
			for b.Loop() {
				c.send(b, New(io.Discard))
			}
		})
	}
}
