package transcript

import (
	"encoding/json"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/disarm/disarm/internal/secret"
)

var (
	commonValue = anyOf(`|\*|true|false|yes|no|none|null|default|enabled|disabled|allow|deny|unknown|(basic|standard|premium)(_[a-z\d]{1,7}){1,3}`)
	timeShape   = anyOf(`\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)? ?(Z|[+-]\d\d:?\d\d)?|-(private)?preview|-alpha|-beta)?|\d\d?/\d\d?/\d{4}( [\d:]{4,8}( [AP]M)?)?|PT?(\d{1,4}[DHMS]T?){1,4}`)
	typeShape   = anyOf(`microsoft\.[a-z][a-z\d.]*(/[a-z*][a-z\d.]*)+`)
	urlShape    = anyOf(`[a-z][a-z\d+]{1,15}://\S+`)
	hostShape   = anyOf(`([a-z\d*_-]+\.)+[a-z]{2,}\.?`)
	nameShape   = regexp.MustCompile(`^[\pL\pN_$@*][\pL\pN_.()/-]*$`)
	enumShape   = regexp.MustCompile(`^[\w .,/*()|-]+$`)

	etagShape = regexp.MustCompile(`(?s)^((?:W/)?"?)(.*?)("?)$`)

	subscriptionID = anyOf(`/subscriptions/[^/]+`)

	// A provider's member may have a number in it, as http20Enabled does. A name that a user chose may not, since
	// that is how a password looks.
	schemaKey = regexp.MustCompile(`^[$@_]?[A-Za-z][A-Za-z_. -]*(\d{1,4}[A-Za-z_.-]*)?$`)
	userKey   = regexp.MustCompile(`^[$@_]?\pL[\pL_. :/-]*$`)
	// linkKey matches the tags by which Azure ties one resource to another.
	linkKey = regexp.MustCompile(`(?i)^(hidden-(?:link|related): ?)(/.*)$`)
)

// body returns what stays of a decoded body.
func (r *redactor) body(tree any, at place) any {
	var messages []*string
	kept := r.walk(tree, at, &messages)
	// Messages come last, since they may repeat a value that the same body hides.
	for _, message := range messages {
		*message = r.text(shorten(*message))
	}
	return kept
}

// walk adds the messages that it finds to messages, and leaves them as they are.
func (r *redactor) walk(value any, at place, messages *[]*string) any {
	switch value := value.(type) {
	case map[string]any:
		kept := make(map[string]any, len(value))
		for _, name := range slices.Sorted(maps.Keys(value)) { // sorted, so that the numbering is the same each time
			role := r.roleOf(name)
			if name == "name" && isSubscription(value) {
				role = holdsPrivate
			}
			kept[r.key(name, at.zone)] = r.walk(value[name], at.inside(name, role), messages)
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = r.walk(item, at, messages)
		}
		return kept
	case json.Number:
		if at.zone <= userData {
			return 0 // it may be a PIN
		}
	case string:
		if at.role == holdsError && !strings.Contains(value, " ") {
			at.role = holdsEnum // one word is a code, and no message
		}
		if at.zone == failure && (at.role == holdsMessage || at.role == holdsError) {
			*messages = append(*messages, &value)
			return &value
		}
		return r.value(value, at)
	}
	return value
}

// isSubscription recognises a subscription's row in Resource Graph, which has the display name as its name.
func isSubscription(object map[string]any) bool {
	id, _ := object["id"].(string)
	kind, _ := object["type"].(string)
	return subscriptionID.MatchString(id) || strings.EqualFold(kind, "Microsoft.Resources/subscriptions")
}

// value returns a string of a body if it is of a harmless kind, and otherwise its placeholder.
func (r *redactor) value(s string, at place) string {
	switch {
	case at.zone == appSettings:
		return r.hide(s)
	case at.zone == private:
		return r.privateValue(s, at.role)
	case at.zone == userData:
		return r.userValue(s)
	case at.role == holdsETag:
		return r.etag(s)
	case at.hasQuery:
		return r.query(s)
	case at.role == holdsNextLink && s != "":
		return r.armURL(s)
	case startsAsID.MatchString(s):
		return r.path(s)
	}
	if kept, ok := r.byShape(s); ok {
		return kept
	}
	switch {
	case r.wasShown(s):
		return r.identities(s)
	case at.role == holdsHost && hostShape.MatchString(s):
		return r.host(s)
	case at.role == holdsName && nameShape.MatchString(s) && !looksLikePassword(s) && !r.isWatched(s) && isPlain(s),
		at.role == holdsEnum && enumShape.MatchString(s) && !looksRandom(s) && isPlain(s):
		r.show(s)
		return r.identities(s)
	}
	return r.hide(s)
}

