package resend_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/disarm/disarm/armretry"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/lro"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, and wins.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	goleak.VerifyTestMain(m)
}

type object = map[string]any

const (
	group   = "/subscriptions/s/resourceGroups/g"
	network = group + "/providers/Microsoft.Network/"
	compute = group + "/providers/Microsoft.Compute/"
	vnet    = network + "virtualNetworks/hub"
	nsg     = network + "networkSecurityGroups/nsg"
	vm      = compute + "virtualMachines/vm"
)

// client is a client of the fake. Without a pipeline it is not azcore's, and so shows lro nothing but its errors.
type client struct {
	server    *fakearm.Server
	transport http.RoundTripper
	pipeline  *runtime.Pipeline
}

func newAzcoreClient(server *fakearm.Server, transport http.RoundTripper, perCall ...policy.Policy) client {
	options := &policy.ClientOptions{Transport: &http.Client{Transport: transport}, PerCallPolicies: perCall, Retry: policy.RetryOptions{MaxRetries: -1}}
	return client{server, transport, new(runtime.NewPipeline("test", "v1.0.0", runtime.PipelineOptions{PerRetry: []policy.Policy{bearer(server.Token())}}, options))}
}

type bearer string

func (b bearer) Do(req *policy.Request) (*http.Response, error) {
	req.Raw().Header.Set("Authorization", "Bearer "+string(b))
	return req.Next()
}

func (c client) send(ctx context.Context, method, id string, body object) (resp *http.Response, err error) {
	req, err := runtime.NewRequest(ctx, method, c.server.URL()+id+"?api-version=2024-07-01")
	if err == nil && body != nil {
		err = runtime.MarshalAsJSON(req, body)
	}
	if err != nil {
		return nil, err
	}
	if c.pipeline != nil {
		resp, err = c.pipeline.Do(req)
	} else {
		req.Raw().Header.Set("Authorization", "Bearer "+c.server.Token())
		if etag := jsonpath.String(body, "etag"); etag != "" {
			req.Raw().Header.Set("If-Match", etag)
		}
		resp, err = (&http.Client{Transport: c.transport}).Do(req.Raw())
	}
	if err == nil && resp.StatusCode >= http.StatusBadRequest {
		return nil, runtime.NewResponseError(resp)
	}
	return resp, err
}

func (c client) getter(id string) func(context.Context) (object, error) {
	return func(ctx context.Context) (body object, err error) {
		resp, err := c.send(ctx, http.MethodGet, id, nil)
		if err == nil {
			err = runtime.UnmarshalAsJSON(resp, &body)
		}
		return body, err
	}
}

func (c client) begin(ctx context.Context, id string, body object) (*runtime.Poller[json.RawMessage], error) {
	resp, err := c.send(ctx, http.MethodPut, id, body)
	if err != nil {
		return nil, err
	}
	return lro.NewPoller[json.RawMessage](resp, *newAzcoreClient(c.server, c.server).pipeline, nil)
}

// putAndWait is a call that polls by itself.
func (c client) putAndWait(ctx context.Context, id string, body object) error {
	poller, err := c.begin(ctx, id, body)
	if err == nil {
		_, err = lro.Wait(ctx, poller, nil)
	}
	return err
}

func (c client) put(ctx context.Context, id string, body object) error {
	begin := func(ctx context.Context, _ string) (*runtime.Poller[json.RawMessage], error) {
		return c.begin(ctx, id, body)
	}
	_, err := lro.Put(ctx, begin, c.getter(id), nil)
	return err
}

func (c client) update(ctx context.Context, id string, change func(object)) error {
	_, err := lro.Update(ctx, c.getter(id), func(ctx context.Context, current object) (*runtime.Poller[json.RawMessage], error) {
		change(current)
		return c.begin(ctx, id, current)
	}, nil)
	return err
}

func tag(body object) { body["tags"] = object{"written": "yes"} }

// A writer sets a tag in one of the ways that the library offers. stale is a body from before all other writes.
type writer struct {
	name     string
	write    func(ctx context.Context, c client, id string, stale object) error
	azcore   bool
	rereads  bool // it makes each attempt from a fresh read
	armretry bool
}

func (w writer) String() string { return w.name }

func put(ctx context.Context, c client, id string, stale object) error { return c.put(ctx, id, stale) }

func putFunc(ctx context.Context, c client, id string, stale object) error {
	_, err := lro.PutFunc(ctx, func(ctx context.Context) error { return c.putAndWait(ctx, id, stale) }, c.getter(id), nil)
	return err
}

