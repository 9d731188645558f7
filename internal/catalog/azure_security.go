package catalog

func init() {
	register(
		Type{Name: "Microsoft.Security", References: []Rule{{Ignored, Paths{"**"}}}},
		Type{Name: "Microsoft.Security/advancedThreatProtectionSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.Security/automations", References: []Rule{{Soft, Paths{"**"}}}},
		Type{Name: "Microsoft.Security/defenderForStorageSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.Security/iotSecuritySolutions", References: []Rule{{Soft, Paths{"**"}}}},
		Type{Name: "Microsoft.Security/pricings", Removal: NoDELETE},
	)
}
