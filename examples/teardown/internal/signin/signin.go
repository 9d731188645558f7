// Package signin signs in to Azure in exactly one way, which the environment and --auth decide.
package signin

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/disarm/disarm/examples/teardown/internal/misuse"
)

// Source is the value of --auth.
type Source string

// The sources of a sign-in.
const (
	Azure     Source = "azure"
	Terraform Source = "terraform"
)

// Session is a sign-in that has worked.
type Session struct {
	Credential azcore.TokenCredential
	Options    arm.ClientOptions
	Who        string // for people
}

// SignIn asks for a first token, so that a failure to sign in is told once, and not for each id. It blocks until it
// has the token or ctx ends. cloudName is the value of --cloud, and "" means the default.
//
// A secret is easily put in the wrong place, so no error quotes cloudName, a variable that names a file, or a file.
func SignIn(ctx context.Context, auth Source, cloudName string) (*Session, error) {
	newIdentity := azureIdentity
	if auth == Terraform {
		var err error
		if cloudName, err = terraformCloud(cloudName); err != nil {
			return nil, misuse.Mark(err)
		}
		newIdentity = terraformIdentity
	}
	at, err := findCloud(cloudName)
	if err != nil {
		return nil, misuse.Errorf("--cloud: %w", err)
	}
	who, err := newIdentity(at)
	if err != nil {
		return nil, misuse.Errorf("signing in: %w", err)
	}
	scope := at.options.Cloud.Services[cloud.ResourceManager].Audience + "/.default" // as azcore asks, so the token is cached
	token, err := who.credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
	if err != nil {
		return nil, fmt.Errorf("signing in through %s: %s\nteardown --help says how it signs in", who.source, who.hideIDs(err.Error()))
	}
	return &Session{Credential: who.credential, Options: arm.ClientOptions{ClientOptions: at.options}, Who: who.describe(token.Token)}, nil
}

// azureIdentity picks one way to sign in, where DefaultAzureCredential would try many: a tool that
// deletes must not fall back on whatever identity its machine happens to have.
func azureIdentity(at authority) (identity, error) {
	proof := firstSet("AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PATH", "AZURE_FEDERATED_TOKEN_FILE")
	if proof == "" {
		return cliIdentity()
	}
	// The options are read as azidentity's EnvironmentCredential reads them. That credential cannot read a PKCS#12
	// file of OpenSSL 3, and quotes paths in its errors.
	sendChain := os.Getenv("AZURE_CLIENT_SEND_CERTIFICATE_CHAIN")
	return principal{
		tenant: "AZURE_TENANT_ID", client: "AZURE_CLIENT_ID", proof: proof, password: "AZURE_CLIENT_CERTIFICATE_PASSWORD",
		sendChain:    sendChain == "1" || strings.EqualFold(sendChain, "true"),
		otherTenants: strings.FieldsFunc(os.Getenv("AZURE_ADDITIONALLY_ALLOWED_TENANTS"), func(r rune) bool { return r == ';' }),
	}.identity(at)
}
