package store_test

import (
	"fmt"
	"net/http"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter/internal/armfixture"
	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/internal/armclient"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/fakearm"
)

var (
	subscription = path.Dir(path.Dir(group))
	allDisks     = subscription + "/providers/Microsoft.Compute/disks"
)

func groupNumber(i int) string { return fmt.Sprint(group, i) }
func diskIn(group string) string {
	return group + "/providers/Microsoft.Compute/disks/disk"
}

// inGroups loads n groups with a disk each, and returns a store that expects them all.
func inGroups(arm *armfixture.ARM, n int) (_ *store.Store, disks []armid.ID) {
	s := arm.NewStore().Recent(time.Minute)
	for i := range n {
		arm.Put(diskIn(groupNumber(i)))
		disks = append(disks, id(diskIn(groupNumber(i))))
		s.Expect(disks[i])
		s.ExpectGroup(disks[i].Group())
	}
	return s, disks
}

func TestOneListingServesManyGroups(t *testing.T) {
	for name, c := range map[string]struct {
		groups, others int
		faults         faults
		wide, each     int // the requests across the subscription, and for one disk
	}{
		"many groups":              {groups: 8, wide: 1},
		"few groups":               {groups: 7, each: 2},
		"the listing is forbidden": {groups: 8, faults: faults{forbid(allDisks)}, wide: 1, each: 2},
		"the listing is too long":  {groups: 8, others: 1000, wide: 5, each: 2},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			for i := range c.others {
				arm.Put(fmt.Sprint(disk, i))
			}
			arm.Inject(c.faults...)
			s, disks := inGroups(arm, c.groups)
			for _, reading := range s.GetAll(t.Context(), disks) {
				assert.Equal(t, snapshot.Present, reading.Presence)
			}
			if c.each > 0 {
				time.Sleep(90 * time.Second) // a listing that has failed is not tried again so soon
				s.GetAll(t.Context(), disks)
			}
			assert.Len(t, arm.RequestsFor(allDisks), c.wide)
			assert.Len(t, arm.RequestsFor(disks[0].String()), c.each)
		})
	}
}

func TestASubscriptionsListingAnswersOnlyForWhatItShows(t *testing.T) {
	armfixture.Run(t, "a resource", func(t *testing.T, arm *armfixture.ARM) {
		s, disks := inGroups(arm, 8)
		arm.Remove(disks[0].String())
		arm.Inject(fakearm.Fault{Kind: fakearm.LagLists, ID: disks[0].String()})
		assert.NoError(t, arm.Add(body(disks[0].String())))
		assert.Equal(t, snapshot.Present, s.Get(t.Context(), disks[0]).Presence)
	})
	armfixture.Run(t, "a group's contents", func(t *testing.T, arm *armfixture.ARM) {
		s, disks := inGroups(arm, 8)
		arm.Remove(disks[0].String())
		arm.Remove(groupNumber(1))
		for i, want := range []store.ListState{store.Complete, store.Unsupported, store.Complete} {
			assert.Equal(t, want, s.Contents(t.Context(), id(groupNumber(i))).State, i)
		}
		assert.Equal(t, disks[2], s.Contents(t.Context(), id(groupNumber(2))).Items[0].ID)
		assert.Empty(t, arm.RequestsFor(groupNumber(2)+"/resources"))

		s.Fresh().Once().Contents(t.Context(), id(groupNumber(2)))
		assert.Len(t, arm.RequestsFor(groupNumber(2)+"/resources"), 1, "the last listing before a group's delete is its own")
	})
}

func TestTheLocksOfManyGroups(t *testing.T) {
	lockOn := func(scope string) string { return scope + catalog.LocksPath + "/lock" }
	for name, faults := range map[string]faults{"by one listing": nil, "by a listing each": {forbid(subscription + catalog.LocksPath)}} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			s, disks := inGroups(arm, 11)
			locks := []string{lockOn(subscription), lockOn(groupNumber(1)), lockOn(disks[1].String())}
			for _, lock := range append(locks, lockOn(groupNumber(10))) {
				arm.Put(lock)
			}
			arm.Inject(faults...)
			var found []string
			for _, lock := range s.Locks(t.Context(), id(groupNumber(1))).Items {
				found = append(found, lock.ID.String())
			}
			assert.ElementsMatch(t, locks, found)
			assert.Len(t, arm.RequestsFor(groupNumber(1)+catalog.LocksPath), len(faults))
		})
	}
}

