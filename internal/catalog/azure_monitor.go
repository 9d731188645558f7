package catalog

func init() {
	register(
		Type{
			Name:       "Microsoft.Monitor/accounts",
			References: []Rule{{Owns, Paths{"properties.defaultIngestionSettings"}}},
			Publishes:  Paths{"properties.metrics.prometheusQueryEndpoint"},
		},
	)
}
