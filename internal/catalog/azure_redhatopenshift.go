package catalog

import "time"

func init() {
	register(
		Type{
			Name:       "Microsoft.RedHatOpenShift/openShiftClusters",
			References: []Rule{{Owns, Paths{"properties.clusterProfile.resourceGroupId", "**.effectiveOutboundIps"}}},
			Duration:   11 * time.Minute,
		},
	)
}
