package input

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// ActionKinds are the values of --allow.
var ActionKinds = []deleter.ActionKind{
	deleter.ActionDetach, deleter.ActionUpgrade, deleter.ActionRepair, deleter.ActionUnlock, deleter.ActionDelete,
	deleter.ActionModify, deleter.ActionDiscard, deleter.ActionPurge, deleter.ActionTidy, deleter.ActionBreak,
}

// Approval is one value of --allow.
type Approval struct {
	Kind deleter.ActionKind
	ID   string // "" for every action of the kind
}

// Covers reports whether the approval is for an action.
func (a Approval) Covers(action deleter.Action) bool {
	return a.Kind == action.Kind && (a.ID == "" || ids.Equal(a.ID, action.ID))
}

var shellSafe = regexp.MustCompile(`^[\w/.=-]+$`)

// Flag returns the approval as it is typed into a POSIX shell.
func (a Approval) Flag() string {
	value := string(a.Kind)
	if a.ID != "" {
		value += "=" + a.ID
	}
	if !shellSafe.MatchString(value) {
		value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
	return "--allow " + value
}

// Approvals are all values of --allow.
type Approvals []Approval

// Add takes "KIND,KIND" or "KIND=ID".
func (as *Approvals) Add(text string) (err error) {
	kinds, id, single := strings.Cut(text, "=")
	if single {
		if strings.Contains(kinds, ",") {
			return errors.New("give KIND=ID an --allow of its own")
		}
		if id, err = ParseID(id); err != nil {
			return err
		}
	}
	for name := range strings.SplitSeq(kinds, ",") {
		kind := deleter.ActionKind(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(ActionKinds, kind) {
			return fmt.Errorf("the kinds are %s", list.Join(ActionKinds, ", "))
		}
		*as = append(*as, Approval{kind, id})
	}
	return nil
}

// Covers reports whether any approval is for an action.
func (as Approvals) Covers(action deleter.Action) bool {
	return slices.ContainsFunc(as, func(a Approval) bool { return a.Covers(action) })
}

// WholeKinds returns the kinds that are approved for any resource, each once.
func (as Approvals) WholeKinds() []deleter.ActionKind {
	return slices.DeleteFunc(slices.Clone(ActionKinds), func(kind deleter.ActionKind) bool {
		return !slices.Contains(as, Approval{Kind: kind})
	})
}
