package armtest_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/disarm/disarm/armtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func start(t *testing.T, opts *armtest.Options, faults ...armtest.Fault) (*armtest.Server, *arm.Client) {
	t.Helper()
	server, err := armtest.NewServer(opts)
	require.NoError(t, err)
	t.Cleanup(server.Close)
	require.NoError(t, server.Load([]byte(estate)))
	require.NoError(t, server.Inject(faults...))
	client, err := arm.NewClient("test", "v1.0.0", server.Credential(), server.ClientOptions())
	require.NoError(t, err)
	return server, client
}

// send sends one request, and does not follow its operation.
func send(t *testing.T, client *arm.Client, method, path, body string) *http.Response {
	t.Helper()
	req, err := runtime.NewRequest(t.Context(), method, client.Endpoint()+path+"?api-version=2024-03-01")
	require.NoError(t, err)
	if method == http.MethodPut {
		require.NoError(t, req.SetBody(streaming.NopCloser(strings.NewReader(body)), "application/json"))
	}
	resp, err := client.Pipeline().Do(req)
	require.NoError(t, err)
	return resp
}

// do sends a request and follows it to its end with azcore's own poller.
func do(t *testing.T, client *arm.Client, method, path string) (map[string]any, error) {
	t.Helper()
	resp := send(t, client, method, path, `{"location": "westus"}`)
	if resp.StatusCode >= http.StatusBadRequest {
		return nil, runtime.NewResponseError(resp)
	}
	if method == http.MethodGet {
		var body map[string]any
		return body, runtime.UnmarshalAsJSON(resp, &body)
	}
	poller, err := runtime.NewPoller[map[string]any](resp, client.Pipeline(), nil)
	require.NoError(t, err)
	return poller.PollUntilDone(t.Context(), nil)
}

func code(t *testing.T, client *arm.Client, method, path string) string {
	t.Helper()
	_, err := do(t, client, method, path)
	if err == nil {
		return ""
	}
	var refusal *azcore.ResponseError
	require.ErrorAs(t, err, &refusal)
	return refusal.ErrorCode
}

func TestFailedCreateLeavesTheResource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := start(t, nil, armtest.Fault{Kind: armtest.FailOperation, Method: "PUT", Code: "AllocationFailed"})
		assert.Equal(t, "AllocationFailed", code(t, client, "PUT", vmID+"2"))
		assert.True(t, server.Exists(vmID+"2"))
		assert.Empty(t, code(t, client, "DELETE", vmID+"2"))
		assert.False(t, server.Exists(vmID+"2"))
	})
}

func TestStaleReferencePasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, client := start(t, nil, armtest.Fault{Kind: armtest.StaleReference, ID: vmID, Lag: time.Minute})
		assert.Empty(t, code(t, client, "DELETE", vmID))
		assert.Equal(t, "NicInUse", code(t, client, "DELETE", nicID))
		time.Sleep(time.Minute)
		assert.Empty(t, code(t, client, "DELETE", nicID))
	})
}

func TestListingFaults(t *testing.T) {
	const listing = "/subscriptions/s/resources"
	for kind, items := range map[armtest.FaultKind]int{armtest.EmptyPages: 0, armtest.SmallPages: 1} {
		_, client := start(t, nil, armtest.Fault{Kind: kind, ID: listing})
		page, err := do(t, client, "GET", listing)
		require.NoError(t, err)
		assert.Len(t, page["value"], items)
		assert.NotEmpty(t, page["nextLink"])
	}
}

func TestLags(t *testing.T) {
	for kind, read := range map[armtest.FaultKind]string{armtest.LagReads: "", armtest.LagLists: "ResourceNotFound"} {
		synctest.Test(t, func(t *testing.T) {
			server, client := start(t, nil, armtest.Fault{Kind: kind})
			assert.Empty(t, code(t, client, "DELETE", vmID))
			assert.False(t, server.Exists(vmID))
			assert.Equal(t, read, code(t, client, "GET", vmID))
			page, err := do(t, client, "GET", "/subscriptions/s/resources")
			require.NoError(t, err)
			assert.Equal(t, kind == armtest.LagLists, len(page["value"].([]any)) == 2)
		})
	}
}

func TestDroppedRequestsAreLoggedWithNoStatus(t *testing.T) {
	for _, kind := range []armtest.FaultKind{armtest.DropBefore, armtest.DropAfter} {
		synctest.Test(t, func(t *testing.T) {
			server, client := start(t, nil, armtest.Fault{Kind: kind, Count: 1})
			assert.Empty(t, code(t, client, "DELETE", vmID))
			log := server.Requests()
			assert.Equal(t, []int{0, 202, 200}, []int{log[0].Status, log[1].Status, log[2].Status})
			assert.True(t, log[2].Poll)

			log[0].Query["api-version"][0] = "changed"
			assert.Equal(t, "2024-03-01", server.Requests()[0].Query.Get("api-version"))
		})
	}
}

