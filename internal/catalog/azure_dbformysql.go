package catalog

import "time"

func init() {
	register(
		// No source says how long its link stays on the subnet, so the time is an estimate.
		Type{Name: "Microsoft.DBforMySQL/flexibleServers", Release: &Release{After: 30 * time.Minute}, HostLabels: []string{"mysql"}},
		Type{Name: "Microsoft.DBforMySQL/flexibleServers/configurations", Removal: NoDELETE},
	)
}
