package pager

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// cursor is the URL of a page. It is always on the client's endpoint, because each request carries the
// token.
type cursor struct{ endpoint, url *url.URL }

func newCursor(endpoint *url.URL, path string) (cursor, error) {
	if !strings.HasPrefix(path, "/") {
		return cursor{}, invalidf(`the path %.200q does not start with "/"`, path)
	}
	first, err := url.Parse(strings.TrimSuffix(endpoint.String(), "/") + escape(path))
	if err != nil {
		return cursor{}, invalidf("the path: %w", err)
	}
	// An empty name, or "..", would make it the list of something else.
	segments := strings.Split(strings.TrimSuffix(first.Path, "/"), "/")[1:]
	if slices.ContainsFunc(segments, func(s string) bool { return strings.Trim(s, ".") == "" }) {
		return cursor{}, invalidf("the path %.200q has a segment that is empty or only dots", first.Path)
	}
	return cursor{endpoint, first}, nil
}

var armRoot = regexp.MustCompile(`(?i)^(?:subscriptions|providers|tenants)[/?]`)

// follow returns the page that link names, or c itself for "". Its errors leave the query out.
func (c cursor) follow(link string) (cursor, error) {
	if link == "" {
		return c, nil
	}
	if link = escape(link); armRoot.MatchString(link) {
		link = "/" + link
	}
	next, err := c.url.Parse(link)
	if err != nil {
		return cursor{}, badAnswerf("its link is not a URL")
	}
	if origin(next) != origin(c.endpoint) || next.User != nil {
		return cursor{}, badAnswerf("its link leads to %.100q, and the client's token is for %q", next.Scheme+"://"+next.Host, origin(c.endpoint))
	}
	// Behind a gateway with a path of its own, ARM's relative links lack that path.
	if base := strings.TrimSuffix(c.endpoint.Path, "/"); strings.HasPrefix(link, "/") && !strings.HasPrefix(next.Path, base+"/") {
		next.Path, next.RawPath = base+next.Path, strings.TrimSuffix(c.endpoint.EscapedPath(), "/")+next.EscapedPath()
	}
	next.Host = c.endpoint.Host
	if version := apiVersion(c.url); version != "" && apiVersion(next) == "" {
		next.RawQuery = strings.TrimPrefix(next.RawQuery+"&api-version="+url.QueryEscape(version), "&")
	}
	return cursor{c.endpoint, next}, nil
}

func origin(u *url.URL) string {
	defaultPorts := map[string]string{"http": "80", "https": "443"}
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + cmp.Or(u.Port(), defaultPorts[u.Scheme])
}

func apiVersion(u *url.URL) string {
	for name, values := range u.Query() {
		if strings.EqualFold(name, "api-version") {
			return values[0]
		}
	}
	return ""
}

// unsafeInURL matches an escape, which stays, or a character that needs one. A link has no
// fragment, so "#" is part of a name or a token, and Go's servers refuse a bare ";".
var unsafeInURL = regexp.MustCompile(`%[0-9A-Fa-f]{2}|[^A-Za-z0-9\-._~:/?@!$&'()*+,=\[\]]`)

// escape changes as little as it can. Decoding a query and encoding it again, as azcore does, fails on a
// stray "%", and turns a token's bare "+" into a space.
func escape(link string) string {
	return unsafeInURL.ReplaceAllStringFunc(link, func(match string) string {
		if len(match) == 3 && match[0] == '%' {
			return match
		}
		var escaped strings.Builder
		for _, b := range []byte(match) {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
		return escaped.String()
	})
}
