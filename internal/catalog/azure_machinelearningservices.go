package catalog

func init() {
	specialKinds := []Condition{Is("kind", "FeatureStore", "Hub", "Project")}
	register(
		Type{
			Name:       "Microsoft.MachineLearningServices/registries",
			References: []Rule{{Owns, Paths{"**.systemCreatedAcrAccount", "**.systemCreatedStorageAccount"}}},
		},
		Type{
			Name:       "Microsoft.MachineLearningServices/workspaces",
			Parameters: []Parameter{{Name: "forceToPurge", Value: "true", Occasion: WithPurge}},
			Remains:    &Remains{Days: 14},
			Sources:    []Source{listed("connections"), listed("datastores"), listed("onlineEndpoints", identities)},
		},
		// A compute that was attached, such as a cluster, belongs to someone else. So does one that cannot be read.
		Type{
			Name:   "Microsoft.MachineLearningServices/workspaces/computes",
			Traits: NeedsListing,
			Parameters: []Parameter{
				{Name: "underlyingResourceAction", Value: "Detach"},
				{Name: "underlyingResourceAction", Value: "Delete", When: Is("properties.isAttachedCompute", "false")},
				{Name: "underlyingResourceAction", Value: "Delete", When: Is("properties.computeType", "AmlCompute", "ComputeInstance")},
			},
			UnsupportedIn: specialKinds,
		},
		Type{Name: "Microsoft.MachineLearningServices/workspaces/datastores", UnsupportedIn: specialKinds},
		Type{Name: "Microsoft.MachineLearningServices/workspaces/onlineEndpoints", UnsupportedIn: specialKinds},
	)
}
