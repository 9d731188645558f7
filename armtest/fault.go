package armtest

import (
	"fmt"
	"net/http"
	"time"

	"github.com/disarm/disarm/internal/fakearm"
)

// FaultKind says what a Fault does.
type FaultKind string

// These kinds match requests.
const (
	// Error answers with the fault's error, and the request has no effect. It is the default.
	Error FaultKind = "error"
	// ErrorAfter answers with the fault's error after the request took effect, as a 504 can.
	ErrorAfter FaultKind = "error_after"
	// DropBefore resets the connection before the request takes effect.
	DropBefore FaultKind = "drop_before"
	// DropAfter resets the connection after the request took effect.
	DropAfter FaultKind = "drop_after"
	// EmptyPages puts N empty pages, by default one, before each page of a listing.
	EmptyPages FaultKind = "empty_pages"
	// SmallPages cuts a listing into pages of N items, by default one.
	SmallPages FaultKind = "small_pages"
	// DenyLinked answers 403 LinkedAuthorizationFailed to a PUT or PATCH of a machine or scale set whose body
	// names an image by id, a user-assigned identity or a gallery application.
	DenyLinked FaultKind = "deny_linked"
)

// These kinds match a request that is accepted, and change its operation.
const (
	// FailOperation accepts a write or a delete, and then ends its operation with the fault's error. The
	// resource stays, Failed, also after a create.
	FailOperation FaultKind = "fail_operation"
	// FailResource lets a write's operation succeed, and leaves the resource Failed.
	FailResource FaultKind = "fail_resource"
	// EarlyDone has the operation report success at its usual time, while the work takes Lag longer.
	EarlyDone FaultKind = "early_done"
	// EarlyNotFound has a GET miss the resource while its operation runs. What it uses stays in use.
	EarlyNotFound FaultKind = "early_not_found"
)

// These kinds match, by ID and Path, the resource that comes or goes, and take no Method. A resource that is loaded
// after the Inject counts as new.
const (
	// StaleReference keeps all that a resource used in use for Lag after it was deleted or let go. For a
	// machine, its NIC is then refused with NicInUse, naming a machine that is gone. It matches the holder: the
	// machine, and not its NIC.
	StaleReference FaultKind = "stale_reference"
	// ReserveNIC refuses the delete of a deleted machine's NIC with NicReservedForAnotherVm for Lag, by default
	// 180 s. It matches the machine or the NIC, and each NIC counts as one match. The message states 180 seconds,
	// divided by TimeScale, whatever Lag is.
	ReserveNIC FaultKind = "reserve_nic"
	// LagReads has a GET miss a new resource, and find a deleted one, for Lag.
	LagReads FaultKind = "lag_reads"
	// LagLists has listings miss a new resource, and show a deleted one, for Lag.
	LagLists FaultKind = "lag_lists"
	// LagUnlock enforces a deleted lock for Lag. It matches the lock, not what the lock guards.
	LagUnlock FaultKind = "lag_unlock"
)

// Fault is a rule for misbehaving. Each of Method, ID and Path that is set narrows it; all ignore case.
type Fault struct {
	Kind FaultKind

	Method string
	ID     string // a whole id, or a listing's whole path; for a poll, the id of the operation's resource
	Path   string // a part of either
	Poll   bool   // match only polls of operations; default: everything but those

	Skip  int           // how many matches pass before it first applies; default: none
	Count int           // how many times it applies; default: no limit
	For   time.Duration // how long after Inject it applies; default: for ever

	// The error of Error, ErrorAfter and FailOperation.
	Status        int // default: 400 with a Code, otherwise 500
	Code, Message string
	Header        http.Header // for Error and ErrorAfter, such as Retry-After

	Lag time.Duration // default: 30 s, and 180 s for ReserveNIC
	N   int
}

// Inject turns faults on. Where several of one kind match, the oldest applies. If one of them makes no
// sense, Inject returns an error and turns none on.
func (s *Server) Inject(faults ...Fault) error {
	inner := make([]fakearm.Fault, len(faults))
	for i, f := range faults {
		if err := f.check(); err != nil {
			return fmt.Errorf("armtest: fault %d: %w", i+1, err)
		}
		inner[i] = fakearm.Fault{
			Kind: kinds[f.kind()].inner, Method: f.Method, ID: f.ID, Path: f.Path, Poll: f.Poll, Skip: f.Skip, Count: f.Count, For: f.For,
			Status: f.Status, Code: f.Code, Message: f.Message, Header: f.Header, Lag: f.Lag, N: f.N, Label: f,
		}
	}
	s.fake.Inject(inner...)
	return nil
}

// ClearFaults turns all faults off. A lag or an operation that a fault has already changed runs its course.
func (s *Server) ClearFaults() { s.fake.ClearFaults() }

// UnusedFaults returns the faults that have never applied, oldest first, even those that ClearFaults turned off.
// Check that there are none at the end of a test: a rule that matches nothing lets the test pass for no reason.
func (s *Server) UnusedFaults() []Fault {
	var unused []Fault
	for _, inner := range s.fake.UnusedFaults() {
		f, _ := inner.Label.(Fault)
		unused = append(unused, f)
	}
	return unused
}
