package lro_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	fakeserver "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake/server"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/lro"
)

const (
	put   = http.MethodPut
	patch = http.MethodPatch
	post  = http.MethodPost
	del   = http.MethodDelete
)

func TestWaitReadsEveryShape(t *testing.T) {
	result := answer{code: 200, body: `{"result":1}`}
	viaLocation := inTurn(code(202).location())
	for name, c := range map[string]struct {
		arm
		method string
		want   string         // the result
		class  errclass.Class // or the error
		token  bool
		ours   bool // azcore's poller cannot be made to do this
	}{
		"a PUT's result is the resource": {method: put, arm: arm{write: creating, status: finishes, read: reads}, want: settled.body},
		"a PATCH's too":                  {method: patch, arm: arm{write: inTurn(state(200, "Updating").async()), status: finishes, read: reads}, want: settled.body},
		"a POST's is at its Location": {
			method: post, arm: arm{write: inTurn(code(202).async().location()), status: finishes, location: inTurn(result)}, want: result.body,
		},
		"a POST's result that lags": {
			method: post, arm: arm{write: inTurn(code(202).async().location()), status: finishes, location: inTurn(code(202), result)}, want: result.body,
		},
		"a DELETE whose Location is the resource": {
			method: del, arm: arm{write: inTurn(code(202).with("Location", resourceURL)), read: inTurn(state(200, "Deleting"), notFound)},
		},
		"a DELETE reads nothing more": {
			method: del, arm: arm{write: inTurn(code(202).async().location()), status: finishes}, want: status("Succeeded").body,
		},
		"a POST that ends at once":  {method: post, arm: arm{write: inTurn(result)}, want: result.body},
		"a POST's 200 with headers": {method: post, arm: arm{write: inTurn(code(200).location()), location: inTurn(code(202), result)}, want: result.body},
		"Operation-Location": {
			method: put, want: settled.body,
			arm: arm{write: inTurn(code(202).with("Operation-Location", statusURL)), status: finishes, read: reads},
		},
		"Operation-Location names its result": {
			method: post, want: result.body,
			arm: arm{
				write: inTurn(code(202).with("Operation-Location", statusURL)), location: inTurn(result),
				status: inTurn(answer{code: 200, body: `{"status":"Succeeded","resourceLocation":"` + locationURL + `"}`}),
			},
		},
		"a host with its port": {
			method: put, want: settled.body,
			arm: arm{write: inTurn(code(202).with("Azure-AsyncOperation", "https://arm.test:443/status?api-version=1")), status: finishes, read: reads},
		},
		"a foreign Location beside a good status": {
			method: put, want: settled.body,
			arm: arm{write: inTurn(code(202).async().with("Location", "https://other.test/x")), status: finishes, read: reads},
		},
		"odd words for running": {
			method: put, want: settled.body,
			arm: arm{write: creating, read: reads, status: inTurn(
				status("Active"), status("Created"), status("CancelInProgress"), status("Deleted"), status("Ready"), status("NotFailed"),
				status("CreatingAgentPools: 0/1 nodes completed"), answer{code: 202, body: `{"status":"Running","startTime":"noon"}`},
				code(202), status("COMPLETED"),
			)},
		},
		"a status that is the resource": {
			method: put, arm: arm{write: creating, status: inTurn(state(200, "Creating"), settled), read: reads}, want: settled.body,
		},
		"an empty status for a moment": {method: put, arm: arm{write: creating, status: inTurn(code(200), status("Succeeded")), read: reads}, want: settled.body},
		"Ready":                        {method: put, arm: arm{write: inTurn(state(201, "Creating")), read: inTurn(state(200, "Ready"))}, want: state(200, "Ready").body},
		"a result that is 404 for a moment": {
			method: put, arm: arm{write: creating, status: finishes, read: inTurn(notFound, code(503), notFound, settled)}, want: settled.body,
		},
		"a 401 at a Location": {
			method: post, arm: arm{write: viaLocation, location: inTurn(refusal(401, "ExpiredAuthenticationToken"), result)}, want: result.body,
		},
		"many 503s, and a long Retry-After": {
			method: post, want: result.body,
			arm: arm{write: viaLocation, location: func(n int, at time.Duration) answer {
				if n == 0 {
					return code(429).after(1200)
				}
				return until(time.Hour, code(503), result)(n, at)
			}},
		},
		"a Location's 202 with the old state": {method: put, arm: arm{write: viaLocation, location: inTurn(state(202, "Failed"), settled)}, want: settled.body},
		"a Location's 200 that says InProgress": {
			method: post, arm: arm{write: viaLocation, location: inTurn(status("InProgress"), result)}, want: result.body,
		},
		"an action's own status": {method: post, arm: arm{write: viaLocation, location: inTurn(status("TestFailed"))}, want: status("TestFailed").body},

		"a result that is Failed":       {method: put, arm: arm{write: creating, status: finishes, read: inTurn(state(200, "Failed"))}, class: errclass.Failed},
		"a result that is Canceled":     {method: put, arm: arm{write: inTurn(state(200, "canceled"))}, class: errclass.Failed},
		"a Location's own failure":      {method: del, arm: arm{write: viaLocation, location: inTurn(refusal(409, "ScopeLocked"))}, class: errclass.Locked},
		"a Location's policy refusal":   {method: put, arm: arm{write: viaLocation, location: inTurn(refusal(403, "RequestDisallowedByPolicy"))}, class: errclass.Denied},
		"a Location's 200 that failed":  {method: post, arm: arm{write: viaLocation, location: inTurn(status("Failed"))}, class: errclass.Failed},
		"a result that stays 404":       {method: put, arm: arm{write: creating, status: finishes, read: gone}, class: errclass.Transient, token: true},
		"a status that stays 404":       {method: del, arm: arm{write: deleting, status: gone}, class: errclass.Transient, token: true},
		"a Location that stays 404":     {method: del, arm: arm{write: viaLocation, location: gone}, class: errclass.Transient, token: true},
		"a status that stays forbidden": {method: del, arm: arm{write: deleting, status: inTurn(forbidden)}, class: errclass.Denied, token: true},
		"a status that stays 400":       {method: del, arm: arm{write: deleting, status: inTurn(refusal(400, "BadRequest"))}, class: errclass.Invalid, token: true},
		"a token that stays refused": {
			method: del, arm: arm{write: viaLocation, location: inTurn(refusal(401, "InvalidAuthenticationToken"))}, class: errclass.Unauthenticated, token: true,
		},

		"a relative Location": {
			ours: true, method: post, arm: arm{write: inTurn(code(202).with("Location", "/location?api-version=1")), location: inTurn(result)}, want: result.body,
		},
		"a 202 to a DELETE with no header": {ours: true, method: del, arm: arm{write: inTurn(code(202)), read: inTurn(state(200, "Deleting"), notFound)}},
		"a 202 with the old Succeeded": {
			ours: true, method: del, arm: arm{write: inTurn(state(202, "Succeeded").async()), status: inTurn(failure("Oops"))}, class: errclass.Failed,
		},
		"a forbidden status beside a good Location": {
			ours: true, method: post, arm: arm{write: inTurn(code(202).async().location()), status: inTurn(forbidden), location: inTurn(code(202), result)}, want: result.body,
		},
		"a Location that ends a PUT with nothing": {ours: true, method: put, arm: arm{write: viaLocation, location: inTurn(code(200)), read: reads}, want: settled.body},
		"an unversioned link to the resource": {
			ours: true, method: put, arm: arm{write: inTurn(state(201, "Creating").with("Location", id)), read: reads}, want: settled.body,
		},
	} {
		test := func(t *testing.T, _ *arm, client client) {
			got, err := client.wait(t.Context(), c.method, nil)
			require.Equal(t, c.class, errclass.Classify(err).Class, "%v", err)
			if err == nil {
				assert.Equal(t, c.want, string(got))
				return
			}
			e := asError(t, err)
			assert.Equal(t, id, e.ID)
			assert.True(t, e.MayExist)
			assert.Equal(t, c.token, e.ResumeToken != "")
		}
		t.Run(name, func(t *testing.T) {
			if c.ours {
				on(t, c.arm, true, test)
			} else {
				onBoth(t, c.arm, test)
			}
		})
	}
}

