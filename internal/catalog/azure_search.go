package catalog

func init() {
	register(
		Type{Name: "Microsoft.Search/searchServices", HostLabels: []string{"search"}},
		Type{Name: "Microsoft.Search/searchServices/sharedPrivateLinkResources", Traits: NeedsListing, Removal: DeleteFirst},
	)
}
