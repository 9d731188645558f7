package store_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter/internal/armfixture"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/fakearm"
)

func TestWhichViewsReuseAnAnswer(t *testing.T) {
	const age = 10 * time.Second
	type view = func(*store.Store) *store.Store
	forgetting := func(written string) view {
		return func(s *store.Store) *store.Store { s.Forget(id(written)); return s.Recent(time.Hour) }
	}
	for name, c := range map[string]struct {
		view   view
		reuses bool
	}{
		"a new store":                  {func(s *store.Store) *store.Store { return s }, false},
		"Fresh":                        {func(s *store.Store) *store.Store { return s.Recent(time.Hour).Fresh() }, false},
		"Recent":                       {func(s *store.Store) *store.Store { return s.Recent(age) }, true},
		"Recent, too old":              {func(s *store.Store) *store.Store { return s.Recent(age - 1) }, false},
		"Since":                        {func(s *store.Store) *store.Store { return s.Since(time.Now().Add(-age)) }, true},
		"Since, too old":               {func(s *store.Store) *store.Store { return s.Since(time.Now()) }, false},
		"Once":                         {(*store.Store).Once, false},
		"Once of a lax view":           {func(s *store.Store) *store.Store { return s.Recent(age).Once() }, true},
		"after a write to it":          {forgetting(image), false},
		"after a write to its parent":  {forgetting(gallery), false},
		"after a write to its sibling": {forgetting(images + "/other"), false},
		"after a write elsewhere":      {forgetting(disk), true},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			arm.Put(image)
			s := arm.NewStore()
			s.Get(t.Context(), id(image))
			s.Collection(t.Context(), id(gallery), "images")
			arm.Remove(image)
			time.Sleep(age)
			s = c.view(s)
			assert.Equal(t, c.reuses, s.Get(t.Context(), id(image)).Presence == snapshot.Present, "the read")
			assert.Equal(t, c.reuses, len(s.Collection(t.Context(), id(gallery), "images").Items) == 1, "the listing")
		})
	}
}

func TestForgetOutdatesAnAnswerOfTheSameInstant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arm := armfixture.New(t, nil)
		arm.Put(disk)
		s := arm.NewStore().Recent(time.Hour)
		s.Get(t.Context(), id(disk))
		arm.Remove(disk)
		s.Forget(id(disk))
		assert.Equal(t, snapshot.Absent, s.Get(t.Context(), id(disk)).Presence)
	})
}

func TestSharedRequests(t *testing.T) {
	run := func(name string, test func(*testing.T, *armfixture.ARM, *store.Store)) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				arm := armfixture.New(t, &fakearm.Options{Latency: 4 * time.Second})
				arm.Put(disk)
				test(t, arm, arm.NewStore().Recent(time.Second))
			})
		})
	}
	run("callers who ask together share one", func(t *testing.T, arm *armfixture.ARM, s *store.Store) {
		store.Parallel(5, func(int) { assert.Equal(t, snapshot.Present, s.Get(t.Context(), id(disk)).Presence) })
		assert.Len(t, arm.RequestsFor(disk), 1)
	})
	run("the sender's cancellation is not the answer for the others", func(t *testing.T, _ *armfixture.ARM, s *store.Store) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go s.Get(ctx, id(disk))
		synctest.Wait()
		assert.Equal(t, snapshot.Present, s.Get(t.Context(), id(disk)).Presence)
	})
	run("a caller who waits can give up", func(t *testing.T, _ *armfixture.ARM, s *store.Store) {
		sent := make(chan store.Reading)
		go func() { sent <- s.Get(t.Context(), id(disk)) }()
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		assert.Equal(t, snapshot.Unknown, s.Get(ctx, id(disk)).Presence)
		assert.Equal(t, time.Second, time.Since(start))
		assert.Equal(t, snapshot.Present, (<-sent).Presence)
	})
}

