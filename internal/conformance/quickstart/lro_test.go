package quickstart

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/lro"
)

func TestCreateAndDeleteANetwork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // waits take no real time
		ctx := t.Context()
		server, err := armtest.NewServer(nil)
		require.NoError(t, err)
		defer server.Close()
		require.NoError(t, server.Load([]byte(`{"id": "/subscriptions/s/resourceGroups/demo"}`)))
		require.NoError(t, server.Inject(
			// The first create is accepted, and then fails. PollUntilDone would return that error.
			armtest.Fault{Kind: armtest.FailOperation, Method: "PUT", Code: "InternalServerError", Count: 1},
			// The delete reports success a minute before the network is gone.
			armtest.Fault{Kind: armtest.EarlyDone, Method: "DELETE", Lag: time.Minute},
		))

		networks, err := armnetwork.NewVirtualNetworksClient("s", server.Credential(), server.ClientOptions())
		require.NoError(t, err)
		begin := func(ctx context.Context, token string) (*runtime.Poller[armnetwork.VirtualNetworksClientCreateOrUpdateResponse], error) {
			return networks.BeginCreateOrUpdate(ctx, "demo", "hub", armnetwork.VirtualNetwork{Location: new("westeurope")},
				&armnetwork.VirtualNetworksClientBeginCreateOrUpdateOptions{ResumeToken: token})
		}
		get := func(ctx context.Context) (armnetwork.VirtualNetworksClientGetResponse, error) {
			return networks.Get(ctx, "demo", "hub", nil)
		}
		network, err := lro.Put(ctx, begin, get, nil)
		require.NoError(t, err)
		require.Equal(t, armnetwork.ProvisioningStateSucceeded, *network.Properties.ProvisioningState)

		client, err := deleter.NewClient(server.Credential(), &deleter.ClientOptions{ClientOptions: *server.ClientOptions()})
		require.NoError(t, err)
		require.NoError(t, client.Delete(ctx, *network.ID, nil))
		require.False(t, server.Exists(*network.ID))
		require.Empty(t, server.UnusedFaults())
	})
}
