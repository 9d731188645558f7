package operation

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/disarm/disarm/internal/armid"
)

// via is the convention by which an operation is polled.
type via string

const (
	viaStatus    via = "status"    // Azure-AsyncOperation: a status document
	viaOperation via = "operation" // Operation-Location: the same, and it may name the result
	viaLocation  via = "location"  // Location: 202 until the answer is ready
	viaResource  via = "resource"  // no usable header: the resource itself
)

const tokenVersion = 1

// route is where and how an operation is polled. Its JSON is the resume token, which users store:
// a member may be added, but none may change its meaning. azcore wraps it as {"type": the name of T, "token": route}.
type route struct {
	Version       int                   `json:"version"`
	Method        string                `json:"method,omitempty"`
	URL           string                `json:"url,omitempty"` // of the request that began it
	Via           via                   `json:"via"`
	PollURL       string                `json:"poll"`
	Location      string                `json:"location,omitempty"`      // beside a status document
	FinalStateVia runtime.FinalStateVia `json:"finalStateVia,omitempty"` // where the result is
	NotBefore     time.Time             `json:"notBefore,omitzero"`      // when the last Retry-After ends
}

// newRoute chooses the polling URL from the headers of an operation's first response. It ignores a URL
// on another host, because a poll carries the caller's bearer token.
func newRoute(resp *http.Response) route {
	r := route{Version: tokenVersion, Method: resp.Request.Method, URL: resp.Request.URL.String()}
	location := r.resolve(resp.Header.Get("Location"))
	if status := r.resolve(resp.Header.Get("Azure-AsyncOperation")); status != "" {
		r.Via, r.PollURL, r.Location = viaStatus, status, location
	} else if status := r.resolve(resp.Header.Get("Operation-Location")); status != "" {
		r.Via, r.PollURL, r.Location = viaOperation, status, location
	} else if location != "" {
		r.Via, r.PollURL = viaLocation, location
	} else {
		r.Via, r.PollURL = viaResource, r.URL
	}
	return r
}

// advance updates the route from the headers of a Location's answer. The Location's query may change
// with each poll, and SQL gives its status URL only in that answer.
func (r *route) advance(header http.Header) {
	if r.Via != viaLocation {
		return
	}
	r.PollURL = cmp.Or(r.resolve(header.Get("Location")), r.PollURL)
	if status := r.resolve(header.Get("Azure-AsyncOperation")); status != "" {
		r.Via, r.PollURL, r.Location = viaStatus, status, r.PollURL
	}
}

func (r route) writes() bool { return r.Method == http.MethodPut || r.Method == http.MethodPatch }

// base is a URL on the one host that may be asked. azcore's token for a Location has no other.
func (r route) base() string {
	if r.URL != "" {
		return r.URL
	}
	return r.PollURL
}

// resolve makes a link absolute. It returns "" for one that is missing, malformed or on another host.
func (r route) resolve(link string) string {
	base, err := url.Parse(r.base())
	if err != nil || link == "" {
		return ""
	}
	u, err := base.Parse(link)
	if err != nil || !sameOrigin(u.String(), r.base()) {
		return ""
	}
	// ARM leaves the space in a region's name unescaped, and a link to the resource unversioned.
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	if u.RawQuery == "" && r.isResource(u.String()) {
		u.RawQuery = base.RawQuery
	}
	return u.String()
}

// isResource reports whether link addresses what the first request did.
func (r route) isResource(link string) bool {
	return r.URL != "" && armid.Key(pathOf(link)) == armid.Key(pathOf(r.URL))
}

// id returns the id of the resource that the operation is about, or "".
func (r route) id() string { return idOf(r.Method, r.URL) }

// idOf returns the id of the resource that a request is about, or "".
func idOf(method, link string) string { return armid.OfRequest(method, pathOf(link)).String() }

func pathOf(link string) string {
	u, err := url.Parse(link)
	if err != nil {
		return ""
	}
	// Clients that join an id to the endpoint leave two slashes.
	return "/" + strings.Trim(u.Path, "/")
}

func sameOrigin(a, b string) bool { return origin(a) != "" && origin(a) == origin(b) }

func origin(link string) string {
	u, err := url.Parse(link)
	if err != nil || u.Hostname() == "" || u.User != nil {
		return ""
	}
	switch host := armid.Key(u.Host); u.Scheme {
	case "https":
		return "https://" + strings.TrimSuffix(host, ":443")
	case "http":
		return "http://" + strings.TrimSuffix(host, ":80")
	}
	return ""
}

// parseToken reads a resume token of ours, or one of azcore's pollers, whose Version is 0.
// Its errors never quote the token.
func parseToken(token string) (route, error) {
	var envelope struct {
		Token struct {
			route
			Type       string                `json:"type"`
			AsyncURL   string                `json:"asyncURL"`
			OpLocURL   string                `json:"oplocURL"`
			LocURL     string                `json:"locURL"`
			OrigURL    string                `json:"origURL"`
			PollingURL string                `json:"pollURL"`
			FinalState runtime.FinalStateVia `json:"finalState"`
		} `json:"token"`
	}
	if json.Unmarshal([]byte(token), &envelope) != nil {
		return route{}, errors.New("the resume token is not the JSON that a poller writes: was it cut short?")
	}
	t := envelope.Token
	r := route{Method: t.Method, URL: t.OrigURL, Location: t.LocURL, FinalStateVia: t.FinalState}
	switch {
	case t.Version > tokenVersion:
		return route{}, fmt.Errorf("the resume token has version %d, and this release reads up to %d", t.Version, tokenVersion)
	case t.Version == tokenVersion:
		r = t.route
	case t.AsyncURL != "":
		r.Via, r.PollURL = viaStatus, t.AsyncURL
	case t.OpLocURL != "":
		r.Via, r.PollURL = viaOperation, t.OpLocURL
	case t.Type == "loc":
		r.Via, r.PollURL = viaLocation, t.PollingURL
	case t.Type == "body":
		r.Via, r.PollURL, r.Method, r.URL = viaResource, t.PollingURL, http.MethodPut, t.PollingURL
	}
	switch r.Via {
	case viaStatus, viaOperation, viaLocation, viaResource:
		return r, nil
	}
	return route{}, errors.New("the resume token names no operation")
}
