package catalog

import (
	"time"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errcode"
)

// This file describes App Service, API Management and the other services for web applications.

const deletedService = "{subscription}/providers/Microsoft.ApiManagement/locations/{location}/deletedServices/{name}"

const deletedStore = "{subscription}/providers/Microsoft.AppConfiguration/locations/{location}/deletedConfigurationStores/{name}"

const deletedAPICenter = "{group}/providers/Microsoft.ApiCenter/deletedServices/{name}"

// deleteToo returns the parameter without which API Management refuses to delete a child that others belong to.
func deleteToo(name, destroys string) []Parameter {
	return []Parameter{{Name: name, Value: "true", Occasion: WithDiscard, Codes: errcode.APIManagementInUse, Destroys: destroys}}
}

// keepPlan prevents a cascade. Without it, deleting an app deletes its metrics, and also its plan if the
// plan has no other app.
var keepPlan = []Parameter{{Name: "deleteEmptyServerFarm", Value: "false"}, {Name: "deleteMetrics", Value: "false"}}

// leaveNetwork comes first, because an app that is deleted while it is joined to a network can leave
// its link on the subnet for good.
var leaveNetwork = BeforeStep{
	Name: "disconnect it from its network", PreventsDamage: true, When: Is("properties.virtualNetworkSubnetId"),
	Request: Request{Method: "DELETE", Path: "{id}/networkConfig/virtualNetwork"},
	Undo: &Request{
		Method: "PUT", Path: "{id}/networkConfig/virtualNetwork",
		Body: `{"properties": {"subnetResourceId": "{properties.virtualNetworkSubnetId}"}}`,
	},
}

var slotsLeaveNetwork = BeforeStep{
	Name: "disconnect its slot from its network", For: "{id}/slots", PreventsDamage: true,
	When: leaveNetwork.When, Request: leaveNetwork.Request, Undo: leaveNetwork.Undo,
}

// settingsCanName are the services that app settings usually refer to.
var settingsCanName = append([]string{"Microsoft.Web/sites"}, backingServices...)

// backingServices are the services that apps use, other than web apps.
var backingServices = []string{
	"Microsoft.ApiManagement", "Microsoft.App", "Microsoft.AppConfiguration", "Microsoft.Batch", "Microsoft.Cache",
	"Microsoft.CognitiveServices", "Microsoft.Communication", "Microsoft.ContainerRegistry", "Microsoft.DBforMySQL", "Microsoft.DBforPostgreSQL",
	"Microsoft.Databricks", "Microsoft.Devices", "Microsoft.DocumentDB", "Microsoft.EventGrid", "Microsoft.EventHub",
	"Microsoft.Insights/components", "Microsoft.KeyVault", "Microsoft.Kusto", "Microsoft.Logic", "Microsoft.Maps",
	"Microsoft.OperationalInsights", "Microsoft.Relay", "Microsoft.Search", "Microsoft.ServiceBus", "Microsoft.SignalRService",
	"Microsoft.Sql", "Microsoft.Storage", "Microsoft.Synapse",
}

// siteSources returns the places where an app or a slot keeps its settings. typ is the name of its type.
func siteSources(typ string) []Source {
	sources := []Source{{Request: Request{Path: "{id}/config/web"}, Single: true, CanName: settingsCanName}}
	sources = append(sources, listed("hybridConnectionRelays", "Microsoft.Relay"))
	for _, settings := range []string{"appsettings", "connectionstrings", "azurestorageaccounts"} {
		sources = append(sources, Source{
			Request: Request{Method: "POST", Path: "{id}/config/" + settings + "/list"},
			Single:  true, CanName: settingsCanName, Permission: typ + "/config/list/action",
		})
	}
	return append(sources, Source{
		Request: Request{Method: "POST", Path: "{id}/config/backup/list"},
		Single:  true, CanName: []string{storageAccounts}, Permission: typ + "/config/list/action",
	})
}

