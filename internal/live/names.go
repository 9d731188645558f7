package live

import (
	"crypto/rand"
	"strings"
)

// The tags of a run.
const (
	expiryTag = "DeleteAfter"      // on each group, for a sweeper, in case the run is killed
	keepTag   = "disarm-live-keep" // on the resource that Keep matches; its value is the run's name
)

// names holds the ids of one run's estate.
type names struct {
	run          string // such as "disarm-live-k3f9x2m7qa"; each group's name begins with it
	subscription string // an id, as all that follow are

	// The groups. Only main and user hold the estate.
	main   string // what is torn down
	user   string // uses a part of main, and goes last
	probes string // what single checks make for themselves
	doomed string // deleted whole by one check

	// These are in main, and go in the first teardown.
	network, address, addressNIC, machineNIC, machine, identity string
	storage, storageLock, vault, zone, zoneLink                 string
	detachedNSG                                                 string // a security group that userNIC must let go of

	// These are in main too. Keep matches the machine's disk, which would go with the machine, and keptNIC, which
	// needs the other two.
	disk, keptNIC, keptNetwork, keptNSG string

	// The group user needs these two of main's. ARM guards only the network.
	sharedNetwork, sharedIdentity string

	// These are in user.
	userNIC, userStorage, userLock string

	// These outlive their groups.
	vaultRemains, diagnosticSetting string
}

const (
	networkType  = "/providers/Microsoft.Network/virtualNetworks/"
	nicType      = "/providers/Microsoft.Network/networkInterfaces/"
	nsgType      = "/providers/Microsoft.Network/networkSecurityGroups/"
	zoneType     = "/providers/Microsoft.Network/privateDnsZones/"
	identityType = "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/"
	storageType  = "/providers/Microsoft.Storage/storageAccounts/"
	lockType     = "/providers/Microsoft.Authorization/locks/"
)

func newNames(subscriptionGUID, location string) names {
	random := strings.ToLower(rand.Text()[:10])
	n := names{run: "disarm-live-" + random, subscription: "/subscriptions/" + subscriptionGUID}
	group := n.subscription + "/resourceGroups/" + n.run
	n.main, n.user, n.probes, n.doomed = group+"-main", group+"-user", group+"-probes", group+"-doomed"

	n.network = n.main + networkType + "network"
	n.address = n.main + "/providers/Microsoft.Network/publicIPAddresses/address"
	n.addressNIC, n.machineNIC = n.main+nicType+"with-address", n.main+nicType+"machine"
	n.machine = n.main + "/providers/Microsoft.Compute/virtualMachines/machine"
	n.disk = n.main + "/providers/Microsoft.Compute/disks/machine-os"
	n.identity = n.main + identityType + "machine"
	n.storage = n.main + storageType + "disarmmain" + random
	n.storageLock = n.storage + lockType + "on-storage"
	n.vault = n.main + "/providers/Microsoft.KeyVault/vaults/disarm-" + random
	n.vaultRemains = n.subscription + "/providers/Microsoft.KeyVault/locations/" + location + "/deletedVaults/disarm-" + random
	n.zone = n.main + zoneType + "main.disarm.internal"
	n.zoneLink = n.zone + "/virtualNetworkLinks/link"
	n.detachedNSG = n.main + nsgType + "detached"

	n.keptNIC, n.keptNetwork, n.keptNSG = n.main+nicType+"kept", n.main+networkType+"kept", n.main+nsgType+"kept"
	n.sharedNetwork, n.sharedIdentity = n.main+networkType+"shared", n.main+identityType+"shared"
	n.userNIC, n.userStorage, n.userLock = n.user+nicType+"user", n.user+storageType+"disarmuser"+random, n.user+lockType+"on-group"
	n.diagnosticSetting = n.probes + nsgType + "observed/providers/Microsoft.Insights/diagnosticSettings/probe"
	return n
}

func (n names) groups() []string { return []string{n.doomed, n.probes, n.user, n.main} }
