package render

import (
	"regexp"
	"strings"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
)

var (
	groupStart = regexp.MustCompile(`(?i)^/subscriptions/[^/]+/resourceGroups/`)
	provider   = regexp.MustCompile(`(?i)/providers/\w+\.[\w.]+/`)

	// bareID matches an id in a sentence, but not one that is quoted or is part of a URL.
	bareID = regexp.MustCompile(`(?i)(?:^|[\s(])/subscriptions/\S+`)
	// answerStart matches how the library begins an answer of Azure's: "409 InUse: ", or for a failed operation "InUse: ".
	answerStart = regexp.MustCompile(`(?:^|\s)[1-5]\d\d(?: \S+)?: |(?:^|: |; and )[A-Z][\w.]*: `)
)

// shortType is ids.Type without the provider.
func shortType(id string) string {
	_, short, _ := strings.Cut(ids.Type(id), "/")
	return short
}

// shortID leaves the group, types and names of an id: "shop/virtualMachines/web-1". An id in no group stays whole.
func shortID(id string) string {
	start := groupStart.FindString(id)
	if start == "" {
		return id
	}
	return provider.ReplaceAllString(id[len(start):], "/")
}

// Shorten gives the ids in one of the library's sentences their short form. It leaves quoted ids alone, and all that
// follows the start of an answer of Azure's, since a person may search for those words or send them to support.
func Shorten(text string) string {
	end := len(text)
	if at := answerStart.FindStringIndex(text); at != nil {
		end = at[0]
	}
	return bareID.ReplaceAllStringFunc(text[:end], func(match string) string {
		start := strings.Index(match, "/")
		return match[:start] + shortID(match[start:])
	}) + text[end:]
}

// shortenAbout is Shorten for a text about an error, which tells for certain where Azure's words begin. err may be nil.
func shortenAbout(text string, err error) string {
	info := errclass.Classify(err)
	// The library has put the message on one line, and has taken the query out of any URL.
	message, _, _ := strings.Cut(strings.Join(strings.Fields(info.Message), " "), "?")
	if at := strings.Index(text, message); info.Code != "" && message != "" && at >= 0 {
		return Shorten(text[:at]) + text[at:]
	}
	return Shorten(text)
}

func shortName(id string) phrase {
	name := whole(shortID(id))
	if ids.IsGroup(id) {
		return phrase{"group" + glue + name.text, "group " + name.markdown}
	}
	return name
}

// Name is the short form of one id, safe for a terminal.
func Name(id string) string { return shortName(id).String() }
