package fakearm

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
)

// FaultKind says what a Fault does.
type FaultKind int

// These kinds match requests.
const (
	// Error answers with the fault's error, and the request has no effect.
	Error FaultKind = iota
	// ErrorAfter answers with the fault's error after the request took effect, as a 504 can.
	ErrorAfter
	// DropBefore resets the connection before the request takes effect.
	DropBefore
	// DropAfter resets the connection after the request took effect.
	DropAfter
	// EmptyPages puts N empty pages, by default one, before each page of a listing.
	EmptyPages
	// SmallPages cuts a listing into pages of N items, by default one.
	SmallPages
	// DenyLinked answers 403 LinkedAuthorizationFailed to a PUT or PATCH of a machine or scale set whose body
	// names an image by id, a user-assigned identity or a gallery application.
	DenyLinked

	// The next four match a request that is accepted, and change its operation.

	// FailOperation ends the operation with the fault's error, and leaves the resource, Failed; a failed
	// create leaves it too. With a Code that holds "Preempted" the operation ends Canceled instead.
	FailOperation
	// FailResource lets a write's operation succeed, and leaves the resource Failed.
	FailResource
	// EarlyNotFound makes the resource read as 404 while the operation runs.
	EarlyNotFound
	// EarlyDone has the operation report success on time, while the work takes Lag longer.
	EarlyDone

	// The rest match the resource that comes or goes, by a request or otherwise, and ignore Method.

	// StaleReference keeps what a resource used in use for Lag after it has gone or let go. For a child
	// that its parent refuses to take along, the refusal lasts as long.
	StaleReference
	// ReserveNIC keeps the NICs of a deleted VM reserved for Lag, by default 180 s. It matches either.
	ReserveNIC
	// LagReads has a GET miss a new resource, and find a deleted one, for Lag.
	LagReads
	// LagLists has listings miss a new resource, and show a deleted one, for Lag.
	LagLists
	// LagUnlock enforces a deleted lock for Lag.
	LagUnlock
)

// Fault is a rule for misbehaving. Each matching field that is set narrows it. Where several rules of
// the first four kinds, or of one other kind, match, the oldest applies.
type Fault struct {
	Kind FaultKind

	Method string
	// ID is, in any case, the resource that is addressed, acted on by a POST, or whose operation is
	// polled; or a listing's whole path.
	ID string
	// Path is a part of the request's path or of the resource's id, in any case.
	Path string
	// Poll matches polls of operations. Without it a rule matches everything but those.
	Poll bool

	Skip  int           // matches to let pass first
	Count int           // times to apply; default: no limit
	For   time.Duration // how long after Inject it applies; default: for ever

	Status        int // default: 400 with a Code, otherwise 500
	Code, Message string
	Header        http.Header
	Body          string // replaces the whole body of an Error or ErrorAfter

	Lag time.Duration // default: 30 s
	N   int

	Label any // for the caller, who gets it back from UnusedFaults
}

const defaultLag = 30 * time.Second

type armedFault struct {
	Fault
	given   Fault // as it was injected
	until   time.Time
	matches int
	off     bool
}

// Inject turns faults on.
func (s *Server) Inject(faults ...Fault) {
	s.enter()
	defer s.mu.Unlock()
	for _, f := range faults {
		given := f
		if f.ID != "" {
			f.ID = keyOf(f.ID)
		}
		f.Path, f.Header = strings.ToLower(f.Path), f.Header.Clone()
		s.faults = append(s.faults, &armedFault{Fault: f, given: given, until: s.after(f.For)})
	}
}

// UnusedFaults returns the faults that have never applied, as they were injected, even if they are off by now.
func (s *Server) UnusedFaults() []Fault {
	s.enter()
	defer s.mu.Unlock()
	var unused []Fault
	for _, f := range s.faults {
		if f.matches <= f.Skip {
			unused = append(unused, f.given)
		}
	}
	return unused
}

// ClearFaults turns all faults off. A lag that has begun runs its course.
func (s *Server) ClearFaults() {
	s.enter()
	defer s.mu.Unlock()
	for _, f := range s.faults {
		f.off = true
	}
}

// take returns the oldest live fault that matches, and counts the match.
func (s *Server) take(match func(*armedFault) bool) *armedFault {
	for _, f := range s.faults {
		spent := f.Count > 0 && f.matches >= f.Skip+f.Count || f.For > 0 && !s.now.Before(f.until)
		if f.off || spent || !match(f) {
			continue
		}
		if f.matches++; f.matches > f.Skip {
			return f
		}
	}
	return nil
}

func (f *armedFault) matchesRequest(c *call) bool {
	return f.Poll == c.Poll && (f.Method == "" || strings.EqualFold(f.Method, c.Method)) &&
		(f.ID == "" || f.ID == strings.ToLower(c.ID)) &&
		(strings.Contains(strings.ToLower(c.Path), f.Path) || strings.Contains(c.target.key, f.Path))
}

func (s *Server) requestFault(c *call, kinds ...FaultKind) *armedFault {
	return s.take(func(f *armedFault) bool { return slices.Contains(kinds, f.Kind) && f.matchesRequest(c) })
}

func (s *Server) resourceFault(kind FaultKind, nodes ...*node) *armedFault {
	return s.take(func(f *armedFault) bool {
		return f.Kind == kind && slices.ContainsFunc(nodes, func(n *node) bool {
			return (f.ID == "" || f.ID == n.key) && strings.Contains(n.key, f.Path)
		})
	})
}

// lagEnd returns when a lag of this kind that begins now ends for n: the zero time where it has none.
func (s *Server) lagEnd(kind FaultKind, n *node) time.Time {
	if f := s.resourceFault(kind, n); f != nil {
		return s.after(cmp.Or(f.Lag, defaultLag))
	}
	return time.Time{}
}

// emptyPage reports whether to send an empty page after so many in a row.
func (s *Server) emptyPage(c *call, sent int) bool {
	return s.take(func(f *armedFault) bool { return f.Kind == EmptyPages && sent < max(f.N, 1) && f.matchesRequest(c) }) != nil
}

// applyOperationFaults applies the faults that change an accepted request's operation.
func (s *Server) applyOperationFaults(c *call, op *operation) {
	if f := s.requestFault(c, FailOperation); f != nil {
		op.failWith = f.error()
	}
	op.leavesFailed = c.Method != http.MethodDelete && s.requestFault(c, FailResource) != nil
	op.readsAbsent = s.requestFault(c, EarlyNotFound) != nil
	if op.failWith != nil {
		return
	}
	if f := s.requestFault(c, EarlyDone); f != nil {
		op.reportsDoneAt, op.end = op.end, op.end.Add(s.scaled(cmp.Or(f.Lag, defaultLag)))
	}
}

func (f *armedFault) error() *armError {
	status := http.StatusInternalServerError
	if f.Code != "" {
		status = http.StatusBadRequest
	}
	status = cmp.Or(f.Status, status)
	text := http.StatusText(status)
	return &armError{status: status, code: cmp.Or(f.Code, strings.ReplaceAll(text, " ", "")), message: cmp.Or(f.Message, text+".")}
}

func (f *armedFault) reply() *reply {
	r := f.error().reply()
	if f.Body != "" {
		r.body, r.code = []byte(f.Body), f.Code
	}
	for name, values := range f.Header {
		r.header[http.CanonicalHeaderKey(name)] = slices.Clone(values)
	}
	return r
}
