package transcript

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and wins
	goleak.VerifyTestMain(m)
}

const (
	endpoint     = "https://management.azure.com"
	subscription = "3f2a9c1e-7b4d-4e8a-9c3b-1d5e7f9a2b4c"
	group        = "/subscriptions/" + subscription + "/resourceGroups/shop"
	site         = group + "/providers/Microsoft.Web/sites/checkout"
	graph        = "/providers/Microsoft.ResourceGraph/resources"
	bearerToken  = "made-up-bearer"
)

type credential struct{}

func (credential) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: bearerToken, ExpiresOn: time.Now().Add(time.Hour)}, nil
}

// call is a request and its answer. It is also the transport that gives that answer, so nothing leaves the process.
type call struct {
	method, url       string // default: a GET of site
	request, response string
	status            int // default: 200
	sent, received    http.Header
	err               error
}

func (c *call) Do(req *http.Request) (*http.Response, error) {
	if c.err != nil {
		return nil, c.err
	}
	return &http.Response{StatusCode: max(c.status, http.StatusOK), Header: c.received, Body: io.NopCloser(strings.NewReader(c.response)), Request: req}, nil
}

// send makes the call through an azcore client that r is attached to.
func (c call) send(t require.TestingT, r *Recorder) {
	options := &arm.ClientOptions{DisableRPRegistration: true}
	options.Transport, options.Retry.MaxRetries = &c, -1
	r.Attach(options)
	client, err := arm.NewClient("test", "v1.0.0", credential{}, options)
	require.NoError(t, err)
	if c.url == "" {
		c.url = site
	}
	if strings.HasPrefix(c.url, "/") {
		c.url = endpoint + c.url
	}
	req, err := runtime.NewRequest(policy.WithHTTPHeader(context.Background(), c.sent), c.method, c.url)
	require.NoError(t, err)
	if c.request != "" {
		require.NoError(t, req.SetBody(streaming.NopCloser(strings.NewReader(c.request)), "application/json"))
	}
	_, _ = client.Pipeline().Do(req) // some calls are meant to fail
}

// record returns the transcript of the calls.
func record(t require.TestingT, calls ...call) string {
	var out bytes.Buffer
	r := New(&out)
	for _, c := range calls {
		c.send(t, r)
	}
	require.NoError(t, r.Close())
	require.Len(t, exchanges(t, out.String()), len(calls))
	return out.String()
}

func exchanges(t require.TestingT, transcript string) (all []exchange) {
	for line := range strings.Lines(transcript) {
		var e exchange
		require.NoError(t, json.Unmarshal([]byte(line), &e), line)
		if e.Event == "exchange" {
			all = append(all, e)
		}
	}
	return all
}

func toJSON(value any) string {
	data, _ := encode(value)
	return strings.TrimSpace(string(data))
}

func properties(members string) call {
	return call{response: `{"id": "` + site + `", "properties": {` + members + `}}`}
}

func refusal(message string) call {
	return call{status: http.StatusBadRequest, response: `{"error": {"code": "BadRequest", "message": ` + toJSON(message) + `}}`}
}
