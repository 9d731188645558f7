package fakearm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
)

// Options configures a Server. Types in its maps are written in full and in any case, such as
// "Microsoft.Compute/virtualMachines"; a group is "Microsoft.Resources/resourceGroups".
type Options struct {
	// Listen serves on loopback TLS, which does not work under synctest. Default: in process.
	Listen bool
	// TimeScale is how many times faster than Azure the fake runs. It divides every duration but those
	// of Limits; Retry-After is then rounded up to whole seconds. Default 1.
	TimeScale float64
	// Jitter multiplies each operation's duration by 0.7 to 1.3, drawn from Seed and the id alone.
	Jitter bool
	Seed   uint64
	// Latency is a request's round trip: half passes before it takes effect, half after. Default none.
	Latency time.Duration
	// Limits turns on throttling and its headers. Default: none.
	Limits *Limits
	// Throttle is short for Limits with the documented values.
	Throttle bool
	// NoRetryAfter leaves Retry-After off operations and their polls.
	NoRetryAfter bool
	// DeleteDurations, WriteDurations and Styles replace the recorded behaviour of a type.
	DeleteDurations, WriteDurations map[string]time.Duration
	Styles                          map[string]Style
	// PageSize is the most items on a page. Default: 1,000 for groups and /resources, else 100.
	PageSize int
	// GraphLag is how long Resource Graph shows a resource as it was before a change. What Load brings is
	// indexed at once. Default 15 s; negative: no lag.
	GraphLag time.Duration
	// StrictAPIVersions accepts only the types and versions in the provider's metadata. By default any
	// plausible date passes, since real clients use versions that the fake does not list.
	StrictAPIVersions bool
	// APIVersions replaces a type's versions, newest first; it then accepts no other.
	APIVersions map[string][]string
}

// Server is a fake ARM. It is an http.RoundTripper and an azcore Transporter that answers for any
// host in process, and is safe for concurrent use.
type Server struct {
	opts     Options
	listener *listener     // nil in process
	routes   http.ServeMux // the test's own
	tables

	mu       sync.Mutex // guards all below
	closed   bool
	loading  bool      // Load is setting the scene, so nothing lags
	now      time.Time // of the request or event at hand
	cause    string    // the target of the request that led to it
	serial   int
	assigned int // how many GUIDs and public addresses resources were given
	events   eventHeap

	nodes     map[string]*node
	stillRead map[string]*node     // deleted, and still read
	departed  map[string]departure // the last resource to go, by key
	lists     map[string]*list     // by the collection's path
	byType    map[string]map[*node]struct{}
	remains   []*remains       // oldest first
	orphans   map[string]*node // extensions that outlived their resource
	users     map[string]map[*link]struct{}
	scoped    map[string]*list  // locks and role assignments, by type
	types     map[string]string // every type that providers list, as first spelled
	declared  map[string]object // entries of loaded provider metadata, by type
	ops       map[string]*operation
	faults    []*armedFault
	limiter   map[string]*limiter

	oldRows      map[string]oldRow // where Resource Graph lags, by key
	graphQueries int               // in the quota's present window
	graphResets  time.Time

	requests []Request
	changes  []Change
}

// tables is what the fake knows of Azure's services. Servers share it, and none changes it.
type tables struct {
	behaviors    behaviors
	handlers     map[route]handler
	remainsTypes map[string]*softDelete
}

var sharedTables = sync.OnceValue(func() tables {
	all := allBehaviors()
	return tables{behaviors: all, handlers: providerRoutes(), remainsTypes: remainsTypesOf(all)}
})

// inProcessURL cannot resolve, so a client that lacks the fake's transport reaches nothing.
const inProcessURL = "https://management.azure.invalid"

// maxBody is ARM's limit on a request.
const maxBody = 4 << 20

