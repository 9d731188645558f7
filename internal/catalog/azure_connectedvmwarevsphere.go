package catalog

func init() {
	register(
		Type{Name: "Microsoft.ConnectedVMwarevSphere", References: []Rule{{Ignored, Paths{"inventoryItems/**"}}}},
	)
}
