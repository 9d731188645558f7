package catalog

import "time"

// kustoCanName are the services that a database, or one of its data connections, refers to.
var kustoCanName = []string{
	"Microsoft.Devices", "Microsoft.DocumentDB", "Microsoft.EventGrid", "Microsoft.Kusto", eventHubs, identities, keyVaults, storageAccounts,
}

func init() {
	register(
		Type{
			Name:      "Microsoft.Kusto/clusters",
			Duration:  8 * time.Minute,
			Publishes: Paths{"properties.dataIngestionUri", "properties.uri$"},
			Sources:   []Source{listed("databases", kustoCanName...)},
		},
		// A stopped cluster answers this listing with BadRequest, although it has databases.
		Type{Name: "Microsoft.Kusto/clusters/databases", Sources: []Source{listed("dataConnections")}},
		Type{Name: "Microsoft.Kusto/clusters/databases/dataConnections", UnsupportedIn: []Condition{Is("kind", "ReadOnlyFollowing")}},
		Type{Name: "Microsoft.Kusto/clusters/managedPrivateEndpoints", Duration: 90 * time.Second},
	)
}
