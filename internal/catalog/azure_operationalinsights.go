package catalog

func init() {
	register(
		Type{Name: "Microsoft.OperationalInsights/clusters", Remains: &Remains{Days: 14}},
		Type{
			Name:          "Microsoft.OperationalInsights/workspaces",
			Publishes:     Paths{"properties.customerId"},
			EnforcedUsers: []string{"Microsoft.Insights/privateLinkScopes"},
			Parameters:    []Parameter{{Name: "force", Value: "true", Occasion: WithPurge}},
			Remains:       &Remains{Days: 14, List: "{subscription}/providers/Microsoft.OperationalInsights/deletedWorkspaces", OldIDAt: "id"},
			Dangling:      []Listing{{Path: "{group}/providers/Microsoft.OperationsManagement/solutions"}},
			Sources: []Source{
				listed("dataExports", storageAccounts, eventHubs),
				listed("linkedStorageAccounts", storageAccounts),
				listed("storageInsightConfigs", storageAccounts),
				listed("linkedServices", "Microsoft.Automation", "Microsoft.OperationalInsights/clusters"),
			},
		},
	)
}
