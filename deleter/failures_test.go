package deleter_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/pager"
)

// These are failures that people have reported of their teardowns. Each test shows the failure with
// a plain loop on azcore, and then its absence.

// plain is a client that sends a request and polls it, as most tools do.
type plain struct {
	*arm.Client
	az *azure
}

func (az *azure) plain() plain {
	client, err := arm.NewClient("plain", "v1.0.0", az.Credential(), az.ClientOptions())
	require.NoError(az.t, err)
	return plain{client, az}
}

// version is the newest stable one that the fake lists for id's top-level type.
func (p plain) version(id string) string {
	namespace, types, _ := strings.Cut(typeOf(id), "/")
	top, _, _ := strings.Cut(types, "/")
	resp, err := p.send(http.MethodGet, subscription+"/providers/"+namespace+"?api-version=2021-04-01", nil)
	require.NoError(p.az.t, err)
	var provider struct {
		ResourceTypes []struct {
			ResourceType string
			APIVersions  []string
		}
	}
	require.NoError(p.az.t, runtime.UnmarshalAsJSON(resp, &provider))
	for _, t := range provider.ResourceTypes {
		for _, version := range t.APIVersions {
			if strings.EqualFold(t.ResourceType, top) && len(version) == len("2000-01-01") {
				return version
			}
		}
	}
	return ""
}

func (p plain) send(method, target string, body obj) (*http.Response, error) {
	req, err := runtime.NewRequest(p.az.t.Context(), method, p.Endpoint()+target)
	require.NoError(p.az.t, err)
	if body != nil {
		require.NoError(p.az.t, runtime.MarshalAsJSON(req, body))
	}
	resp, err := p.Pipeline().Do(req)
	if err == nil && resp.StatusCode >= 300 {
		err = runtime.NewResponseError(resp)
	}
	return resp, err
}

func (p plain) begin(method, id string, body obj) (*http.Response, error) {
	return p.send(method, id+"?api-version="+p.version(id), body)
}

func (p plain) do(method, id string, body obj) error {
	resp, err := p.begin(method, id, body)
	if err != nil {
		return err
	}
	poller, err := runtime.NewPoller[obj](resp, p.Pipeline(), nil)
	if err == nil {
		_, err = poller.PollUntilDone(p.az.t.Context(), nil)
	}
	return err
}

func (p plain) delete(id string) error { return p.do(http.MethodDelete, id, nil) }

// without writes a resource back, less one of its properties.
func (p plain) without(id, property string) error {
	b := p.az.read(id)
	delete(b["properties"].(obj), property)
	return p.do(http.MethodPut, id, b)
}

func (az *azure) read(id string) (b obj) {
	require.NoError(az.t, json.Unmarshal(az.Body(id), &b))
	return b
}

func (az *azure) refersTo(holder, target string) bool {
	return strings.Contains(strings.ToLower(string(az.Body(holder))), strings.ToLower(target)+`"`)
}

func assertCode(t *testing.T, err error, code string) {
	t.Helper()
	assert.Equal(t, code, errclass.Classify(err).Code, "%v", err)
}

func TestFailedScaleSetBlocksItsSubnet(t *testing.T) {
	inAzure(t, []obj{body(vnet, obj{"subnets": []obj{part(subnet, nil)}})}, func(t *testing.T, az *azure) {
		az.Inject(fakearm.Fault{Kind: fakearm.FailOperation, Method: http.MethodPut, ID: scaleSet, Code: "VMExtensionProvisioningError"})
		require.Error(t, az.plain().do(http.MethodPut, scaleSet, scaleSetBody(scaleSet, subnet, nil)))
		assertCode(t, az.plain().delete(subnet), "InUseSubnetCannotBeDeleted")

		results := az.run(az.added(subnet, vnet), outcomes{subnet: deleter.Blocked, vnet: deleter.Skipped})
		assert.Equal(t, []string{scaleSet}, results[subnet].BlockedBy)
		assert.Equal(t, []string{subnet}, results[vnet].BlockedBy)
		assertCode(t, results[subnet].Err, "InUseSubnetCannotBeDeleted")
		assert.Less(t, az.took, 70*time.Second)
		assert.True(t, az.Exists(scaleSet))

		az.allow(deleter.ActionDelete)
		want := action(deleter.ActionDelete, scaleSet, subnet)
		assertActions(t, results[subnet].Needs, want)
		results = az.run(az.added(subnet, vnet), nil)
		assertActions(t, az.asked, want)
		assertActions(t, results[subnet].Actions, want)
		assert.False(t, az.Exists(scaleSet))
	})
}

