package catalog

import "time"

func init() {
	register(
		Type{Name: "Microsoft.DataMigration/services", References: []Rule{{Owns, Paths{
			"properties.virtualNicId",
		}}}, Duration: 2 * time.Minute},
	)
}
