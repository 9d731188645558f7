package conformance_test

import (
	"context"
	"fmt"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/hashicorp/go-azure-helpers/resourcemanager/commonids"
	"github.com/hashicorp/go-azure-sdk/resource-manager/network/2024-05-01/virtualnetworks"
	"github.com/hashicorp/go-azure-sdk/sdk/auth"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/lro"
)

// docs/providers.md quotes this file, and links to it. goazuresdk_lro_test.go and goazuresdk_deleter_test.go test it.

func putThenPoll(ctx context.Context, client *virtualnetworks.VirtualNetworksClient, id commonids.VirtualNetworkId,
	network virtualnetworks.VirtualNetwork,
) (virtualnetworks.GetOperationResponse, error) {
	call := func(ctx context.Context) error { return client.CreateOrUpdateThenPoll(ctx, id, network) }
	get := func(ctx context.Context) (virtualnetworks.GetOperationResponse, error) {
		return client.Get(ctx, id, virtualnetworks.DefaultGetOperationOptions())
	}
	return lro.PutFunc(ctx, call, get, nil)
}

// ifMatchKey carries an ETag to sendIfMatch, because most of go-azure-sdk's calls have no option for it.
type ifMatchKey struct{}

// sendIfMatch is for the client's AppendRequestMiddleware.
func sendIfMatch(req *http.Request) (*http.Request, error) {
	if etag, _ := req.Context().Value(ifMatchKey{}).(*string); etag != nil && req.Method == http.MethodPut {
		req.Header.Set("If-Match", *etag)
	}
	return req, nil
}

func setTagsThenPoll(ctx context.Context, client *virtualnetworks.VirtualNetworksClient, id commonids.VirtualNetworkId, tags map[string]string) error {
	get := func(ctx context.Context) (virtualnetworks.GetOperationResponse, error) {
		return client.Get(ctx, id, virtualnetworks.DefaultGetOperationOptions())
	}
	call := func(ctx context.Context, current virtualnetworks.GetOperationResponse) error {
		current.Model.Tags = &tags
		return client.CreateOrUpdateThenPoll(context.WithValue(ctx, ifMatchKey{}, current.Model.Etag), id, *current.Model)
	}
	_, err := lro.UpdateFunc(ctx, get, call, nil)
	return err
}

func deleteThenPoll(ctx context.Context, client *virtualnetworks.VirtualNetworksClient, id commonids.VirtualNetworkId) error {
	call := func(ctx context.Context) error { return client.DeleteThenPoll(ctx, id) }
	get := func(ctx context.Context) (virtualnetworks.GetOperationResponse, error) {
		return client.Get(ctx, id, virtualnetworks.DefaultGetOperationOptions())
	}
	return lro.DeleteFunc(ctx, call, get, nil)
}

// deleteResource blocks until the resource is gone. All calls share one client.
func deleteResource(ctx context.Context, client *deleter.Client, id, apiVersion string) error {
	return client.Delete(ctx, id, &deleter.DeleteOptions{APIVersion: apiVersion})
}

// authorizerCredential makes a go-azure-sdk authorizer an azcore.TokenCredential.
type authorizerCredential struct{ authorizer auth.Authorizer }

// GetToken ignores the scopes, because an authorizer is built for one API.
func (c authorizerCredential) GetToken(ctx context.Context, _ policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := c.authorizer.Token(ctx, &http.Request{})
	if err != nil {
		// go-azure-sdk uses this prefix too. It tells errclass that signing in failed.
		return azcore.AccessToken{}, fmt.Errorf("authorizing request: %w", err)
	}
	return azcore.AccessToken{Token: token.AccessToken, ExpiresOn: token.Expiry}, nil
}

// newDeleterClient takes the provider's authorizer for Resource Manager, so that users sign in only once. opts may be nil.
// Outside the public cloud, set opts.Cloud, or the token goes to the public endpoint. Tokens for auxiliary tenants are
// not passed on.
func newDeleterClient(authorizer auth.Authorizer, opts *deleter.ClientOptions) (*deleter.Client, error) {
	return deleter.NewClient(authorizerCredential{authorizer}, opts)
}
