package catalog

func init() {
	register(
		Type{Name: "Microsoft.ServiceLinker", References: []Rule{{Soft, Paths{"**"}}}},
		Type{
			Name: "Microsoft.ServiceLinker/linkers",
			Extension: &Extension{
				On: []string{
					"Microsoft.App/containerApps", "Microsoft.AppPlatform/spring/apps/deployments", "Microsoft.ContainerService/managedClusters",
					"Microsoft.Web/sites", "Microsoft.Web/sites/slots",
				},
				Source: &Source{Request: Request{Path: "{id}/providers/Microsoft.ServiceLinker/linkers"}},
			},
		},
	)
}
