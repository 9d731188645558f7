package catalog

import (
	"strings"
	"time"

	"github.com/disarm/disarm/internal/armid"
)

// This file describes Azure Monitor and Log Analytics, and what shows their data.

// onlyWatches is for a type that has no identity and sends to nothing.
var onlyWatches = []Rule{{Watches, Paths{"**"}}}

// logDestinations are the providers that a diagnostic setting can send to.
var logDestinations = []string{eventHubs, "Microsoft.OperationalInsights", storageAccounts}

// diagnosticsOf returns the source that is the diagnostic settings of a child which always exists.
func diagnosticsOf(child string) Source {
	return listed(child+"/providers/Microsoft.Insights/diagnosticSettings", logDestinations...)
}

func init() {
	register(
		Type{
			Name: "Microsoft.AlertsManagement",
			References: []Rule{
				{Ignored, Paths{"properties.conditions"}}, // a condition may as well exclude what it names
				{Watches, Paths{"properties.condition", "properties.rules.expression", "properties.scope", "properties.scopes"}},
				{Soft, Paths{"properties.actionGroups", "properties.actions", "properties.rules"}},
			},
		},
		Type{Name: "Microsoft.AlertsManagement/actionRules", Traits: Watcher},
		Type{Name: "Microsoft.AlertsManagement/prometheusRuleGroups", Traits: Watcher},
		Type{Name: "Microsoft.AlertsManagement/smartDetectorAlertRules", Traits: Watcher},

		Type{
			Name: "Microsoft.Dashboard/grafana",
			References: []Rule{{Watches, Paths{
				"integrationFabrics/properties.dataSourceResourceId", "integrationFabrics/properties.targetResourceId",
				"properties.grafanaIntegrations",
			}}},
			Duration: 6 * time.Minute,
		},
		Type{Name: "Microsoft.Dashboard/grafana/managedPrivateEndpoints", Duration: 90 * time.Second},

		Type{
			Name: "Microsoft.DatabaseWatcher/watchers",
			References: []Rule{{Watches, Paths{
				"targets/properties.anchorDatabaseResourceId", "targets/properties.sqlDbResourceId",
				"targets/properties.sqlEpResourceId", "targets/properties.sqlMiResourceId",
			}}},
		},

		Type{
			Name: "Microsoft.Insights",
			References: []Rule{
				{Back, Paths{"properties.privateEndpointConnections", "properties.PrivateLinkScopedResources"}},
				// Each kind of alert, and a workbook, has its own words for what it looks at.
				{Watches, Paths{
					"properties.condition", "properties.criteria", "properties.scopes", "properties.serializedData",
					"properties.source", "properties.sourceId",
				}},
				{History, Paths{"properties.metadata.provisionedByResourceId"}},
				{Soft, Paths{"**"}},
			},
		},
		Type{
			Name:   "Microsoft.Insights/actionGroups",
			Traits: NeverInUse,
			Names:  []NameRule{{Paths{"properties.eventHubReceivers.eventHubName"}, "Microsoft.EventHub/namespaces/eventhubs"}},
		},
		Type{Name: "Microsoft.Insights/activityLogAlerts", Traits: Watcher},
		Type{Name: "Microsoft.Insights/alertRules", Traits: Watcher},
		Type{
			Name:       "Microsoft.Insights/autoscaleSettings",
			Traits:     Watcher,
			References: []Rule{{Watches, Paths{"properties.profiles", "properties.targetResourceUri"}}},
		},
		Type{
			Name:          "Microsoft.Insights/components",
			Publishes:     Paths{"properties.AppId", "properties.InstrumentationKey"},
			EnforcedUsers: []string{"Microsoft.Insights/privateLinkScopes"},
			Dangling:      []Listing{{Path: "{group}/providers/Microsoft.AlertsManagement/smartDetectorAlertRules"}},
		},
		Type{
			Name: "Microsoft.Insights/dataCollectionEndpoints",
			Publishes: Paths{
				"properties.configurationAccess.endpoint", "properties.logsIngestion.endpoint",
				"properties.metricsIngestion.endpoint",
			},
		},
		Type{
			Name: "Microsoft.Insights/dataCollectionRuleAssociations",
			Extension: &Extension{
				On: []string{
					"Microsoft.Compute/virtualMachines", "Microsoft.Compute/virtualMachineScaleSets", "Microsoft.ContainerService/managedClusters",
					"Microsoft.HybridCompute/machines", "Microsoft.Kubernetes/connectedClusters",
				},
				Source: &Source{
					Request: Request{Path: "{id}/providers/Microsoft.Insights/dataCollectionRuleAssociations"},
					CanName: []string{"Microsoft.Insights/dataCollectionEndpoints", "Microsoft.Insights/dataCollectionRules"},
				},
			},
		},
		Type{
			Name:      "Microsoft.Insights/dataCollectionRules",
			Users:     []Listing{{Path: "{id}/associations"}},
			Publishes: Paths{"properties.immutableId"},
		},
		// The newest stable version, 2016-09-01, knows only one setting, which is named "service".
		Type{
			Name:       "Microsoft.Insights/diagnosticSettings",
			APIVersion: "2021-05-01-preview",
			Extension: &Extension{
				On:            []string{"*", "Microsoft.Sql/servers/databases", "Microsoft.Web/sites/slots"},
				Except:        []string{"Microsoft.Compute/disks", "Microsoft.Compute/snapshots", "Microsoft.ManagedIdentity/userAssignedIdentities"},
				Outlives:      true,
				NotSearchedOn: []string{"Microsoft.Compute/virtualMachines", "Microsoft.Network/networkInterfaces", "Microsoft.Network/publicIPAddresses"},
				Source: &Source{
					Request: Request{Path: "{id}/providers/Microsoft.Insights/diagnosticSettings"},
					CanName: logDestinations,
				},
			},
			ConfirmReads: 2,
			Names:        []NameRule{{Paths{"properties.eventHubName"}, "Microsoft.EventHub/namespaces/eventhubs"}},
		},
		Type{Name: "Microsoft.Insights/metricAlerts", Traits: Watcher, Hooks: Hooks{LinkInTag: hiddenLink}},
		Type{Name: "Microsoft.Insights/privateLinkScopes", References: []Rule{{Forward, Paths{"scopedResources/**"}}}},
		Type{Name: "Microsoft.Insights/privateLinkScopes/scopedResources", Traits: NeedsListing},
		Type{Name: "Microsoft.Insights/scheduledQueryRules", Traits: Watcher, Hooks: Hooks{LinkInTag: hiddenLink}},
		Type{Name: "Microsoft.Insights/webTests", Traits: Watcher, References: onlyWatches, Hooks: Hooks{LinkInTag: hiddenLink}},

		Type{
			Name:       "Microsoft.Monitor/accounts",
			Traits:     HoldsData,
			References: []Rule{{Owns, Paths{"properties.defaultIngestionSettings"}}},
			Publishes:  Paths{"properties.metrics.prometheusQueryEndpoint"},
		},

		Type{
			Name:       "Microsoft.OperationalInsights/clusters",
			References: []Rule{{Back, Paths{"properties.associatedWorkspaces"}}},
			Remains:    &Remains{Days: 14},
		},
		Type{Name: "Microsoft.OperationalInsights/queryPacks", References: onlyWatches},
		Type{
			Name:          "Microsoft.OperationalInsights/workspaces",
			Traits:        HoldsData,
			Publishes:     Paths{"properties.customerId"},
			EnforcedUsers: []string{"Microsoft.Insights/privateLinkScopes"},
			Parameters:    []Parameter{{Name: "force", Value: "true", Occasion: WithPurge}},
			Steps:         []BeforeStep{stopReplication},
			Remains:       &Remains{Days: 14, List: "{subscription}/providers/Microsoft.OperationalInsights/deletedWorkspaces", OldIDAt: "id"},
			Dangling:      []Listing{{Path: "{group}/providers/Microsoft.OperationsManagement/solutions"}},
			Sources: []Source{
				listed("dataExports", storageAccounts, eventHubs),
				listed("linkedStorageAccounts", storageAccounts),
				listed("storageInsightConfigs", storageAccounts),
				listed("linkedServices", "Microsoft.Automation", "Microsoft.OperationalInsights/clusters"),
			},
		},
		Type{Name: "Microsoft.OperationalInsights/workspaces/linkedServices", Users: []Listing{solutionsOnLink}},

		Type{
			Name:   "Microsoft.OperationsManagement/solutions",
			Traits: Watcher,
			References: []Rule{
				{Owns, Paths{"properties.containedResources"}},
				{Watches, Paths{"properties.workspaceResourceId"}},
			},
		},

		Type{Name: "Microsoft.Portal/dashboards", Traits: Watcher | NeverTidied, References: onlyWatches},

		Type{Name: "Microsoft.ResourceGraph/queries", References: onlyWatches},

		Type{Name: "NewRelic.Observability/monitors", Parameters: []Parameter{{Name: "userEmail", ValueAt: "properties.userInfo.emailAddress"}}},
	)
}

// IsNamedLikeOwnedGroup reports whether a group has the name of one that id would manage. That decides where the
// group's managedBy cannot be read. An Application Insights component that was made without a workspace gets a
// workspace in such a group.
func IsNamedLikeOwnedGroup(id, group armid.ID) bool {
	return isOfType(id, "Microsoft.Insights/components") && strings.HasPrefix(armid.Key(group.Name()), armid.Key("ai_"+id.Name()+"_"))
}

// hiddenLink reads the tag by which the portal ties an alert or a web test to what it watches.
func hiddenLink(tagName string) (id string, ok bool) {
	return strings.CutPrefix(tagName, "hidden-link:")
}
