package errclass

import "strings"

// Words that several patterns share.
const (
	runningStates = `updating|deleting|creating|provisioning|deprovisioning|migrating|moving|upgrading|scaling|starting|stopping|restarting|` +
		`accepted|canceling|cancelling|transitioning|activating|restoring|dropping|resuming|pausing|terminating|inprogress`
	changeVerbs = `deleted|updated|created|provisioned|deprovisioned|modified|detached|attached|moved|dropped|removed|upgraded|migrated|` +
		`restored|recovered|purged|scaled|deployed|activated|processed|performed`
	settledStates = `ready|succeeded|terminal|stable|online|accessible`
	attachedWords = `attached|associated|assigned|linked|allocated|bound|mounted`
	missing       = `(?:was|is|were|be) not found|(?:could not|can ?not) be found|does not exist`
)

// phraseRule classifies a normalized message. A matching rule with no class ends the search with no
// answer.
type phraseRule struct {
	class   Class
	pattern *lazyRegexp
}

// stateRules classify the messages of the stateful codes.
var stateRules = []phraseRule{
	{DependencyFailed, anyOf(`(?:in|is) (?:an? |the )?(?:failed|canceled)`, `(?:state|status)(?: is| of)?:? failed`)},
	{Invalid, anyOf(stoppedState)},
}

// stoppedState matches a state that waiting does not end: someone must start the resource.
const stoppedState = `(?:is|are|state:?|in(?: an?| the)?) (?:currently )?(?:stopped|deallocated|paused)|is not (?:in )?(?:an? |the )?running`