func pooledMachine() []obj {
	return []obj{
		body(nsg, nil), body(routes, nil), body(disk, nil), vmBody(vm, nic, disk, ""),
		body(vnet, obj{"subnets": []obj{part(subnet, obj{"networkSecurityGroup": ref(nsg), "routeTable": ref(routes)})}}),
		body(balancer, obj{"backendAddressPools": []obj{part(pool, nil)}}),
		nicBody(nic, subnet, obj{"loadBalancerBackendAddressPools": refList(pool)}),
	}
}

func TestDetachWhileTheMachineIsBeingDeleted(t *testing.T) {
	t.Run("a plain loop breaks the NIC, and a repair mends it", func(t *testing.T) {
		inAzure(t, pooledMachine(), func(t *testing.T, az *azure) {
			_, err := az.plain().begin(http.MethodDelete, vm, nil)
			require.NoError(t, err)
			assertCode(t, az.plain().do(http.MethodPut, nic, nicBody(nic, subnet, nil)), "OperationNotAllowed")
			time.Sleep(time.Minute)
			assertCode(t, az.plain().without(subnet, "networkSecurityGroup"), "ReferencedResourceNotProvisioned")

			az.allow(deleter.ActionDetach)
			results := az.run(az.added(nsg), outcomes{nsg: deleter.Blocked})
			assert.Equal(t, []string{subnet, nic}, results[nsg].BlockedBy)
			assertActions(t, results[nsg].Needs, action(deleter.ActionRepair, nic, nsg))

			az.allow(deleter.ActionDetach, deleter.ActionRepair)
			results = az.run(az.added(nsg, routes), nil)
			assert.Contains(t, append(results[nsg].Actions, results[routes].Actions...), action(deleter.ActionDetach, subnet, nsg))
			assert.True(t, az.refersTo(nic, subnet), "a repair changes nothing")
		})
	})
	t.Run("the NIC stays, and is detached after its machine has gone", func(t *testing.T) {
		inAzure(t, pooledMachine(), func(t *testing.T, az *azure) {
			az.allow(deleter.ActionDetach)
			az.run(az.added(pool, vm, nsg, routes), nil)
			assert.False(t, az.when(fakearm.Updated, nic).Before(az.when(fakearm.Deleted, vm)))
			assert.NotContains(t, string(az.Body(nic)), "Failed")
		})
	})
	t.Run("so it is where someone else deletes the machine", func(t *testing.T) {
		inAzure(t, pooledMachine(), func(t *testing.T, az *azure) {
			_, err := az.plain().begin(http.MethodDelete, vm, nil)
			require.NoError(t, err)
			az.allow(deleter.ActionDetach)
			az.run(az.added(pool), nil)
			assert.False(t, az.when(fakearm.Updated, nic).Before(az.when(fakearm.Deleted, vm)))
		})
	})
	t.Run("and where that machine reads as gone too early", func(t *testing.T) {
		inAzure(t, pooledMachine(), func(t *testing.T, az *azure) {
			az.Inject(fakearm.Fault{Kind: fakearm.EarlyNotFound, Method: http.MethodDelete, ID: vm})
			_, err := az.plain().begin(http.MethodDelete, vm, nil)
			require.NoError(t, err)
			az.allow(deleter.ActionDetach)
			az.run(az.added(pool), nil)
			assert.False(t, az.when(fakearm.Updated, nic).Before(az.when(fakearm.Deleted, vm)))
		})
	})
	t.Run("a NIC that names a lost machine for good is detached in the end", func(t *testing.T) {
		inAzure(t, pooledMachine(), func(t *testing.T, az *azure) {
			az.Inject(fakearm.Fault{Method: http.MethodGet, ID: vm, Status: http.StatusNotFound, Code: "ResourceNotFound"})
			az.allow(deleter.ActionDetach)
			az.run(az.added(pool), nil)
			assert.Less(t, az.took, 8*time.Minute)
		})
	})
	t.Run("a NIC that is to go is not edited at all", func(t *testing.T) {
		inAzure(t, pooledMachine(), func(t *testing.T, az *azure) {
			az.allow(allKinds...)
			az.run(az.added(pool, nic, vm), nil)
			assert.Empty(t, az.asked)
		})
	})
}

