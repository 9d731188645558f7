package errclass

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/disarm/disarm/internal/errcode"
)

// exchange is what is known of the request and its answer, apart from the body.
type exchange struct {
	request
	status        int  // 0 where a text does not show it
	saysFailed    bool // the text says that an operation failed
	statusGuessed bool // the text shows a refusal without its status, so status holds the likely one
}

func (ex exchange) operationFailed() bool { return ex.saysFailed || ex.status/100 == 2 }

// verdict is the classification of one bodyError, before the HTTP status is considered. Its class is
// empty if the body explains nothing.
type verdict struct {
	class         Class
	tentative     bool // the class comes from a vague code, so a more specific cause overrules it
	known         bool // a code from a table decided the class
	code, message string
	blockers      []string
	delay         time.Duration
}

// classify combines what the body says with the status and the request.
func (ex exchange) classify(f bodyError) Info {
	v := classifyBody(f, ex.request)
	byCode := v.class
	if v.class == "" || v.tentative {
		v.class = ex.refineByAdvice(ex.reconcileWithStatus(v.class), v)
		if !v.class.hasBlockers() {
			v.blockers = nil
		}
	}
	switch {
	case v.class == NotFound:
		v.class = ex.confirmNotFound(f, v)
	case ex.missesTopicSubscription(v):
		v.class = NotFound
	case v.class == Quota && ex.status == http.StatusTooManyRequests && !strings.Contains(v.code, "Quota"):
		v.class = Throttled // the limit is one on requests
	case v.class == Unauthenticated && ex.operationFailed():
		v.class = Denied // ARM took the caller's token, so another identity was refused
	}
	if ex.statusGuessed {
		ex.status = 0
	}
	return Info{
		Class: v.class, Guessed: !v.known || v.class != byCode, Status: ex.status, Code: v.code, Message: v.message,
		Blockers: v.blockers, RetryAfter: v.delay,
	}
}

// classifyBody decides by the error's code: first by the tables, then by the words in the code. If the
// code is vague, the message and the causes decide.
func classifyBody(f bodyError, req request) verdict {
	if target := newRequest(req.method, f.target); f.code == "" && !target.target.IsZero() {
		req = target // the error of a group's delete has one such cause for each resource
	}
	rule, known := req.rule(cmp.Or(f.code, group(leadingCode, f.message)))
	cause := classifyCauses(f.causes, req)
	v := verdict{code: f.code, message: cmp.Or(f.message, cause.message)}
	switch rule.kind {
	case errcode.Specific:
		v.class, v.known = rule.class, known
	case errcode.Stateful:
		v.known = known
		v.class = cmp.Or(firstMatch(stateRules, normalize(f.searchedText())), rule.class)
		if cause.class == DependencyFailed {
			v.class = cause.class
		}
	default:
		if rule.class != NotFound && (rule.kind != errcode.Wrapper || cause.class == "") {
			v.class = byMessage(f.searchedText())
		}
		if v.class == "" && cause.explains(f, rule) {
			cause.delay = max(cause.delay, messageDelay(f.searchedText()))
			cause.message = cmp.Or(cause.message, f.message)
			return cause
		}
		if v.class == "" {
			v.class, v.tentative = rule.class, rule.kind != errcode.Wrapper || rule.class == Failed
			if v.tentative && rule.unexplained() {
				v.class = cmp.Or(byDelete(f.searchedText(), req), v.class)
			}
			v.tentative = v.tentative && v.class != ""
			v.known = known && !v.tentative
		}
	}
	v.delay = max(messageDelay(f.searchedText()), cause.delay)
	v.blockers = findBlockers(v.class, f.message, req)
	parentFailed := v.class == DependencyFailed && req.target.IsChild() && strings.HasPrefix(f.code, "Parent")
	if len(v.blockers) == 0 && parentFailed {
		v.blockers = []string{req.target.Root().String()}
	}
	if len(v.blockers) == 0 && cause.class == v.class {
		v.blockers = cause.blockers
	}
	return v
}