func update(ctx context.Context, c client, id string, _ object) error { return c.update(ctx, id, tag) }

func updateFunc(ctx context.Context, c client, id string, _ object) error {
	_, err := lro.UpdateFunc(ctx, c.getter(id), func(ctx context.Context, current object) error {
		tag(current)
		return c.putAndWait(ctx, id, current)
	}, nil)
	return err
}

var writers = []writer{
	{name: "Put", write: put, azcore: true},
	{name: "PutFunc on azcore", write: putFunc, azcore: true},
	{name: "PutFunc on another client", write: putFunc},
	{name: "Update", write: update, azcore: true, rereads: true},
	{name: "UpdateFunc on azcore", write: updateFunc, azcore: true, rereads: true},
	{name: "UpdateFunc on another client", write: updateFunc, rereads: true},
	{name: "the policy", armretry: true, write: func(ctx context.Context, c client, id string, stale object) error {
		return newAzcoreClient(c.server, c.transport, armretry.NewPolicy(nil)).putAndWait(ctx, id, stale)
	}},
	{name: "the transport", armretry: true, write: func(ctx context.Context, c client, id string, stale object) error {
		c.transport = armretry.NewTransport(c.transport, nil)
		return c.putAndWait(ctx, id, stale)
	}},
}

// An addition is what another writer adds to a resource. add returns the id that the resource's body then has.
type addition struct {
	name, to string
	add      func(ctx context.Context, c client, n int) (string, error)
}

func (a addition) String() string { return a.name }

func child(name, to, collection string) addition {
	return addition{name, to, func(ctx context.Context, c client, n int) (string, error) {
		id := fmt.Sprintf("%s/%s/theirs%d", to, collection, n)
		return id, c.put(ctx, id, object{"properties": object{}})
	}}
}

func attached(name, collection, profile, list string, item func(id string, n int) object) addition {
	return addition{name, vm, func(ctx context.Context, c client, n int) (string, error) {
		id := fmt.Sprintf("%s/theirs%d", collection, n)
		if err := c.server.Load(encode(object{"id": id})); err != nil {
			return id, err
		}
		return id, c.update(ctx, vm, func(current object) {
			if holder := jsonpath.Object(jsonpath.Object(current, "properties"), profile); !bytes.Contains(encode(holder), []byte(id)) {
				items, _ := holder[list].([]any)
				holder[list] = append(items, item(id, n))
			}
		})
	}}
}

var additions = []addition{
	child("subnets", vnet, "subnets"),
	child("rules", nsg, "securityRules"),
	attached("disks", compute+"disks", "storageProfile", "dataDisks", func(id string, n int) object { return object{"lun": n + 1, "managedDisk": object{"id": id}} }),
	attached("NICs", network+"networkInterfaces", "networkProfile", "networkInterfaces", func(id string, _ int) object { return object{"id": id} }),
}

func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// The ways in which one attempt goes wrong. Only the last two let it take effect.
const (
	refusedAsBusy = iota
	refusedWithAWait
	lostBefore
	lostAfter
	preempted
)

// unreliable is the writer's own connection, on which its first writes go wrong, and each request takes some time.
type unreliable struct {
	server  *fakearm.Server
	mishaps []int
	latency time.Duration
	written chan struct{} // is closed once the first write has reached ARM, or failed to
	once    sync.Once
}

func (u *unreliable) RoundTrip(req *http.Request) (*http.Response, error) {
	time.Sleep(u.latency)
	if req.Method != http.MethodPut {
		return u.server.RoundTrip(req)
	}
	defer u.once.Do(func() { close(u.written) })
	if len(u.mishaps) == 0 {
		return u.server.RoundTrip(req)
	}
	mishap := u.mishaps[0]
	u.mishaps = u.mishaps[1:]
	refusal := func(status int, code string, header http.Header) (*http.Response, error) {
		body := io.NopCloser(bytes.NewReader(encode(object{"error": object{"code": code, "message": "Wait."}})))
		return &http.Response{StatusCode: status, Header: header, Body: body, Request: req}, nil
	}
	switch mishap {
	case refusedAsBusy:
		return refusal(http.StatusConflict, "AnotherOperationInProgress", http.Header{})
	case refusedWithAWait:
		return refusal(http.StatusTooManyRequests, "RetryableError", http.Header{"Retry-After": {"12"}})
	case preempted:
		u.server.Inject(fakearm.Fault{Kind: fakearm.FailOperation, ID: req.URL.Path, Count: 1, Code: "OperationPreempted"})
		return u.server.RoundTrip(req)
	case lostAfter:
		_, _ = u.server.RoundTrip(req)
	}
	return nil, &url.Error{Op: "Put", URL: req.URL.Path, Err: errors.New("connection reset by peer")}
}

