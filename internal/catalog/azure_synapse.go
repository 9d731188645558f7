package catalog

func init() {
	register(
		Type{
			Name:      "Microsoft.Synapse/workspaces",
			Publishes: Paths{"properties.connectivityEndpoints"},
			Sources:   []Source{listed("auditingSettings", storageAccounts), listed("vulnerabilityAssessments", storageAccounts)},
		},
		Type{Name: "Microsoft.Synapse/workspaces/auditingSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.Synapse/workspaces/extendedAuditingSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.Synapse/workspaces/securityAlertPolicies", Removal: NoDELETE},
	)
}
