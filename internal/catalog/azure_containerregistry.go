package catalog

import "time"

func init() {
	register(
		Type{
			Name:       "Microsoft.ContainerRegistry/registries",
			HostLabels: []string{"azurecr"},
			Publishes:  Paths{"properties.loginServer", "properties.dataEndpointHostNames"},
			Sources:    []Source{listed("credentialSets", keyVaults)},
		},
		Type{Name: "Microsoft.ContainerRegistry/registries/agentPools", Duration: 2 * time.Minute},
		Type{Name: "Microsoft.ContainerRegistry/registries/credentialSets", UnsupportedIn: []Condition{Is("sku.name", "Basic")}},
		Type{Name: "Microsoft.ContainerRegistry/registries/tokens", Users: []Listing{{Path: "{parent}/connectedRegistries"}}},
	)
}
