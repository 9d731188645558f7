package deleter_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/internal/wait"
)

// These tests hold the promises where a subscription's listing lags or fails, and where others use the same quota.

// inThrottledAzure runs a test under ARM's documented limits.
func inThrottledAzure(t *testing.T, test func(t *testing.T, az *azure)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newAzure(t, fakearm.Options{Throttle: true})) })
}

// loadTwelve loads the bodies into each of twelve groups, and returns those.
func (az *azure) loadTwelve(bodies ...obj) (groups []string) {
	for n := range 12 {
		groups = append(groups, inNth(n, group))
		require.NoError(az.t, az.Load(bytes.ReplaceAll(encode(az.t, bodies), []byte(group), []byte(groups[n]))))
	}
	return groups
}

// readAsAnother sends a GET past the client, and returns how many reads the subscription has left.
func (az *azure) readAsAnother(ctx context.Context, target string) (left int) {
	token, _ := az.Credential().GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{"https://management.azure.com/.default"}})
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, "https://management.azure.com"+target, nil)
	req.Header.Set("Authorization", "Bearer "+token.Token)
	if resp, err := az.Do(req); err == nil {
		left, _ = strconv.Atoi(resp.Header.Get("x-ms-ratelimit-remaining-subscription-reads"))
		_ = resp.Body.Close()
	}
	return left
}

// shareReads has another program take, once a second, all but the last half of the subscription's 250 reads.
func (az *azure) shareReads() {
	ctx := az.t.Context()
	read := func() int { return az.readAsAnother(ctx, subscription+"?api-version=2022-12-01") }
	var other sync.WaitGroup
	az.t.Cleanup(other.Wait)
	other.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(time.Second) {
			var burst sync.WaitGroup
			for range read() - 125 {
				burst.Go(func() { read() })
			}
			burst.Wait()
		}
	})
}

// freezeListing has a listing give its first answer from then on.
func (az *azure) freezeListing(listing string) {
	var mu sync.Mutex
	var first []byte
	az.through(func(req *http.Request) (*http.Response, error) {
		resp, err := az.Do(req)
		if err != nil || resp.StatusCode != http.StatusOK || !strings.EqualFold(req.URL.Path, listing) {
			return resp, err
		}
		mu.Lock()
		defer mu.Unlock()
		if first == nil {
			first, err = io.ReadAll(resp.Body)
		}
		resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(first)), int64(len(first))
		return resp, err
	})
}

// slowDown has each request for one of the paths take so much longer, unless the client gives up first.
func (az *azure) slowDown(by time.Duration, paths ...string) {
	az.through(func(req *http.Request) (*http.Response, error) {
		if containsID(paths, req.URL.Path) {
			if err := wait.Sleep(req.Context(), by); err != nil {
				return nil, err
			}
		}
		return az.Do(req)
	})
}

func TestATagOnOneOfManyGroupsIsSeenWhileTheirListingLags(t *testing.T) {
	inThrottledAzure(t, func(_ *testing.T, az *azure) {
		az.Keep = tagged
		groups := az.loadTwelve(body(disk, nil))
		az.freezeListing(subscription + "/resourcegroups")
		graph := az.discovered(groups...)
		az.load(body(groups[5], nil, keepTag))
		time.Sleep(time.Second)
		az.spares(graph, inNth(5, disk), groups[5])
	})
}

func TestOneOfManyGroupsThatIsGoneButListedIsAbsent(t *testing.T) {
	inThrottledAzure(t, func(_ *testing.T, az *azure) {
		az.Keep = tagged
		groups := az.loadTwelve(body(group, nil))
		az.Inject(fakearm.Fault{Kind: fakearm.LagLists, Lag: 10 * time.Minute})
		az.Remove(groups[5])
		az.run(az.discovered(groups...), outcomes{groups[5]: deleter.Absent})
	})
}

