package conformance_test

import (
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/hashicorp/go-azure-sdk/sdk/client/resourcemanager"

	"github.com/disarm/disarm/armretry"
)

// The docs quote this file, and armretry_test.go tests it.

func newRetryingFactory(subscription string, cred azcore.TokenCredential, options *arm.ClientOptions) (*armnetwork.ClientFactory, error) {
	options.PerCallPolicies = append(options.PerCallPolicies, armretry.NewPolicy(nil))
	clients, err := armnetwork.NewClientFactory(subscription, cred, options)
	return clients, err
}

func addRetries(next http.RoundTripper, clients ...*resourcemanager.Client) {
	retrying := armretry.NewTransport(next, nil) // next may be nil
	for _, client := range clients {
		client.SetTransport(retrying)
	}
}
