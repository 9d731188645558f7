package errclass

import "slices"

// A message names the thing refused as well as what blocks it. Where the request is unknown, as in a
// printed error or a poll, only the sentence tells them apart.
var (
	// userCue stands between what is refused and its users.
	userCue = lazy(`(?i)\b(?:use|used|referenced|reserved|held|owned|managed|consumed|occupied)\b[a-z ]{0,30}? (?:by|with|in|for)\b|` +
		`\b(?:` + attachedWords + `|connected|delegated|mapped|peered|configured) (?:to|with|on)\b|` +
		`\b(?:following|to reference|include|includes|contains?|references:|resources?(?:\(s\))?:|(?:because|since|as) it (?:still )?has)`)
	// descriptiveClause only describes the id before it: "subnet A referenced by B cannot be used because…".
	descriptiveClause = lazy(`(?i)^['"]? (?:referenced|used) by(?: resource)? ['"]?$`)
	lockCue           = lazy(`(?i)\blocked:`)

	// These stand just before, or just after, a resource that is busy or Failed.
	busyBefore = lazy(`(?i)(?:reserved \w+:|(?:updating|deleting|because|dependent|parent) resource|(?:in progress|performed|running) on(?: \w+){0,3}) ['"]?$`)
	busyAfter  = lazy(`(?i)^['"]? (?:in state\b|(?:is|was|which is) (?:currently |still )?(?:(?:not )?in|being|busy|not ready)\b)`)
	userBefore = lazy(`(?i)(?:used|referenced) by(?: \w+){0,3} ['"]?$`)
)

// cueDistance is how many bytes before and after an id its cue may lie.
const cueDistance = 64

func (c Class) hasBlockers() bool {
	return c == InUse || c == Busy || c == DependencyFailed || c == Locked
}

func findBlockers(class Class, message string, req request) []string {
	if !class.hasBlockers() {
		return nil
	}
	mentions := findMentions(message, req)
	if len(mentions) == 0 {
		return nil
	}
	switch class {
	case Locked:
		mentions = lockedScopes(message, mentions)
	case InUse:
		mentions = users(message, mentions, req)
	default:
		mentions = busyOrFailed(class, message, mentions, req)
	}
	var set idSet
	for _, m := range mentions {
		set.add(m.id.String())
	}
	return set.ids
}

func lockedScopes(message string, mentions []mention) []mention {
	_, after, _ := splitAt(lockCue, message, mentions)
	return after
}

// users returns the mentions that use the refused resource. In "subnet A is in use by B", that is B.
func users(message string, mentions []mention, req request) []mention {
	before, after, cued := splitAt(userCue, message, mentions)
	if !cued && req.target.IsZero() {
		before, after = mentions[:1], mentions[1:]
	}
	refused := map[string]bool{}
	for _, m := range before {
		refused[m.id.Key()] = true
	}
	after = slices.DeleteFunc(after, func(m mention) bool {
		return refused[m.id.Key()] || m.id.Contains(req.target) || m.isScope()
	})
	deletesKnownResource := req.deletes() && req.known() && !req.target.IsGroup()
	if len(after) > 0 || !deletesKnownResource {
		return after
	}
	// A delete refers to nothing, so whatever else its refusal names is in the way.
	return slices.DeleteFunc(before, func(m mention) bool {
		refusedChild := cued && req.target.Contains(m.id)
		return req.within(m.id) || refusedChild || m.isScope()
	})
}

// isScope reports whether the id is a group or a subscription. Neither can use a resource.
func (m mention) isScope() bool { return m.id.IsGroup() || m.id.IsSubscription() }

// busyOrFailed returns the mentions that the message describes as busy or Failed.
func busyOrFailed(class Class, message string, mentions []mention, req request) []mention {
	return slices.DeleteFunc(mentions, func(m mention) bool {
		before, after := message[max(m.start-cueDistance, 0):m.start], head(message[m.end:], cueDistance)
		switch {
		case m.id.Key() == req.target.Key(), m.id.IsSubscription(), userBefore.MatchString(before):
			return true
		case class == DependencyFailed && !req.target.IsZero():
			return false
		}
		return !busyBefore.MatchString(before) && !busyAfter.MatchString(after)
	})
}

// splitAt splits the mentions at the first match of cue. If cue does not match, all are in before.
func splitAt(cue *lazyRegexp, message string, mentions []mention) (before, after []mention, found bool) {
	from := 0
	for i, m := range mentions {
		gap := message[min(max(from, m.start-maxSearched), m.start):m.start] // a cue is never inside an id
		if cue.MatchString(gap) && (i == 0 || !descriptiveClause.MatchString(gap)) {
			return mentions[:i:i], mentions[i:], true
		}
		from = m.end
	}
	return mentions, nil, cue.MatchString(head(message[from:], maxSearched))
}
