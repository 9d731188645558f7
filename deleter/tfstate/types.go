package tfstate

import (
	_ "embed" // for the table of owners
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/disarm/disarm/internal/armid"
)

//go:embed owners.txt
var ownersTable string

// ownedTypes gives the ARM type of each azurerm type that owns its id.
var ownedTypes = sync.OnceValue(func() map[string]string {
	types := make(map[string]string)
	for line := range strings.Lines(ownersTable) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] != "#" {
			for _, name := range fields[1:] {
				types["azurerm_"+name] = fields[0]
			}
		}
	}
	return types
})

// otherOwnedTypes has the further ARM types of an azurerm type that could own one of several.
var otherOwnedTypes = map[string][]string{
	"azurerm_traffic_manager_endpoint": {
		"microsoft.network/trafficmanagerprofiles/externalendpoints", "microsoft.network/trafficmanagerprofiles/nestedendpoints",
	},
}

// translation says how the real ids follow from the id in a state.
type translation struct {
	armType string // of the real ids
	realIDs func(stored string) []string
}

// translations has the azurerm types whose stored id is not quite the id that azurerm deletes.
// Where there are two real ids, they are in the order of deletion.
var translations = map[string]translation{
	"azurerm_api_management_api_operation_policy":     {"Microsoft.ApiManagement/service/apis/operations/policies", under("/policies/policy")},
	"azurerm_api_management_api_policy":               {"Microsoft.ApiManagement/service/apis/policies", under("/policies/policy")},
	"azurerm_api_management_policy":                   {"Microsoft.ApiManagement/service/policies", under("/policies/policy")},
	"azurerm_api_management_product_policy":           {"Microsoft.ApiManagement/service/products/policies", under("/policies/policy")},
	"azurerm_api_management_workspace_policy":         {"Microsoft.ApiManagement/service/workspaces/policies", under("/policies/policy")},
	"azurerm_app_service_source_control":              {"Microsoft.Web/sites/sourceControls", under("/sourceControls/web")},
	"azurerm_app_service_source_control_slot":         {"Microsoft.Web/sites/slots/sourceControls", under("/sourceControls/web")},
	"azurerm_storage_blob_inventory_policy":           {"Microsoft.Storage/storageAccounts/inventoryPolicies", under("/inventoryPolicies/default")},
	"azurerm_eventgrid_partner_configuration":         extension("Microsoft.EventGrid/partnerConfigurations"),
	"azurerm_kubernetes_cluster_deployment_safeguard": extension("Microsoft.ContainerService/deploymentSafeguards"),

	"azurerm_app_service_virtual_network_swift_connection":      {"Microsoft.Web/sites/networkConfig", swiftConnection},
	"azurerm_app_service_slot_virtual_network_swift_connection": {"Microsoft.Web/sites/slots/networkConfig", swiftConnection},

	"azurerm_active_directory_domain_service": {"Microsoft.AAD/domainServices", rewrite(`(.+)/initialReplicaSetId/[^/]+`, "$1")},
	"azurerm_role_assignment":                 {"Microsoft.Authorization/roleAssignments", beforePipe},
	"azurerm_role_definition":                 {"Microsoft.Authorization/roleDefinitions", beforePipe},
	"azurerm_monitor_diagnostic_setting": {
		"Microsoft.Insights/diagnosticSettings", rewrite(`([^|]+)\|([^|/]+)`, "$1/providers/Microsoft.Insights/diagnosticSettings/$2"),
	},
	"azurerm_postgresql_flexible_server_virtual_endpoint": {
		"Microsoft.DBforPostgreSQL/flexibleServers/virtualEndpoints", rewrite(`([^|]+)\|([^|]+)`, "$1", "$2"),
	},
	"azurerm_storage_object_replication": {
		"Microsoft.Storage/storageAccounts/objectReplicationPolicies", rewrite(`([^;]+);([^;]+)`, "$2", "$1"),
	},
}

var (
	swiftConnection = rewrite(`(.+)/config/virtualNetwork`, "$1/networkConfig/virtualNetwork")
	beforePipe      = rewrite(`([^|]+)(?:\|[^|]*)?`, "$1")
)

// rewrite returns a func that gives one id for each template, or none if the stored id does not match.
func rewrite(pattern string, templates ...string) func(string) []string {
	whole := regexp.MustCompile("(?i)^" + pattern + "$")
	return func(stored string) (ids []string) {
		if whole.MatchString(stored) {
			for _, template := range templates {
				ids = append(ids, whole.ReplaceAllString(stored, template))
			}
		}
		return ids
	}
}

func under(suffix string) func(string) []string {
	return func(stored string) []string { return []string{stored + suffix} }
}

// extension is for a type that has one resource, named "default", attached to the stored id.
func extension(armType string) translation {
	return translation{armType, under("/providers/" + armType + "/default")}
}

// refusals has the ARM types that are skipped although Terraform owns them, by the start of the
// type in lower case.
var refusals = []struct{ typePrefix, why string }{
	{"microsoft.authorization/locks", "it is a lock, which is removed only where it blocks a delete and unlocking is approved"},
	{"microsoft.recoveryservices/vaults/replication", "it belongs to Site Recovery, where a DELETE can be a forced purge"},
	{"microsoft.subscription/aliases", "it is a subscription, and deleting its alias would not cancel it"},
}

const (
	whyOtherProvider = "it belongs to neither azurerm nor azapi"
	whyOtherAzapi    = "of azapi's types, only azapi_resource owns its resource"
	whyNotAnOwner    = "its type is not known to own the id in the state"
	whyUnexpectedID  = "its id is missing, or is not the ARM id that its type should have"
	whyBadEscape     = "its id holds a % and is not safe to read as URL escapes, which could address something else"
)

// target is a resource that an instance owns.
type target struct {
	id         armid.ID
	apiVersion string
}

// targetsOf returns what destroying an instance would delete, or else why it is skipped.
func targetsOf(inst instance) (targets []target, why string) {
	ids, armType, apiVersion := []string{stringOf(inst.ID)}, ownedTypes()[inst.typ], ""
	switch t, translated := translations[inst.typ]; {
	case translated:
		ids, armType = t.realIDs(ids[0]), t.armType
	case inst.typ == "azapi_resource":
		armType, apiVersion, _ = strings.Cut(stringOf(inst.AzapiType), "@")
	case strings.HasPrefix(inst.typ, "azapi_"):
		return nil, whyOtherAzapi
	case !strings.HasPrefix(inst.typ, "azurerm_"):
		return nil, whyOtherProvider
	case armType == "":
		return nil, whyNotAnOwner
	}

	typeKey := armid.Key(armType)
	for _, refusal := range refusals {
		if strings.HasPrefix(typeKey, refusal.typePrefix) {
			return nil, refusal.why
		}
	}
	for _, text := range ids {
		id := parseID(text)
		if id.IsZero() && strings.Contains(text, "%") {
			return nil, whyBadEscape
		}
		targets = append(targets, target{id: id, apiVersion: apiVersion})
	}
	// Another version of the provider may store another kind of id, such as the parent's.
	expected := append([]string{typeKey}, otherOwnedTypes[inst.typ]...)
	unexpected := func(t target) bool {
		return t.id.IsZero() || t.id.IsSubscription() || !slices.Contains(expected, t.id.TypeKey())
	}
	if len(targets) == 0 || slices.ContainsFunc(targets, unexpected) {
		return nil, whyUnexpectedID
	}
	return targets, ""
}
