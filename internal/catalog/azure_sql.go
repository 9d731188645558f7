package catalog

import "time"

func init() {
	register(
		Type{
			Name: "Microsoft.Sql",
			References: []Rule{{Ignored, Paths{
				"failoverGroups/**", "instanceFailoverGroups/**", "managedDatabaseMoveOperationResults/**",
			}}},
		},
		// The virtual cluster of the last instance holds the subnet for about 90 minutes.
		Type{
			Name:       "Microsoft.Sql/managedInstances",
			References: []Rule{{Owns, Paths{"properties.virtualClusterId"}}},
			Duration:   4 * time.Minute,
			Release:    &Release{After: 2 * time.Hour},
			Sources:    []Source{listed("encryptionProtector", keyVaults), listed("keys", keyVaults)},
		},
		Type{Name: "Microsoft.Sql/managedInstances/encryptionProtector", Removal: NoDELETE},
		Type{Name: "Microsoft.Sql/managedInstances/securityAlertPolicies", Removal: NoDELETE},
		Type{
			Name:       "Microsoft.Sql/servers",
			HostLabels: []string{"database"},
			Sources: []Source{
				listed("auditingSettings", storageAccounts),
				listed("devOpsAuditingSettings", storageAccounts),
				listed("securityAlertPolicies", storageAccounts),
				listed("vulnerabilityAssessments", storageAccounts),
				listed("encryptionProtector", keyVaults),
				listed("keys", keyVaults),
			},
		},
		Type{Name: "Microsoft.Sql/servers/auditingSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.Sql/servers/connectionPolicies", Removal: NoDELETE},
		Type{
			Name:    "Microsoft.Sql/servers/databases",
			Sources: []Source{listed("auditingSettings", storageAccounts)},
		},
		Type{Name: "Microsoft.Sql/servers/databases/auditingSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.Sql/servers/databases/backupLongTermRetentionPolicies", Removal: NoDELETE},
		Type{Name: "Microsoft.Sql/servers/databases/backupShortTermRetentionPolicies", Removal: NoDELETE},
		Type{Name: "Microsoft.Sql/servers/databases/dataMaskingPolicies", Removal: NoDELETE},
		Type{Name: "Microsoft.Sql/servers/databases/extendedAuditingSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.Sql/servers/databases/geoBackupPolicies", Removal: NoDELETE},
		Type{Name: "Microsoft.Sql/servers/databases/securityAlertPolicies", Removal: NoDELETE},
		Type{Name: "Microsoft.Sql/servers/databases/transparentDataEncryption", Removal: NoDELETE},
		Type{Name: "Microsoft.Sql/servers/devOpsAuditingSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.Sql/servers/dnsAliases", Duration: 75 * time.Second},
		Type{
			Name:          "Microsoft.Sql/servers/elasticPools",
			Users:         []Listing{{Path: "{id}/databases"}},
			EnforcedUsers: []string{"Microsoft.Sql/servers/databases"},
		},
		Type{Name: "Microsoft.Sql/servers/encryptionProtector", Removal: NoDELETE},
		Type{Name: "Microsoft.Sql/servers/extendedAuditingSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.Sql/servers/securityAlertPolicies", Removal: NoDELETE},
		Type{Name: "Microsoft.Sql/servers/virtualNetworkRules", Traits: NeedsListing},
		Type{Name: "Microsoft.Sql/virtualClusters", References: []Rule{{Back, Paths{"properties.childResources"}}}},
	)
}