// phraseRules classify the messages of the vague codes. The first match decides. Many messages give a
// cause and then advice, so the rules for causes come first.
var phraseRules = []phraseRule{
	{Locked, anyOf(`scope\(s\) are locked`, `scopelocked`, `remove the (?:\w+ )?lock`, `(?:has|due to|because of) an? (?:delete|read ?only|management|resource) lock`)},
	{Denied, anyOf(
		`(?:does|do) not have (?:\w+ ){0,3}(?:authorization|permissions?|access|privileges)`, `(?:not |un)authorized (?:to|for)`,
		`access (?:is |was )?(?:denied (?:to|for|on)|required)`, `permission denied`, `have the (?:necessary|required) permissions?`, `permissions? (?:to|on|for) .{0,100}(?:is|are) required`,
		`(?:disallowed|denied|blocked) by (?:\w+ )?policy`, `policy violations?`, `deny assignment`,
		`(?:insufficient|missing|lacks?) (?:the )?(?:required |necessary )?(?:access|permissions?|privileges)(?:$|[.,]| (?:to|for|on))`)},
	{"", anyOf(`there (?:is|are) no (?:\w+ ){0,4}(?:in progress|ongoing|pending)`, `not in (?:progress|(?:an? |the )?failed)`)},
	{Busy, anyOf(
		`in progress`, `(?:another|other|conflicting|concurrent|ongoing|on going|pending|parallel) (?:\w+ ){0,2}(?:operation|request|update|write|deployment)s?`,
		`(?:operation|update|deployment|job)s? (?:\S+ ){0,6}(?:is|are) (?:still |already |currently )?(?:running|ongoing|pending|active|underway)`,
		`(?:previous|earlier|prior) (?:\w+ ){0,2}(?:operation|request|update|deployment) .{0,60}not (?:yet )?(?:been )?(?:complete|finish)\w*`,
		`(?:marked for|scheduled for|pending|undergoing) (?:an? )?(?:deletion|delete|update|upgrade|maintenance)`, `exclusive lock`, `acquire (?:an? |the )?lock`,
		`preempted`, `superseded`, `(?:is|are) (?:currently |temporarily |too )?busy`,
		`(?:is|are) (?:currently |still |already |in the process of )?(?:being|getting) (?:`+changeVerbs+`)`,
		`is (?:currently |still )?(?:`+runningStates+`)(?:$|[.,]| at this| and)`,
		`in (?:an? |the )?(?:`+runningStates+`|transition\w*|transient|intermediate) (?:provisioning )?(?:state|status)`,
		`(?:provisioning)?(?:state|status)(?: is| of| from)?:? (?:`+runningStates+`)`, `in transition`,
		`deletion (?:was|has been|has) (?:already )?(?:issued|started|initiated|requested)`)},
	{DependencyFailed, anyOf(
		`in (?:an? |the )?failed (?:provisioning ?)?state`, `provisioning ?state(?: is|:) failed`,
		`(?:is|are) in (?:provisioning )?state:? failed`, `(?:faulted|failed) (?:referenced|dependent)`)},
	{Busy, anyOf(
		`(?:should|must|needs to) be in (?:the |a )?(?:`+settledStates+`) (?:provisioning )?state`, `state is not (?:`+settledStates+`)`,
		`not (?:yet )?in (?:the |an? )?(?:`+settledStates+`) (?:or \S+ )?(?:provisioning )?state`, `not (?:yet (?:ready|provisioned)|(?:ready|provisioned) yet|fully provisioned)`,
		`is not online`, `is not ready(?:$|[.,]| for| to)`, `replication delay`, `until .{0,60}(?:has been|is) (?:successfully|fully) (?:created|provisioned|deployed)`)},
	{Throttled, anyOf(
		`too many (?:\w+ )?requests`, `throttl(?:ed|ing)`, `rate limit\w*`, `request rate`, `number of (?:\w+ )?requests .{0,80}exceeded`)},
	{Quota, anyOf(
		`exceed\w* .{0,60}quota`, `quota .{0,60}(?:exceeded|reached|exhausted)`, `quota (?:increase|of 0)`, `(?:over|reached) (?:the |its |your )?quota`,
		`(?:insufficient|sufficient|additional|enough|out of|increase) (?:\w+ ){0,3}(?:quota|capacity)`, `capacity (?:issues?|constraints?|restrictions?)`,
		`not available in (?:the |this )?(?:location|region).{0,40}at this (?:moment|time)`, `high demand`, `heavy usage`, `no available instances`,
		`(?:reached|exceed\w*) (?:the |its |your )?(?:maximum|max|allowed) (?:\w+ )?(?:number|count|limit)`, `reached (?:the |its |your )?(?:\w+ )?limit`,
		`limit .{0,60}(?:has been|was|is) reached`, `(?:subscription|total) limits?`, `subscription has too many`, `not accepting (?:new|creation)`,
		`max(?:imum)? (?:allowed )?number of .{0,80}(?:reached|exceeded|(?:in a|per) subscription)`,
		`(?:cannot (?:create|have) more than|only (?:have|create)) (?:\d+|one) .{0,80}(?:subscription|region)`, `restricted from provisioning`,
		`(?:enough|insufficient) (?:\w+ ){0,2}(?:addresses|space)`, `(?:only|at most) (?:\d+|one) .{0,60}(?:per|(?:for|in) (?:a|each)) (?:subscription|region)`,
		`(?:size|sku) .{0,60}not (?:allowed|available) (?:in|for) (?:your|this|the current) subscription`)},
	// A name that is unique across Azure belongs to someone else, so reading again finds nothing.
	{Invalid, anyOf(`name (?:\S+ )?is (?:already (?:in use|taken|(?:being )?used)|not available|unavailable)`, `already taken`, `with given name \S+ already exists`,
		`already in use\W.{0,40}(?:different|another|unique) (?:\w+ )?name`)},
	{InUse, anyOf(`in use by`, `still in use`)},
	{"", anyOf(missing)}, // what is missing is not in use
	{"", anyOf(`(?:which|that) (?:is|are) (?:referenced|` + attachedWords + `)`)}, // it describes, and gives no reason
	{Conflict, anyOf(`already used in`, `duplicate request`)},
	{Invalid, anyOf(`delete it (?:first )?and (?:then )?(?:recreate|resubmit|redeploy|create)`)}, // it cannot be changed in place
	{Invalid, anyOf(`(?:used|referenced) (?:by|in) (?:multiple|more than one)`)},                 // twice in the one request
	{InUse, anyOf(
		`(?:is|are|being|still|currently|already|it's) (?:in use|(?:used|utilized) (?:by|for|in|as)|(?:owned|leased) by|referenced|(?:`+attachedWords+`) (?:to|with))`,
		`nested resources`, `there is (?:currently |already )?a lease`, `active (?:shared access signature|lease)s?`, `(?:is|are) (?:(?:using|referencing) (?:it|this)|(?:still|currently) (?:using|referencing))`,
		`before (?:you can |you |attempting to |trying to )?(?:deleting|removing|delete)`, `(?:`+removeVerbs+`) (?:.{0,80} first|(?:them|these|those) .{0,40}before)`,
		`service association links?`, `(?:is|are) (?:in|part of) an? (?:\w+ )?(?:relationship|failover group|pairing)`,
		`(?:can ?not|not allowed) .{0,160}(?:when|while|because|since|as) (?:\S+ ){0,4}(?:has|contains|there are) (?:active|existing|dependent|one or more|\w+[^su]s(?:$|\.))`)},
	{Conflict, anyOf(
		`already exists?`, `exists already`, `etag`, `soft deleted`, `(?:exists|is) in (?:a )?deleted state`, `deleted but recoverable`,
		`(?:modified|changed|updated) (?:since|by another|concurrently)`)},
	{Busy, anyOf(`wait (?:for|until|till) .{0,80}(?:complet|finish)\w*`, `(?:retry|try again) (?:after|once|when) .{0,80}(?:complet|finish)\w*`)},
	{Invalid, anyOf(`^badrequest`, stoppedState)},
	{Transient, anyOf(
		`intermittent`, `(?:transient|temporary) (?:error|failure|issue|problem)`, `(?:temporarily|service is(?: currently)?) unavailable`,
		`(?:internal(?: \w+)?|unexpected) (?:error|exception)`, `something went wrong`)},
}

