package armretry_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/disarm/disarm/armretry"
	"github.com/disarm/disarm/internal/fakearm"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	group   = "/subscriptions/s/resourceGroups/g"
	vnet    = group + "/providers/Microsoft.Network/virtualNetworks/hub"
	subnet  = vnet + "/subnets/a"
	nic     = group + "/providers/Microsoft.Network/networkInterfaces/nic"
	vm      = group + "/providers/Microsoft.Compute/virtualMachines/vm"
	disk    = group + "/providers/Microsoft.Compute/disks/disk"
	version = "?api-version=2024-05-01"

	networkBody = `{"location": "westeurope", "properties": {"subnets": [{"name": "a"}]}}`
	nicBody     = `{"location": "westeurope", "properties": {"ipConfigurations": [{"name": "main", "properties": {"subnet": {"id": "` + subnet + `"}}}]}}`
	vmBody      = `{"location": "westeurope", "properties": {"networkProfile": {"networkInterfaces": [{"id": "` + nic + `"}]},
		"storageProfile": {"dataDisks": [{"lun": 0, "managedDisk": {"id": "` + disk + `"}}]}}}`
)

var busy = fakearm.Fault{Status: http.StatusConflict, Code: "AnotherOperationInProgress"}

// rig is a fake ARM that holds a machine, and a client that has the policy or the transport and no retries of its own.
type rig struct {
	*fakearm.Server
	t         *testing.T
	transport bool
	do        func(context.Context, string, string, string, http.Header) (*http.Response, error)
	retries   []armretry.Retry
	took      time.Duration
}

// onBoth runs a test on the virtual clock, with the policy and with the transport.
func onBoth(t *testing.T, opts armretry.Options, test func(*testing.T, *rig)) {
	t.Helper()
	for name, transport := range map[string]bool{"policy": false, "transport": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, newRig(t, opts, transport)) })
		})
	}
}

func newRig(t *testing.T, opts armretry.Options, transport bool) *rig {
	t.Helper()
	// Each provider takes only its own api-versions.
	server, err := fakearm.New(&fakearm.Options{Latency: 100 * time.Millisecond, APIVersions: map[string][]string{
		"Microsoft.Network/networkInterfaces": {"2024-05-01"}, "Microsoft.Compute/virtualMachines": {"2024-07-01"},
	}})
	require.NoError(t, err)
	r := &rig{Server: server, t: t, transport: transport}
	require.NoError(t, server.Load(withID(vnet, networkBody), withID(nic, nicBody), withID(disk, `{"location": "westeurope"}`), withID(vm, vmBody)))
	opts.OnRetry = func(retry armretry.Retry) { r.retries = append(r.retries, retry) }
	if transport {
		r.useTransport(armretry.NewTransport(server, &opts))
	} else {
		r.usePolicy(armretry.NewPolicy(&opts), policy.RetryOptions{MaxRetries: -1})
	}
	return r
}

func withID(id, body string) json.RawMessage { return fmt.Appendf(nil, `{"id": %q, %s`, id, body[1:]) }

func (r *rig) useTransport(transport http.RoundTripper) {
	r.do = func(ctx context.Context, method, target, body string, header http.Header) (*http.Response, error) {
		// The reader hides its length, and cannot be read twice.
		req, err := http.NewRequestWithContext(ctx, method, r.URL()+target, io.MultiReader(strings.NewReader(body)))
		require.NoError(r.t, err)
		req.Header = http.Header{"Authorization": {"Bearer " + r.Token()}, "Content-Type": {"application/json"}}
		maps.Copy(req.Header, header)
		before := req.Header.Clone()
		defer func() { require.Equal(r.t, before, req.Header, "a RoundTripper must not change its request") }()
		return (&http.Client{Transport: transport}).Do(req)
	}
}

func (r *rig) usePolicy(p policy.Policy, retry policy.RetryOptions) {
	options := r.ClientOptions()
	options.Retry, options.PerCallPolicies = retry, []policy.Policy{p}
	client, err := arm.NewClient("test", "v1.0.0", r.Credential(), options)
	require.NoError(r.t, err)
	r.do = func(ctx context.Context, method, target, body string, header http.Header) (*http.Response, error) {
		req, err := runtime.NewRequest(policy.WithHTTPHeader(ctx, header), method, r.URL()+target)
		require.NoError(r.t, err)
		require.NoError(r.t, req.SetBody(streaming.NopCloser(bytes.NewReader([]byte(body))), "application/json"))
		return client.Pipeline().Do(req)
	}
}

// answer is what the caller gets.
type answer struct {
	status int
	body   string
	header http.Header
}

// send makes one call, and notes how long it took. It adds the api-version of the path's type.
func (r *rig) send(method, path, body string) answer {
	r.t.Helper()
	query := version
	if strings.HasPrefix(path, vm) {
		query = "?api-version=2024-07-01"
	}
	return r.sendTo(r.t.Context(), method, path+query, body, nil)
}

func (r *rig) sendTo(ctx context.Context, method, target, body string, header http.Header) answer {
	r.t.Helper()
	start := time.Now()
	resp, err := r.do(ctx, method, target, body, header)
	require.NoError(r.t, err)
	r.took = time.Since(start)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	require.NoError(r.t, err)
	return answer{resp.StatusCode, string(data), resp.Header}
}

// inject applies a fault to one method.
func (r *rig) inject(method string, count int, f fakearm.Fault) {
	f.Method, f.Count = method, count
	r.Inject(f)
}

func (r *rig) sent(method string) []fakearm.Request {
	return slices.DeleteFunc(r.Requests(), func(q fakearm.Request) bool { return q.Method != method })
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }
