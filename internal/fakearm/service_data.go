package fakearm

const factoryType = "microsoft.datafactory/factories"

var (
	isStartedRuntime = is("state", "Started", "Starting")
	// What Unity Catalog keeps of a workspace's managed group.
	isCatalogStorage = hasType(storageType, "microsoft.databricks/accessconnectors")
)

var dataServices = behaviors{
	"microsoft.databricks/workspaces": {
		afterStore: manageGroup("managedResourceGroupId"), deniesGroup: true,
		afterDelete: when(allOf(is("isUcEnabled", "true"), not(param("forceDeletion", "true"))),
			each(managedGroup, each(where(children, not(isCatalogStorage)), remove), setField("/managedBy", nil))),
	},
	// These two managed groups are inferred.
	"microsoft.synapse/workspaces": {afterStore: manageGroup("managedResourceGroupName")},
	"microsoft.purview/accounts":   {afterStore: manageGroup("managedResourceGroupName")},

	// Data Factory's refusals are inferred, with their codes and wordings.
	factoryType: {refuseDelete: []rule{{
		blockers: where(below(factoryType+"/integrationruntimes"), isStartedRuntime),
		answer:   badRequest("BadRequest", "The factory cannot be deleted while an integration runtime is started."),
	}}},
	factoryType + "/integrationruntimes": {
		refuseDelete: []rule{{when: isStartedRuntime, answer: badRequest("BadRequest", "The integration runtime {name} must be stopped first.")}},
		actions:      map[string]action{"stop": {seconds: 60, effect: setField("state", "Stopped")}},
	},
	factoryType + "/triggers": {
		refuseDelete: []rule{{
			when:   is("runtimeState", "Started"),
			answer: badRequest("TriggerEnabledCannotUpdate", "Cannot update enabled Trigger; the trigger needs to be disabled first."),
		}},
		actions: map[string]action{
			"start": {effect: setField("runtimeState", "Started")},
			"stop":  {effect: setField("runtimeState", "Stopped")},
		},
	},
}
