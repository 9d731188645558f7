// Package errclass says what an error from Azure Resource Manager (ARM) means, which resources are in
// the way, and how long to wait.
//
// ARM has thousands of error codes, and the HTTP status alone misleads: a 400 can mean "try again", and
// a 404 can mean "wrong api-version". [Classify] reduces any error to a [Class], and each class calls
// for one reaction:
//
//	switch info := errclass.Classify(err); {
//	case err == nil, info.Class == errclass.NotFound:
//		// The resource is gone.
//	case info.Class == errclass.InUse:
//		// Delete or detach info.Blockers first.
//	case info.Class.Retryable():
//		// Send the request again, no sooner than info.RetryAfter.
//	default:
//		return err
//	}
//
// A known error code decides the class. For any other code Classify tries the words in the code, then
// the message, then the nested errors, and last the status. [Info.Guessed] tells the two cases apart.
//
// Classify reads azcore's errors, network errors and credential errors. It also reads the printed errors
// of azcore, hashicorp/go-azure-sdk and go-autorest, so an error that was flattened with %+v keeps its
// class.
// A printed error has no headers, and go-azure-sdk's has no details, so classify the original if you have it.
//
// A network error is Transient, but a bad certificate or URL is Invalid. A credential error is Unauthenticated, or
// Transient if the login service is down. A body may be JSON, XML or HTML, and may be empty or cut short.
package errclass

import (
	"slices"
	"time"
)

// Class is what an error means for the caller. Its values are stable, and may be stored.
type Class string

// The classes. More may come: treat one that you do not know as Unknown.
const (
	// Unknown means that the error holds no ARM or network error. A context's error is Unknown.
	Unknown Class = "unknown"
	// NotFound means that the target itself does not exist. It is never given for a wrong type,
	// api-version or subscription, for a missing referenced resource, or inside a failed operation.
	//
	// It can be about another resource in two cases, so read the resource to be sure. One is a 404 on a status URL
	// with the code ResourceNotFound, ParentResourceNotFound or ResourceGroupNotFound, since some status URLs lie
	// under the deleted resource. The other is a printed error that shows neither the URL nor the call.
	NotFound Class = "not_found"
	// InUse means that another resource must be deleted or detached first.
	InUse Class = "in_use"
	// Busy means that another operation is running, or that ARM lags. Waiting is enough.
	Busy Class = "busy"
	// DependencyFailed means that a related resource is Failed: waiting may not help.
	DependencyFailed Class = "dependency_failed"
	// Conflict means an ETag mismatch, or that the resource exists already: read again.
	Conflict Class = "conflict"
	// Throttled means too many requests.
	Throttled Class = "throttled"
	// Transient is a server or network fault. ARM may still have accepted a write.
	Transient Class = "transient"
	// Locked means that a management lock forbids the request.
	Locked Class = "locked"
	// Denied is a refusal by authorization, a deny assignment or policy.
	Denied Class = "denied"
	// Unauthenticated means that there is no token, or that ARM refused it.
	Unauthenticated Class = "unauthenticated"
	// Quota is a lack of quota or capacity.
	Quota Class = "quota"
	// Invalid means that the request can never succeed as sent.
	Invalid Class = "invalid"
	// Failed means that the operation ran, and failed for a reason of its own.
	Failed Class = "failed"
)

// Retryable reports whether waiting and sending the same request again can be enough: for Busy,
// Throttled and Transient.
func (c Class) Retryable() bool { return c == Busy || c == Throttled || c == Transient }

// Info is what [Classify] learns from an error. A field is zero if the error does not give it.
type Info struct {
	Class Class

	// Guessed says that the class comes from loose wording or the status alone, not from a known code.
	// For example, a 400 with the code BadRequest is Invalid only because nothing else is known. Look at
	// the resource before you give up on a guessed class. It is false for network and credential
	// errors, and for a class that [WithClass] set.
	Guessed bool

	// Status is the HTTP status. A failed operation usually arrives with 200.
	Status int

	// Code and Message are those of the cause that decided the class, which may lie deep in a wrapper
	// such as DeploymentFailed. They are the service's text: escape them for a terminal or a page.
	Code, Message string

	// Blockers are the whole ARM ids of the resources in the way, for InUse, Busy and DependencyFailed.
	// They leave out the request's target. For Locked they are the locked scopes, which may include the
	// target.
	//
	// Each is listed once, as the message spells it. An id that starts at its namespace gets the request's group, and
	// Network's name for a scale set's NIC, with pipes for slashes, becomes the id under the scale set.
	//
	// Warning: the ids come from a message, and may be wrong or stale. Read a blocker before you change
	// or delete it.
	Blockers []string

	// RetryAfter is the longest wait that the headers or the message ask for, up to a day.
	RetryAfter time.Duration

	// RequestID and CorrelationID are what Azure's support asks for.
	RequestID, CorrelationID string
}

// Classify says what err means. It returns the zero Info for nil, and for nothing else.
//
// Among joined errors, the most serious class decides: Locked beats Busy, for example. So a join is
// NotFound only if none of its errors has another class. An error that holds [context.Canceled] is never
// retryable. An error that holds either of the context's errors is never NotFound.
//
// An error in the chain can declare its own class with one of two methods. The outermost error wins:
//
//	ErrorClass() string       // replaces the class, and keeps the other fields
//	ErrorInfo() errclass.Info // is the whole answer
//
// An answer whose class is not one of this package's is ignored.
//
// Classify leaves a response's body readable, and is safe to call from many goroutines, also on one
// error. It reads at most 1 MiB of a body or text, 1,000 of its causes, and 64 levels of nesting;
// what lies beyond is ignored.
func Classify(err error) Info {
	if err == nil {
		return Info{}
	}
	return classifyChain(err)
}

// Is reports whether err has one of the classes. It is false for nil.
func Is(err error, classes ...Class) bool {
	return err != nil && slices.Contains(classes, Classify(err).Class)
}

// WithClass returns err with its class replaced, or nil for nil. The text stays the same, and
// [errors.Is] and [errors.As] still find what err wraps. Use it where you know better than
// [Classify], for example to make a wait retry an error of your own.
//
// A class that is not one of this package's is ignored.
func WithClass(err error, class Class) error {
	if err == nil {
		return nil
	}
	return &classedError{err, class}
}

type classedError struct {
	error
	class Class
}

func (e *classedError) ErrorClass() string { return string(e.class) }
func (e *classedError) Unwrap() error      { return e.error }

// precedence lists every class, the most serious first. Among several causes, the earliest class here
// decides. A retry cannot help while one cause is permanent, and NotFound must hold for every cause.
var precedence = []Class{
	Locked, Denied, Unauthenticated, Quota, Invalid, DependencyFailed, InUse, Failed, Conflict,
	Throttled, Busy, Transient, NotFound, Unknown,
}

func (c Class) valid() bool { return slices.Contains(precedence, c) }

func (c Class) outranks(other Class) bool {
	return slices.Index(precedence, c) < slices.Index(precedence, other)
}

// Limits, far above real use.
const (
	maxBytes         = 1 << 20  // of a body or a text
	maxCauses        = 1000     // in one body
	maxDepth         = 64       // of JSON, also inside messages
	maxErrors        = 10_000   // in one chain, which may be a loop
	maxSearched      = 2 << 10  // of a message, when looking for phrases
	maxSearchedTotal = 64 << 10 // of all messages of a body
	maxPrinted       = 100      // errors in one text
	maxBlockers      = 1000
	maxRetryAfter    = 24 * time.Hour
)

func head(s string, limit int) string { return s[:min(len(s), limit)] }