// unexplained reports whether the code says no more than that the request was refused, or failed.
func (r codeRule) unexplained() bool {
	return slices.Contains([]Class{"", Invalid, Conflict, InUse, Failed}, r.class)
}

// explains reports whether v, the verdict on a cause, should replace the verdict on the outer error,
// whose code is vague.
func (v verdict) explains(outer bodyError, rule codeRule) bool {
	switch {
	case v.class == "":
		return outer.code == "" && outer.message == ""
	case v.class == NotFound && rule.class == InUse: // a blocked group still exists, even if one of its resources is gone
		return false
	case rule.kind == errcode.Wrapper, rule.class == "", outer.message == "":
		return true
	}
	return !v.tentative && v.class != NotFound
}

// classifyCauses returns the most serious verdict, with the blockers of all causes that share its class.
func classifyCauses(causes []bodyError, req request) verdict {
	var best verdict
	var blockers idSet
	for _, cause := range causes {
		switch v := classifyBody(cause, req); {
		case v.class == best.class && v.tentative == best.tentative:
			blockers.add(v.blockers...)
			best.delay = max(best.delay, v.delay)
			best.known = best.known || v.known
			if best.code == "" && best.message == "" {
				best.code, best.message = v.code, v.message
			}
		case v.beats(best):
			best, blockers = v, idSet{}
			blockers.add(v.blockers...)
		}
	}
	best.blockers = blockers.ids
	return best
}

func (v verdict) beats(other verdict) bool {
	switch {
	case v.class == "" || other.class == "":
		return v.class != ""
	case v.tentative != other.tentative:
		return other.tentative
	}
	return v.class.outranks(other.class)
}

// reconcileWithStatus chooses between the class of a vague code, which may be empty, and the class of
// the HTTP status.
func (ex exchange) reconcileWithStatus(tentative Class) Class {
	switch byStatus := ex.byStatus(); {
	case tentative == "":
		return byStatus
	case ex.operationFailed(), ex.status == 0:
		return tentative
	case byStatus == Invalid, byStatus == Conflict:
		return tentative // providers answer 400 and 409 for anything
	case byStatus == NotFound && tentative != Failed:
		return tentative
	case byStatus == Denied && tentative == Quota, byStatus == Transient && tentative == Throttled:
		return tentative // the code is the more precise of the two
	default:
		return byStatus
	}
}

// refineByAdvice looks again at an error that is still Conflict, Invalid or Failed. Its message may
// advise a retry ("try again later"), or say that the request is wrong ("is not supported").
func (ex exchange) refineByAdvice(class Class, v verdict) Class {
	unexplained := class == Conflict || class == Invalid || class == Failed
	if !unexplained || ex.status == http.StatusPreconditionFailed {
		return class
	}
	genericConflict := strings.EqualFold(v.code, "Conflict")
	switch text := normalize(v.message); {
	case class == Failed && retryLater.MatchString(text):
		return Transient
	case !ex.operationFailed() && retryLater.MatchString(text):
		return Busy
	case class == Conflict && (v.class == "" || genericConflict) && temporaryConflict.MatchString(text):
		return Busy
	case ex.deletes() && ex.status == http.StatusConflict:
		return cmp.Or(byDelete(v.message, ex.request), Conflict) // only deleteRules may make a delete's 409 Invalid
	case ex.deletes(), refusedDelete.MatchString(text):
		return class
	case class == Failed && v.class == "" && wrongInput.MatchString(text):
		return Invalid
	case v.class == Conflict && !genericConflict:
		return class // the code names a particular conflict, such as an ETag mismatch
	case class == Conflict && (wrongInput.MatchString(text) || neverAllowed.MatchString(text)):
		return Invalid
	}
	return class
}

func (ex exchange) byStatus() Class {
	if class, ok := statuses[ex.status]; ok && !ex.saysFailed {
		return class
	}
	switch {
	case ex.operationFailed(), ex.status == 0:
		return Failed
	case ex.status >= http.StatusInternalServerError:
		return Transient
	}
	return Invalid
}