// privateValue returns a value whose shape proves nothing, since a password may be a date or the word "default".
func (r *redactor) privateValue(s string, of role) string {
	if kept, ok := r.reference(s); ok {
		return kept
	}
	placeholder := r.hide(s)
	if of < holdsHost { // the name or the type of a secret is not the secret
		r.watchFor(s, placeholder)
	}
	return placeholder
}

// etag keeps the quotes and the sign of a weak ETag, on which a condition can fail.
func (r *redactor) etag(s string) string {
	parts := etagShape.FindStringSubmatch(s)
	return parts[1] + r.userValue(parts[2]) + parts[3]
}

// userValue returns a value of which nothing is known but its shape.
func (r *redactor) userValue(s string) string {
	if kept, ok := r.byShape(s); ok {
		return kept
	}
	return r.hide(s)
}

// byShape returns what stays of a value that is harmless wherever it stands, once its identities are replaced.
func (r *redactor) byShape(s string) (kept string, ok bool) {
	if commonValue.MatchString(s) || timeShape.MatchString(s) || typeShape.MatchString(s) || areIPs(s) || azureHost.MatchString(s) {
		return r.identities(s), true
	}
	return r.reference(s)
}

// reference returns what stays of an id, a URL or an identity.
func (r *redactor) reference(s string) (kept string, ok bool) {
	switch {
	case onlyIDs.MatchString(s):
		return r.path(s), true
	case urlShape.MatchString(s):
		return r.link(s), true
	case isIdentity(s):
		return r.identities(s), true
	}
	return "", false
}

// areIPs reports whether s is a list of IP addresses or ranges.
func areIPs(s string) bool {
	for item := range strings.SplitSeq(s, ",") {
		if _, err := netip.ParsePrefix(item); err == nil {
			continue
		}
		if ip, err := netip.ParseAddr(item); err != nil || ip.Zone() != "" {
			return false
		}
	}
	return true
}

// isPlain reports whether a name or a word has nothing of a secret about it.
func isPlain(s string) bool {
	if len(s) > longestName {
		return false
	}
	bare := hexRun.ReplaceAllLiteralString(s, "0") // it gets a stand-in
	return isWords(s) || secret.Redact(bare) == bare
}

// key returns the name of a member, which in a map may be anything at all.
func (r *redactor) key(name string, in zone) string {
	if in == appSettings {
		return r.hide(name)
	}
	if r.wasShown(name) {
		return r.identities(name)
	}
	if (userKey.MatchString(name) || in >= schema && schemaKey.MatchString(name)) && !looksRandom(name) && isPlain(name) {
		r.show(name)
		return r.identities(name)
	}
	if link := linkKey.FindStringSubmatch(name); link != nil {
		return link[1] + r.userValue(link[2])
	}
	return r.userValue(name)
}

// learnIDs notes the names in the ids of a body before any of it is judged, since a name may come before its id.
func (r *redactor) learnIDs(value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			if id, ok := member.(string); ok && name == "id" && startsAsID.MatchString(id) {
				r.learnNames(id)
			}
			r.learnIDs(member)
		}
	case []any:
		for _, item := range value {
			r.learnIDs(item)
		}
	}
}

// note returns the value of a note, whose strings are free text. Members such as tags are treated as in a body.
func (r *redactor) note(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := make(map[string]any, len(value))
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if at := (place{zone: schema}).inside(name, r.roleOf(name)); at.zone < schema && !startsAsID.MatchString(name) {
				kept[r.text(name)] = r.body(value[name], at)
			} else {
				kept[r.text(name)] = r.note(value[name])
			}
		}
		return kept
	case []any:
		for i, item := range value {
			value[i] = r.note(item)
		}
	case string:
		return r.text(value)
	}
	return value
}
