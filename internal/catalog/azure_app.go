package catalog

import "time"

func init() {
	register(
		Type{Name: "Microsoft.App/containerApps", Publishes: Paths{
			"properties.configuration.ingress.customDomains.name", "properties.configuration.ingress.fqdn",
			"properties.latestRevisionFqdn",
		}},
		Type{
			Name: "Microsoft.App/managedEnvironments",
			Users: []Listing{
				{Path: "{subscription}/providers/Microsoft.App/containerApps"}, {Path: "{subscription}/providers/Microsoft.App/jobs"},
			},
			EnforcedUsers: []string{"Microsoft.App/containerApps", "Microsoft.App/jobs"},
			Duration:      16 * time.Minute,
			Sources: []Source{
				listed("daprComponents"),
				listed("certificates", keyVaults, identities),
				listed("storages", storageAccounts),
			},
		},
		Type{Name: "Microsoft.App/sessionPools", Duration: 5 * time.Minute},
	)
}
