package deleter_test

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
)

func TestPlanAndThenApply(t *testing.T) {
	const (
		group = "/subscriptions/s/resourceGroups/demo"
		lock  = group + "/providers/Microsoft.Compute/disks/data/providers/Microsoft.Authorization/locks/hold"
	)
	synctest.Test(t, func(t *testing.T) {
		server, err := armtest.NewServer(nil)
		require.NoError(t, err)
		defer server.Close()
		require.NoError(t, server.Load([]byte(`{"id": "`+lock+`", "properties": {"level": "CanNotDelete"}}`)))
		client, err := deleter.NewClient(server.Credential(), &deleter.ClientOptions{ClientOptions: *server.ClientOptions()})
		require.NoError(t, err)

		graph := deleter.NewGraph(client)
		require.NoError(t, graph.Discover(t.Context(), group))
		plan, err := new(deleter.Deleter).Plan(t.Context(), graph)
		require.NoError(t, err)
		t.Log(plan) // the disk is blocked, and needs an unlock
		stored, err := json.Marshal(plan)
		require.NoError(t, err)

		// Later, once a person has agreed to the plan and to that unlock:
		var reviewed deleter.Plan
		require.NoError(t, json.Unmarshal(stored, &reviewed))
		d := deleter.Deleter{Allow: func(_ context.Context, a deleter.Action) bool {
			return a.Kind == deleter.ActionUnlock && deleter.Key(a.ID) == deleter.Key(lock)
		}}
		_, err = d.Apply(t.Context(), client, &reviewed)
		require.NoError(t, err)
		require.False(t, server.Exists(group))
	})
}
