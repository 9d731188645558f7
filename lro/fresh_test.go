package lro_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	azarm "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armretry"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/lro"
)

const (
	subnetID = id + "/subnets/a"
	theirs   = id + "/subnets/theirs"
	nicID    = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/networkInterfaces/nic"
	vmID     = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/vm"
	diskID   = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/disks/data"

	networkBody = `{"properties": {"subnets": [{"name": "a"}]}}`
	nicBody     = `{"properties": {"ipConfigurations": [{"name": "main", "properties": {"subnet": {"id": "` + subnetID + `"}}}]}}`
	bareVMBody  = `{"properties": {"networkProfile": {"networkInterfaces": [{"id": "` + nicID + `"}]}}}`
	vmBody      = `{"properties": {"networkProfile": {"networkInterfaces": [{"id": "` + nicID + `"}]},
		"storageProfile": {"dataDisks": [{"lun": 0, "managedDisk": {"id": "` + diskID + `"}}]}}}`
)

// estate is a fake ARM that holds a machine, and an azcore client for it.
type estate struct {
	*fakearm.Server
	t  *testing.T
	pl runtime.Pipeline
}

func inEstate(t *testing.T, test func(*testing.T, estate)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		server, err := fakearm.New(&fakearm.Options{Latency: 100 * time.Millisecond})
		require.NoError(t, err)
		client, err := azarm.NewClient("test", "v1.0.0", server.Credential(), server.ClientOptions())
		require.NoError(t, err)
		e := estate{server, t, client.Pipeline()}
		e.load(id, networkBody)
		e.load(nicID, nicBody)
		e.load(diskID, `{"properties": {}}`)
		e.load(vmID, vmBody)
		test(t, e)
	})
}

func (e estate) load(id, body string) {
	require.NoError(e.t, e.Load(fmt.Appendf(nil, `{"id": %q, %s`, id, body[1:])))
}

func (e estate) send(ctx context.Context, method, id string, body json.RawMessage) (*http.Response, error) {
	req, err := runtime.NewRequest(ctx, method, e.URL()+id+"?api-version=2024-07-01")
	if err == nil && body != nil {
		err = runtime.MarshalAsJSON(req, body)
	}
	if err != nil {
		return nil, err
	}
	return e.pl.Do(req)
}

func (e estate) begin(ctx context.Context, method, id string, body json.RawMessage) (*poller, error) {
	resp, err := e.send(ctx, method, id, body)
	if err != nil {
		return nil, err
	}
	return lro.NewPoller[json.RawMessage](resp, e.pl, nil)
}

func (e estate) getter(id string) func(context.Context) (json.RawMessage, error) {
	return func(ctx context.Context) (json.RawMessage, error) {
		resp, err := e.send(ctx, http.MethodGet, id, nil)
		if err != nil {
			return nil, err
		}
		if resp.StatusCode != http.StatusOK {
			return nil, runtime.NewResponseError(resp)
		}
		return runtime.Payload(resp)
	}
}

func (e estate) beginner(method, id, body string) func(context.Context, string) (*poller, error) {
	return func(ctx context.Context, _ string) (*poller, error) {
		return e.begin(ctx, method, id, json.RawMessage(body))
	}
}

func (e estate) put(id, body string, opts *lro.Options) error {
	_, err := lro.Put(e.t.Context(), e.beginner(put, id, body), e.getter(id), opts)
	return err
}

// putUnseen is a PutFunc whose client shows nothing to lro, as go-azure-sdk's does not.
func (e estate) putUnseen(id, body string) error {
	_, err := lro.PutFunc(e.t.Context(), func(context.Context) error {
		p, err := e.beginner(put, id, body)(e.t.Context(), "")
		if err == nil {
			_, err = lro.Wait(e.t.Context(), p, nil)
		}
		return err
	}, func(context.Context) (json.RawMessage, error) { return e.getter(id)(e.t.Context()) }, nil)
	return err
}

// touch writes a resource back as it reads.
func (e estate) touch(ctx context.Context, id string, opts *lro.Options) (json.RawMessage, error) {
	return lro.Update(ctx, e.getter(id), func(ctx context.Context, current json.RawMessage) (*poller, error) {
		return e.begin(ctx, put, id, current)
	}, opts)
}

func (e estate) requests(method, id string) []fakearm.Request {
	return slices.DeleteFunc(e.Requests(), func(r fakearm.Request) bool { return r.Method != method || r.ID != id || r.Poll })
}

var busyOnce = fakearm.Fault{Method: put, Count: 1, Status: http.StatusConflict, Code: "AnotherOperationInProgress"}

