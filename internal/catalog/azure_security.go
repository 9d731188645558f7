package catalog

import (
	"time"

	"github.com/disarm/disarm/internal/jsonpath"
)

// This file describes the services for keys, identities and threat protection.

const deletedVault = "{subscription}/providers/Microsoft.KeyVault/locations/{location}/deletedVaults/{name}"

const deletedHSM = "{subscription}/providers/Microsoft.KeyVault/locations/{location}/deletedManagedHSMs/{name}"

func init() {
	register(
		Type{Name: "Microsoft.AAD/domainServices", Duration: 9 * time.Minute},

		Type{Name: "Microsoft.CodeSigning/codeSigningAccounts", Duration: 4 * time.Minute},
		Type{Name: "Microsoft.CodeSigning/codesigningaccounts/certificateprofiles", Duration: 90 * time.Second},

		Type{Name: "Microsoft.ConfidentialLedger/ledgers", Duration: 2 * time.Minute},
		Type{Name: "Microsoft.ConfidentialLedger/managedccfs", Duration: 90 * time.Second},

		Type{Name: "Microsoft.HardwareSecurityModules/dedicatedHSMs", Duration: 5 * time.Minute},

		Type{Name: "Microsoft.KeyVault", Traits: HoldsKeys},
		Type{
			Name:       "Microsoft.KeyVault/managedHSMs",
			Traits:     HoldsData,
			HostLabels: []string{"managedhsm"},
			Remains: &Remains{
				Protected: purgeProtection,
				Days:      90, DaysAt: "properties.softDeleteRetentionInDays", UntilAt: "properties.scheduledPurgeDate",
				List:    "{subscription}/providers/Microsoft.KeyVault/deletedManagedHSMs",
				Read:    deletedHSM,
				OldIDAt: "properties.mhsmId", LocationAt: "properties.location",
				Purge: Request{Method: "POST", Path: deletedHSM + "/purge"},
			},
			Duration: 4 * time.Minute,
		},
		Type{
			Name:       "Microsoft.KeyVault/vaults",
			Traits:     HoldsData,
			HostLabels: []string{"vault", "vaultcore"},
			CanNeed:    []string{identities},
			Remains: &Remains{
				When:      IsNot("properties.enableSoftDelete", "false"), // it is on by default
				Protected: purgeProtection,
				Days:      90, DaysAt: "properties.softDeleteRetentionInDays", UntilAt: "properties.scheduledPurgeDate",
				List:    "{subscription}/providers/Microsoft.KeyVault/deletedVaults",
				Read:    deletedVault,
				OldIDAt: "properties.vaultId", LocationAt: "properties.location",
				Purge:          Request{Method: "POST", Path: deletedVault + "/purge"},
				LostExtensions: []string{"Microsoft.Authorization/roleAssignments", "Microsoft.EventGrid/eventSubscriptions"},
			},
		},

		Type{Name: "Microsoft.ManagedIdentity", Traits: HoldsKeys},
		Type{
			Name:      "Microsoft.ManagedIdentity/userAssignedIdentities",
			Traits:    NeverInUse,
			Publishes: Paths{"properties.clientId"},
			CanNeed:   []string{"Microsoft.ContainerService"}, // a federated credential names a cluster's issuer
			Hooks:     Hooks{Principal: principalOfIdentity},
		},

		Type{
			Name: "PaloAltoNetworks.Cloudngfw/localRulestacks",
			BlockingChildren: []Listing{
				{Path: "{id}/localRules"},
				{Path: "{id}/fqdnLists"},
				{Path: "{id}/certificates"},
				{Path: "{id}/prefixLists"},
			},
		},

		Type{Name: "Microsoft.Security", References: []Rule{{Ignored, Paths{"**"}}}},
		Type{Name: "Microsoft.Security/advancedThreatProtectionSettings", Removal: NoDELETE},
		Type{Name: "Microsoft.Security/automations", Traits: Watcher, References: []Rule{{Watches, Paths{"properties.scopes"}}, {Soft, Paths{"**"}}}},
		Type{
			Name:       "Microsoft.Security/iotSecuritySolutions",
			Traits:     Watcher,
			References: []Rule{{Watches, Paths{"properties.autoDiscoveredResources", "properties.iotHubs"}}, {Soft, Paths{"**"}}},
		},
		Type{Name: "Microsoft.Security/pricings", Removal: NoDELETE},
	)
}

// principalOfIdentity reads the principal that a user-assigned identity is. Other types have one under "identity".
func principalOfIdentity(body map[string]any) string {
	return jsonpath.Text(body, "properties.principalId")
}
