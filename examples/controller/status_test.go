package main

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
)

// The error comes from a real run, so that this fails if the library rewords it.
func TestAMissingApprovalNamesNoGoField(t *testing.T) {
	const managed, manager = groups + "nodes", groups + "shop/providers/Microsoft.ContainerService/managedClusters/aks"
	synctest.Test(t, func(t *testing.T) {
		server, err := armtest.NewServer(nil)
		require.NoError(t, err)
		defer server.Close()
		require.NoError(t, server.Load([]byte(`[{"id": "`+manager+`"}, {"id": "`+managed+`", "managedBy": "`+manager+`"}]`)))
		client, err := deleter.NewClient(server.Credential(), &deleter.ClientOptions{ClientOptions: *server.ClientOptions()})
		require.NoError(t, err)
		graph := deleter.NewGraph(client)
		require.NoError(t, graph.Discover(t.Context(), managed))

		report, err := deleter.DeleteInOrder(t.Context(), graph)
		require.Error(t, err)
		text := describeError(report.Results[0].Err)
		assert.Contains(t, text, "only a person can decide to discard the contents of "+managed)
		assert.NotContains(t, text, "Deleter.")
	})
}