func TestPutDoesNotDropASubnetThatIsBeingCreated(t *testing.T) {
	for name, write := range map[string]func(estate) error{
		"a body that is seen": func(e estate) error { return e.put(id, networkBody, nil) },
		"one that is not":     func(e estate) error { return e.putUnseen(id, networkBody) },
		"a model with no subnets": func(e estate) error {
			_, err := lro.Put(e.t.Context(), e.beginner(put, id, networkBody), func(ctx context.Context) (struct{ ID string }, error) {
				_, err := e.getter(id)(ctx)
				return struct{ ID string }{id}, err
			}, nil)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			inEstate(t, func(t *testing.T, e estate) {
				_, err := e.begin(t.Context(), put, theirs, json.RawMessage("{}"))
				require.NoError(t, err)
				err = write(e)
				assert.Equal(t, errclass.Conflict, errclass.Classify(err).Class)
				assert.Regexp(t, "/subnets/.*lro.Update.*AnotherOperationInProgress", err)
				assert.False(t, asError(t, err).MayExist)
				assert.Len(t, e.requests(put, id), 1)

				_, err = e.touch(t.Context(), id, nil)
				require.NoError(t, err)
				assert.True(t, e.Exists(theirs))
			})
		})
	}
}

func TestWhatDropsNothingIsSentAgain(t *testing.T) {
	failsOnce := fakearm.Fault{Kind: fakearm.FailOperation, Count: 1, Code: "RetryableError"}
	for name, c := range map[string]struct {
		id, body string
		fault    fakearm.Fault
	}{
		"a create":                     {id + "2", networkBody, busyOnce},
		"a create that fails at first": {id + "2", `{"properties": {"subnets": []}}`, failsOnce},
		"a sibling subnet":             {id + "/subnets/b", "{}", busyOnce},
		"a subnet that is in use":      {subnetID, "{}", busyOnce},
		"a NIC":                        {nicID, nicBody, busyOnce},
		"a machine's plain update":     {vmID, vmBody, busyOnce},
		"one that fails at first":      {vmID, vmBody, failsOnce},
	} {
		t.Run(name, func(t *testing.T) {
			for _, write := range []func(estate) error{
				func(e estate) error { return e.put(c.id, c.body, nil) },
				func(e estate) error { return e.putUnseen(c.id, c.body) },
			} {
				inEstate(t, func(t *testing.T, e estate) {
					e.Inject(c.fault)
					time.AfterFunc(200*time.Millisecond, func() { e.load(vmID+"/extensions/theirs", `{"properties": {}}`) })
					require.NoError(t, write(e))
					assert.Len(t, e.requests(put, c.id), 2)
				})
			}
		})
	}
}

func TestAnUnseenBodyDoesNotDetachANewDisk(t *testing.T) {
	inEstate(t, func(t *testing.T, e estate) {
		e.load(vmID, bareVMBody)
		e.Inject(busyOnce)
		time.AfterFunc(300*time.Millisecond, func() { e.load(vmID, vmBody) })
		assert.ErrorContains(t, e.putUnseen(vmID, bareVMBody), "may lack "+diskID)
		assert.Contains(t, string(e.Body(vmID)), diskID)
	})
}

func TestAnUnseenCreateThatFailedDoesNotDropANewSubnet(t *testing.T) {
	inEstate(t, func(t *testing.T, e estate) {
		e.Inject(fakearm.Fault{Kind: fakearm.FailOperation, Count: 1, Code: "RetryableError"})
		time.AfterFunc(5*second, func() { _, _ = e.send(t.Context(), put, id+"2/subnets/theirs", json.RawMessage("{}")) })
		err := e.putUnseen(id+"2", `{"properties": {"subnets": []}}`)
		assert.ErrorContains(t, err, "may lack "+id+"2/subnets/theirs")
		assert.True(t, asError(t, err).MayExist)
	})
}

func TestAnUnseenBodyDoesNotUndoTheSwapOfANIC(t *testing.T) {
	inEstate(t, func(t *testing.T, e estate) {
		e.load(vmID, bareVMBody)
		e.load(nicID+"2", nicBody)
		_, err := e.begin(t.Context(), http.MethodPatch, vmID, json.RawMessage(`{"tags": {}}`))
		require.NoError(t, err)
		e.Inject(busyOnce)
		time.AfterFunc(300*time.Millisecond, func() { e.load(vmID, strings.Replace(bareVMBody, nicID, nicID+"2", 1)) })
		assert.ErrorContains(t, e.putUnseen(vmID, bareVMBody), "may lack "+nicID+"2")
	})
}

