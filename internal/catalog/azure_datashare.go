package catalog

func init() {
	register(
		Type{Name: "Microsoft.DataShare/accounts/shares/synchronizationSettings", Removal: DeleteFirst},
	)
}
