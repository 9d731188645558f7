package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/armtest"
)

// plainProvider is the provider with a plainClient.
type plainProvider struct{ provider.Provider }

func (p plainProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	p.Provider.Configure(ctx, req, resp)
	resp.ResourceData = plainClient{resp.ResourceData.(*client)}
}

// plainClient writes as a provider does without disarm: with azcore's default retries, and its poller.
type plainClient struct{ *client }

func (c plainClient) write(ctx context.Context, method string, t target, body json.RawMessage) (json.RawMessage, error) {
	resp, err := c.send(ctx, method, t, body)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode >= http.StatusBadRequest {
		return nil, runtime.NewResponseError(resp)
	}
	poller, err := runtime.NewPoller[json.RawMessage](resp, c.arm.Pipeline(), nil)
	if err != nil {
		return nil, err
	}
	return poller.PollUntilDone(ctx, &runtime.PollUntilDoneOptions{Frequency: time.Second})
}

func (c plainClient) create(ctx context.Context, t target, body json.RawMessage) (json.RawMessage, error) {
	return c.write(ctx, http.MethodPut, t, body)
}

func (c plainClient) update(ctx context.Context, t target, _, planned json.RawMessage) (json.RawMessage, error) {
	return c.write(ctx, http.MethodPut, t, planned)
}

func (c plainClient) delete(ctx context.Context, t target) error {
	_, err := c.write(ctx, http.MethodDelete, t, nil)
	return err
}

// forget empties the fake, so that the destroy which ends each test has nothing to fail on.
func (f fake) forget(config string) resource.TestStep {
	return resource.TestStep{PreConfig: func() { f.ClearFaults(); f.Remove(groupID) }, Config: config, Destroy: true}
}

func TestOneDestroyIsEnough(t *testing.T) {
	for code, kind := range map[string]armtest.FaultKind{"NicInUse": armtest.StaleReference, "NicReservedForAnotherVm": armtest.ReserveNIC} {
		t.Run(code+" without disarm", func(t *testing.T) {
			f := newFake(t)
			f.plain = true
			// The lag is long, so that a slow test machine cannot outlast it.
			f.test(
				resource.TestStep{Config: machine},
				resource.TestStep{PreConfig: f.inject(armtest.Fault{Kind: kind, Lag: time.Hour}), Config: machine, Destroy: true, ExpectError: says("Cannot delete", code)},
				f.forget(machine),
			)
		})
		t.Run(code+" with disarm", func(t *testing.T) {
			f := newFake(t)
			f.test(
				resource.TestStep{Config: machine},
				resource.TestStep{PreConfig: f.inject(armtest.Fault{Kind: kind, Lag: 3 * time.Minute}), Config: machine, Destroy: true},
			)
			assert.False(t, f.Exists(groupID))
			assert.Contains(t, f.answers(http.MethodDelete, nicID), code)
		})
	}
}

// A network runs one operation at a time, and Terraform starts all its subnets at once.
func TestEightSubnetsNeedNoLock(t *testing.T) {
	config := network + block("subnet", "${disarm_resource.network.id}/subnets/s${count.index}", "2024-05-01",
		`{ properties = { addressPrefix = "10.0.${count.index}.0/24" } }`, "count = 8")
	t.Run("without disarm", func(t *testing.T) {
		f := newFakeAt(t, 3)
		f.plain = true
		f.test(resource.TestStep{Config: config, ExpectError: says("Cannot create", "AnotherOperationInProgress")}, f.forget(config))
	})
	t.Run("with disarm", func(t *testing.T) {
		f := newFakeAt(t, 3)
		f.test(resource.TestStep{Config: config})
		var creates []string
		for i := range 8 {
			id := fmt.Sprintf("%s/subnets/s%d", networkID, i)
			creates = slices.Concat(creates, f.answers(http.MethodPut, id))
			assert.Equal(t, []string{""}, f.answers(http.MethodDelete, id), "the shared client makes deletes take turns")
		}
		assert.Contains(t, creates, "AnotherOperationInProgress")
	})
}
