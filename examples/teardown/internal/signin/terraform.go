package signin

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/disarm/disarm/examples/teardown/internal/list"
	"github.com/disarm/disarm/examples/teardown/internal/textfile"
)

// These are the variables from which the azurerm provider takes a service principal. A name that
// ends in _PATH holds the path of a file with the value.
var (
	terraformClientIDs    = []string{"ARM_CLIENT_ID", "ARM_CLIENT_ID_FILE_PATH"}
	terraformCertificates = []string{"ARM_CLIENT_CERTIFICATE", "ARM_CLIENT_CERTIFICATE_PATH"}
	terraformSecrets      = []string{"ARM_CLIENT_SECRET", "ARM_CLIENT_SECRET_FILE_PATH"}
	terraformOIDCTokens   = []string{"ARM_OIDC_TOKEN", "ARM_OIDC_TOKEN_FILE_PATH"}

	// terraformProofs is in the order in which the provider tries them.
	terraformProofs = slices.Concat(terraformCertificates, terraformSecrets, terraformOIDCTokens)
)

// terraformClouds gives the value of --cloud for each value of ARM_ENVIRONMENT.
var terraformClouds = map[string]string{"": "public", "public": "public", "usgovernment": "usgov", "china": "china"}

// IgnoredVariables returns a warning where Terraform would sign in as someone else, or else "".
func IgnoredVariables(auth Source) string {
	names := slices.Concat([]string{"ARM_TENANT_ID", "ARM_USE_MSI", "ARM_USE_OIDC"}, terraformClientIDs, terraformProofs)
	names = slices.DeleteFunc(names, func(name string) bool { return os.Getenv(name) == "" })
	if auth == Terraform || len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("Terraform's sign-in variables are set and ignored: %s. Add --auth terraform to use them.", list.Join(names, ", "))
}

// terraformCloud returns the value of --cloud, or else the cloud that Terraform would use.
func terraformCloud(flag string) (string, error) {
	name, known := terraformClouds[strings.ToLower(os.Getenv("ARM_ENVIRONMENT"))]
	switch {
	case flag != "":
		return flag, nil
	case !known, os.Getenv("ARM_METADATA_HOSTNAME") != "":
		return "", errors.New("ARM_ENVIRONMENT or ARM_METADATA_HOSTNAME names a custom cloud; describe it with --cloud FILE")
	}
	return name, nil
}

// terraformIdentity takes nothing from the AZURE_ variables, since a mix of both is nobody's identity.
func terraformIdentity(at authority) (who identity, err error) {
	who = identity{tenant: os.Getenv("ARM_TENANT_ID"), source: firstSet(terraformProofs...)}
	if who.client, err = variableText(firstSet(terraformClientIDs...)); err != nil {
		return who, err
	}
	var missing []string
	if who.tenant == "" {
		missing = append(missing, "ARM_TENANT_ID")
	}
	if who.client == "" {
		missing = append(missing, "ARM_CLIENT_ID")
	}
	if who.source == "" {
		missing = append(missing, "one of "+list.Join(terraformProofs, ", "))
	}
	if missing != nil {
		return who, fmt.Errorf("--auth terraform also needs %s", list.Join(missing, " and "))
	}

	switch {
	case slices.Contains(terraformCertificates, who.source):
		who.TokenCredential, err = certificateCredential(who, at)
	case slices.Contains(terraformSecrets, who.source):
		who.TokenCredential, err = secretCredential(who, at)
	default:
		// The token is read for each sign-in, since its file is rewritten as it expires.
		token := func(context.Context) (string, error) { return variableText(who.source) }
		who.TokenCredential, err = azidentity.NewClientAssertionCredential(who.tenant, who.client, token,
			&azidentity.ClientAssertionCredentialOptions{ClientOptions: at.options, DisableInstanceDiscovery: at.custom})
	}
	return who, err
}

func secretCredential(who identity, at authority) (azcore.TokenCredential, error) {
	secret, err := variableText(who.source)
	if err != nil {
		return nil, err
	}
	return azidentity.NewClientSecretCredential(who.tenant, who.client, secret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: at.options, DisableInstanceDiscovery: at.custom})
}

func certificateCredential(who identity, at authority) (azcore.TokenCredential, error) {
	read := base64.StdEncoding.DecodeString
	if isPathVariable(who.source) {
		read = os.ReadFile
	}
	data, err := read(os.Getenv(who.source))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", who.source, err)
	}
	certificates, key, err := azidentity.ParseCertificates(data, []byte(os.Getenv("ARM_CLIENT_CERTIFICATE_PASSWORD")))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", who.source, err)
	}
	return azidentity.NewClientCertificateCredential(who.tenant, who.client, certificates, key,
		&azidentity.ClientCertificateCredentialOptions{ClientOptions: at.options, DisableInstanceDiscovery: at.custom})
}

func isPathVariable(name string) bool { return strings.HasSuffix(name, "_PATH") }

// variableText returns a variable's value, or the text of the file that it names.
func variableText(name string) (string, error) {
	if !isPathVariable(name) {
		return os.Getenv(name), nil
	}
	file, err := os.Open(os.Getenv(name))
	if err != nil {
		// The error's own text has the path, and a secret is easily put in the wrong variable.
		return "", fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	defer file.Close()
	text, err := textfile.Read(file)
	return strings.TrimSpace(string(text)), err
}
