package catalog

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/disarm/disarm/internal/errcode"
	"github.com/disarm/disarm/internal/jsonpath"
)

// This file describes virtual machines, their disks and images, and the services that run work on them.

// forceDeletion skips the orderly shutdown of a machine.
var forceDeletion = []Parameter{{Name: "forceDeletion", Value: "true", Occasion: WithForce}}

// revokeAccess ends the export or upload of a disk or a snapshot, which blocks its delete.
var revokeAccess = []BeforeStep{{
	Name: "revoke its access signature", When: Is("properties.diskState", "ActiveSAS", "ActiveSASFrozen", "ActiveUpload"),
	Request: Request{Method: "POST", Path: "{id}/endGetAccess"},
}}

func init() {
	register(
		Type{Name: "Microsoft.Automanage", References: []Rule{{Ignored, Paths{"reports/**"}}, {Watches, Paths{"properties.targetId"}}}},
		Type{Name: "Microsoft.Automanage/configurationProfileAssignments", Traits: Watcher | UnstableCreationTime},

		Type{
			Name:       "Microsoft.Batch/batchAccounts",
			References: []Rule{{Soft, Paths{"pools/properties.networkConfiguration"}}}, // a pool without nodes is not in its subnet
			Sources:    []Source{listed("pools")},
		},

		Type{Name: "Microsoft.BatchAI/workspaces/clusters", Duration: 5 * time.Minute},

		Type{
			Name: "Microsoft.Compute",
			References: []Rule{
				{Ignored, Paths{"**.instanceView"}},
				{Back, Paths{"**.virtualMachinesAssociated"}},
				{History, Paths{"**.sourceResource"}},
				{Soft, Paths{"**.settings", "**.sourceVault"}},
			},
		},
		Type{
			Name:   "Microsoft.Compute/availabilitySets",
			Traits: Guarded,
			References: []Rule{
				{Back, Paths{"properties.virtualMachines"}},
				{Soft, Paths{"properties.virtualMachineScaleSetMigrationInfo"}},
			},
			EnforcedUsers: []string{"Microsoft.Compute/virtualMachines"},
		},
		Type{
			Name:          "Microsoft.Compute/capacityReservationGroups",
			Traits:        Guarded,
			EnforcedUsers: []string{"Microsoft.Compute/virtualMachines", "Microsoft.Compute/virtualMachineScaleSets"},
		},
		Type{Name: "Microsoft.Compute/capacityReservationGroups/capacityReservations", Removal: DeleteFirst},
		Type{Name: "Microsoft.Compute/diskAccesses", EnforcedUsers: []string{"Microsoft.Compute/disks", "Microsoft.Compute/snapshots"}},
		Type{
			Name:   "Microsoft.Compute/diskEncryptionSets",
			Traits: Guarded,
			EnforcedUsers: []string{
				"Microsoft.Compute/disks", "Microsoft.Compute/images", "Microsoft.Compute/snapshots",
				"Microsoft.Compute/virtualMachines", "Microsoft.Compute/galleries",
				"Microsoft.Compute/virtualMachineScaleSets",
			},
		},
		// A disk's managedBy is not an owner. It is the machine that the disk is attached to.
		Type{
			Name:          "Microsoft.Compute/disks",
			Traits:        Guarded | AttachedData | HoldsData,
			References:    []Rule{{Back, Paths{"managedBy", "managedByExtended", "properties.shareInfo"}}},
			EnforcedUsers: []string{"Microsoft.Compute/virtualMachines", "Microsoft.Compute/virtualMachineScaleSets/virtualMachines"},
			Duration:      time.Second,
			Steps:         revokeAccess,
		},
		Type{
			Name:   "Microsoft.Compute/galleries",
			Traits: HoldsData,
			References: []Rule{
				{History, Paths{"images/versions/properties.publishingProfile.source", "images/versions/properties.storageProfile"}},
				{Soft, Paths{"**.source"}},
			},
			Steps: []BeforeStep{{
				Name: "stop sharing it", When: Is("properties.sharingProfile.permissions", "Groups", "Community"),
				Request: Request{Method: "POST", Path: "{id}/share", Body: `{"operationType": "Reset"}`},
			}},
		},
		Type{Name: "Microsoft.Compute/galleries/applications", Removal: DeleteFirst},
		Type{Name: "Microsoft.Compute/galleries/applications/versions", Removal: DeleteFirst, Duration: 3 * time.Minute},
		Type{Name: "Microsoft.Compute/galleries/images", Traits: NeedsListing, Removal: DeleteFirst},
		Type{
			Name:         "Microsoft.Compute/galleries/images/versions",
			Traits:       NeedsListing,
			Removal:      DeleteFirst,
			ConfirmReads: 3,
			Duration:     3 * time.Minute,
		},
		Type{
			Name:          "Microsoft.Compute/hostGroups",
			References:    []Rule{{Back, Paths{"hosts/properties.virtualMachines"}}},
			EnforcedUsers: []string{"Microsoft.Compute/virtualMachines"},
		},
		Type{
			Name:          "Microsoft.Compute/hostGroups/hosts",
			Traits:        NeedsListing | Guarded,
			Removal:       DeleteFirst,
			EnforcedUsers: []string{"Microsoft.Compute/virtualMachines", "Microsoft.Compute/virtualMachineScaleSets/virtualMachines"},
		},
		Type{
			Name:   "Microsoft.Compute/images",
			Traits: HoldsData,
			References: []Rule{
				{Forward, Paths{"**.diskEncryptionSet"}},
				{History, Paths{"properties.sourceVirtualMachine", "properties.storageProfile"}},
			},
		},
		Type{
			Name:       "Microsoft.Compute/locations/operations",
			RateLimits: []RateLimit{{Verbs: Reads, PerResource: true, Count: 45, Window: 3 * time.Minute}},
		},
		Type{
			Name:   "Microsoft.Compute/proximityPlacementGroups",
			Traits: Guarded,
			References: []Rule{{Back, Paths{
				"properties.availabilitySets", "properties.virtualMachines", "properties.virtualMachineScaleSets",
			}}},
			EnforcedUsers: []string{"Microsoft.Compute"},
		},
		Type{
			Name:   "Microsoft.Compute/restorePointCollections",
			Traits: HoldsData,
			References: []Rule{
				{Soft, Paths{"**.diskAccessId", "**.diskEncryptionSet", "**.encryptionSettings"}}, // a restore needs the keys
				{History, Paths{"properties.restorePoints", "properties.source"}},
			},
		},
		Type{
			Name: "Microsoft.Compute/restorePointCollections/restorePoints",
			Steps: []BeforeStep{{
				Name: "revoke the access signature of its disk", For: "{id}/diskRestorePoints", Codes: errcode.RestorePointShared,
				Request: Request{Method: "POST", Path: "{id}/endGetAccess"},
			}},
		},
		Type{Name: "Microsoft.Compute/restorePointCollections/restorePoints/diskRestorePoints", Removal: NoDELETE},
		Type{Name: "Microsoft.Compute/snapshots", Traits: HoldsData, Duration: time.Second, Steps: revokeAccess},
		// A machine's managedBy is not an owner. It is the machine's scale set.
		Type{
			Name:       "Microsoft.Compute/virtualMachines",
			References: []Rule{{Forward, Paths{"managedBy"}}, {History, Paths{"properties.storageProfile.imageReference"}}},
			Detachable: Paths{"properties.storageProfile.dataDisks.managedDisk$"},
			Attachments: Paths{
				"properties.networkProfile.networkInterfaces", "properties.storageProfile.dataDisks.managedDisk$",
				"properties.storageProfile.osDisk.managedDisk$",
			},
			Duration:   40 * time.Second,
			Parameters: forceDeletion,
			Hooks:      Hooks{Detach: detachDataDisk, Reattach: attachExistingDisk, BeforeWrite: trimMachine},
			Traits:     Repairable | TakesData,
			RateLimits: []RateLimit{
				{Verbs: Reads, PerResource: true, Count: 36, Window: 3 * time.Minute},
				{Verbs: Writes | Deletes, PerResource: true, Count: 12, Window: 3 * time.Minute},
				{Verbs: Writes | Deletes, Count: 1500, Window: 3 * time.Minute},
			},
		},
		Type{Name: "Microsoft.Compute/virtualMachines/extensions", Traits: Tracked, Removal: DeletedWithParent},
		Type{Name: "Microsoft.Compute/virtualMachines/runCommands", Traits: Tracked},
		// The image in the model is needed for each new instance. An instance only came from its image.
		Type{
			Name: "Microsoft.Compute/virtualMachineScaleSets",
			References: []Rule{
				{Owns, Paths{"virtualMachines/properties.storageProfile.osDisk.managedDisk$"}},
				{History, Paths{"virtualMachines/properties.storageProfile.imageReference"}},
			},
			Detachable: networkMemberships,
			Parameters: forceDeletion,
			Duration:   30 * time.Second,
			RateLimits: []RateLimit{
				{Verbs: Reads, PerResource: true, Count: 36, Window: 3 * time.Minute},
				{Verbs: Writes | Deletes, PerResource: true, Count: 12, Window: 3 * time.Minute},
				{Verbs: Writes | Deletes, Count: 375, Window: 3 * time.Minute},
			},
			Hooks: Hooks{Instances: scaleSet{}, BeforeWrite: trimScaleSet},
			Steps: []BeforeStep{{
				Name: "cancel its rolling upgrade", For: "{id}/rollingUpgrades/latest", Codes: errcode.ScaleSetUpgrading,
				When: Is("properties.runningStatus.code", "RollingForward"), Request: Request{Method: "POST", Path: "{parent}/rollingUpgrades/cancel"},
			}},
		},
		Type{
			Name:       "Microsoft.Compute/virtualMachineScaleSets/virtualMachines",
			Traits:     NeedsListing,
			Removal:    DeletedWithParent,
			Parameters: forceDeletion,
		},
		Type{Name: "Microsoft.Compute/virtualMachineScaleSets/virtualMachines/networkInterfaces", Removal: PartOfParent},

		Type{
			Name:          "Microsoft.DesktopVirtualization/hostPools",
			References:    []Rule{{Back, Paths{"properties.applicationGroupReferences"}}},
			EnforcedUsers: []string{"Microsoft.DesktopVirtualization/applicationGroups"},
		},
		Type{
			Name:    "Microsoft.DesktopVirtualization/hostPools/sessionHosts",
			Removal: DeleteFirst,
			Parameters: []Parameter{
				{Name: "force", Value: "true", Occasion: WithDiscard, When: IsNot("properties.sessions", "0"), Destroys: "its users' sessions"},
			},
		},

		Type{
			Name:       "Microsoft.GuestConfiguration",
			References: []Rule{{Watches, Paths{"properties.latestAssignmentReport", "properties.targetResourceId", "properties.vmssVMList"}}},
		},

		Type{Name: "Microsoft.Maintenance", References: []Rule{{Watches, Paths{"properties.resourceId"}}, {Soft, Paths{"**"}}}},
		Type{Name: "Microsoft.Maintenance/configurationAssignments", Traits: Watcher},

		Type{
			Name: "Microsoft.VirtualMachineImages",
			References: []Rule{
				{Owns, Paths{"properties.exactStagingResourceGroup"}},
				{History, Paths{"runOutputs/**"}},
				{Soft, Paths{"properties.distribute", "properties.source", "properties.vmProfile"}}, // the next build needs them
			},
		},
		Type{
			Name: "Microsoft.VirtualMachineImages/imageTemplates",
			Steps: []BeforeStep{
				{Name: "cancel its build", When: Is("properties.lastRunStatus.runState", "Running"), Request: Request{Method: "POST", Path: "{id}/cancel"}},
			},
		},
	)
}

