package pager

import (
	"context"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"golang.org/x/net/http/httpguts"
)

// connection sends the requests for pages to ARM.
type connection struct {
	pipeline runtime.Pipeline
	endpoint *url.URL
	header   http.Header // the caller's
}

func connectionOf(client *arm.Client) (connection, error) {
	if client == nil {
		return connection{}, invalidf("the client is nil")
	}
	return newConnection(client.Pipeline(), client.Endpoint(), nil)
}

func newConnection(pl runtime.Pipeline, endpoint string, header http.Header) (connection, error) {
	u, err := url.Parse(endpoint)
	switch {
	case err != nil, u.Hostname() == "", u.Scheme != "https" && u.Scheme != "http":
		return connection{}, invalidf(`the endpoint %.200q is not a URL such as "https://management.azure.com"`, endpoint)
	case strings.ContainsAny(endpoint, "?#"):
		return connection{}, invalidf("the endpoint has a query or a fragment, so no path can follow it")
	case reflect.ValueOf(pl).IsZero(): // a Pipeline cannot be compared, and shows nothing of what it holds
		return connection{}, invalidf("the pipeline is the zero value: make one with runtime.NewPipeline")
	}
	// net/http would refuse such a header too, but with an error that looks transient and would be retried.
	for name, values := range header {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(strings.Join(values, ",")) {
			return connection{}, invalidf("the header %.100q has a character that HTTP cannot carry", name)
		}
	}
	return connection{pl, u, header}, nil
}

// send makes a GET, or a POST where there is a body. Any status but 200 and 204 is an error.
func (c connection) send(ctx context.Context, url string, body any) (*http.Response, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	req, err := runtime.NewRequest(ctx, method, url)
	if err == nil && body != nil {
		err = runtime.MarshalAsJSON(req, body)
	}
	if err != nil {
		return nil, invalidf("building the request: %w", err)
	}
	req.Raw().Header.Set("Accept", "application/json")
	// policy.WithHTTPHeader is not used, because it would replace the headers that the caller has set in that way.
	// Each request gets its own copy, since the pipeline's policies may change it.
	for name, values := range c.header.Clone() {
		req.Raw().Header[http.CanonicalHeaderKey(name)] = values
	}
	resp, err := c.pipeline.Do(req)
	if err != nil {
		return nil, err
	}
	if !runtime.HasStatusCode(resp, http.StatusOK, http.StatusNoContent) {
		return nil, runtime.NewResponseError(resp)
	}
	return resp, nil
}
