package errclass

import (
	"net/http"
	"slices"
	"strings"

	"github.com/disarm/disarm/internal/armid"
)

// request is what was asked of ARM. Any field may be unknown.
type request struct {
	method, path string
	target       armid.ID // the resource that the path names, or whose collection or action it names
	group        armid.ID // completes an id that starts at the namespace
	names        []string // of the target and its parents, as keys, where a text gives them without the path
	poll         bool     // an operation's status was read, which tells neither the path nor the target

	pollNamespace string // the provider that was polled, in lower case
}

var pollPath = lazy(`(?i)/locations/[^/]+/\w*operations?/[^/]+|` +
	`/\w*(?:operations?(?:results?|status(?:es)?)|asyncoperations?)/[^/]+/?$|` +
	`^(?:/subscriptions/[^/]+(?:/resourcegroups/[^/]+)?)?/providers/[^/]+/operations/[^/]+$`)

var lastNamespace = lazy(`(?i)^.*/providers/([^/]+)`)

func newRequest(method, path string) request {
	req := request{method: method, path: head(path, armid.MaxLength)}
	if pollPath.MatchString(req.path) {
		return request{method: method, poll: true, pollNamespace: armid.Key(group(lastNamespace, req.path))}
	}
	id, err := armid.ParseLiteral(req.path)
	if err != nil {
		id, _ = armid.ParseLiteral(req.path[:max(strings.LastIndexByte(req.path, '/'), 0)])
	}
	if id.IsSubscription() {
		return req
	}
	req.target, req.group = id, id.Group()
	return req
}

var (
	pollCall   = lazy(`polling after |Future#|pollingTracker`)
	deleteCall = lazy(`(?:performing |polling after |#)\w*Delete|waiting for (?:the )?[Dd]eletion of`)
	// go-autorest says "sending" of a refusal only where it begins a long-running operation.
	writeCall = lazy(`(?:performing |#)\w*(?:Create|Update|Put|Patch)|Failure sending request|\b[Aa]ttach(?:ing)? |^(?:Error:? )?(?:creating|updating)\b[^:]*\(`)

	printedGroup = lazy(`Subscription: "([^"]+)"\s*Resource Group Name: "([^"]+)"`)
	printedName  = lazy(`(Resource Group(?: Name:)? |Subscription: )?"([^"]+)"`)
)

// printedRequest recovers the request from the text before an error of go-azure-sdk or go-autorest. That
// text has the name of the call, and often the caller's spelling of the id.
func printedRequest(before string) request {
	before = before[max(len(before)-maxSearched, 0):]
	req := request{poll: pollCall.MatchString(before)}
	switch {
	case deleteCall.MatchString(before):
		req.method = http.MethodDelete
	case !req.poll && writeCall.MatchString(before):
		req.method = http.MethodPut
	}
	if match := printedGroup.FindStringSubmatch(before); match != nil {
		req.group, _ = armid.Parse("/subscriptions/" + match[1] + "/resourceGroups/" + match[2])
	}
	for _, match := range printedName.FindAllStringSubmatch(before, -1) {
		if match[1] == "" {
			req.names = append(req.names, armid.Key(match[2]))
		}
	}
	return req
}

var nameContinues = lazy(`^[\w.\-[:^ascii:]]`)

// known reports whether the target is known, by its id or by the names that azurerm prints for one.
func (r request) known() bool { return !r.target.IsZero() || !r.group.IsZero() && len(r.names) > 0 }

// within reports whether the target is id, or lies in it. If only names are known, another
// resource with the same name matches too.
func (r request) within(id armid.ID) bool {
	if !r.target.IsZero() {
		// An id in prose ends at a space or a semicolon, which a name may hold.
		rest, leads := strings.CutPrefix(r.target.Key(), id.Key())
		return leads && !nameContinues.MatchString(rest)
	}
	return id.Contains(r.group) || r.group.Contains(id) && slices.Contains(r.names, armid.Key(id.Name()))
}

func (r request) writes() bool {
	return r.method == http.MethodPut || r.method == http.MethodPatch || r.method == http.MethodPost
}
