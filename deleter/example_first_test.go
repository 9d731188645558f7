package deleter_test

import (
	"path"
	"testing"
	"testing/synctest"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
)

func TestDeleteAGroup(t *testing.T) {
	const (
		group  = "/subscriptions/s/resourceGroups/demo"
		subnet = group + "/providers/Microsoft.Network/virtualNetworks/vnet/subnets/apps"
		nic    = group + "/providers/Microsoft.Network/networkInterfaces/nic"
		estate = `[{"id": "` + subnet + `"}, {"id": "` + nic + `", "properties": {"ipConfigurations": [
			{"name": "main", "properties": {"subnet": {"id": "` + subnet + `"}}}]}}]`
	)
	synctest.Test(t, func(t *testing.T) { // Azure's minutes take no real time
		server, err := armtest.NewServer(nil)
		if err != nil {
			t.Fatal(err)
		}
		defer server.Close()
		if err := server.Load([]byte(estate)); err != nil { // also creates the group and the network
			t.Fatal(err)
		}
		client, err := deleter.NewClient(server.Credential(), &deleter.ClientOptions{ClientOptions: *server.ClientOptions()})
		if err != nil {
			t.Fatal(err)
		}

		graph := deleter.NewGraph(client)
		if err := graph.Discover(t.Context(), group); err != nil {
			t.Fatal(err)
		}
		report, err := deleter.DeleteInOrder(t.Context(), graph)
		for _, result := range report.Results {
			t.Log(result.Outcome, path.Base(result.ID))
		}
		if err != nil || server.Exists(group) {
			t.Fatal("the group is not gone:", err)
		}
	})
}
