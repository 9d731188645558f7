package fakearm

import (
	"net/http"
	"strings"
)

// use is a kind of reference that Azure acts on. An id that fits no row is only text to the fake.
type use struct {
	target string // its type; "" for any
	holder string // a part of the holder's type; "" for any
	via    string // the property that holds the id, or the {"id": …}

	back        string // the target's read-only property that names the holder
	form        backForm
	wholeHolder bool // back names the resource that the holder is embedded in

	allowsDelete bool   // the target can be deleted all the same
	owner        bool   // the holder belongs to the target, and goes with it
	deleteOption bool   // a deleteOption beside the id can take the target along
	association  string // the name of the service association link that it puts in a subnet
	shownAs      string // how a refusal gives the holder, where not by its id
}

type backForm int

const (
	referenceList backForm = iota
	oneReference
	topLevelID
)

// uses is searched in order.
//
// The names of service association links are inferred, except App Service's. So is a subnet's refusal that names a
// cluster or another injected service: Azure names what that service has put in the subnet.
var uses = []*use{
	{target: subnetType, holder: "applicationgateways/gatewayipconfigurations", via: "subnet", back: "applicationGatewayIPConfigurations"},
	{target: subnetType, holder: "privatelinkconfigurations/ipconfigurations", via: "subnet", back: "privateLinkIpConfigurations"},
	{target: subnetType, holder: endpointType, via: "subnet", back: "privateEndpoints"},
	{target: subnetType, holder: "ipconfigurations", via: "subnet", back: "ipConfigurations"},
	{target: subnetType, holder: network, via: "subnet"},
	{target: subnetType, holder: compute, via: "subnet"},
	{target: subnetType, holder: "microsoft.web/sites", via: "virtualNetworkSubnetId", association: "AppServiceLink"},
	{target: subnetType, holder: "microsoft.app/managedenvironments", via: "infrastructureSubnetId", association: "legionservicelink"},
	{target: subnetType, holder: "microsoft.containerinstance/", via: "subnetIds", association: "acisal"},
	{target: subnetType, holder: "/flexibleservers", via: "delegatedSubnetResourceId", association: "flexibleServerLink"},
	{target: subnetType, holder: clusterType, via: "vnetSubnetID"},
	{target: subnetType, holder: clusterType, via: "podSubnetID"},
	{target: subnetType, holder: "microsoft.sql/", via: "subnetId"},
	{target: subnetType, holder: "microsoft.netapp/", via: "subnetId"},
	{target: subnetType, holder: "microsoft.cache/redis", via: "subnetId"},
	{target: subnetType, holder: "microsoft.kusto/clusters", via: "subnetId"},
	{target: subnetType, holder: "microsoft.aad/domainservices", via: "subnetId"},
	{target: subnetType, holder: "microsoft.redhatopenshift/", via: "subnetId"},
	{target: subnetType, holder: "microsoft.hdinsight/clusters", via: "subnet"},
	{target: subnetType, holder: "microsoft.servicenetworking/", via: "subnet"},
	{target: subnetType, holder: "microsoft.web/hostingenvironments", via: "virtualNetwork"},
	{target: subnetType, holder: "microsoft.appplatform/", via: "appSubnetId"},
	{target: subnetType, holder: "microsoft.appplatform/", via: "serviceRuntimeSubnetId"},
	{target: subnetType, holder: "/flexibleservers", via: "subnetArmResourceId"},
	{target: subnetType, via: "delegatedSubnetId"},
	{target: subnetType, holder: "microsoft.apimanagement/", via: "subnetResourceId",
		shownAs: "{subscription}/providers/Microsoft.ApiManagement/service?vnetResourceGuid={guid}&subnet={subnet}&api-version=2016-07-07"},
	{target: subnetType, holder: cognitiveType, via: "subnetArmId", association: "legionservicelink"},
	{target: vnetType, holder: network + "dnsresolvers", via: "virtualNetwork"},

	{target: nsgType, holder: subnetType, via: "networkSecurityGroup", back: "subnets"},
	{target: nsgType, holder: "networkinterfaces", via: "networkSecurityGroup", back: "networkInterfaces"},
	{target: nsgType, holder: scaleSetType, via: "networkSecurityGroup"},
	{target: nsgType, holder: "flowlogs", via: "targetResourceId", back: "flowLogs", allowsDelete: true},
	{target: vnetType, holder: "flowlogs", via: "targetResourceId", back: "flowLogs", allowsDelete: true},
	{target: network + "routetables", holder: subnetType, via: "routeTable", back: "subnets"},
	{target: network + "natgateways", holder: subnetType, via: "natGateway", back: "subnets"},
	{target: network + "ddosprotectionplans", holder: vnetType, via: "ddosProtectionPlan", back: "virtualNetworks"},
	{target: network + "ddosprotectionplans", holder: publicIPType, via: "ddosProtectionPlan", back: "publicIPAddresses"},
	{target: network + "serviceendpointpolicies", holder: subnetType, via: "serviceEndpointPolicies", back: "subnets"},
	{target: network + "applicationsecuritygroups", via: "applicationSecurityGroups"},
	{target: network + "applicationsecuritygroups", via: "sourceApplicationSecurityGroups"},
	{target: network + "applicationsecuritygroups", via: "destinationApplicationSecurityGroups"},

	{target: publicIPType, holder: network + "natgateways", via: "publicIpAddresses", back: "natGateway", form: oneReference},
	{target: publicIPType, holder: network, via: "publicIPAddress", back: "ipConfiguration", form: oneReference, deleteOption: true},
	{target: network + "publicipprefixes", holder: network + "natgateways", via: "publicIpPrefixes", back: "natGateway", form: oneReference},
	{target: network + "publicipprefixes", holder: publicIPType, via: "publicIPPrefix", back: "publicIPAddresses"},
	{target: network + "publicipprefixes", via: "publicIPPrefix"},
	{target: network + "publicipprefixes", holder: clusterType, via: "publicIPPrefixes"},
	{target: publicIPType, holder: clusterType, via: "publicIPs"},
	{target: network + "customipprefixes", holder: network + "publicipprefixes", via: "customIPPrefix"},

	{target: balancerType + "/backendaddresspools", holder: "networkinterfaces", via: "loadBalancerBackendAddressPools", back: "backendIPConfigurations"},
	{target: balancerType + "/backendaddresspools", holder: scaleSetType, via: "loadBalancerBackendAddressPools"},
	{target: balancerType + "/backendaddresspools", holder: "/loadbalancingrules", via: "backendAddressPool", back: "loadBalancingRules"},
	{target: balancerType + "/backendaddresspools", holder: "/loadbalancingrules", via: "backendAddressPools", back: "loadBalancingRules"},
	{target: balancerType + "/backendaddresspools", holder: "/outboundrules", via: "backendAddressPool", back: "outboundRules"},
	{target: balancerType + "/backendaddresspools", holder: "/inboundnatrules", via: "backendAddressPool", back: "inboundNatRules"},
	{target: balancerType + "/inboundnatrules", holder: "networkinterfaces", via: "loadBalancerInboundNatRules", back: "backendIPConfiguration", form: oneReference},
	{target: balancerType + "/inboundnatpools", holder: scaleSetType, via: "loadBalancerInboundNatPools"},
	{target: balancerType + "/probes", holder: "/loadbalancingrules", via: "probe", back: "loadBalancingRules"},
	{target: balancerType + "/probes", holder: scaleSetType, via: "healthProbe"},
	{target: balancerType + "/frontendipconfigurations", holder: "/loadbalancingrules", via: "frontendIPConfiguration", back: "loadBalancingRules"},
	{target: balancerType + "/frontendipconfigurations", holder: "/inboundnatrules", via: "frontendIPConfiguration", back: "inboundNatRules"},
	{target: balancerType + "/frontendipconfigurations", holder: "/inboundnatpools", via: "frontendIPConfiguration", back: "inboundNatPools"},
	{target: balancerType + "/frontendipconfigurations", holder: "/outboundrules", via: "frontendIPConfigurations", back: "outboundRules"},
	{target: balancerType + "/frontendipconfigurations", holder: linkServiceType, via: "loadBalancerFrontendIpConfigurations"},
	{target: balancerType + "/frontendipconfigurations", holder: network, via: "gatewayLoadBalancer"},

	{target: appGatewayType + "/backendaddresspools", holder: "networkinterfaces", via: "applicationGatewayBackendAddressPools", back: "backendIPConfigurations"},
	{target: appGatewayType + "/backendaddresspools", holder: scaleSetType, via: "applicationGatewayBackendAddressPools"},
	{target: appGatewayType + "/backendaddresspools", holder: "/requestroutingrules", via: "backendAddressPool", back: "requestRoutingRules"},
	{target: appGatewayType + "/backendhttpsettingscollection", holder: "/requestroutingrules", via: "backendHttpSettings", back: "requestRoutingRules"},
	{target: appGatewayType + "/httplisteners", holder: "/requestroutingrules", via: "httpListener", back: "requestRoutingRules"},
	{target: appGatewayType + "/frontendports", holder: "/httplisteners", via: "frontendPort", back: "httpListeners"},
	{target: appGatewayType + "/frontendipconfigurations", holder: "/httplisteners", via: "frontendIPConfiguration", back: "httpListeners"},
	{target: network + "applicationgatewaywebapplicationfirewallpolicies", holder: appGatewayType, via: "firewallPolicy", back: "applicationGateways", wholeHolder: true},

	{target: network + "firewallpolicies", holder: network + "azurefirewalls", via: "firewallPolicy", back: "firewalls"},
	{target: network + "firewallpolicies", holder: network + "firewallpolicies", via: "basePolicy", back: "childPolicies"},
	{target: network + "ipgroups", holder: network + "azurefirewalls", via: "sourceIpGroups", back: "firewalls"},
	{target: network + "ipgroups", holder: network + "azurefirewalls", via: "destinationIpGroups", back: "firewalls"},
	{target: network + "ipgroups", holder: network, via: "sourceIpGroups"},
	{target: network + "ipgroups", holder: network, via: "destinationIpGroups"},
	{target: network + "virtualwans", holder: network + "virtualhubs", via: "virtualWan", back: "virtualHubs"},
	{target: network + "virtualwans", holder: network + "vpnsites", via: "virtualWan", back: "vpnSites"},
	{target: network + "virtualhubs", holder: network, via: "virtualHub"},
	{target: network + "vpnserverconfigurations", holder: network + "p2svpngateways", via: "vpnServerConfiguration"},
	{target: network + "vpnsites", holder: network + "vpngateways", via: "remoteVpnSite"},
	{target: network + "virtualnetworkgateways", holder: network + "connections", via: "virtualNetworkGateway1"},
	{target: network + "virtualnetworkgateways", holder: network + "connections", via: "virtualNetworkGateway2"},
	{target: network + "localnetworkgateways", holder: network + "connections", via: "localNetworkGateway2"},
	{target: network + "dnsresolvers/outboundendpoints", holder: network + "dnsforwardingrulesets", via: "dnsResolverOutboundEndpoints"},
	{target: linkServiceType, holder: endpointType, via: "privateLinkServiceId"},
	{holder: endpointType, via: "privateLinkServiceId", allowsDelete: true},

	{target: nicType, holder: vmType, via: "networkInterfaces", back: "virtualMachine", form: oneReference, deleteOption: true},
	{target: diskType, holder: vmType, via: "managedDisk", back: "managedBy", form: topLevelID, deleteOption: true},
	{target: compute + "availabilitysets", holder: vmType, via: "availabilitySet", back: "virtualMachines"},
	{target: compute + "hostgroups", holder: vmType, via: "hostGroup"},
	{target: compute + "hostgroups/hosts", holder: vmType, via: "host", back: "virtualMachines"},
	{target: compute + "proximityplacementgroups", holder: scaleSetType, via: "proximityPlacementGroup", back: "virtualMachineScaleSets"},
	{target: compute + "proximityplacementgroups", holder: vmType, via: "proximityPlacementGroup", back: "virtualMachines"},
	{target: compute + "proximityplacementgroups", holder: compute + "availabilitysets", via: "proximityPlacementGroup", back: "availabilitySets"},
	{target: compute + "diskencryptionsets", holder: vmType, via: "diskEncryptionSet"},
	{target: compute + "diskencryptionsets", holder: compute + "images", via: "diskEncryptionSet"},
	{target: compute + "diskencryptionsets", holder: compute, via: "secureVMDiskEncryptionSetId"},
	{target: compute + "diskencryptionsets", holder: compute, via: "diskEncryptionSetId"},
	{target: compute + "diskaccesses", holder: compute, via: "diskAccessId"},

	{target: "microsoft.web/serverfarms", holder: "microsoft.web/sites", via: "serverFarmId"},
	{target: "microsoft.app/managedenvironments", holder: "microsoft.app/", via: "managedEnvironmentId"},
	{target: "microsoft.app/managedenvironments", holder: "microsoft.app/", via: "environmentId"},
	{target: "microsoft.authorization/policydefinitions", holder: "microsoft.authorization/policyassignments", via: "policyDefinitionId"},

	{target: ruleType, holder: ruleAssociationType, via: "dataCollectionRuleId", allowsDelete: true},
	{target: insights + "datacollectionendpoints", holder: ruleAssociationType, via: "dataCollectionEndpointId", allowsDelete: true},
	{target: postgresType, holder: postgresType, via: "sourceServerResourceId", allowsDelete: true},
	{target: mysqlType, holder: mysqlType, via: "sourceServerResourceId", allowsDelete: true},
	{target: sqlServerType + "/elasticpools", holder: sqlDatabaseType, via: "elasticPoolId"},
	{target: netAppType + "/snapshotpolicies", holder: volumeType, via: "snapshotPolicyId", allowsDelete: true},

	{target: endpointType, holder: nicType, via: "privateEndpoint", owner: true},
	{target: linkServiceType, holder: nicType, via: "privateLinkService", owner: true},
	{target: endpointType, holder: "/privateendpointconnections", via: "privateEndpoint", owner: true},
	{holder: associationType, via: "link", owner: true},
	{holder: groupType, via: "managedBy", owner: true},
}

