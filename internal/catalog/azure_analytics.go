package catalog

import "time"

// This file describes the services for analytics, search and AI.

const deletedAccount = "{subscription}/providers/Microsoft.CognitiveServices/locations/{location}/resourceGroups/{groupName}/deletedAccounts/{name}"

// stopRuntime stops an integration runtime, which cannot be deleted while it runs. collection is as [BeforeStep.For].
func stopRuntime(collection string) []BeforeStep {
	return []BeforeStep{{
		Name: "stop the integration runtime", For: collection, When: Is("properties.state", "Started", "Starting"),
		Request: Request{Method: "POST", Path: "{id}/stop"},
	}}
}

// kustoCanName are the services that a database, or one of its data connections, refers to.
var kustoCanName = []string{
	"Microsoft.Devices", "Microsoft.DocumentDB", "Microsoft.EventGrid", "Microsoft.Kusto", eventHubs, identities, keyVaults, storageAccounts,
}

// specialWorkspaces are the kinds of Machine Learning workspace that lack some of the usual children.
var specialWorkspaces = []Condition{Is("kind", "FeatureStore", "Hub", "Project")}

// The computes whose delete removes the resource behind them. One that was attached, such as a cluster, belongs to
// someone else. So does one that cannot be read.
var (
	notAttached = Is("properties.isAttachedCompute", "false")
	builtIn     = Is("properties.computeType", "AmlCompute", "ComputeInstance")
)

// ownsUnlessAttached makes a compute the owner of the resource behind it, exactly if its delete asks for that to go.
func ownsUnlessAttached(ref Reference, meaning Meaning) Meaning {
	if resourceOfCompute.match(ref.Path) && (notAttached.Holds(ref.HolderBody) || builtIn.Holds(ref.HolderBody)) {
		return Meaning{Direction: Owns}
	}
	return meaning
}

var resourceOfCompute = compile(Paths{"computes/properties.resourceId$"})

