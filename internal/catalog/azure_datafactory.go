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
				{Paths{
					"**.linkedServiceName.referenceName", "**.store.referenceName",
				}, "Microsoft.DataFactory/factories/linkedservices"},
				{Paths{
					"**.dataset.referenceName", "**.inputs.referenceName", "**.outputs.referenceName",
				}, "Microsoft.DataFactory/factories/datasets"},
				{Paths{
					"**.pipeline.referenceName", "**.pipelineReference.referenceName",
				}, "Microsoft.DataFactory/factories/pipelines"},
				{Paths{"**.connectVia.referenceName"}, "Microsoft.DataFactory/factories/integrationRuntimes"},
				{Paths{"**.mlWorkspaceName"}, "Microsoft.MachineLearningServices/workspaces"},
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
