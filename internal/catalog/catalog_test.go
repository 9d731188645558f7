package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
)

// id returns the id of a resource, given from its provider on.
func id(t *testing.T, rest string) armid.ID {
	t.Helper()
	parsed, err := armid.Parse("/subscriptions/s/resourceGroups/g/providers/Microsoft." + rest)
	require.NoError(t, err)
	return parsed
}

func TestActionable(t *testing.T) {
	for part, want := range map[string]string{
		"Network/networkInterfaces/n/ipConfigurations/c":                                             "n",
		"Network/azureFirewalls/f/azureFirewallIpConfigurations/c":                                   "f",
		"Network/applicationGateways/g/privateLinkConfigurations/p/ipConfigurations/c":               "g",
		"Compute/virtualMachineScaleSets/s/virtualMachines/0/networkInterfaces/n/ipConfigurations/c": "s",
		"Network/virtualNetworks/v/subnets/a":                                                        "a",
		"Network/virtualHubs/h/ipConfigurations/own":                                                 "own",
	} {
		assert.Equal(t, want, catalog.Actionable(id(t, part)).Name(), part)
	}
}
