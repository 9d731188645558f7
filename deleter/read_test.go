package deleter_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/fakearm"
)

func TestGetReadsEveryKindOfID(t *testing.T) {
	lock := part(lockOn(vnet), obj{"level": "CanNotDelete", "notes": "ask <Ann>"})
	inAzure(t, append(machine(), lock, lockBody(group, "ReadOnly"), body(storage, obj{"size": json.Number("9007199254740993")})), func(t *testing.T, az *azure) {
		for _, id := range []string{subscription, group, vm, subnet, nic + "/ipConfigurations/config", lockOn(vnet), lockOn(group)} {
			raw, err := az.client.Get(t.Context(), id)
			require.NoError(t, err, id)
			var got struct {
				ID, DisplayName string
				Properties      struct{ Notes string }
			}
			require.NoError(t, json.Unmarshal(raw, &got))
			assert.Equal(t, id, got.ID)
			assert.Equal(t, id == subscription, got.DisplayName == "Example Subscription", id)
			assert.Equal(t, id == lockOn(vnet), got.Properties.Notes == "ask <Ann>", id)
		}
		raw, err := az.client.Get(t.Context(), storage)
		require.NoError(t, err)
		assert.Contains(t, string(raw), "9007199254740993")
		assert.Empty(t, az.writes())
	})
}

func TestGetSoonFindsAResourceAbsent(t *testing.T) {
	inAzure(t, machine(), func(t *testing.T, az *azure) {
		gone := subscription + "/resourceGroups/gone"
		for _, id := range []string{vm + "2", vnet + "/subnets/z", vnet + "2/subnets/a", nic + "/ipConfigurations/z", lockOn(vm), lockOn(group), lockOn(subscription), gone, gone + vm[len(group):]} {
			began := time.Now()
			raw, err := az.client.Get(t.Context(), id)
			assert.Nil(t, raw)
			assert.Equal(t, errclass.NotFound, errclass.Classify(err).Class, "%s: %v", id, err)
			assert.Less(t, time.Since(began), 4*time.Second, id)
		}
	})
}

func TestGetDoesNotBelieveA404ThatTheListingContradicts(t *testing.T) {
	inAzure(t, machine(), func(t *testing.T, az *azure) {
		az.Inject(fakearm.Fault{ID: disk, Status: http.StatusNotFound, Code: "ResourceNotFound", For: 20 * time.Second})
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		_, err := az.client.Get(ctx, disk)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.False(t, errclass.Is(err, errclass.NotFound))

		_, err = az.client.Get(t.Context(), disk)
		assert.NoError(t, err)
	})
}

func TestGetClassifiesItsOtherFailures(t *testing.T) {
	for name, c := range map[string]struct {
		id    string
		fault *fakearm.Fault
		want  errclass.Class
	}{
		"a query":                  {id: disk + "?x=1", want: errclass.Invalid},
		"an escape":                {id: disk + "%20a", want: errclass.Invalid},
		"a collection":             {id: compute + "/disks", want: errclass.Invalid},
		"an unknown type":          {id: compute + "/discs/disk", want: errclass.Invalid},
		"an unknown provider":      {id: group + "/providers/Compute/disks/disk", want: errclass.Invalid},
		"no such subscription":     {subscription, &fakearm.Fault{Status: 404, Code: "SubscriptionNotFound"}, errclass.Invalid},
		"a server that is not ARM": {disk, &fakearm.Fault{Status: 404, Body: "<html>Not here</html>"}, errclass.Invalid},
		"no permission":            {disk, &fakearm.Fault{ID: disk, Status: 403, Code: "AuthorizationFailed"}, errclass.Denied},
		"an outage":                {disk, &fakearm.Fault{ID: disk, Status: 503}, errclass.Transient},
	} {
		t.Run(name, func(t *testing.T) {
			inAzure(t, machine(), func(t *testing.T, az *azure) {
				if c.fault != nil {
					az.Inject(*c.fault)
				}
				_, err := az.client.Get(t.Context(), c.id)
				require.Equal(t, c.want, errclass.Classify(err).Class, "%v", err)
				assert.NotContains(t, err.Error(), "\n")
			})
		})
	}
}

func TestReadsRefuseNil(t *testing.T) {
	inAzure(t, nil, func(t *testing.T, az *azure) {
		for client, ctx := range map[*deleter.Client]context.Context{nil: t.Context(), new(deleter.Client): t.Context(), az.client: nil} {
			_, err := client.Get(ctx, disk)
			require.ErrorContains(t, err, "is nil")
			_, err = client.Type(ctx, subscriptionGUID, "Microsoft.Compute/disks")
			require.ErrorContains(t, err, "is nil")
		}
	})
}

var subscriptionGUID = strings.TrimPrefix(subscription, "/subscriptions/")
