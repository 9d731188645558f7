package transcript

import (
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/disarm/disarm/internal/secret"
)

// idStart is how an ARM id begins. A query for Resource Graph leaves out the first slash.
const idStart = `(?:subscriptions/[^/\s]+|providers/[a-z\d]+\.[a-z\d.]+/|tenants/)`

// plainID is an id whose names have no space or separator, so that no note can follow it unnoticed.
const plainID = `(?:/subscriptions/[\w-]+|(?:/subscriptions/[\w-]+/(?:resourcegroups|providers|operationresults)|/providers/\w+\.[\w.]+)(?:/[\pL\pN_.()@#$%*-]+)+)/?`

var (
	startsAsID = regexp.MustCompile(`(?i)^/?` + idStart)
	onlyIDs    = anyOf(plainID + `(?:[,;|]` + plainID + `)*`)

	// azureHost matches hosts whose own part is a resource's name. Any other host may name a company, or be a webhook's secret.
	azureHost = anyOf(`([a-z\d*_-]+\.)*(azure(websites|cr|edge|fd|containerapps|container|databricks|synapse|staticapps|ml|-api|-devices|-automation)?` +
		`\.(com|net|io|us|cn|ms)|windows\.net|usgovcloudapi\.net|chinacloudapi\.cn|azmk8s\.io|azconfig\.io|trafficmanager\.net|cloudapp\.net|` +
		`signalr\.net|microsoft\.com|aka\.ms|localhost)\.?`)
	// hostWithNames matches the hosts whose paths name a key, a blob or a page of documentation.
	hostWithNames = regexp.MustCompile(`(?i)\.(vault|managedhsm|core)\.|^(aka\.ms|(azure|docs|learn|go)\.microsoft\.com)$`)

	cutPassword   = regexp.MustCompile(`^[^/]*//[^/?#@]*:\d*[/?#].*@`)
	keptParameter = anyOf(`api-version|\$?(top|skip|expand|select|orderby)|linkid|force\w*|unmanageAction\.\w+`)
)

const (
	// notInNames are the characters that tell a pair or a query from a resource's name.
	notInNames = "=&?\"\n"
	// longestName is what ARM allows. longestOperation is a GUID with a short prefix.
	longestName, longestOperation = 260, 40
)

// link returns a URL of any kind. Outside ARM the path is often the secret, as it is for a webhook.
func (r *redactor) link(raw string) string {
	// With a / or a # in a password, what looks like the host and port is the user and the start of that password.
	if cutPassword.MatchString(raw) {
		return r.hide(raw)
	}
	return r.url(raw, func(u *url.URL) bool {
		host := u.Hostname()
		return onlyIDs.MatchString(u.Path) || azureHost.MatchString(host) && (hostWithNames.MatchString(host) || startsAsID.MatchString(u.Path))
	})
}

// armURL returns a URL that ARM serves, such as that of a poll.
func (r *redactor) armURL(raw string) string {
	return r.url(raw, func(*url.URL) bool { return true })
}

// url drops the user, the password and the fragment. It writes the rest in one way, however it was escaped or ordered,
// so that a poll has the very URL that announced it.
func (r *redactor) url(raw string, keepsPath func(*url.URL) bool) string {
	u, err := url.Parse(raw)
	if err != nil || u.Opaque != "" {
		return r.hide(raw)
	}
	out := url.URL{Scheme: u.Scheme, Host: r.host(u.Hostname()), Path: u.Path, RawQuery: r.parameters(u.RawQuery)}
	if u.Port() != "" {
		out.Host = net.JoinHostPort(out.Host, u.Port())
	}
	if keepsPath(u) {
		out.Path = r.path(u.Path)
	} else if len(u.Path) > 1 {
		out.Path = "/" + r.hide(u.Path[1:])
	}
	return out.String()
}

func (r *redactor) host(name string) string {
	switch {
	case azureHost.MatchString(name):
		resource, _, _ := strings.Cut(name, ".")
		r.show(resource) // a query may search for that name
	case name != "" && net.ParseIP(name) == nil && !r.wasShown(name):
		return r.domain(name)
	}
	return r.identities(name)
}

// path returns an id, or the path of a URL, with its names.
func (r *redactor) path(path string) string {
	segments := strings.Split(path, "/")
	previous := ""
	for i, segment := range segments {
		if isName(previous, segment) {
			segments[i] = r.identities(segment)
		} else {
			segments[i] = r.hide(segment)
		}
		previous = segment
	}
	return strings.Join(segments, "/")
}

// isName reports whether a segment of a path may be shown. Some providers encode a subscription or a signature in
// the long name of an operation.
func isName(previous, segment string) bool {
	if len(segment) > longestOperation && (strings.Contains(strings.ToLower(previous), "operation") || looksLikeBase64(segment)) {
		return false
	}
	return len(segment) <= longestName && !strings.ContainsAny(segment, notInNames) && !strings.EqualFold(previous, "tagValues")
}

// looksLikeBase64 spares a name in one case, and one that only ends in a hash.
func looksLikeBase64(s string) bool {
	return secret.HasBothCases(s) && looksRandom(s) && !isPlain(s)
}

// parameters returns a query in which only known parameters have their values.
func (r *redactor) parameters(query string) string {
	if query == "" {
		return ""
	}
	var pairs []string
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		name, value = unescape(name), unescape(value)
		switch {
		case strings.EqualFold(name, "$filter"), keptParameter.MatchString(name):
			value = r.query(value)
		case !commonValue.MatchString(value):
			// Clients disagree on whether a + in a token is a space.
			value = r.hide(strings.ReplaceAll(value, " ", "+"))
		}
		pairs = append(pairs, strings.ReplaceAll(url.QueryEscape(r.key(name, userData)), "%24", "$")+"="+url.QueryEscape(value))
	}
	slices.Sort(pairs)
	return strings.Join(pairs, "&")
}

func unescape(s string) string {
	if plain, err := url.QueryUnescape(s); err == nil {
		return plain
	}
	return s
}
