package benchmarks

import (
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"golang.org/x/sync/errgroup"

	"github.com/disarm/disarm/internal/bench"
	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/internal/wait"
)

// Models of other tools, written from their source. None of the tools themselves runs here. Where a
// model leaves a step out, that is in the tool's favour.
var (
	AzureRM   = model("Model of Terraform with azurerm", (*tool).azurerm)
	AzAPI     = model("Model of Terraform with azapi", (*tool).azapi)
	CLI       = model("Model of the Azure CLI's passes", (*tool).passes)
	Unlimited = model("Model of azcore, unlimited, 1 s polls", (*tool).unlimited)
)

const (
	terraformSlots = 10
	terraformPoll  = 10 * time.Second
	cliPoll        = 30 * time.Second
)

// tool is a model at work.
type tool struct {
	*bench.Estate
	client *arm.Client
}

func model(name string, teardown func(*tool, context.Context) error) bench.Client {
	return bench.Client{Name: name, Teardown: func(ctx context.Context, server *fakearm.Server, e *bench.Estate) error {
		// No model gives up on a 429, as azcore's default would after three.
		opts := server.ClientOptions()
		opts.Retry = policy.RetryOptions{MaxRetries: math.MaxInt16, MaxRetryDelay: time.Hour}
		client, err := arm.NewClient("bench", "v0.0.0", server.Credential(), opts)
		if err != nil {
			return err
		}
		return teardown(&tool{e, client}, ctx)
	}}
}

// azurerm reads some types before their delete, and holds a network's mutex for the whole delete of
// a NIC or a subnet in it. It has ten slots, polls after Retry-After or 10 s, and waits 10 s before it
// lists and deletes a group. That pace is partly inferred. It leaves out the refresh, the associations
// of subnets and NSGs, scaling a scale set to zero, and the read after a machine's delete.
func (t *tool) azurerm(ctx context.Context) error {
	mutexes := t.mutexes()
	return t.walk(ctx, terraformSlots, func(ctx context.Context, r *bench.Resource) (err error) {
		switch r.Type {
		case bench.NICType, bench.VMType, bench.ScaleSetType:
			_, err = t.send(ctx, http.MethodGet, r.ID)
		case bench.GroupType:
			if err = wait.Sleep(ctx, terraformPoll); err == nil {
				_, err = t.send(ctx, http.MethodGet, r.ID+"/resources")
			}
		}
		if err != nil {
			return err
		}
		defer mutexes.lock(networkOf(r))()
		poller, first, err := t.begin(ctx, r)
		if err != nil {
			return err
		}
		return follow(ctx, poller, pause(first, terraformPoll), terraformPoll)
	})
}

// mutexes has one for each network. They are channels, on which the virtual clock can advance.
type mutexes map[*bench.Resource]chan struct{}

func (t *tool) mutexes() mutexes {
	m := make(mutexes)
	for _, r := range t.Resources {
		if r.Type == bench.NetworkType {
			m[r] = make(chan struct{}, 1)
		}
	}
	return m
}

// lock does nothing for what is no network.
func (m mutexes) lock(r *bench.Resource) (unlock func()) {
	if m[r] == nil {
		return func() {}
	}
	m[r] <- struct{}{}
	return func() { <-m[r] }
}

// networkOf returns the network of a subnet or a NIC, or nil.
func networkOf(r *bench.Resource) *bench.Resource {
	switch r.Type {
	case bench.SubnetType:
		return r.Parent
	case bench.NICType:
		return r.Uses[0].Parent
	}
	return nil
}

// azapi has ten slots and no mutexes, and polls after Retry-After or 10 s. It leaves out the refresh.
func (t *tool) azapi(ctx context.Context) error {
	return t.walk(ctx, terraformSlots, t.pollingEvery(terraformPoll))
}

// unlimited has no slots and no mutexes, and the shortest interval that azcore allows.
func (t *tool) unlimited(ctx context.Context) error {
	return t.walk(ctx, len(t.Resources), t.pollingEvery(time.Second))
}

