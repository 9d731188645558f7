package catalog

func init() {
	register(
		Type{
			Name: "Microsoft.EventGrid",
			References: []Rule{
				{Soft, Paths{"**.destination", "**.deadLetterDestination", "properties.topic"}},
				{Ignored, Paths{"properties.partnerRegistrationFullyQualifiedId"}},
			},
		},
		Type{Name: "Microsoft.EventGrid/domains", Sources: []Source{listed("eventSubscriptions"), listed("topics")}},
		Type{Name: "Microsoft.EventGrid/domains/topics", Sources: []Source{listed("eventSubscriptions")}},
		Type{
			Name: "Microsoft.EventGrid/eventSubscriptions",
			Extension: &Extension{
				On: []string{
					"Microsoft.AppConfiguration/configurationStores", "Microsoft.ContainerRegistry/registries", "Microsoft.Devices/IotHubs",
					"Microsoft.EventGrid/domains", "Microsoft.EventGrid/topics", "Microsoft.EventHub/namespaces",
					"Microsoft.KeyVault/vaults", "Microsoft.ServiceBus/namespaces", "Microsoft.Storage/storageAccounts",
				},
				Source: &Source{Request: Request{Path: "{id}/providers/Microsoft.EventGrid/eventSubscriptions"}},
			},
		},
		Type{Name: "Microsoft.EventGrid/namespaces", Sources: []Source{listed("topics")}},
		Type{Name: "Microsoft.EventGrid/namespaces/topics", Sources: []Source{listed("eventSubscriptions")}},
		Type{Name: "Microsoft.EventGrid/systemTopics", Sources: []Source{listed("eventSubscriptions")}},
		Type{Name: "Microsoft.EventGrid/topics", Sources: []Source{listed("eventSubscriptions")}},
	)
}
