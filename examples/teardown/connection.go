package main

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"golang.org/x/sync/errgroup"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
	"github.com/disarm/disarm/examples/teardown/internal/render"
	"github.com/disarm/disarm/pager"
)

const (
	lockType         = "Microsoft.Authorization/locks"
	resourcesVersion = "2021-04-01"

	lookupTimeout = 2 * time.Minute
	lookupsAtOnce = 8
)

// ownVersions has the api-versions of ARM's own types, which are the same in every cloud.
var ownVersions = map[string]string{deleter.Key(ids.GroupType): resourcesVersion, deleter.Key(lockType): "2016-09-01"}

// connection is a signed-in link to ARM. Its methods only read.
type connection struct {
	client *deleter.Client
	raw    *arm.Client // for what the library does not tell
}

func newConnection(cred azcore.TokenCredential, options arm.ClientOptions) (*connection, error) {
	client, err := deleter.NewClient(cred, &deleter.ClientOptions{ClientOptions: options})
	if err != nil {
		return nil, err
	}
	options.DisableRPRegistration = true // it would write during a read
	if options.Transport == nil {
		// A redirect could take the token to another address.
		options.Transport = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	}
	raw, err := arm.NewClient("teardown", "v1.0.0", cred, &options)
	return &connection{client: client, raw: raw}, err
}

// details is what the tool wants to know of one resource.
type details struct {
	exists bool
	render.Details
}

// lookUp reads one resource. That it does not exist is no error.
func (c *connection) lookUp(ctx context.Context, id string) (d details, err error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()

	// Discover would read all that is in a group, and does not give a lock's notes.
	if version := ownVersions[deleter.Key(ids.Type(id))]; version != "" {
		if err = c.get(ctx, id, version, &d); errclass.Is(err, errclass.NotFound) {
			return details{}, nil
		}
		d.exists = err == nil
		return d, err
	}
	graph := deleter.NewGraph(c.client)
	if err := graph.Discover(ctx, id); err != nil {
		return d, err
	}
	for r := range graph.Resources() {
		if deleter.Key(r.ID) == deleter.Key(id) {
			d.exists, d.Tags = r.Type != "", r.Tags // only a resource that was read has a Type
		}
	}
	return d, nil
}

// knowsType reports whether a provider declares a type in a subscription.
func (c *connection) knowsType(ctx context.Context, subscription, typ string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()

	type declared struct{ ResourceType string }
	var provider struct{ ResourceTypes []declared }
	namespace, name, _ := strings.Cut(typ, "/")
	err := c.get(ctx, "/subscriptions/"+subscription+"/providers/"+namespace, resourcesVersion, &provider)
	if errclass.Classify(err).Code == "InvalidResourceNamespace" {
		return false, nil
	}
	return slices.ContainsFunc(provider.ResourceTypes, func(d declared) bool { return strings.EqualFold(d.ResourceType, name) }), err
}

// contents returns the ids in a group's listing.
func (c *connection) contents(ctx context.Context, group string) ([]string, error) {
	type item struct{ ID string }
	address := url.URL{Path: group + "/resources", RawQuery: "api-version=" + resourcesVersion}
	items, err := pager.All(pager.List[item](ctx, c.raw, address.String(), nil))
	return list.Map(items, func(i item) string { return i.ID }), err
}

func (c *connection) get(ctx context.Context, path, version string, into any) error {
	address := url.URL{Path: path, RawQuery: "api-version=" + version}
	req, err := runtime.NewRequest(ctx, http.MethodGet, strings.TrimSuffix(c.raw.Endpoint(), "/")+address.String())
	if err != nil {
		return err
	}
	resp, err := c.raw.Pipeline().Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return runtime.NewResponseError(resp)
	}
	return runtime.UnmarshalAsJSON(resp, into)
}

// inParallel calls read for each item, a few at a time, and returns the results in the items' order.
func inParallel[T, R any](items []T, read func(T) R) []R {
	results := make([]R, len(items))
	var group errgroup.Group
	group.SetLimit(lookupsAtOnce)
	for i, item := range items {
		group.Go(func() error {
			results[i] = read(item)
			return nil
		})
	}
	_ = group.Wait() // no call returns an error
	return results
}
