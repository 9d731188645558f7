package armclient

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/internal/fakearm"
	"github.com/disarm/disarm/internal/ratelimit"
)

// observer notes when a delete first seemed done.
type observer struct {
	awaited, holdsUp bool
	news             time.Time
}

func (o *observer) MaySend() error                { return nil }
func (o *observer) Accepted()                     {}
func (o *observer) Running(string, time.Duration) {}
func (o *observer) Ended()                        {}
func (o *observer) Awaited() bool                 { return o.awaited }

func (o *observer) Need() ratelimit.Need {
	if o.holdsUp {
		return ratelimit.Pressing
	}
	return ratelimit.Deferred
}

func (o *observer) LookInListing(context.Context, time.Time) Sighting { return Unseen }

func (o *observer) SeemsGone() {
	if o.news.IsZero() {
		o.news = time.Now()
	}
}

// The fake has this machine's delete polled after 10 s, and then every 30 s.
const watchedVM = pacedVMs + "watched"

func machineTaking(d time.Duration) fakearm.Options {
	return fakearm.Options{Limits: new(fakearm.Limits), DeleteDurations: map[string]time.Duration{"Microsoft.Compute/virtualMachines": d}}
}

// deleteWatched returns how often the machine was read before its operation's last poll.
func (r *rig) deleteWatched(o *observer) (looks int) {
	r.load(watchedVM)
	require.NoError(r, r.client.Delete(r.Context(), Deletion{ID: mustParse(r.T, watchedVM), APIVersion: "2024-03-01", Watcher: o}, o))

	log := slices.DeleteFunc(r.arm.Requests(), func(q fakearm.Request) bool { return q.ID != watchedVM })
	assert.True(r, log[len(log)-2].Poll, "the operation is followed to its end")
	assert.Equal(r, http.StatusNotFound, log[len(log)-1].Status, "and a read confirms it")
	for _, q := range log[:len(log)-1] {
		assert.False(r, q.Early || q.Throttled, "%+v", q)
		if q.Method == http.MethodGet && !q.Poll {
			looks++
		}
	}
	return looks
}

func TestNewsComesBetweenPolls(t *testing.T) {
	for _, c := range []struct{ takes, within, polled int }{
		{15, 8, 40}, {33, 3, 40}, {43, 2, 70}, {75, 10, 100}, {1805, 30, 1810},
	} {
		takes, within := time.Duration(c.takes)*time.Second, time.Duration(c.within)*time.Second
		withRig(t, machineTaking(takes), func(r *rig) {
			o := &observer{awaited: true}
			assert.Less(r, r.deleteWatched(o), 45)
			assert.WithinRange(r, o.news, r.began.Add(takes), r.began.Add(takes+within))
			assert.GreaterOrEqual(r, r.seconds(), float64(c.polled))
		})
	}
}

func TestNoReadForNewsThatNobodyAwaits(t *testing.T) {
	withRig(t, machineTaking(45*time.Second), func(r *rig) {
		assert.Zero(r, r.deleteWatched(new(observer)))
	})
}

func TestWithoutRetryAfterNewsBringsThePollForward(t *testing.T) {
	opts := machineTaking(45 * time.Second)
	opts.NoRetryAfter = true
	withRig(t, opts, func(r *rig) {
		r.deleteWatched(new(observer))
		assert.Less(r, r.seconds(), 49.0)
	})
}

func TestNoReadForNewsWhileRequestsQueue(t *testing.T) {
	for method, n := range map[string]int{http.MethodGet: 2200, http.MethodDelete: 1000} {
		t.Run(method, func(t *testing.T) {
			withRig(t, machineTaking(45*time.Second), func(r *rig) {
				var others sync.WaitGroup
				others.Go(func() {
					time.Sleep(time.Second)
					flood(ratelimit.WithPriority(r.Context(), -time.Second), r.client, method, pacedThings, n)
				})
				defer others.Wait()
				assert.Zero(r, r.deleteWatched(&observer{awaited: true}))
			})
		})
	}
}

func TestAConfirmationWaitsOnlyWhereItHoldsNothingUp(t *testing.T) {
	for _, holdsUp := range []bool{true, false} {
		withRig(t, machineTaking(5*time.Second), func(r *rig) {
			var others sync.WaitGroup
			others.Go(func() {
				flood(ratelimit.WithPriority(r.Context(), -time.Second), r.client, http.MethodGet, pacedThings, 750)
			})
			r.deleteWatched(&observer{holdsUp: holdsUp})
			assert.Equal(r, holdsUp, r.seconds() < 11, "the flood lasts 20 s")
			others.Wait()
		})
	}
}

// The fake has a group's delete polled every 15 s.
func TestAPollWaitsWhileTheResourceIsStillGoing(t *testing.T) {
	const group = "/subscriptions/s/resourceGroups/slow"
	for name, c := range map[string]struct {
		takes  time.Duration
		faults []fakearm.Fault
		within float64 // seconds, until the only poll
	}{
		"it ends before the poll":     {takes: 12 * time.Second, within: 16},
		"it ends just after the poll": {takes: 17 * time.Second, within: 19},
		"it fails":                    {12 * time.Second, []fakearm.Fault{{Kind: fakearm.FailOperation, ID: group, Code: "Stuck"}}, 16},
		"reads go on showing it":      {12 * time.Second, []fakearm.Fault{{Kind: fakearm.LagReads, ID: group, Lag: 50 * time.Second}}, 15 + maxHold.Seconds() + 1},
	} {
		t.Run(name, func(t *testing.T) {
			opts := fakearm.Options{DeleteDurations: map[string]time.Duration{"Microsoft.Resources/resourceGroups": c.takes}}
			withRig(t, opts, func(r *rig) {
				r.load(group)
				r.arm.Inject(c.faults...)
				o := new(observer)
				err := r.client.Delete(r.Context(), Deletion{ID: mustParse(r.T, group), Watcher: o}, o)
				assert.Equal(r, r.arm.Exists(group), err != nil, "%v", err)
				polls := slices.DeleteFunc(r.arm.Requests(), func(q fakearm.Request) bool { return !q.Poll })
				require.Len(r, polls, 1)
				assert.Less(r, polls[0].Time.Sub(r.began).Seconds(), c.within)
				assert.False(r, slices.ContainsFunc(r.arm.Requests(), func(q fakearm.Request) bool { return q.Early }))
			})
		})
	}
}
