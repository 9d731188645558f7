package armretry

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/resend"
)

// This file recognizes ARM's requests, and makes the requests and the one response of this package.

// isWriteToARM goes by the path, because each cloud has its own host. A blob in a container that is called
// "subscriptions" has such a path too, but no api-version.
func isWriteToARM(req *http.Request) bool {
	switch req.Method {
	case http.MethodPut, http.MethodPatch, http.MethodPost, http.MethodDelete:
	default:
		return false
	}
	if req.URL == nil {
		return false
	}
	first, _, _ := strings.Cut(strings.TrimLeft(req.URL.Path, "/"), "/")
	return (strings.EqualFold(first, "subscriptions") || strings.EqualFold(first, "providers")) && req.URL.Query().Has("api-version")
}

// write sends the caller's request, with a condition that may be nil.
func (c *call) write(ctx context.Context, condition http.Header) (*http.Response, error) {
	req := c.req.Clone(ctx)
	if req.Header == nil {
		req.Header = http.Header{}
	}
	maps.Copy(req.Header, condition)
	return c.send(req, c.body)
}

func (c *call) send(req *http.Request, body []byte) (*http.Response, error) {
	req.Body, req.GetBody, req.ContentLength = nil, nil, int64(len(body))
	if len(body) > 0 {
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		req.Body, _ = req.GetBody()
	}
	resp, err := c.next(req, body)
	if err == nil && resp.Request == nil {
		resp.Request = req // errclass needs it to tell the target from a blocker
	}
	return resp, err
}

// get reads a path on the write's own host, with the write's token. Any status but 2xx is an error.
func (c *call) get(ctx context.Context, path, version string) (*http.Response, error) {
	// azcore would add the headers of the context further down, an If-Match too. The refused write shows them all.
	req := c.req.Clone(policy.WithHTTPHeader(ctx, http.Header{}))
	req.Method, req.Header = http.MethodGet, c.resp.Request.Header.Clone()
	req.URL = &url.URL{Scheme: req.URL.Scheme, Host: req.URL.Host, Path: path, RawQuery: url.Values{"api-version": {version}}.Encode()}
	if path == c.req.URL.Path {
		req.URL.RawPath = c.req.URL.RawPath // a name may hold an escaped slash
	}
	maps.DeleteFunc(req.Header, func(name string, _ []string) bool {
		return strings.HasPrefix(name, "Content-") || strings.HasPrefix(name, "If-") || name == "Accept-Encoding"
	})
	resp, err := c.send(req, nil)
	if err != nil {
		return nil, err
	}
	if _, err := runtime.Payload(resp); err != nil { // this closes the body
		return nil, err
	}
	if resp.StatusCode/100 != 2 {
		return nil, runtime.NewResponseError(resp)
	}
	return resp, nil
}

// readTarget reads the resource that the write is for, at the write's own api-version.
func (c *call) readTarget(ctx context.Context) (resend.Reading, error) {
	resp, err := c.get(ctx, c.req.URL.Path, c.req.URL.Query().Get("api-version"))
	if resend.NothingToRead(err) {
		return resend.Reading{}, nil
	}
	var body map[string]any
	if err == nil {
		err = runtime.UnmarshalAsJSON(resp, &body)
	}
	if err != nil {
		return resend.Reading{}, err
	}
	return resend.ReadingOf(body, resp.Header), nil
}

// readBlocker reads a resource of any type. The write's api-version would not do for another provider's.
func (c *call) readBlocker(ctx context.Context, id armid.ID) (body map[string]any, err error) {
	provider, err := c.versions.Provider(ctx, c.req.URL.Host, id, c.get)
	if err != nil {
		return nil, err
	}
	err = provider.Try(id, func(version string) error {
		resp, err := c.get(ctx, id.String(), version)
		if err != nil {
			return err
		}
		return runtime.UnmarshalAsJSON(resp, &body)
	})
	return body, err
}

// clientsRetry reports whether azcore or go-azure-sdk sends a request again by itself after this status.
func clientsRetry(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusFailedDependency, http.StatusTooManyRequests:
		return true
	}
	return status >= http.StatusInternalServerError
}

// withheldResponse replaces ARM's refusal by one that no client retries. It keeps ARM's headers, for their request ids.
func withheldResponse(refused *http.Response, why, refusal error) *http.Response {
	const code = "ResendWithheld"
	message := fmt.Sprintf("armretry: %v. ARM's answer was: %v", why, refusal)
	body, _ := json.Marshal(map[string]map[string]string{"error": {"code": code, "message": message}})

	resp := *refused
	resp.Status, resp.StatusCode = "409 Conflict", http.StatusConflict
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	resp.Header = http.Header{}
	for name, values := range refused.Header {
		if !strings.HasPrefix(name, "Content-") && !strings.Contains(name, "Retry-After") {
			resp.Header[name] = values
		}
	}
	resp.Header.Set("Content-Type", "application/json")
	resp.Header.Set("X-Ms-Error-Code", code)
	return &resp
}
