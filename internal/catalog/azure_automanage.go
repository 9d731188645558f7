package catalog

func init() {
	register(
		Type{Name: "Microsoft.Automanage", References: []Rule{{Ignored, Paths{"reports/**"}}}},
	)
}
