package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/hashicorp/go-azure-helpers/resourcemanager/commonids"
	"github.com/hashicorp/go-azure-sdk/resource-manager/network/2024-05-01/networkinterfaces"
	"github.com/hashicorp/go-azure-sdk/resource-manager/network/2024-05-01/subnets"
	"github.com/hashicorp/go-azure-sdk/resource-manager/network/2024-05-01/virtualnetworks"
	"github.com/hashicorp/go-azure-sdk/sdk/client/resourcemanager"
	"github.com/hashicorp/go-azure-sdk/sdk/environments"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
)

// plainCalls are the calls of a program that knows nothing of this library. Each waits for its operation.
type plainCalls struct {
	deleteNIC               func(context.Context) error
	putSubnet, deleteSubnet func(ctx context.Context, name string) error
	putNetwork              func(context.Context) error // with no subnet but "default"
}

func untilDone[T any](ctx context.Context) func(*runtime.Poller[T], error) error {
	return func(poller *runtime.Poller[T], err error) error {
		if err == nil {
			_, err = poller.PollUntilDone(ctx, nil)
		}
		return err
	}
}

func azureSDKCalls(_ *testing.T, server *armtest.Server, retrying bool) plainCalls {
	newFactory := armnetwork.NewClientFactory
	if retrying {
		newFactory = newRetryingFactory
	}
	f := must(newFactory(demoSubscription, server.Credential(), server.ClientOptions()))
	return plainCalls{
		deleteNIC: func(ctx context.Context) error {
			return untilDone[armnetwork.InterfacesClientDeleteResponse](ctx)(f.NewInterfacesClient().BeginDelete(ctx, "demo", "nic", nil))
		},
		putSubnet: func(ctx context.Context, name string) error {
			return untilDone[armnetwork.SubnetsClientCreateOrUpdateResponse](ctx)(f.NewSubnetsClient().BeginCreateOrUpdate(ctx, "demo", "hub", name, armnetwork.Subnet{}, nil))
		},
		deleteSubnet: func(ctx context.Context, name string) error {
			return untilDone[armnetwork.SubnetsClientDeleteResponse](ctx)(f.NewSubnetsClient().BeginDelete(ctx, "demo", "hub", name, nil))
		},
		putNetwork: func(ctx context.Context) error {
			return untilDone[armnetwork.VirtualNetworksClientCreateOrUpdateResponse](ctx)(f.NewVirtualNetworksClient().BeginCreateOrUpdate(ctx, "demo", "hub", hubNetwork(), nil))
		},
	}
}

func goAzureSDKCalls(t *testing.T, server *armtest.Server, retrying bool) plainCalls {
	t.Helper()
	silenceLog(t)
	api := environments.ResourceManagerAPI(server.URL())
	nics, nets := must(networkinterfaces.NewNetworkInterfacesClientWithBaseURI(api)), must(virtualnetworks.NewVirtualNetworksClientWithBaseURI(api))
	subs := must(subnets.NewSubnetsClientWithBaseURI(api))
	all, authorizer := []*resourcemanager.Client{nics.Client, nets.Client, subs.Client}, newAuthorizer(t, server)
	for _, client := range all {
		client.SetAuthorizer(authorizer)
		client.SetTransport(server.Transport())
	}
	if retrying {
		addRetries(server.Transport(), all...)
	}
	subnetID := func(name string) commonids.SubnetId {
		return commonids.NewSubnetID(demoSubscription, "demo", "hub", name)
	}
	return plainCalls{
		deleteNIC: func(ctx context.Context) error {
			return nics.DeleteThenPoll(ctx, commonids.NewNetworkInterfaceID(demoSubscription, "demo", "nic"))
		},
		putSubnet: func(ctx context.Context, name string) error {
			return subs.CreateOrUpdateThenPoll(ctx, subnetID(name), subnets.Subnet{})
		},
		deleteSubnet: func(ctx context.Context, name string) error { return subs.DeleteThenPoll(ctx, subnetID(name)) },
		putNetwork: func(ctx context.Context) error {
			return nets.CreateOrUpdateThenPoll(ctx, demoNetworkID, networkWithOneSubnet())
		},
	}
}

