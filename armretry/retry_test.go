package armretry_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armretry"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/fakearm"
)

func TestWhichRefusalsAreSentAgain(t *testing.T) {
	after := func(seconds string) http.Header { return http.Header{"Retry-After": {seconds}} }
	for name, c := range map[string]struct {
		fault fakearm.Fault
		again string // the methods
	}{
		"busy":                           {busy, "PUT PATCH POST DELETE"},
		"busy, as a 429":                 {fakearm.Fault{Status: 429, Code: "RetryableError"}, "PUT PATCH POST DELETE"},
		"busy, as a 500":                 {fakearm.Fault{Status: 500, Code: "AnotherOperationInProgress"}, "PUT PATCH DELETE"},
		"preempted":                      {fakearm.Fault{Status: 409, Code: "OperationPreempted"}, "PUT PATCH DELETE"},
		"throttled":                      {fakearm.Fault{Status: 429, Code: "TooManyRequests", Header: after("90")}, "PUT PATCH POST DELETE"},
		"throttled for too long":         {fakearm.Fault{Status: 429, Code: "TooManyRequests", Header: after("1200")}, ""},
		"an outage with a stated wait":   {fakearm.Fault{Status: 503, Header: after("90")}, "PUT PATCH DELETE"},
		"an outage":                      {fakearm.Fault{Status: 503}, ""},
		"a timeout":                      {fakearm.Fault{Status: 408}, ""},
		"a fault that no client retries": {fakearm.Fault{Status: 400, Code: "InternalServerError"}, "PUT PATCH DELETE"},
		"a NIC that is in use":           {fakearm.Fault{Code: "NicInUse"}, "PUT PATCH POST DELETE"},
		"in use, by nothing named":       {fakearm.Fault{Code: "InUseSubnetCannotBeUpdated"}, "DELETE"},
		"a guess that names a blocker": {
			fakearm.Fault{Status: 409, Code: "OperationNotAllowed", Message: "Disk d is attached to VM " + vm + "-gone."}, "PUT PATCH POST DELETE",
		},
		"invalid":   {fakearm.Fault{Code: "InvalidResourceReference"}, ""},
		"denied":    {fakearm.Fault{Status: 403, Code: "AuthorizationFailed"}, ""},
		"locked":    {fakearm.Fault{Status: 409, Code: "ScopeLocked"}, ""},
		"changed":   {fakearm.Fault{Status: 412, Code: "PreconditionFailed"}, ""},
		"not found": {fakearm.Fault{Status: 404, Code: "ResourceGroupNotFound"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
				for method, path := range map[string]string{"GET": vm, "PUT": vm, "PATCH": vm, "POST": vm + "/restart", "DELETE": disk + "2"} {
					r.inject(method, 1, c.fault)
					before := len(r.sent(method))
					got, again := r.send(method, path, vmBody), strings.Contains(c.again, method)
					assert.Equal(t, again, got.status < 300, "%s: %s", method, got.body)
					assert.Len(t, r.sent(method)[before:], map[bool]int{false: 1, true: 2}[again], method)
					if again && c.fault.Header != nil {
						assert.GreaterOrEqual(t, r.took, 90*time.Second)
					}
				}
			})
		})
	}
}

func TestASuccessCostsNoOtherRequest(t *testing.T) {
	onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
		assert.Contains(t, r.send("PUT", nic, nicBody).body, "ipConfigurations")
		assert.Equal(t, http.StatusAccepted, r.send("DELETE", vm, "").status)
		require.Len(t, r.Requests(), 2)
		assert.JSONEq(t, nicBody, string(r.Requests()[0].Body))
		assert.Equal(t, "application/json", r.Requests()[0].Header.Get("Content-Type"))
	})
}

func TestOnlyARMsTrafficIsTouched(t *testing.T) {
	onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
		r.Handle("/", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error": {"code": "AnotherOperationInProgress"}}`, http.StatusConflict)
		}))
		for target, isARM := range map[string]bool{
			"/secrets/password" + version:                                  false,
			"/topic/subscriptions/orders" + version:                        false,
			"/subscriptions/blob.txt":                                      false,
			"/tenant/oauth2/v2.0/token":                                    false,
			"/SUBSCRIPTIONS/s/resourceGroups/g" + version:                  true,
			"/providers/Microsoft.Management/managementGroups/m" + version: true,
		} {
			r.retries = nil
			assert.Equal(t, http.StatusConflict, r.sendTo(t.Context(), "DELETE", target, "", nil).status)
			assert.Equal(t, isARM, len(r.retries) > 0, target)
		}
	})
}

