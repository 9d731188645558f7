package catalog

import "time"

func init() {
	register(
		Type{Name: "Microsoft.Cache", References: []Rule{{Ignored, Paths{"properties.linkedServers", "**.linkedDatabases"}}}},
		Type{
			Name:     "Microsoft.Cache/redis",
			Duration: 4 * time.Minute,
			Steps: []BeforeStep{{
				Name: "end its geo-replication", For: "{id}/linkedServers", When: Is("properties.linkedRedisCacheId"),
				Request: Request{Method: "DELETE", Path: "{id}"}, Approval: NeedsModify, AffectsAt: "properties.linkedRedisCacheId",
			}},
			HostLabels: []string{"redis"},
		},
		Type{Name: "Microsoft.Cache/redis/accessPolicyAssignments", Duration: 90 * time.Second},
		Type{Name: "Microsoft.Cache/redis/linkedServers", Traits: NeedsListing, UnsupportedIn: []Condition{Is("properties.sku.name", "Basic", "Standard")}, Duration: 90 * time.Second},
		Type{Name: "Microsoft.Cache/redisEnterprise", Duration: 7 * time.Minute},
		Type{Name: "Microsoft.Cache/redisEnterprise/databases", Removal: DeleteFirst},
	)
}
