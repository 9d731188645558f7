package deleter_test

import (
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
)

func numbered(id string, n int) (ids []string) {
	for i := range n {
		ids = append(ids, id+strconv.Itoa(i))
	}
	return ids
}

func bodiesOf(ids []string) (bodies []obj) {
	for _, id := range ids {
		bodies = append(bodies, body(id, nil))
	}
	return bodies
}

func TestManyOutsideUsersAreToldSoon(t *testing.T) {
	t.Parallel()
	estate := bareNetwork()
	for _, id := range numbered(nic, 500) {
		estate = append(estate, nicBody(id, subnet, nil))
	}
	inAzure(t, estate, func(t *testing.T, az *azure) {
		assert.Len(t, az.run(az.added(subnet), all(deleter.Blocked, subnet))[subnet].BlockedBy, 500)
		assert.Less(t, az.took, 90*time.Second)
	})
}

func TestManyThatAreRefusedGiveUpTogether(t *testing.T) {
	t.Parallel()
	ids := numbered(address, 200)
	inAzure(t, bodiesOf(ids), func(t *testing.T, az *azure) {
		az.Inject(fakearm.Fault{Method: http.MethodDelete, Code: "PublicIPAddressCannotBeDeleted", Message: "It is in use."})
		az.run(az.added(ids...), all(deleter.Blocked, ids...))
		assert.Less(t, az.took, 20*time.Minute)
	})
}

func TestATypeThatIsDownIsFoundOutOnce(t *testing.T) {
	t.Parallel()
	ids := numbered(disk, 400)
	keeping(t, bodiesOf(append(ids, address)), func(t *testing.T, az *azure) {
		az.Inject(fakearm.Fault{Method: http.MethodGet, Path: "/disks", Status: 503})
		az.run(az.added(append(ids, address)...), all(deleter.Blocked, ids...))
		assert.Less(t, az.took, 10*time.Minute)

		az.ClearFaults()
		az.run(az.added(ids...), nil)
	})
}

func TestKeepDoesNotListTheGroupForEachResource(t *testing.T) {
	ids := numbered(disk, 50)
	for name, job := range map[string]func(*azure){
		"that is a stray": func(az *azure) { az.run(az.added(group), nil) },
		"that is gone": func(az *azure) {
			gone := numbered(vm, 50)
			az.run(az.added(gone...), all(deleter.Absent, gone...))
		},
		"that is locked": func(az *azure) {
			az.load(lockBody(group, "CanNotDelete"))
			az.plan(az.added(ids...))
		},
	} {
		t.Run(name, func(t *testing.T) {
			keeping(t, bodiesOf(ids), func(t *testing.T, az *azure) {
				job(az)
				listings := slices.DeleteFunc(az.Requests(), func(r fakearm.Request) bool { return r.Path != group+"/resources" })
				assert.LessOrEqual(t, len(listings), 3)
			})
		})
	}
}
