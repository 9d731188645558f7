package resend

import (
	"slices"
	"strings"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/jsonpath"
)

// This file holds the exceptions to the general rule, by which an inline child is any item of a list whose id
// lies under the resource's own. The names come from recorded bodies and from Microsoft's REST specs.

// names is a set of the names of members. ARM ignores their case.
type names []string

func (n names) has(name string) bool {
	return slices.ContainsFunc(n, func(known string) bool { return strings.EqualFold(known, name) })
}

var (
	// serviceLinks are put into a subnet by the services that use it. Nobody deletes one: it goes some minutes
	// after its service.
	serviceLinks = names{"resourceNavigationLinks", "serviceAssociationLinks"}

	// keptByARM are the lists of children that stay when a write of their parent leaves them out.
	keptByARM = append(names{
		"containerNetworkInterfaces", "defaultSecurityRules", "extensions", "peeredConnections", "privateEndpointConnections",
		"privateLinkResources", "resources", "restorePoints", "rulesEngines", "sharedPrivateLinkResources", "tapConfigurations",
		"userProvidedFunctionApps",
	}, serviceLinks...)

	// required are the members without which their resource cannot exist. So nobody has added their only item.
	required = names{"ipConfigurations", "networkInterfaces", "osDisk", "privateLinkServiceConnections"}
)

// attachment is a member whose items are no children, and that others add to.
type attachment struct {
	in, name string // the member is name, in the object at the path in
	// keys are the paths that identify an item. The first that two items both have decides whether they are the same.
	keys []string
}

var attachments = []attachment{
	{"properties.storageProfile", "dataDisks", []string{"managedDisk.id", "vhd.uri", "name", slot}},
	{"properties.virtualMachineProfile.storageProfile", "dataDisks", []string{"name", slot}},
	{"properties.storageProfile", "osDisk", []string{"managedDisk.id", "vhd.uri"}},
	{"properties.networkProfile", "networkInterfaces", []string{"id"}},
	{"properties", "accessPolicies", []string{"objectId"}},
}

// slot is the weakest key of a disk. Two writers can choose the same one, so their disks must also have one [origin].
const slot = "lun"

// origin says whether a disk was attached, or made with the machine, and from what.
func origin(disk object) string { return strings.ToLower(jsonpath.String(disk, "createOption")) }

// isMadeByARM reports whether ARM itself has put an item into a list that others write. A machine gets the data
// disks of its image, and a backend pool shows the NICs that refer to it.
func isMadeByARM(item object) bool {
	return origin(item) == "fromimage" && jsonpath.Text(item, slot) != "" || jsonpath.Text(item, "properties.networkInterfaceIPConfiguration.id") != ""
}

// checksETags reports whether id's provider is known to refuse a write whose If-Match does not hold.
func checksETags(id armid.ID) bool {
	return strings.HasPrefix(id.TypeKey(), "microsoft.network/") ||
		names{"Microsoft.Compute/virtualMachines", "Microsoft.Compute/virtualMachineScaleSets"}.has(id.Type())
}
