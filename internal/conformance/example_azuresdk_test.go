package conformance_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/lro"
	"github.com/disarm/disarm/pager"
)

// The docs quote this file, which uses the Azure SDK's real client against a fake ARM.

// newFakeARM returns a fake that holds the group "demo", and has the faults.
func newFakeARM(faults ...armtest.Fault) *armtest.Server {
	server, err := armtest.NewServer(&armtest.Options{TimeScale: 100})
	if err != nil {
		log.Fatal(err)
	}
	group := json.RawMessage(`{"id": "/subscriptions/0000/resourceGroups/demo"}`)
	if err := errors.Join(server.Load(group), server.Inject(faults...)); err != nil {
		log.Fatal(err)
	}
	return server
}

func newNetworksClient(server *armtest.Server) *armnetwork.VirtualNetworksClient {
	client, err := armnetwork.NewVirtualNetworksClient("0000", server.Credential(), server.ClientOptions())
	if err != nil {
		log.Fatal(err)
	}
	return client
}

// Each page of the list follows an empty one.
func Example_list() {
	ctx, client := context.Background(), newNetworksClient(newFakeARM(armtest.Fault{Kind: armtest.EmptyPages}))
	if _, err := createNetwork(ctx, client, "demo", "hub", hubNetwork(), nil); err != nil {
		log.Fatal(err)
	}

	// client is an *armnetwork.VirtualNetworksClient.
	items := func(page armnetwork.VirtualNetworksClientListResponse) []*armnetwork.VirtualNetwork {
		return page.Value
	}
	networks, err := pager.All(pager.Items(ctx, client.NewListPager("demo", nil), items, nil))

	fmt.Println(len(networks), err)
	// Output: 1 <nil>
}

//nolint:unparam // the docs show it for any group and name
func createNetwork(ctx context.Context, client *armnetwork.VirtualNetworksClient, group, name string,
	network armnetwork.VirtualNetwork, opts *lro.Options,
) (armnetwork.VirtualNetworksClientGetResponse, error) {
	begin := func(ctx context.Context, token string) (*runtime.Poller[armnetwork.VirtualNetworksClientCreateOrUpdateResponse], error) {
		return client.BeginCreateOrUpdate(ctx, group, name, network,
			&armnetwork.VirtualNetworksClientBeginCreateOrUpdateOptions{ResumeToken: token})
	}
	get := func(ctx context.Context) (armnetwork.VirtualNetworksClientGetResponse, error) {
		return client.Get(ctx, group, name, nil)
	}
	return lro.Put(ctx, begin, get, opts)
}

func setTags(ctx context.Context, client *armnetwork.VirtualNetworksClient, group, name string, tags map[string]*string) error {
	get := func(ctx context.Context) (armnetwork.VirtualNetworksClientGetResponse, error) {
		return client.Get(ctx, group, name, nil)
	}
	begin := func(ctx context.Context, current armnetwork.VirtualNetworksClientGetResponse,
	) (*runtime.Poller[armnetwork.VirtualNetworksClientCreateOrUpdateResponse], error) {
		current.Tags = tags
		return client.BeginCreateOrUpdate(ctx, group, name, current.VirtualNetwork, nil)
	}
	_, err := lro.Update(ctx, get, begin, nil)
	return err
}

func deleteNetwork(ctx context.Context, client *armnetwork.VirtualNetworksClient, group, name string) error {
	begin := func(ctx context.Context, token string) (*runtime.Poller[armnetwork.VirtualNetworksClientDeleteResponse], error) {
		return client.BeginDelete(ctx, group, name, &armnetwork.VirtualNetworksClientBeginDeleteOptions{ResumeToken: token})
	}
	get := func(ctx context.Context) (armnetwork.VirtualNetworksClientGetResponse, error) {
		return client.Get(ctx, group, name, nil)
	}
	return lro.Delete(ctx, begin, get, nil)
}

func hubNetwork() armnetwork.VirtualNetwork {
	return armnetwork.VirtualNetwork{Location: new("westeurope"), Properties: &armnetwork.VirtualNetworkPropertiesFormat{
		Subnets: []*armnetwork.Subnet{{Name: new("default")}},
	}}
}

func Example_provider() {
	server := newFakeARM(armtest.Fault{Kind: armtest.FailOperation, Method: http.MethodPut, Code: "QuotaExceeded"})
	ctx, client := context.Background(), newNetworksClient(server)
	var state struct{ ID string }

	created, err := createNetwork(ctx, client, "demo", "hub", hubNetwork(), nil)
	if e, ok := errors.AsType[*lro.Error](err); ok && e.MayExist {
		state.ID = e.ID // and return the error too
	} else if err == nil {
		state.ID = *created.ID
	}

	fmt.Println(server.Exists(state.ID), errclass.Classify(err).Class)
	// Output: true quota
}

// networkStatus is what a controller stores between reconciles.
type networkStatus struct {
	ID, ResumeToken string
	Ready           bool
}

// reconcile blocks for at most timeout. It returns the delay before the next call, or 0 for none.
func reconcile(ctx context.Context, client *armnetwork.VirtualNetworksClient, status *networkStatus,
	timeout time.Duration,
) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	next := timeout
	created, err := createNetwork(ctx, client, "demo", "hub", hubNetwork(), &lro.Options{
		ID:          status.ID,
		ResumeToken: status.ResumeToken,
		OnProgress:  func(p lro.Progress) { next = p.NextPoll },
	})
	e, failed := errors.AsType[*lro.Error](err)
	if !failed {
		*status = networkStatus{ID: *created.ID, Ready: true}
		return 0, nil
	}
	status.ResumeToken = e.ResumeToken
	if e.MayExist {
		status.ID = e.ID
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return next, nil
	}
	return 0, err
}

func Example_controller() {
	server := newFakeARM()
	var status networkStatus
	for !status.Ready {
		client := newNetworksClient(server) // as after a restart
		after, err := reconcile(context.Background(), client, &status, 300*time.Millisecond)
		if err != nil {
			fmt.Println(err)
			return
		}
		time.Sleep(after)
	}
	puts := 0
	for _, request := range server.Requests() {
		if request.Method == http.MethodPut {
			puts++
		}
	}
	fmt.Println(server.Exists(status.ID), puts)
	// Output: true 1
}