func TestDiskIsABlobBehindLaterPages(t *testing.T) {
	const blob = "https://store.blob.core.windows.net/vhds/os.vhd"
	accounts := []obj{body(storage+"1", nil), body(storage+"2", nil), body(storage, nil)}
	inAzure(t, accounts, func(t *testing.T, az *azure) {
		const collection = subscription + "/providers/Microsoft.Storage/storageAccounts"
		az.Inject(fakearm.Fault{Kind: fakearm.EmptyPages, ID: collection}, fakearm.Fault{Kind: fakearm.SmallPages, ID: collection})
		client := az.plain()
		listing := collection + "?api-version=" + client.version(storage)
		type account struct{ Name string }

		resp, err := client.send(http.MethodGet, listing, nil)
		require.NoError(t, err)
		var firstPage struct{ Value []account }
		require.NoError(t, runtime.UnmarshalAsJSON(resp, &firstPage))
		assert.NotContains(t, firstPage.Value, account{"store"}, "so a plain loop concludes that the blob is gone")

		blobExists := true
		graph := deleter.NewGraph(az.client)
		require.NoError(t, graph.Add(
			deleter.Resource{ID: vm, Uses: []string{blob}},
			deleter.Resource{ID: blob, Delete: func(ctx context.Context) error {
				_, err := pager.Find(pager.List[account](ctx, client.Client, listing, nil), func(a account) bool { return a.Name == "store" })
				blobExists = err != nil
				return err
			}},
		))
		az.run(graph, outcomes{vm: deleter.Absent})
		assert.False(t, blobExists)
	})
}

func TestNICInUseByAMachineThatIsGone(t *testing.T) {
	stale := fakearm.Fault{Kind: fakearm.StaleReference, ID: vm, Lag: 4 * time.Minute}
	inAzure(t, machine(), func(t *testing.T, az *azure) {
		az.Inject(stale)
		require.NoError(t, az.plain().delete(vm))
		err := az.plain().delete(nic)
		assertCode(t, err, "NicInUse")
		assert.ErrorContains(t, err, "virtualMachines/VM")
		assertCode(t, az.plain().delete(subnet), "InUseSubnetCannotBeDeleted")
	})
	for name, uses := range map[string]map[string][]string{"with edges": {vm: {nic}, nic: {subnet}}, "with none": nil} {
		t.Run(name, func(t *testing.T) {
			inAzure(t, machine(), func(t *testing.T, az *azure) {
				az.Inject(stale)
				az.allow(allKinds...)
				graph := deleter.NewGraph(az.client)
				for _, id := range []string{subnet, nic, vm} {
					require.NoError(t, graph.Add(deleter.Resource{ID: id, Uses: uses[id]}))
				}
				az.run(graph, nil)
				assert.Empty(t, az.asked)
				assert.Less(t, az.took, 6*time.Minute)
			})
		})
	}
}

