package catalog

func stopRuntime(collection string) []BeforeStep {
	return []BeforeStep{{
		Name: "stop the integration runtime", For: collection, When: Is("properties.state", "Started", "Starting"),
		Request: Request{Method: "POST", Path: "{id}/stop"},
	}}
}

func init() {
	register(
		Type{
			Name:    "Microsoft.DataFactory/factories",
			Steps:   stopRuntime("{id}/integrationRuntimes"),
			Sources: []Source{listed("credentials"), listed("integrationRuntimes"), listed("linkedservices"), listed("managedVirtualNetworks")},
			Names: []NameRule{
				{Paths{"*.linkedservicename.referencename", "*.store.referencename"}, "Microsoft.DataFactory/factories/linkedservices"},
				{Paths{"*.dataset.referencename", "*.inputs.referencename", "*.outputs.referencename"}, "Microsoft.DataFactory/factories/datasets"},
				{Paths{"*.pipeline.referencename", "*.pipelinereference.referencename"}, "Microsoft.DataFactory/factories/pipelines"},
				{Paths{"*.connectvia.referencename"}, "Microsoft.DataFactory/factories/integrationRuntimes"},
				{Paths{"*.mlworkspacename"}, "Microsoft.MachineLearningServices/workspaces"},
			},
		},
		Type{Name: "Microsoft.DataFactory/factories/integrationRuntimes", Steps: stopRuntime("")},
		Type{Name: "Microsoft.DataFactory/factories/managedVirtualNetworks", Sources: []Source{listed("managedPrivateEndpoints")}},
		Type{Name: "Microsoft.DataFactory/factories/pipelines", Traits: Undeclared},
		Type{
			Name:   "Microsoft.DataFactory/factories/triggers",
			Traits: Undeclared,
			Steps: []BeforeStep{
				{Name: "stop it", When: Is("properties.runtimeState", "Started"), Request: Request{Method: "POST", Path: "{id}/stop"}},
			},
		},
	)
}