// withEachClient runs a test on a network with a machine, once for each SDK.
func withEachClient(t *testing.T, retrying bool, test func(*testing.T, context.Context, *armtest.Server, plainCalls)) {
	t.Helper()
	for name, newCalls := range map[string]func(*testing.T, *armtest.Server, bool) plainCalls{"Azure SDK": azureSDKCalls, "go-azure-sdk": goAzureSDKCalls} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := newServerWithNIC(t)
				require.NoError(t, server.Load(fmt.Appendf(nil, `{"id": %q, "properties": {"networkProfile": {"networkInterfaces": [{"id": %q}]}}}`, demoVM, demoNIC)))
				ctx, cancel := context.WithTimeout(t.Context(), 30*time.Minute)
				defer cancel()
				test(t, ctx, server, newCalls(t, server, retrying))
			})
		})
	}
}

func TestARMRetryFinishesWhatFailsWithoutIt(t *testing.T) {
	destroyAfter := func(fault armtest.Fault) func(context.Context, *armtest.Server, plainCalls) error {
		return func(ctx context.Context, server *armtest.Server, calls plainCalls) error {
			must(0, server.Inject(fault))
			server.Remove(demoVM)
			if err := errors.Join(calls.deleteNIC(ctx), calls.deleteSubnet(ctx, "default")); err != nil || !server.Exists(demoSubnet) {
				return err
			}
			return errors.New("the subnet is still there")
		}
	}
	for name, c := range map[string]struct {
		run  func(context.Context, *armtest.Server, plainCalls) error
		code string
	}{
		"stale in-use refusals": {destroyAfter(armtest.Fault{Kind: armtest.StaleReference, Lag: 3 * time.Minute}), "NicInUse"},
		"a NIC reservation":     {destroyAfter(armtest.Fault{Kind: armtest.ReserveNIC}), "NicReservedForAnotherVm"},
		"eight subnets at once": {createEightSubnets, "AnotherOperationInProgress"},
	} {
		t.Run(name+", without", func(t *testing.T) {
			withEachClient(t, false, func(t *testing.T, ctx context.Context, server *armtest.Server, calls plainCalls) {
				assert.ErrorContains(t, c.run(ctx, server, calls), c.code)
			})
		})
		t.Run(name+", with", func(t *testing.T) {
			withEachClient(t, true, func(t *testing.T, ctx context.Context, server *armtest.Server, calls plainCalls) {
				start := time.Now()
				require.NoError(t, c.run(ctx, server, calls))
				t.Logf("%v, %d requests", time.Since(start).Round(time.Second), len(server.Requests()))
			})
		})
	}
}

func createEightSubnets(ctx context.Context, server *armtest.Server, calls plainCalls) error {
	var all sync.WaitGroup
	errs := make([]error, 8)
	for i := range errs {
		all.Go(func() {
			id := fmt.Sprintf("%s/subnets/s%d", demoNetwork, i)
			if errs[i] = calls.putSubnet(ctx, path.Base(id)); errs[i] == nil && !server.Exists(id) {
				errs[i] = fmt.Errorf("%s does not exist", id)
			}
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

func TestARMRetryReportsALiveBlockerWithinAMinute(t *testing.T) {
	withEachClient(t, true, func(t *testing.T, ctx context.Context, _ *armtest.Server, calls plainCalls) {
		start := time.Now()
		err := calls.deleteNIC(ctx)
		assert.ErrorContains(t, err, "NicInUse")
		assert.ErrorContains(t, err, demoVM)
		assert.Less(t, time.Since(start), time.Minute)
	})
}

func TestARMRetryDropsNoSubnet(t *testing.T) {
	withEachClient(t, true, func(t *testing.T, ctx context.Context, server *armtest.Server, calls plainCalls) {
		require.NoError(t, server.Inject(armtest.Fault{Method: http.MethodPut, Count: 1, Status: http.StatusConflict, Code: "AnotherOperationInProgress"}))
		assert.ErrorContains(t, calls.putNetwork(ctx), "AnotherOperationInProgress")
		assert.True(t, server.Exists(demoNetwork+"/subnets/a"))
	})
}

// go-azure-sdk sends a request again by itself after a 429, and its retries lie above the transport.
func TestGoAzureSDKDoesNotRepeatWhatTheTransportWithholds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newServerWithNIC(t)
		require.NoError(t, server.Inject(armtest.Fault{Method: http.MethodPut, Count: 1, Status: http.StatusTooManyRequests, Code: "RetryableError"}))
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		assert.ErrorContains(t, goAzureSDKCalls(t, server, true).putNetwork(ctx), "ResendWithheld")
		assert.True(t, server.Exists(demoNetwork+"/subnets/a"))
	})
}
