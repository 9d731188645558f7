package catalog

import "time"

func init() {
	register(
		Type{Name: "Microsoft.Purview/accounts", References: []Rule{{Owns, Paths{
			"properties.managedResources",
		}}}, Duration: 3 * time.Minute},
	)
}
