package store_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter/internal/armfixture"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/fakearm"
)

// secondsOfReads returns when a resource was read, in seconds after its first read.
func secondsOfReads(arm *armfixture.ARM, id string) (seconds []int) {
	requests := arm.RequestsFor(id)
	for _, r := range requests {
		seconds = append(seconds, int(r.Time.Sub(requests[0].Time).Seconds()))
	}
	return seconds
}

func TestWhenA404IsBelieved(t *testing.T) {
	const (
		inGoneGroup = armfixture.Subscription + "/resourceGroups/gone/providers/Microsoft.Compute/disks/d"
		other       = disks + "/other"
		otherImage  = images + "/other"
	)
	once, twice, forLag := []int{0}, []int{0, 1}, []int{0, 1, 5, 15, 30, 45}
	for name, c := range map[string]struct {
		id     string
		expect store.Expectation
		faults faults
		reads  []int
		want   snapshot.Presence
	}{
		"named, and its group is gone":     {inGoneGroup, store.ExpectPresent, nil, once, snapshot.Absent},
		"mentioned, and its group is gone": {inGoneGroup, store.ExpectEither, nil, once, snapshot.Absent},
		"named":                            {other, store.ExpectPresent, nil, forLag, snapshot.Absent},
		"mentioned":                        {other, store.ExpectEither, nil, twice, snapshot.Absent},
		"mentioned and listed":             {disk, store.ExpectEither, faults{miss(disk, 0)}, forLag, snapshot.Absent},
		"mentioned, with no listing":       {other, store.ExpectEither, faults{forbid(contents)}, forLag, snapshot.Absent},
		"deleted":                          {other, store.ExpectGone, nil, twice, snapshot.Absent},
		"deleted and listed":               {disk, store.ExpectGone, faults{miss(disk, 0)}, twice, snapshot.Absent},
		"a group that can be listed":       {group, store.ExpectEither, faults{miss(group, 0)}, forLag, snapshot.Absent},
		"a child":                          {otherImage, store.ExpectEither, nil, twice, snapshot.Absent},
		"a listed child":                   {image, store.ExpectEither, faults{miss(image, 0)}, forLag, snapshot.Absent},
		"a child with no listing":          {otherImage, store.ExpectEither, faults{forbid(images)}, twice, snapshot.Absent},
		"one wrong 404":                    {disk, store.ExpectGone, faults{miss(disk, 1)}, twice, snapshot.Present},
		"it turns up":                      {disk, store.ExpectPresent, faults{miss(disk, 3)}, []int{0, 1, 5, 15}, snapshot.Present},
		"a later read fails":               {disk, store.ExpectPresent, faults{miss(disk, 1), forbid(disk)}, twice, snapshot.Unknown},
		"no 404":                           {disk, store.ExpectPresent, nil, once, snapshot.Present},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			arm.Seed(body(disk), body(image))
			arm.Inject(c.faults...)
			start := time.Now()
			assert.Equal(t, c.want, arm.NewStore().Recent(time.Hour).GetConfirmed(t.Context(), id(c.id), c.expect).Presence)
			assert.Equal(t, c.reads, secondsOfReads(arm, c.id))
			assert.Equal(t, c.reads[len(c.reads)-1], int(time.Since(start).Seconds()))
		})
	}
}

func TestConfirmAbsence(t *testing.T) {
	for name, c := range map[string]struct {
		ago   time.Duration
		reads []int
		took  time.Duration
	}{
		"the time since the first 404 counts": {20 * time.Second, []int{0, 15}, 25 * time.Second},
		"an old 404 still needs a last read":  {time.Hour, []int{0}, 0},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			arm.Put(group)
			start := time.Now()
			assert.Equal(t, snapshot.Absent, arm.NewStore().ConfirmAbsence(t.Context(), id(disk), start.Add(-c.ago), store.ExpectPresent).Presence)
			assert.Equal(t, c.reads, secondsOfReads(arm, disk))
			assert.Equal(t, c.took, time.Since(start))
		})
	}
	armfixture.Run(t, "a wait that is cut short proves nothing", func(t *testing.T, arm *armfixture.ARM) {
		arm.Put(group)
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		reading := arm.NewStore().GetConfirmed(ctx, id(disk), store.ExpectPresent)
		assert.Equal(t, snapshot.Unknown, reading.Presence)
		assert.Error(t, reading.Err)
	})
	armfixture.Run(t, "a short proof does not stand in for a long one", func(t *testing.T, arm *armfixture.ARM) {
		arm.Put(group)
		s, start := arm.NewStore().Recent(time.Hour), time.Now()
		s.GetConfirmed(t.Context(), id(disk), store.ExpectEither)
		s.GetConfirmed(t.Context(), id(disk), store.ExpectEither)
		assert.Len(t, arm.RequestsFor(disk), 2)
		s.GetConfirmed(t.Context(), id(disk), store.ExpectPresent)
		assert.GreaterOrEqual(t, time.Since(start), 45*time.Second)
	})
}

func miss(id string, count int) fakearm.Fault {
	return fakearm.Fault{ID: id, Count: count, Status: http.StatusNotFound, Code: "ResourceNotFound"}
}
