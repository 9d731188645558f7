package catalog

import "time"

func init() {
	register(
		Type{
			Name:       "Microsoft.Databricks/workspaces",
			References: []Rule{{Owns, Paths{"properties.diskEncryptionSetId"}}},
			Duration:   2 * time.Minute,
			Publishes:  Paths{"properties.workspaceUrl"},
		},
	)
}
