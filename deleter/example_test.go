package deleter_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"path"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/errclass"
)

// simulate returns a fake ARM that holds a network with an NSG on its subnet, and a tagged disk.
func simulate() (azcore.TokenCredential, *deleter.ClientOptions) {
	server, err := armtest.NewServer(&armtest.Options{TimeScale: 1000})
	if err != nil {
		log.Fatal(err)
	}
	const group = "/subscriptions/s/resourceGroups/demo/providers"
	err = server.Load(json.RawMessage(`[
		{"id": "` + group + `/Microsoft.Compute/disks/data", "location": "westeurope", "tags": {"keep": "yes"}},
		{"id": "` + group + `/Microsoft.Network/networkSecurityGroups/nsg"},
		{"id": "` + group + `/Microsoft.Network/virtualNetworks/vnet/subnets/apps",
		 "properties": {"networkSecurityGroup": {"id": "` + group + `/Microsoft.Network/networkSecurityGroups/nsg"}}}
	]`))
	if err != nil {
		log.Fatal(err)
	}
	return server.Credential(), &deleter.ClientOptions{ClientOptions: *server.ClientOptions()}
}

func tearDown(ctx context.Context, cred azcore.TokenCredential, opts *deleter.ClientOptions, groupID string) error {
	client, err := deleter.NewClient(cred, opts) // opts may be nil
	if err != nil {
		return err
	}
	graph := deleter.NewGraph(client)
	if err := graph.Discover(ctx, groupID); err != nil {
		return err
	}
	report, err := deleter.DeleteInOrder(ctx, graph)
	for _, result := range report.Results {
		fmt.Println(result.Outcome, path.Base(result.ID))
	}
	return err
}

func ExampleDeleteInOrder() {
	cred, opts := simulate()
	if err := tearDown(context.Background(), cred, opts, "/subscriptions/s/resourceGroups/demo"); err != nil {
		log.Fatal(err)
	}
	// Unordered output:
	// deleted demo
	// deleted data
	// deleted nsg
	// deleted vnet
	// deleted apps
}

func ExampleGraph_Add() {
	remove := func(what string) func(context.Context) error {
		return func(context.Context) error { fmt.Println("deleting", what); return nil }
	}
	graph := deleter.NewGraph(nil)
	err := graph.Add(
		deleter.Resource{ID: "os.vhd", Delete: remove("the blob")},
		deleter.Resource{ID: "vm", Uses: []string{"os.vhd"}, Delete: remove("the machine")},
	)
	if err != nil {
		log.Fatal(err)
	}
	_, err = deleter.DeleteInOrder(context.Background(), graph)
	fmt.Println(err)
	// Output:
	// deleting the machine
	// deleting the blob
	// <nil>
}

func discover(ids ...string) *deleter.Graph {
	client, err := deleter.NewClient(simulate())
	if err != nil {
		log.Fatal(err)
	}
	graph := deleter.NewGraph(client)
	if err := graph.Discover(context.Background(), ids...); err != nil {
		log.Fatal(err)
	}
	return graph
}

func ExampleDeleter_DeleteInOrder() {
	ctx, graph := context.Background(), discover("/subscriptions/s/resourceGroups/demo/providers/Microsoft.Network/networkSecurityGroups/nsg")

	d := deleter.Deleter{
		Keep: func(r deleter.Resource) bool { return r.Tags["keep"] == "yes" },
		Allow: func(_ context.Context, a deleter.Action) bool {
			return a.Kind == deleter.ActionDetach || a.Kind == deleter.ActionRepair
		},
	}
	report, err := d.DeleteInOrder(ctx, graph)

	for _, action := range report.Results[0].Actions {
		fmt.Println(action.Kind, path.Base(action.ID))
	}
	fmt.Println(report.Results[0].Outcome, err)
	// Output:
	// detach apps
	// deleted <nil>
}

func ExampleDeleter_Plan() {
	const providers = "/subscriptions/s/resourceGroups/demo/providers"
	graph := discover(providers+"/Microsoft.Compute/disks/data", providers+"/Microsoft.Network/networkSecurityGroups/nsg")

	d := deleter.Deleter{Keep: func(r deleter.Resource) bool { return r.Tags["keep"] == "yes" }}
	plan, err := d.Plan(context.Background(), graph)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(plan)
	// Output:
	// Plan: 0 to delete, 1 blocked, 1 kept.
	//
	// Blocked:
	//   networkSecurityGroups/nsg
	//     by /subscriptions/s/resourceGroups/demo/providers/Microsoft.Network/virtualNetworks/vnet/subnets/apps, which uses it, at subnets.networkSecurityGroup
	//     needs: detach virtualNetworks/vnet/subnets/apps
	//
	// Kept:
	//   /subscriptions/s/resourceGroups/demo
	//       1 Microsoft.Compute/disks: data
}

func ExampleDeleter_Apply() {
	ctx := context.Background()
	client, err := deleter.NewClient(simulate())
	if err != nil {
		log.Fatal(err)
	}
	graph := deleter.NewGraph(client)
	if err := graph.Discover(ctx, "/subscriptions/s/resourceGroups/demo"); err != nil {
		log.Fatal(err)
	}
	planner := deleter.Deleter{Keep: func(r deleter.Resource) bool { return r.Tags["keep"] == "yes" }}
	plan, err := planner.Plan(ctx, graph)
	if err != nil {
		log.Fatal(err)
	}
	stored, err := json.Marshal(plan)
	if err != nil {
		log.Fatal(err)
	}

	// Later, once a person has approved it:
	var approved deleter.Plan
	if err := json.Unmarshal(stored, &approved); err != nil {
		log.Fatal(err)
	}
	report, err := new(deleter.Deleter).Apply(ctx, client, &approved)
	if errors.Is(err, deleter.ErrStalePlan) {
		log.Fatal("the estate has changed, so make a new plan: ", err)
	}

	for _, result := range report.Results {
		fmt.Println(result.Outcome, path.Base(result.ID))
	}
	// Unordered output:
	// kept demo
	// kept data
	// deleted nsg
	// deleted vnet
	// deleted apps
}

func ExampleClient_Delete() {
	ctx := context.Background()
	client, err := deleter.NewClient(simulate())
	if err != nil {
		log.Fatal(err)
	}
	const subnetID = "/subscriptions/s/resourceGroups/demo/providers/Microsoft.Network/virtualNetworks/vnet/subnets/apps"

	err = client.Delete(ctx, subnetID, &deleter.DeleteOptions{APIVersion: "2024-05-01"})

	fmt.Println(err)
	// Output: <nil>
}

func ExampleClient_Get() {
	client, err := deleter.NewClient(simulate())
	if err != nil {
		log.Fatal(err)
	}

	_, err = client.Get(context.Background(), "/subscriptions/s/resourceGroups/gone")

	fmt.Println(errclass.Is(err, errclass.NotFound))
	// Output: true
}
