package transcript

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
)

// Identities are found by their shape alone, so one is replaced even before anything has said what it is. That is why
// every GUID is replaced, and not only those of subscriptions, tenants and principals.

const (
	dash           = `(?:[-_]|%2d)`
	guidPattern    = `[[:xdigit:]]{8}(?:` + dash + `[[:xdigit:]]{4}){3}` + dash + `[[:xdigit:]]{12}`
	hexPattern     = `[[:xdigit:]]{32,}`
	domainPattern  = `(?:[\pL\pN-]+\.)+\pL{2,}`
	guestMark      = `(?:#|%23)ext(?:#|%23)`
	addressPattern = `([\pL\pN_](?:[\pL\pN_.+'’-]|%2b)*)(?:(` + guestMark + `)(?:(?:@|%40)(` + domainPattern + `))?|(?:@|%40)(` + domainPattern + `))`
	// escape is matched by itself, so that the 2F of %2F does not pass for the start of what follows it.
	escape = `%[[:xdigit:]]{2}|`

	guidDigits = 32
)

var (
	hexRun        = regexp.MustCompile(hexPattern)
	guidInText    = regexp.MustCompile(`(?i)` + escape + guidPattern)
	hexInText     = regexp.MustCompile(escape + hexPattern)
	guidSeparator = regexp.MustCompile(`(?i)` + dash)
	addressInText = regexp.MustCompile(`(?i)` + escape + addressPattern)
	tenantInText  = regexp.MustCompile(`(?i)` + escape + `[a-z\d-]+\.(?:mail\.|partner\.)?onms?(?:icrosoft|china)\.(?:com|us|de|cn)`)
	ipInText      = regexp.MustCompile(escape + `\d{1,3}(?:\.\d{1,3}){3}|[23][[:xdigit:]]{3}:[[:xdigit:]:]*:[[:xdigit:]]{0,4}`)
	wholeGUID     = anyOf(guidPattern)
	wholeIdentity = anyOf(guidPattern + `|` + hexPattern + `|` + addressPattern + `|[a-z\d-]+\.onmicrosoft\.com`)

	// sharedRanges are not private by RFC 1918, yet tell nothing about their user: carriers' space, and Azure's own resolver.
	sharedRanges = []netip.Prefix{netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("168.63.129.16/32")}
)

func isIdentity(s string) bool { return wholeIdentity.MatchString(s) }

// identities replaces each identity in s by its stand-in. The cheap tests spare most strings the patterns.
func (r *redactor) identities(s string) string {
	if strings.ContainsAny(s, "@#%") {
		s = replace(addressInText, s, r.address)
	}
	if strings.Count(s, ".") >= 2 {
		s = replace(tenantInText, s, r.domain)
	}
	if len(s) >= guidDigits {
		s = replace(hexInText, replace(guidInText, s, r.guid), r.hex)
	}
	if strings.Count(s, ".") >= 3 || strings.Count(s, ":") >= 2 {
		s = replace(ipInText, s, r.ip)
	}
	return s
}

func replace(pattern *regexp.Regexp, s string, standIn func(string) string) string {
	return pattern.ReplaceAllStringFunc(s, func(match string) string {
		if match[0] == '%' {
			return match
		}
		return standIn(match)
	})
}

// standIn returns the stand-in of a value in any case, and has a new one made from the next number if there is none.
func standIn(known map[string]string, value string, numbered func(n int) string) string {
	value = strings.ToLower(value)
	if known[value] == "" {
		known[value] = numbered(len(known) + 1)
	}
	return known[value]
}

func (r *redactor) guid(s string) string {
	d := r.hex(guidSeparator.ReplaceAllLiteralString(s, ""))
	return strings.Join([]string{d[:8], d[8:12], d[12:16], d[16:20], d[20:]}, guidSeparator.FindString(s))
}

// hex replaces a GUID without dashes, or anything longer that could hold one. A stand-in has only digits, so it has no case.
func (r *redactor) hex(s string) string {
	if strings.Trim(s, "0") == "" {
		return s // in a deny assignment, the GUID of zeros means everyone
	}
	return standIn(r.guids, s, func(n int) string { return fmt.Sprintf("11111111000040008000%0*d", len(s)-20, n) })
}

// requestID keeps a GUID that is first met as the id of a request. It names nobody, and Azure's support asks for it.
func (r *redactor) requestID(s string) string {
	if !wholeGUID.MatchString(s) {
		return r.userValue(s)
	}
	digits := strings.ToLower(guidSeparator.ReplaceAllLiteralString(s, ""))
	r.guids[digits] = cmp.Or(r.guids[digits], digits)
	return r.guid(s)
}

// address gives a guest, such as ann_example.com#EXT#@tenant.onmicrosoft.com, the same number as ann@example.com.
func (r *redactor) address(s string) string {
	parts := addressInText.FindStringSubmatch(s)
	name, guest, tenant, domain := strings.ReplaceAll(strings.ToLower(parts[1]), "%2b", "+"), parts[2], parts[3], parts[4]
	if i := strings.LastIndex(name, "_"); guest != "" && i >= 0 {
		name, domain = name[:i], name[i+1:]
	}
	person := standIn(r.people, name+"@"+domain, func(n int) string { return fmt.Sprint("person", n) })
	switch {
	case guest == "":
		return person + "@" + r.domain(domain)
	case tenant == "":
		return person + "_" + r.domain(domain) + "#EXT#"
	}
	return person + "_" + r.domain(domain) + "#EXT#@" + r.domain(tenant)
}

// domain has no shape by which it could be found in free text, so it is watched for from now on.
func (r *redactor) domain(name string) string {
	replaced := standIn(r.domains, name, func(n int) string { return fmt.Sprintf("domain%d.example", n) })
	r.watchFor(name, replaced)
	return replaced
}

// ip replaces a public address by one from the ranges for benchmarks and documentation.
func (r *redactor) ip(s string) string {
	ip, err := netip.ParseAddr(s)
	if err != nil || !ip.IsGlobalUnicast() || ip.IsPrivate() {
		return s
	}
	for _, shared := range sharedRanges {
		if shared.Contains(ip) {
			return s
		}
	}
	return standIn(r.ips, ip.String(), func(n int) string {
		if ip.Is6() {
			return fmt.Sprintf("2001:db8:%x:%x::", n>>16, n&0xffff)
		}
		return fmt.Sprintf("198.%d.%d.%d", 18+n>>16, n>>8&0xff, n&0xff)
	})
}
