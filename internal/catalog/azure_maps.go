package catalog

func init() {
	register(
		Type{Name: "Microsoft.Maps/accounts", Publishes: Paths{"properties.uniqueId"}},
	)
}
