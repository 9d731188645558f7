package tfstate_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/disarm/disarm/deleter/tfstate"
)

func ExampleRead() {
	file := strings.NewReader(`{"version": 4, "resources": [
		{"mode": "managed", "type": "azurerm_managed_disk", "name": "logs", "instances": [{"attributes":
			{"id": "/subscriptions/s/resourceGroups/shop/providers/Microsoft.Compute/disks/logs"}}]},
		{"mode": "managed", "type": "azurerm_storage_account_network_rules", "name": "shared", "instances": [{"attributes":
			{"id": "/subscriptions/s/resourceGroups/shared/providers/Microsoft.Storage/storageAccounts/theirs"}}]},
		{"mode": "data", "type": "azurerm_resource_group", "name": "shared", "instances": [{"attributes":
			{"id": "/subscriptions/s/resourceGroups/shared"}}]}
	]}`)

	state, err := tfstate.Read(file)
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range state.Resources {
		fmt.Println("delete", r.ID)
	}
	for _, s := range state.Skipped {
		fmt.Printf("skip %s: %s\n", s.Address, s.Why)
	}
	fmt.Println("only read:", state.DataSources)
	// Output:
	// delete /subscriptions/s/resourceGroups/shop/providers/Microsoft.Compute/disks/logs
	// skip azurerm_storage_account_network_rules.shared: its type is not known to own the id in the state
	// only read: [/subscriptions/s/resourceGroups/shared]
}