// Headers that begin sets replace those of lro, so no write can then be made safe by an If-Match.
func TestNoWriteReliesOnAHeaderThatDoesNotArrive(t *testing.T) {
	inEstate(t, func(t *testing.T, e estate) {
		e.load(theirs, `{"properties": {}}`)
		e.Inject(fakearm.Fault{Kind: fakearm.DropBefore, Method: put, Count: 1})
		_, err := lro.Put(t.Context(), func(ctx context.Context, _ string) (*poller, error) {
			_, _ = e.getter(id)(ctx)
			return e.begin(policy.WithHTTPHeader(ctx, http.Header{"X-Note": {"mine"}}), put, id, json.RawMessage(networkBody))
		}, e.getter(id), nil)
		assert.Equal(t, errclass.Conflict, errclass.Classify(err).Class)
		assert.Len(t, e.requests(put, id), 1)
	})
}

func TestARetryPolicyLeavesTheWriteToLro(t *testing.T) {
	inEstate(t, func(t *testing.T, e estate) {
		options := e.ClientOptions()
		options.PerCallPolicies = []policy.Policy{armretry.NewPolicy(nil)}
		client, err := azarm.NewClient("test", "v1.0.0", e.Credential(), options)
		require.NoError(t, err)
		e.pl = client.Pipeline()
		e.Inject(busyOnce)
		assert.ErrorContains(t, e.put(id, networkBody, &lro.Options{RetryFor: -1}), busyOnce.Code)
	})
}

func TestAfterALostAnswerTheBodyIsSeenWithoutBeingWritten(t *testing.T) {
	inEstate(t, func(t *testing.T, e estate) {
		e.Inject(fakearm.Fault{Kind: fakearm.DropAfter, Method: put, Count: 1})
		require.NoError(t, e.put(id+"2", networkBody, nil), "the create's own subnet is no reason to stop")

		e.load(theirs, `{"properties": {}}`)
		e.Inject(fakearm.Fault{Kind: fakearm.DropBefore, Method: put, Count: 1})
		assert.ErrorContains(t, e.put(id, networkBody, nil), "its body lacks "+theirs)
		assert.Equal(t, http.StatusPreconditionFailed, e.requests(put, id)[1].Status)
		assert.True(t, e.Exists(theirs))
	})
}

func TestAReplacementMachineWaitsForItsNIC(t *testing.T) {
	inEstate(t, func(t *testing.T, e estate) {
		e.Inject(fakearm.Fault{Kind: fakearm.StaleReference, Lag: 3 * minute})
		require.NoError(t, lro.Delete(t.Context(), e.beginner(del, vmID, "null"), e.getter(vmID), nil))
		var refusals []error
		require.NoError(t, e.put(vmID+"2", bareVMBody, &lro.Options{OnProgress: func(p lro.Progress) {
			if assert.Equal(t, p.Status == "Retrying", p.Err != nil); p.Err != nil {
				refusals = append(refusals, p.Err)
			}
		}}))
		assert.Equal(t, "NicInUse", errclass.Classify(refusals[0]).Code)
		assert.NotContains(t, refusals[0].Error(), "\n")
	})
}

func TestANICAndItsSubnetAreEditedWhileTheMachineIsDeleted(t *testing.T) {
	inEstate(t, func(t *testing.T, e estate) {
		var all sync.WaitGroup
		all.Go(func() { assert.NoError(t, lro.Delete(t.Context(), e.beginner(del, vmID, "null"), e.getter(vmID), nil)) })
		time.Sleep(second)
		all.Go(func() { assert.NoError(t, e.put(nicID, nicBody, nil)) })
		for start := time.Now(); !strings.Contains(string(e.Body(nicID)), "Failed"); {
			require.Less(t, time.Since(start), minute)
			time.Sleep(10 * time.Millisecond)
		}
		assert.NoError(t, e.put(subnetID, "{}", nil))
		all.Wait()
		assert.Equal(t, "ReferencedResourceNotProvisioned", e.requests(put, subnetID)[0].Code)
	})
}

func TestUpdateIsConditionalAndKeepsTheCallersHeaders(t *testing.T) {
	inEstate(t, func(t *testing.T, e estate) {
		ctx, calls := policy.WithHTTPHeader(t.Context(), http.Header{"X-Note": {"mine"}}), 0
		updated, err := lro.UpdateFunc(ctx, e.getter(id), func(ctx context.Context, current json.RawMessage) error {
			if calls++; calls == 1 {
				e.load(theirs, `{"properties": {}}`)
			}
			p, err := e.begin(ctx, put, id, current)
			if err == nil {
				_, err = p.PollUntilDone(ctx, nil)
			}
			return err
		}, nil)
		require.NoError(t, err)
		assert.Contains(t, string(updated), theirs)
		assert.Equal(t, 2, calls)
		for _, r := range e.Requests() {
			assert.Equal(t, r.Method == put, r.IfMatch != "", r)
			assert.Equal(t, "mine", r.Header.Get("X-Note"))
		}
	})
}

