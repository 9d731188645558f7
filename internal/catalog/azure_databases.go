package catalog

import "time"

// This file describes databases and caches.

// A Cosmos DB account has the databases of one API only.
const cosmosCapability = "properties.capabilities.name"

var cosmosWithoutSQL = []Condition{Is("kind", "MongoDB"), Is(cosmosCapability, "EnableCassandra", "EnableGremlin", "EnableTable")}

func cosmosWithout(capability string) []Condition {
	return []Condition{IsNot(cosmosCapability, capability)}
}

// sourceServer is where a flexible server names its primary, or the server that it was restored from.
var (
	sourceServer   = Paths{"properties.sourceServerId", "properties.sourceServerResourceId"}
	atSourceServer = compile(sourceServer)
)

// deleteRunningTasks keeps a delete from cancelling migrations, unless that is approved.
var deleteRunningTasks = append([]Parameter{{Name: "deleteRunningTasks", Value: "false"}}, overriding("deleteRunningTasks", "the migration tasks that are running")...)

func init() {
	register(
		Type{Name: "Microsoft.Cache", References: []Rule{{Ignored, Paths{"properties.linkedServers", "**.linkedDatabases"}}}},
		Type{
			Name:     "Microsoft.Cache/redis",
			Traits:   HoldsData,
			Duration: 4 * time.Minute,
			Steps: []BeforeStep{{
				Name: "end its geo-replication", For: "{id}/linkedServers", When: Is("properties.linkedRedisCacheId"),
				Request: Request{Method: "DELETE", Path: "{id}"}, Approval: NeedsModify, AffectsAt: "properties.linkedRedisCacheId",
			}},
			HostLabels: []string{"redis"},
		},
		Type{Name: "Microsoft.Cache/redis/accessPolicyAssignments", Duration: 90 * time.Second},
		Type{
			Name:          "Microsoft.Cache/redis/linkedServers",
			Traits:        NeedsListing,
			UnsupportedIn: []Condition{Is("properties.sku.name", "Basic", "Standard")},
			Duration:      90 * time.Second,
		},
		Type{Name: "Microsoft.Cache/redisEnterprise", Traits: HoldsData, Duration: 7 * time.Minute},
		Type{Name: "Microsoft.Cache/redisEnterprise/databases", Removal: DeleteFirst},

		Type{Name: "Microsoft.DataMigration/databaseMigrations", Parameters: overriding("force", "its active migration")},
		Type{
			Name:       "Microsoft.DataMigration/services",
			Parameters: deleteRunningTasks,
			References: []Rule{{Owns, Paths{"properties.virtualNicId"}}},
			Duration:   2 * time.Minute,
		},
		Type{Name: "Microsoft.DataMigration/services/projects", Parameters: deleteRunningTasks},
		Type{Name: "Microsoft.DataMigration/services/projects/tasks", Parameters: deleteRunningTasks},
		Type{Name: "Microsoft.DataMigration/services/serviceTasks", Parameters: deleteRunningTasks},

		Type{Name: "Microsoft.DBforMariaDB/servers", Traits: HoldsData},

		// No source says how long its link stays on the subnet, so the time is an estimate.
		Type{
			Name:       "Microsoft.DBforMySQL/flexibleServers",
			Traits:     HoldsData,
			References: []Rule{{Soft, sourceServer}},
			Hooks:      Hooks{Meaning: sourceOfRestoredServer},
			Release:    &Release{After: 30 * time.Minute},
			HostLabels: []string{"mysql"},
		},
		Type{Name: "Microsoft.DBforMySQL/flexibleServers/configurations", Removal: NoDELETE},
		Type{Name: "Microsoft.DBforMySQL/servers", Traits: HoldsData},

		Type{
			Name:          "Microsoft.DBforPostgreSQL/flexibleServers",
			Duration:      time.Minute,
			Traits:        HoldsData,
			EnforcedUsers: []string{"Microsoft.DBforPostgreSQL/flexibleServers"},
			References:    []Rule{{Forward, Paths{"properties.sourceServerResourceId"}}, {Soft, Paths{"migrations/**"}}},
			Hooks:         Hooks{Meaning: sourceOfRestoredServer},
			Users:         []Listing{{Path: "{id}/replicas"}},
			HostLabels:    []string{"postgres"},
		},
		Type{
			Name:   "Microsoft.DBforPostgreSQL/flexibleServers/backups",
			Traits: Undeclared,
		},
		Type{Name: "Microsoft.DBforPostgreSQL/flexibleServers/configurations", Removal: NoDELETE},
		Type{Name: "Microsoft.DBforPostgreSQL/serverGroupsv2", Traits: HoldsData, Duration: 7 * time.Minute},
		Type{Name: "Microsoft.DBforPostgreSQL/servers", Traits: HoldsData},

		Type{Name: "Microsoft.DocumentDB/cassandraClusters", Traits: HoldsData, Duration: 6 * time.Minute},
		Type{Name: "Microsoft.DocumentDB/cassandraClusters/dataCenters", Traits: NeedsListing},
		Type{
			Name:       "Microsoft.DocumentDB/databaseAccounts",
			Traits:     HoldsData,
			Duration:   10 * time.Minute,
			HostLabels: []string{"cassandra", "documents", "gremlin", "mongo"},
			Publishes:  Paths{"properties.readLocations.documentEndpoint", "properties.writeLocations.documentEndpoint"},
			BulkChildren: []string{
				"cassandraKeyspaces/tables", "cassandraKeyspaces/throughputSettings", "gremlinDatabases/graphs",
				"gremlinDatabases/throughputSettings", "mongodbDatabases/collections", "mongodbDatabases/throughputSettings",
				"sqlDatabases/containers", "sqlDatabases/throughputSettings", "tables/throughputSettings",
			},
		},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/cassandraKeyspaces", Traits: Undeclared, UnsupportedIn: cosmosWithout("EnableCassandra")},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/gremlinDatabases", Traits: Undeclared, UnsupportedIn: cosmosWithout("EnableGremlin")},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/mongodbDatabases", Traits: Undeclared, UnsupportedIn: []Condition{IsNot("kind", "MongoDB")}},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/services", Duration: 90 * time.Second},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/sqlDatabases", Traits: Undeclared, UnsupportedIn: cosmosWithoutSQL},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/tables", Traits: Undeclared, UnsupportedIn: cosmosWithout("EnableTable")},
		Type{Name: "Microsoft.DocumentDB/mongoClusters", Traits: HoldsData, Duration: 9 * time.Minute},

		Type{
			Name: "Microsoft.Sql",
			References: []Rule{
				{Ignored, Paths{"failoverGroups/**", "instanceFailoverGroups/**", "managedDatabaseMoveOperationResults/**"}},
				{History, Paths{
					"databases/properties.crossSubscriptionRestorableDroppedDatabaseId", "databases/properties.crossSubscriptionSourceDatabaseId",
					"databases/properties.longTermRetentionBackupResourceId", "databases/properties.recoveryServicesRecoveryPointId",
					"databases/properties.sourceResourceId", "properties.dnsZonePartner", "properties.sourceManagedInstanceId",
				}},
			},
		},
		// The virtual cluster of the last instance holds the subnet for about 90 minutes.
		Type{
			Name:         "Microsoft.Sql/managedInstances",
			Traits:       HoldsData,
			BulkChildren: []string{"databases/schemas"},
			References:   []Rule{{Owns, Paths{"properties.virtualClusterId"}}},
			Duration:     4 * time.Minute,
			Release:      &Release{After: 2 * time.Hour},
			Sources:      []Source{listed("encryptionProtector", keyVaults), listed("keys", keyVaults)},
		},
		Type{Name: "Microsoft.Sql/managedInstances/databases", Traits: HoldsData},
		Type{
			Name:         "Microsoft.Sql/servers",
			HostLabels:   []string{"database"},
			BulkChildren: []string{"databases/schemas"},
			Remains: &Remains{
				When: Is("properties.retentionDays", "1", "2", "3", "4", "5", "6", "7"), // it is off by default
				Days: 7, DaysAt: "properties.retentionDays", UntilAt: "properties.scheduledPurgeTime",
				Read: "{subscription}/providers/Microsoft.Sql/locations/{location}/deletedServers/{name}", OldIDAt: "properties.originalId",
			},
			Sources: []Source{
				listed("auditingSettings", storageAccounts),
				listed("devOpsAuditingSettings", storageAccounts),
				listed("securityAlertPolicies", storageAccounts),
				listed("vulnerabilityAssessments", storageAccounts),
				listed("encryptionProtector", keyVaults),
				listed("keys", keyVaults),
			},
		},
		Type{
			Name:    "Microsoft.Sql/servers/databases",
			Traits:  HoldsData,
			Sources: []Source{listed("auditingSettings", storageAccounts)},
		},
		Type{Name: "Microsoft.Sql/servers/dnsAliases", Duration: 75 * time.Second},
		Type{
			Name:          "Microsoft.Sql/servers/elasticPools",
			Traits:        Guarded,
			Users:         []Listing{{Path: "{id}/databases"}},
			EnforcedUsers: []string{"Microsoft.Sql/servers/databases"},
		},
		Type{Name: "Microsoft.Sql/servers/virtualNetworkRules", Traits: NeedsListing},
		Type{Name: "Microsoft.Sql/virtualClusters", References: []Rule{{Back, Paths{"properties.childResources"}}}},

		Type{Name: "Microsoft.SqlVirtualMachine/sqlVirtualMachines", Duration: 75 * time.Second},
	)
}

// sourceOfRestoredServer lets the source of a server go if the server's role shows that it follows no
// other. A replica needs its primary, and so does a server whose role is not known.
func sourceOfRestoredServer(ref Reference, meaning Meaning) Meaning {
	if atSourceServer.match(ref.Path) && Is("properties.replicationRole", "None", "Primary", "Source").Holds(ref.HolderBody) {
		meaning.Direction = History
	}
	return meaning
}
