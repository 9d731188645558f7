package catalog

func init() {
	register(
		Type{
			Name:       "Microsoft.Devices/IotHubs",
			HostLabels: []string{"azure-devices"},
			Publishes:  Paths{"properties.eventHubEndpoints.events.endpoint"},
		},
	)
}