// detachDataDisk removes a disk's whole entry from dataDisks, because an entry without its disk is invalid.
func detachDataDisk(_ map[string]any, member string) (removeObject bool) {
	return strings.EqualFold(member, "managedDisk")
}

// attachExistingDisk keeps a data disk's entry from asking for a new disk, as it did when the disk was made.
func attachExistingDisk(dataDisk map[string]any) {
	dataDisk[jsonpath.Key(dataDisk, "createOption")] = "Attach"
}

// trimMachine leaves out the extensions, which ARM refuses in a write. It also leaves out the members that
// need rights on other resources. ARM keeps those when they are missing.
func trimMachine(body map[string]any) {
	jsonpath.Delete(body, "resources")
	jsonpath.Delete(body, "identity")
	jsonpath.Delete(body, "properties.applicationProfile")
	jsonpath.Delete(body, "properties.storageProfile.imageReference")
}

// trimScaleSet is [trimMachine] for a scale set.
func trimScaleSet(body map[string]any) {
	jsonpath.Delete(body, "identity")
	jsonpath.Delete(body, "properties.virtualMachineProfile.applicationProfile")
	jsonpath.Delete(body, "properties.virtualMachineProfile.storageProfile.imageReference")
}

// scaleSet is the [InstanceSet] of a virtual machine scale set.
type scaleSet struct{}

