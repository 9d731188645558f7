package catalog

import "github.com/disarm/disarm/internal/armid"

// Without these, deleting an app deletes its metrics, and its plan if that has no other app.
var keepPlan = []Parameter{{Name: "deleteEmptyServerFarm", Value: "false"}, {Name: "deleteMetrics", Value: "false"}}

// An app that is deleted while it is joined to a network can leave its link on the subnet for good.
var leaveNetwork = BeforeStep{
	Name: "disconnect it from its network", PreventsDamage: true, When: Is("properties.virtualNetworkSubnetId"),
	Request: Request{Method: "DELETE", Path: "{id}/networkConfig/virtualNetwork"},
}

var slotsLeaveNetwork = BeforeStep{
	Name: "disconnect its slot from its network", For: "{id}/slots", PreventsDamage: true, When: leaveNetwork.When, Request: leaveNetwork.Request,
}

// settingsCanName are the services that app settings usually refer to.
var settingsCanName = []string{
	"Microsoft.ApiManagement", "Microsoft.App", "Microsoft.AppConfiguration", "Microsoft.Batch", "Microsoft.Cache",
	"Microsoft.CognitiveServices", "Microsoft.Communication", "Microsoft.ContainerRegistry", "Microsoft.DBforMySQL", "Microsoft.DBforPostgreSQL",
	"Microsoft.Databricks", "Microsoft.Devices", "Microsoft.DocumentDB", "Microsoft.EventGrid", "Microsoft.EventHub",
	"Microsoft.Insights/components", "Microsoft.KeyVault", "Microsoft.Kusto", "Microsoft.Logic", "Microsoft.Maps",
	"Microsoft.OperationalInsights", "Microsoft.Relay", "Microsoft.Search", "Microsoft.ServiceBus", "Microsoft.SignalRService",
	"Microsoft.Sql", "Microsoft.Storage", "Microsoft.Synapse", "Microsoft.Web/sites",
}

func siteSources(typ string) []Source {
	sources := []Source{{Request: Request{Path: "{id}/config/web"}, Single: true, CanName: settingsCanName}}
	sources = append(sources, listed("hybridConnectionRelays", "Microsoft.Relay"))
	for _, settings := range []string{"appsettings", "connectionstrings", "azurestorageaccounts"} {
		sources = append(sources, Source{
			Request: Request{Method: "POST", Path: "{id}/config/" + settings + "/list"},
			Single:  true, CanName: settingsCanName, Permission: typ + "/config/list/action",
		})
	}
	return sources
}

func init() {
	register(
		Type{
			Name:          "Microsoft.Web/certificates",
			Publishes:     Paths{"properties.thumbprint"},
			References:    []Rule{{Soft, Paths{"properties.serverFarmId"}}},
			EnforcedUsers: []string{"Microsoft.Web/sites"},
		},
		Type{
			Name:          "Microsoft.Web/serverFarms",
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
		Type{Name: "Microsoft.Web/sites/basicPublishingCredentialsPolicies", Removal: NoDELETE},
		Type{Name: "Microsoft.Web/sites/config"},
		Type{Name: "Microsoft.Web/sites/networkConfig", GoneWhen: IsNot("properties.subnetResourceId")},
		Type{
			Name:       "Microsoft.Web/sites/slots",
			Traits:     Undeclared,
			Sources:    siteSources("Microsoft.Web/sites/slots"),
			Parameters: keepPlan,
			Steps:      []BeforeStep{leaveNetwork},
		},
		Type{Name: "Microsoft.Web/sites/slots/basicPublishingCredentialsPolicies", Removal: NoDELETE},
		Type{Name: "Microsoft.Web/sites/slots/config"},
		Type{Name: "Microsoft.Web/sites/slots/networkConfig", GoneWhen: IsNot("properties.subnetResourceId")},
		Type{
			Name:      "Microsoft.Web/staticSites",
			Publishes: Paths{"properties.customDomains$", "properties.defaultHostname"},
			Sources:   []Source{listed("linkedBackends")},
		},
		Type{Name: "Microsoft.Web/staticSites/linkedBackends", UnsupportedIn: []Condition{Is("sku.name", "Free")}},
	)
}

// PartialInListing reports whether the listing of id's type leaves out members that a read of id has.
func PartialInListing(id armid.ID) bool { return isOfType(id, "Microsoft.Web/sites") }
