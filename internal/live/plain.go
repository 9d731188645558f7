package live

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/lro"
)

// object is a JSON object.
type object = map[string]any

// plainClient stands for a user's SDK client. It is azcore and nothing more, at fixed api-versions.
type plainClient struct{ *arm.Client }

// apiVersions has an entry for each namespace or top-level type that the suite sends its own requests to.
var apiVersions = map[string]string{
	"microsoft.authorization":           catalog.LocksAPIVersion,
	"microsoft.compute":                 "2024-07-01",
	"microsoft.compute/disks":           "2024-03-02",
	"microsoft.insights":                "2021-05-01-preview",
	"microsoft.keyvault":                "2023-07-01",
	"microsoft.managedidentity":         "2023-01-31",
	"microsoft.network":                 "2024-05-01",
	"microsoft.network/privatednszones": "2024-06-01",
	"microsoft.storage":                 "2023-05-01",
}

// apiVersionOf takes the path of a resource, a collection or an action.
func apiVersionOf(path string) string {
	const providers = "/providers/"
	path = armid.Key(path)
	if i := strings.LastIndex(path, providers); i >= 0 {
		if parts := strings.Split(path[i+len(providers):], "/"); len(parts) > 1 {
			if version, ok := apiVersions[parts[0]+"/"+parts[1]]; ok {
				return version
			}
			return apiVersions[parts[0]]
		}
	}
	return catalog.ResourcesAPIVersion
}

// call is one request. Its body and header may be nil.
type call struct {
	method, path string
	body         object
	header       http.Header
}

// send makes the call. Any status but 2xx is an error.
func (c plainClient) send(ctx context.Context, call call) (*http.Response, error) {
	req, err := runtime.NewRequest(ctx, call.method, runtime.JoinPaths(c.Endpoint(), call.path)+"?api-version="+apiVersionOf(call.path))
	if err != nil {
		return nil, err
	}
	maps.Copy(req.Raw().Header, call.header)
	if call.body != nil {
		if err := runtime.MarshalAsJSON(req, call.body); err != nil {
			return nil, err
		}
	}
	resp, err := c.Pipeline().Do(req)
	if err == nil && resp.StatusCode/100 != 2 {
		return nil, runtime.NewResponseError(resp)
	}
	return resp, err
}

// begin makes the call, and returns a poller for its operation.
func (c plainClient) begin(ctx context.Context, call call) (*runtime.Poller[json.RawMessage], error) {
	resp, err := c.send(ctx, call)
	if err != nil {
		return nil, err
	}
	return lro.NewPoller[json.RawMessage](resp, c.Pipeline(), nil)
}

// beginner returns the call in the form that package lro takes.
func (c plainClient) beginner(call call) func(context.Context, string) (*runtime.Poller[json.RawMessage], error) {
	return func(ctx context.Context, _ string) (*runtime.Poller[json.RawMessage], error) {
		return c.begin(ctx, call)
	}
}

// complete makes the call once, and blocks until its operation has ended.
func (c plainClient) complete(ctx context.Context, call call) error {
	poller, err := c.begin(ctx, call)
	if err == nil {
		_, err = lro.Wait(ctx, poller, nil)
	}
	return err
}

func (c plainClient) get(ctx context.Context, id string) (body object, err error) {
	resp, err := c.send(ctx, call{method: http.MethodGet, path: id})
	if err == nil {
		err = runtime.UnmarshalAsJSON(resp, &body)
	}
	return body, err
}

func (c plainClient) getter(id string) func(context.Context) (object, error) {
	return func(ctx context.Context) (object, error) { return c.get(ctx, id) }
}

// put creates or changes a resource, and returns it as it then reads.
func (c plainClient) put(ctx context.Context, id string, body object) (object, error) {
	return lro.Put(ctx, c.beginner(call{method: http.MethodPut, path: id, body: body}), c.getter(id), nil)
}

// remove deletes a resource, and blocks until it reads as gone.
func (c plainClient) remove(ctx context.Context, id string) error {
	return lro.Delete(ctx, c.beginner(call{method: http.MethodDelete, path: id}), c.getter(id), nil)
}

// expectGone returns a contradiction if one of the resources can still be read.
func (c plainClient) expectGone(ctx context.Context, ids ...string) error {
	for _, id := range ids {
		if _, err := c.get(ctx, id); err == nil {
			return contradictionf("%s still exists", id)
		} else if !errclass.Is(err, errclass.NotFound) {
			return err
		}
	}
	return nil
}

// getPresent returns a contradiction if the resource is gone.
func (c plainClient) getPresent(ctx context.Context, id string) (object, error) {
	body, err := c.get(ctx, id)
	if errclass.Is(err, errclass.NotFound) {
		return nil, contradictionf("%s does not exist", id)
	}
	return body, err
}

// expectPresent returns a contradiction if one of the resources is gone.
func (c plainClient) expectPresent(ctx context.Context, ids ...string) error {
	for _, id := range ids {
		if _, err := c.getPresent(ctx, id); err != nil {
			return err
		}
	}
	return nil
}
