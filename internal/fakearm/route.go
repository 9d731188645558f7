package fakearm

import (
	"cmp"
	"maps"
	"net/http"
	"strings"
)

// call is a request being served. Its Request goes into the log.
type call struct {
	Request
	target path // for a poll, the operation's resource
	valid  bool
	op     *operation  // the one that is polled
	quota  http.Header // the rate-limit headers for the reply
}

func (c *call) origin() string  { return "https://" + c.Host }
func (c *call) version() string { return c.Query.Get("api-version") }

func (s *Server) newCall(req *http.Request, body []byte) *call {
	c := &call{quota: http.Header{}, Request: Request{
		Time: s.now, Method: cmp.Or(req.Method, http.MethodGet), Host: cmp.Or(req.URL.Host, req.Host),
		Path: req.URL.Path, Query: req.URL.Query(), Header: req.Header.Clone(), IfMatch: req.Header.Get("If-Match"),
	}}
	if len(body) > 0 {
		c.Body = body
	}
	return c
}

// serve answers and logs one request.
func (s *Server) serve(req *http.Request, body []byte) (*reply, error) {
	s.enter()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed
	}
	c := s.newCall(req, body)
	r := signIn(c)
	if r == nil {
		s.identifyTarget(c)
		r = s.withFaults(c)
	}
	if r != nil {
		c.Status, c.Code = r.status, r.code
	}
	s.requests = append(s.requests, c.Request)
	if c.Dropped {
		return nil, errDropped
	}
	maps.Copy(c.quota, r.header)
	r.header = c.quota
	id := guid(len(s.requests))
	r.header.Set("x-ms-request-id", cmp.Or(r.header.Get("x-ms-request-id"), id))
	// ARM's contract for providers says that ARM makes up a correlation id only if the caller has sent none.
	const correlation = "x-ms-correlation-request-id"
	r.header.Set(correlation, cmp.Or(r.header.Get(correlation), c.Header.Get(correlation), id))
	r.header.Set("Date", s.now.UTC().Format(http.TimeFormat))
	if c.Method == http.MethodHead {
		r.body = nil
	}
	return r, nil
}

// identifyTarget works out what a request is about.
func (s *Server) identifyTarget(c *call) {
	c.target, c.valid = parsePath(c.Path)
	c.ID = c.target.id
	if c.Poll = isPoll(c.Path); c.Poll {
		if c.op = s.ops[c.Path[strings.LastIndexByte(c.Path, '/')+1:]]; c.op != nil {
			c.target, c.ID = c.op.node.path, c.op.node.id
			c.Early = s.now.Before(c.op.nextPoll)
		}
	} else if c.Method == http.MethodPost && c.target.collection && c.target.key != graphPath {
		c.ID = c.target.parent
	}
	c.Read = c.Method == http.MethodGet || c.Method == http.MethodHead ||
		c.Method == http.MethodPost && (c.target.key == graphPath || readingActions[strings.ToLower(c.target.name)])
	s.cause = c.ID
}

// withFaults returns nil for a request that was dropped before it had an answer.
func (s *Server) withFaults(c *call) *reply {
	if err := authenticate(c); err != nil {
		return err.reply()
	}
	if err := s.throttle(c); err != nil {
		c.Throttled = true
		return err.reply()
	}
	f := s.requestFault(c, Error, ErrorAfter, DropBefore, DropAfter)
	if f == nil {
		return s.route(c)
	}
	c.Injected, c.Dropped = true, f.Kind == DropBefore || f.Kind == DropAfter
	switch f.Kind {
	case DropBefore:
		return nil
	case DropAfter:
		return s.route(c)
	case ErrorAfter:
		s.route(c)
	}
	return f.reply()
}

func (s *Server) route(c *call) *reply {
	r, err := s.dispatch(c)
	if err != nil {
		return err.reply()
	}
	return r
}

func (s *Server) dispatch(c *call) (*reply, *armError) {
	switch {
	case c.version() == "":
		return nil, missingVersion()
	case c.Poll:
		return s.poll(c)
	case !c.valid:
		return nil, invalidVersion(c.version()) // what ARM really says to a malformed id
	case c.target.depth > 0 && !strings.Contains(c.target.namespace(), "."):
		return nil, failure(http.StatusNotFound, "InvalidResourceNamespace", "The resource namespace '%s' is invalid.", c.target.namespace())
	case len(c.Body) > maxBody:
		return nil, failure(http.StatusRequestEntityTooLarge, "RequestEntityTooLarge", "The request content size exceeds the maximum size of 4 MB.")
	}
	if serve := s.providerHandler(c); serve != nil {
		return s.serveProvider(c, serve)
	}
	if err := s.checkVersion(c); err != nil {
		return nil, err
	}
	p := c.target
	if p.key == graphPath {
		return s.queryGraph(c)
	}
	if !p.collection && !existsAt(c.version(), p) {
		return s.unknownSetting(c)
	}
	isResource := !p.collection && (p.depth > 0 || p.typ == groupType)
	if isResource && !c.Read && c.Method != http.MethodPost {
		if err := s.authorize(c); err != nil {
			return nil, err
		}
	}
	switch method := c.Method; {
	case isResource && method == http.MethodGet && p.typ == managementGroupType:
		return s.getManagementGroup(c)
	case isResource && (method == http.MethodGet || method == http.MethodHead):
		return s.get(c)
	case isResource && (method == http.MethodPut || method == http.MethodPatch):
		return s.write(c)
	case isResource && method == http.MethodDelete:
		return s.delete(c)
	case method == http.MethodPost && p.collection && p.depth > 1:
		return s.post(c)
	case method != http.MethodGet:
		return nil, notAllowed(c)
	case p.depth == 0 && !strings.Contains(p.typ, "/"):
		return s.providers(p), nil
	case p.typ == subscriptionType && !p.collection:
		return respond(http.StatusOK, subscriptionBody(p)), nil
	case p.typ == denyAssignmentType:
		return s.listDenyAssignments(c)
	case p.typ == vmType+"/instanceview":
		return s.instanceView(p)
	}
	return s.list(c)
}

func subscriptionBody(p path) object {
	return object{"id": p.id, "subscriptionId": p.subscription, "tenantId": tenant, "displayName": "Example Subscription", "state": "Enabled"}
}