func TestHowAnUpdateEnds(t *testing.T) {
	for name, c := range map[string]struct {
		id     string
		fault  fakearm.Fault
		opts   *lro.Options
		class  errclass.Class
		writes int
	}{
		"it has no ETag":         {id: diskID, fault: busyOnce, writes: 2},
		"it changes often":       {id: id, fault: fakearm.Fault{Method: put, Count: 8, Status: 412}, writes: 9},
		"a conflict that passes": {id: id, fault: fakearm.Fault{Method: put, Count: 1, Status: 409}, writes: 2},
		"one that does not":      {id: id, fault: fakearm.Fault{Method: put, Status: 409}, class: errclass.Conflict, writes: 4},
		"its read is throttled":  {id: id, fault: fakearm.Fault{Count: 1, Status: 429, Header: http.Header{"Retry-After": {"900"}}}, writes: 1},
		"its read is forbidden":  {id: id, fault: fakearm.Fault{Status: 403}, class: errclass.Denied},
		"it does not exist":      {id: id + "2", fault: busyOnce, class: errclass.NotFound},
		"told not to retry":      {id: id, fault: fakearm.Fault{Method: put, Status: 412}, opts: &lro.Options{RetryFor: -1}, class: errclass.Conflict, writes: 1},
	} {
		t.Run(name, func(t *testing.T) {
			inEstate(t, func(t *testing.T, e estate) {
				e.Inject(c.fault)
				_, err := e.touch(t.Context(), c.id, c.opts)
				require.Equal(t, c.class, errclass.Classify(err).Class, "%v", err)
				assert.Len(t, e.requests(put, c.id), c.writes)
				if err != nil {
					assert.Equal(t, c.id, asError(t, err).ID)
					assert.False(t, asError(t, err).MayExist)
				}
			})
		})
	}
}

func TestUpdateDoesNotBringBackWhatIsBeingDeleted(t *testing.T) {
	inEstate(t, func(t *testing.T, e estate) {
		_, err := e.begin(t.Context(), del, vmID, nil)
		require.NoError(t, err)
		_, err = e.touch(t.Context(), vmID, nil)
		assert.True(t, errclass.Is(err, errclass.NotFound), err)
		_, err = e.touch(t.Context(), nicID, &lro.Options{ResumeToken: "{}"})
		assert.ErrorContains(t, err, "takes no ResumeToken")
		assert.Empty(t, slices.Concat(e.requests(put, vmID), e.requests(put, nicID)))
	})
}

func TestSkipConfirmMakesNoReadAfterTheWrite(t *testing.T) {
	inEstate(t, func(t *testing.T, e estate) {
		updated, err := e.touch(t.Context(), id, skipConfirm)
		require.NoError(t, err)
		assert.Nil(t, updated)
		assert.Len(t, e.requests(http.MethodGet, id), 1)
	})
}

func TestAnErrorSaysLroOnce(t *testing.T) {
	inEstate(t, func(t *testing.T, e estate) {
		e.Inject(fakearm.Fault{Method: put, Count: 1, Code: "InvalidParameter"}, fakearm.Fault{Kind: fakearm.FailOperation, Code: "Oops"})
		for _, err := range []error{e.put(diskID, "{}", nil), e.putUnseen(diskID, "{}")} {
			require.Error(t, err)
			assert.Equal(t, 1, strings.Count(err.Error(), "lro: "), err)
			assert.Equal(t, 1, strings.Count(err.Error(), diskID+": "), err)
		}
	})
}

// slowly answers each request after three minutes.
type slowly struct{ *arm }

func (s slowly) Do(req *http.Request) (*http.Response, error) {
	select {
	case <-time.After(3 * minute):
		return s.arm.Do(req)
	case <-req.Context().Done():
		s.t.Errorf("the %s was cut off", req.Method)
		return nil, errors.New("cut off")
	}
}

func TestALaterDeadlineLetsARequestTakeLonger(t *testing.T) {
	onBoth(t, arm{write: creating, status: inTurn(status("Succeeded")), read: reads}, func(t *testing.T, server *arm, c client) {
		c = newClient(slowly{server}, c.ours)
		require.NoError(t, c.put(within(t, 30*minute), nil))
		require.NoError(t, c.put(t.Context(), &lro.Options{Timeout: 30 * minute}))
		_, err := lro.PutFunc(within(t, 10*minute), func(ctx context.Context) error {
			_, err := c.send(ctx, put, resourceURL)
			return err
		}, c.get, nil)
		require.NoError(t, err)
	})
	onBoth(t, arm{write: inTurn(hangs, settled), read: reads}, func(t *testing.T, server *arm, c client) {
		require.NoError(t, c.put(t.Context(), nil))
		assert.InDelta(t, 2, time.Since(server.start).Minutes(), 0.1, "with no deadline, a write that hangs is sent again")
	})
}
