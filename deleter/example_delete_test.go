package deleter_test

import (
	"context"
	"fmt"
	"log"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
)

// ARM refuses the first DELETE, over a NIC that is already gone.
func ExampleClient_Delete_staleRefusal() {
	const id = "/subscriptions/s/resourceGroups/demo/providers/Microsoft.Network/virtualNetworks/hub/subnets/web"
	server, err := armtest.NewServer(&armtest.Options{TimeScale: 1000})
	if err == nil {
		err = server.Load([]byte(`{"id": "` + id + `"}`))
	}
	if err == nil {
		err = server.Inject(armtest.Fault{Method: "DELETE", Code: "InUseSubnetCannotBeDeleted", Count: 1})
	}
	if err != nil {
		log.Fatal(err)
	}
	ctx, cred, options := context.Background(), server.Credential(), server.ClientOptions()

	// cred and options are what your Azure SDK clients take.
	client, err := deleter.NewClient(cred, &deleter.ClientOptions{ClientOptions: *options})
	if err != nil {
		log.Fatal(err)
	}
	err = client.Delete(ctx, id, &deleter.DeleteOptions{APIVersion: "2024-05-01"})

	fmt.Println(err, server.Exists(id))
	// Output: <nil> false
}
