package catalog

import "github.com/disarm/disarm/internal/jsonpath"

func init() {
	register(
		Type{Name: "Microsoft.ManagedIdentity", Traits: HoldsKeys},
		Type{
			Name:      "Microsoft.ManagedIdentity/userAssignedIdentities",
			Traits:    NeverInUse,
			Publishes: Paths{"properties.clientId"},
			Hooks:     Hooks{Principal: principalOfIdentity},
		},
	)
}

func principalOfIdentity(body map[string]any) string {
	return jsonpath.Text(body, "properties.principalId")
}
