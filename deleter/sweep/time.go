package sweep

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/disarm/disarm/deleter/internal/store"
)

const day = 24 * time.Hour

// earliestYear tells real times from the zero values that programs write for "not set", such as
// 0001-01-01 and 1970-01-01. Those would make any group look expired.
const earliestYear = 2000

// latestYear is the last that RFC 3339 and JSON can hold. People write 9999-12-31 for "never", which ends after it.
const latestYear = 9999

// firstYearOfARM tells Unix seconds from other numbers, such as the ticket number 1234567890.
const firstYearOfARM = 2014

var (
	tenDigits   = regexp.MustCompile(`^\d{10}$`)
	dayAndMonth = regexp.MustCompile(`^\d\d?[/.-]\d\d?[/.-]\d\d`)
	zoneless    = regexp.MustCompile(`^\d{4}-\d\d-\d\dT[\d:.]+$`)
)

// parseExpiry returns the moment at which a tag's date expires. Its error completes the sentence
// "the tag is X, which ...".
func parseExpiry(text string) (time.Time, error) {
	text = strings.TrimSpace(text)
	if tenDigits.MatchString(text) {
		return parseUnixSeconds(text)
	}
	// RFC 3339 allows lower case, and a space before the time.
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	expiry, err := time.Parse(time.RFC3339, text)
	if date, dateErr := time.Parse(time.DateOnly, text); dateErr == nil {
		expiry, err = date.Add(day), nil
	}
	switch {
	case dayAndMonth.MatchString(text):
		return time.Time{}, errors.New("is ambiguous: write the year first, as in 2027-04-03")
	case zoneless.MatchString(text):
		return time.Time{}, errors.New("has no time zone: write it as in 2027-04-03T18:00:00Z")
	case err != nil:
		return time.Time{}, errors.New("is not a date such as 2027-04-03 or 2027-04-03T18:00:00Z")
	case expiry.UTC().Year() < earliestYear:
		return time.Time{}, errors.New("looks like a date that was never set")
	}
	return expiry, nil
}

// parseUnixSeconds is parseExpiry for ten digits.
func parseUnixSeconds(digits string) (time.Time, error) {
	seconds, _ := strconv.ParseInt(digits, 10, 64) // ten digits always fit
	expiry := time.Unix(seconds, 0).UTC()
	_, err := time.Parse("2006010215", digits)
	isDateAndHour := err == nil && strings.HasPrefix(digits, "20")
	switch {
	case expiry.Year() < firstYearOfARM:
		return time.Time{}, fmt.Errorf("as Unix seconds is in %d, before ARM existed", expiry.Year())
	case isDateAndHour:
		return time.Time{}, errors.New("can be Unix seconds, or a date and an hour: write it as in 2027-04-03T18:00:00Z")
	}
	return expiry, nil
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// createdTime returns when a listed group or resource was created, if the listing says so. Azure does not
// promise the field for a group, and no recording shows it there.
func createdTime(r *store.Document) (time.Time, bool) {
	text, _ := r.Body["createdTime"].(string)
	created, err := time.Parse(time.RFC3339, text)
	return created, err == nil && created.Year() >= earliestYear
}

// roughly rounds a duration down to minutes, hours or days.
func roughly(d time.Duration) string {
	switch {
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", max(0, d)/time.Minute)
	case d < 3*day:
		return fmt.Sprintf("%d hours", d/time.Hour)
	}
	return fmt.Sprintf("%d days", d/day)
}