func useOf(holder, via, target string) *use {
	for _, u := range uses {
		if (u.target == "" || u.target == target) && strings.EqualFold(u.via, via) && strings.Contains(holder, u.holder) {
			return u
		}
	}
	return nil
}

func (u *use) blocks() bool { return !u.allowsDelete && !u.owner }

// backReferences holds, for each target type, the uses that it shows.
var backReferences = func() map[string][]*use {
	byType := map[string][]*use{}
	for _, u := range uses {
		if u.back != "" {
			byType[u.target] = append(byType[u.target], u)
		}
	}
	return byType
}()

// errorTemplate is how a provider refuses to remove what is in use. In the message, {id} and {name} are
// the used resource; {user} is the first holder and {users} all; {owner} is the first holder's
// top-level resource; {names} are the holders' names, {count} their number, and {parts} the used children.
type errorTemplate struct {
	status        int
	code, message string
}

const subnetInUse = "Subnet {name} is in use by {user} and cannot be deleted. In order to delete the subnet, delete all the resources within the subnet. See aka.ms/deletesubnet."

// refusals is keyed by the type that is deleted or, failing that, by that of its child in use. The wording for a
// virtual WAN is inferred.
var refusals = map[string]errorTemplate{
	subnetType:                      {http.StatusBadRequest, "InUseSubnetCannotBeDeleted", subnetInUse},
	nicType:                         {http.StatusBadRequest, "NicInUse", "Network Interface {id} is used by existing resource {user}. In order to delete the network interface, it must be dissociated from the resource. To learn more, see aka.ms/deletenic."},
	publicIPType:                    {http.StatusBadRequest, "PublicIPAddressCannotBeDeleted", "Public IP address {id} can not be deleted since it is still allocated to resource {user}. In order to delete the public IP, disassociate/detach the Public IP address from the resource. To learn how to do this, see aka.ms/deletepublicip."},
	nsgType:                         {http.StatusBadRequest, "InUseNetworkSecurityGroupCannotBeDeleted", "Network security group {id} cannot be deleted because it is in use by the following resources: {users}. In order to delete the Network security group, remove the association with the resource(s). To learn how to do this, see aka.ms/deletensg."},
	network + "routetables":         {http.StatusBadRequest, "InUseRouteTableCannotBeDeleted", "Route table {name} is in use and cannot be deleted."},
	network + "ddosprotectionplans": {http.StatusBadRequest, "InUseDdosProtectionPlanCannotBeDeleted", "DDoS Protection Plan {id} cannot be deleted because it is in use with virtual networks {users}."},
	network + "virtualwans":         {http.StatusBadRequest, "InUseVirtualWanCannotBeDeleted", "Cannot proceed with the operation because Virtual WAN has references. The WAN is referenced by {count} Virtual Hubs and VPN Sites."},
	network + "ipgroups":            {http.StatusBadRequest, "IpGroupsHasFirewallPolicyReferences", "IpGroups '{id}' cannot be deleted since there are firewall policies using this resource."},
	linkServiceType:                 {http.StatusBadRequest, "PrivateLinkServiceWithPrivateEndpointConnectionsCannotBeDeleted", "Private link service {id} cannot be deleted since it has {count} private endpoint connection. Please delete all private endpoint connections before deleting the private link service."},
	diskType:                        {http.StatusConflict, "OperationNotAllowed", "Disk {name} is attached to VM {user}."},
	compute + "availabilitysets":    {http.StatusConflict, "OperationNotAllowed", "Availability Set {name} cannot be deleted. Before deleting an Availability Set please ensure that it does not contain any VM."},
	"microsoft.web/serverfarms":     {http.StatusConflict, "Conflict", "Server farm '{name}' cannot be deleted because it has web app(s) {names} assigned to it."},
	sqlServerType + "/elasticpools": {http.StatusBadRequest, "ElasticPoolNotEmpty", "Request to delete an elastic pool that is not empty."},

	"microsoft.authorization/policydefinitions": {http.StatusBadRequest, "InvalidDeletePolicyDefinitionRequest", "The policy definition '{name}' cannot be deleted. It is referenced by the policy assignment '{user}'. Please delete all policy assignments referencing the policy."},
	// Inferred from the recorded ManagedEnvironmentHasBuilders.
	"microsoft.app/managedenvironments": {http.StatusConflict, "ManagedEnvironmentHasContainerApps", "The specified environment {name} cannot be deleted because it still contains {count} ContainerApps."},
}

