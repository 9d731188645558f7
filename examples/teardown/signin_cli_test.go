package main

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/examples/teardown/internal/signin"
)

const (
	fakeTenant  = "11111111-1111-1111-1111-111111111111" // in the fake's token
	otherTenant = "abcdef00-3333-3333-3333-333333333333"
)

// azScript stands in for "az account get-access-token". The account's own token is AZ_TOKEN. With --tenant it prints
// AZ_TENANT_TOKEN, or fails with AZ_REFUSAL, as the real CLI does for an account that cannot choose its tenant.
const azScript = `#!/bin/sh
fail() { echo "ERROR: $1" >&2; exit 1; }
[ "$1 $2" = "account get-access-token" ] || fail "unexpected command"
[ -n "$AZ_TOKEN" ] || fail "Please run 'az login' to setup account."
token=$AZ_TOKEN
case "$*" in *--tenant*)
	[ -z "$AZ_REFUSAL" ] || fail "$AZ_REFUSAL"
	token=$AZ_TENANT_TOKEN
esac
echo '{"accessToken": "'$token'", "expires_on": 4102444800, "tokenType": "Bearer"}'
`

const refusalForManagedIdentity = "Tenant shouldn't be specified for managed identity account"

// standInForAz returns a folder to use as the whole PATH.
func standInForAz(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "az"), []byte(azScript), 0o700))
	return dir
}

func tokenIn(tenant string) string {
	return "x." + base64.RawURLEncoding.EncodeToString([]byte(`{"tid": "`+tenant+`"}`)) + ".x"
}

func TestTheAzureCLIActsOnlyInTheNamedTenant(t *testing.T) {
	accepted, err := binaryWorld(t).Credential().GetToken(t.Context(), policy.TokenRequestOptions{})
	require.NoError(t, err)
	path, own := standInForAz(t), accepted.Token
	for name, c := range map[string]struct {
		tenant, token, tenantToken, refusal string
		wantError                           string
	}{
		"no tenant is named":        {token: own, refusal: refusalForManagedIdentity},
		"a guest in another tenant": {tenant: fakeTenant, token: tokenIn(otherTenant), tenantToken: own},
		"a managed identity":        {tenant: fakeTenant, token: own, refusal: refusalForManagedIdentity},
		"an older CLI":              {tenant: fakeTenant, token: own, refusal: "Tenant shouldn't be specified for MSI account"},
		"Cloud Shell":               {tenant: fakeTenant, token: own, refusal: "Tenant shouldn't be specified for Cloud Shell account"},
		"a managed identity of another tenant": {
			tenant: otherTenant, token: own, refusal: refusalForManagedIdentity,
			wantError: "signed in to the tenant " + fakeTenant + ", and AZURE_TENANT_ID names another",
		},
		"a user who is no guest there": {tenant: otherTenant, token: own, refusal: "AADSTS50020", wantError: "AADSTS50020"},
		"a tenant's domain":            {tenant: secret, token: own, refusal: refusalForManagedIdentity, wantError: "put its GUID in AZURE_TENANT_ID"},
		"an unreadable token":          {tenant: fakeTenant, token: "opaque", refusal: refusalForManagedIdentity, wantError: "names no tenant"},
		"nobody is signed in":          {tenant: fakeTenant, wantError: "Please run 'az login'"},
	} {
		t.Run(name, func(t *testing.T) {
			w := binaryWorld(t)
			w.load(object{"id": storage})
			w.env = append(w.env, "PATH="+path, "AZURE_CLIENT_SECRET=", "AZURE_TENANT_ID="+c.tenant,
				"AZ_TOKEN="+c.token, "AZ_TENANT_TOKEN="+c.tenantToken, "AZ_REFUSAL="+c.refusal)
			if c.wantError == "" {
				_, stderr := w.delete(exitDone, storage)
				assert.Contains(t, oneLine(stderr), "in the tenant "+fakeTenant+", through the Azure CLI")
				w.exist(false, storage)
				return
			}
			_, stderr := w.run(exitIncomplete, "--delete", "--yes", storage)
			assert.Equal(t, 1, strings.Count(stderr, c.wantError), stderr)
			assert.NotContains(t, stderr, own)
			assert.Empty(t, w.Requests())
		})
	}
}

func TestTheAzureCLIsTenantIsCheckedForEachToken(t *testing.T) {
	if _, err := os.Stat("/bin/sh"); err != nil {
		t.Skip("the stand-in for az needs /bin/sh")
	}
	t.Setenv("PATH", standInForAz(t))
	t.Setenv("AZURE_TENANT_ID", strings.ToUpper(otherTenant))
	t.Setenv("AZ_REFUSAL", refusalForManagedIdentity)
	t.Setenv("AZ_TOKEN", tokenIn(otherTenant))
	session, err := signin.SignIn(t.Context(), signin.Azure, "")
	require.NoError(t, err)

	t.Setenv("AZ_TOKEN", tokenIn(fakeTenant)) // someone has run az login again
	token, err := session.Credential.GetToken(t.Context(), policy.TokenRequestOptions{Scopes: []string{"scope"}})
	assert.ErrorContains(t, err, "AZURE_TENANT_ID names another")
	assert.Zero(t, token)
}
