package errclass

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// delayHeaders are in azcore's order of preference.
var delayHeaders = []struct {
	name string
	unit time.Duration
}{
	{"Retry-After-Ms", time.Millisecond},
	{"X-Ms-Retry-After-Ms", time.Millisecond},
	{"Retry-After", time.Second},
}

func headerDelay(header http.Header, class Class) time.Duration {
	for _, h := range delayHeaders {
		if delay := parseDelay(header.Get(h.name), h.unit); delay > 0 {
			return delay
		}
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		now, err := http.ParseTime(header.Get("Date")) // the server's clock, since ours may be off
		if err != nil {
			now = time.Now()
		}
		return min(max(at.Sub(now), 0), maxRetryAfter)
	}
	if class == Throttled { // Resource Graph sends this header with every answer
		return parseHMS(header.Get("X-Ms-User-Quota-Resets-After"))
	}
	return 0
}

var delayPhrase = lazy(`(?:retry|retried|try|trying|wait)(?: [a-z]+){0,4}?[ -](?:after|in|for):? ['"]?` +
	`(?:(\d+:\d\d:\d\d)|(\d+(?:\.\d+)?)['"]? ?(ms|millisecond|s|sec|second|min|minute|hour)s?\b)`)

var delayUnits = map[string]time.Duration{
	"ms": time.Millisecond, "millisecond": time.Millisecond,
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"min": time.Minute, "minute": time.Minute, "hour": time.Hour,
}

func messageDelay(message string) time.Duration {
	match := delayPhrase.FindStringSubmatch(strings.ToLower(head(message, maxSearched)))
	if match == nil {
		return 0
	}
	return max(parseHMS(match[1]), parseDelay(match[2], delayUnits[match[3]]))
}

// parseHMS reads hh:mm:ss.
func parseHMS(text string) time.Duration {
	parts := strings.Split(text, ":")
	if len(parts) != 3 {
		return 0
	}
	return min(parseDelay(parts[0], time.Hour)+parseDelay(parts[1], time.Minute)+parseDelay(parts[2], time.Second), maxRetryAfter)
}

func parseDelay(number string, unit time.Duration) time.Duration {
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(n > 0) || unit == 0 { // NaN is not above 0
		return 0
	}
	return time.Duration(min(n*float64(unit), float64(maxRetryAfter)))
}
