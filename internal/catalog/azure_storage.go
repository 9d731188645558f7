package catalog

import (
	"fmt"
	"slices"
	"time"

	"github.com/disarm/disarm/internal/errcode"
)

// This file describes storage accounts and the services for files.

const snapshotsAndSessions = "its snapshots and its open sessions"

const remoteVolume = "properties.dataProtection.replication.remoteVolumeResourceId"

// endReplication returns the steps for a NetApp volume that is one end of a replication. Only the destination
// takes the requests, whichever end is being deleted.
func endReplication(end, destination string) []BeforeStep {
	isEnd, status := Is("properties.dataProtection.replication.endpointType", end), destination+"/replicationStatus"
	return []BeforeStep{
		{
			Name: "break its replication", When: isEnd, Approval: NeedsModify, AffectsAt: remoteVolume,
			Before: &Wait{
				Path: status, While: []Condition{Is("mirrorState", "Uninitialized"), Is("relationshipStatus", "Transferring")},
				For: "the first transfer of its replication",
			},
			Request: Request{Method: "POST", Path: destination + "/breakReplication", Body: `{"forceBreakReplication": true}`},
			After:   &Wait{Path: status, While: []Condition{Is("mirrorState", "Mirrored")}, For: "its replication to be broken"},
		},
		{
			Name: "delete its replication", When: isEnd, Approval: NeedsModify, AffectsAt: remoteVolume,
			Request: Request{Method: "POST", Path: destination + "/deleteReplication"},
		},
	}
}

func init() {
	register(
		Type{Name: "Microsoft.DataBox/jobs", Duration: 8 * time.Minute},

		Type{Name: "Microsoft.ElasticSan/elasticSans", Traits: HoldsData},
		Type{
			Name: "Microsoft.ElasticSan/elasticSans/volumeGroups/volumes",
			Parameters: []Parameter{
				{Name: "x-ms-delete-snapshots", Value: "true", Header: true, Occasion: WithDiscard, Destroys: snapshotsAndSessions},
				{Name: "x-ms-force-delete", Value: "true", Header: true, Occasion: WithDiscard, Destroys: snapshotsAndSessions},
			},
		},

		Type{
			Name: "Microsoft.NetApp/netAppAccounts",
			References: []Rule{{History, Paths{
				"backupVaults/backups/properties.volumeResourceId", "capacityPools/volumes/properties.backupId",
				"capacityPools/volumes/properties.originatingResourceId",
			}}},
			BlockingChildren: []Listing{
				{Path: "{id}/capacityPools"},
				{Path: "{id}/backupPolicies"},
				{Path: "{id}/backupVaults"},
				{Path: "{id}/snapshotPolicies"},
			},
		},
		Type{Name: "Microsoft.NetApp/netappaccounts/accountbackups", Traits: UnstableCreationTime, Duration: 3 * time.Minute},
		Type{Name: "Microsoft.NetApp/netAppAccounts/backupVaults", BlockingChildren: []Listing{{Path: "{id}/backups"}}},
		Type{Name: "Microsoft.NetApp/netAppAccounts/backupVaults/backups", Traits: UnstableCreationTime, Approval: NeedsDiscard},
		Type{Name: "Microsoft.NetApp/netAppAccounts/capacityPools", Traits: NeedsListing, Removal: DeleteFirst, BlockingChildren: []Listing{{Path: "{id}/volumes"}}},
		Type{
			Name:    "Microsoft.NetApp/netAppAccounts/capacityPools/volumes",
			Traits:  NeedsListing | HoldsData,
			Removal: DeleteFirst,
			Steps:   slices.Concat(endReplication("dst", "{id}"), endReplication("src", fmt.Sprintf("{%s}", remoteVolume))),
		},
		Type{Name: "Microsoft.NetApp/netAppAccounts/capacityPools/volumes/backups", Traits: UnstableCreationTime},

		Type{
			Name: "Microsoft.Storage",
			RateLimits: []RateLimit{
				{Verbs: Reads, Count: 800, Window: 5 * time.Minute},
			},
		},
		Type{
			Name:       "Microsoft.Storage/storageAccounts",
			Traits:     HoldsData,
			HostLabels: []string{"blob", "dfs", "file", "queue", "table"},
			CanNeed:    []string{identities, keyVaults, storageAccounts, "Microsoft.StorageActions"},
			BlockingChildren: []Listing{
				{Path: "{id}/blobServices/default/containers", Where: Is("properties.hasLegalHold", "true")},
				{Path: "{id}/blobServices/default/containers", Where: Is("properties.hasImmutabilityPolicy", "true")},
			},
			RateLimits: []RateLimit{
				{Verbs: Reads, ListsOnly: true, Count: 100, Window: 5 * time.Minute},
				{Verbs: Writes | Deletes, Count: 10, Window: time.Second},
			},
			Sources: []Source{
				listed("encryptionScopes", keyVaults), seldom(listed("objectReplicationPolicies", storageAccounts)),
				diagnosticsOf("blobServices/default"), seldom(diagnosticsOf("fileServices/default")),
				seldom(diagnosticsOf("queueServices/default")), seldom(diagnosticsOf("tableServices/default")),
			},
			Names: []NameRule{
				{Paths{
					"objectReplicationPolicies/properties.destinationAccount",
					"objectReplicationPolicies/properties.sourceAccount",
				}, "Microsoft.Storage/storageAccounts"},
			},
		},
		Type{
			Name:        "Microsoft.Storage/storageAccounts/blobServices/containers",
			Traits:      HoldsData,
			Approval:    NeedsDiscard,
			Protections: []Protection{{When: Is("properties.hasLegalHold", "true"), Why: "is under a legal hold"}},
		},
		Type{
			Name:        "Microsoft.Storage/storageAccounts/blobServices/containers/immutabilityPolicies",
			Protections: []Protection{{When: Is("properties.state", "Locked"), Why: "is locked"}},
			GoneWhen:    Is("properties.state", "Deleted"),
		},
		// By default a share's delete takes its snapshots along.
		Type{
			Name:   "Microsoft.Storage/storageAccounts/fileServices/shares",
			Traits: HoldsData,
			Parameters: []Parameter{
				{Name: "$include", Value: "none"},
				{
					Name: "$include", Value: "leased-snapshots", Occasion: WithDiscard, Destroys: "its snapshots",
					Codes: errcode.ShareHasSnapshots,
				},
			},
		},

		Type{Name: "Microsoft.StorageCache/amlFilesystems", Duration: 14 * time.Minute},
		Type{Name: "Microsoft.StorageCache/caches", Duration: 5 * time.Minute},
		Type{Name: "Microsoft.StorageCache/caches/storageTargets", Duration: 2 * time.Minute, Parameters: overriding("force", "the writes that are still in the cache")},

		Type{Name: "Microsoft.StorageMover", References: []Rule{{Ignored, Paths{"**.jobRuns"}}}},

		Type{
			Name:             "Microsoft.StorageSync/storageSyncServices",
			BlockingChildren: []Listing{{Path: "{id}/syncGroups"}, {Path: "{id}/registeredServers"}},
		},
		// Sources differ on which kind of endpoint must go first, so both are tried together.
		Type{Name: "Microsoft.StorageSync/storageSyncServices/syncGroups/cloudEndpoints", Removal: DeleteFirst},
		Type{Name: "Microsoft.StorageSync/storageSyncServices/syncGroups/serverEndpoints", Removal: DeleteFirst},
	)
}
