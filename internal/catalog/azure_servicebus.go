package catalog

import "time"

func init() {
	register(
		Type{
			Name:     "Microsoft.ServiceBus/namespaces",
			Steps:    breakPairing("{id}/disasterRecoveryConfigs"),
			Duration: 90 * time.Second,
			Sources:  []Source{listed("networkRuleSets", networks)},
			Names: []NameRule{
				{Paths{"**.forwardTo", "**.forwardDeadLetteredMessagesTo"}, "Microsoft.ServiceBus/namespaces/queues"},
				{Paths{"**.forwardTo", "**.forwardDeadLetteredMessagesTo"}, "Microsoft.ServiceBus/namespaces/topics"},
			},
		},
		Type{Name: "Microsoft.ServiceBus/namespaces/disasterRecoveryConfigs", Steps: breakPairing("")},
		Type{Name: "Microsoft.ServiceBus/namespaces/networkRuleSets", Removal: NoDELETE, UnsupportedIn: []Condition{Is("sku.name", "Basic", "Standard")}},
	)
}
