package fakearm

import (
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	succeeded = "Succeeded"
	failed    = "Failed"
	canceled  = "Canceled"
)

// PollSignature is in the query of every polling URL, as a signature is in ARM's. It lets a test check
// that no such URL reaches an error or a log.
const PollSignature = "c2lnbmVkLXBvbGxpbmctdXJs"

// operation is a write, an action or a delete that takes time.
type operation struct {
	timing
	id         string
	method     string
	node       *node
	start, end time.Time
	status     string // "" while it runs
	err        *armError
	polls      int
	nextPoll   time.Time // by the last Retry-After

	failWith      *armError // it will fail with this
	readsAbsent   bool      // the resource reads as absent meanwhile
	leavesFailed  bool      // it will succeed, and leave the resource Failed
	reportsDoneAt time.Time // it claims success from then on, though it runs
}

// newOperation prepares an operation and applies the faults that match its request, if it has one.
func (s *Server) newOperation(c *call, method string, p path) *operation {
	return s.newTimedOperation(c, method, p, s.timingOf(p))
}

func (s *Server) newTimedOperation(c *call, method string, p path, t timing) *operation {
	op := &operation{timing: t, id: guid(s.next()), method: method, start: s.now}
	seconds := op.write
	if method == http.MethodDelete {
		seconds = op.delete
	}
	op.end = s.now.Add(s.duration(p, seconds))
	if c != nil {
		s.applyOperationFaults(c, op)
	}
	switch {
	case op.end.Equal(s.now) && op.failWith == nil && (op.style == Sync || method != http.MethodDelete):
		op.style = Sync
	case op.style == Sync:
		op.style = BothHeaders
	}
	return op
}

// run starts an operation on n. Unless it is overtaken, finish does its work when it ends.
func (s *Server) run(op *operation, n *node, state string, finish func() *armError) {
	s.markRunning(op, n, state)
	end := func() {
		if op.status != "" {
			return
		}
		if op.failWith != nil {
			s.endOperation(op, op.failWith)
		} else {
			s.endOperation(op, finish())
		}
	}
	if op.style == Sync {
		end()
	} else {
		s.schedule(op.end, end)
	}
}

func (s *Server) markRunning(op *operation, n *node, state string) {
	if n.op != nil {
		s.endOperation(n.op, failure(http.StatusConflict, "OperationPreempted", "Operation execution has been preempted by a more recent operation."))
	}
	op.node, n.op, s.ops[op.id] = n, op, op
	if n.is(network) {
		n.outermost().sharedOp = op
	}
	n.setState(state)
}

func (s *Server) endOperation(op *operation, err *armError) {
	if op.status != "" {
		return
	}
	op.status, op.err, op.end = succeeded, err, s.now
	if err != nil {
		op.status = failed
		if strings.Contains(err.code, "Preempted") {
			op.status = canceled
		}
	}
	n := op.node
	n.op = nil
	if h := n.outermost(); h.sharedOp == op {
		h.sharedOp = nil
	}
	switch {
	case n.gone:
	case op.status == failed && n.typ != groupType, op.leavesFailed:
		n.setState(failed)
	default: // a group's state rolls back
		n.setState(succeeded)
	}
}

// busy returns the refusal of a new operation on p, or on its parent up, while another runs.
func (s *Server) busy(method string, p path, up *node) *armError {
	n := s.nodes[p.key]
	var op *operation
	if n != nil {
		op = n.op
		if sharedOp := n.outermost().sharedOp; sharedOp != nil {
			op = sharedOp
		}
	} else if e := embeddingOf(p.typ); e != nil && !e.independent {
		op = up.outermost().sharedOp
	}
	if op == nil && method != http.MethodDelete && up.typ == vmType && up.deleting() {
		return markedForDeletion(method, up)
	}
	switch {
	case op == nil:
		return nil
	case p.is(network) && method == http.MethodDelete:
		wait := s.retryAfter(11 + op.node.serial%4)
		err := failure(http.StatusTooManyRequests, "RetryableError", "A retryable error occurred.")
		err.retryAfter = wait
		return err.because("RetryableErrorDueToAnotherOperation",
			"Operation %s (%s) is updating resource %s. The call can be retried in %d seconds.", op.name(), op.id, op.node.outermost().id, wait)
	case p.is(compute) && op.method == http.MethodDelete:
		return markedForDeletion(method, n)
	case p.is(compute), method == http.MethodDelete:
		return nil // the newer operation preempts the older, which is inferred outside Compute
	}
	return failure(http.StatusConflict, "AnotherOperationInProgress",
		"Another operation on this or dependent resource is in progress. To retrieve status of the operation use uri: %s.", op.id)
}

func (n *node) deleting() bool { return n.op != nil && n.op.method == http.MethodDelete }

func markedForDeletion(operation string, vm *node) *armError {
	return failure(http.StatusConflict, "OperationNotAllowed",
		"Operation '%s' is not allowed on VM '%s' since the VM is marked for deletion. You can only retry the Delete operation (or wait for an ongoing one to complete).",
		operation, vm.name)
}

