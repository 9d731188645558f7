package deleter_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/deleter"
)

func TestPurgeAfterTheCallersOwnDelete(t *testing.T) {
	inAzure(t, []obj{body(vault, obj{"enableSoftDelete": true})}, func(t *testing.T, az *azure) {
		graph := deleter.NewGraph(az.client)
		require.NoError(t, graph.Add(deleter.Resource{ID: vault, Delete: func(ctx context.Context) error {
			return az.client.Delete(ctx, vault, nil)
		}}))
		az.Purge = true
		assert.True(t, az.run(graph, nil)[vault].Purged)
	})
}
