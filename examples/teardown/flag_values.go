package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/disarm/disarm/deleter/sweep"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// once returns the setter of a flag that may be given once. parse must never give the zero value.
func once[T comparable](field *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		var unset T
		if *field != unset {
			return errors.New("the flag is given twice")
		}
		*field, err = parse(text)
		return err
	}
}

// each returns the setter of a flag that may be repeated.
func each(field *[]string, parse func(string) (string, error)) func(string) error {
	return func(text string) error {
		value, err := parse(text)
		*field = append(*field, value)
		return err
	}
}

// oneOf returns the setter of a flag that has a few values, in any case.
func oneOf[T ~string](field *T, plural string, values ...T) func(string) error {
	return func(text string) error {
		if *field = T(strings.ToLower(text)); !slices.Contains(values, *field) {
			return fmt.Errorf("the %s are %s", plural, list.Join(values, ", "))
		}
		return nil
	}
}

func nonEmpty(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}

func parseLimit(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, errors.New("give a whole number, 1 or more")
	}
	return n, nil
}

// leadingDays allows four digits, so that the days cannot overflow a Duration.
var leadingDays = regexp.MustCompile(`^(\d{1,4}(?:\.\d+)?)d`)

var minutes = regexp.MustCompile(`mins?`)

// parseDuration is time.ParseDuration with days as the first unit, as in 7d or 1d12h, and with min for m.
func parseDuration(text string) (time.Duration, error) {
	if days := leadingDays.FindStringSubmatch(text); days != nil {
		count, _ := strconv.ParseFloat(days[1], 64) // the pattern has checked it
		text = fmt.Sprintf("%fh%s", count*24, text[len(days[0]):])
	}
	d, err := time.ParseDuration(minutes.ReplaceAllString(text, "m"))
	if err != nil || d <= 0 {
		return 0, errors.New("give a time above zero with its unit, such as 30m, 12h or 7d")
	}
	return d, nil
}

var onlyM = regexp.MustCompile(`^([\d.]+)m$`)

// parseAge refuses 1m to 24m, which people also write for months. Taken as minutes, that would choose nearly every group.
func parseAge(text string) (time.Duration, error) {
	age, err := parseDuration(text)
	if count := onlyM.FindStringSubmatch(text); err == nil && count != nil && age <= 24*time.Minute {
		return 0, fmt.Errorf("it could be minutes or months; write %smin or %.0fd", count[1], age.Minutes()*30)
	}
	return age, err
}

func parseProtect(text string) (string, error) {
	if _, err := input.ParsePattern(text); err != nil {
		return "", err
	}
	return text, sweep.CheckProtect(text)
}

var guid = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

func parseSubscription(text string) (string, error) {
	if text = strings.TrimPrefix(strings.Trim(text, ` "'`), "/subscriptions/"); !guid.MatchString(text) {
		return "", errors.New(`it is not a subscription's GUID; "az account list -o table" shows those`)
	}
	return text, nil
}

// parseGroupName leaves the characters of a name to the check of the whole id.
func parseGroupName(text string) (string, error) {
	if strings.ContainsAny(text, "/,*") {
		return "", errors.New("give one group's name; repeat -g for more, and use --match for a pattern")
	}
	return nonEmpty(strings.TrimSpace(text))
}