// Promise 9: while one writer sends its write again, others add to the same resource.
func TestSendingAgainNeverDropsWhatOthersAdded(t *testing.T) {
	outcomes := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		w, added := rapid.SampledFrom(writers).Draw(t, "writer"), rapid.SampledFrom(additions).Draw(t, "addition")
		seesBody := w.azcore || w.armretry
		worst := map[bool]int{false: preempted, true: refusedWithAWait}[w.armretry] // it leaves the others to the client
		mishaps := rapid.SliceOfN(rapid.IntRange(0, worst), 1, 4).Draw(t, "mishaps")
		begins := rapid.SliceOfN(rapid.IntRange(0, 20_000), 0, 3).Draw(t, "when the others begin, in ms")
		// The first attempt is the caller's own, and with a stale body it would drop what is there already. So others come
		// before it only if it has no effect. Unless a client shows its body or sets If-Match, lro cannot know of
		// what was in place before the first refusal, nor of what comes while a write is on its way.
		var headStart, latency time.Duration
		if w.rereads || seesBody && mishaps[0] <= lostBefore {
			headStart = time.Duration(rapid.IntRange(0, 10_000).Draw(t, "head start")) * time.Millisecond
		}
		if w.rereads || seesBody && mishaps[0] != lostBefore && mishaps[0] != lostAfter {
			latency = time.Duration(rapid.IntRange(0, 5000).Draw(t, "latency")) * time.Millisecond
		}

		rapid.SyncTest(t, func(t *rapid.T) {
			server := newEstate(t)
			connection := &unreliable{server: server, mishaps: mishaps, latency: latency, written: make(chan struct{})}
			var stale object
			require.NoError(t, json.Unmarshal(server.Body(added.to), &stale))
			delete(stale, "etag")
			tag(stale)

			var others sync.WaitGroup
			ids, errs := make([]string, len(begins)), make([]error, len(begins))
			for n, ms := range begins {
				others.Go(func() {
					if headStart == 0 {
						<-connection.written
					}
					time.Sleep(time.Duration(ms)*time.Millisecond + time.Microsecond)
					ids[n], errs[n] = added.add(context.Background(), newAzcoreClient(server, server), n)
				})
			}
			time.Sleep(headStart)
			c := client{server: server, transport: connection}
			if w.azcore {
				c = newAzcoreClient(server, connection)
			}
			err := w.write(context.Background(), c, added.to, stale)
			others.Wait()
			time.Sleep(time.Hour)

			final := string(server.Body(added.to))
			for n, id := range ids {
				require.NoError(t, errs[n])
				require.Contains(t, final, id, "the write ended with: %v", err)
			}
			switch {
			case err == nil:
				require.Contains(t, final, `"written":"yes"`)
				outcomes["written"]++
			case w.rereads, len(begins) == 0 && seesBody:
				require.NoError(t, err, "nothing stood against the write")
			case w.armretry:
				require.Contains(t, []errclass.Class{errclass.Busy, errclass.Conflict, errclass.Failed}, errclass.Classify(err).Class, "%v", err)
				outcomes["withheld"]++
			default:
				require.Equal(t, errclass.Conflict, errclass.Classify(err).Class, "%v", err)
				require.ErrorContains(t, err, "lro.Update")
				outcomes["withheld"]++
			}
		})
	})
	t.Log(outcomes)
	require.Len(t, outcomes, 2)
}

func newEstate(t *rapid.T) *fakearm.Server {
	server, err := fakearm.New(nil)
	require.NoError(t, err)
	nic, disk := network+"networkInterfaces/ours", compute+"disks/ours"
	require.NoError(t, server.Load(encode([]object{
		{"id": vnet, "properties": object{"subnets": []object{{"name": "ours"}}}},
		{"id": nsg, "properties": object{}},
		{"id": nic},
		{"id": disk},
		{"id": vm, "properties": object{
			"networkProfile": object{"networkInterfaces": []object{{"id": nic}}},
			"storageProfile": object{"dataDisks": []object{{"lun": 0, "managedDisk": object{"id": disk}}}},
		}},
	})))
	return server
}
