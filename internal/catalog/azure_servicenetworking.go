package catalog

import "time"

func init() {
	register(
		Type{Name: "Microsoft.ServiceNetworking/trafficControllers", Duration: 90 * time.Second},
		Type{Name: "Microsoft.ServiceNetworking/trafficControllers/associations", Removal: DeleteFirst, Duration: 6 * time.Minute},
		Type{Name: "Microsoft.ServiceNetworking/trafficControllers/frontends", Removal: DeleteFirst},
	)
}
