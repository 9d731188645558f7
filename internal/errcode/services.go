package errcode

import (
	"slices"
	"strings"
)

// Row says what some codes mean for one resource type.
type Row struct {
	Type  string // or a bare provider
	Codes Set

	// Class overrules [Common] and any wording, for Type and the types nested in it. Default: it overrules nothing.
	Class Class
	// Method limits Class to requests with this method.
	Method string
	// Vague makes Class count only if the message explains nothing.
	Vague bool

	// Effect is what the codes mean to a teardown, for exactly Type.
	Effect Effect
}

// Effect is what a code means to a teardown, beyond its class.
type Effect int

// The effects.
const (
	Lasting      Effect = iota + 1 // the delete is refused, and waiting does not help
	NoCollection                   // the listing is refused, because this parent cannot have such children
)

// The refusals that a step or a parameter in the catalog overcomes.
var (
	// API Management has one code for an API that has revisions and for a product that has subscriptions.
	APIManagementInUse = split(`ValidationError`)
	DeploymentActive   = split(`DeploymentActive`)
	RestorePointShared = split(`DiskRestorePointUsedByCustomer`)
	ScaleSetUpgrading  = split(`OperationNotAllowed Conflict`)
	ShareHasSnapshots  = split(`DeleteShareWhenSnapshotLeased ShareHasSnapshots`)
	SubnetInUse        = split(`InUseSubnetCannotBeDeleted`)
)

