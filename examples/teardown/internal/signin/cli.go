package signin

import (
	"context"
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

// cliIdentity is the Azure CLI's account, in the tenant of AZURE_TENANT_ID if that is set.
func cliIdentity() (who identity, err error) {
	who.source = "the Azure CLI"
	if who.tenant, err = variable("AZURE_TENANT_ID").id(); err != nil {
		return who, err
	}
	current, err := azidentity.NewAzureCLICredential(nil)
	if who.credential = current; err != nil || who.tenant == "" {
		return who, err
	}
	named, err := azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{TenantID: who.tenant})
	who.credential = cliInTenant{tenant: who.tenant, named: named, current: current}
	return who, err
}

// cliInTenant gets the Azure CLI's tokens for one tenant, and never returns a token of another.
//
// For a managed identity and in Cloud Shell, the CLI cannot choose a tenant. Older versions then refuse --tenant even
// if it names the account's own. The refusal has had several wordings, so any failure leads to a second request
// without --tenant. That is the same account, and its token is used only if it says that it is for the tenant.
type cliInTenant struct {
	tenant         string
	named, current azcore.TokenCredential // with and without --tenant
}

// GetToken checks every token, since "az login" or "az account set" can change the CLI's tenant during a run.
func (c cliInTenant) GetToken(ctx context.Context, opts policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, refusal := c.named.GetToken(ctx, opts)
	if refusal == nil {
		return token, nil
	}
	token, err := c.current.GetToken(ctx, opts)
	if err != nil {
		if err.Error() == refusal.Error() { // as when nobody is signed in
			return azcore.AccessToken{}, refusal
		}
		return azcore.AccessToken{}, fmt.Errorf("%w\nwithout --tenant: %w", refusal, err)
	}
	switch own := claimsOf(token.Token).TID; {
	case own == "":
		err = fmt.Errorf("%w\nthe Azure CLI's own token names no tenant, so it cannot be checked against AZURE_TENANT_ID", refusal)
	case strings.EqualFold(own, c.tenant):
		return token, nil
	case guid.MatchString(c.tenant):
		err = fmt.Errorf("%w\nthe Azure CLI is signed in to the tenant %s, and AZURE_TENANT_ID names another", refusal, own)
	default:
		err = fmt.Errorf("%w\nthe Azure CLI is signed in to the tenant %s; if you mean that one, put its GUID in AZURE_TENANT_ID", refusal, own)
	}
	return azcore.AccessToken{}, err
}