func TestOptionalReads(t *testing.T) {
	armfixture.Run(t, "a failure is not the answer for a patient read", func(t *testing.T, arm *armfixture.ARM) {
		arm.Put(disk)
		arm.Inject(unavailable(disk, 2), unavailable(contents, 2))
		s := arm.NewStore().Recent(time.Hour)
		for range 2 {
			assert.Equal(t, snapshot.Unknown, s.Optional().Get(t.Context(), id(disk)).Presence)
			assert.Error(t, s.Optional().Group(t.Context(), id(group)).Err)
		}
		assert.Len(t, arm.RequestsFor(disk), 1, "an optional read is neither retried nor repeated")
		assert.Equal(t, snapshot.Present, s.Get(t.Context(), id(disk)).Presence)
		assert.Len(t, s.Group(t.Context(), id(group)).Items, 1)
	})
	armfixture.Run(t, "a success is", func(t *testing.T, arm *armfixture.ARM) {
		arm.Put(disk)
		s := arm.NewStore().Recent(time.Hour)
		s.Optional().Contents(t.Context(), id(group))
		assert.Len(t, s.Contents(t.Context(), id(group)).Items, 1)
		assert.Len(t, arm.RequestsFor(contents), 1)
	})
}

func TestAListingReplacesSingleReads(t *testing.T) {
	ids := []armid.ID{id(disk), id(disks + "/b"), id(disks + "/c")}
	for name, c := range map[string]struct {
		ids             []armid.ID
		faults          faults
		listings, reads int
	}{
		"three of a type":        {ids, nil, 1, 0},
		"two of a type":          {ids[:2], nil, 0, 1},
		"the listing is refused": {ids, faults{forbid(disks)}, 1, 1},
		"the listing misses one": {ids, faults{{Kind: fakearm.LagLists, ID: disk}}, 1, 1},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			arm.Inject(c.faults...)
			for _, id := range c.ids {
				assert.NoError(t, arm.Add(body(id.String())))
			}
			for _, reading := range arm.NewStore().Recent(time.Hour).GetAll(t.Context(), c.ids) {
				assert.Equal(t, snapshot.Present, reading.Presence)
			}
			assert.Len(t, arm.RequestsFor(disks), c.listings)
			assert.Len(t, arm.RequestsFor(disk), c.reads)
		})
	}
	armfixture.Run(t, "not after a write", func(t *testing.T, arm *armfixture.ARM) {
		arm.Seed(body(disk), body(disks+"/b"), body(disks+"/c"))
		s := arm.NewStore().Recent(time.Hour)
		s.GetAll(t.Context(), ids)
		arm.Remove(disk)
		s.Forget(id(disk))
		assert.Equal(t, snapshot.Absent, s.Get(t.Context(), id(disk)).Presence)
	})
}

func TestForgetOutdatesAReadThatIsUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arm := armfixture.New(t, &fakearm.Options{Latency: 4 * time.Second})
		arm.Put(disk)
		s := arm.NewStore()
		s.Get(t.Context(), id(disk))
		go s.Get(t.Context(), id(disk))
		time.Sleep(3 * time.Second)
		arm.Remove(disk)
		s.Forget(id(disk))
		time.Sleep(2 * time.Second)
		assert.Equal(t, snapshot.Absent, s.Recent(15*time.Second).Get(t.Context(), id(disk)).Presence)
	})
}

func TestAGroupListingIsNoOlderThanItsAnswer(t *testing.T) {
	armfixture.Run(t, "listed twice", func(t *testing.T, arm *armfixture.ARM) {
		arm.Put(group)
		s := arm.NewStore().Recent(15 * time.Second)
		s.Contents(t.Context(), id(group))
		arm.Put(disk)
		time.Sleep(14 * time.Second)
		s.Group(t.Context(), id(group))
		time.Sleep(14 * time.Second)
		assert.Len(t, s.Group(t.Context(), id(group)).Items, 1)
	})
}
