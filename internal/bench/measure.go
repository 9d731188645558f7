package bench

import (
	"context"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/disarm/disarm/internal/fakearm"
)

// Client is one way to tear an estate down.
type Client struct {
	Name string
	// Teardown is timed whole, so discovery and planning count.
	Teardown func(context.Context, *fakearm.Server, *Estate) error
}

// Conditions are what differs between two runs on one estate.
type Conditions struct {
	Seed         uint64 // moves each delete's duration by up to 30%
	NoRetryAfter bool
	Limits       fakearm.Limits           // the floor assumes the default
	Durations    map[string]time.Duration // by type, in place of the fake's
}

// Run is one measured teardown.
type Run struct {
	Began       time.Time
	Time, Floor time.Duration
	PolledFloor time.Duration
	Requests    []fakearm.Request
	Changes     []fakearm.Change
}

// Measure runs one teardown in a synctest bubble. It fails the test unless all of the estate's
// Resources are gone at the end, and all that must stay is still there.
func Measure(t *testing.T, e *Estate, client Client, c Conditions) (run Run) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		check := func(err error) {
			if err != nil {
				t.Fatalf("%s, %s, %+v: %v", e.Name, client.Name, c, err)
			}
		}
		arm, err := newFake(e, c)
		check(err)
		run = Run{Began: time.Now(), Floor: e.floor(arm.DeleteDuration), PolledFloor: e.polledFloor(arm.DeleteDuration)}
		check(client.Teardown(t.Context(), arm, e))
		run.Time, run.Requests, run.Changes = time.Since(run.Began), arm.Requests(), arm.Changes()
		left := arm.IDs()
		if len(e.staying) > 0 {
			left = slices.DeleteFunc(idsOf(e.Resources), func(id string) bool { return !arm.Exists(id) })
		}
		if len(left) > 0 {
			t.Fatalf("%s left %d resources of %s, such as %s", client.Name, len(left), e.Name, left[0])
		}
		for _, id := range e.staying {
			if !arm.Exists(id) {
				t.Fatalf("%s deleted %s, which must stay", client.Name, id)
			}
		}
	})
	return run
}

func newFake(e *Estate, c Conditions) (*fakearm.Server, error) {
	durations := make(map[string]time.Duration)
	maps.Copy(durations, e.durations)
	maps.Copy(durations, c.Durations)
	arm, err := fakearm.New(&fakearm.Options{
		Jitter: true, Seed: c.Seed, Latency: 100 * time.Millisecond, Limits: &c.Limits, NoRetryAfter: c.NoRetryAfter,
		DeleteDurations: durations,
	})
	if err != nil {
		return nil, err
	}
	return arm, arm.Load(e.bodies...)
}

// Ratio is the time over the floor.
func (r Run) Ratio() float64 { return r.Time.Seconds() / r.Floor.Seconds() }

// PolledRatio is the time over the polled floor.
func (r Run) PolledRatio() float64 { return r.Time.Seconds() / r.PolledFloor.Seconds() }

// Reads counts the requests that change nothing, polls among them.
func (r Run) Reads() int { return r.count(func(q fakearm.Request) bool { return q.Read }) }

// Throttled counts the requests that met a rate limit.
func (r Run) Throttled() int { return r.count(func(q fakearm.Request) bool { return q.Throttled }) }

// Early counts the polls that came before their Retry-After.
func (r Run) Early() int { return r.count(func(q fakearm.Request) bool { return q.Early }) }

// Refused counts the deletes that were turned down for another reason than a rate limit.
func (r Run) Refused() int {
	return r.count(func(q fakearm.Request) bool {
		return q.Method == http.MethodDelete && q.Status >= http.StatusBadRequest && !q.Throttled
	})
}

// OldestCheck returns the greatest age, at any DELETE, of the last read of its resource or of that
// resource's group. A listing by type counts as a read, whether it is under the parent or across the subscription.
func (r Run) OldestCheck() (oldest time.Duration) {
	readAt := make(map[string]time.Time)
	for _, q := range r.Requests {
		key := strings.ToLower(q.Path)
		age := func(id string) time.Duration {
			_, inGroup, _ := strings.Cut(path.Dir(id), "/providers/")
			return min(q.Time.Sub(readAt[id]), q.Time.Sub(readAt[path.Dir(id)]), q.Time.Sub(readAt[subscription+"/providers/"+inGroup]))
		}
		switch group, _, _ := strings.Cut(key, "/providers/"); {
		case q.Method == http.MethodGet && q.Status == http.StatusOK:
			readAt[key] = q.Time
		case q.Method == http.MethodDelete:
			oldest = max(oldest, age(group), age(key))
		}
	}
	return oldest
}

func (r Run) count(match func(fakearm.Request) bool) (n int) {
	for _, q := range r.Requests {
		if match(q) {
			n++
		}
	}
	return n
}
