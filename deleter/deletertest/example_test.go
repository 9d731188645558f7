package deletertest_test

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/deleter/deletertest"
)

// An example has no testing.T, so this one is only compiled.
func ExampleCleanup() {
	testAccNetwork := func(t *testing.T) {
		cred, err := azidentity.NewAzureCLICredential(nil)
		if err != nil {
			t.Fatal(err)
		}
		client, err := deleter.NewClient(cred, nil)
		if err != nil {
			t.Fatal(err)
		}

		const group = "/subscriptions/0000/resourceGroups/acctest-network"
		deletertest.Cleanup(t, nil, client, group)
		// Now create the group, and test what you put in it.
	}
	_ = testAccNetwork
}
