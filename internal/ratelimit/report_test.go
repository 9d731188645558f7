package ratelimit

import (
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/fakearm"
)

// noteWaits returns the waits that the limiter reports from now on, by limit.
func (r *rig) noteWaits() map[string][]time.Duration {
	var mu sync.Mutex
	waits := make(map[string][]time.Duration)
	r.client.limiter.Reporter = NewReporter(func(limit string, wait time.Duration) {
		r.client.limiter.HasSpareRead(armid.ID{}, Early) // it would hang if the limiter's mutex were held
		mu.Lock()
		defer mu.Unlock()
		waits[limit] = append(waits[limit], wait.Round(time.Second))
	})
	return waits
}

func TestEachPauseOfAWindowIsReportedOnce(t *testing.T) {
	withRig(t, limited(fakearm.Limits{}), func(r *rig) {
		waits := r.noteWaits()
		for range 250 {
			require.NoError(r, ask(r.Context(), r.client, http.MethodGet, pacedGroup+"/providers/Microsoft.Storage/storageAccounts"))
		}
		const rest = 5*time.Minute - 99*roundTrip
		assert.Equal(r, map[string][]time.Duration{"Microsoft.Storage's limit on listings": {rest.Round(time.Second), rest.Round(time.Second)}}, waits)
	})
}

func TestALongQueueAtABucketIsReported(t *testing.T) {
	withRig(t, limited(fakearm.Limits{}), func(r *rig) {
		waits := r.noteWaits()
		var deletes sync.WaitGroup
		for i := range 800 {
			deletes.Go(func() { _ = ask(r.Context(), r.client, http.MethodDelete, pacedThings+strconv.Itoa(i)) })
		}
		deletes.Wait()
		reported := waits["ARM's limit on deletes"]
		require.Len(r, reported, 1)
		assert.InDelta(r, time.Since(r.began).Seconds(), reported[0].Seconds(), 5)
	})
}
