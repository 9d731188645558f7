package live

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

// subscriptionVariable is not AZURE_SUBSCRIPTION_ID, which many people have set for other reasons. Nobody should
// create resources by running "go test ./...".
const subscriptionVariable = "DISARM_LIVE_SUBSCRIPTION"

// settings say where a run takes place.
type settings struct {
	subscription string // a GUID
	location     string
	machineSizes []string // they are tried in turn
	credential   azcore.TokenCredential
	options      arm.ClientOptions
}

// defaultMachineSizes are small sizes of several families, because a subscription has quota for only some.
var defaultMachineSizes = []string{"Standard_B2ats_v2", "Standard_B1s", "Standard_B2ts_v2", "Standard_D2als_v6", "Standard_D2as_v5"}

var guidShape = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

// settingsFromEnvironment sends no request.
func settingsFromEnvironment() (s settings, err error) {
	s.subscription = strings.TrimSpace(os.Getenv(subscriptionVariable))
	if !guidShape.MatchString(s.subscription) {
		return s, fmt.Errorf("%s must be a subscription's GUID, as \"az account show --query id\" prints it", subscriptionVariable)
	}
	// ARM takes "West US 3" in a body, but the path of a vault's remains has the short form.
	s.location = strings.ToLower(strings.ReplaceAll(cmp.Or(os.Getenv("DISARM_LIVE_LOCATION"), "westus3"), " ", ""))
	s.machineSizes = defaultMachineSizes
	if size := os.Getenv("DISARM_LIVE_MACHINE_SIZE"); size != "" {
		s.machineSizes = []string{size}
	}
	endpoint := os.Getenv("DISARM_LIVE_ENDPOINT")
	if endpoint != "" {
		// With no login host here, azidentity takes it from AZURE_AUTHORITY_HOST.
		s.options.Cloud.Services = map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: endpoint, Audience: strings.TrimSuffix(endpoint, "/")},
		}
	}
	s.credential, err = newCredential(s.subscription, endpoint != "")
	return s, err
}

// newCredential picks one way to sign in. A chain of credentials could end at the identity of the machine.
func newCredential(subscription string, otherCloud bool) (azcore.TokenCredential, error) {
	if os.Getenv("AZURE_CLIENT_SECRET") == "" && os.Getenv("AZURE_CLIENT_CERTIFICATE_PATH") == "" {
		return azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{Subscription: subscription})
	}
	// Instance discovery asks Microsoft's public login host, which may not know another cloud.
	return azidentity.NewEnvironmentCredential(&azidentity.EnvironmentCredentialOptions{DisableInstanceDiscovery: otherCloud})
}
