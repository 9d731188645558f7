package armclient

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/internal/fakearm"
)

func TestASubscriptionsListingsHaveTagsAndTimes(t *testing.T) {
	withRig(t, fakearm.Options{PageSize: 1}, func(r *rig) {
		require.NoError(r, r.arm.Load([]byte(`[
			{"id": "`+pacedGroup+`", "tags": {"keep": "yes"}},
			{"id": "`+pacedGroup+`2", "tags": {"keep": "yes"}},
			{"id": "`+pacedThings+`a", "tags": {"keep": "yes"}},
			{"id": "`+pacedGroup+`2/providers/Example.Things/things/b", "tags": {"keep": "yes"}},
			{"id": "/subscriptions/two/resourceGroups/g/providers/Example.Things/things/c"}]`)))
		subscription := mustParse(r.T, "/subscriptions/one")
		resources, err := r.client.Resources(r.Context(), subscription, 0)
		require.NoError(r, err)
		groups, date, err := r.client.Groups(r.Context(), subscription)
		require.NoError(r, err)
		assert.WithinDuration(r, time.Now(), date, time.Second)
		all := slices.Concat(resources, groups)
		assert.Equal(r, []string{"a", "b", "g", "g2"}, names(all))
		for _, item := range all {
			assert.Equal(r, map[string]string{"keep": "yes"}, item.Facts().Tags)
			assert.Contains(r, item.Body, "createdTime")
		}

		r.arm.Inject(fakearm.Fault{Status: http.StatusOK, Body: `{"value": [{"name": "a"}]}`})
		_, err = r.client.Resources(r.Context(), subscription, 0)
		assert.ErrorContains(r, err, "cannot be addressed")
	})
}
