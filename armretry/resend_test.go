package armretry_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armretry"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/fakearm"
)

const theirSubnet = vnet + "/subnets/theirs"

func TestAResendDoesNotDropANewSubnet(t *testing.T) {
	onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
		require.Equal(t, http.StatusCreated, r.send("PUT", theirSubnet, "{}").status)
		got := r.send("PUT", vnet, networkBody)
		assert.Equal(t, http.StatusConflict, got.status)
		assert.Contains(t, got.body, busy.Code)
		assert.Len(t, r.sent("PUT"), 2)
		assert.True(t, r.Exists(theirSubnet))
	})
}

func TestAResendDoesNotDetachANewDisk(t *testing.T) {
	for _, method := range []string{"PUT", "PATCH"} {
		onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
			r.inject(method, 1, busy)
			assert.Equal(t, http.StatusConflict, r.send(method, vm, `{"properties": {"storageProfile": {"dataDisks": []}}}`).status)
			assert.Contains(t, string(r.Body(vm)), disk)
		})
	}
}

func TestWhatDropsNothingIsSentAgain(t *testing.T) {
	for name, c := range map[string]struct{ method, path, body string }{
		"a create":                 {"PUT", vnet + "2", networkBody},
		"a sibling":                {"PUT", vnet + "/subnets/b", "{}"},
		"a subnet that is in use":  {"PUT", subnet, `{"properties": {}}`},
		"a machine's plain update": {"PUT", vm, vmBody},
		"a patch of other members": {"PATCH", vm, `{"properties": {"licenseType": "None"}}`},
		"a patch of tags":          {"PATCH", vnet, `{"tags": {"a": "b"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
				r.inject(c.method, 2, busy)
				require.NoError(t, r.Load(withID(vm+"/extensions/theirs", `{"properties": {}}`)))
				assert.Less(t, r.send(c.method, c.path, c.body).status, 300)
			})
		})
	}
}

func TestAWriteThatIsMadeForTheCurrentETagMayRemove(t *testing.T) {
	onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
		require.NoError(t, r.Load(withID(theirSubnet, `{"properties": {}}`)))
		etag := http.Header{"If-Match": {r.send("GET", vnet, "").header.Get("ETag")}}
		r.inject("PUT", 1, busy)
		assert.Equal(t, http.StatusOK, r.sendTo(t.Context(), "PUT", vnet+version, networkBody, etag).status)
		assert.False(t, r.Exists(theirSubnet))

		time.Sleep(time.Minute)
		r.inject("PUT", 1, busy)
		assert.Equal(t, http.StatusPreconditionFailed, r.sendTo(t.Context(), "PUT", vnet+version, networkBody, etag).status, "the caller's condition stays")
		for _, read := range r.sent("GET") {
			assert.Empty(t, read.IfMatch)
		}

		require.NoError(t, r.Load(withID(theirSubnet, `{"properties": {}}`)))
		r.inject("PUT", 1, busy)
		withETag := fmt.Sprintf(`{"etag": %q, %s`, r.send("GET", vnet, "").header.Get("ETag"), networkBody[1:])
		assert.Equal(t, http.StatusOK, r.send("PUT", vnet, withETag).status, "the ETag in a body says as much")
	})
}

func TestWhatIsAddedBetweenTheReadAndTheResendStays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, armretry.Options{}, true)
		r.useTransport(armretry.NewTransport(roundTripFunc(func(req *http.Request) (*http.Response, error) {
			resp, err := r.RoundTrip(req)
			if req.Method == http.MethodGet && !r.Exists(theirSubnet) {
				require.NoError(t, r.Load(withID(theirSubnet, `{"properties": {}}`)))
			}
			return resp, err
		}), nil))
		r.inject("PUT", 1, busy)
		assert.Contains(t, r.send("PUT", vnet, networkBody).body, busy.Code, "the caller does not get the 412 of a condition that it never set")
		assert.True(t, r.Exists(theirSubnet))
	})
}

func TestAReadThatMissesANewResourceIsNotBelieved(t *testing.T) {
	onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
		r.Inject(fakearm.Fault{Kind: fakearm.LagReads})
		r.send("PUT", vnet+"2", strings.Replace(networkBody, `"a"`, `"theirs"`, 1))
		assert.Equal(t, http.StatusConflict, r.send("PUT", vnet+"2", networkBody).status)
		assert.True(t, r.Exists(vnet+"2/subnets/theirs"))
	})
}

func TestNothingIsSentAgainUnchecked(t *testing.T) {
	for status, took := range map[int]time.Duration{400: time.Second, 403: time.Second, 500: 10 * time.Minute} {
		onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
			r.inject("PUT", 1, busy)
			r.inject("GET", 0, fakearm.Fault{Status: status})
			assert.Contains(t, r.send("PUT", vnet, networkBody).body, busy.Code)
			assert.Len(t, r.sent("PUT"), 1)
			assert.InDelta(t, took.Seconds(), r.took.Seconds(), 1)
		})
	}
}

// Its client then sends the write again, as it would without the transport.
func TestTheTransportPassesOnAThrottleForWhatItMayNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, armretry.Options{}, true)
		r.inject("PUT", 1, fakearm.Fault{Status: http.StatusTooManyRequests, Code: "SubscriptionRequestsThrottled"})
		r.inject("GET", 0, fakearm.Fault{Status: http.StatusForbidden, Code: "AuthorizationFailed"})
		assert.Equal(t, http.StatusTooManyRequests, r.send("PUT", vnet, networkBody).status)
		assert.Less(t, r.took, 2*time.Second)
	})
}

func TestAClientAboveTheTransportDoesNotRepeatWhatIsWithheld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, armretry.Options{}, true)
		require.NoError(t, r.Load(withID(theirSubnet, `{"properties": {}}`)))
		r.inject("PUT", 1, fakearm.Fault{Status: 429, Code: "RetryableError", Header: http.Header{"Retry-After": {"5"}}})
		retrying := runtime.NewPipeline("test", "v1.0.0", runtime.PipelineOptions{}, &policy.ClientOptions{
			Transport: &http.Client{Transport: armretry.NewTransport(r, nil)},
		})
		req, err := runtime.NewRequest(t.Context(), http.MethodPut, r.URL()+vnet+version)
		require.NoError(t, err)
		req.Raw().Header.Set("Authorization", "Bearer "+r.Token())
		require.NoError(t, runtime.MarshalAsJSON(req, withID(vnet, networkBody)))
		resp, err := retrying.Do(req)
		require.NoError(t, err)

		info := errclass.Classify(runtime.NewResponseError(resp))
		assert.Equal(t, errclass.Conflict, info.Class)
		assert.Zero(t, info.RetryAfter)
		assert.Regexp(t, "body lacks "+theirSubnet+".*RetryableError", info.Message)
		assert.True(t, r.Exists(theirSubnet))
	})
}
