package catalog

func init() {
	register(
		Type{
			Name:    "Microsoft.StreamAnalytics/streamingJobs",
			Sources: []Source{listed("inputs"), listed("outputs")},
			Names: []NameRule{
				{Paths{"**.datasource.properties.server"}, "Microsoft.Sql/servers"},
				{Paths{"**.datasource.properties.accountId"}, "Microsoft.DocumentDB/databaseAccounts"},
				{Paths{"**.datasource.properties.iotHubNamespace"}, "Microsoft.Devices/IotHubs"},
			},
		},
	)
}
