package live

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/internal/exhaustive"
	"github.com/disarm/disarm/internal/jsonpath"
)

// exchange is one request to the fake. A lie may change the request, then the answer, or answer by itself.
type exchange struct {
	*http.Request
	*trial
	sent []byte

	resp *http.Response
	err  error
}

// answer sends the request, unless it has an answer already.
func (x *exchange) answer() *http.Response {
	if x.resp == nil && x.err == nil {
		x.Body = io.NopCloser(bytes.NewReader(x.sent))
		x.resp, x.err = x.server.Transport().RoundTrip(x.Request)
	}
	return x.resp
}

func (x *exchange) respond(status int, body string) {
	x.resp = &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body)), Request: x.Request}
}

func (x *exchange) refuse(status int, code string) {
	x.respond(status, `{"error": {"code": "`+code+`"}}`)
}

// is reports whether the request has the method, and a path that matches the pattern in any case.
func (x *exchange) is(method, pattern string) bool {
	return x.Method == method && regexp.MustCompile("(?i)"+pattern).MatchString(x.URL.Path)
}

// asks reports whether it is a query of Resource Graph that holds the text.
func (x *exchange) asks(text string) bool {
	return x.URL.Path == graphPath && bytes.Contains(x.sent, []byte(text))
}

func (x *exchange) changeBody(change func([]byte) []byte) {
	if resp := x.answer(); resp != nil {
		body, _ := io.ReadAll(resp.Body)
		resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(change(body))), -1
	}
}

// replace replaces each match of the pattern in the answer's body.
func (x *exchange) replace(pattern, text string) {
	x.changeBody(func(body []byte) []byte { return regexp.MustCompile(pattern).ReplaceAll(body, []byte(text)) })
}

// hide takes each item whose id matches the pattern out of a listing, or of a query's rows.
func (x *exchange) hide(pattern string) {
	x.changeBody(func(text []byte) []byte {
		var body object
		_ = json.Unmarshal(text, &body)
		for _, list := range []string{"value", "data"} {
			if items, ok := body[list].([]any); ok {
				body[list] = slices.DeleteFunc(items, func(item any) bool {
					return regexp.MustCompile("(?i)" + pattern).MatchString(jsonpath.Text(item.(object), "id"))
				})
				text, _ = json.Marshal(body)
			}
		}
		return text
	})
}

func (x *exchange) dropHeader(name string) {
	if resp := x.answer(); resp != nil {
		resp.Header.Del(name)
	}
}

// A lie makes the fake differ from one belief. It is told to the requests that match.
type lie struct {
	matches func(*exchange) bool
	tell    func(*exchange)
}

func on(method, pattern string) func(*exchange) bool {
	return func(x *exchange) bool { return x.is(method, pattern) }
}

func query(text string) func(*exchange) bool { return func(x *exchange) bool { return x.asks(text) } }

func replacing(pattern, text string) func(*exchange) {
	return func(x *exchange) { x.replace(pattern, text) }
}

func hiding(pattern string) func(*exchange) { return func(x *exchange) { x.hide(pattern) } }

func refusing(status int, code string) func(*exchange) {
	return func(x *exchange) { x.refuse(status, code) }
}

func dropping(header string) func(*exchange) { return func(x *exchange) { x.dropHeader(header) } }

func ignoring(header string) func(*exchange) { return func(x *exchange) { x.Header.Del(header) } }

// spoilingTerm makes the terms with this ending match nothing, and leaves the query's other terms as they are.
func spoilingTerm(ending string) func(*exchange) {
	return func(x *exchange) { x.sent = bytes.ReplaceAll(x.sent, []byte(ending+`\"`), []byte(`-nothing\"`)) }
}

// injecting turns a fault of the fake on, just before the request.
func injecting(f armtest.Fault) func(*exchange) {
	return func(x *exchange) { x.err = x.server.Inject(f) }
}

