package signin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/disarm/disarm/examples/teardown/internal/textfile"
)

// authority says where to sign in.
type authority struct {
	options policy.ClientOptions

	// custom turns instance discovery off. That asks Microsoft's public login host about the
	// authority, which for a custom cloud it may neither know nor be able to reach.
	custom bool
}

var namedClouds = map[string]cloud.Configuration{
	"": cloud.AzurePublic, "public": cloud.AzurePublic, "usgov": cloud.AzureGovernment, "china": cloud.AzureChina,
}

// findCloud returns a cloud by name, or a custom one from a file.
func findCloud(name string) (authority, error) {
	if config, ok := namedClouds[strings.ToLower(name)]; ok {
		return authority{options: policy.ClientOptions{Cloud: config}}, nil
	}
	config, err := readCloud(name)
	return authority{options: policy.ClientOptions{Cloud: config}, custom: true}, err
}

// readCloud reads what "az cloud show" prints.
func readCloud(path string) (config cloud.Configuration, err error) {
	data, err := readFile(path)
	if err != nil {
		return config, fmt.Errorf("it is not public, usgov, china or a file: %w", err)
	}
	text, err := textfile.Read(bytes.NewReader(data))
	if err != nil {
		return config, err
	}
	var shown struct {
		Endpoints struct{ ResourceManager, ActiveDirectory, ActiveDirectoryResourceID string }
	}
	if json.Unmarshal(text, &shown) != nil { // its error can quote the file
		return config, errors.New(`the file is not the JSON that "az cloud show" prints`)
	}
	e := shown.Endpoints
	for _, field := range [][2]string{
		{"resourceManager", e.ResourceManager}, {"activeDirectory", e.ActiveDirectory}, {"activeDirectoryResourceId", e.ActiveDirectoryResourceID},
	} {
		if u, err := url.Parse(field[1]); err != nil || u.Scheme != "https" || u.Host == "" {
			return config, fmt.Errorf("endpoints.%s must be an https URL, as \"az cloud show\" prints it", field[0])
		}
	}
	return cloud.Configuration{
		ActiveDirectoryAuthorityHost: e.ActiveDirectory,
		Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: e.ResourceManager, Audience: e.ActiveDirectoryResourceID},
		},
	}, nil
}