func TestTimeScale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, client := start(t, &armtest.Options{TimeScale: 20})
		began := time.Now()
		assert.Empty(t, code(t, client, "DELETE", vmID))
		assert.Equal(t, 3*time.Second, time.Since(began), "Retry-After 10 and 30 become 1 and 2")
	})
}

func TestAClientThatKnowsOnlyURLAndCertificateSignsIn(t *testing.T) {
	server, _ := start(t, &armtest.Options{Listen: true})
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(server.Certificate()))
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	defer transport.CloseIdleConnections()
	opts := server.ClientOptions()
	opts.Transport = &http.Client{Transport: transport}

	cred, err := azidentity.NewClientSecretCredential("tenant", "client", "hunter2",
		&azidentity.ClientSecretCredentialOptions{ClientOptions: opts.ClientOptions, DisableInstanceDiscovery: true})
	require.NoError(t, err)
	client, err := arm.NewClient("test", "v1.0.0", cred, opts)
	require.NoError(t, err)
	assert.Equal(t, "NicInUse", code(t, client, "DELETE", nicID))
	for _, r := range server.Requests() {
		assert.NotContains(t, string(r.Body), "hunter2")
	}
}

func TestBadInputIsRefused(t *testing.T) {
	_, err := armtest.NewServer(&armtest.Options{TimeScale: -1})
	assert.ErrorContains(t, err, "time scale")

	server, client := start(t, nil)
	assert.ErrorContains(t, server.Load([]byte(`{"id": "`+vmID+`2"}`), []byte(`{"name": "x"}`)), `body 2: its "id"`)
	assert.False(t, server.Exists(vmID+"2"))

	for want, fault := range map[string]armtest.Fault{
		"unknown kind":               {Kind: "typo"},
		"not a whole id":             {ID: "vm"},
		`Method "DELTE"`:             {Method: "DELTE"},
		`ID "/subscriptions/s/rg/x"`: {ID: "/subscriptions/s/rg/x"},
		"starts no operation":        {Kind: armtest.FailOperation, Method: "get"},
		"would never match":          {Poll: true, Method: "DELETE"},
		"takes no Lag":               {ID: vmID, Lag: time.Minute},
		"takes no N":                 {N: 2},
		"takes no Status":            {Kind: armtest.DropAfter, Status: 503},
		"Compute/virtualMachines":    {ID: "/subscriptions/s/resourceGroups/rg/providers/Compute/virtualMachines/vm"},
		"negative":                   {Count: -1},
		"that of an error":           {Status: 42},
		"takes no Method":            {Kind: armtest.StaleReference, Method: "DELETE"},
		"not apply to poll":          {Kind: armtest.FailOperation, Poll: true},
	} {
		assert.ErrorContains(t, server.Inject(armtest.Fault{Code: "Valid"}, fault), want)
	}
	assert.Empty(t, code(t, client, "GET", vmID), "no fault was turned on")
	assert.Panics(t, func() { server.Handle("DELTE "+vmID, nil) })
}

func TestAMalformedIDIsNotTakenForAnAbsentOne(t *testing.T) {
	server, _ := start(t, nil)
	for _, id := range []string{
		"", "vm", vmID + "/extensions", vmID + "?api-version=1", strings.Replace(vmID, "/providers", "", 1),
		strings.Replace(vmID, "resourceGroups", "resourceGroup", 1), strings.Replace(vmID, "/rg/", "//", 1),
	} {
		assert.Panics(t, func() { server.Exists(id) }, id)
	}
	assert.False(t, server.Exists(vmID+"2"))
}

func TestChangingAndInspectingTheEstate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unused := armtest.Fault{Method: "put", ID: vmID, Code: "Never"}
		server, client := start(t, &armtest.Options{Throttle: true}, unused, armtest.Fault{ID: nicID, Code: "Once", Count: 1})
		assert.Equal(t, "Once", code(t, client, "GET", nicID))
		assert.Equal(t, []armtest.Fault{unused}, server.UnusedFaults())
		request := server.Requests()[0]
		assert.Equal(t, "GET "+nicID+": 400 Once", request.String())
		assert.Contains(t, request.Header.Get("User-Agent"), "test/v1.0.0")

		assert.Contains(t, string(server.Body(nicID)), vmID)
		server.Remove(vmID)
		assert.Nil(t, server.Body(vmID))
		assert.Equal(t, time.Now(), server.GoneAt(vmID))

		for range 251 {
			assert.Empty(t, code(t, client, "GET", nicID))
		}
		assert.True(t, slices.ContainsFunc(server.Requests(), func(r armtest.Request) bool { return r.Code == "SubscriptionRequestsThrottled" }))

		server.Handle("GET "+nicID, nil)
		_, err := do(t, client, "GET", nicID)
		assert.ErrorContains(t, err, "404")
	})
}