// Services comes from recorded traffic, public bug reports and Microsoft's documents. It is sorted by type.
// docs/services.md lists the classes and the lasting refusals.
var Services = []Row{
	{Type: "Microsoft.App/connectedEnvironments", Method: "DELETE", Class: InUse, Codes: split(`100026`)},
	{Type: "Microsoft.App/managedEnvironments", Method: "DELETE", Class: InUse, Codes: split(`
		CertificateInUse ManagedEnvironmentHasBuilders ManagedEnvironmentHasContainerApps ManagedEnvironmentHasContainerAppsJobs`)},
	{Type: "Microsoft.Authorization/policyDefinitions", Method: "DELETE", Class: InUse, Vague: true, Codes: split(`InvalidDeletePolicyDefinitionRequest`)},
	{Type: "Microsoft.Authorization/roleDefinitions", Class: InUse, Codes: split(`RoleDefinitionHasAssignments`)},
	{Type: "Microsoft.Cache/redis", Method: "DELETE", Class: InUse, Vague: true, Codes: split(`BadRequest`)},
	{Type: "Microsoft.CognitiveServices/accounts", Class: Busy, Vague: true, Codes: split(`RequestConflict`)},
	{Type: "Microsoft.Compute/restorePointCollections", Class: InUse, Codes: RestorePointShared},
	{Type: "Microsoft.ContainerService/managedClusters", Class: Failed, Codes: split(`PodDrainFailure`)},
	// A pod disruption budget stops the drain, and each further attempt would take as long to fail.
	{Type: "Microsoft.ContainerService/managedClusters/agentPools", Effect: Lasting, Codes: split(`PodDrainFailure`)},
	{Type: "Microsoft.DataFactory/factories/triggers", Method: "DELETE", Class: InUse, Codes: split(`TriggerEnabledCannotUpdate`)},
	{Type: "Microsoft.DataProtection/backupVaults", Class: Invalid, Codes: split(`UserErrorDisableSoftDeleteNotAllowed`)},
	{Type: "Microsoft.DBforPostgreSQL", Class: InUse, Codes: split(`55006`)}, // PostgreSQL's own code for an object in use
	{Type: "Microsoft.DBforPostgreSQL/flexibleServers/backups", Effect: NoCollection, Codes: split(`ServerStoppedError`)},
	// A cluster cannot be deleted in its first four hours.
	{Type: "Microsoft.EventHub/clusters", Class: Busy, Effect: Lasting, Codes: split(`ClusterMoratoriumInEffect`)},
	{Type: "Microsoft.EventHub/namespaces", Class: InUse, Codes: split(`MetadataDRCannotDeleteWhenAliasPresentConflict`)},
	{Type: "Microsoft.Insights/dataCollectionRules", Class: InUse, Codes: split(`ExistingAssociationsPreventDelete`)},
	{Type: "Microsoft.KeyVault/managedHSMs", Method: "DELETE", Class: InUse, Vague: true, Codes: split(`400`)},
	// ARM cannot delete keys and secrets. They go with their vault, or on the data plane.
	{Type: "Microsoft.KeyVault/vaults/keys", Effect: Lasting, Codes: split(`MethodNotAllowed`)},
	{Type: "Microsoft.KeyVault/vaults/secrets", Effect: Lasting, Codes: split(`MethodNotAllowed`)},
	{Type: "Microsoft.Kusto/clusters/databases", Method: "DELETE", Class: Busy, Vague: true, Codes: split(`BadRequest`)},
	{Type: "Microsoft.ManagedIdentity/userAssignedIdentities", Class: Busy, Codes: split(`
		ConcurrentFederatedIdentityCredentialsWritesForSingleManagedIdentity`)},
	{Type: "Microsoft.Media/mediaServices/transforms/jobs", Method: "DELETE", Class: Busy, Codes: split(`BadRequest`)},
	{Type: "Microsoft.Network/ddosProtectionPlans", Class: InUse, Codes: split(`InUseDdosProtectionPlanCannotBeDeleted`)},
	{Type: "Microsoft.Network/ipGroups", Class: InUse, Codes: split(`
		IpGroupsHasFirewallPolicyReferences IpGroupsHasResourceReferences`)},
	{Type: "Microsoft.Network/networkProfiles", Class: InUse, Codes: split(`NetworkProfileAlreadyInUseWithContainerNics`)},
	{Type: "Microsoft.Network/privateLinkServices", Class: InUse, Codes: split(`
		PrivateLinkServiceWithPrivateEndpointConnectionsCannotBeDeleted`)},
	{Type: "Microsoft.OperationalInsights/workspaces", Class: InUse, Codes: split(`
		CannotDeleteWorkspaceWhenLinkedToPrivateLinkScopes`)},
	{Type: "Microsoft.OperationalInsights/workspaces/tables", Method: "DELETE", Class: Invalid, Codes: split(`InvalidParameter`)}, // one of Microsoft's own
	{Type: "Microsoft.ProviderHub/providerRegistrations", Class: Invalid, Codes: split(`
		DecommissionProviderRequiredPropertiesNotFound`)},
	{Type: "Microsoft.RecoveryServices/vaults", Class: InUse, Codes: split(`
		BMSUserErrorPolicyObjectInUse BMSUserErrorVaultDeletionNotAllowed ServiceResourceNotEmptyWithContainerDetails`)},
	{Type: "Microsoft.RecoveryServices/vaults", Class: Invalid, Codes: split(`
		BMSUserErrorDisablingSoftDeleteStateNotAllowed BMSUserErrorSoftDeleteUseVaultApi`)},
	{Type: "Microsoft.Resources/deploymentStacks", Class: Busy, Codes: split(`DeploymentStackInNonTerminalState`)},
	{Type: "Microsoft.Search/searchServices", Class: InUse, Codes: split(`LockedSPLResourceFound`)},
	{Type: "Microsoft.Sql/servers", Class: InUse, Codes: split(`ElasticPoolNotEmpty`)},
	{Type: "Microsoft.Sql/servers", Class: Invalid, Codes: split(`40636`)}, // the master database goes only with its server
	{Type: "Microsoft.Sql/servers/databases", Effect: Lasting, Codes: split(`40636`)},
	{Type: "Microsoft.Storage/storageAccounts", Class: Busy, Codes: split(`
		PendingTransactionAlreadyExists StorageAccountOperationInProgress`)},
	{Type: "Microsoft.Storage/storageAccounts", Class: InUse, Codes: split(`AccountCannotBeDeleted`)},
	{Type: "Microsoft.Storage/storageAccounts", Class: InUse, Codes: ShareHasSnapshots},
	{Type: "Microsoft.Storage/storageAccounts", Class: Invalid, Codes: split(`ContainerImmutabilityPolicyFailure`)},
	// Most of these settings always exist, but a few, such as backup, have a DELETE.
	{Type: "Microsoft.Web/sites/config", Effect: Lasting, Codes: split(`MethodNotAllowed`)},
	{Type: "Microsoft.Web/sites/slots/config", Effect: Lasting, Codes: split(`MethodNotAllowed`)},
	// A link has the name of the site that it links to, so a missing site looks like a missing link.
	{Type: "Microsoft.Web/staticSites/builds/linkedBackends", Method: "PUT", Class: Invalid, Codes: split(`NotFound`)},
	{Type: "Microsoft.Web/staticSites/linkedBackends", Method: "PUT", Class: Invalid, Codes: split(`NotFound`)},
}

// HasEffect reports whether a code has an effect for a type.
func HasEffect(resourceType, code string, effect Effect) bool {
	if effect == NoCollection && noCollection.Has(code) {
		return true
	}
	return slices.ContainsFunc(Services, func(row Row) bool {
		return row.Effect == effect && strings.EqualFold(row.Type, resourceType) && row.Codes.Has(code)
	})
}