func TestWaitDoesNotVouchForWhatAzcoreWillNotPoll(t *testing.T) {
	for want, first := range map[string]answer{
		"will not poll":   state(202, "Succeeded").async(),
		"on another host": code(202).with("Location", "https://other.test/x"),
	} {
		on(t, arm{write: inTurn(first)}, false, func(t *testing.T, _ *arm, c client) {
			_, err := c.wait(t.Context(), del, nil)
			require.ErrorContains(t, err, want)
			assert.True(t, asError(t, err).MayExist)
		})
	}
}

// azcore gives no token for such a type, and the token is how its pollers are known.
func TestAResultTypeWithNoNameIsWaitedForAlike(t *testing.T) {
	wait := func(t *testing.T, c client) error {
		resp, err := c.send(t.Context(), del, resourceURL)
		require.NoError(t, err)
		p, err := runtime.NewPoller[map[string]any](resp, c.pl, nil)
		require.NoError(t, err)
		_, err = lro.Wait(t.Context(), p, nil)
		return err
	}
	expired := arm{write: inTurn(code(202).location()), location: inTurn(refusal(401, "ExpiredAuthenticationToken"), code(200))}
	on(t, expired, false, func(t *testing.T, _ *arm, c client) { require.NoError(t, wait(t, c)) })
	on(t, arm{write: inTurn(code(202).with("Location", "https://other.test/x"))}, false, func(t *testing.T, _ *arm, c client) {
		require.ErrorContains(t, wait(t, c), "on another host")
	})
}

