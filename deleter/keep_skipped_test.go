package deleter_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/internal/fakearm"
)

// A kept storage account, vault or identity is not read if its type can need nothing that the teardown removes. These
// tests are about the ways in which it can depend on the teardown all the same.

func withPrincipal(id string) obj {
	return obj{"identity": obj{"type": "SystemAssigned", "principalId": fakearm.PrincipalID(id)}}
}

func identityBody(id string, more ...obj) obj {
	return body(id, obj{"principalId": fakearm.PrincipalID(id)}, more...)
}

func TestAKeptAccountVaultOrIdentityKeepsWhatItReaches(t *testing.T) {
	account, user, app := inProd(storage), inProd(identity), inProd(site)
	actsAsUser := obj{"identity": obj{"type": "UserAssigned", "userAssignedIdentities": obj{user: obj{}}}}
	admits := obj{"networkAcls": obj{"virtualNetworkRules": refList(subnet)}}
	for name, c := range map[string]struct {
		estate []obj
		needed string
	}{
		"by a role of its own principal": {
			[]obj{body(address, nil), body(account, nil, keepTag, withPrincipal(account)), roleOf(account, address)}, address,
		},
		"by a role of an identity that it acts as": {
			[]obj{body(address, nil), body(account, nil, keepTag, actsAsUser), identityBody(user), roleOf(user, address)}, address,
		},
		"by a role on an app whose settings name it": {
			append(appNaming(app, "store"), body(storage, nil), identityBody(user, keepTag), roleOf(user, app)), storage,
		},
		"by a role on a resource whose child names it": {
			[]obj{
				body(address, nil), body(account, nil, keepTag, actsAsUser), identityBody(user), roleOf(user, inProd(vm)),
				body(inProd(vm), nil), part(inProd(vm)+"/runCommands/c", obj{"target": address}),
			}, address,
		},
		"by its key": {
			[]obj{body(vault, nil), body(account, obj{"encryption": obj{"keyvaultproperties": obj{"keyvaulturi": "https://vault.vault.azure.net"}}}, keepTag)}, vault,
		},
		"by an account's network rule": {append(bareNetwork(), body(account, admits, keepTag)), vnet},
		"by a vault's network rule":    {append(bareNetwork(), body(inProd(vault), admits, keepTag)), vnet},
	} {
		t.Run(name, func(t *testing.T) {
			keeping(t, append(c.estate, body(disk, nil)), func(t *testing.T, az *azure) {
				az.allow(everyKind...)
				assert.ErrorContains(t, az.planAndRun(az.added(c.needed, disk), all(deleter.Blocked, c.needed))[c.needed].Err, "is kept")
			})
		})
	}
}

func TestARoleThatAKeptIdentityGainsDuringTheRunCounts(t *testing.T) {
	needsVault := part(inProd(site)+"/config/appsettings", obj{"Key": "@Microsoft.KeyVault(VaultName=vault;SecretName=s)"})
	keeping(t, []obj{body(vault, nil), identityBody(inProd(identity), keepTag), body(inProd(site), nil), needsVault}, func(_ *testing.T, az *azure) {
		az.slowUser()
		az.addInAMinute(roleOf(inProd(identity), inProd(site)))
		az.run(az.added(vault, sqlServer), all(deleter.Blocked, vault))
	})
}

func TestSomeoneElsesRoleElsewhereCostsOnlyTheBodiesOfWhatIsKept(t *testing.T) {
	estate := slices.Concat(bareNetwork(), []obj{
		body(inProd(vault), nil, keepTag), body(inProd(storage), nil, keepTag), body(inProd(vnet), nil), roleOf(site, inProd(vnet)),
	})
	keeping(t, estate, func(t *testing.T, az *azure) {
		az.run(az.discovered(group), nil)
		for _, r := range az.Requests() {
			assert.NotRegexp(t, "/prod$|/prod/.*/(vaults|storageAccounts)/[^/]+/", r.Path)
		}
	})
}

func TestAnOutageAtTheStartDoesNotHideWhatAKeptAppComesToNeed(t *testing.T) {
	keeping(t, []obj{body(vault, nil), body(site, nil, keepTag)}, func(_ *testing.T, az *azure) {
		az.Inject(fakearm.Fault{Method: http.MethodPost, Path: "/config/appsettings", Status: 503, Code: "ServiceUnavailable", For: 35 * time.Second})
		az.slowUser()
		az.addInAMinute(part(site+"/config/appsettings", obj{"Key": "@Microsoft.KeyVault(VaultName=vault;SecretName=s)"}))
		az.run(az.added(vault, sqlServer, site), all(deleter.Kept, site, vault))
	})
}
