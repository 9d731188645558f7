package catalog

import "time"

func init() {
	register(
		Type{
			Name:       "Microsoft.DBforPostgreSQL/flexibleServers",
			Users:      []Listing{{Path: "{id}/replicas"}},
			HostLabels: []string{"postgres"},
		},
		Type{
			Name:   "Microsoft.DBforPostgreSQL/flexibleServers/backups",
			Traits: Undeclared,
		},
		Type{Name: "Microsoft.DBforPostgreSQL/flexibleServers/configurations", Removal: NoDELETE},
		Type{Name: "Microsoft.DBforPostgreSQL/serverGroupsv2", Duration: 7 * time.Minute},
	)
}
