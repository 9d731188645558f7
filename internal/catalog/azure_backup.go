package catalog

import "time"

// This file describes Azure Backup and Site Recovery.

var immutableBackups = Protection{
	When: Is("properties.securitySettings.immutabilitySettings.state", "Locked", "Unlocked"),
	Why:  "is immutable, so its backups cannot be deleted", OfChildren: true,
}

// A server that backs itself up from outside Azure blocks its vault, and removing it destroys its backups.
const isBackupServer = "is a registered server, which must be removed by hand together with its backups"

var hasBackupAgent = Is("properties.backupManagementType", "MAB")

// removeCleanly is Site Recovery's orderly removal. Its DELETE is a forced purge, which leaves the source replicating.
func removeCleanly(body string) *Request {
	return &Request{Method: "POST", Path: "{id}/remove", Body: body}
}

func init() {
	register(
		Type{
			Name:             "Microsoft.DataProtection/backupVaults",
			Traits:           HoldsData,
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

		Type{
			Name:   "Microsoft.RecoveryServices/vaults",
			Traits: HoldsData,
			References: []Rule{
				{Ignored, Paths{"**.protectableContainers", "**.protectableItems"}},
				{History, Paths{"properties.moveDetails"}},
				{Soft, Paths{"**.providerSpecificDetails"}},
			},
			BlockingChildren: []Listing{
				{Path: "{id}/backupProtectionContainers?$filter=backupManagementType eq 'MAB'", Where: hasBackupAgent},
				{Path: "{id}/backupEngines"},
				{Path: "{id}/backupProtectedItems"},
				{Path: "{id}/backupProtectionContainers?$filter=backupManagementType eq 'AzureStorage'"},
				{Path: "{id}/backupProtectionContainers?$filter=backupManagementType eq 'AzureWorkload'"},
				{Path: "{id}/replicationRecoveryPlans"},
				{Path: "{id}/replicationProtectedItems"},
				{Path: "{id}/replicationProtectionContainerMappings"},
				{Path: "{id}/replicationNetworkMappings"},
				{Path: "{id}/replicationProtectionContainers"},
				{Path: "{id}/replicationRecoveryServicesProviders"},
				{Path: "{id}/replicationFabrics"},
				{Path: "{id}/privateEndpointConnections"},
			},
			Protections: []Protection{immutableBackups},
			Sources:     []Source{listed("backupProtectedItems"), listed("replicationProtectedItems")},
			Hooks:       Hooks{Meaning: sourceOfStoppedBackup},
		},
		Type{Name: "Microsoft.RecoveryServices/vaults/backupEngines", Protections: []Protection{{Why: isBackupServer}}},
		Type{
			Name:        "Microsoft.RecoveryServices/vaults/backupFabrics/protectionContainers",
			Protections: []Protection{{When: hasBackupAgent, Why: isBackupServer}},
			Release:     &Release{After: 10 * time.Minute, Lock: "AzureBackupProtectionLock"},
		},
		Type{
			Name:     "Microsoft.RecoveryServices/vaults/backupFabrics/protectionContainers/protectedItems",
			Approval: NeedsDiscard,
			GoneWhen: Is("properties.isScheduledForDeferredDelete", "true"),
		},
		Type{
			Name:          "Microsoft.RecoveryServices/vaults/backupPolicies",
			Users:         []Listing{{Path: "{parent}/backupProtectedItems"}},
			EnforcedUsers: []string{"Microsoft.RecoveryServices/vaults/backupFabrics/protectionContainers/protectedItems"},
		},
		Type{Name: "Microsoft.RecoveryServices/vaults/privateEndpointConnections", Approval: NeedsModify},
		Type{Name: "Microsoft.RecoveryServices/vaults/replicationFabrics", DeleteBy: removeCleanly("")},
		Type{Name: "Microsoft.RecoveryServices/vaults/replicationFabrics/replicationProtectionContainers", DeleteBy: removeCleanly("")},
		Type{
			Name:     "Microsoft.RecoveryServices/vaults/replicationFabrics/replicationProtectionContainers/replicationProtectedItems",
			Approval: NeedsDiscard,
			DeleteBy: removeCleanly(`{"properties": {"disableProtectionReason": "NotSpecified",
"replicationProviderInput": {"instanceType": "DisableProtectionProviderSpecificInput"}}}`),
			Duration: 2 * time.Minute,
		},
		Type{
			Name:     "Microsoft.RecoveryServices/vaults/replicationFabrics/replicationProtectionContainers/replicationProtectionContainerMappings",
			DeleteBy: removeCleanly(`{"properties": {"providerSpecificInput": {}}}`),
		},
		// Its DELETE is a forced purge too, and the specs have no other way to remove it.
		Type{Name: "Microsoft.RecoveryServices/vaults/replicationFabrics/replicationProtectionContainers/replicationProtectionClusters", Approval: NeedsDiscard},
		Type{Name: "Microsoft.RecoveryServices/vaults/replicationFabrics/replicationRecoveryServicesProviders", DeleteBy: removeCleanly("")},
	)
}

// sourceOfStoppedBackup lets a machine go once its backup has been stopped, since the recovery points are in
// the vault. Any other source stays needed: the backups of a file share are snapshots in its own account.
func sourceOfStoppedBackup(ref Reference, meaning Meaning) Meaning {
	isStopped := Is("properties.protectionState", "ProtectionStopped").Holds(ref.HolderBody)
	if isStopped && isOfType(ref.Target, "Microsoft.Compute/virtualMachines") {
		meaning.Direction, meaning.Guessed = History, false
	}
	return meaning
}
