package fakearm

import (
	"net/http"
	"time"
)

const (
	cognitiveType   = "microsoft.cognitiveservices/accounts"
	mlWorkspaceType = "microsoft.machinelearningservices/workspaces"
	searchType      = "microsoft.search/searchservices"
)

var (
	cognitiveChild = behavior{oneAtATime: new(conflict("RequestConflict",
		"Another operation is being performed on the parent resource '{topName}'. Please try again later."))}
	agentLinks = via(target("networkInjections.subnetArmId"), unusedLinks)
)

var aiServices = behaviors{
	cognitiveType: {
		// The link of an account with agents stays on the subnet for about an hour after the purge.
		afterDelete: each(agentLinks, orphanLink),
		softDelete: &softDelete{
			days:        2,
			path:        "{subscription}/providers/Microsoft.CognitiveServices/locations/{location}/resourceGroups/{groupName}/deletedAccounts/{name}",
			listings:    []string{"{subscription}/providers/Microsoft.CognitiveServices/deletedAccounts"},
			purgeMethod: http.MethodDelete, purge: timing{style: BothHeaders, delete: 31},
			afterPurge: later(time.Hour, each(agentLinks, remove)),
			nameTaken: new(conflict("FlagMustBeSetForRestore",
				"An existing resource with ID '{id}' has been soft-deleted. To restore it, set 'restore' to true. Otherwise purge it first.")),
			recoverWhen: is("restore", "true"),
		},
	},
	cognitiveType + "/deployments":   cognitiveChild,
	cognitiveType + "/projects":      cognitiveChild,
	cognitiveType + "/raipolicies":   cognitiveChild,
	cognitiveType + "/raiblocklists": cognitiveChild,

	mlWorkspaceType: {softDelete: &softDelete{
		when: not(param("forceToPurge", "true")), days: 14,
		nameTaken: new(badRequest("BadRequest", "Soft-deleted workspace exists. Please purge or recover it.")),
	}},
	mlWorkspaceType + "/computes": {
		refuseDelete: []rule{{
			// The code and the wording are inferred.
			when:   allOf(has("computeType"), not(param("underlyingResourceAction", "Delete", "Detach"))),
			answer: badRequest("BadRequest", "The query parameter underlyingResourceAction is required, and must be Delete or Detach."),
		}},
		// A workspace's delete takes the resource behind a compute that the workspace has made.
		afterDelete:    when(allOf(is("isAttachedCompute", "false"), not(param("underlyingResourceAction", "Detach"))), each(target("resourceId"), removeIfFree)),
		afterOwnDelete: when(param("underlyingResourceAction", "Delete"), each(target("resourceId"), removeIfFree)),
	},

	searchType: {refuseDelete: []rule{{
		blockers: below(searchType + "/sharedprivatelinkresources"),
		answer:   conflict("LockedSPLResourceFound", "Unable to delete search service {name}, because it has shared private link resources."),
	}}},
	searchType + "/sharedprivatelinkresources": {oneAtATime: new(conflict("Conflict", "Another operation is in progress on search service {topName}."))},
}
