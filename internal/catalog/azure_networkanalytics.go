package catalog

import "time"

func init() {
	register(
		Type{
			Name: "Microsoft.NetworkAnalytics/dataProducts",
			References: []Rule{
				{Owns, Paths{"properties.consumptionEndpoints"}},
				{Forward, Paths{"properties.networkacls"}},
			},
			Duration: 25 * time.Minute,
		},
	)
}