// lies has one for each belief, and for each use of the library whose result ARM can spoil.
var lies = map[string]lie{
	"correlation id":          {on("GET", ""), ignoring("x-ms-correlation-request-id")},
	"rate-limit headers":      {on("DELETE", ""), dropping("x-ms-ratelimit-remaining-subscription-deletes")},
	"true Date header":        {on("GET", "/resourcegroups$"), dropping("Date")},
	"Provider metadata":       {on("GET", "/providers/Microsoft.Network$"), replacing("SupportsLocation", "None")},
	"does not read as absent": {on("GET", "/noSuchType/"), refusing(404, "ResourceNotFound")},

	"Groups have a createdTime":              {on("GET", "/resourcegroups$"), replacing("createdTime", "other")},
	"soon shows a new tag":                   {on("GET", "/resourcegroups$"), replacing(`"added"`, `"other"`)},
	"A group lists its resources":            {on("GET", "-main/resources$"), replacing(keepTag, "other")},
	"A subscription lists the same":          {on("GET", subscriptionID+"/resources$"), hiding("/disks/")},
	"A listing by type has whole bodies":     {on("GET", "-main/providers/Microsoft.Compute/virtualMachines$"), replacing(`"networkProfile"`, `"description"`)},
	"across a subscription has whole bodies": {on("GET", subscriptionID+"/providers/Microsoft.Network/networkInterfaces$"), replacing(`"resourceGuid"`, `"other"`)},
	"drops a deleted one":                    {on("DELETE", "/listed$"), injecting(armtest.Fault{Kind: armtest.LagLists, Path: "/listed", Lag: 3 * time.Minute})},

	"permissions include":          {on("GET", "-main/providers/Microsoft.Authorization/permissions$"), replacing(`"\*"`, `"*/read"`)},
	"Deny assignments":             {on("GET", "/deploymentStacks$"), refusing(400, "BadRequest")},
	"includes inherited locks":     {on("GET", "/networkInterfaces/.*/locks$"), hiding("/on-group$")},
	"the locks on their resources": {on("GET", subscriptionID+"/providers/Microsoft.Authorization/locks$"), hiding("/on-storage$")},
	"A lock refuses a delete":      {on("DELETE", "/locks/probe$"), injecting(armtest.Fault{Kind: armtest.LagUnlock, Path: "/locks/probe", Lag: 3 * time.Minute})},

	"the user of an id,":        {query("has_any"), spoilingTerm("/virtualnetworks/shared")},
	"with its whole body":       {query("has_any"), replacing(`"networkSecurityGroup"`, `"description"`)},
	"the user of an identity":   {query("has_any"), spoilingTerm("/userassignedidentities/shared")},
	"a new tag's host name":     {query("has_any"), hiding("/mentioning$")},
	"the users of 50 groups":    {query("has_any"), spoilingTerm("-main/providers")},
	"the contents of 50 groups": {query("subscriptionId"), hiding("/vaults/")},
	"those for leftovers":       {query("dnsresources"), refusing(400, "BadRequest")},
	"pages lose no row":         {query("skipToken"), hiding("/virtualNetworks/")},

	"a network's old ETag":      {on("PUT", "/etag$"), ignoring("If-Match")},
	"refuses a wrong ETag":      {on("PUT", "/virtualMachines/"), ignoring("If-Match")},
	"If-None-Match keeps":       {on("PUT", ""), ignoring("If-None-Match")},
	"If-Match keeps":            {on("PUT", "/if-match$"), ignoring("If-Match")},
	"If-Match: *":               {on("PUT", "/if-match-any$"), ignoring("If-Match")},
	"is written back":           {on("PUT", "/with-address$"), losingTheAddress},
	"told from the first":       {on("GET", "/twice$"), replacing(`"resourceGuid"|"createdAt"`, `"other"`)},
	"A second DELETE":           {on("DELETE", "/deleted-twice$"), refusingWhileDeleting},
	"while a DNS link names it": {on("DELETE", "/linked$"), refusing(400, "InUseNetworkCannotBeDeleted")},
	"A diagnostic setting":      {on("GET", "/diagnosticSettings/probe$"), goneWithItsResource},
	"when its delete ends":      {on("GET", "/witness/subnets/"), replacing(`"addressPrefix"`, `"ipConfigurations": [{"id": "nic"}], "addressPrefix"`)},

	"Level 1":                    {on("PUT", "/level1/subnets/subnet2$"), refusing(400, "BadRequest")},
	"lro.Update":                 {on("PUT", "/level2$"), ignoring("If-Match")},
	"Client.Delete":              {on("DELETE", "/blocked/subnets/"), refusing(400, "BadRequest")},
	"a plan writes nothing":      {on("GET", "-main/providers/Microsoft.Authorization/locks$"), refusing(403, "AuthorizationFailed")},
	"Apply does as planned":      {on("DELETE", "/virtualMachines/"), func(x *exchange) { x.server.Remove(x.keptNSG) }},
	"spares what is kept":        {on("PUT", "/virtualMachines/"), func(x *exchange) { x.sent = bytes.ReplaceAll(x.sent, []byte(`"Detach"`), []byte(`"Delete"`)) }},
	"the second group needs":     {query("has_any"), hiding("/disarmuser")},
	"one run deletes and purges": {on("GET", "/resourcegroups$"), replacing(expiryTag, "other")},
}

func losingTheAddress(x *exchange) {
	if x.Header.Get("If-Match") != "" {
		x.sent = bytes.ReplaceAll(x.sent, []byte(`"publicIPAddress"`), []byte(`"description"`))
	}
}

func refusingWhileDeleting(x *exchange) {
	if bytes.Contains(x.server.Body(x.URL.Path), []byte(`"Deleting"`)) {
		x.refuse(http.StatusBadRequest, "BadRequest")
	}
}

func goneWithItsResource(x *exchange) {
	if !x.server.Exists(x.URL.Path) {
		x.refuse(http.StatusNotFound, "ResourceNotFound")
	}
}

func TestEachBeliefHasALie(t *testing.T) {
	for _, c := range slices.Concat(beliefs, writeUses, teardownUses) {
		isAbout := func(part string) bool { return strings.Contains(c.claim, part) }
		assert.True(t, slices.ContainsFunc(slices.Collect(maps.Keys(lies)), isAbout), c.claim)
	}
}

func TestALieMakesItsBeliefFalse(t *testing.T) {
	for _, claim := range exhaustive.Sample(t, slices.Sorted(maps.Keys(lies)), 16) {
		t.Run(claim, func(t *testing.T) {
			t.Parallel()
			inTrial(t, func(t *testing.T, tr *trial) {
				tr.lie = func(x *exchange) {
					if lies[claim].matches(x) {
						lies[claim].tell(x)
					}
				}
				all := tr.runAll(t.Context(), t)
				require.Equal(t, isFalse, all.of(t, claim).Verdict, "%s", all)
				assert.True(t, all.failed())
				requireNothingLeft(t, tr.server)
			})
		})
	}
}
