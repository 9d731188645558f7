package api

import "github.com/disarm/disarm/deleter/internal/outcome"

// Step is the part of a plan that concerns one resource.
//
// Steps whose After or Uses are long and equal may share one slice. Copy such a list before you change or delete an element.
// Apply and MarshalJSON refuse a plan in which they see that an entry was deleted in place, but cannot see every edit.
type Step struct {
	ID    string `json:"id"`
	After []Edge `json:"after,omitempty"` // these edges have no cycle, so they can be fed back as Uses

	// With is what its delete removes too: its children, and what it owns, in the graph or not.
	// It leaves out data, such as a zone's records, which goes too.
	With []string `json:"with,omitempty"`

	// LeftTo is the resource of the graph whose delete is expected to remove this one.
	LeftTo string `json:"leftTo,omitempty"`

	// KeptFor is set if it stays. It is the resource that Keep matched: this one, or one that depends on it.
	KeptFor string `json:"keptFor,omitempty"`
	// Why is for people. If the resource is kept, it names the holder and the member that holds the reference. If
	// no DELETE can remove the resource, it says why. A step that is expected to fail has a Why, or else Denied.
	Why string `json:"why,omitempty"`

	Absent   bool      `json:"absent,omitempty"` // it reads as gone already
	Blockers []Blocker `json:"blockers,omitempty"`
	Unread   []string  `json:"unread,omitempty"` // what could not be read, and so is not in the plan

	// State is "Deleting" if someone is deleting the resource already, "Failed" if its last operation has failed, and else "".
	State string `json:"state,omitempty"`
	// Denied says why ARM is expected to deny the delete, where no blocker is the cause. It is for people. A run
	// sends the DELETE all the same.
	Denied string `json:"denied,omitempty"`

	// Expect is what a run with no approvals is expected to report. It is "" in a plan of the first release.
	Expect outcome.Outcome `json:"expect,omitempty"`

	// BeforeSteps are the changes that a run may make to the resource itself, to prepare its delete.
	BeforeSteps []string   `json:"beforeSteps,omitempty"`
	Purges      bool       `json:"purges,omitempty"`    // its remains are purged; if it is Absent, they exist already
	Leftovers   []Leftover `json:"leftovers,omitempty"` // what its delete would leave behind

	// These record the resource of the graph, for Deleter.Apply.
	Uses       []string `json:"uses,omitempty"`
	APIVersion string   `json:"apiVersion,omitempty"`
	OwnFunc    bool     `json:"ownFunc,omitempty"`  // it has the caller's own Delete or Exists
	Origin     string   `json:"origin,omitempty"`   // "added", "" for an id given to Discover, or "group" or "child" if Discover found it in one
	Instance   string   `json:"instance,omitempty"` // tells it from a later resource with the same id; its form may change

	// OtherInstances is the same as Instance for what may go with it or for its sake, and for what it is in, by id.
	OtherInstances map[string]string `json:"otherInstances,omitempty"`
}

// Edge is a resource that must go before a [Step]'s.
type Edge struct {
	ID  string `json:"id"`
	Why string `json:"why"` // completes a sentence about ID: "uses it, at ipConfigurations.subnet"
	// OrderOnly says that the step's resource goes even if ID stays, as what an alert watches does.
	OrderOnly bool `json:"orderOnly,omitempty"`
}

// Blocker is something in the way of a [Step].
type Blocker struct {
	ID      string   `json:"id"`
	Why     string   `json:"why"`               // completes a sentence about ID
	Actions []Action `json:"actions,omitempty"` // what would clear it; none if nothing may
	Instead []Action `json:"instead,omitempty"` // what would clear it too, if Actions are not approved
	With    []string `json:"with,omitempty"`    // what its actions would remove too
	Watches []string `json:"watches,omitempty"` // for an alert or the like: it is in the way only while one of these exists

	// Denies says that it is in the way by a deny assignment. That may exempt a group which the caller is in, so a
	// run sends the DELETE all the same.
	Denies bool `json:"denies,omitempty"`
}

// The values of [Step.Origin], besides "".
const (
	OriginAdded = "added"
	OriginGroup = "group"
	OriginChild = "child"
)