func TestTheClientsOwnRetriesAreNotMultiplied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, armretry.Options{}, false)
		r.usePolicy(armretry.NewPolicy(nil), policy.RetryOptions{})
		r.inject("PUT", 0, fakearm.Fault{Status: http.StatusServiceUnavailable})
		assert.Equal(t, http.StatusServiceUnavailable, r.send("PUT", nic, nicBody).status)
		assert.Len(t, r.Requests(), 4)
		assert.JSONEq(t, nicBody, string(r.Requests()[3].Body))
	})
}

func TestALostAnswerIsLeftToTheClient(t *testing.T) {
	onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
		r.inject("POST", 1, busy)
		r.inject("POST", 1, fakearm.Fault{Kind: fakearm.DropAfter})
		_, err := r.do(t.Context(), "POST", vm+"/restart?api-version=2024-07-01", "", nil)
		assert.True(t, errclass.Is(err, errclass.Transient), err)
		assert.Len(t, r.Requests(), 2)
	})
}

func TestALiveBlockerEndsTheRetriesWithinAMinute(t *testing.T) {
	for path, code := range map[string]string{nic: "NicInUse", subnet: "InUseSubnetCannotBeDeleted", disk: "OperationNotAllowed"} {
		onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
			got := r.send("DELETE", path, "")
			assert.InDelta(t, 46, r.took.Seconds(), 1.5)
			assert.Contains(t, got.body, `"code":"`+code)
			assert.True(t, strings.HasSuffix(strings.TrimSpace(got.body), "}"), "the body is whole")
			assert.NotEmpty(t, got.header.Get("X-Ms-Request-Id"))

			metadata := 0
			for _, read := range r.sent("GET") {
				assert.Equal(t, http.StatusOK, read.Status, "%v: the token and the api-version are right", read)
				assert.Empty(t, read.Header.Get("Content-Type"))
				assert.Equal(t, r.sent("DELETE")[0].Host, read.Host)
				if !strings.Contains(read.Path, "resourceGroups") {
					metadata++
				}
			}
			assert.Equal(t, 1, metadata)
			assert.Equal(t, armretry.Retry{Method: "DELETE", ID: path, Err: r.retries[0].Err, Wait: r.retries[0].Wait}, r.retries[0])
			assert.Equal(t, errclass.InUse, errclass.Classify(r.retries[0].Err).Class)
			assert.NotContains(t, r.retries[0].Err.Error(), r.Token())
		})
	}
}

func TestABlockerThatIsNotAliveIsWaitedOut(t *testing.T) {
	for name, setUp := range map[string]func(*rig){
		"it is gone": func(r *rig) {
			r.Inject(fakearm.Fault{Kind: fakearm.StaleReference, Lag: 5 * time.Minute}, fakearm.Fault{Kind: fakearm.LagReads})
			r.Remove(vm)
		},
		"it is being deleted": func(r *rig) {
			r.inject("DELETE", 1, fakearm.Fault{Kind: fakearm.EarlyDone, Lag: 5 * time.Minute})
			r.send("DELETE", vm, "")
		},
		"it cannot be read": func(r *rig) {
			r.inject("GET", 0, fakearm.Fault{Status: http.StatusForbidden, Code: "AuthorizationFailed"})
			time.AfterFunc(5*time.Minute, func() { r.Remove(vm) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
				setUp(r)
				assert.Equal(t, http.StatusAccepted, r.send("DELETE", nic, "").status)
				assert.InDelta(t, 5.5, r.took.Minutes(), 0.75)
			})
		})
	}
}

func TestABlockerIsReadWithoutTheProvidersMetadata(t *testing.T) {
	onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
		r.Handle("GET /subscriptions/s/providers/", http.HandlerFunc(forbid))
		r.Handle("GET /providers/", http.HandlerFunc(forbid))
		assert.Contains(t, r.send("DELETE", nic, "").body, "NicInUse")
		assert.Less(t, r.took, time.Minute)
	})
}

func forbid(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, `{"error": {"code": "AuthorizationFailed"}}`, http.StatusForbidden)
}

