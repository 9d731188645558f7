package main

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
)

// onVirtualClock runs a test that needs no Terraform, and takes Azure's real durations in no time.
func onVirtualClock(t *testing.T, test func(context.Context, fake, *client)) {
	synctest.Test(t, func(t *testing.T) {
		server, err := armtest.NewServer(nil)
		require.NoError(t, err)
		defer server.Close()
		c, err := newClient(server.Credential(), server.ClientOptions().ClientOptions)
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), writeTimeout)
		defer cancel()
		test(ctx, fake{Server: server, t: t}, c)
	})
}

func TestDeleteNamesWhatIsInTheWay(t *testing.T) {
	onVirtualClock(t, func(ctx context.Context, f fake, c *client) {
		f.load(`[{"id": %[1]q}, {"id": %[2]q, "properties": {"ipConfigurations": [{"name": "primary", "properties": {"subnet": {"id": %[1]q}}}]}}]`, subnetID, nicID)()
		for _, id := range []string{subnetID, groupID} {
			start := time.Now()
			assert.ErrorContains(f.t, c.delete(ctx, target{id, "2021-04-01"}), nicID)
			assert.Less(f.t, time.Since(start), 2*time.Minute, "it does not wait for the timeout")
		}
		assert.True(f.t, f.Exists(nicID))
	})
}

func TestNamesStayNames(t *testing.T) {
	onVirtualClock(t, func(ctx context.Context, f fake, c *client) {
		f.load(`{"id": %q}`, groupID)()
		for _, name := range []string{"two words", "a+b", "o'clock", "größe"} {
			rule := target{fmt.Sprintf("%s/providers/Microsoft.Insights/metricAlerts/%s", groupID, name), "2018-03-01"}
			_, err := c.create(ctx, rule, []byte(`{"location": "global"}`))
			require.NoError(f.t, err)
			found, err := c.find(ctx, groupID, "Microsoft.Insights/metricAlerts", name)
			require.NoError(f.t, err)
			assert.Equal(f.t, rule.id, found.ID)
			require.NoError(f.t, c.delete(ctx, rule))
			assert.False(f.t, f.Exists(rule.id))
		}
	})
}

func TestReadNeverRegistersAProvider(t *testing.T) {
	onVirtualClock(t, func(ctx context.Context, f fake, c *client) {
		f.inject(armtest.Fault{ID: nicID, Status: http.StatusConflict, Code: "MissingSubscriptionRegistration"})()
		_, err := c.get(ctx, target{nicID, "2024-05-01"})
		assert.ErrorContains(f.t, err, "MissingSubscriptionRegistration")
		assert.Len(f.t, f.Requests(), 1)
	})
}
