package catalog

func init() {
	register(
		Type{
			Name: "Microsoft.VirtualMachineImages",
			References: []Rule{
				{Owns, Paths{"properties.exactStagingResourceGroup"}},
				{Soft, Paths{"properties.distribute", "runOutputs/**", "properties.source"}},
			},
		},
		Type{
			Name: "Microsoft.VirtualMachineImages/imageTemplates",
			Steps: []BeforeStep{
				{Name: "cancel its build", When: Is("properties.lastRunStatus.runState", "Running"), Request: Request{Method: "POST", Path: "{id}/cancel"}},
			},
		},
	)
}
