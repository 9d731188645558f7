package signin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"
)

const cliTimeout = 30 * time.Second

// DefaultSubscription returns the subscription that the environment names, or else if askCLI is set the Azure CLI's,
// for which it waits up to 30 seconds. The value is not checked, so do not print it unless it is a GUID.
func DefaultSubscription(ctx context.Context, auth Source, askCLI bool) (subscription, source string, err error) {
	variables := []string{"AZURE_SUBSCRIPTION_ID", "ARM_SUBSCRIPTION_ID"}
	if auth == Terraform {
		slices.Reverse(variables)
	}
	for _, name := range variables {
		if value := os.Getenv(name); value != "" {
			return value, name, nil
		}
	}
	if !askCLI {
		// Any "az account set" changes that default, and a sweep names no group that would reveal it.
		return "", "", errors.New("a sweep does not use the Azure CLI's default")
	}

	ctx, cancel := context.WithTimeout(ctx, cliTimeout)
	defer cancel()
	var account struct{ ID string }
	output, err := exec.CommandContext(ctx, "az", "account", "show", "--output", "json").Output()
	if err == nil {
		err = json.Unmarshal(output, &account)
	}
	if err != nil {
		return "", "", fmt.Errorf("az account show: %w", err)
	}
	return account.ID, "the Azure CLI", nil
}
