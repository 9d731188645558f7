package errcode

import "strings"

// Common holds the codes whose class is the same for every request, and those whose words would mislead.
// docs/services.md lists it.
var Common = []struct {
	Kind  Kind
	Class Class
	Codes Set
}{
	{Specific, NotFound, split(`ResourceNotFound ResourceGroupNotFound ParentResourceNotFound`)},
	{Specific, InUse, split(`
		AccountIsLocked CannotDeleteResource InUseNetworkSecurityGroupCannotBeDeleted InUseRouteTableCannotBeDeleted
		InUseSubnetCannotBeDeleted InUseSubnetCannotBeUpdated LeaseIdMissing LoadBalancerInUseByVirtualMachineScaleSet
		NicInUse NicInUseWithPrivateEndpoint PublicIPAddressCannotBeDeleted PublicIPAddressInUse SnapshotsPresent
		StorageAccountInUse SubnetMissingRequiredDelegation VnetAddressSpaceCannotChangeDueToPeerings`)},
	{Specific, Busy, split(`
		AnotherOperationInProgress CanceledAndSupersededDueToAnotherOperation DeploymentActive NicReservedForAnotherVm
		OperationPreempted PrincipalNotFound ResourceGroupBeingDeleted RetryableErrorDueToAnotherOperation ServiceBusy
		ServiceLocked StorageAccountIsNotProvisioned`)},
	{Specific, DependencyFailed, split(`ParentResourceIsInFailedState`)},
	{Specific, Conflict, split(`ConditionNotMet ResendWithheld RoleAssignmentExists`)}, // the second is from package armretry
	{Specific, Throttled, split(`ResourceRequestsThrottled SubscriptionRequestsThrottled TenantRequestsThrottled`)},
	{Specific, Transient, split(`BadGateway GatewayAuthenticationFailed GatewayTimeout RequestTimeout ServerTimeout`)},
	{Specific, Locked, split(`ScopeLocked`)},
	{Specific, Denied, split(`
		AuthorizationFailed DenyAssignmentAuthorizationFailed DisallowedProvider LinkedAccessCheckFailed
		LinkedAuthorizationFailed ReadOnlyDisabledSubscription RequestDisallowedByAzure RequestDisallowedByPolicy
		SubscriptionStateForbidden`)},
	{Specific, Unauthenticated, split(`
		AuthenticationFailed ExpiredAuthenticationToken InvalidAuthenticationToken InvalidAuthenticationTokenAudience
		InvalidAuthenticationTokenTenant`)},
	{Specific, Quota, split(`
		AllocationFailed LocationIsOfferRestricted OverconstrainedAllocationRequest NotAvailableForSubscription ProvisioningDisabled
		ProvisionNotSupportedForRegion QuotaExceeded RegionDoesNotAllowProvisioning SkuNotAvailable SubnetIsFull
		ResourcesForSkuUnavailable ZonalAllocationFailed`)},
	{Specific, Invalid, split(`
		DnsRecordInUse HttpResourceNotFound InitiatingCircuitNotProvisioned ServiceProviderNotProvisioned
		InvalidApiVersionParameter InvalidResourceNamespace InvalidResourceReference InvalidResourceType
		InvalidSubscriptionId LinkedInvalidPropertyId LocationNotAvailableForResourceType MissingApiVersionParameter
		MissingSubscription MissingSubscriptionRegistration NoRegisteredProviderFound PlatformImageNotFound
		MarketplacePurchaseEligibilityFailed PropertyChangeNotAllowed ResourcePurchaseValidationFailed
		ResourceTypeNotSupported StorageAccountAlreadyTaken SubscriptionNotFound SubscriptionNotRegistered`)},
	{Specific, Failed, split(`OSProvisioningTimedOut VMAgentStatusCommunicationError VMExtensionProvisioningError VMStartTimedOut`)},

	{Stateful, Busy, split(`ReferencedResourceNotProvisioned ResourceNotProvisioned`)},

	{Wrapper, Failed, split(`Canceled DeploymentFailed Failed MultipleErrorsOccurred ResourceDeploymentFailure ResourceOperationFailure`)},
	{Wrapper, Invalid, split(`InvalidTemplateDeployment PreflightValidationCheckFailed`)},
	{Wrapper, InUse, split(`ResourceGroupDeletionBlocked`)},
	{Wrapper, Busy, split(`RetryableError`)},
	{Wrapper, Transient, split(`ResourceGroupDeletionTimeout`)},

	{Vague, NotFound, split(`NotFound`)},
	{Vague, Invalid, split(`BadRequest ConflictingUserInput InvalidParameter OperationNotAllowed`)},
	{Vague, Conflict, split(`Conflict EtagMismatch PreconditionFailed`)},
	{Vague, Throttled, split(`TooManyRequests`)},
	{Vague, Transient, split(`InternalError InternalExecutionError InternalOperationError InternalServerError ServiceUnavailable`)},
	{Vague, Denied, split(`Forbidden`)},
	{Vague, Unauthenticated, split(`Unauthorized`)},
}

// The codes of ARM itself that say more than their class does.
var (
	// WrongVersion says that another api-version may work. Providers make up more, such as UnsupportedApiVersion.
	WrongVersion = split(`InvalidResourceType NoRegisteredProviderFound ResourceTypeNotSupported`)
	// SubscriptionThrottled says that ARM throttled the caller for a whole subscription or tenant.
	SubscriptionThrottled = split(`SubscriptionRequestsThrottled TenantRequestsThrottled`)
	// Preempted says that the operation had begun, and that a newer one has ended it.
	Preempted = split(`CanceledAndSupersededDueToAnotherOperation OperationPreempted`)
	// Changed says that the resource no longer has the ETag that the write was made for.
	Changed = split(`ConditionNotMet EtagMismatch PreconditionFailed`)
	// WriteDenied holds the codes of a 403 that can only be about a write.
	WriteDenied = split(`DenyAssignmentAuthorizationFailed LinkedAuthorizationFailed RequestDisallowedByPolicy`)
)

// MayLag holds the codes with which a create or an update is refused because of another resource that may be about
// to go, or to be repaired.
var MayLag = split(`NicInUse ReferencedResourceNotProvisioned`)

// noCollection says, for any type, that a resource's kind or tier has no such children. A subscription that
// has not registered a provider has none of its extensions either.
var noCollection = split(`
	FeatureNotSupportedForAccount MethodNotAllowedInPricingTier MissingSubscriptionRegistration
	ResourceTypeNotSupported SkuNotSupported SubscriptionNotRegistered`)

func split(codes string) Set { return strings.Fields(codes) }
