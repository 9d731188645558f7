package catalog

func init() {
	register(
		Type{Name: "Microsoft.ContainerInstance/containerGroups", Publishes: Paths{"properties.ipAddress.fqdn"}},
	)
}
