package catalog

func init() {
	register(
		Type{
			Name: "Microsoft.Workloads",
			References: []Rule{{Owns, Paths{
				"properties.msiArmId", "properties.storageAccountArmId", "**.loadBalancerDetails", "**.vmDetails",
			}}},
		},
	)
}
