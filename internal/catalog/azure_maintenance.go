package catalog

func init() {
	register(
		Type{Name: "Microsoft.Maintenance", References: []Rule{{Soft, Paths{"**"}}}},
	)
}