func init() {
	register(
		// An account with agents keeps its link on their subnet after its purge. Reports give from 15 minutes to
		// more than an hour.
		Type{
			Name: "Microsoft.CognitiveServices/accounts",
			Remains: &Remains{
				Days: 2, UntilAt: "properties.scheduledPurgeDate",
				List:  "{subscription}/providers/Microsoft.CognitiveServices/deletedAccounts",
				Read:  deletedAccount,
				Purge: Request{Method: "DELETE", Path: deletedAccount},
			},
			Release:   &Release{After: 90 * time.Minute, NeedsPurge: true},
			Publishes: Paths{"properties.endpoint$", "properties.endpoints"},
			Sources:   []Source{listed("connections")},
			Names:     []NameRule{{Paths{"deployments/properties.raiPolicyName"}, "Microsoft.CognitiveServices/accounts/raiPolicies"}},
		},
		Type{Name: "Microsoft.CognitiveServices/accounts/connections", UnsupportedIn: []Condition{IsNot("kind", "AIServices")}},
		Type{
			Name:          "Microsoft.CognitiveServices/accounts/projects",
			Removal:       DeleteFirst,
			UnsupportedIn: []Condition{IsNot("properties.allowProjectManagement", "true")},
			Sources:       []Source{listed("connections")},
		},

		Type{
			Name:       "Microsoft.Databricks/workspaces",
			Traits:     HoldsData,
			References: []Rule{{Owns, Paths{"properties.diskEncryptionSetId"}}},
			Duration:   2 * time.Minute,
			Publishes:  Paths{"properties.workspaceUrl"},
		},

		Type{
			Name:    "Microsoft.DataFactory/factories",
			Steps:   stopRuntime("{id}/integrationRuntimes"),
			Sources: []Source{listed("credentials"), listed("integrationRuntimes"), listed("linkedservices"), listed("managedVirtualNetworks")},
			Names: []NameRule{
				{Paths{
					"**.linkedServiceName.referenceName", "**.store.referenceName",
				}, "Microsoft.DataFactory/factories/linkedservices"},
				{Paths{
					"**.dataset.referenceName", "**.inputs.referenceName", "**.outputs.referenceName",
				}, "Microsoft.DataFactory/factories/datasets"},
				{Paths{
					"**.pipeline.referenceName", "**.pipelineReference.referenceName",
				}, "Microsoft.DataFactory/factories/pipelines"},
				{Paths{"**.connectVia.referenceName"}, "Microsoft.DataFactory/factories/integrationRuntimes"},
				{Paths{"**.mlWorkspaceName"}, "Microsoft.MachineLearningServices/workspaces"},
			},
		},
		Type{Name: "Microsoft.DataFactory/factories/integrationRuntimes", Steps: stopRuntime("")},
		Type{Name: "Microsoft.DataFactory/factories/managedVirtualNetworks", Sources: []Source{listed("managedPrivateEndpoints")}},
		Type{Name: "Microsoft.DataFactory/factories/pipelines", Traits: Undeclared},
		Type{
			Name:   "Microsoft.DataFactory/factories/triggers",
			Traits: Undeclared,
			Steps: []BeforeStep{
				{Name: "stop it", When: Is("properties.runtimeState", "Started"), Request: Request{Method: "POST", Path: "{id}/stop"}},
			},
		},

		Type{Name: "Microsoft.DataShare/accounts/shares/synchronizationSettings", Removal: DeleteFirst},

		Type{
			Name:       "Microsoft.HDInsight/clusterpools",
			References: []Rule{{Owns, Paths{"properties.aksClusterProfile"}}},
			Duration:   8 * time.Minute,
		},

		Type{Name: "Microsoft.HealthcareApis/services", Duration: 9 * time.Minute},
		Type{Name: "Microsoft.HealthcareApis/workspaces/dicomServices", Duration: 2 * time.Minute},
		Type{Name: "Microsoft.HealthcareApis/workspaces/fhirServices", Duration: 2 * time.Minute},
		Type{Name: "Microsoft.HealthcareApis/workspaces/iotConnectors", Duration: 3 * time.Minute},

		Type{
			Name:      "Microsoft.Kusto/clusters",
			Traits:    HoldsData,
			Duration:  8 * time.Minute,
			Publishes: Paths{"properties.dataIngestionUri", "properties.uri$"},
			Sources:   []Source{listed("databases", kustoCanName...)},
		},
		// A stopped cluster answers this listing with BadRequest, although it has databases.
		Type{Name: "Microsoft.Kusto/clusters/databases", Sources: []Source{listed("dataConnections")}},
		Type{Name: "Microsoft.Kusto/clusters/databases/dataConnections", UnsupportedIn: []Condition{Is("kind", "ReadOnlyFollowing")}},
		Type{Name: "Microsoft.Kusto/clusters/managedPrivateEndpoints", Duration: 90 * time.Second},

		Type{
			Name:       "Microsoft.MachineLearningServices/registries",
			References: []Rule{{Owns, Paths{"**.systemCreatedAcrAccount", "**.systemCreatedStorageAccount"}}},
		},
		Type{
			Name:         "Microsoft.MachineLearningServices/workspaces",
			Traits:       HoldsData,
			Parameters:   []Parameter{{Name: "forceToPurge", Value: "true", Occasion: WithPurge}},
			Remains:      &Remains{Days: 14, LostExtensions: []string{"Microsoft.Authorization/roleAssignments"}},
			Hooks:        Hooks{Meaning: ownsUnlessAttached, OwningChildren: []string{"computes"}},
			Sources:      []Source{listed("connections"), listed("datastores"), listed("onlineEndpoints", identities)},
			BulkChildren: []string{"codes", "jobs"},
		},
		Type{
			Name:   "Microsoft.MachineLearningServices/workspaces/computes",
			Traits: NeedsListing,
			Parameters: []Parameter{
				{Name: "underlyingResourceAction", Value: "Detach"},
				{Name: "underlyingResourceAction", Value: "Delete", When: notAttached},
				{Name: "underlyingResourceAction", Value: "Delete", When: builtIn},
			},
			UnsupportedIn: specialWorkspaces,
		},
		Type{Name: "Microsoft.MachineLearningServices/workspaces/datastores", UnsupportedIn: specialWorkspaces},
		Type{Name: "Microsoft.MachineLearningServices/workspaces/onlineEndpoints", UnsupportedIn: specialWorkspaces},

		Type{
			Name:       "Microsoft.Purview/accounts",
			References: []Rule{{Owns, Paths{"properties.managedResources"}}},
			Duration:   3 * time.Minute,
		},

		Type{Name: "Microsoft.Search/searchServices", Traits: HoldsData, HostLabels: []string{"search"}},
		Type{Name: "Microsoft.Search/searchServices/sharedPrivateLinkResources", Traits: NeedsListing, Removal: DeleteFirst},

		Type{
			Name:    "Microsoft.StreamAnalytics/streamingJobs",
			Sources: []Source{listed("inputs"), listed("outputs")},
			Names: []NameRule{
				{Paths{"**.datasource.properties.server"}, "Microsoft.Sql/servers"},
				{Paths{"**.datasource.properties.accountId"}, "Microsoft.DocumentDB/databaseAccounts"},
				{Paths{"**.datasource.properties.iotHubNamespace"}, "Microsoft.Devices/IotHubs"},
			},
		},

		Type{
			Name:         "Microsoft.Synapse/workspaces",
			Traits:       HoldsData,
			Publishes:    Paths{"properties.connectivityEndpoints"},
			BulkChildren: []string{"sqlPools/schemas"},
			Sources:      []Source{listed("auditingSettings", storageAccounts), listed("vulnerabilityAssessments", storageAccounts)},
		},
		Type{Name: "Microsoft.Synapse/workspaces/sqlPools", Traits: HoldsData},
	)
}
