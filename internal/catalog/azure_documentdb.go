package catalog

import "time"

func init() {
	// An account has the databases of one API only.
	const capability = "properties.capabilities.name"
	without := func(name string) []Condition { return []Condition{IsNot(capability, name)} }
	notSQL := []Condition{Is("kind", "MongoDB"), Is(capability, "EnableCassandra", "EnableGremlin", "EnableTable")}
	register(
		Type{Name: "Microsoft.DocumentDB/cassandraClusters", Duration: 6 * time.Minute},
		Type{Name: "Microsoft.DocumentDB/cassandraClusters/dataCenters", Traits: NeedsListing},
		Type{
			Name:       "Microsoft.DocumentDB/databaseAccounts",
			Duration:   10 * time.Minute,
			HostLabels: []string{"cassandra", "documents", "gremlin", "mongo"},
			Publishes:  Paths{"properties.readLocations.documentEndpoint", "properties.writeLocations.documentEndpoint"},
		},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/cassandraKeyspaces", Traits: Undeclared, UnsupportedIn: without("EnableCassandra")},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/cassandraKeyspaces/tables/throughputSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/cassandraKeyspaces/throughputSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/gremlinDatabases", Traits: Undeclared, UnsupportedIn: without("EnableGremlin")},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/gremlinDatabases/graphs/throughputSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/gremlinDatabases/throughputSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/mongodbDatabases", Traits: Undeclared, UnsupportedIn: []Condition{IsNot("kind", "MongoDB")}},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/mongodbDatabases/collections/throughputSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/mongodbDatabases/throughputSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/services", Duration: 90 * time.Second},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/sqlDatabases", Traits: Undeclared, UnsupportedIn: notSQL},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/sqlDatabases/containers/throughputSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/sqlDatabases/throughputSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/tables", Traits: Undeclared, UnsupportedIn: without("EnableTable")},
		Type{Name: "Microsoft.DocumentDB/databaseAccounts/tables/throughputSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.DocumentDB/mongoClusters", Duration: 9 * time.Minute},
	)
}