// refusalsFor replaces refusals where the holder's top-level resource has the outer key's type.
var refusalsFor = map[string]map[string]errorTemplate{
	scaleSetType: {
		balancerType:                          {http.StatusBadRequest, "LoadBalancerInUseByVirtualMachineScaleSet", "Cannot delete load balancer {id} since its child resources {parts} are in use by virtual machine scale set {owner}."},
		balancerType + "/backendaddresspools": {http.StatusBadRequest, "LoadBalancerBackendAddressPoolInUseByVirtualMachineScaleSet", "Cannot remove backend address pool {name} from load balancer since it is in use by virtual machine scale set {owner}."},
		balancerType + "/inboundnatpools":     {http.StatusBadRequest, "LoadBalancerInboundNatPoolInUseByVirtualMachineScaleSet", "Cannot remove inbound nat pool {name} from load balancer since it is in use by virtual machine scale set {owner}."},
		nsgType:                               {http.StatusConflict, "NetworkSecurityGroupInUseByVirtualMachineScaleSet", "Cannot delete network security group {id} since it is in use by virtual machine scale set {owner}."},
	},
	"microsoft.app/jobs": {
		environmentType: {http.StatusConflict, "ManagedEnvironmentHasContainerAppsJobs", "The specified environment {name} cannot be deleted because it still contains {count} ContainerAppsJobs."},
	},
	linkServiceType: {
		balancerType: {http.StatusBadRequest, "CannotDeleteLoadBalancerWithPrivateLinkService", "Cannot delete load balancer {id} since it is referenced by private link service {owner}. Please delete private link service prior to deleting load balancer."},
	},
}

// inferredRefusal stands in where no refusal was recorded, as for a NAT gateway, a firewall policy, a disk encryption
// set or a pool that a NIC uses. Its code is made up, and Azure may allow some of those deletes.
var inferredRefusal = errorTemplate{http.StatusBadRequest, "InUseResourceCannotBeDeleted", "Resource {id} is in use by {user} and cannot be deleted."}

// ownedRefusals is keyed by the type of the owned resource. Only the NIC's is recorded. The group's is inferred:
// AKS refuses the delete of a live cluster's node group only if that group is locked down.
var ownedRefusals = map[string]errorTemplate{
	nicType:   {http.StatusBadRequest, "NicInUseWithPrivateEndpoint", "Network interface {id} cannot be deleted because it is currently in use with an private endpoint ({owner})."},
	groupType: {http.StatusForbidden, "DenyAssignmentAuthorizationFailed", "The client '" + principal + "' with object id '" + principal + "' has permission to perform action 'Microsoft.Resources/subscriptions/resourceGroups/delete' on scope '{id}'; however, the access is denied because of the deny assignment with name 'node resource group deny assignment created by {owner}' at scope '{id}'."},
}
