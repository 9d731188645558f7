package catalog

func init() {
	register(
		Type{Name: "Microsoft.StorageMover", References: []Rule{{Ignored, Paths{"**.jobRuns"}}}},
	)
}
