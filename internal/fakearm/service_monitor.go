package fakearm

const (
	workspaceType      = "microsoft.operationalinsights/workspaces"
	scopedResourceType = insights + "privatelinkscopes/scopedresources"
)

var (
	scopeLinks       = referrers(scopedResourceType, "linkedResourceId")
	ruleAssociations = referrers(ruleAssociationType, "dataCollectionRuleId")
)

// showScopeLinks lists the subject's links from private link scopes under the property's name.
func showScopeLinks(property, idKey, scopeKey string) func(subject) object {
	return func(x subject) object {
		var links []any
		for _, n := range scopeLinks(x) {
			links = append(links, object{idKey: n.key, scopeKey: guid(n.up.serial)})
		}
		if links == nil {
			return object{property: nil}
		}
		return object{property: links}
	}
}

var monitorServices = behaviors{
	workspaceType: {
		computed: showScopeLinks("privateLinkScopedResources", "resourceId", "scopeId"),
		refuseDelete: []rule{{
			blockers: scopeLinks,
			answer:   conflict("CannotDeleteWorkspaceWhenLinkedToPrivateLinkScopes", "Cannot delete the workspace when it is linked to private link scopes."),
		}, whileReplicated},
		afterStore: disableReplication,
		softDelete: &softDelete{
			when: not(param("force", "true")), days: 14,
			listings: []string{
				"{subscription}/providers/Microsoft.OperationalInsights/deletedWorkspaces",
				"{group}/providers/Microsoft.OperationalInsights/deletedWorkspaces",
			},
			nameTaken:   new(conflict("Conflict", "The workspace name '{name}' is held by a soft-deleted workspace in another region.")),
			recoverWhen: always,
		},
	},
	workspaceType + "/tables": {refuseDelete: []rule{{
		// The code and the wording are inferred.
		when:   not(anyOf(nameEndsWith("_CL"), nameEndsWith("_SRCH"), nameEndsWith("_RST"))),
		answer: badRequest("InvalidParameter", "Table {name} is provided by Microsoft and cannot be deleted."),
	}}},
	workspaceType + "/linkedservices": {refuseDelete: []rule{{
		when: isNamed("Automation"),
		blockers: where(via(parent, referrers("microsoft.operationsmanagement/solutions", "workspaceResourceId")),
			is("/plan.product", "OMSGallery/Updates", "OMSGallery/ChangeTracking")),
		answer: conflict("Conflict", "The link cannot be updated or deleted because it is linked to Update Management and/or ChangeTracking Solutions"),
	}}},
	componentType: {
		computed:     showScopeLinks("PrivateLinkScopedResources", "ResourceId", "ScopeId"),
		refuseDelete: []rule{{blockers: scopeLinks, answer: conflict("Conflict", "Cannot delete the component when it is linked to private link scopes.")}},
	},
	ruleType: {
		refuseDelete: []rule{{
			when: not(param("deleteAssociations", "true")), blockers: ruleAssociations,
			answer: badRequest("ExistingAssociationsPreventDelete", "Existing associations with Azure Monitor Data Collection Rule prevent it from being deleted."),
		}},
		afterOwnDelete: each(ruleAssociations, remove),
	},
	// The managed group stays behind while something is associated with a rule in it.
	"microsoft.monitor/accounts": {afterDelete: each(where(managedGroup, exists(via(below(ruleType), ruleAssociations))), setField("/managedBy", nil))},
	diagnosticSettingType:        {outlivesParent: true}, // inferred
}