func TestAGroupsPermissionsAreReadOnlyIfTheSubscriptionsFallShort(t *testing.T) {
	answer := func(actions string) faults {
		return faults{{ID: subscription + catalog.PermissionsPath, Status: http.StatusOK, Body: `{"value": [` + actions + `]}`}}
	}
	for name, c := range map[string]struct {
		faults faults
		own    int
	}{
		"an owner of the subscription": {nil, 0},
		"a narrow role on it":          {answer(`{"actions": ["Microsoft.Compute/*"]}`), 1},
		"no role on it":                {answer(""), 1},
		"they may not be read":         {faults{forbid(subscription + catalog.PermissionsPath)}, 1},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			s, disks := inGroups(arm, 8)
			arm.Inject(c.faults...)
			granted := s.Permissions(t.Context(), disks[0], catalog.HidesTypes)
			assert.Equal(t, []catalog.Permission{{Actions: []string{"*"}, NotActions: []string{}}}, granted.Permissions)
			assert.Len(t, arm.RequestsFor(groupNumber(0)+catalog.PermissionsPath), c.own)
		})
	}
}

func TestAListingShowsTheEndOfADelete(t *testing.T) {
	// looks returns what each of three listings, a minute apart, says of a disk.
	looks := func(t *testing.T, s *store.Store, disk armid.ID, began time.Time) (seen []armclient.Sighting) {
		for range 3 {
			time.Sleep(time.Minute)
			seen = append(seen, s.LookInListing(t.Context(), disk, began))
		}
		return seen
	}
	const unseen, atRest, going, gone = armclient.Unseen, armclient.AtRest, armclient.Going, armclient.Gone
	for name, c := range map[string]struct {
		faults faults
		change func(arm *armfixture.ARM, disk string)
		want   []armclient.Sighting
	}{
		"nothing happens":     {nil, func(*armfixture.ARM, string) {}, []armclient.Sighting{atRest, atRest, atRest}},
		"it is being deleted": {nil, func(arm *armfixture.ARM, disk string) { arm.Put(disk, beingDeleted) }, []armclient.Sighting{going, going, going}},
		"it goes":             {nil, func(arm *armfixture.ARM, disk string) { arm.Remove(disk) }, []armclient.Sighting{gone, gone, gone}},
		"it goes from a listing of several pages": {
			faults{{Kind: fakearm.SmallPages, ID: allDisks, N: 4}},
			func(arm *armfixture.ARM, disk string) { arm.Remove(disk) }, []armclient.Sighting{going, gone, gone},
		},
		"the listing fails": {nil, func(arm *armfixture.ARM, _ string) { arm.Inject(forbid(allDisks)) }, []armclient.Sighting{unseen, unseen, unseen}},
		"the listing's address is lost": {
			nil, func(arm *armfixture.ARM, _ string) {
				arm.Inject(fakearm.Fault{ID: allDisks, Status: http.StatusNotFound})
			},
			[]armclient.Sighting{unseen, unseen, unseen},
		},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			arm.Inject(c.faults...)
			s, disks := inGroups(arm, 8)
			s.GetAll(t.Context(), disks)
			c.change(arm, disks[0].String())
			assert.Equal(t, c.want, looks(t, s, disks[0], time.Now()))
		})
	}
	armfixture.Run(t, "it was missing before its delete", func(t *testing.T, arm *armfixture.ARM) {
		s, disks := inGroups(arm, 8)
		s.GetAll(t.Context(), disks)
		arm.Remove(disks[0].String())
		looks(t, s, disks[0], time.Now())
		assert.Equal(t, []armclient.Sighting{unseen, unseen, unseen}, looks(t, s, disks[0], time.Now()))
	})
	armfixture.Run(t, "it was never listed", func(t *testing.T, arm *armfixture.ARM) {
		s, disks := inGroups(arm, 8)
		arm.Remove(disks[0].String())
		assert.Equal(t, []armclient.Sighting{unseen, unseen, unseen}, looks(t, s, disks[0], time.Now()))
	})
}

func TestTheChildrenOfWhatTheRunHasDeletedAreNotRead(t *testing.T) {
	for name, c := range map[string]struct {
		departed, gone bool
		reads          int
	}{
		"it has gone":                 {departed: true, gone: true},
		"it only seemed to have gone": {departed: true, reads: 1},
		"someone else has deleted it": {gone: true, reads: 1},
	} {
		armfixture.Run(t, name, func(t *testing.T, arm *armfixture.ARM) {
			arm.Put(image)
			s := arm.NewStore().Recent(time.Minute)
			if c.departed {
				s.NoteDeparture(id(gallery))
			}
			if c.gone {
				arm.Remove(gallery)
			}
			for _, read := range []string{gallery, image} {
				assert.Equal(t, c.gone, s.Get(t.Context(), id(read)).Presence == snapshot.Absent)
			}
			assert.Len(t, arm.RequestsFor(image), c.reads)
		})
	}
}
