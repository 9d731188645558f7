package catalog

import (
	"time"

	"github.com/disarm/disarm/internal/armid"
)

func init() {
	register(
		Type{Name: "Microsoft.ContainerService/fleets", Duration: 3 * time.Minute},
		Type{Name: "Microsoft.ContainerService/fleets/members", Traits: NeedsListing},
		// Everything else that a cluster owns is recognised by being in its node group.
		Type{
			Name: "Microsoft.ContainerService/managedClusters",
			References: []Rule{
				{Owns, Paths{"agentPools/machines/**"}},
				{Soft, Paths{
					"properties.addonProfiles", "properties.azureMonitorProfile", "properties.securityProfile.defender",
					"properties.serviceMeshProfile",
				}},
			},
			Duration: 4 * time.Minute,
			Sources:  []Source{listed("trustedAccessRoleBindings")},
		},
		Type{
			Name:    "Microsoft.ContainerService/managedClusters/agentPools",
			Traits:  Undeclared,
			Removal: DeletedWithParent,
			Hooks:   Hooks{Cascades: scaleSetsOfPool},
		},
	)
}

// scaleSetsOfPool finds an agent pool's scale set, which only a tag in the cluster's node group ties to the pool.
func scaleSetsOfPool(pool armid.ID, _ map[string]any) []Cascade {
	return []Cascade{{FromParent: true, Listing: Listing{
		Path:  "{subscription}/resourceGroups/{properties.nodeResourceGroup}/providers/Microsoft.Compute/virtualMachineScaleSets",
		Where: Is("tags.aks-managed-poolName", pool.Name()),
	}}}
}