// passes is `az resource delete --ids`, and then `az group delete` for all groups at once. The ids
// are in the best order, users first, and leave the subnets to their network. Each pass repeats
// the deletes that the last one had refused. It leaves out starting up, and looking up api-versions.
func (t *tool) passes(ctx context.Context) error {
	var contents, groups []*bench.Resource
	for _, r := range t.WithoutCascades() {
		if r.Type == bench.GroupType {
			groups = append(groups, r)
		} else {
			contents = append(contents, r)
		}
	}
	depth := make(map[*bench.Resource]int)
	for _, r := range slices.Backward(contents) {
		for _, next := range r.Dependencies() {
			depth[next] = max(depth[next], depth[r]+1)
		}
	}
	slices.SortStableFunc(contents, func(a, b *bench.Resource) int { return depth[a] - depth[b] })
	for _, left := range [][]*bench.Resource{contents, groups} {
		for len(left) > 0 {
			refused, err := t.pass(ctx, left)
			if err != nil {
				return err
			}
			if len(refused) == len(left) {
				return errors.New("a pass deleted nothing")
			}
			left = refused
		}
	}
	return nil
}

// pass sends each delete in turn, and waits for those that were accepted. Its first polls go at once.
func (t *tool) pass(ctx context.Context, resources []*bench.Resource) (refused []*bench.Resource, err error) {
	var polling errgroup.Group
	for _, r := range resources {
		if poller, _, err := t.begin(ctx, r); err != nil {
			refused = append(refused, r)
		} else {
			polling.Go(func() error { return follow(ctx, poller, 0, cliPoll) })
		}
	}
	return refused, polling.Wait()
}

// walk starts a resource when its users are gone. It holds one of the slots until it is gone too.
func (t *tool) walk(ctx context.Context, slots int, remove func(context.Context, *bench.Resource) error) error {
	gone, users := make(map[*bench.Resource]chan struct{}), make(map[*bench.Resource][]*bench.Resource)
	for _, r := range t.Resources {
		gone[r] = make(chan struct{})
		for _, next := range r.Dependencies() {
			users[next] = append(users[next], r)
		}
	}
	taken := make(chan struct{}, slots)
	group, ctx := errgroup.WithContext(ctx)
	for _, r := range t.Resources {
		group.Go(func() error {
			defer close(gone[r])
			for _, user := range users[r] {
				<-gone[user]
			}
			taken <- struct{}{}
			defer func() { <-taken }()
			return remove(ctx, r)
		})
	}
	return group.Wait()
}

func (t *tool) pollingEvery(frequency time.Duration) func(context.Context, *bench.Resource) error {
	return func(ctx context.Context, r *bench.Resource) error {
		poller, _, err := t.begin(ctx, r)
		if err == nil {
			_, err = poller.PollUntilDone(ctx, &runtime.PollUntilDoneOptions{Frequency: frequency})
		}
		return err
	}
}

func (t *tool) send(ctx context.Context, method, path string) (*http.Response, error) {
	req, err := runtime.NewRequest(ctx, method, t.client.Endpoint()+path+"?api-version=2024-03-01")
	if err != nil {
		return nil, err
	}
	resp, err := t.client.Pipeline().Do(req)
	if err == nil && resp.StatusCode >= http.StatusBadRequest {
		return nil, runtime.NewResponseError(resp)
	}
	return resp, err
}

func (t *tool) begin(ctx context.Context, r *bench.Resource) (*runtime.Poller[struct{}], *http.Response, error) {
	resp, err := t.send(ctx, http.MethodDelete, r.ID)
	if err != nil {
		return nil, nil, err
	}
	poller, err := runtime.NewPoller[struct{}](resp, t.client.Pipeline(), nil)
	return poller, resp, err
}

// follow drives azcore's poller at the pace of a client that is not azcore.
func follow(ctx context.Context, poller *runtime.Poller[struct{}], delay, interval time.Duration) error {
	for !poller.Done() {
		if err := wait.Sleep(ctx, delay); err != nil {
			return err
		}
		resp, err := poller.Poll(ctx)
		if err != nil {
			return err
		}
		delay = pause(resp, interval)
	}
	_, err := poller.Result(ctx)
	return err
}

func pause(resp *http.Response, otherwise time.Duration) time.Duration {
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
	return wait.Or(time.Duration(seconds)*time.Second, otherwise)
}
