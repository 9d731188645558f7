package catalog

import (
	"strings"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/jsonpath"
)

func init() {
	register(
		Type{Name: "Microsoft.Authorization/locks", APIVersion: LocksAPIVersion},
		Type{
			Name: "Microsoft.Authorization/policyDefinitions",
			Users: []Listing{
				{Path: "{subscription}/providers/Microsoft.Authorization/policyAssignments"},
				{Path: "{subscription}/providers/Microsoft.Authorization/policySetDefinitions"},
			},
			EnforcedUsers: []string{"Microsoft.Authorization/policyAssignments", "Microsoft.Authorization/policySetDefinitions"},
		},
		Type{
			Name:  "Microsoft.Authorization/policySetDefinitions",
			Users: []Listing{{Path: "{subscription}/providers/Microsoft.Authorization/policyAssignments"}},
		},
		Type{Name: "Microsoft.Authorization/roleAssignments", PointsAt: []string{"properties.principalId"}},
		Type{
			Name:          "Microsoft.Authorization/roleDefinitions",
			Users:         []Listing{RoleAssignments()},
			ConfirmReads:  3,
			EnforcedUsers: []string{"Microsoft.Authorization/roleAssignments"},
		},
	)
}

// IsLock reports whether id is a management lock.
func IsLock(id armid.ID) bool { return isOfType(id, "Microsoft.Authorization/locks") }

// LockLevel returns the level in a lock's body, as ARM spells it, and whether that level forbids edits.
// Every level forbids deletes.
func LockLevel(lock map[string]any) (level string, forbidsEdits bool) {
	level = jsonpath.Text(lock, "properties.level")
	return level, strings.EqualFold(level, "ReadOnly")
}
