package bench

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
)

// trial is a fake with its rate limits on, and a deleter whose transport and credential count their use.
type trial struct {
	deleter.Deleter
	t      *testing.T
	arm    *fakearm.Server
	client *deleter.Client
	graph  *deleter.Graph
	began  time.Time

	bytesRead     atomic.Int64
	tokenRequests atomic.Int64
	tokensEnd     time.Time // when the credential dies, and its last token expires; zero for never
}

// try calls measure in a synctest bubble, with a trial whose fake holds the estate and whose graph is empty.
func try[T any](t *testing.T, e *Estate, measure func(*trial) T) (measured T) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		tr := &trial{t: t, began: time.Now()}
		var err error
		tr.arm, err = newFake(e, Conditions{Seed: 1})
		check(tr.t, err)
		opts := tr.arm.ClientOptions()
		opts.Transport = tr
		client, err := deleter.NewClient(tr, &deleter.ClientOptions{ClientOptions: *opts})
		check(tr.t, err)
		tr.client, tr.graph = client, deleter.NewGraph(client)
		measured = measure(tr)
	})
	return measured
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Do implements [policy.Transporter].
func (tr *trial) Do(req *http.Request) (*http.Response, error) {
	resp, err := tr.arm.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	tr.bytesRead.Add(int64(len(body)))
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, err
}

// GetToken implements [azcore.TokenCredential].
func (tr *trial) GetToken(ctx context.Context, opts policy.TokenRequestOptions) (azcore.AccessToken, error) {
	tr.tokenRequests.Add(1)
	token, err := tr.arm.Credential().GetToken(ctx, opts)
	switch {
	case tr.tokensEnd.IsZero():
	case time.Now().Before(tr.tokensEnd):
		token.ExpiresOn = tr.tokensEnd
	default:
		return azcore.AccessToken{}, errors.New("the client secret has expired")
	}
	return token, err
}

// add puts resources into the graph by their ids alone.
func (tr *trial) add(resources ...*Resource) {
	for _, r := range resources {
		check(tr.t, tr.graph.Add(deleter.Resource{ID: r.ID}))
	}
}

// run deletes the graph, and fails the test unless just so many resources are gone by the report.
func (tr *trial) run(gone int) *deleter.Report {
	tr.t.Helper()
	report, err := tr.DeleteInOrder(tr.t.Context(), tr.graph)
	if report == nil {
		tr.t.Fatal(err)
	}
	deleted := 0
	for _, r := range report.Results {
		if r.Outcome == deleter.Deleted {
			deleted++
		}
	}
	if deleted != gone {
		tr.t.Fatalf("%d resources were deleted, not %d: %v", deleted, gone, err)
	}
	return report
}

// plan makes a plan with a Keep.
func (tr *trial) plan() *deleter.Plan {
	tr.t.Helper()
	tr.Keep = hasKeepTag
	plan, err := tr.Plan(tr.t.Context(), tr.graph)
	check(tr.t, err)
	return plan
}

func (tr *trial) minutes() float64 { return time.Since(tr.began).Minutes() }

func (tr *trial) requests() float64 { return float64(len(tr.arm.Requests())) }

func (tr *trial) deletes() float64 {
	return float64(Run{Requests: tr.arm.Requests()}.count(func(q fakearm.Request) bool { return q.Method == http.MethodDelete }))
}

// allocatedMB returns what the whole process allocates during a call, so the fake's share counts too.
func allocatedMB(call func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	call()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc-before.TotalAlloc) / 1e6
}
