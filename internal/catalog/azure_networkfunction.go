package catalog

import "time"

func init() {
	register(
		Type{Name: "Microsoft.NetworkFunction/azureTrafficCollectors", Duration: 5 * time.Minute},
		Type{Name: "Microsoft.NetworkFunction/azureTrafficCollectors/collectorPolicies", Removal: DeleteFirst},
	)
}
