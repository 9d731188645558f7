// Package signin signs in to Azure in exactly one way, which the environment and --auth decide.
package signin

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/disarm/disarm/examples/teardown/internal/misuse"
)

// Source is the value of --auth.
type Source string

// The sources of a sign-in.
const (
	Azure     Source = "azure"
	Terraform Source = "terraform"
)

// identity is a credential, with what is known of its owner before any request.
type identity struct {
	azcore.TokenCredential
	client, tenant string // "" for the Azure CLI
	source         string // such as "AZURE_CLIENT_SECRET"
}

// authority says where to sign in.
type authority struct {
	options policy.ClientOptions

	// custom turns instance discovery off. That asks Microsoft's public login host about the
	// authority, which for a custom cloud it may neither know nor be able to reach.
	custom bool
}

// Session is a sign-in that has worked.
type Session struct {
	Credential azcore.TokenCredential
	Options    arm.ClientOptions
	Who        string // for people
}

// SignIn signs in, so that a failure to is told once, and not for each id.
// name is the value of --cloud.
func SignIn(ctx context.Context, auth Source, name string) (*Session, error) {
	newIdentity := azureIdentity
	if auth == Terraform {
		var err error
		if name, err = terraformCloud(name); err != nil {
			return nil, misuse.Mark(err)
		}
		newIdentity = terraformIdentity
	}
	config, custom, err := findCloud(name)
	if err != nil {
		return nil, misuse.Errorf("--cloud %s: %w", name, err)
	}
	at := authority{policy.ClientOptions{Cloud: config}, custom}
	who, err := newIdentity(at)
	if err != nil {
		return nil, misuse.Errorf("signing in: %w", err)
	}
	scope := config.Services[cloud.ResourceManager].Audience + "/.default" // as azcore asks, so the token is cached
	token, err := who.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
	if err != nil {
		return nil, fmt.Errorf("signing in through %s: %w\nteardown --help says how it signs in", who.source, err)
	}
	return &Session{who.TokenCredential, arm.ClientOptions{ClientOptions: at.options}, who.describe(token.Token)}, nil
}

// azureIdentity picks one way to sign in, where DefaultAzureCredential would try many: a tool that
// deletes must not fall back on whatever identity its machine happens to have.
func azureIdentity(at authority) (who identity, err error) {
	who = identity{
		client: os.Getenv("AZURE_CLIENT_ID"), tenant: os.Getenv("AZURE_TENANT_ID"),
		source: firstSet("AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PATH", "AZURE_FEDERATED_TOKEN_FILE"),
	}
	switch who.source {
	case "":
		cli, err := azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{TenantID: who.tenant})
		return identity{TokenCredential: cli, source: "the Azure CLI"}, err
	case "AZURE_FEDERATED_TOKEN_FILE":
		who.TokenCredential, err = azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: at.options, DisableInstanceDiscovery: at.custom,
		})
	default:
		who.TokenCredential, err = azidentity.NewEnvironmentCredential(&azidentity.EnvironmentCredentialOptions{
			ClientOptions: at.options, DisableInstanceDiscovery: at.custom,
		})
	}
	return who, err
}

// firstSet returns the name of the first environment variable that has a value, or "".
func firstSet(names ...string) string {
	for _, name := range names {
		if os.Getenv(name) != "" {
			return name
		}
	}
	return ""
}

// describe says who is signed in. Only the token tells that for the Azure CLI.
func (i identity) describe(token string) string {
	var claims struct {
		UPN, AppID, TID string
		UniqueName      string `json:"unique_name"`
	}
	if parts := strings.Split(token, "."); len(parts) == 3 {
		// A token need not be readable. The name then stays unknown.
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &claims)
	}
	name := cmp.Or(claims.UPN, claims.UniqueName)
	if app := cmp.Or(i.client, claims.AppID); name == "" && app != "" {
		name = "the app " + app
	}
	return fmt.Sprintf("%s in the tenant %s, through %s",
		cmp.Or(name, "an unknown account"), cmp.Or(i.tenant, claims.TID, "unknown"), i.source)
}
