package catalog

import "time"

const deletedAccount = "{subscription}/providers/Microsoft.CognitiveServices/locations/{location}/resourceGroups/{groupName}/deletedAccounts/{name}"

func init() {
	register(
		// An account with agents keeps its link on their subnet after its purge. Reports give from 15 minutes to
		// more than an hour.
		Type{
			Name: "Microsoft.CognitiveServices/accounts",
			Remains: &Remains{
				Days: 2, UntilAt: "properties.scheduledPurgeDate",
				List:  "{subscription}/providers/Microsoft.CognitiveServices/deletedAccounts",
				Read:  deletedAccount,
				Purge: Request{Method: "DELETE", Path: deletedAccount},
			},
			Release:   &Release{After: 90 * time.Minute, NeedsPurge: true},
			Publishes: Paths{"properties.endpoint$", "properties.endpoints"},
			Sources:   []Source{listed("connections")},
			Names:     []NameRule{{Paths{"deployments/properties.raiPolicyName"}, "Microsoft.CognitiveServices/accounts/raiPolicies"}},
		},
		Type{Name: "Microsoft.CognitiveServices/accounts/connections", UnsupportedIn: []Condition{IsNot("kind", "AIServices")}},
		Type{
			Name:          "Microsoft.CognitiveServices/accounts/projects",
			Removal:       DeleteFirst,
			UnsupportedIn: []Condition{IsNot("properties.allowProjectManagement", "true")},
			Sources:       []Source{listed("connections")},
		},
	)
}
