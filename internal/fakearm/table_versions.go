package fakearm

// armVersions are those of ARM's own routes: groups, resources and providers.
var armVersions = []string{
	"2025-04-01", "2025-03-01", "2024-11-01", "2024-07-01", "2024-03-01", "2023-07-01", "2022-12-01", "2022-09-01",
	"2021-04-01", "2020-10-01", "2020-06-01", "2020-01-01", "2019-10-01", "2019-05-01", "2018-05-01", "2016-09-01",
}

// versions is keyed by type or by namespace. As in ARM, previews often head a list, and the last
// entry, which serves as defaultApiVersion, is years old. The lists are inferred.
var versions = map[string][]string{
	"microsoft.network": {
		"2025-05-01-preview", "2025-03-01", "2025-01-01", "2024-07-01", "2024-05-01", "2024-03-01", "2024-01-01",
		"2023-11-01", "2023-09-01", "2023-04-01", "2022-07-01", "2020-11-01", "2020-03-01",
	},
	network + "dnszones":        {"2023-07-01-preview", "2018-05-01"},
	network + "privatednszones": {"2024-06-01", "2020-06-01", "2020-01-01", "2018-09-01"},
	"microsoft.compute":         {"2025-04-01", "2024-11-01", "2024-07-01", "2024-03-01", "2023-09-01", "2023-03-01", "2022-03-01"},
	diskType:                    {"2025-01-02", "2024-03-02", "2023-10-02", "2023-04-02", "2022-03-02"},
	compute + "snapshots":       {"2025-01-02", "2024-03-02", "2023-10-02", "2023-04-02", "2022-03-02"},
	"microsoft.storage":         {"2025-01-01", "2024-01-01", "2023-05-01", "2023-01-01", "2019-06-01"},
	"microsoft.resources":       armVersions,
	lockType:                    {"2020-05-01", "2017-04-01", "2016-09-01"},
	denyAssignmentType:          {"2024-07-01-preview", "2022-04-01"},
	roleAssignmentType:          {"2022-04-01", "2020-10-01-preview", "2015-07-01"},
	"microsoft.containerregistry": {
		"2025-05-01-preview", "2025-04-01", "2023-11-01-preview", "2023-07-01", "2019-05-01",
	},
	"microsoft.insights/diagnosticsettings": {"2021-05-01-preview", "2017-05-01-preview"},
}

var usualVersions = []string{"2025-02-01-preview", "2024-06-01-preview", "2024-06-01", "2023-02-15", "2021-06-01"}

// commonTypes are in their provider's metadata before any such resource exists.
var commonTypes = []string{
	"Microsoft.App/containerApps", "Microsoft.App/managedEnvironments",
	"Microsoft.Authorization/locks", "Microsoft.Authorization/policyAssignments",
	"Microsoft.Authorization/policyDefinitions", "Microsoft.Authorization/roleAssignments",
	"Microsoft.Authorization/roleDefinitions",
	"Microsoft.Cache/redis",
	"Microsoft.Compute/availabilitySets", "Microsoft.Compute/diskAccesses", "Microsoft.Compute/diskEncryptionSets",
	"Microsoft.Compute/disks", "Microsoft.Compute/galleries", "Microsoft.Compute/hostGroups", "Microsoft.Compute/images",
	"Microsoft.Compute/proximityPlacementGroups", "Microsoft.Compute/snapshots",
	"Microsoft.Compute/virtualMachineScaleSets", "Microsoft.Compute/virtualMachineScaleSets/virtualMachines",
	"Microsoft.Compute/virtualMachines", "Microsoft.Compute/virtualMachines/extensions",
	"Microsoft.ContainerRegistry/registries", "Microsoft.ContainerService/managedClusters",
	"Microsoft.DBforMySQL/flexibleServers", "Microsoft.DBforPostgreSQL/flexibleServers",
	"Microsoft.DocumentDB/databaseAccounts", "Microsoft.EventHub/namespaces",
	"Microsoft.Insights/components", "Microsoft.Insights/diagnosticSettings",
	"Microsoft.KeyVault/vaults", "Microsoft.ManagedIdentity/userAssignedIdentities",
	"Microsoft.Network/applicationGateways", "Microsoft.Network/applicationSecurityGroups",
	"Microsoft.Network/azureFirewalls", "Microsoft.Network/bastionHosts", "Microsoft.Network/connections",
	"Microsoft.Network/ddosProtectionPlans", "Microsoft.Network/dnsZones", "Microsoft.Network/firewallPolicies",
	"Microsoft.Network/loadBalancers", "Microsoft.Network/localNetworkGateways", "Microsoft.Network/natGateways",
	"Microsoft.Network/networkInterfaces", "Microsoft.Network/networkSecurityGroups", "Microsoft.Network/networkWatchers",
	"Microsoft.Network/privateDnsZones", "Microsoft.Network/privateDnsZones/virtualNetworkLinks",
	"Microsoft.Network/privateEndpoints", "Microsoft.Network/privateLinkServices", "Microsoft.Network/publicIPAddresses",
	"Microsoft.Network/publicIPPrefixes", "Microsoft.Network/routeTables", "Microsoft.Network/virtualNetworkGateways",
	"Microsoft.Network/virtualNetworks",
	"Microsoft.OperationalInsights/workspaces",
	"Microsoft.Resources/deployments", "Microsoft.Resources/resourceGroups",
	"Microsoft.ServiceBus/namespaces", "Microsoft.Sql/servers", "Microsoft.Sql/servers/databases",
	"Microsoft.Storage/storageAccounts", "Microsoft.Web/serverFarms", "Microsoft.Web/sites",

	"Microsoft.AlertsManagement/smartDetectorAlertRules", "Microsoft.App/jobs", "Microsoft.Authorization/policySetDefinitions",
	"Microsoft.OperationsManagement/solutions", "Microsoft.Network/dnsForwardingRulesets",
	"Microsoft.Authorization/denyAssignments", "Microsoft.Resources/deploymentStacks",
}

// extensionTypes are attached to other resources. They too are always in their provider's metadata.
var extensionTypes = []string{
	"Microsoft.ContainerInstance/serviceAssociationLinks", "Microsoft.EventGrid/eventSubscriptions",
	"Microsoft.Insights/dataCollectionRuleAssociations", "Microsoft.KubernetesConfiguration/extensions",
	"Microsoft.KubernetesConfiguration/fluxConfigurations", "Microsoft.ServiceLinker/linkers",
}

// viewTypes are always in their provider's metadata, and hold no resources of a group.
var viewTypes = []string{
	"Microsoft.ApiManagement/deletedServices", "Microsoft.ApiManagement/locations",
	"Microsoft.AppConfiguration/deletedConfigurationStores", "Microsoft.AppConfiguration/locations",
	"Microsoft.CognitiveServices/deletedAccounts", "Microsoft.CognitiveServices/locations",
	"Microsoft.KeyVault/deletedManagedHSMs", "Microsoft.KeyVault/deletedVaults", "Microsoft.KeyVault/locations",
	"Microsoft.OperationalInsights/deletedWorkspaces", "Microsoft.Web/locations",
}