// name is like Network's own: "DeleteSubnetOperation".
func (op *operation) name() string {
	typ := op.node.typeName[strings.LastIndexByte(op.node.typeName, '/')+1:]
	return op.method[:1] + strings.ToLower(op.method[1:]) + strings.ToUpper(typ[:1]) + strings.TrimSuffix(typ[1:], "s") + "Operation"
}

// accepted answers the request that began op. A write that has a body to show passes its status.
func (s *Server) accepted(c *call, op *operation, status int) *reply {
	isWrite := c.Method == http.MethodPut || c.Method == http.MethodPatch
	r := respond(http.StatusAccepted, nil)
	switch {
	case op.style == Sync && op.err != nil:
		return op.err.reply()
	case isWrite && op.style != Location:
		r = s.show(c, status, op.node)
	case op.style == Sync:
		return respond(http.StatusOK, nil)
	}
	if op.style == Sync || op.style == NoHeaders {
		return r
	}
	if op.style != Location {
		r.header.Set("Azure-AsyncOperation", op.url(c, false))
	}
	if op.style == Location || op.style == BothHeaders && !isWrite {
		r.header.Set("Location", op.url(c, true))
	}
	return s.addRetryAfter(op, r, 0)
}

// addRetryAfter adds the Retry-After of the operation's nth reply.
func (s *Server) addRetryAfter(op *operation, r *reply, nth int) *reply {
	if len(op.retryAfter) == 0 || s.opts.NoRetryAfter {
		return r
	}
	if seconds := s.retryAfter(op.retryAfter[min(nth, len(op.retryAfter)-1)]); seconds > 0 {
		r.header.Set("Retry-After", strconv.Itoa(seconds))
		op.nextPoll = s.now.Add(time.Duration(seconds) * time.Second)
	}
	return r
}

// url is the operation's status URL or, with result set, its Location. The query changes between polls.
func (op *operation) url(c *call, result bool) string {
	n := op.node
	query := url.Values{"api-version": {c.version()}, "t": {strconv.Itoa(op.polls)}, "s": {PollSignature}}
	scope := ""
	if n.subscription != "" {
		scope = "/subscriptions/" + n.subscription
	}
	location := regionName(n.location())
	base, kind := scope+"/providers/"+n.namespace()+"/locations/"+location, "operations"
	switch {
	case !result:
	case n.typ == groupType:
		base, kind = scope, "operationresults"
	case n.is(compute):
		query.Set("monitor", "true")
	default:
		kind = "operationResults"
	}
	return c.origin() + (&url.URL{Path: base + "/" + kind + "/" + op.id, RawQuery: query.Encode()}).String()
}

var pollPath = regexp.MustCompile(`(?i)^(/subscriptions/[^/]+)?(/providers/[^/]+/locations/[^/]+)?/operation(s|results)/[^/]+$`)

func isPoll(path string) bool {
	return strings.Contains(path, "/operation") && pollPath.MatchString(path)
}

func (s *Server) poll(c *call) (*reply, *armError) {
	op := c.op
	if c.Method != http.MethodGet {
		return nil, notAllowed(c)
	}
	if op == nil {
		return nil, failure(http.StatusNotFound, "NotFound", "Operation %s not found.", c.target.name)
	}
	op.polls++
	status := op.status
	if status == "" && !op.reportsDoneAt.IsZero() && !op.reportsDoneAt.After(s.now) {
		status = succeeded
	}
	if c.Query.Has("monitor") || strings.Contains(strings.ToLower(c.Path), "/operationresults/") {
		return s.pollResult(c, status)
	}
	body := object{"name": op.id, "status": status}
	if op.node.is(compute) {
		body["startTime"] = op.start.UTC().Format(time.RFC3339Nano)
		if op.status != "" {
			body["endTime"] = op.end.UTC().Format(time.RFC3339Nano)
		}
	}
	if status == "" {
		body["status"] = "InProgress"
		return s.addRetryAfter(op, respond(http.StatusOK, body), op.polls), nil
	}
	if op.err == nil {
		return respond(http.StatusOK, body), nil
	}
	body["error"] = op.err.object()
	r := respond(http.StatusOK, body)
	r.code = op.err.code
	return r, nil
}

// pollResult answers a poll of Location: 202 while it runs, then what a synchronous call would have.
func (s *Server) pollResult(c *call, status string) (*reply, *armError) {
	switch op := c.op; {
	case status == "":
		r := respond(http.StatusAccepted, nil)
		r.header.Set("Location", op.url(c, true))
		return s.addRetryAfter(op, r, op.polls), nil
	case op.err != nil:
		return nil, op.err
	case op.method == http.MethodDelete, op.method == http.MethodPost:
		return respond(http.StatusOK, nil), nil
	case op.node.gone:
		return nil, s.notFound(op.node.path)
	default:
		return s.show(c, http.StatusOK, op.node), nil
	}
}