// These tell a temporary refusal from a permanent one, if no other rule has.
var (
	retryLater = anyOf(`(?:retry|try)(?: \w+){0,4} (?:later|after (?:some ?time|a few|a while|\d+)|in (?:a few|a moment|some ?time|\d+))`)
	// temporaryConflict counts only with a 409. With a 400, "try again" follows advice to change the
	// request.
	temporaryConflict = anyOf(`please (?:retry|try again)`, `at (?:this|the same) time`, `current state`, `conflict(?:ing)? (?:while|changes)`, `simultaneous\w*`, `concurrent\w*`)
	// wrongInput is clear enough to trust even in the error of an operation that ran.
	wrongInput = anyOf(
		`not (?:supported|(?:a )?valid|allowed)`, `does not (?:support|match)`, `(?:is|are) invalid`, `invalid value`, `unsupported`, `only (?:supported|allowed)`,
		`can only be`, `can ?not be (?:changed|modified)`, `(?:is|has been) (?:deprecated|retired)`)
	neverAllowed = anyOf(
		`not (?:permitted|registered|enabled|available|eligible|compatible)`, `can ?not`, `must`, `invalid`, `only`, `requires?`, `required`,
		`is disabled`, `does not allow`, `overlaps?`, missing)
)

// quotedCode matches the code of another service's error, which a provider passes on in its message.
var quotedCode = lazy(`(?:\(|\b[Cc]ode[=:] ?\\?["']?)((?:[A-Z][a-z]+){2,})\b|\b((?:[A-Z][a-z]+){2,}):`)

// byMessage classifies the message of a vague code, or returns "".
func byMessage(message string) Class {
	if class := firstMatch(phraseRules, normalize(message)); class != "" {
		return class
	}
	for _, match := range quotedCode.FindAllStringSubmatch(head(message, maxSearched), 4) {
		switch class := ruleOf(match[1] + match[2]).class; class {
		case InUse, Busy, Throttled, Transient, Locked, Denied, Quota:
			return class
		}
	}
	return ""
}

var (
	namePattern  = lazy(`\S*/\S*[^\s.,]|'[^\s']*'|"[^\s"]*"|\w+(?:[-_]\w+)+`)
	statePattern = lazy(`^['"](?:` + runningStates + `|` + settledStates + `|failed|stopped|deallocated|paused)['"]$|` +
		`^(?:in-use|built-in|in-progress|on-going|read-only|soft-deleted?|api-versions?|rate-limit\w*)$`)
)

// spelling expands contractions, so that the patterns need only one form. It also hides "soft delete",
// which names a setting and would match the patterns for a refused delete.
var spelling = strings.NewReplacer("soft delete ", "_ ", "can't ", "cannot ", "can’t ", "cannot ", "n't ", " not ", "n’t ", " not ")

// normalize returns a message in lower case, with "_" in place of each id, link and name. The name that
// a user gave a resource must not decide the class of its error.
func normalize(message string) string {
	text := strings.Join(strings.Fields(strings.ToLower(head(message, maxSearched))), " ")
	text = spelling.Replace(text)
	return namePattern.ReplaceAllStringFunc(text, func(name string) string {
		if statePattern.MatchString(name) {
			return strings.ReplaceAll(strings.Trim(name, `'"`), "-", " ")
		}
		return "_"
	})
}

func firstMatch(rules []phraseRule, text string) Class {
	for _, rule := range rules {
		if rule.pattern.MatchString(text) {
			return rule.class
		}
	}
	return ""
}
