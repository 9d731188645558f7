package quickstart

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armretry"
	"github.com/disarm/disarm/armtest"
)

func TestDeleteAReservedNIC(t *testing.T) {
	const nic = "/subscriptions/s/resourceGroups/demo/providers/Microsoft.Network/networkInterfaces/web"
	synctest.Test(t, func(t *testing.T) { // waits take no real time
		server, err := armtest.NewServer(nil)
		require.NoError(t, err)
		defer server.Close()
		require.NoError(t, server.Load([]byte(`{"id": "`+nic+`"}`)))
		require.NoError(t, server.Inject(armtest.Fault{Method: "DELETE", Code: "NicReservedForAnotherVm", For: 3 * time.Minute}))

		options := server.ClientOptions()
		deleteNIC := func() error {
			client, err := armnetwork.NewInterfacesClient("s", server.Credential(), options)
			require.NoError(t, err)
			poller, err := client.BeginDelete(t.Context(), "demo", "web", nil)
			if err == nil {
				_, err = poller.PollUntilDone(t.Context(), nil)
			}
			return err
		}
		require.ErrorContains(t, deleteNIC(), "NicReservedForAnotherVm")

		options.PerCallPolicies = append(options.PerCallPolicies, armretry.NewPolicy(nil))
		require.NoError(t, deleteNIC())
		require.False(t, server.Exists(nic))
	})
}