func TestAGroupThatStaysEndsSoonUnderASharedQuota(t *testing.T) {
	for name, timeout := range map[string]time.Duration{"with the default Timeout": 0, "with a short one": 2 * time.Minute} {
		t.Run(name, func(t *testing.T) {
			inThrottledAzure(t, func(t *testing.T, az *azure) {
				ids := numbered(address, 100)
				az.load(append(bodiesOf(ids), lockBody(ids[0], "CanNotDelete"))...)
				az.Timeout = timeout
				az.shareReads()
				az.run(az.discovered(group), outcomes{ids[0]: deleter.Blocked, group: deleter.Skipped})
				assert.Less(t, az.took, time.Minute)
			})
		})
	}
}

// The body of the type does not say which resource it is, so only a confirmed 404 tells the new one from the old.
func TestANamesakeThatComesLongAfterADeleteStaysUnderASharedQuota(t *testing.T) {
	const thing = network + "/ddosCustomPolicies/thing"
	synctest.Test(t, func(t *testing.T) {
		az := lenientAzure(t, fakearm.Options{Throttle: true})
		ids := append(numbered(thing, 100), vm)
		az.load(bodiesOf(ids)...)
		az.Inject(fakearm.Fault{Method: http.MethodDelete, ID: vm, Status: 503, For: 90 * time.Second})
		az.shareReads()
		timer := time.AfterFunc(time.Minute, func() {
			for _, id := range ids[:100] {
				assert.False(t, az.Exists(id))
			}
			assert.NoError(t, az.Add(encode(t, bodiesOf(ids[:100]))))
		})
		defer timer.Stop()
		_, _ = az.DeleteInOrder(t.Context(), az.added(append(ids, group)...))
		gone := 0
		for _, id := range ids[:100] {
			if !az.Exists(id) {
				gone++
			}
		}
		assert.Zero(t, gone, "namesakes that were deleted")
	})
}

func TestManyGroupsDoNotWaitForAListingThatTimesOut(t *testing.T) {
	inThrottledAzure(t, func(t *testing.T, az *azure) {
		az.Keep = tagged
		groups := az.loadTwelve(machine()...)
		var listings []string
		for _, typ := range []string{"networkInterfaces", "publicIPAddresses", "virtualNetworks", "networkSecurityGroups"} {
			listings = append(listings, subscription+"/providers/Microsoft.Network/"+typ)
			az.Inject(fakearm.Fault{ID: listings[len(listings)-1], Status: http.StatusGatewayTimeout, Code: "GatewayTimeout"})
		}
		az.slowDown(time.Minute, listings...) // ARM waits so long for a region that is down
		began := time.Now()
		az.run(az.discovered(groups...), nil)
		assert.Less(t, time.Since(began), 3*time.Minute)
	})
}

func TestManyGroupsDoNotWaitForStoragesLimitOnLists(t *testing.T) {
	inThrottledAzure(t, func(t *testing.T, az *azure) {
		groups := az.loadTwelve(body(storage, nil))
		for range 100 {
			az.readAsAnother(t.Context(), subscription+"/providers/Microsoft.Storage/storageAccounts?api-version=2024-01-01")
		}
		began := time.Now()
		az.run(az.discovered(groups...), nil)
		assert.Less(t, time.Since(began), time.Minute)
	})
}

func TestDiscoverFindsWhatOnlyAListingByTypeShowsAfterAFault(t *testing.T) {
	ids := numbered(disk, 4)
	inAzure(t, bodiesOf(ids[:3]), func(_ *testing.T, az *azure) {
		az.freezeListing(group + "/resources")
		az.discovered(group)
		az.load(body(ids[3], nil))
		time.Sleep(time.Second)
		az.Inject(fakearm.Fault{ID: compute + "/disks", Status: http.StatusServiceUnavailable, For: 3 * time.Second})
		az.run(az.discovered(group), all(deleter.Deleted, ids...))
	})
}

// The subscription's listing has four pages, and each group's has one.
func TestAFewGroupsDoNotWaitForTheListingOfALargeSubscription(t *testing.T) {
	inThrottledAzure(t, func(t *testing.T, az *azure) {
		az.Keep = tagged
		groups := az.loadTwelve(machine()...)[:8]
		az.load(bodiesOf(numbered(disk, 3500))...)
		az.slowDown(10*time.Second, subscription+"/resources")
		began := time.Now()
		az.run(az.discovered(groups...), nil)
		assert.Less(t, time.Since(began), 3*time.Minute)
	})
}
