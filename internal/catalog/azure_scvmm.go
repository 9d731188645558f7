package catalog

func init() {
	register(
		Type{Name: "Microsoft.ScVmm", References: []Rule{{Ignored, Paths{"inventoryItems/**"}}}},
	)
}
