package deleter_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
)

// These tests hold the promises where one listing serves many groups, and the reads are too few to watch each delete.

// inNth returns the id that a resource of the usual group has in the nth of many groups.
func inNth(n int, id string) string { return fmt.Sprint(group, n, id[len(group):]) }

// inManyGroups runs a test with a Keep on twelve groups that each hold a machine, under a small quota of reads.
func inManyGroups(t *testing.T, test func(t *testing.T, az *azure, groups []string)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		az := newAzure(t, fakearm.Options{Limits: &fakearm.Limits{Reads: fakearm.Bucket{Size: 30, PerSecond: 3}}})
		az.Keep = tagged
		test(t, az, az.loadTwelve(machine()...))
	})
}

func (az *azure) count(matches func(fakearm.Request) bool) int {
	return len(slices.DeleteFunc(az.Requests(), func(r fakearm.Request) bool { return !matches(r) }))
}

func TestManyGroupsShareTheirReads(t *testing.T) {
	inManyGroups(t, func(t *testing.T, az *azure, groups []string) {
		az.run(az.discovered(groups...), nil)
		for _, g := range groups {
			assert.Equal(t, 1, az.count(func(r fakearm.Request) bool { return r.Path == g+"/resources" }), "the last listing of %s is its own", g)
		}
		assert.Less(t, az.count(func(r fakearm.Request) bool { return r.Read && !r.Poll && strings.HasSuffix(r.Path, "/nic") }), len(groups))
		assert.Zero(t, az.count(func(r fakearm.Request) bool { return r.Throttled || r.Early }))
	})
}

func TestManyGroupsGoForACallerWithNoRoleOnTheSubscription(t *testing.T) {
	inManyGroups(t, func(_ *testing.T, az *azure, groups []string) {
		for _, listing := range []string{
			"/resources", "/resourcegroups", "/providers/Microsoft.Authorization/locks", "/providers/Microsoft.Authorization/permissions",
			"/providers/Microsoft.Authorization/denyAssignments", "/providers/Microsoft.Compute/virtualMachines",
			"/providers/Microsoft.Compute/disks", "/providers/Microsoft.Network/networkInterfaces",
		} {
			az.Inject(fakearm.Fault{ID: subscription + listing, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
		}
		az.load(lockBody(inNth(3, address), "CanNotDelete"))
		az.planAndRun(az.discovered(groups...), outcomes{inNth(3, address): deleter.Blocked, groups[3]: deleter.Skipped})
	})
}

func TestAPlanOfManyGroupsShowsALockInOne(t *testing.T) {
	inManyGroups(t, func(_ *testing.T, az *azure, groups []string) {
		az.load(lockBody(inNth(3, address), "CanNotDelete"))
		az.planAndRun(az.discovered(groups...), outcomes{inNth(3, address): deleter.Blocked, groups[3]: deleter.Skipped})
	})
}

func TestAChangeInOneOfManyGroupsIsSeen(t *testing.T) {
	for name, c := range map[string]struct {
		change  obj
		survive string
	}{
		"a resource is tagged":  {body(inNth(5, address), nil, keepTag), inNth(5, address)},
		"the group is tagged":   {body(inNth(5, group), nil, keepTag), inNth(5, address)},
		"a resource is created": {body(inNth(5, disk)+"-new", nil), inNth(5, disk) + "-new"},
	} {
		t.Run(name, func(t *testing.T) {
			inManyGroups(t, func(_ *testing.T, az *azure, groups []string) {
				az.delay(inNth(5, vm))
				az.inAMinute(c.change)
				az.spares(az.discovered(groups...), c.survive)
			})
		})
	}
}

func TestAFailedDeleteInOneOfManyGroupsIsReported(t *testing.T) {
	failing := inNth(5, address)
	for name, more := range map[string][]fakearm.Fault{
		"it stays listed":        nil,
		"it seems gone at first": {{Kind: fakearm.EarlyNotFound, Method: http.MethodDelete, ID: failing}},
	} {
		t.Run(name, func(t *testing.T) {
			inManyGroups(t, func(t *testing.T, az *azure, groups []string) {
				az.Inject(append(more, fakearm.Fault{Kind: fakearm.FailOperation, Method: http.MethodDelete, ID: failing, Code: "AddressIsStuck"})...)
				az.Inject(fakearm.Fault{Kind: fakearm.FailOperation, Method: http.MethodDelete, ID: groups[5], Code: "ResourceGroupDeletionBlocked"})
				report, err := az.DeleteInOrder(t.Context(), az.discovered(groups...))
				require.ErrorContains(t, err, "AddressIsStuck")
				for _, r := range report.Results {
					assert.Equal(t, r.ID == failing || r.ID == groups[5], r.Outcome != deleter.Deleted, "%s is %s", r.ID, r.Outcome)
					assert.Equal(t, r.Outcome != deleter.Deleted, az.Exists(r.ID), r.ID)
				}
			})
		})
	}
}

// The machine is gone after 41 s, its group soon after, and its operation is polled at 40 s and then at 70 s.
func TestAGroupsDeleteConfirmsItsContents(t *testing.T) {
	far := elsewhere(disk)
	for name, c := range map[string]struct {
		more         []obj
		graph        []string
		want         outcomes
		followsToEnd bool
	}{
		"the group goes":                       {graph: []string{group}},
		"the group is not in the graph":        {graph: []string{vm}, followsToEnd: true},
		"the group stays":                      {[]obj{body(disk, nil, keepTag)}, []string{group}, outcomes{disk: deleter.Kept, group: deleter.Kept}, true},
		"it takes along a disk in another one": {[]obj{body(far, nil), vmOwning(far)}, []string{group, otherGroup}, nil, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				az := newAzure(t, fakearm.Options{DeleteDurations: map[string]time.Duration{"Microsoft.Compute/virtualMachines": 41 * time.Second}})
				az.Keep = tagged
				az.load(append([]obj{body(vm, nil)}, c.more...)...)
				az.run(az.discovered(c.graph...), c.want)
				gone := az.when(fakearm.Deleted, vm)
				lastPolls := az.count(func(r fakearm.Request) bool { return r.Poll && r.ID == vm && r.Time.After(gone) })
				assert.Equal(t, c.followsToEnd, lastPolls > 0)
			})
		})
	}
}

func vmOwning(disk string) obj {
	return body(vm, obj{"storageProfile": obj{"osDisk": obj{"managedDisk": ref(disk), "deleteOption": "Delete"}}})
}
