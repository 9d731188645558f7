package catalog

func init() {
	register(
		Type{
			Name:          "Microsoft.DesktopVirtualization/hostPools",
			References:    []Rule{{Back, Paths{"properties.applicationGroupReferences"}}},
			EnforcedUsers: []string{"Microsoft.DesktopVirtualization/applicationGroups"},
		},
		Type{
			Name:    "Microsoft.DesktopVirtualization/hostPools/sessionHosts",
			Removal: DeleteFirst,
			Parameters: []Parameter{
				{Name: "force", Value: "true", Occasion: WithDiscard, When: IsNot("properties.sessions", "0"), Destroys: "its users' sessions"},
			},
		},
	)
}
