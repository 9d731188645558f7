package catalog

import (
	"time"

	"github.com/disarm/disarm/internal/armid"
)

// This file describes the services that run containers and microservices.

// forceWithoutAgent ends a delete that waits for the agent in a cluster, which may never answer. It removes only
// Azure's record, so what the agent has installed may stay in the cluster.
var forceWithoutAgent = []Parameter{
	{Name: "forceDelete", Value: "true", Occasion: WithForce},
	{
		Name: "forceDelete", Value: "true", Occasion: WithDiscard, HangsAfter: 30 * time.Minute,
		Destroys: "Azure's record of what may still be installed in the cluster",
	},
}

func init() {
	register(
		Type{Name: "Microsoft.App/connectedEnvironments", EnforcedUsers: []string{"Microsoft.App/containerApps"}},
		Type{
			Name: "Microsoft.App/containerApps",
			Publishes: Paths{
				"properties.configuration.ingress.customDomains.name", "properties.configuration.ingress.fqdn",
				"properties.latestRevisionFqdn",
			},
		},
		Type{
			Name: "Microsoft.App/managedEnvironments",
			// A certificate has the host name of the app that uses it.
			References: []Rule{{Watches, Paths{"certificates/properties.subjectName", "managedCertificates/properties.subjectName"}}},
			Users: []Listing{
				{Path: "{subscription}/providers/Microsoft.App/containerApps"}, {Path: "{subscription}/providers/Microsoft.App/jobs"},
			},
			EnforcedUsers: []string{"Microsoft.App/builders", "Microsoft.App/containerApps", "Microsoft.App/jobs"},
			Duration:      16 * time.Minute,
			Sources: []Source{
				listed("daprComponents"),
				listed("certificates", keyVaults, identities),
				listed("storages", storageAccounts),
			},
		},
		Type{Name: "Microsoft.App/managedEnvironments/certificates", EnforcedUsers: []string{"Microsoft.App/containerApps"}},
		Type{Name: "Microsoft.App/managedEnvironments/managedCertificates", EnforcedUsers: []string{"Microsoft.App/containerApps"}},
		Type{Name: "Microsoft.App/sessionPools", Duration: 5 * time.Minute},

		Type{
			Name:    "Microsoft.AppPlatform/spring",
			Sources: []Source{listed("storages", storageAccounts), listed("certificates", keyVaults)},
		},
		Type{Name: "Microsoft.AppPlatform/spring/applicationAccelerators", Duration: 75 * time.Second},
		Type{Name: "Microsoft.AppPlatform/spring/storages", UnsupportedIn: []Condition{Is("sku.tier", "Basic", "StandardGen2")}},

		Type{Name: "Microsoft.ContainerInstance/containerGroups", Publishes: Paths{"properties.ipAddress.fqdn"}},

		Type{
			Name:       "Microsoft.ContainerRegistry/registries",
			Traits:     HoldsData,
			HostLabels: []string{"azurecr"},
			Publishes:  Paths{"properties.loginServer", "properties.dataEndpointHostNames"},
			Sources:    []Source{listed("credentialSets", keyVaults)},
		},
		Type{Name: "Microsoft.ContainerRegistry/registries/agentPools", Duration: 2 * time.Minute},
		Type{Name: "Microsoft.ContainerRegistry/registries/credentialSets", UnsupportedIn: []Condition{Is("sku.name", "Basic")}},
		Type{
			Name:          "Microsoft.ContainerRegistry/registries/tokens",
			EnforcedUsers: []string{"Microsoft.ContainerRegistry/registries/connectedRegistries"},
			Users:         []Listing{{Path: "{parent}/connectedRegistries"}},
		},

		Type{
			Name:       "Microsoft.ContainerService/fleets",
			References: []Rule{{History, Paths{"updateRuns/properties.status"}}},
			Duration:   3 * time.Minute,
		},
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

		Type{
			Name:       "Microsoft.KubernetesConfiguration/extensions",
			Parameters: forceWithoutAgent,
			Extension: &Extension{
				On:     []string{"Microsoft.ContainerService/managedClusters", "Microsoft.Kubernetes/connectedClusters"},
				Source: &Source{Request: Request{Path: "{id}/providers/Microsoft.KubernetesConfiguration/extensions"}},
			},
		},
		Type{
			Name:       "Microsoft.KubernetesConfiguration/fluxConfigurations",
			Parameters: forceWithoutAgent,
			Extension: &Extension{
				On:     []string{"Microsoft.ContainerService/managedClusters", "Microsoft.Kubernetes/connectedClusters"},
				Source: &Source{Request: Request{Path: "{id}/providers/Microsoft.KubernetesConfiguration/fluxConfigurations"}},
			},
		},

		Type{
			Name:       "Microsoft.RedHatOpenShift/openShiftClusters",
			References: []Rule{{Owns, Paths{"properties.clusterProfile.resourceGroupId", "**.effectiveOutboundIps"}}},
			Duration:   11 * time.Minute,
		},

		Type{Name: "Microsoft.ServiceFabric/clusters/applications", Duration: 2 * time.Minute},
		Type{Name: "Microsoft.ServiceFabric/clusters/applicationtypes", Duration: 2 * time.Minute},
		Type{Name: "Microsoft.ServiceFabric/clusters/applicationtypes/versions", Duration: 90 * time.Second},
		Type{Name: "Microsoft.ServiceFabric/managedClusters", Duration: 4 * time.Minute},
		Type{Name: "Microsoft.ServiceFabric/managedclusters/nodetypes", Duration: 20 * time.Minute},
	)
}

// scaleSetsOfPool finds an agent pool's scale set, which only a tag in the cluster's node group ties to the pool.
func scaleSetsOfPool(pool armid.ID, _ map[string]any) []Cascade {
	return []Cascade{{FromParent: true, Listing: Listing{
		Path:  "{subscription}/resourceGroups/{properties.nodeResourceGroup}/providers/Microsoft.Compute/virtualMachineScaleSets",
		Where: Is("tags.aks-managed-poolName", pool.Name()),
	}}}
}
