package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/lro"
)

// writeUses try the first two levels of use. Each makes a network of its own, and deletes it again.
var writeUses = []check{
	{"Level 1: armretry gets writes and deletes through a busy network", (*suite).useRetries},
	{"Level 2: lro.Update keeps a subnet that someone else adds", (*suite).useUpdate},
	{"Level 2: Client.Delete names a live blocker, and then deletes", (*suite).useClientDelete},
}

// shortGrace spares the run most of the wait for a blocker that the suite knows to stay.
const shortGrace = 3 * time.Second

// useRetries sends each write without waiting for the one before, and polls as the Azure SDK does.
func (s *suite) useRetries(ctx context.Context) error {
	network, nic := s.probes+networkType+"level1", s.probes+nicType+"level1"
	if err := s.createNetworkWithNIC(ctx, network, nic); err != nil {
		return err
	}
	retriesBefore := s.retries.Load()
	var subnets []string
	var writes []call
	for n := 1; n <= 3; n++ {
		subnet := fmt.Sprint(network, "/subnets/subnet", n)
		subnets, writes = append(subnets, subnet), append(writes, call{method: http.MethodPut, path: subnet, body: subnetBody(n)})
	}
	if err := s.overlap(ctx, writes...); err != nil {
		return err
	}
	if err := s.plain.expectPresent(ctx, subnets...); err != nil {
		return err
	}
	if err := s.overlap(ctx, call{method: http.MethodDelete, path: nic}, call{method: http.MethodDelete, path: network}); err != nil {
		return err
	}
	err := eventually(ctx, lag, func() error { return s.plain.expectGone(ctx, nic, network) })
	if err == nil && s.retries.Load() == retriesBefore {
		return skip("no refusal reached armretry, so it had nothing to do")
	}
	return err
}

// overlap begins all the calls, and only then waits for them. Only armretry stands between them and a refusal.
func (s *suite) overlap(ctx context.Context, calls ...call) error {
	var pollers []*runtime.Poller[json.RawMessage]
	for _, c := range calls {
		resp, err := s.retrying.send(ctx, c)
		if errclass.Classify(err).Status != 0 {
			return contradictionf("the refusal came through: %v", errtext.Brief(err))
		} else if err != nil {
			return err
		}
		poller, err := runtime.NewPoller[json.RawMessage](resp, s.retrying.Pipeline(), nil)
		if err != nil {
			return err
		}
		pollers = append(pollers, poller)
	}
	for _, poller := range pollers {
		if _, err := poller.PollUntilDone(ctx, &runtime.PollUntilDoneOptions{Frequency: 2 * time.Second}); err != nil {
			return err
		}
	}
	return nil
}

// useUpdate adds a subnet by a write of the whole network. Between its first read and its write, another is added.
func (s *suite) useUpdate(ctx context.Context) error {
	network := s.probes + networkType + "level2"
	own, others := network+"/subnets/subnet1", network+"/subnets/subnet2"
	if _, err := s.create(ctx, network, s.networkBody()); err != nil {
		return err
	}
	// ctx is the check's, since the one that begin gets adds Update's If-Match to each request.
	addOthers := sync.OnceValue(func() error { _, err := s.plain.put(ctx, others, subnetBody(2)); return err })
	begin := func(ctx context.Context, current object) (*runtime.Poller[json.RawMessage], error) {
		if err := addOthers(); err != nil {
			return nil, err
		}
		if properties := jsonpath.Object(current, "properties"); !slices.Contains(jsonpath.Texts(properties, "subnets.name"), path.Base(own)) {
			subnets, _ := properties["subnets"].([]any)
			properties["subnets"] = append(subnets, subnetBody(1))
		}
		return s.plain.begin(ctx, call{method: http.MethodPut, path: network, body: current})
	}
	if _, err := lro.Update(ctx, s.plain.getter(network), begin, nil); err != nil {
		return err
	}
	if err := s.plain.expectPresent(ctx, subnetOf(network), own, others); err != nil {
		return err
	}
	if err := s.plain.remove(ctx, network); err != nil {
		return err
	}
	return s.plain.expectGone(ctx, network)
}

func (s *suite) useClientDelete(ctx context.Context) error {
	network, nic := s.probes+networkType+"blocked", s.probes+nicType+"blocker"
	if err := s.createNetworkWithNIC(ctx, network, nic); err != nil {
		return err
	}
	err := s.deleter.Delete(ctx, subnetOf(network), &deleter.DeleteOptions{BlockerGrace: shortGrace})
	if !errclass.Is(err, errclass.InUse) || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(nic)) {
		return contradictionf("the delete of a subnet in use ended with: %v", errtext.Brief(err))
	}
	// The network stands twice, since the delete of what is absent must succeed too.
	for _, id := range []string{nic, subnetOf(network), network, network} {
		if err := errors.Join(s.deleter.Delete(ctx, id, nil), s.plain.expectGone(ctx, id)); err != nil {
			return err
		}
	}
	return nil
}
