package catalog

import "time"

// Front Door's refusal names no route, and the routes can only be listed endpoint by endpoint.
var frontDoorRoutes = Listing{For: "{parent}/afdEndpoints", Path: "{id}/routes"}

// A profile is either Front Door or a classic CDN, and has only the children of its own kind.
var (
	frontDoorProfiles = []Condition{Is("sku.name", "Standard_AzureFrontDoor", "Premium_AzureFrontDoor")}
	classicProfiles   = []Condition{IsNot("sku.name", "Standard_AzureFrontDoor", "Premium_AzureFrontDoor")}
)

func init() {
	register(
		Type{Name: "Microsoft.Cdn/operationresults", References: []Rule{{Ignored, Paths{"profileresults/**"}}}},
		Type{
			Name:       "Microsoft.Cdn/profiles",
			Publishes:  Paths{"afdEndpoints/properties.hostName", "endpoints/properties.hostName$"},
			Sources:    []Source{listed("customDomains", "Microsoft.Network/dnsZones"), listed("endpoints"), listed("originGroups"), listed("secrets", keyVaults)},
			Detachable: Paths{"afdEndpoints/routes/properties.customDomains", "afdEndpoints/routes/properties.ruleSets"},
		},
		Type{
			Name:          "Microsoft.Cdn/profiles/customDomains",
			Users:         []Listing{frontDoorRoutes, {Path: "{parent}/securityPolicies"}},
			EnforcedUsers: []string{"Microsoft.Cdn/profiles/afdEndpoints/routes", "Microsoft.Cdn/profiles/securityPolicies"},
			UnsupportedIn: classicProfiles,
		},
		Type{Name: "Microsoft.Cdn/profiles/endpoints", Duration: 90 * time.Second, UnsupportedIn: frontDoorProfiles},
		Type{
			Name:          "Microsoft.Cdn/profiles/originGroups",
			Users:         []Listing{frontDoorRoutes, {For: "{parent}/ruleSets", Path: "{id}/rules"}},
			EnforcedUsers: []string{"Microsoft.Cdn/profiles/afdEndpoints/routes"},
			Sources:       []Source{listed("origins")},
			UnsupportedIn: classicProfiles,
		},
		Type{
			Name:          "Microsoft.Cdn/profiles/ruleSets",
			Users:         []Listing{frontDoorRoutes},
			EnforcedUsers: []string{"Microsoft.Cdn/profiles/afdEndpoints/routes"},
		},
		Type{Name: "Microsoft.Cdn/profiles/secrets", UnsupportedIn: classicProfiles},
		Type{Name: "Microsoft.Cdn/profiles/securityPolicies", Traits: NeedsListing, UnsupportedIn: classicProfiles},
	)
}
