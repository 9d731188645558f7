package signin

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// These are the variables from which the azurerm provider takes a service principal, in the order in which it tries them.
var (
	terraformClientIDs = []variable{"ARM_CLIENT_ID", "ARM_CLIENT_ID_FILE_PATH"}
	terraformProofs    = []variable{
		"ARM_CLIENT_CERTIFICATE", "ARM_CLIENT_CERTIFICATE_PATH",
		"ARM_CLIENT_SECRET", "ARM_CLIENT_SECRET_FILE_PATH",
		"ARM_OIDC_TOKEN", "ARM_OIDC_TOKEN_FILE_PATH",
	}
)

// terraformClouds gives the value of --cloud for each value of ARM_ENVIRONMENT.
var terraformClouds = map[string]string{"": "public", "public": "public", "usgovernment": "usgov", "china": "china"}

// IgnoredVariables returns a warning where Terraform would sign in as someone else, or else "".
func IgnoredVariables(auth Source) string {
	names := slices.Concat([]variable{"ARM_TENANT_ID", "ARM_USE_MSI", "ARM_USE_OIDC"}, terraformClientIDs, terraformProofs)
	names = slices.DeleteFunc(names, func(v variable) bool { return v.value() == "" })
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
func terraformIdentity(at authority) (identity, error) {
	proof := firstSet(terraformProofs...)
	if proof == "" {
		return identity{}, fmt.Errorf("--auth terraform needs ARM_TENANT_ID, ARM_CLIENT_ID and one of %s", list.Join(terraformProofs, ", "))
	}
	return principal{
		tenant: "ARM_TENANT_ID", client: cmp.Or(firstSet(terraformClientIDs...), "ARM_CLIENT_ID"),
		proof: proof, password: "ARM_CLIENT_CERTIFICATE_PASSWORD",
	}.identity(at)
}
