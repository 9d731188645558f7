package signin

import (
	"context"
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// principal names the variables that describe a service principal: the AZURE_ ones or the ARM_ ones.
type principal struct {
	tenant, client variable
	proof          variable // a secret, a certificate or a token; it is set
	password       variable // of a certificate

	sendChain    bool
	otherTenants []string
}

// identity reads the variables. It sends no request.
func (p principal) identity(at authority) (who identity, err error) {
	who.source = string(p.proof)
	if who.tenant, err = p.tenant.id(); err != nil {
		return who, err
	}
	if who.client, err = p.client.id(); err != nil {
		return who, err
	}
	var missing []variable
	if who.tenant == "" {
		missing = append(missing, p.tenant)
	}
	if who.client == "" {
		missing = append(missing, p.client)
	}
	if missing != nil {
		return who, fmt.Errorf("%s also needs %s", p.proof, list.Join(missing, " and "))
	}
	who.credential, err = p.credential(who.tenant, who.client, at)
	return who, err
}

func (p principal) credential(tenant, client string, at authority) (azcore.TokenCredential, error) {
	switch p.proof {
	case "AZURE_CLIENT_SECRET", "ARM_CLIENT_SECRET", "ARM_CLIENT_SECRET_FILE_PATH":
		secret, err := p.proof.text()
		if err != nil {
			return nil, err
		}
		return azidentity.NewClientSecretCredential(tenant, client, secret, &azidentity.ClientSecretCredentialOptions{
			ClientOptions: at.options, DisableInstanceDiscovery: at.custom, AdditionallyAllowedTenants: p.otherTenants,
		})
	case "AZURE_CLIENT_CERTIFICATE_PATH", "ARM_CLIENT_CERTIFICATE", "ARM_CLIENT_CERTIFICATE_PATH":
		chain, key, err := readCertificate(p.proof, p.password)
		if err != nil {
			return nil, err
		}
		return azidentity.NewClientCertificateCredential(tenant, client, chain, key, &azidentity.ClientCertificateCredentialOptions{
			ClientOptions: at.options, DisableInstanceDiscovery: at.custom, AdditionallyAllowedTenants: p.otherTenants,
			SendCertificateChain: p.sendChain,
		})
	default:
		// The token is read for each sign-in, since its file is rewritten as it expires.
		token := func(context.Context) (string, error) { return p.proof.text() }
		return azidentity.NewClientAssertionCredential(tenant, client, token, &azidentity.ClientAssertionCredentialOptions{
			ClientOptions: at.options, DisableInstanceDiscovery: at.custom,
		})
	}
}
