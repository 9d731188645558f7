package catalog

// breakPairing ends a geo-recovery pairing, which only the primary's alias can do. aliases is as [BeforeStep.For].
func breakPairing(aliases string) []BeforeStep {
	onPrimary := BeforeStep{
		Name: "break its geo-recovery pairing", For: aliases, When: Is("properties.role", "Primary"),
		Request: Request{Method: "POST", Path: "{id}/breakPairing"}, Approval: NeedsModify, AffectsAt: "properties.partnerNamespace",
	}
	onSecondary := onPrimary
	onSecondary.Name, onSecondary.When = "have its primary break their geo-recovery pairing", Is("properties.role", "Secondary")
	onSecondary.Request.Path = "{properties.partnerNamespace}/disasterRecoveryConfigs/{name}/breakPairing"
	return []BeforeStep{onPrimary, onSecondary}
}

func init() {
	register(
		Type{Name: "Microsoft.EventHub/clusters"},
		Type{
			Name:    "Microsoft.EventHub/namespaces",
			Steps:   breakPairing("{id}/disasterRecoveryConfigs"),
			Sources: []Source{listed("eventhubs", storageAccounts, identities), listed("networkRuleSets", networks)},
		},
		Type{Name: "Microsoft.EventHub/namespaces/disasterRecoveryConfigs", Steps: breakPairing("")},
		Type{Name: "Microsoft.EventHub/namespaces/networkRuleSets", Removal: NoDELETE, UnsupportedIn: []Condition{Is("sku.name", "Basic")}},
	)
}
