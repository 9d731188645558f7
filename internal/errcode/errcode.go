// Package errcode is the list of ARM's error codes, and of what each means. It has no logic beyond look-ups.
//
// services.go has each service's own codes, side by side. common.go has the codes that mean the same for
// every request. Package errclass takes an error's class from these tables, and package catalog what a code
// means for the delete of one type. Neither of the two may import the other.
//
// Codes compare without regard to case.
package errcode

import (
	"slices"
	"strings"
)

// Class has the values of errclass.Class, which describes them.
type Class string

// The classes that a code can have.
const (
	NotFound         Class = "not_found"
	InUse            Class = "in_use"
	Busy             Class = "busy"
	DependencyFailed Class = "dependency_failed"
	Conflict         Class = "conflict"
	Throttled        Class = "throttled"
	Transient        Class = "transient"
	Locked           Class = "locked"
	Denied           Class = "denied"
	Unauthenticated  Class = "unauthenticated"
	Quota            Class = "quota"
	Invalid          Class = "invalid"
	Failed           Class = "failed"
)

// Kind says whether a code decides the class alone, and what decides if it does not. Unless the kind is
// Specific, the code's class is only the fallback.
type Kind int

// The kinds of code.
const (
	Vague    Kind = iota // means several things: its message, then its causes, then the status decide
	Specific             // decides alone
	Stateful             // Busy or DependencyFailed, by the state that its message gives
	Wrapper              // takes the class of its causes
)

// Set is a set of codes.
type Set []string

// Has reports whether code is in the set.
func (s Set) Has(code string) bool {
	return slices.ContainsFunc(s, func(known string) bool { return strings.EqualFold(known, code) })
}
