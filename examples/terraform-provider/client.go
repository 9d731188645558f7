package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/lro"
	"github.com/disarm/disarm/pager"
)

// client sends all of the provider's requests to ARM. Terraform works on ten resources at once, each in
// its own call. Their deletes share one deleter.Client, so they share a request budget, and writes under
// one parent run one at a time. Writes and reads go through an arm.Client, so they are outside that budget.
type client struct {
	arm     *arm.Client
	deleter *deleter.Client
}

func newClient(cred azcore.TokenCredential, options azcore.ClientOptions) (*client, error) {
	opts := arm.ClientOptions{ClientOptions: options, DisableRPRegistration: true} // otherwise a read during a plan could register a provider
	armClient, err := arm.NewClient("terraform-provider-disarm", "v0.1.0", cred, &opts)
	if err != nil {
		return nil, err
	}
	deleterClient, err := deleter.NewClient(cred, &deleter.ClientOptions{ClientOptions: opts})
	if err != nil {
		return nil, err
	}
	return &client{arm: armClient, deleter: deleterClient}, nil
}

// A target is a resource at one api-version.
type target struct{ id, apiVersion string }

// checkID refuses an id that could address something other than it appears to. It is the deleter's own
// check, so the provider creates nothing that it could not delete.
func checkID(id string) error {
	return deleter.NewGraph(nil).Add(deleter.Resource{ID: id})
}

func (c *client) get(ctx context.Context, t target) (json.RawMessage, error) {
	resp, err := c.send(ctx, http.MethodGet, t, nil) //nolint:bodyclose // the pipeline has closed it
	if err != nil {
		return nil, err
	}
	if !runtime.HasStatusCode(resp, http.StatusOK) {
		return nil, runtime.NewResponseError(resp)
	}
	var body json.RawMessage
	err = runtime.UnmarshalAsJSON(resp, &body)
	return body, err
}

// create blocks until the resource has settled. With an error it returns the last read, if there was one.
func (c *client) create(ctx context.Context, t target, body json.RawMessage) (json.RawMessage, error) {
	begin := func(ctx context.Context, _ string) (*runtime.Poller[json.RawMessage], error) {
		return c.beginPut(ctx, t, body)
	}
	get := func(ctx context.Context) (json.RawMessage, error) { return c.get(ctx, t) }
	return lro.Put(ctx, begin, get, writeOptions(ctx, t))
}

// update is create for a resource that exists. prior is the body that the plan has compared the new one with. Each
// attempt starts from a fresh read, so a subnet that another resource block has just added to a network stays.
func (c *client) update(ctx context.Context, t target, prior, planned json.RawMessage) (json.RawMessage, error) {
	get := func(ctx context.Context) (json.RawMessage, error) { return c.get(ctx, t) }
	begin := func(ctx context.Context, current json.RawMessage) (*runtime.Poller[json.RawMessage], error) {
		body, err := withUnmanagedItems(planned, prior, current)
		if err != nil {
			return nil, err
		}
		return c.beginPut(ctx, t, body)
	}
	return lro.Update(ctx, get, begin, writeOptions(ctx, t))
}

func (c *client) beginPut(ctx context.Context, t target, body json.RawMessage) (*runtime.Poller[json.RawMessage], error) {
	resp, err := c.send(ctx, http.MethodPut, t, body) //nolint:bodyclose // the pipeline has closed it
	if err != nil {
		return nil, err
	}
	return lro.NewPoller[json.RawMessage](resp, c.arm.Pipeline(), nil)
}

func writeOptions(ctx context.Context, t target) *lro.Options {
	return &lro.Options{ID: t.id, OnProgress: func(p lro.Progress) {
		fields := map[string]any{"id": t.id, "status": p.Status, "next": p.NextPoll.String()}
		if p.Err != nil {
			fields["reason"] = p.Err.Error()
		}
		tflog.Info(ctx, "waiting for a write", fields)
	}}
}

// delete blocks until the resource is gone. It changes nothing else: a group that holds what Terraform does not manage
// stays, and so does a parent whose delete ARM refuses for such a child.
func (c *client) delete(ctx context.Context, t target) error {
	return c.deleter.Delete(ctx, t.id, &deleter.DeleteOptions{APIVersion: t.apiVersion, OnEvent: func(e deleter.Event) {
		if e.Kind == deleter.EventWait {
			tflog.Info(ctx, "waiting for a delete", map[string]any{"id": e.ID, "reason": e.Reason, "blocked_by": e.BlockedBy, "next": e.Wait.String()})
		}
	}})
}

// listed is one item of ARM's list of resources.
type listed struct {
	ID       string            `json:"id"`
	Location string            `json:"location"`
	Tags     map[string]string `json:"tags"`
}

// find returns the one resource of a type and name in a subscription or group. ARM filters a page after
// cutting it, so the first pages are often empty.
func (c *client) find(ctx context.Context, scope, resourceType, name string) (listed, error) {
	quote := strings.NewReplacer("'", "''").Replace
	query := url.Values{
		"api-version": {"2021-04-01"},
		"$filter":     {fmt.Sprintf("resourceType eq '%s' and name eq '%s'", quote(resourceType), quote(name))},
	}
	return pager.One(pager.List[listed](ctx, c.arm, requestURI(scope+"/resources", query), nil))
}

func (c *client) send(ctx context.Context, method string, t target, body json.RawMessage) (*http.Response, error) {
	if err := checkID(t.id); err != nil {
		return nil, err
	}
	uri := requestURI(t.id, url.Values{"api-version": {t.apiVersion}})
	req, err := runtime.NewRequest(ctx, method, strings.TrimSuffix(c.arm.Endpoint(), "/")+uri)
	if err != nil {
		return nil, err
	}
	if body != nil {
		if err := runtime.MarshalAsJSON(req, body); err != nil {
			return nil, err
		}
	}
	return c.arm.Pipeline().Do(req)
}

func requestURI(path string, query url.Values) string {
	return (&url.URL{Path: path, RawQuery: query.Encode()}).RequestURI()
}
