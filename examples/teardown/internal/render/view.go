// Package render writes a job's plan, progress and report, for people and for programs. It decides nothing, and
// sends nothing.
//
// The text and the Markdown have the same sections, and leave out those that are empty. A plan shows what would happen
// under the given approvals. The text fits in 80 columns, and counts resources by type, so that the plan for hundreds
// of them fits on a screen. The layout of both may change, but the JSON only gains fields.
package render

import (
	"fmt"
	"time"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/deleter/sweep"
	"github.com/disarm/disarm/deleter/tfstate"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// View is all that the output is made from. It is not safe for concurrent use.
type View struct {
	Verbose      bool // whole ids, and no list is cut short
	Purge, Force bool
	DueWithin    time.Duration // 0 if the groups that are due soon are not wanted

	Request   input.Request
	Plan      *deleter.Plan     // nil if the tool has stopped before it had one
	Forecast  *deleter.Forecast // of Plan, under the approvals
	Approvals Approvals

	Subscriptions map[string]string  // the names that could be read, by GUID in lower case
	Swept         []string           // the GUIDs of the subscriptions of a sweep
	Details       map[string]Details // of the blockers that could be read, by key
	Choices       []sweep.Choice
	Skipped       []tfstate.Skipped
	Unread        []deleter.Result // the ids of the input that could not be read

	Warnings []string
	warned   int // how many of the warnings were printed before the plan

	now time.Time // when the choices were first shown, so that all formats agree on what is due soon
}

// Details tell whose a blocker is.
type Details struct {
	Tags       map[string]string
	Properties struct{ Notes string } // of a lock
}

// Approvals says what the command line approves.
type Approvals interface {
	// Covers reports whether an --allow names the action.
	Covers(deleter.Action) bool
	// Veto returns what a person must do about an action that no --allow can approve, or else "".
	Veto(deleter.Action) string
	// VetoBlocker is the same for a blocker that has no action.
	VetoBlocker(id string) string
	// Renewal returns what a person must do about a change since the plan was made.
	Renewal() string
	// UnplannedKinds returns the kinds that are approved also where the plan does not show the action.
	UnplannedKinds() []deleter.ActionKind
}

// Warn adds a warning, once.
func (v *View) Warn(format string, args ...any) {
	v.Warnings = list.AppendNew(v.Warnings, fmt.Sprintf(format, args...))
}

// SignInText returns the warnings so far, which may explain a failure to sign in, and who has signed in, if anyone has.
func (v *View) SignInText(who string) string {
	p := newPage(v.Verbose)
	v.writeWarnings(p.notes)
	v.warned = len(v.Warnings)
	if who != "" {
		p.notes.add("Signed in as %s.", who)
	}
	return p.text()
}
