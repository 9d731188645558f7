package fakearm

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

type reply struct {
	status int
	header http.Header
	body   []byte
	code   string        // of the error in the body
	delay  time.Duration // how long the provider takes to send it
}

func respond(status int, body object) *reply {
	r := &reply{status: status, header: http.Header{}}
	if body != nil {
		r.body = encode(body)
		r.header.Set("Content-Type", "application/json; charset=utf-8")
	}
	return r
}

// armError is a refusal, or the failure of an operation.
type armError struct {
	status        int
	code, message string
	details       []any
	retryAfter    int // seconds
}

func failure(status int, code, format string, args ...any) *armError {
	return &armError{status: status, code: code, message: fmt.Sprintf(format, args...)}
}

func (e *armError) because(code, format string, args ...any) *armError {
	e.details = append(e.details, object{"code": code, "message": fmt.Sprintf(format, args...)})
	return e
}

func (e *armError) object() object {
	return object{"code": e.code, "message": e.message, "details": append([]any{}, e.details...)}
}

func (e *armError) reply() *reply {
	r := respond(e.status, object{"error": e.object()})
	r.code = e.code
	if e.retryAfter > 0 {
		r.header.Set("Retry-After", strconv.Itoa(e.retryAfter))
	}
	return r
}

// fill fills in a wording from pairs of a placeholder and its text.
func (w errorTemplate) fill(pairs ...string) *armError {
	return &armError{status: w.status, code: w.code, message: strings.NewReplacer(pairs...).Replace(w.message)}
}

// notFound names the outermost thing that is missing, as ARM does.
func (s *Server) notFound(p path) *armError {
	missing := p
	for s.scope(missing.parent) == nil {
		up, ok := parsePath(missing.parent)
		if !ok {
			break
		}
		missing = up
	}
	switch {
	case missing.typ == groupType:
		return failure(http.StatusNotFound, "ResourceGroupNotFound", "Resource group '%s' could not be found.", p.group)
	case missing.typ == lockType:
		return failure(http.StatusNotFound, "LockNotFound", "The lock '%s' could not be found.", missing.name)
	case missing.typ == diagnosticSettingType:
		return failure(http.StatusNotFound, "ResourceNotFound", "The diagnostic setting '%s' doesn't exist.", missing.name)
	case missing.key != p.key && p.depth > 1 && embeddingOf(p.typ) == nil:
		return failure(http.StatusNotFound, "ParentResourceNotFound",
			"Can not perform requested operation on nested resource. Parent resource '%s' not found.", missing.name)
	case missing.depth == 0, missing.depth > 1 && !trackedChildren[missing.typ]:
		return failure(http.StatusNotFound, "NotFound", "Resource %s not found.", missing.id)
	}
	return failure(http.StatusNotFound, "ResourceNotFound",
		"The Resource '%s' under resource group '%s' was not found. For more details please go to https://aka.ms/ARMResourceNotFoundFix",
		missing.relative(), p.group)
}

// notAllowed answers a method that the type lacks. The 405 is inferred for a child that has no PUT or DELETE.
func notAllowed(c *call) *armError {
	return failure(http.StatusMethodNotAllowed, "MethodNotAllowed", "The requested resource does not support http method '%s'.", c.Method)
}

func badContent(err error) *armError {
	return failure(http.StatusBadRequest, "InvalidRequestContent", "The request content was invalid and could not be deserialized: '%v'.", err)
}
