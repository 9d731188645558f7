package catalog

import "time"

func init() {
	register(
		Type{
			Name: "Microsoft.NetApp/netAppAccounts",
			BlockingChildren: []Listing{
				{Path: "{id}/capacityPools"},
				{Path: "{id}/backupPolicies"},
				{Path: "{id}/backupVaults"},
				{Path: "{id}/snapshotPolicies"},
			},
		},
		Type{Name: "Microsoft.NetApp/netappaccounts/accountbackups", Duration: 3 * time.Minute},
		Type{Name: "Microsoft.NetApp/netAppAccounts/backupVaults", BlockingChildren: []Listing{{Path: "{id}/backups"}}},
		Type{Name: "Microsoft.NetApp/netAppAccounts/backupVaults/backups", Approval: NeedsDiscard},
		Type{Name: "Microsoft.NetApp/netAppAccounts/capacityPools", Traits: NeedsListing, Removal: DeleteFirst, BlockingChildren: []Listing{{Path: "{id}/volumes"}}},
		Type{
			Name:    "Microsoft.NetApp/netAppAccounts/capacityPools/volumes",
			Traits:  NeedsListing,
			Removal: DeleteFirst,
			Steps: []BeforeStep{
				{
					Name: "break its replication", When: Is("properties.dataProtection.replication.endpointType", "dst"),
					Request:  Request{Method: "POST", Path: "{id}/breakReplication", Body: `{"forceBreakReplication": true}`},
					Approval: NeedsModify, AffectsAt: "properties.dataProtection.replication.remoteVolumeResourceId",
				},
				{
					Name: "delete its replication", When: Is("properties.dataProtection.replication.endpointType", "dst"),
					Request:  Request{Method: "POST", Path: "{id}/deleteReplication"},
					Approval: NeedsModify, AffectsAt: "properties.dataProtection.replication.remoteVolumeResourceId",
				},
			},
		},
	)
}
