package fakearm

import (
	"net/http"
	"time"
)

const (
	deletedInstanceType     = backupVaultType + "/deletedbackupinstances"
	replicationProviderType = replicationFabricType + "/replicationrecoveryservicesproviders"

	// backupRetention is how long soft-deleted backups stay.
	backupRetention = 14 * 24 * time.Hour
	// lockLiftedAfter is how long a backup service leaves its lock on a storage account that it has let go.
	lockLiftedAfter = 90 * time.Second
)

var (
	isSoftDeletedItem = is("isScheduledForDeferredDelete", "true")
	// The vault's own setting decides, and failing that its older backupconfig. A vault with neither has no soft delete.
	vaultSoftDeletes = anyOf(
		is("securitySettings.softDeleteSettings.softDeleteState", "Enabled", "AlwaysON"),
		allOf(not(has("securitySettings.softDeleteSettings.softDeleteState")),
			exists(below(recoveryVaultType+"/backupconfig"), is("softDeleteFeatureState", "Enabled", "AlwaysON"))),
	)
	inImmutableVault = exists(topLevel, is("securitySettings.immutabilitySettings.state", "Locked", "Unlocked"))
	keepImmutability = rule{
		when: allOf(exists(stored, is("securitySettings.immutabilitySettings.state", "Locked")),
			not(is("securitySettings.immutabilitySettings.state", "Locked"))),
		answer: badRequest("UserErrorImmutabilityLocked", "The immutability of vault {name} is locked and cannot be changed."),
	}

	vaultNotEmpty = badRequest("BMSUserErrorVaultDeletionNotAllowed",
		"Recovery Services Vault cannot be deleted as there are existing resources within the vault.")
	// Site Recovery's clean removal. Its DELETE, where it has one, is a forced purge.
	removeByPost = map[string]action{"remove": {seconds: 31, effect: remove}}
)

// liftLock removes a backup service's own lock from the resource in the field, once no backup needs it.
func liftLock(backupType, field, lockName string) effect {
	return later(lockLiftedAfter, each(where(target(field), not(exists(referrers(backupType, field)))),
		each(where(children, hasType(lockType), isNamed(lockName)), remove)))
}

// typeContainer gives an item's container the item's management type, which every real container has.
func typeContainer(item subject) {
	if kind := first(texts(item.n.body, "backupManagementType")); kind != "" {
		each(where(parent, not(has("backupManagementType"))), setField("backupManagementType", kind))(item)
	}
}

