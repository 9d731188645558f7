package catalog

func init() {
	register(
		Type{
			Name: "Microsoft.AlertsManagement",
			References: []Rule{{Soft, Paths{
				"properties.actionGroups", "properties.actions", "properties.rules", "properties.scope", "properties.scopes",
			}}},
		},
		Type{Name: "Microsoft.AlertsManagement/smartDetectorAlertRules", PointsAt: []string{"properties.scope"}},
	)
}