func TestNATPoolOfAScaleSetThatStays(t *testing.T) {
	const ssh, rdp, spare = balancer + "/inboundNatPools/ssh", balancer + "/inboundNatPools/rdp", balancer + "/inboundNatPools/spare"
	estate := []obj{
		body(vnet, obj{"subnets": []obj{part(subnet, nil)}}),
		body(balancer, obj{
			"backendAddressPools": []obj{part(pool, nil)},
			"inboundNatPools":     []obj{part(ssh, nil), part(rdp, nil), part(spare, nil)},
			"fromTheFuture":       obj{"big": json.Number("9007199254740993")},
		}),
		scaleSetBody(scaleSet, subnet, obj{"loadBalancerInboundNatPools": refList(ssh, rdp), "loadBalancerBackendAddressPools": refList(pool)}),
	}
	t.Run("a plain loop", func(t *testing.T) {
		inAzure(t, estate, func(t *testing.T, az *azure) {
			assert.Error(t, az.plain().delete(ssh))
			assertCode(t, az.plain().without(balancer, "inboundNatPools"), "LoadBalancerInboundNatPoolInUseByVirtualMachineScaleSet")
		})
	})
	t.Run("without leave to upgrade, nothing changes", func(t *testing.T) {
		inAzure(t, estate, func(t *testing.T, az *azure) {
			az.allow(deleter.ActionDetach, deleter.ActionDelete)
			results := az.run(az.added(ssh), outcomes{ssh: deleter.Blocked})
			want := []deleter.Action{action(deleter.ActionDetach, scaleSet, ssh), action(deleter.ActionUpgrade, scaleSet, ssh)}
			assertActions(t, az.asked, want...)
			assertActions(t, results[ssh].Needs, want...)
			assert.Empty(t, az.Changes())
		})
	})
	t.Run("a sibling that is free still goes", func(t *testing.T) {
		inAzure(t, estate, func(_ *testing.T, az *azure) {
			az.run(az.added(ssh, spare), outcomes{ssh: deleter.Blocked})
		})
	})
	t.Run("siblings go in one edit, and one upgrade", func(t *testing.T) {
		inAzure(t, estate, func(t *testing.T, az *azure) {
			az.allow(deleter.ActionDetach, deleter.ActionUpgrade)
			results := az.run(az.added(ssh, rdp), nil)
			assert.Equal(t, []string{"PUT lb Bad Request", "PUT set OK", "POST manualupgrade Accepted", "PUT lb OK"}, az.writes())
			assertActions(t, results[rdp].Actions, action(deleter.ActionDetach, scaleSet, rdp), action(deleter.ActionUpgrade, scaleSet, rdp))
			assert.True(t, az.Exists(spare))
			assert.True(t, az.refersTo(scaleSet, pool))
			assert.Contains(t, string(az.Body(balancer)), "9007199254740993")
		})
	})
	t.Run("the connection drops on the edit, and on the next read", func(t *testing.T) {
		inAzure(t, estate, func(t *testing.T, az *azure) {
			az.through(func(req *http.Request) (*http.Response, error) {
				resp, err := az.Do(req)
				if err != nil && req.Method == http.MethodPut {
					az.Inject(fakearm.Fault{Kind: fakearm.DropBefore, Method: http.MethodGet, ID: balancer, Count: 1})
				}
				return resp, err
			})
			az.Inject(fakearm.Fault{Kind: fakearm.DropAfter, Method: http.MethodPut, ID: balancer, Skip: 1, Count: 1})
			az.allow(deleter.ActionDetach, deleter.ActionUpgrade)
			az.run(az.added(ssh), nil)
			dropped := 0
			for _, r := range az.Requests() {
				if r.Dropped {
					dropped++
				}
			}
			assert.Equal(t, 2, dropped)
		})
	})
	t.Run("a second run cannot tell who changed the model, and upgrades nothing", func(t *testing.T) {
		inAzure(t, estate, func(t *testing.T, az *azure) {
			require.NoError(t, az.plain().do(http.MethodPut, scaleSet, scaleSetBody(scaleSet, subnet, nil)))
			az.allow(allKinds...)
			assert.ErrorContains(t, az.run(az.added(ssh), all(deleter.Blocked, ssh))[ssh].Err, "behind its model")
			assert.Empty(t, az.asked)
		})
	})
}
