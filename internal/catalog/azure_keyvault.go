package catalog

import "time"

const deletedVault = "{subscription}/providers/Microsoft.KeyVault/locations/{location}/deletedVaults/{name}"

const deletedHSM = "{subscription}/providers/Microsoft.KeyVault/locations/{location}/deletedManagedHSMs/{name}"

func init() {
	register(
		Type{Name: "Microsoft.KeyVault", Traits: HoldsKeys},
		Type{
			Name:       "Microsoft.KeyVault/managedHSMs",
			HostLabels: []string{"managedhsm"},
			Remains: &Remains{
				Protected: purgeProtection,
				Days:      90, DaysAt: "properties.softDeleteRetentionInDays", UntilAt: "properties.scheduledPurgeDate",
				List:    "{subscription}/providers/Microsoft.KeyVault/deletedManagedHSMs",
				Read:    deletedHSM,
				OldIDAt: "properties.mhsmId", LocationAt: "properties.location",
				Purge: Request{Method: "POST", Path: deletedHSM + "/purge"},
			},
			Duration: 4 * time.Minute,
		},
		Type{
			Name:       "Microsoft.KeyVault/vaults",
			HostLabels: []string{"vault", "vaultcore"},
			Remains: &Remains{
				When:      IsNot("properties.enableSoftDelete", "false"), // it is on by default
				Protected: purgeProtection,
				Days:      90, DaysAt: "properties.softDeleteRetentionInDays", UntilAt: "properties.scheduledPurgeDate",
				List:    "{subscription}/providers/Microsoft.KeyVault/deletedVaults",
				Read:    deletedVault,
				OldIDAt: "properties.vaultId", LocationAt: "properties.location",
				Purge:          Request{Method: "POST", Path: deletedVault + "/purge"},
				LostExtensions: []string{"Microsoft.Authorization/roleAssignments", "Microsoft.EventGrid/eventSubscriptions"},
			},
		},
		Type{Name: "Microsoft.KeyVault/vaults/accessPolicies", Removal: NoDELETE},
		Type{Name: "Microsoft.KeyVault/vaults/keys"},
		Type{Name: "Microsoft.KeyVault/vaults/secrets"},
	)
}