func TestABlockersURLCannotLeadElsewhere(t *testing.T) {
	onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
		r.inject("DELETE", 0, fakearm.Fault{Code: "NicInUse", Message: "It is in use by https://other.test" + vm + "."})
		r.send("DELETE", nic, "")
		require.NotEmpty(t, r.sent("GET"))
		for _, request := range r.Requests() {
			assert.Equal(t, r.URL(), "https://"+request.Host)
		}
	})
}

func TestEachBlockerGetsItsOwnGrace(t *testing.T) {
	onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
		r.Remove(vm)
		require.NoError(t, r.Load(withID(nic+"2", nicBody), withID(nic+"3", nicBody)))
		for i, id := range []string{nic, nic + "2", nic + "3"} {
			time.AfterFunc(time.Duration(i+1)*40*time.Second, func() { r.Remove(id) })
		}
		assert.Equal(t, http.StatusAccepted, r.send("DELETE", subnet, "").status)
	})
}

func TestTheLimitsOfTheRetries(t *testing.T) {
	for name, c := range map[string]struct {
		opts armretry.Options
		path string
		took time.Duration
	}{
		"the default patience":     {armretry.Options{}, vm, 10 * time.Minute},
		"the caller's":             {armretry.Options{Patience: time.Minute}, vm, time.Minute},
		"none":                     {armretry.Options{Patience: -1}, vm, 0},
		"the caller's grace":       {armretry.Options{BlockerGrace: 3 * time.Minute}, nic, 3 * time.Minute},
		"no grace":                 {armretry.Options{BlockerGrace: -1}, nic, 0},
		"more grace than patience": {armretry.Options{BlockerGrace: time.Hour, Patience: time.Minute}, nic, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, c.opts, func(t *testing.T, r *rig) {
				r.Inject(fakearm.Fault{Method: "DELETE", ID: vm, Status: busy.Status, Code: busy.Code})
				assert.Contains(t, r.send("DELETE", c.path, "").body, "error")
				assert.InDelta(t, c.took.Seconds(), r.took.Seconds(), 1)
			})
		})
	}
}

func TestTheContextEndsTheRetries(t *testing.T) {
	onBoth(t, armretry.Options{}, func(t *testing.T, r *rig) {
		r.inject("DELETE", 0, busy)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		assert.Contains(t, r.sendTo(ctx, "DELETE", nic+version, "", nil).body, busy.Code, "a deadline leaves ARM's answer")

		ctx, cancel = context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, cancel)
		_, err := r.do(ctx, "DELETE", nic+version, "", nil)
		assert.ErrorIs(t, err, context.Canceled)
		assert.ErrorContains(t, err, busy.Code)
	})
}

func TestTheCallersClassifier(t *testing.T) {
	onBoth(t, armretry.Options{Classify: func(error) errclass.Class { return errclass.Busy }}, func(t *testing.T, r *rig) {
		r.inject("PUT", 3, fakearm.Fault{Status: http.StatusForbidden, Code: "AuthorizationFailed"})
		assert.Equal(t, http.StatusOK, r.send("PUT", nic, nicBody).status)

		r.inject("POST", 1, fakearm.Fault{Status: http.StatusGatewayTimeout})
		assert.Equal(t, http.StatusGatewayTimeout, r.send("POST", vm+"/restart", "").status, "it may have run")

		r.Remove(group)
		assert.Equal(t, http.StatusNotFound, r.send("DELETE", nic, "").status)
		assert.Less(t, r.took, time.Second)
	})
}

func TestTheTransportTakesOddRequestsAndResponses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		transport := armretry.NewTransport(roundTripFunc(func(*http.Request) (*http.Response, error) {
			calls++
			return &http.Response{StatusCode: map[bool]int{true: http.StatusLocked, false: http.StatusOK}[calls == 1]}, nil
		}), nil)
		req, err := http.NewRequestWithContext(t.Context(), http.MethodDelete, "https://arm.test/"+nic+version, nil)
		require.NoError(t, err)
		req.Header = nil
		resp, err := transport.RoundTrip(req)
		require.NoError(t, err)
		assert.Equal(t, http.StatusOK, resp.StatusCode)

		broken := errors.New("broken")
		req.Body = io.NopCloser(iotest.ErrReader(broken))
		_, err = transport.RoundTrip(req)
		assert.ErrorIs(t, err, broken)
		_, err = transport.RoundTrip(nil)
		assert.Error(t, err)
		assert.Equal(t, 2, calls)
	})
}
