package catalog

func init() {
	register(
		Type{
			Name: "Microsoft.PolicyInsights/remediations",
			Steps: []BeforeStep{
				{Name: "cancel it", When: Is("properties.provisioningState", "Evaluating", "Accepted"), Request: Request{Method: "POST", Path: "{id}/cancel"}},
			},
		},
	)
}
