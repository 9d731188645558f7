package catalog

import "time"

func init() {
	register(
		Type{
			Name:             "Microsoft.DataProtection/backupVaults",
			References:       []Rule{{Ignored, Paths{"backupJobs/**", "deletedBackupInstances/**"}}},
			BlockingChildren: []Listing{{Path: "{id}/backupInstances"}, {Path: "{id}/deletedBackupInstances"}},
			Protections:      []Protection{immutableBackups},
		},
		Type{
			Name:     "Microsoft.DataProtection/backupVaults/backupInstances",
			Removal:  DeleteFirst,
			Approval: NeedsDiscard,
			Release:  &Release{After: 10 * time.Minute, Lock: "AzureBackupLock-DoNotDelete"},
			Duration: 2 * time.Minute,
		},
		Type{
			Name:          "Microsoft.DataProtection/backupVaults/backupPolicies",
			Users:         []Listing{{Path: "{parent}/backupInstances"}},
			EnforcedUsers: []string{"Microsoft.DataProtection/backupVaults/backupInstances"},
		},
		// Every item of this collection is soft-deleted.
		Type{Name: "Microsoft.DataProtection/backupVaults/deletedBackupInstances", GoneWhen: Is("id")},
	)
}
