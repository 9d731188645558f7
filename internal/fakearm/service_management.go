package fakearm

import (
	"net/http"
	"slices"
	"strings"
)

const (
	identityType        = "microsoft.managedidentity/userassignedidentities"
	managementGroupType = "microsoft.management/managementgroups"
	stackType           = "microsoft.resources/deploymentstacks"
)

var (
	isDeploying = is("provisioningState", "Running", "Accepted")

	// A template that creates nothing, and removes nothing, is all that the fake can honestly call deployed.
	refuseTemplates = []rule{{
		when:   anyOf(has("template.resources"), has("templateLink"), is("mode", "Complete")),
		answer: notModelled("the deployment of a template"),
	}}
)

// unmodelledWrite describes a type whose write acts on other resources in a way that the fake does not know.
func unmodelledWrite(what string) behavior {
	return behavior{refuseWrite: []rule{{answer: notModelled(what)}}}
}

var managementServices = behaviors{
	groupType: {refuseDelete: []rule{{
		when:   forcesOtherTypes,
		answer: badRequest("InvalidParameter", "forceDeletionTypes allows only Microsoft.Compute/virtualMachines and Microsoft.Compute/virtualMachineScaleSets."),
	}}},
	"microsoft.resources/deployments": {
		refuseWrite: refuseTemplates,
		refuseDelete: []rule{{
			// The code and the wording are inferred.
			when:   anyOf(isRunning, isDeploying),
			answer: conflict("DeploymentActive", "Unable to delete deployment '{name}', because it is still active."),
		}},
		actions: map[string]action{"cancel": {
			status: http.StatusNoContent, interrupts: true,
			refuse: []rule{{
				when:   not(anyOf(isRunning, isDeploying)),
				answer: conflict("DeploymentCannotBeCancelled", "The deployment '{name}' cannot be cancelled, because it is not running."),
			}},
			effect: do(interrupt, setField("provisioningState", canceled)),
		}},
	},
	stackType: {
		refuseWrite: refuseTemplates,
		refuseDelete: []rule{{
			when:   is("provisioningState", "deploying", "validating", "deletingResources"),
			answer: conflict("DeploymentStackInNonTerminalState", "The deployment stack '{name}' is in a non-terminal state."),
		}},
		afterOwnDelete: do(
			when(param("unmanageAction.Resources", "delete"), each(where(target("resources.id"), not(hasType(groupType))), remove)),
			when(param("unmanageAction.ResourceGroups", "delete"), each(where(target("resources.id"), hasType(groupType)), remove))),
	},
	"microsoft.resources/deploymentscripts":    unmodelledWrite("running a deployment script"),
	"microsoft.resources/tags":                 unmodelledWrite("the tags API; PATCH the resource itself"),
	"microsoft.blueprint/blueprintassignments": unmodelledWrite("the assignment of a blueprint"),

	// This refusal is inferred.
	managementGroupType: {refuseDelete: []rule{{
		blockers: membersOfManagementGroup,
		answer:   badRequest("BadRequest", "The management group '{name}' cannot be deleted, because it has children."),
	}}},

	"microsoft.solutions/applications": {afterStore: manageGroup("managedResourceGroupId"), deniesGroup: true},

	roleDefinitionType: {refuseDelete: []rule{{
		blockers: assignmentsOfRole,
		answer:   conflict("RoleDefinitionHasAssignments", "There are existing role assignments referencing role"),
	}}},
	"microsoft.authorization/roleeligibilityschedulerequests": {noDelete: true},
	"microsoft.authorization/roleassignmentschedulerequests":  {noDelete: true},
	identityType + "/federatedidentitycredentials": {oneAtATime: new(conflict("ConcurrentFederatedIdentityCredentialsWritesForSingleManagedIdentity",
		"Concurrent Federated Identity Credentials writes under the same managed identity are not supported"))},

	"microsoft.security/pricings":                   setting(anyName),
	"microsoft.security/defenderforstoragesettings": setting("current"),

	"microsoft.appconfiguration/configurationstores": {softDelete: &softDelete{
		when: not(anyOf(is("/sku.name", "free"), is("softDeleteRetentionInDays", "0"))), days: 7, daysField: "softDeleteRetentionInDays",
		path:        "{subscription}/providers/Microsoft.AppConfiguration/locations/{location}/deletedConfigurationStores/{name}",
		listings:    []string{"{subscription}/providers/Microsoft.AppConfiguration/deletedConfigurationStores"},
		idField:     "configurationStoreId",
		purgeMethod: http.MethodPost, purge: instant, protectedBy: "enablePurgeProtection",
		// The code and the wording are inferred.
		nameTaken:  new(conflict("NameUnavailable", "The specified name is already in use.")),
		globalName: true, recoverWhen: is("createMode", "Recover"),
	}},
	"microsoft.automation/automationaccounts": {
		refuseDelete: []rule{{
			blockers: referrers(workspaceType+"/linkedservices", "resourceId"),
			answer:   conflict("Conflict", "Automation account is linked to a workspace so it cannot be deleted."),
		}},
		softDelete: &softDelete{
			days: 30, listings: []string{"{subscription}/providers/Microsoft.Automation/deletedAutomationAccounts"}, idField: "automationAccountResourceId",
		},
	},
	"microsoft.botservice/botservices/connections": {whenAbsent: map[string][]rule{
		http.MethodDelete: {{answer: badRequest("BadRequest", "connection resource with id {id} is not found")}},
	}},
}

func forcesOtherTypes(x subject) bool {
	types := strings.Split(strings.ToLower(x.query.Get("forceDeletionTypes")), ",")
	return slices.ContainsFunc(types, func(typ string) bool { return typ != "" && typ != vmType && typ != scaleSetType })
}

// interrupt cancels the operation that runs on the subject, if any.
func interrupt(x subject) {
	if x.n.op != nil {
		x.s.endOperation(x.n.op, failure(http.StatusConflict, "OperationPreempted", "The operation was canceled."))
	}
}

// assignmentsOfRole matches by the role's GUID, since an assignment can spell the role's id under another scope.
func assignmentsOfRole(role subject) []*node {
	return where(everyOfType(roleAssignmentType), func(x subject) bool {
		return strings.HasSuffix(keyOf(first(texts(x.n.body, "roleDefinitionId"))), keyOf(role.n.name))
	})(role)
}

// membersOfManagementGroup finds the groups that name the subject as their parent, and its children "subscriptions".
func membersOfManagementGroup(x subject) []*node {
	return append(referrers(managementGroupType, "details.parent.id")(x), below(managementGroupType+"/subscriptions")(x)...)
}

// getManagementGroup shows a group's members only if $expand asks for them.
func (s *Server) getManagementGroup(c *call) (*reply, *armError) {
	n := s.nodes[c.target.key]
	if n == nil || !strings.EqualFold(c.Query.Get("$expand"), "children") {
		return s.get(c)
	}
	var children []any
	for _, member := range membersOfManagementGroup(s.subject(n, c)) {
		child := object{"id": member.id, "type": member.typeName, "name": member.name}
		if member.typ != managementGroupType {
			child["id"], child["type"] = "/subscriptions/"+member.name, "/subscriptions"
		}
		children = append(children, child)
	}
	body := copyBody(s.visible(n))
	properties(body)["children"] = children
	return respond(http.StatusOK, body), nil
}
