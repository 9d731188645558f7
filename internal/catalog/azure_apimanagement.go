package catalog

import (
	"time"

	"github.com/disarm/disarm/internal/errcode"
)

const deletedService = "{subscription}/providers/Microsoft.ApiManagement/locations/{location}/deletedServices/{name}"

func init() {
	register(
		Type{
			Name: "Microsoft.ApiManagement/service",
			Remains: &Remains{
				Days: 2, UntilAt: "properties.scheduledPurgeDate",
				List:    "{subscription}/providers/Microsoft.ApiManagement/deletedServices",
				Read:    deletedService,
				OldIDAt: "properties.serviceId",
				Purge:   Request{Method: "DELETE", Path: deletedService},
			},
			Parameters: []Parameter{{Name: "If-Match", Value: "*", Header: true, ForChildren: true}},
			Release:    &Release{After: 3 * time.Hour},
			Duration:   2 * time.Minute,
			HostLabels: []string{"azure-api"},
			Publishes:  Paths{"properties.gatewayRegionalUrl", "properties.hostnameConfigurations.hostName"},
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
			Name:    "Microsoft.ApiManagement/service/apis",
			Sources: []Source{listed("policies", settingsCanName...)},
			Parameters: []Parameter{
				{Name: "deleteRevisions", Value: "true", Occasion: WithDiscard, Codes: errcode.APIManagementInUse, Destroys: "its other revisions"},
			},
		},
		Type{Name: "Microsoft.ApiManagement/service/gateways/apis", Traits: ReadByHEAD},
		Type{Name: "Microsoft.ApiManagement/service/groups/users", Traits: ReadByHEAD},
		Type{Name: "Microsoft.ApiManagement/service/policies", Removal: NoDELETE},
		Type{
			Name: "Microsoft.ApiManagement/service/products",
			Parameters: []Parameter{
				{Name: "deleteSubscriptions", Value: "true", Occasion: WithDiscard, Codes: errcode.APIManagementInUse, Destroys: "its subscriptions"},
			},
		},
		Type{Name: "Microsoft.ApiManagement/service/products/apis", Traits: ReadByHEAD},
		Type{Name: "Microsoft.ApiManagement/service/products/groups", Traits: ReadByHEAD},
		Type{Name: "Microsoft.ApiManagement/service/templates", Removal: NoDELETE},
	)
}
