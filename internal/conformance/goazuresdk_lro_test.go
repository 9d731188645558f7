package conformance_test

import (
	"context"
	"io"
	"log"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-azure-helpers/resourcemanager/commonids"
	"github.com/hashicorp/go-azure-sdk/resource-manager/network/2024-05-01/virtualnetworks"
	"github.com/hashicorp/go-azure-sdk/sdk/auth"
	"github.com/hashicorp/go-azure-sdk/sdk/environments"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/lro"
	"github.com/disarm/disarm/provisioning"
)

var demoNetworkID = commonids.NewVirtualNetworkID(demoSubscription, "demo", "hub")

// silenceLog is for go-azure-sdk, which logs every request.
func silenceLog(t *testing.T) {
	t.Helper()
	output := log.Writer()
	log.SetOutput(io.Discard)
	t.Cleanup(func() { log.SetOutput(output) })
}

func newVirtualNetworks(t *testing.T, server *fakearm.Server) *virtualnetworks.VirtualNetworksClient {
	t.Helper()
	silenceLog(t)
	c := must(virtualnetworks.NewVirtualNetworksClientWithBaseURI(environments.ResourceManagerAPI(server.URL())))
	c.Client.SetTransport(server)
	c.Client.AuthorizeRequest = func(_ context.Context, req *http.Request, _ auth.Authorizer) error {
		req.Header.Set("Authorization", "Bearer "+server.Token())
		return nil
	}
	return c
}

func TestPutFuncWithGoAzureSDK(t *testing.T) {
	const put = http.MethodPut
	for name, c := range map[string]struct {
		fault fakearm.Fault
		puts  int
		class errclass.Class
	}{
		"the operation ends early": {fakearm.Fault{Kind: fakearm.EarlyDone, Lag: 5 * time.Minute}, 1, ""},
		"reads lag":                {fakearm.Fault{Kind: fakearm.LagReads, Lag: 2 * time.Minute}, 1, ""},
		"busy":                     {fakearm.Fault{Method: put, Count: 2, Status: 409, Code: "AnotherOperationInProgress"}, 3, ""},
		"busy in the end":          {fakearm.Fault{Kind: fakearm.FailOperation, Count: 1, Code: "AnotherOperationInProgress"}, 2, ""},
		"polls are forbidden":      {fakearm.Fault{Poll: true, Status: 403, Code: "AuthorizationFailed"}, 1, ""},
		"polls are dropped":        {fakearm.Fault{Kind: fakearm.DropBefore, Poll: true, For: 20 * time.Minute}, 1, ""},
		"polls fail":               {fakearm.Fault{Poll: true, Status: 503, For: 20 * time.Minute}, 1, ""},
		"it fails":                 {fakearm.Fault{Kind: fakearm.FailOperation, Code: "QuotaExceeded"}, 1, errclass.Quota},
		"it is left Failed":        {fakearm.Fault{Kind: fakearm.FailResource}, 1, errclass.Failed},
		"it is refused":            {fakearm.Fault{Method: put, Status: 403, Code: "RequestDisallowedByPolicy"}, 1, errclass.Denied},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := demoServer(nil, demoGroup)
				server.Inject(c.fault)
				got, err := putThenPoll(t.Context(), newVirtualNetworks(t, server), demoNetworkID, virtualnetworks.VirtualNetwork{Location: new("westeurope")})
				require.Equal(t, c.class, errclass.Classify(err).Class, "%v", err)
				assert.Equal(t, c.puts, requestsTo(server, put, demoNetwork))
				if err == nil {
					assert.Equal(t, provisioning.Succeeded, provisioning.Of(got))
					return
				}
				var e *lro.Error
				require.ErrorAs(t, err, &e)
				require.Equal(t, server.Exists(demoNetwork), e.MayExist)
				if e.MayExist {
					assert.Equal(t, demoNetwork, e.ID)
					assert.Equal(t, provisioning.Failed, e.State)
				}
			})
		})
	}
}

func TestDeleteFuncWithGoAzureSDK(t *testing.T) {
	for name, fault := range map[string]fakearm.Fault{
		"in use":            {Method: http.MethodDelete, For: 3 * time.Minute, Code: "InUseSubnetCannotBeDeleted"},
		"reads lag":         {Kind: fakearm.LagReads},
		"a poll is refused": {Method: http.MethodGet, Count: 1, Status: 401, Code: "ExpiredAuthenticationToken"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := demoServer(nil, demoNetwork)
				server.Inject(fault)
				c := newVirtualNetworks(t, server)
				require.NoError(t, deleteThenPoll(t.Context(), c, demoNetworkID))
				assert.False(t, server.Exists(demoNetwork))

				require.NoError(t, deleteThenPoll(t.Context(), c, demoNetworkID), "it is absent")
				server.Remove(demoGroup)
				require.NoError(t, deleteThenPoll(t.Context(), c, demoNetworkID), "so is its group")
			})
		})
	}
}
