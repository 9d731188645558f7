package catalog

import "time"

// This file describes the services for events, messages and devices.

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
		Type{Name: "Microsoft.Confluent/organizations", Duration: 90 * time.Second},

		Type{
			Name:       "Microsoft.Devices/IotHubs",
			HostLabels: []string{"azure-devices"},
			Publishes:  Paths{"properties.eventHubEndpoints.events.endpoint"},
		},
		Type{Name: "Microsoft.Devices/IotHubs/certificates", Parameters: []Parameter{{Name: ifMatch, ValueAt: "etag", Header: true}}},

		Type{
			Name:    "Microsoft.DigitalTwins/digitalTwinsInstances",
			Sources: []Source{listed("endpoints", "Microsoft.EventGrid", eventHubs, "Microsoft.ServiceBus", storageAccounts, identities)},
		},

		Type{
			Name: "Microsoft.EventGrid",
			References: []Rule{
				{Soft, Paths{"**.destination", "**.deadLetterDestination"}},
				{Watches, Paths{"eventSubscriptions/properties.topic", "properties.topic"}},
				// A filter may as well exclude what it names.
				{Ignored, Paths{"**.filter", "properties.partnerRegistrationFullyQualifiedId"}},
			},
		},
		Type{Name: "Microsoft.EventGrid/domains", Sources: []Source{listed("eventSubscriptions"), listed("topics")}},
		Type{Name: "Microsoft.EventGrid/domains/topics", Sources: []Source{listed("eventSubscriptions")}},
		Type{
			Name:   "Microsoft.EventGrid/eventSubscriptions",
			Traits: Watcher,
			Extension: &Extension{
				On: []string{
					"Microsoft.AppConfiguration/configurationStores", "Microsoft.ContainerRegistry/registries", "Microsoft.Devices/IotHubs",
					"Microsoft.EventGrid/domains", "Microsoft.EventGrid/topics", "Microsoft.EventHub/namespaces",
					"Microsoft.KeyVault/vaults", "Microsoft.ServiceBus/namespaces", "Microsoft.Storage/storageAccounts",
				},
				Source: &Source{
					Request: Request{Path: "{id}/providers/Microsoft.EventGrid/eventSubscriptions"},
					CanName: append([]string{identities, "Microsoft.Insights/actionGroups"}, settingsCanName...), // a webhook can be any app
				},
			},
		},
		Type{Name: "Microsoft.EventGrid/namespaces", Sources: []Source{listed("topics")}},
		Type{Name: "Microsoft.EventGrid/namespaces/topics", Sources: []Source{listed("eventSubscriptions")}},
		Type{
			Name:       "Microsoft.EventGrid/systemTopics",
			Traits:     Watcher | NeverTidied, // its delete would take its event subscriptions along
			References: []Rule{{Watches, Paths{"properties.source"}}},
			Sources:    []Source{listed("eventSubscriptions")},
		},
		Type{Name: "Microsoft.EventGrid/systemTopics/eventSubscriptions", Traits: Watcher},
		Type{Name: "Microsoft.EventGrid/topics", Sources: []Source{listed("eventSubscriptions")}},

		Type{
			Name:    "Microsoft.EventHub/namespaces",
			Traits:  HoldsData,
			Steps:   breakPairing("{id}/disasterRecoveryConfigs"),
			Sources: []Source{listed("eventhubs", storageAccounts, identities), listed("networkRuleSets", networks)},
		},
		Type{Name: "Microsoft.EventHub/namespaces/disasterRecoveryConfigs", Steps: breakPairing("")},
		Type{Name: "Microsoft.EventHub/namespaces/networkRuleSets", UnsupportedIn: []Condition{Is("sku.name", "Basic")}},

		Type{
			Name:     "Microsoft.ServiceBus/namespaces",
			Traits:   HoldsData,
			Steps:    breakPairing("{id}/disasterRecoveryConfigs"),
			Duration: 90 * time.Second,
			Sources:  []Source{listed("networkRuleSets", networks)},
			Names: []NameRule{
				{Paths{"**.forwardTo", "**.forwardDeadLetteredMessagesTo"}, "Microsoft.ServiceBus/namespaces/queues"},
				{Paths{"**.forwardTo", "**.forwardDeadLetteredMessagesTo"}, "Microsoft.ServiceBus/namespaces/topics"},
			},
		},
		Type{Name: "Microsoft.ServiceBus/namespaces/disasterRecoveryConfigs", Steps: breakPairing("")},
		Type{
			Name:          "Microsoft.ServiceBus/namespaces/networkRuleSets",
			UnsupportedIn: []Condition{Is("sku.name", "Basic", "Standard")},
		},
	)
}
