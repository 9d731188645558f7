package lro_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"net/http"
	"slices"
	"testing"
	"time"

	azarm "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/lro"
	"github.com/disarm/disarm/provisioning"
)

var (
	// passing faults must not keep a write from succeeding.
	passing = []fakearm.Fault{
		{Count: 2, Status: 503},
		{Count: 1, Status: 429, Code: "TooManyRequests", Header: http.Header{"Retry-After": {"1200"}}},
		{Kind: fakearm.DropBefore, Count: 2},
		{Kind: fakearm.DropAfter, Count: 1},
		{Kind: fakearm.ErrorAfter, Count: 1, Status: 504},
		{Kind: fakearm.EarlyDone},
		{Kind: fakearm.LagReads},
		{Poll: true, For: 5 * minute, Status: 500},
		{Poll: true, Count: 2, Status: 401, Code: "ExpiredAuthenticationToken"},
		{Poll: true, Status: 403, Code: "AuthorizationFailed"},
		{Poll: true, Status: 404, Code: "NotFound"},
		{Poll: true, Kind: fakearm.DropBefore, Count: 3},
	}
	lasting = []fakearm.Fault{
		{Kind: fakearm.FailOperation, Code: "QuotaExceeded"},
		{Kind: fakearm.FailOperation, Count: 1, Code: "OperationPreempted"},
		{Kind: fakearm.FailResource},
		{Method: put, Skip: 1, Status: 403, Code: "RequestDisallowedByPolicy"},
		{Method: del, Status: 409, Code: "ScopeLocked"},
		{Method: http.MethodGet, Status: 403, Code: "AuthorizationFailed"},
	}
)

func TestWhatAWriteReportsIsTrue(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		style := fakearm.Style(rapid.IntRange(0, int(fakearm.Sync)).Draw(t, "style"))
		faults := rapid.SliceOfN(rapid.SampledFrom(passing), 0, 3).Draw(t, "passing")
		hard := rapid.SliceOfN(rapid.SampledFrom(lasting), 0, 1).Draw(t, "lasting")
		patience := rapid.SampledFrom([]time.Duration{3 * time.Hour, 30 * second, second}).Draw(t, "patience")
		ours, deletes := rapid.Bool().Draw(t, "ours"), rapid.Bool().Draw(t, "deletes")

		rapid.SyncTest(t, func(t *rapid.T) {
			server, err := fakearm.New(&fakearm.Options{
				Latency: second / 10, Styles: map[string]fakearm.Style{"Microsoft.Network/virtualNetworks": style},
			})
			require.NoError(t, err)
			present := map[bool]string{false: "/subscriptions/s/resourceGroups/g", true: id}[deletes]
			require.NoError(t, server.Load(json.RawMessage(`{"id":"`+present+`"}`)))
			server.Inject(slices.Concat(faults, hard)...)
			azure, err := azarm.NewClient("test", "v1.0.0", server.Credential(), server.ClientOptions())
			require.NoError(t, err)
			c := client{pl: azure.Pipeline(), ours: ours}

			ctx, cancel := context.WithTimeout(context.Background(), patience)
			defer cancel()
			if deletes {
				err = c.delete(ctx, &lro.Options{ID: id})
			} else {
				err = c.put(ctx, &lro.Options{ID: id})
			}

			e, failed := errors.AsType[*lro.Error](err)
			switch {
			case failed:
				require.False(t, len(hard) == 0 && patience > time.Hour, "it should have succeeded: %v", err)
				require.False(t, errclass.Is(err, errclass.NotFound), "%v", err)
				require.NotContains(t, err.Error(), fakearm.PollSignature)
				require.True(t, deletes || e.MayExist || !server.Exists(id), "a create was lost: %v", err)
			case deletes:
				require.NoError(t, err)
				if len(hard) > 0 && hard[0].Method == http.MethodGet {
					// A forbidden read leaves only the operation's word, which EarlyDone gives 30 s too soon.
					time.Sleep(30 * second)
				}
				require.False(t, server.Exists(id))
			default:
				require.NoError(t, err)
				require.Equal(t, provisioning.Succeeded, provisioning.Of(server.Body(id)))
			}
		})
	})
}
