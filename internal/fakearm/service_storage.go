package fakearm

const (
	blobContainerType = storageType + "/blobservices/containers"
	retentionType     = blobContainerType + "/immutabilitypolicies"
	syncServiceType   = "microsoft.storagesync/storagesyncservices"
	syncGroupType     = syncServiceType + "/syncgroups"
)

var (
	isLockedPolicy = is("state", "Locked")
	hasLegalHold   = is("hasLegalHold", "true")
	// ARM lists a share's snapshots as copies of the share. The fake holds them as its children.
	shareSnapshots = below(storageType + "/fileservices/shares/snapshots")
)

// The codes and wordings are inferred for a legal hold, a missing If-Match, and Storage Sync.
var storageServices = behaviors{
	storageType: {
		refuseDelete: []rule{
			{
				blockers: where(below(blobContainerType), exists(children, isLockedPolicy)),
				answer:   conflict("AccountProtectedFromDeletion", "{name} is protected from deletion. The container(s) {names} have a locked immutability policy."),
			},
			{
				blockers: where(below(blobContainerType), hasLegalHold),
				answer:   conflict("AccountProtectedFromDeletion", "{name} is protected from deletion. The container(s) {names} have a legal hold."),
			},
		},
		softDelete: &softDelete{
			days:     14,
			path:     "{subscription}/providers/Microsoft.Storage/locations/{location}/deletedAccounts/{name}",
			listings: []string{"{subscription}/providers/Microsoft.Storage/deletedAccounts"},
			idField:  "storageAccountResourceId",
		},
	},
	storageType + "/blobservices":  setting("default"),
	storageType + "/fileservices":  setting("default"),
	storageType + "/queueservices": setting("default"),
	storageType + "/tableservices": setting("default"),
	// The fake has no blobs, so a container under a locked policy is empty and can be deleted.
	blobContainerType: {
		refuseDelete: []rule{{when: hasLegalHold, answer: conflict("ContainerProtectedFromDeletion", "The container {name} has a legal hold.")}},
		actions:      map[string]action{"clearlegalhold": {effect: do(setField("hasLegalHold", false), setField("legalHold", nil))}},
	},
	retentionType: {
		refuseDelete: []rule{
			{when: isLockedPolicy, answer: conflict("ContainerImmutabilityPolicyFailure", "Operation not allowed on immutability policy with current state.")},
			{when: lacksIfMatch, answer: badRequest("MissingRequiredHeader", "The If-Match header is required.")},
		},
		staysWhen: always,
		insteadOfDelete: do(setField("state", "Deleted"), setField("immutabilityPeriodSinceCreationInDays", 0),
			each(parent, setField("hasImmutabilityPolicy", false))),
	},
	storageType + "/fileservices/shares": {refuseDelete: []rule{
		{
			when: param("$include", "none"), blockers: shareSnapshots,
			answer: conflict("ShareHasSnapshots", "The share has snapshots and the operation requires no snapshots."),
		},
		{
			when: not(param("$include", "leased-snapshots")), blockers: where(shareSnapshots, is("leaseState", "Leased")),
			answer: conflict("DeleteShareWhenSnapshotLeased", "Unable to delete share because one or more share snapshots have active leases."),
		},
	}},

	volumeType: replicatedVolume,

	syncServiceType: {refuseDelete: []rule{
		{
			blockers: below(syncGroupType),
			answer:   badRequest("MgmtDeletionDependency", "Can be deleted only if there are no sync groups in this storage sync service."),
		},
		{
			blockers: below(syncServiceType + "/registeredservers"),
			answer:   badRequest("MgmtStorageSyncServiceNotEmpty", "The Storage Sync Service cannot be deleted, because it contains other resources."),
		},
	}},
	// Microsoft's guide deletes the server endpoints first. The wording of the refusal is inferred.
	syncGroupType + "/cloudendpoints": {refuseDelete: []rule{{
		blockers: via(parent, below(syncGroupType+"/serverendpoints")),
		answer:   badRequest("MgmtDeletionDependency", "Can be deleted only if there are no server endpoints in this sync group."),
	}}},
	syncGroupType: {refuseDelete: []rule{{
		blockers: below(syncGroupType+"/cloudendpoints", syncGroupType+"/serverendpoints"),
		answer:   badRequest("MgmtSyncGroupNotEmpty", "The sync group cannot be deleted, because it contains endpoints."),
	}}},
}