func init() {
	register(
		// No source says how long its remains stay.
		Type{
			Name:    "Microsoft.ApiCenter/services",
			Remains: &Remains{UntilAt: "properties.scheduledPurgeDate", Read: deletedAPICenter, Purge: Request{Method: "DELETE", Path: deletedAPICenter}},
		},

		Type{
			Name: "Microsoft.ApiManagement/service",
			Remains: &Remains{
				Days: 2, UntilAt: "properties.scheduledPurgeDate",
				List:    "{subscription}/providers/Microsoft.ApiManagement/deletedServices",
				Read:    deletedService,
				OldIDAt: "properties.serviceId",
				Purge:   Request{Method: "DELETE", Path: deletedService},
			},
			Release:    &Release{After: 3 * time.Hour},
			Duration:   2 * time.Minute,
			HostLabels: []string{"azure-api"},
			Publishes:  Paths{"properties.gatewayRegionalUrl", "properties.hostnameConfigurations.hostName"},
			BulkChildren: []string{
				"apis/issues", "apis/operations", "apis/releases", "apis/tagDescriptions", "apis/wikis", "products/wikis", "tags", "users",
				"workspaces/apis/operations", "workspaces/apis/releases", "workspaces/tags",
			},
			Sources: []Source{
				listed("apis"),
				listed("backends"),
				listed("loggers"),
				listed("caches", "Microsoft.Cache"),
				listed("policies", settingsCanName...),
				listed("certificates", keyVaults, identities),
				listed("namedValues", keyVaults, identities),
			},
		},
		Type{
			Name:       "Microsoft.ApiManagement/service/apis",
			Sources:    []Source{listed("policies", settingsCanName...)},
			Parameters: deleteToo("deleteRevisions", "its other revisions"),
		},
		Type{Name: "Microsoft.ApiManagement/service/policies", Removal: NoDELETE},
		Type{Name: "Microsoft.ApiManagement/service/products", Parameters: deleteToo("deleteSubscriptions", "its subscriptions")},
		Type{Name: "Microsoft.ApiManagement/service/templates", Removal: NoDELETE},
		Type{Name: "Microsoft.ApiManagement/service/users", Parameters: deleteToo("deleteSubscriptions", "its subscriptions")},
		Type{Name: "Microsoft.ApiManagement/service/workspaces/apis", Parameters: deleteToo("deleteRevisions", "its other revisions")},
		Type{Name: "Microsoft.ApiManagement/service/workspaces/products", Parameters: deleteToo("deleteSubscriptions", "its subscriptions")},

		Type{
			Name:   "Microsoft.AppConfiguration/configurationStores",
			Traits: HoldsData,
			Remains: &Remains{
				When:      IsNot("sku.name", "free", "developer"),
				Protected: purgeProtection,
				Days:      7, DaysAt: "properties.softDeleteRetentionInDays", UntilAt: "properties.scheduledPurgeDate",
				List:    "{subscription}/providers/Microsoft.AppConfiguration/deletedConfigurationStores",
				Read:    deletedStore,
				OldIDAt: "properties.configurationStoreId", LocationAt: "properties.location",
				Purge: Request{Method: "POST", Path: deletedStore + "/purge"},
			},
			HostLabels: []string{"azconfig"},
		},

		Type{Name: "Microsoft.Logic/workflows", Publishes: Paths{"properties.accessEndpoint"}},

		Type{Name: "Microsoft.Maps/accounts", Publishes: Paths{"properties.uniqueId"}},

		Type{Name: "Microsoft.ServiceLinker", References: []Rule{{Soft, Paths{"**"}}}},
		Type{
			Name: "Microsoft.ServiceLinker/linkers",
			Extension: &Extension{
				On: []string{
					"Microsoft.App/containerApps", "Microsoft.AppPlatform/spring/apps/deployments", "Microsoft.ContainerService/managedClusters",
					"Microsoft.Web/sites", "Microsoft.Web/sites/slots",
				},
				Source: &Source{
					Request: Request{Path: "{id}/providers/Microsoft.ServiceLinker/linkers"},
					CanName: append([]string{identities, "Microsoft.Confluent", "Microsoft.DBforMariaDB"}, backingServices...),
				},
			},
		},

		Type{Name: "Microsoft.SignalRService/webPubSub", Sources: []Source{listed("hubs", settingsCanName...)}},

		Type{
			Name:          "Microsoft.Web/certificates",
			Publishes:     Paths{"properties.thumbprint"},
			References:    []Rule{{History, Paths{"properties.serverFarmId"}}}, // the plan only decided where it is stored
			EnforcedUsers: []string{"Microsoft.Web/sites"},
		},
		Type{
			Name:          "Microsoft.Web/serverFarms",
			Traits:        Guarded,
			Users:         []Listing{{Path: "{id}/sites"}, {Path: "{group}/providers/Microsoft.Web/sites"}},
			EnforcedUsers: []string{"Microsoft.Web/sites"},
		},
		Type{
			Name: "Microsoft.Web/sites",
			Publishes: Paths{
				"properties.enabledHostNames", "properties.hostNames", "slots/properties.enabledHostNames",
				"slots/properties.hostNames",
			},
			Sources:    siteSources("Microsoft.Web/sites"),
			Parameters: keepPlan,
			Steps:      []BeforeStep{leaveNetwork, slotsLeaveNetwork},
			HostLabels: []string{"azurewebsites"},
		},
		Type{Name: "Microsoft.Web/sites/networkConfig", GoneWhen: IsNot("properties.subnetResourceId")},
		Type{
			Name:       "Microsoft.Web/sites/slots",
			Traits:     Undeclared,
			Sources:    siteSources("Microsoft.Web/sites/slots"),
			Parameters: keepPlan,
			Steps:      []BeforeStep{leaveNetwork},
		},
		Type{Name: "Microsoft.Web/sites/slots/networkConfig", GoneWhen: IsNot("properties.subnetResourceId")},
		Type{
			Name:      "Microsoft.Web/staticSites",
			Publishes: Paths{"properties.customDomains$", "properties.defaultHostname"},
			Sources:   []Source{listed("linkedBackends")},
		},
		Type{Name: "Microsoft.Web/staticSites/linkedBackends", UnsupportedIn: []Condition{Is("sku.name", "Free")}},
	)
}

// SharesHost reports whether id's endpoint is on a host that others use too. Only a key in the endpoint's
// path is then its own.
func SharesHost(id armid.ID) bool { return isOfType(id, "Microsoft.Logic/workflows") }

// PartialInListing reports whether the listing of id's type leaves out members that a read of id has.
func PartialInListing(id armid.ID) bool { return isOfType(id, "Microsoft.Web/sites") }
