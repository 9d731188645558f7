package catalog

import (
	"time"

	"github.com/disarm/disarm/internal/errcode"
)

func init() {
	register(
		Type{
			Name: "Microsoft.Resources/deployments",
			Steps: []BeforeStep{{
				Name: "cancel it", When: Is("properties.provisioningState", "Running", "Accepted"), Codes: errcode.DeploymentActive,
				Request: Request{Method: "POST", Path: "{id}/cancel"},
			}},
			References: []Rule{{Soft, Paths{"**"}}},
		},
		// A stack's delete could remove all that it manages, wherever that lies.
		Type{
			Name: "Microsoft.Resources/deploymentStacks",
			Parameters: []Parameter{
				{Name: "unmanageAction.Resources", Value: "detach"},
				{Name: "unmanageAction.ResourceGroups", Value: "detach"},
				{Name: "unmanageAction.ManagementGroups", Value: "detach"},
			},
			Duration:   3 * time.Minute,
			References: []Rule{{Soft, Paths{"**"}}},
		},
		Type{
			Name:       "Microsoft.Resources/resourceGroups",
			Duration:   15 * time.Second,
			APIVersion: ResourcesAPIVersion,
			Parameters: []Parameter{{
				Name: "forceDeletionTypes", Value: "Microsoft.Compute/virtualMachines,Microsoft.Compute/virtualMachineScaleSets", Occasion: WithForce,
			}},
		},
	)
}
