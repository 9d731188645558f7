package conformance_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/hashicorp/go-azure-sdk/resource-manager/network/2024-05-01/virtualnetworks"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/lro"
)

func networkWithOneSubnet() virtualnetworks.VirtualNetwork {
	return virtualnetworks.VirtualNetwork{Location: new("westeurope"), Properties: &virtualnetworks.VirtualNetworkPropertiesFormat{
		Subnets: &[]virtualnetworks.Subnet{{Name: new("default")}},
	}}
}

func TestAPutStopsWhereAnUpdateKeepsTheNewSubnet(t *testing.T) {
	for name, c := range map[string]struct {
		put, update func(*testing.T, *fakearm.Server) error
	}{
		"Azure SDK": {
			func(t *testing.T, s *fakearm.Server) error {
				_, err := createNetwork(t.Context(), newAzureSDK(s).networks, "demo", "hub", hubNetwork(), nil)
				return err
			},
			func(t *testing.T, s *fakearm.Server) error {
				return setTags(t.Context(), newAzureSDK(s).networks, "demo", "hub", map[string]*string{"stage": new("live")})
			},
		},
		"go-azure-sdk": {
			func(t *testing.T, s *fakearm.Server) error {
				_, err := putThenPoll(t.Context(), newVirtualNetworks(t, s), demoNetworkID, networkWithOneSubnet())
				return err
			},
			func(t *testing.T, s *fakearm.Server) error {
				client := newVirtualNetworks(t, s)
				client.Client.AppendRequestMiddleware(sendIfMatch)
				return setTagsThenPoll(t.Context(), client, demoNetworkID, map[string]string{"stage": "live"})
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := demoServer(nil, demoSubnet)
				subnets := must(armnetwork.NewSubnetsClient(demoSubscription, server.Credential(), server.ClientOptions()))
				must(subnets.BeginCreateOrUpdate(t.Context(), "demo", "hub", "theirs", armnetwork.Subnet{}, nil))

				err := c.put(t, server)
				assert.Equal(t, errclass.Conflict, errclass.Classify(err).Class, "%v", err)
				require.NoError(t, c.update(t, server))
				assert.True(t, server.Exists(demoNetwork+"/subnets/theirs"))
				assert.Contains(t, string(server.Body(demoNetwork)), `"stage":"live"`)
				for _, r := range server.Requests() {
					if r.ID == demoNetwork && r.Status == http.StatusOK {
						assert.Equal(t, r.Method == http.MethodPut, r.IfMatch != "", r)
					}
				}
			})
		})
	}
}

// A write of a NIC fails while its machine is being deleted, and the Failed NIC then blocks writes of its subnet.
func TestANICAndItsSubnetAreEditedWhileTheMachineIsDeleted(t *testing.T) {
	for retries, opts := range map[bool]*lro.Options{false: {RetryFor: -1}, true: nil} {
		t.Run(fmt.Sprint("with retries: ", retries), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, server := t.Context(), demoServer(nil, demoSubnet)
				c, subnets := newAzureSDK(server), must(armnetwork.NewSubnetsClient(demoSubscription, server.Credential(), server.ClientOptions()))
				require.NoError(t, c.putNIC(ctx))
				must(c.putVM(ctx, nil))

				var edits sync.WaitGroup
				var nicErr error
				edits.Go(func() { assert.NoError(t, c.deleteVM(ctx, nil)) })
				time.Sleep(time.Second)
				edits.Go(func() {
					_, nicErr = lro.Update(ctx, c.getNIC, func(ctx context.Context, current armnetwork.InterfacesClientGetResponse,
					) (*runtime.Poller[armnetwork.InterfacesClientCreateOrUpdateResponse], error) {
						current.Tags = map[string]*string{"stage": new("spare")}
						return c.nics.BeginCreateOrUpdate(ctx, "demo", "nic", current.Interface, nil)
					}, opts)
				})
				for start := time.Now(); !strings.Contains(string(server.Body(demoNIC)), "Failed"); time.Sleep(10 * time.Millisecond) {
					require.Less(t, time.Since(start), time.Minute)
				}
				_, subnetErr := lro.Put(ctx, func(ctx context.Context, _ string) (*runtime.Poller[armnetwork.SubnetsClientCreateOrUpdateResponse], error) {
					return subnets.BeginCreateOrUpdate(ctx, "demo", "hub", "default", armnetwork.Subnet{}, nil)
				}, func(ctx context.Context) (armnetwork.SubnetsClientGetResponse, error) {
					return subnets.Get(ctx, "demo", "hub", "default", nil)
				}, opts)
				edits.Wait()

				if !retries {
					assert.ErrorContains(t, nicErr, "marked for deletion")
					assert.ErrorContains(t, subnetErr, "ReferencedResourceNotProvisioned")
					return
				}
				assert.NoError(t, nicErr)
				assert.NoError(t, subnetErr)
			})
		})
	}
}
