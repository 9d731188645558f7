package fakearm

import (
	"net/http"
	"slices"
	"strings"
)

const keyVaultType = "microsoft.keyvault/vaults"

// Only a vault with a vaultUri, as every real one has, keeps the delete of its items to the data plane.
var vaultItem = behavior{refuseDelete: []rule{{when: exists(parent, has("vaultUri")), answer: noDeleteMethod}}}

var keyVault = behaviors{
	keyVaultType: {softDelete: &softDelete{
		when: not(is("enableSoftDelete", "false")), days: 90, daysField: "softDeleteRetentionInDays",
		path:     "{subscription}/providers/Microsoft.KeyVault/locations/{location}/deletedVaults/{name}",
		listings: []string{"{subscription}/providers/Microsoft.KeyVault/deletedVaults"},
		idField:  "vaultId", missingCode: "DeletedVaultNotFound",
		purgeMethod: http.MethodPost, purge: timing{style: Location, write: 11, retryAfter: []int{5}}, protectedBy: "enablePurgeProtection",
		nameTaken:  new(conflict("ConflictError", "A vault with the same name already exists in deleted state. You need to either recover or purge existing key vault.")),
		globalName: true, recoverWhen: is("createMode", "recover"),
	}},
	"microsoft.keyvault/managedhsms": {softDelete: &softDelete{
		days: 90, daysField: "softDeleteRetentionInDays",
		path:        "{subscription}/providers/Microsoft.KeyVault/locations/{location}/deletedManagedHSMs/{name}",
		listings:    []string{"{subscription}/providers/Microsoft.KeyVault/deletedManagedHSMs"},
		idField:     "mhsmId",
		purgeMethod: http.MethodPost, purge: timing{style: Location, write: 155}, protectedBy: "enablePurgeProtection",
		// The code and the wording are inferred.
		nameTaken:  new(conflict("ConflictError", "A managed HSM with the same name already exists in deleted state.")),
		globalName: true, recoverWhen: is("createMode", "recover"),
	}},
	keyVaultType + "/secrets":        vaultItem,
	keyVaultType + "/keys":           vaultItem,
	keyVaultType + "/accesspolicies": {noDelete: true},
}

// editAccessPolicies serves PUT {vault}/accessPolicies/{add, replace or remove}. It treats each principal's
// policy as a whole, where Azure adds or removes single permissions.
func (s *Server) editAccessPolicies(c *call, body object) (*reply, *armError) {
	verb, vault := strings.ToLower(c.target.name), s.find(c.target.parent)
	if vault == nil {
		return nil, s.notFound(c.target)
	}
	if !slices.Contains([]string{"add", "replace", "remove"}, verb) {
		return nil, failure(http.StatusBadRequest, "BadRequest", "The operation '%s' is none of add, replace and remove.", c.target.name)
	}
	if err := s.locked(vault.path, c.Method); err != nil {
		return nil, err
	}
	principals := texts(body, "accessPolicies.objectId")
	policies := []any{}
	for _, policy := range at[[]any](vault.body, "properties", "accessPolicies") {
		if !containsFold(principals, at[string](policy, "objectId")) {
			policies = append(policies, policy)
		}
	}
	if verb != "remove" {
		policies = append(policies, at[[]any](body, "properties", "accessPolicies")...)
	}
	setField("accessPolicies", policies)(s.subject(vault, c))
	s.record(Updated, vault)
	return respond(http.StatusOK, object{"id": vault.id + "/accessPolicies/", "properties": object{"accessPolicies": policies}}), nil
}
