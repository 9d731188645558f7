package errclass

import (
	"net/http"
	"strings"

	"github.com/disarm/disarm/internal/errcode"
)

// codeRule is what a code means. Unless the kind is [errcode.Specific], class is only the fallback.
type codeRule struct {
	kind  errcode.Kind
	class Class
}

// codes indexes [errcode.Common] by code, in lower case.
var codes = func() map[string]codeRule {
	index := map[string]codeRule{}
	for _, row := range errcode.Common {
		for _, code := range row.Codes {
			index[strings.ToLower(code)] = codeRule{row.Kind, Class(row.Class)}
		}
	}
	return index
}()

// statuses is the last resort. Any other 4xx is Invalid, and any other 5xx Transient.
var statuses = map[int]Class{
	http.StatusUnauthorized:            Unauthenticated,
	http.StatusPaymentRequired:         Quota,
	http.StatusForbidden:               Denied,
	http.StatusNotFound:                NotFound,
	http.StatusProxyAuthRequired:       Unauthenticated,
	http.StatusRequestTimeout:          Transient,
	http.StatusConflict:                Conflict,
	http.StatusPreconditionFailed:      Conflict,
	http.StatusLocked:                  Busy, // a provider's own mutex: a management lock gives 409
	http.StatusFailedDependency:        DependencyFailed,
	http.StatusTooManyRequests:         Throttled,
	499:                                Transient, // a gateway gave up on the provider
	http.StatusNotImplemented:          Invalid,
	http.StatusHTTPVersionNotSupported: Invalid,
}
