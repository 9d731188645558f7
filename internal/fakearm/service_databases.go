package fakearm

import (
	"net/http"
	"time"
)

const (
	cosmosType = "microsoft.documentdb/databaseaccounts"
	redisType  = "microsoft.cache/redis"
)

// setting describes a child that can always be read, and has no DELETE.
func setting(name string) behavior { return behavior{alwaysExists: name, noDelete: true} }

var (
	cosmosRole = behavior{oneAtATime: &errorTemplate{http.StatusPreconditionFailed, "PreconditionFailed",
		"There is already an operation in progress which requires exlusive lock on this service {topName}."}}
	postgresChild = behavior{oneAtATime: new(conflict("ServerIsBusy", "Server {topName} is busy with another operation. Please try again later."))}
	redisPolicy   = behavior{oneAtATime: new(conflict("Conflict", "The resource {topName} is busy processing a previous update request."))}

	hasLinkedServers = badRequest("BadRequest",
		"Cannot delete '{name}' since it has linked servers associated with it. Please remove the linked server(s) and then try deleting the cache.")
)

var databaseServices = behaviors{
	sqlDatabaseType: {
		refuseDelete: []rule{{when: isNamed("master"), answer: badRequest("40636", "Cannot use reserved database name 'master' in this operation.")}},
		afterDelete:  keepHolding(10 * time.Second), // its elastic pool
		softDelete:   &softDelete{days: 7, listings: []string{"{parent}/restorableDroppedDatabases"}},
	},
	sqlServerType + "/auditingsettings":                   setting("default"),
	sqlServerType + "/securityalertpolicies":              setting("default"),
	sqlServerType + "/encryptionprotector":                setting("current"),
	sqlDatabaseType + "/auditingsettings":                 setting("default"),
	sqlDatabaseType + "/securityalertpolicies":            setting("default"),
	sqlDatabaseType + "/backupshorttermretentionpolicies": setting("default"),
	sqlDatabaseType + "/transparentdataencryption":        setting("current"),
	// The virtual cluster outlasts its last instance.
	"microsoft.sql/managedinstances": {afterDelete: when(has("virtualClusterId"), keepHolding(90*time.Minute))},
	"microsoft.sql/managedinstances/azureadonlyauthentications": {
		alwaysExists: "default", staysWhen: always, insteadOfDelete: setField("azureADOnlyAuthentication", false),
	},

	// The codes and wordings of PostgreSQL's refusals are inferred.
	postgresType: {refuseDelete: []rule{{
		blockers: where(referrers(postgresType, "sourceServerResourceId"), is("replicationRole", "AsyncReplica", "GeoAsyncReplica")),
		answer:   badRequest("ServerHasReplicas", "Server {name} cannot be deleted while it has read replicas."),
	}}},
	postgresType + "/databases":      postgresChild,
	postgresType + "/firewallrules":  postgresChild,
	postgresType + "/administrators": postgresChild,
	postgresType + "/configurations": setting(anyName),
	postgresType + "/virtualendpoints": {whenAbsent: map[string][]rule{http.MethodGet: {{
		when:   exists(parent, has("sourceServerResourceId")),
		answer: badRequest("BadRequest", "The virtual endpoint {name} cannot be read on a replica."),
	}}}},
	mysqlType: {afterDelete: each(referrers(mysqlType, "sourceServerResourceId"),
		setField("replicationRole", "None"), setField("sourceServerResourceId", nil))},
	mysqlType + "/configurations": setting(anyName),

	cosmosType:                                      {endsEarly: 30 * time.Second},
	cosmosType + "/sqlroleassignments":              cosmosRole,
	cosmosType + "/sqlroledefinitions":              cosmosRole,
	cosmosType + "/mongodbuserdefinitions":          cosmosRole,
	cosmosType + "/sqldatabases/throughputsettings": {noDelete: true},

	redisType: {refuseDelete: []rule{
		{blockers: below(redisType + "/linkedservers"), answer: hasLinkedServers},
		{blockers: referrers(redisType+"/linkedservers", "linkedRedisCacheId"), answer: hasLinkedServers},
	}},
	// Deleting the link on either cache ends it on both.
	redisType + "/linkedservers":           {afterDelete: each(farHalves("linkedRedisCacheId"), remove)},
	redisType + "/accesspolicies":          redisPolicy,
	redisType + "/accesspolicyassignments": redisPolicy,
}
