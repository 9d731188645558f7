package signin

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"

	"github.com/disarm/disarm/examples/teardown/internal/textfile"
)

// findCloud returns a cloud by name, or a custom one from a file.
func findCloud(name string) (config cloud.Configuration, custom bool, err error) {
	switch strings.ToLower(name) {
	case "", "public":
		return cloud.AzurePublic, false, nil
	case "usgov":
		return cloud.AzureGovernment, false, nil
	case "china":
		return cloud.AzureChina, false, nil
	}
	config, err = readCloud(name)
	return config, true, err
}

// readCloud reads what "az cloud show" prints.
func readCloud(path string) (config cloud.Configuration, err error) {
	file, err := os.Open(path)
	if err != nil {
		return config, fmt.Errorf("it is not public, usgov, china or a file: %w", err)
	}
	defer file.Close()
	text, err := textfile.Read(file)
	if err != nil {
		return config, err
	}
	var shown struct {
		Endpoints struct{ ResourceManager, ActiveDirectory, ActiveDirectoryResourceID string }
	}
	if err := json.Unmarshal(text, &shown); err != nil {
		return config, err
	}
	e := shown.Endpoints
	for _, field := range [][2]string{
		{"resourceManager", e.ResourceManager}, {"activeDirectory", e.ActiveDirectory}, {"activeDirectoryResourceId", e.ActiveDirectoryResourceID},
	} {
		if u, err := url.Parse(field[1]); err != nil || u.Scheme != "https" || u.Host == "" {
			return config, fmt.Errorf("endpoints.%s must be an https URL", field[0])
		}
	}
	return cloud.Configuration{
		ActiveDirectoryAuthorityHost: e.ActiveDirectory,
		Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: e.ResourceManager, Audience: e.ActiveDirectoryResourceID},
		},
	}, nil
}
