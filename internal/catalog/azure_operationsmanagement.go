package catalog

func init() {
	register(
		Type{
			Name: "Microsoft.OperationsManagement/solutions",
			References: []Rule{
				{Owns, Paths{"properties.containedResources"}},
				{Soft, Paths{"properties.workspaceResourceId"}},
			},
			PointsAt: []string{"properties.workspaceResourceId"},
		},
	)
}