func TestPollsAreQuickThenCheap(t *testing.T) {
	for _, length := range []time.Duration{2 * second, 7 * second, 13 * second, 30 * second, minute, 3 * minute, 10 * minute, time.Hour} {
		limit := length + max(2*second, min(length*15/100, 35*second))
		onBoth(t, arm{write: creating, status: until(length, status("InProgress"), status("Succeeded")), read: reads}, func(t *testing.T, server *arm, c client) {
			require.NoError(t, c.put(t.Context(), nil))
			t.Logf("work of %v was seen after %v and %d polls", length, time.Since(server.start), server.count("status"))
			assert.Less(t, time.Since(server.start), limit)
			assert.Less(t, server.count("status"), 200)
			assert.Equal(t, []time.Duration{time.Since(server.start)}, server.seen["read"], "one read, with no delay")
		})
	}
}

func TestPollsKeepToRetryAfter(t *testing.T) {
	running := status("InProgress")
	onBoth(t, arm{
		write: inTurn(code(202).async().after(160)),
		status: func(n int, _ time.Duration) answer {
			return []answer{
				running.after(3), running.with("retry-after-ms", "1500"), code(503).after(90),
				running.with("Retry-After", time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)),
				status("Succeeded").after(600),
			}[n]
		},
	}, func(t *testing.T, server *arm, c client) {
		var told []lro.Progress
		_, err := c.wait(t.Context(), del, &lro.Options{OnProgress: func(p lro.Progress) { told = append(told, p) }})
		require.NoError(t, err)
		const ms = time.Millisecond
		assert.Equal(t, []time.Duration{160_000 * ms, 163_000 * ms, 164_500 * ms, 254_500 * ms, 314_000 * ms}, server.seen["status"])
		assert.Equal(t, 314*second, time.Since(server.start))
		require.Len(t, told, 5)
		assert.Equal(t, 160*second, told[0].NextPoll)
		for _, p := range told {
			assert.Equal(t, "InProgress", p.Status)
			assert.NotEmpty(t, p.ResumeToken)
		}
	})
}

func TestBounds(t *testing.T) {
	onBoth(t, arm{write: creating, status: inTurn(status("Enqueued"))}, func(t *testing.T, _ *arm, c client) {
		took := func(ctx context.Context, opts *lro.Options) time.Duration {
			start := time.Now()
			err := c.put(ctx, opts)
			require.ErrorIs(t, err, context.DeadlineExceeded)
			require.ErrorContains(t, err, `"Enqueued"`)
			return time.Since(start)
		}
		assert.Equal(t, 2*time.Hour, took(t.Context(), nil))
		assert.Equal(t, minute, took(t.Context(), &lro.Options{Timeout: minute}))
		assert.Equal(t, 3*time.Hour, took(within(t, 3*time.Hour), &lro.Options{Timeout: minute}))
	})
}

func TestTheCallersBackoff(t *testing.T) {
	onBoth(t, arm{write: deleting, status: until(time.Hour, status("InProgress"), status("Succeeded"))}, func(t *testing.T, server *arm, c client) {
		_, err := c.wait(t.Context(), del, &lro.Options{Interval: 5 * minute, MaxInterval: 5 * minute})
		require.NoError(t, err)
		assert.InDelta(t, 12.5, server.count("status"), 2.5)
	})
}