func (scaleSet) Collection() string { return "virtualMachines" }

func (scaleSet) HasInstances(body map[string]any) bool {
	capacity := jsonpath.Text(body, "sku.capacity")
	return capacity != "" && capacity != "0"
}

func (scaleSet) UpgradesItself(body map[string]any) bool {
	mode := jsonpath.Text(body, "properties.upgradePolicy.mode")
	return mode != "" && !strings.EqualFold(mode, "Manual") // Manual is the default
}

func (scaleSet) IsBehind(instance map[string]any) bool {
	return Is("properties.latestModelApplied", "false").Holds(instance)
}

func (scaleSet) Model(body map[string]any) Model {
	var values [][]string
	for _, member := range []string{
		"sku.name",
		"properties.virtualMachineProfile.storageProfile.imageReference.*",
		"properties.virtualMachineProfile.extensionProfile.extensions.name",
		"properties.virtualMachineProfile.extensionProfile.extensions.properties.typeHandlerVersion",
		"properties.virtualMachineProfile.applicationProfile.galleryApplications.packageReferenceId",
	} {
		// ARM does not promise to keep the order of a list.
		values = append(values, slices.Sorted(slices.Values(jsonpath.Texts(body, member))))
	}
	return Model(fmt.Sprintf("%q", values))
}

func (scaleSet) UpgradeAction() string { return "manualupgrade" }

func (scaleSet) UpgradeBody(names []string) map[string]any {
	return map[string]any{"instanceIds": names}
}