// The codes and wordings are inferred for an immutable vault, a soft-deleted item, and a backup vault and its policies.
var backupServices = behaviors{
	recoveryVaultType: {
		refuseWrite: []rule{keepImmutability, {
			when: allOf(exists(stored, is("securitySettings.softDeleteSettings.softDeleteState", "AlwaysON")), not(vaultSoftDeletes)),
			answer: badRequest("BMSUserErrorDisablingSoftDeleteStateNotAllowed",
				"Disabling soft delete or enhanced security state is not allowed for this vault."),
		}},
		refuseDelete: []rule{
			{blockers: where(below(protectedItemType), not(allOf(isSoftDeletedItem, versionFrom("2025-08-01")))), answer: vaultNotEmpty},
			{blockers: below(replicationFabricType, recoveryVaultType+"/privateendpointconnections", recoveryVaultType+"/backupengines"), answer: vaultNotEmpty},
			{
				blockers: where(below(protectionContainerType), not(is("backupManagementType", "AzureIaasVM"))),
				answer: badRequest("ServiceResourceNotEmptyWithContainerDetails",
					"Vault cannot be deleted as there are existing resources within the vault. : {names}"),
			},
		},
		softDelete: &softDelete{
			when: exists(below(protectedItemType), isSoftDeletedItem), days: 14,
			path:     "{subscription}/providers/Microsoft.RecoveryServices/locations/{location}/deletedVaults/{name}",
			listings: []string{"{subscription}/providers/Microsoft.RecoveryServices/locations/{location}/deletedVaults"},
			idField:  "vaultId",
		},
	},
	protectedItemType: {
		mergesPut: true,
		refuseWrite: []rule{{
			when:   allOf(isSoftDeletedItem, exists(stored), not(is("isRehydrate", "true"))),
			answer: badRequest("BMSUserErrorDataSourceSoftDeleted", "The backup item is soft-deleted. Undelete it first."),
		}},
		afterStore: do(typeContainer, when(is("isRehydrate", "true"), setField("isRehydrate", nil), setField("isScheduledForDeferredDelete", nil))),
		refuseDelete: []rule{
			{when: inImmutableVault, answer: badRequest("UserErrorImmutableVault", "Backup data cannot be deleted, because the vault is immutable.")},
			{when: isSoftDeletedItem, answer: badRequest("BMSUserErrorDataSourceSoftDeleted", "The backup item is already soft-deleted.")},
		},
		staysWhen: exists(topLevel, vaultSoftDeletes),
		insteadOfDelete: do(setField("isScheduledForDeferredDelete", true), setField("protectionState", "ProtectionStopped"),
			setField("policyId", nil), later(backupRetention, when(isSoftDeletedItem, remove))),
		// A machine's container goes with its last item.
		afterDelete: each(where(parent, is("backupManagementType", "AzureIaasVM"), not(exists(children))), remove),
	},
	protectionContainerType: {
		refuseDelete: []rule{{
			blockers: below(protectedItemType),
			answer: badRequest("BMSUserErrorContainerHasDatasources",
				"There are backup items associated with the server. Stop protection and delete backups for each of the backup items to delete the server's registration."),
		}},
		afterDelete: liftLock(protectionContainerType, "sourceResourceId", "AzureBackupProtectionLock"),
	},
	recoveryVaultType + "/backuppolicies": {refuseDelete: []rule{{
		blockers: referrers(protectedItemType, "policyId"),
		answer:   badRequest("BMSUserErrorPolicyObjectInUse", "The policy cannot be deleted, because backup items use it."),
	}}},
	recoveryVaultType + "/backupconfig": {noDelete: true, refuseWrite: []rule{{
		when:   exists(parent, has("securitySettings.softDeleteSettings.softDeleteState")),
		answer: badRequest("BMSUserErrorSoftDeleteUseVaultApi", "Soft delete of this vault can be changed only through the vault's own API."),
	}}},
	recoveryVaultType + "/backupstorageconfig": {noDelete: true},

	replicationItemType:      {actions: removeByPost},
	replicationMappingType:   {actions: removeByPost},
	replicationContainerType: {actions: removeByPost, noDelete: true},
	replicationFabricType:    {actions: removeByPost},
	replicationProviderType:  {actions: removeByPost},

	backupVaultType: {
		refuseWrite: []rule{keepImmutability, {
			when: allOf(exists(stored, is("securitySettings.softDeleteSettings.state", "AlwaysOn")),
				not(is("securitySettings.softDeleteSettings.state", "AlwaysOn"))),
			answer: badRequest("UserErrorDisableSoftDeleteNotAllowed", "Cannot disable soft delete once set to AlwaysOn"),
		}},
		refuseDelete: []rule{{
			blockers: below(backupInstanceType, deletedInstanceType),
			answer:   badRequest("BadRequest", "Vault cannot be deleted as there are existing resources within the vault."),
		}},
		endsEarly: 15 * time.Second,
	},
	backupInstanceType: {
		refuseDelete: []rule{{when: inImmutableVault, answer: badRequest("UserErrorImmutableVault", "Backup data cannot be deleted, because the vault is immutable.")}},
		afterDelete: do(
			when(exists(parent, is("securitySettings.softDeleteSettings.state", "On", "AlwaysOn")), copyTo("deletedBackupInstances")),
			liftLock(backupInstanceType, "dataSourceInfo.resourceID", "AzureBackupLock-DoNotDelete")),
	},
	deletedInstanceType: {
		noDelete:   true,
		afterStore: later(backupRetention, remove),
		actions:    map[string]action{"undelete": {seconds: 30, effect: do(copyTo("backupInstances"), remove)}},
	},
	backupVaultType + "/backuppolicies": {refuseDelete: []rule{{
		blockers: referrers(backupInstanceType, "policyInfo.policyId"),
		answer:   badRequest("UserErrorPolicyInUse", "The policy cannot be deleted, because backup instances use it."),
	}}},
}

// backupStatus tells which vault protects a resource, also one that has gone.
func (s *Server) backupStatus(c *call, body object) (*reply, *armError) {
	p, ok := parseID(at[string](body, "resourceId"))
	if !ok {
		return nil, failure(http.StatusBadRequest, "BadRequest", "The request needs a resourceId.")
	}
	item := first(referrers(protectedItemType, "sourceResourceId")(s.subject(s.detached(p, object{}), c)))
	if item == nil {
		return respond(http.StatusOK, object{"protectionStatus": "NotProtected"}), nil
	}
	return respond(http.StatusOK, object{
		"protectionStatus": "Protected", "vaultId": item.top().id, "fabricName": item.up.up.name,
		"containerName": item.up.name, "protectedItemName": item.name,
	}), nil
}
