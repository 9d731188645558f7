package resend

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/errtext"
	"github.com/disarm/disarm/internal/jsonpath"
	"github.com/disarm/disarm/internal/model"
	"github.com/disarm/disarm/provisioning"
)

// Reading is what a read of a resource has shown. The zero Reading is that of a resource that does not exist.
type Reading struct {
	Exists bool
	Body   map[string]any
	ETag   string // "" if it has none
}

// ReadingOf returns the reading of a body. header is that of the answer, and may be nil.
func ReadingOf(body map[string]any, header http.Header) Reading {
	return Reading{Exists: true, Body: body, ETag: cmp.Or(header.Get("ETag"), jsonpath.String(body, "etag"))}
}

// NothingToRead reports whether the error of a read before a resend leaves nothing to protect: the resource does
// not exist, or it has no GET and so no body.
func NothingToRead(err error) bool {
	info := errclass.Classify(err)
	return info.Class == errclass.NotFound || info.Status == http.StatusMethodNotAllowed
}

// Guard keeps one write from dropping, when it is sent again, what someone else has added: an inline child such
// as a subnet, or an attached disk or NIC. The zero Guard has seen nothing of the write. It is not safe for
// concurrent use.
//
// After each refusal, tell it what was sent, with [Guard.Saw]. Before each resend, if [Guard.NeedsRead], read the
// resource and call [Guard.Check].
type Guard struct {
	// SetsHeaders says that the header which Check returns is certain to be sent with the write.
	SetsHeaders bool

	id     armid.ID
	method string // "" until the write has been seen
	body   object // until the write has been seen, what it is assumed to hold

	ownIfMatch    string      // the write's own
	unconditional bool        // the write is known to have no condition of its own, which ours would replace
	added         http.Header // what Check last returned
}

// Saw notes the write as it was sent. It ignores nil, and a request whose body cannot be read again.
func (g *Guard) Saw(req *http.Request) {
	body, ok := bodyOf(req)
	if !ok {
		return
	}
	g.id, g.method, g.body = armid.OfRequest(req.Method, req.URL.Path), req.Method, body
	if g.added == nil {
		g.ownIfMatch = req.Header.Get("If-Match")
		g.unconditional = g.ownIfMatch == "" && req.Header.Get("If-None-Match") == ""
	}
}

func bodyOf(req *http.Request) (body object, ok bool) {
	if req == nil || req.URL == nil {
		return nil, false
	}
	if req.GetBody == nil {
		return nil, req.ContentLength == 0
	}
	content, err := req.GetBody()
	if err != nil {
		return nil, false
	}
	data, err := io.ReadAll(content)
	if err == nil {
		body, err = model.Object(data)
	}
	return body, err == nil
}

// HasSeen reports whether the guard knows the write's body.
func (g *Guard) HasSeen() bool { return g.method != "" }

// Assume takes a read that was made at once after an attempt whose body has not been seen. That is either the first
// attempt, or one that ARM may have accepted. Without a call of Assume, the body is taken to list nothing.
//
// Any inline child may be at risk, so Assume never takes the body to have one. But almost every machine has
// attachments, and its plain update must still be sent again. So the body is taken to have them, unless the
// resource's state shows that someone else may be writing.
func (g *Guard) Assume(r Reading, mayHaveRun bool) {
	state := provisioning.Of(r.Body)
	undisturbed := state.IsTerminal() // they are then no more at risk than they were from the first attempt
	if mayHaveRun {
		undisturbed = state.Is(provisioning.Creating, provisioning.Failed) // the write itself has left it so
	}
	g.body = attachmentsOf(r.Body, undisturbed)
}

// NeedsRead reports whether the write can drop anything.
func (g *Guard) NeedsRead() bool {
	switch g.method {
	case http.MethodPut:
		return g.body != nil // any other content, such as a runbook's script, has no members
	case http.MethodPatch:
		return jsonpath.Object(g.body, "properties") != nil
	}
	return !g.HasSeen()
}

// Check takes a fresh read, and returns an error of the class Conflict if the write would drop something.
//
// Otherwise it returns the header to add to the write, which may be nil. The header makes ARM refuse the write
// if the resource changes between the read and the write: see [Guard.RefusedForHeader].
func (g *Guard) Check(r Reading) (header http.Header, err error) {
	id := g.id
	if own, err := armid.ParseLiteral(jsonpath.String(r.Body, "id")); err == nil {
		id = own
	}
	conditional := g.SetsHeaders && checksETags(id)
	// azcore shows a request only together with its answer. So after a lost answer, the way to see the body is a
	// probe: the same write, with an ETag that ARM must refuse.
	stale := staleETag(r.ETag)
	canProbe := !g.HasSeen() && conditional && stale != r.ETag
	// A body that was made from this very state removes on purpose whatever it lacks.
	madeFromThisRead := r.ETag != "" && (r.ETag == g.ownIfMatch || r.ETag == jsonpath.String(g.body, "etag"))
	g.added = nil
	switch lost := dropped(id, r.Body, g.body, g.method == http.MethodPatch); {
	case canProbe && hasAnythingToLose(id, r.Body):
		g.added = http.Header{"If-Match": {stale}}
	case len(lost) > 0 && !madeFromThisRead:
		return nil, &dropError{lost, g.HasSeen()}
	case conditional && g.unconditional:
		g.added = conditionOn(id, r)
	}
	return g.added, nil
}

// RefusedForHeader reports whether a refusal is about the header that Check has added. The write may then
// be checked and sent again.
func (g *Guard) RefusedForHeader(refusal errclass.Info) bool {
	return g.added != nil && errtext.SaysChanged(refusal)
}

func conditionOn(id armid.ID, r Reading) http.Header {
	switch {
	case r.ETag != "":
		return http.Header{"If-Match": {r.ETag}}
	case !r.Exists && !id.IsChild():
		return http.Header{"If-None-Match": {"*"}} // a read can miss a new resource
	}
	return nil
}

// staleETag returns an ETag of the same form that no resource has.
func staleETag(etag string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("123456789abcdefABCDEF", r) {
			return '0'
		}
		return r
	}, etag)
}

// dropError says what a write would drop.
type dropError struct {
	lost []string
	seen bool
}

func (e *dropError) Error() string {
	what := e.lost[0]
	if len(e.lost) > 1 {
		what += fmt.Sprintf(" and %d more", len(e.lost)-1)
	}
	if !e.seen {
		return "the write was not sent again, because its body cannot be seen and may lack " + what
	}
	return "the write was not sent again, because its body lacks " + what + ", which ARM would remove"
}

func (*dropError) ErrorClass() string { return string(errclass.Conflict) }
