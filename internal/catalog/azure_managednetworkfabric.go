package catalog

import "time"

func init() {
	register(
		Type{Name: "Microsoft.ManagedNetworkFabric", References: []Rule{{Back, Paths{"properties.internetGatewayIds"}}}},
		Type{Name: "Microsoft.ManagedNetworkFabric/accesscontrollists", Duration: 90 * time.Second},
		Type{Name: "Microsoft.ManagedNetworkFabric/l3isolationdomains", Duration: 3 * time.Minute},
		Type{Name: "Microsoft.ManagedNetworkFabric/networkfabriccontrollers", Duration: 29 * time.Minute},
		Type{Name: "Microsoft.ManagedNetworkFabric/networkfabrics", Duration: 18 * time.Minute},
	)
}
