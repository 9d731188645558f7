package fakearm

import "slices"

const (
	restorePointType     = compute + "restorepointcollections/restorepoints"
	diskRestorePointType = restorePointType + "/diskrestorepoints"
	hostPoolType         = "microsoft.desktopvirtualization/hostpools"
	labType              = "microsoft.devtestlab/labs"
)

var (
	isExported  = is("diskState", "ActiveSAS", "ActiveSASFrozen")
	endExport   = map[string]action{"endgetaccess": {seconds: 1, effect: when(isExported, setField("diskState", "Unattached"))}}
	exportable  = behavior{actions: endExport, refuseDelete: []rule{{when: isExported, answer: activeSAS}}}
	hasExported = behavior{refuseDelete: []rule{{
		blockers: where(below(diskRestorePointType), isExported),
		answer: conflict("DiskRestorePointUsedByCustomer",
			"There is an active shared access signature outstanding for disk restore point. Call EndGetAccess before deleting the restore point."),
	}}}
	activeSAS = conflict("OperationNotAllowed",
		"There is an active shared access signature outstanding for disk {name}. Call EndGetAccess before attaching or deleting the disk. Learn more here: aka.ms/revokeaccessapi.")
	isBuilding = is("lastRunStatus.runState", "Running", "Canceling")
)

var computeServices = behaviors{
	diskType:                            exportable,
	compute + "snapshots":               exportable,
	compute + "restorepointcollections": hasExported,
	restorePointType:                    hasExported,
	diskRestorePointType:                {actions: endExport, noDelete: true},

	"microsoft.virtualmachineimages/imagetemplates": {
		// A staging group that the user brought stays.
		afterStore: when(not(has("stagingResourceGroup")), manageGroup("exactStagingResourceGroup")),
		// That ARM refuses this is inferred, and so are the code and the wording.
		refuseDelete: []rule{{when: isBuilding, answer: conflict("Conflict", "The image template {name} cannot be deleted while a build is running.")}},
		actions:      map[string]action{"cancel": {seconds: 30, effect: when(isBuilding, setField("lastRunStatus.runState", "Canceled"))}},
	},

	labType: {afterDelete: do(
		each(target("defaultStorageAccount"), removeIfFree), each(target("artifactsStorageAccount"), removeIfFree), each(target("vaultName"), removeIfFree),
	)},
	labType + "/virtualmachines":    {afterDelete: removeLabMachine},
	labType + "/users/environments": {afterDelete: each(target("resourceGroupId"), remove)},

	"microsoft.workloads/sapvirtualinstances": {afterStore: manageGroup("managedResourceGroupConfiguration.name")},
	"microsoft.appplatform/spring": {afterStore: do(
		manageGroup("networkProfile.appNetworkResourceGroup"), manageGroup("networkProfile.serviceRuntimeNetworkResourceGroup"),
	)},

	hostPoolType: {refuseDelete: []rule{
		{
			when: not(param("force", "true")), blockers: below(hostPoolType + "/sessionhosts"),
			answer: badRequest("400", "The SessionHostPool could not be deleted because it still has SessionHosts associated with it."),
		},
		{
			// That ARM refuses this is inferred, and so are the code and the wording.
			blockers: referrers("microsoft.desktopvirtualization/applicationgroups", "hostPoolArmPath"),
			answer:   badRequest("400", "The SessionHostPool could not be deleted because it still has ApplicationGroups associated with it."),
		},
	}},
	hostPoolType + "/sessionhosts": {refuseDelete: []rule{{
		when:   allOf(has("sessions"), not(is("sessions", "0")), not(param("force", "true"))),
		answer: badRequest("400", "The SessionHost could not be deleted because it still has user sessions."),
	}}},
}

// removeLabMachine removes the real machine behind a lab's record, with its NICs and disks. If the whole lab has gone,
// so does the group that the lab made for the machine.
func removeLabMachine(x subject) {
	lab := x.n.up
	for _, machine := range target("computeId")(x) {
		attached := slices.Concat(
			target("networkProfile.networkInterfaces.id")(x.about(machine)),
			target("storageProfile.osDisk.managedDisk.id")(x.about(machine)),
			target("storageProfile.dataDisks.managedDisk.id")(x.about(machine)),
		)
		x.s.remove(machine)
		for _, n := range attached {
			x.s.remove(n)
		}
		given := append(texts(lab.body, "vmCreationResourceGroupId"), lab.groupID())
		if lab.gone && !containsFold(given, machine.groupID()) {
			x.s.remove(machine.up)
		}
	}
}