func TestAnInterruptionKeepsARMsLastAnswer(t *testing.T) {
	onBoth(t, arm{write: inTurn(busy), read: gone}, func(t *testing.T, _ *arm, c client) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(minute, cancel)
		err := c.put(ctx, nil)
		require.ErrorIs(t, err, context.Canceled)
		var cause *azcore.ResponseError
		require.ErrorAs(t, err, &cause)
		require.ErrorContains(t, err, "AnotherOperationInProgress")
		assert.False(t, asError(t, err).MayExist)
	})
}

// handler is a polling handler of some other library's.
type handler struct {
	polls []error
	err   error
}

func (h *handler) Done() bool { return len(h.polls) == 0 }

func (h *handler) Poll(context.Context) (*http.Response, error) {
	err := h.polls[0]
	h.polls = h.polls[1:]
	return nil, err
}

func (h *handler) Result(_ context.Context, out *struct{ N int }) error {
	out.N = 7
	return h.err
}

func TestWaitTakesAnyHandler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, want := range []error{nil, errors.New("it broke")} {
			h := &handler{polls: []error{nil, dropped.err, nil}, err: want}
			p, err := runtime.NewPoller(nil, runtime.Pipeline{}, &runtime.NewPollerOptions[struct{ N int }]{Handler: h})
			require.NoError(t, err)
			got, err := lro.Wait(t.Context(), p, nil)
			require.ErrorIs(t, err, want)
			assert.Equal(t, want == nil, got.N == 7)
		}
	})
}

// sdkFake answers as the Azure SDK's generated fake servers do.
type sdkFake struct {
	fake.PollerResponder[json.RawMessage]
}

func (f *sdkFake) Do(req *http.Request) (*http.Response, error) {
	return fakeserver.PollerResponderNext(&f.PollerResponder, req)
}

func TestTheSDKsFakeServersFailAsTheyAreTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var server sdkFake
		server.AddNonTerminalResponse(http.StatusCreated, nil)
		server.AddPollingError(dropped.err)
		server.SetTerminalError(http.StatusBadRequest, "QuotaExceeded")
		ctx := context.WithValue(t.Context(), runtime.CtxAPINameKey{}, "Client.BeginCreate")
		_, err := newClient(&server, false).wait(ctx, put, nil)
		assert.True(t, errclass.Is(err, errclass.Quota), "%v", err)
	})
}

func TestNothingPanicsOnNil(t *testing.T) {
	on(t, arm{read: gone}, true, func(t *testing.T, _ *arm, c client) {
		var none context.Context
		noPoller := func(context.Context, string) (*poller, error) { return nil, nil }
		errOf := func(_ any, err error) error { return err }
		accepted := func() *http.Response {
			resp, _ := respond(&http.Request{Method: del, URL: mustParse(t, resourceURL)}, code(202))
			resp.Body = nil
			return resp
		}
		for i, err := range []error{
			errOf(lro.Wait[int](t.Context(), nil, nil)),
			errOf(lro.Wait(t.Context(), new(poller), nil)),
			errOf(lro.Wait(none, new(poller), nil)),
			errOf(lro.Put[int](t.Context(), nil, c.get, nil)),
			errOf(lro.Put[json.RawMessage, int](t.Context(), c.begin(put), nil, nil)),
			errOf(lro.PutFunc(t.Context(), nil, c.get, nil)),
			errOf(lro.Update[int](t.Context(), c.get, nil, nil)),
			errOf(lro.UpdateFunc(t.Context(), c.get, nil, nil)),
			errOf(lro.UpdateFunc(t.Context(), nil, func(context.Context, int) error { return nil }, nil)),
			lro.Delete(t.Context(), noPoller, c.get, nil),
			lro.Delete(none, c.begin(del), c.get, nil),
			lro.DeleteFunc(t.Context(), nil, c.get, nil),
			errOf(lro.NewPoller[int](nil, c.pl, nil)),
			errOf(lro.NewPoller[int](&http.Response{}, c.pl, nil)),
			errOf(lro.NewPoller[int](accepted(), runtime.Pipeline{}, nil)),
			errOf(lro.ResumePoller[int]("", c.pl, nil)),
		} {
			assert.ErrorContains(t, err, "lro: ", i)
		}
		var e *lro.Error
		assert.Equal(t, "<nil>", e.Error())
		assert.NoError(t, e.Unwrap())
	})
}
