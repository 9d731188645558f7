package errclass

import (
	"net/url"
	"strings"

	"github.com/disarm/disarm/internal/armid"
)

// mention is an id in a message.
type mention struct {
	id         armid.ID
	start, end int
}

// idPattern matches a whole id, or a quoted or listed one that starts at the namespace.
var idPattern = lazy(`(?i)(?:/?\bsubscriptions/|/providers/microsoft\.management/)[^\s'"\x60,;<>\[\]{}\\“”‘’]+|` +
	`(?:^|[\s'",\[])[a-z]+(?:\.[a-z0-9]+)+/[^\s'"\x60,;<>\[\]{}\\“”‘’]+`)

var (
	// notAnID matches what stands before a type, as "Microsoft.Sql/servers/databases" would pass for a
	// server, or before the middle of a path, as in "topics/t/subscriptions/s".
	notAnID   = lazy(`(?:\btypes?:? ['"]?|\w)$`)
	afterHost = lazy(`://[^/\s]+$`)
)

func findMentions(message string, req request) []mention {
	var mentions []mention
	for _, at := range idPattern.FindAllStringIndex(message, 2*maxBlockers) {
		start, end := at[0], at[1]
		if strings.ContainsRune(" \t\r\n\f'\",[", rune(message[start])) {
			start++
		}
		if before := message[max(start-cueDistance, 0):start]; notAnID.MatchString(before) && !afterHost.MatchString(before) {
			continue
		}
		end = quotedEnd(message, start, end)
		if id, ok := parseMention(message[start:end], req); ok {
			mentions = append(mentions, mention{id, start, end})
		}
	}
	return mentions
}

// quotedEnd returns the end of a quoted id whose names hold spaces. An id that was cut at the first
// space would name another resource.
func quotedEnd(message string, start, end int) int {
	afterQuote := start > 0 && (message[start-1] == '\'' || message[start-1] == '"')
	if !afterQuote || !strings.HasPrefix(message[end:], " ") {
		return end
	}
	rest := head(message[end:], 260)
	if n := strings.IndexAny(rest, `'",`); n >= 0 && rest[n] == message[start-1] && !strings.Contains(rest[:n], " /") {
		return end + n
	}
	return end
}

func parseMention(text string, req request) (armid.ID, bool) {
	if len(text) > armid.MaxLength || strings.Contains(text, "...") || strings.Contains(text, "…") {
		return armid.ID{}, false // shortened by whoever printed it
	}
	text, _, _ = strings.Cut(text, "?")
	text = trimPunctuation(text)
	if unescaped, err := url.PathUnescape(text); err == nil {
		text = unescaped
	}
	switch key := armid.Key(text); {
	case strings.HasPrefix(key, "subscriptions/"):
		text = "/" + text
	case !strings.HasPrefix(key, "/"):
		if req.target.IsExtension() && strings.HasSuffix(req.target.Key(), "/providers/"+key) {
			return req.target, true // it lies on another resource, and not straight in the group
		}
		if req.group.IsZero() || !isNamespace(text, req.target) {
			return armid.ID{}, false
		}
		text = req.group.String() + "/providers/" + text
	}
	id, err := armid.Parse(armid.Unpipe(text))
	return id, err == nil && !pollPath.MatchString(text)
}

// isNamespace tells "Microsoft.Network/…" from a link such as "aka.ms/…".
func isNamespace(text string, target armid.ID) bool {
	namespace, _, _ := strings.Cut(armid.Key(text), "/")
	return namespace == armid.Key(target.Namespace()) ||
		strings.HasPrefix(namespace, "microsoft.") && namespace != "microsoft.com"
}

// trimPunctuation drops what the sentence adds. A name may hold brackets, but only in pairs.
func trimPunctuation(text string) string {
	unpaired := strings.Count(text, ")") - strings.Count(text, "(")
	for {
		text = strings.TrimRight(text, ".:!/")
		if unpaired <= 0 || !strings.HasSuffix(text, ")") {
			return text
		}
		text = text[:len(text)-1]
		unpaired--
	}
}

// idSet keeps the first spelling of each id, in order.
type idSet struct {
	ids  []string
	seen map[string]bool
}

func (s *idSet) add(ids ...string) {
	for _, id := range ids {
		if len(s.ids) == maxBlockers {
			return
		}
		if key := armid.Key(id); !s.seen[key] {
			if s.seen == nil {
				s.seen = map[string]bool{}
			}
			s.seen[key] = true
			s.ids = append(s.ids, id)
		}
	}
}
