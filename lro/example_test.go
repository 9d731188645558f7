package lro_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"time"

	azarm "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/lro"
)

const (
	groupID   = "/subscriptions/s/resourceGroups/demo"
	networkID = groupID + "/providers/Microsoft.Network/virtualNetworks/hub"
)

func ExamplePut() {
	ctx := context.Background()
	client := newNetworksClient(groupID)

	network, err := lro.Put(ctx, client.BeginCreateOrUpdate, client.Get, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(network.Name, network.Properties.ProvisioningState)
	// Output: hub Succeeded
}

// A create that fails leaves a resource behind, and the error says which.
func ExamplePut_failedCreate() {
	ctx := context.Background()
	client := newNetworksClient(groupID, armtest.Fault{Kind: armtest.FailOperation, Code: "QuotaExceeded"})

	_, err := lro.Put(ctx, client.BeginCreateOrUpdate, client.Get, nil)
	if e, ok := errors.AsType[*lro.Error](err); ok && e.MayExist {
		fmt.Println("record", e.ID)
		fmt.Println(e.State, errclass.Classify(err).Class)
	}
	// Output:
	// record /subscriptions/s/resourceGroups/demo/providers/Microsoft.Network/virtualNetworks/hub
	// Failed quota
}

// A controller waits only briefly, and resumes from the token at its next reconcile.
func ExamplePut_resume() {
	client := newNetworksClient(groupID)
	var token string
	for _, timeout := range []time.Duration{300 * time.Millisecond, time.Minute} {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		network, err := lro.Put(ctx, client.BeginCreateOrUpdate, client.Get, &lro.Options{ResumeToken: token})
		cancel()
		if e, ok := errors.AsType[*lro.Error](err); ok {
			token = e.ResumeToken
			fmt.Println("still running:", token != "")
			continue
		}
		fmt.Println(network.Properties.ProvisioningState)
	}
	// Output:
	// still running: true
	// Succeeded
}

// The first PUT is denied, as it is while a new role assignment spreads.
func ExampleOptions_classify() {
	denied := armtest.Fault{Method: http.MethodPut, Count: 1, Status: http.StatusForbidden, Code: "AuthorizationFailed"}
	client := newNetworksClient(groupID, denied)

	network, err := lro.Put(context.Background(), client.BeginCreateOrUpdate, client.Get, &lro.Options{
		RetryFor: 5 * time.Minute,
		Classify: func(err error) errclass.Class {
			if errclass.Classify(err).Code == "AuthorizationFailed" {
				return errclass.Busy
			}
			return ""
		},
	})
	fmt.Println(network.Properties.ProvisioningState, err)
	// Output: Succeeded <nil>
}

// The first DELETE is refused, since a NIC is still in the network.
func ExampleDelete() {
	ctx := context.Background()
	client := newNetworksClient(networkID, armtest.Fault{Method: http.MethodDelete, Count: 1, Code: "InUseSubnetCannotBeDeleted"})

	err := lro.Delete(ctx, client.BeginDelete, client.Get, &lro.Options{
		OnProgress: func(p lro.Progress) { fmt.Println(p.Status) },
	})
	fmt.Println(err)
	// Output:
	// Retrying
	// InProgress
	// <nil>
}

func ExamplePutFunc() {
	ctx := context.Background()
	client := newNetworksClient(groupID)

	network, err := lro.PutFunc(ctx, client.CreateOrUpdateThenPoll, client.Get, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(network.Name, network.Properties.ProvisioningState)
	// Output: hub Succeeded
}

// Deleting what is absent succeeds.
func ExampleDeleteFunc() {
	ctx := context.Background()
	client := newNetworksClient(networkID)

	for range 2 {
		fmt.Println(lro.DeleteFunc(ctx, client.DeleteThenPoll, client.Get, nil))
	}
	// Output:
	// <nil>
	// <nil>
}

// The first poll is forbidden. PollUntilDone would return that error, although the create succeeds.
func ExampleWait() {
	ctx := context.Background()
	client := newNetworksClient(groupID, armtest.Fault{Poll: true, Count: 1, Status: http.StatusForbidden, Code: "AuthorizationFailed"})

	poller, err := client.BeginCreateOrUpdate(ctx, "")
	if err != nil {
		log.Fatal(err)
	}
	network, err := lro.Wait(ctx, poller, nil)
	fmt.Println(network.Properties.ProvisioningState, err)
	// Output: Succeeded <nil>
}

func ExampleNewPoller() {
	ctx := context.Background()
	client := newNetworksClient(groupID)

	resp, err := client.Send(ctx, http.MethodPut)
	if err != nil {
		log.Fatal(err)
	}
	poller, err := lro.NewPoller[Network](resp, client.Pipeline(), nil)
	if err != nil {
		log.Fatal(err)
	}
	network, err := lro.Wait(ctx, poller, nil)
	fmt.Println(network.Name, err)
	// Output: hub <nil>
}

func ExampleResumePoller() {
	ctx := context.Background()
	client := newNetworksClient(groupID)
	resp, err := client.Send(ctx, http.MethodPut)
	if err != nil {
		log.Fatal(err)
	}
	before, err := lro.NewPoller[Network](resp, client.Pipeline(), nil)
	if err != nil {
		log.Fatal(err)
	}
	token, err := before.ResumeToken()
	if err != nil {
		log.Fatal(err)
	}

	// After a restart:
	opts := &lro.PollerOptions{Endpoint: client.Endpoint()}
	poller, err := lro.ResumePoller[Network](token, client.Pipeline(), opts)
	if err != nil {
		log.Fatal(err)
	}
	network, err := lro.Wait(ctx, poller, nil)
	fmt.Println(network.Name, err)
	// Output: hub <nil>
}

// Network is the part of a virtual network that the examples read.
type Network struct {
	Name       string
	Properties struct{ ProvisioningState string }
}

// NetworksClient is a small client for one network, written on azcore. The methods of an Azure SDK
// client take more arguments, so wrap them in closures, as the package comment shows.
type NetworksClient struct{ *azarm.Client }

// newNetworksClient returns a client for a fake ARM that holds the resource id, and has the faults.
func newNetworksClient(id string, faults ...armtest.Fault) NetworksClient {
	server, err := armtest.NewServer(&armtest.Options{TimeScale: 100})
	if err != nil {
		log.Fatal(err)
	}
	if err := server.Load(json.RawMessage(`{"id":"` + id + `"}`)); err != nil {
		log.Fatal(err)
	}
	if err := server.Inject(faults...); err != nil {
		log.Fatal(err)
	}
	client, err := azarm.NewClient("example", "v1.0.0", server.Credential(), server.ClientOptions())
	if err != nil {
		log.Fatal(err)
	}
	return NetworksClient{client}
}

// Send returns the raw response to a request for the network.
func (c NetworksClient) Send(ctx context.Context, method string) (*http.Response, error) {
	req, err := runtime.NewRequest(ctx, method, c.Endpoint()+networkID+"?api-version=2024-05-01")
	if err == nil && method == http.MethodPut {
		err = runtime.MarshalAsJSON(req, map[string]string{"location": "westeurope"})
	}
	if err != nil {
		return nil, err
	}
	resp, err := c.Pipeline().Do(req)
	if err == nil && resp.StatusCode >= http.StatusBadRequest {
		return nil, runtime.NewResponseError(resp)
	}
	return resp, err
}

func (c NetworksClient) Get(ctx context.Context) (network Network, err error) {
	resp, err := c.Send(ctx, http.MethodGet)
	if err == nil {
		err = runtime.UnmarshalAsJSON(resp, &network)
	}
	return network, err
}

func (c NetworksClient) BeginCreateOrUpdate(ctx context.Context, resumeToken string) (*runtime.Poller[Network], error) {
	return c.begin(ctx, http.MethodPut, resumeToken)
}

func (c NetworksClient) BeginDelete(ctx context.Context, resumeToken string) (*runtime.Poller[Network], error) {
	return c.begin(ctx, http.MethodDelete, resumeToken)
}

func (c NetworksClient) CreateOrUpdateThenPoll(ctx context.Context) error {
	return c.thenPoll(ctx, http.MethodPut)
}

func (c NetworksClient) DeleteThenPoll(ctx context.Context) error {
	return c.thenPoll(ctx, http.MethodDelete)
}

func (c NetworksClient) begin(ctx context.Context, method, resumeToken string) (*runtime.Poller[Network], error) {
	if resumeToken != "" {
		return runtime.NewPollerFromResumeToken[Network](resumeToken, c.Pipeline(), nil)
	}
	resp, err := c.Send(ctx, method)
	if err != nil {
		return nil, err
	}
	return runtime.NewPoller[Network](resp, c.Pipeline(), nil)
}

func (c NetworksClient) thenPoll(ctx context.Context, method string) error {
	poller, err := c.begin(ctx, method, "")
	if err == nil {
		_, err = poller.PollUntilDone(ctx, nil)
	}
	return err
}
