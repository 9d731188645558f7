package signin

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
)

func TestClouds(t *testing.T) {
	for name, want := range map[string]string{
		"": "management.azure.com", "Public": "management.azure.com",
		"usgov": "management.usgovcloudapi.net", "china": "management.chinacloudapi.cn",
	} {
		at, err := findCloud(name)
		require.NoError(t, err)
		assert.False(t, at.custom)
		assert.Equal(t, "https://"+want, at.options.Cloud.Services[cloud.ResourceManager].Endpoint)
	}
	_, err := findCloud("germany")
	assert.ErrorContains(t, err, "not public, usgov, china or a file")
	path := filepath.Join(t.TempDir(), "cloud.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"endpoints": {"resourceManager": "http://127.0.0.1"}}`), 0o600))
	_, err = findCloud(path)
	assert.ErrorContains(t, err, "must be an https URL")
}

func TestTerraformsCloud(t *testing.T) {
	t.Setenv("ARM_ENVIRONMENT", "USGovernment")
	for flag, want := range map[string]string{"": "usgov", "china": "china"} {
		name, err := terraformCloud(flag)
		require.NoError(t, err)
		assert.Equal(t, want, name)
	}
	t.Setenv("ARM_METADATA_HOSTNAME", "cloud.example")
	_, err := terraformCloud("")
	assert.ErrorContains(t, err, "--cloud FILE")
}

// The tool itself asks for no other tenant, so only the credential shows the effect.
func TestAdditionalTenants(t *testing.T) {
	server, err := armtest.NewServer(nil)
	require.NoError(t, err)
	defer server.Close()
	t.Setenv("AZURE_TENANT_ID", "home")
	t.Setenv("AZURE_CLIENT_ID", "client")
	t.Setenv("AZURE_CLIENT_SECRET", "made-up")
	t.Setenv("AZURE_ADDITIONALLY_ALLOWED_TENANTS", "first;second")
	at := authority{options: server.ClientOptions().ClientOptions, custom: true}
	at.options.Cloud.ActiveDirectoryAuthorityHost = server.URL()
	who, err := azureIdentity(at)
	require.NoError(t, err)
	_, err = who.credential.GetToken(t.Context(), policy.TokenRequestOptions{Scopes: []string{"scope"}, TenantID: "second"})
	assert.NoError(t, err)
	_, err = who.credential.GetToken(t.Context(), policy.TokenRequestOptions{Scopes: []string{"scope"}, TenantID: "third"})
	assert.ErrorContains(t, err, `tenant "third"`)
}

func TestTheTokenNamesTheAccountOfTheAzureCLI(t *testing.T) {
	token := "x." + base64.RawURLEncoding.EncodeToString([]byte(`{"upn": "operator@example.com", "appid": "cli", "tid": "t"}`)) + ".x"
	assert.Equal(t, "operator@example.com in the tenant t, through the Azure CLI", identity{source: "the Azure CLI"}.describe(token))
}
