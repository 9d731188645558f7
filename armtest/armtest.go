// Package armtest is a fake Azure Resource Manager for tests and demonstrations. It holds resources
// of any type, takes Azure's time over operations, refuses to delete what is in use with ARM's own
// errors, and misbehaves on request.
//
// By default it serves in process, so under testing/synctest an hour of Azure's time costs
// milliseconds. For a client in another process, set [Options.Listen].
//
// It is a model made from recordings and documentation, not Azure. docs/armtest.md gives its general rules, and
// the files table_*.go and service_*.go in internal/fakearm declare those of each service.
package armtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"

	"github.com/disarm/disarm/internal/fakearm"
)

// Options configures a Server. Nil means the defaults.
type Options struct {
	// Listen serves on loopback TLS, which does not work under testing/synctest. Default: in process.
	Listen bool

	// TimeScale is how many times faster than Azure the fake runs, for use on the real clock: at 20, a
	// machine's 37 s delete takes under 2 s. It also divides a Fault's Lag and For. Retry-After, and a
	// wait that an error's message states, are whole seconds, so they are rounded up, to 1 at least. Default: 1.
	TimeScale float64

	// Seed, if not 0, multiplies each operation's duration by 0.7 to 1.3. The factor depends only on the
	// seed and the resource's id. Default: each type takes its usual time.
	Seed uint64

	// Throttle applies ARM's documented rate limits, and those of Compute, Network and Storage, with their
	// headers and 429s. TimeScale does not speed them up. Default: no limits.
	Throttle bool
}

// Server is a fake ARM in which every subscription exists. Make one with NewServer. It is safe for
// concurrent use.
type Server struct{ fake *fakearm.Server }

// NewServer returns a Server that holds no resources.
func NewServer(opts *Options) (*Server, error) {
	if opts == nil {
		opts = &Options{}
	}
	fake, err := fakearm.New(&fakearm.Options{
		Listen: opts.Listen, TimeScale: opts.TimeScale, Seed: opts.Seed, Jitter: opts.Seed != 0, Throttle: opts.Throttle,
	})
	if err != nil {
		return nil, fmt.Errorf("armtest: %w", err)
	}
	return &Server{fake}, nil
}

// Close stops the server and drops its connections. Exists and Requests still work, and so does a
// second Close.
func (s *Server) Close() {
	if s != nil {
		s.fake.Close()
	}
}

// ClientOptions returns new options that point an Azure SDK client at the server.
func (s *Server) ClientOptions() *arm.ClientOptions { return s.fake.ClientOptions() }

// Credential gives the one token that the server accepts. A client that signs in at URL, with any
// tenant, client id and secret, gets the same token.
func (s *Server) Credential() azcore.TokenCredential { return s.fake.Credential() }

// URL is the ARM endpoint, the token audience and the login host, with no final slash. Without Listen
// only Transport can reach it. It serves OpenID discovery and /metadata/endpoints too.
func (s *Server) URL() string { return s.fake.URL() }

// Transport sends every request to the server, whatever host it names.
func (s *Server) Transport() http.RoundTripper { return s.fake.Transport() }

// Certificate returns the server's self-signed certificate as PEM, for another process to trust, or
// nil without Listen. Its key never leaves this process.
func (s *Server) Certificate() []byte { return s.fake.Certificate() }

// Load adds resources, or replaces their bodies, at once and whatever a PUT would say. Each argument is
// a body as a GET gives it, of which only "id" is needed, or a JSON array of such. On an error nothing
// is added.
//
// Missing groups and parents are created, and back references are worked out. Load resources that
// refer to each other in one call. A child may stand inside its parent, alone, or both; the lone copy wins. Load also
// adds what Azure would have made, such as a scale set's instances or a cluster's node group.
//
// Loading an id again is an edit, which keeps the resource's GUIDs. After a [Server.Remove] it makes a new resource,
// with new GUIDs unless the body has them. The creation time is the body's "createdTime" or its own, or else the time
// of the load. "createdTime": null leaves it out of listings.
func (s *Server) Load(bodies ...json.RawMessage) error {
	if err := s.fake.Load(bodies...); err != nil {
		return fmt.Errorf("armtest: %w", err)
	}
	return nil
}

// Handle adds a route of your own, in [http.ServeMux]'s syntax, for what the fake leaves out. Your routes are
// tried first and, unlike ARM's, match case. Their requests are logged, but meet no token check, throttling or
// fault. The handler may call the Server's methods, and a nil one answers 404. Like ServeMux, Handle panics on
// a pattern that is malformed or conflicts with an earlier one, and also on a method that ARM does not have.
func (s *Server) Handle(pattern string, h http.Handler) {
	if fields := strings.Fields(pattern); len(fields) > 1 && !slices.Contains(methods, fields[0]) {
		panic(fmt.Sprintf("armtest: the method of the pattern %q is none of %s", pattern, strings.Join(methods[1:], ", ")))
	}
	if h == nil {
		h = http.NotFoundHandler()
	}
	s.fake.Handle(pattern, h)
}

// Exists reports whether a resource or group truly exists, whatever a fault lets clients see. A soft-deleted
// resource does not exist.
//
// Exists, Body, Remove and GoneAt panic on a malformed id. To say that it does not exist would let a test
// with a mistyped id pass.
func (s *Server) Exists(id string) bool { return s.fake.Exists(wellFormed(id)) }

// Body returns the true body of a resource or group, whatever a fault lets clients see, or nil where it does
// not exist.
func (s *Server) Body(id string) json.RawMessage { return s.fake.Body(wellFormed(id)) }

// Remove deletes a resource or group behind the client's back, at once and whatever uses or locks it. What ARM
// would remove with it goes too. Removing what does not exist does nothing.
func (s *Server) Remove(id string) { s.fake.Remove(wellFormed(id)) }

// GoneAt returns when the last resource with this id truly went, even if the id is in use again. It is zero
// where none has gone.
func (s *Server) GoneAt(id string) time.Time { return s.fake.GoneAt(wellFormed(id)) }

func wellFormed(id string) string {
	if !fakearm.IsID(id) {
		panic(fmt.Sprintf("armtest: %q is not the id of a resource or a group", id))
	}
	return id
}

// Request is a request that reached the server, with its answer.
type Request struct {
	Time   time.Time
	Method string
	Path   string // not escaped
	Query  url.Values
	Header http.Header
	Body   json.RawMessage // nil where it had none, and for a sign-in
	Poll   bool            // it asked after a long-running operation

	Status int    // 0 where the connection was dropped
	Code   string // ARM's error code, also that of a failed operation in a 200
}

// String gives the request and its answer on one line, such as "DELETE /subscriptions/…/nic: 400 NicInUse".
// It leaves out the query, headers and body.
func (r Request) String() string {
	return fakearm.Request{Method: r.Method, Path: r.Path, Status: r.Status, Code: r.Code, Dropped: r.Status == 0}.String()
}

// Requests returns a copy of the log, oldest first.
func (s *Server) Requests() []Request {
	var requests []Request
	for _, r := range s.fake.Requests() {
		if r.Dropped {
			r.Status, r.Code = 0, ""
		}
		query := maps.Clone(r.Query)
		for name, values := range query {
			query[name] = slices.Clone(values)
		}
		requests = append(requests, Request{
			Time: r.Time, Method: r.Method, Path: r.Path, Query: query, Header: r.Header.Clone(), Body: slices.Clone(r.Body), Poll: r.Poll,
			Status: r.Status, Code: r.Code,
		})
	}
	return requests
}