// New returns an empty Server, in which every subscription exists. It needs Close only with Listen.
func New(opts *Options) (*Server, error) {
	s := &Server{
		nodes:     map[string]*node{"": {children: map[*node]struct{}{}}},
		stillRead: map[string]*node{},
		departed:  map[string]departure{},
		lists:     map[string]*list{},
		byType:    map[string]map[*node]struct{}{},
		orphans:   map[string]*node{},
		tables:    sharedTables(),
		users:     map[string]map[*link]struct{}{},
		scoped:    map[string]*list{lockType: {}, roleAssignmentType: {}},
		types:     map[string]string{},
		declared:  map[string]object{},
		oldRows:   map[string]oldRow{},
		ops:       map[string]*operation{},
		limiter:   map[string]*limiter{},
	}
	if opts != nil {
		s.opts = *opts
	}
	o := &s.opts
	if o.TimeScale < 0 || math.IsNaN(o.TimeScale) || math.IsInf(o.TimeScale, 0) {
		return nil, fmt.Errorf("the time scale %v is not a positive number", o.TimeScale)
	}
	if o.TimeScale == 0 {
		o.TimeScale = 1
	}
	for _, name := range slices.Concat(commonTypes, extensionTypes, viewTypes) {
		s.types[strings.ToLower(name)] = name
	}
	for name := range o.APIVersions {
		s.types[strings.ToLower(name)] = name
	}
	o.DeleteDurations, o.WriteDurations = lowerKeys(o.DeleteDurations), lowerKeys(o.WriteDurations)
	o.Styles, o.APIVersions = lowerKeys(o.Styles), lowerKeys(o.APIVersions)
	if o.Throttle && o.Limits == nil {
		o.Limits = &Limits{}
	}
	if o.Limits != nil {
		o.Limits = o.Limits.withDefaults()
	}
	if o.Listen {
		var err error
		if s.listener, err = listen(http.HandlerFunc(s.serveHTTP)); err != nil {
			return nil, fmt.Errorf("listen on loopback: %w", err)
		}
	}
	return s, nil
}

func lowerKeys[V any](m map[string]V) map[string]V {
	lowered := make(map[string]V, len(m))
	for k, v := range m {
		lowered[strings.ToLower(k)] = v
	}
	return lowered
}

// Close makes later requests fail. Inspection still works.
func (s *Server) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	if s.listener != nil {
		s.listener.close()
	}
}

// URL is the ARM endpoint and the login host, with no final slash.
func (s *Server) URL() string {
	if s.listener != nil {
		return s.listener.url
	}
	return inProcessURL
}

// Transport reaches the fake and nothing else: over TLS with Listen, otherwise in process.
func (s *Server) Transport() http.RoundTripper {
	if s.listener != nil {
		return s.listener.transport
	}
	return s
}

// Certificate returns the listener's self-signed certificate as PEM, or nil in process.
func (s *Server) Certificate() []byte {
	if s.listener == nil {
		return nil
	}
	return bytes.Clone(s.listener.certificate)
}

// ClientOptions returns new options that point a client at the fake. Retries stay azcore's default.
func (s *Server) ClientOptions() *arm.ClientOptions {
	opts := &arm.ClientOptions{}
	opts.Cloud = cloud.Configuration{
		ActiveDirectoryAuthorityHost: s.URL() + "/",
		Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: s.URL(), Audience: s.URL()},
		},
	}
	opts.Transport = &http.Client{Transport: s.Transport()}
	return opts
}

// Do implements azcore's policy.Transporter.
func (s *Server) Do(req *http.Request) (*http.Response, error) { return s.RoundTrip(req) }

// RoundTrip serves a request in process.
func (s *Server) RoundTrip(req *http.Request) (*http.Response, error) {
	r, err := s.exchange(req)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		Status:     fmt.Sprintf("%d %s", r.status, http.StatusText(r.status)),
		StatusCode: r.status,
		Proto:      "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header:        r.header,
		Body:          io.NopCloser(bytes.NewReader(r.body)),
		ContentLength: int64(len(r.body)),
		Request:       req,
	}, nil
}

func (s *Server) serveHTTP(w http.ResponseWriter, req *http.Request) {
	r, err := s.exchange(req)
	if err != nil {
		panic(http.ErrAbortHandler) // net/http's way to drop the connection
	}
	maps.Copy(w.Header(), r.header)
	w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // the client may have left
}

// exchange carries a request to the fake and its reply back.
func (s *Server) exchange(req *http.Request) (*reply, error) {
	var body []byte
	if req.Body != nil {
		defer req.Body.Close()
		var err error
		if body, err = io.ReadAll(io.LimitReader(req.Body, maxBody+1)); err != nil {
			return nil, err
		}
	}
	oneWay := s.scaled(s.opts.Latency) / 2
	if err := sleep(req.Context(), oneWay); err != nil {
		return nil, err
	}
	serve := s.serve
	if _, pattern := s.routes.Handler(req); pattern != "" {
		serve = s.serveOwnRoute
	}
	r, err := serve(req, body)
	if r != nil {
		oneWay += r.delay
	}
	if err := sleep(req.Context(), oneWay); err != nil {
		return nil, err
	}
	return r, err
}

var (
	errClosed  = &net.OpError{Op: "dial", Net: "tcp", Err: errors.New("the fake ARM server is closed")}
	errDropped = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
)

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
