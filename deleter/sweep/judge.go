package sweep

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/disarm/disarm/deleter/internal/snapshot"
	"github.com/disarm/disarm/deleter/internal/store"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/armid"
)

// judge applies a checked rule to the groups of one listing. It is safe for concurrent use.
type judge struct {
	rule  Rule
	store *store.Store
	now   clocks
}

// verdict is the result of one check. The zero verdict spares the group.
type verdict struct {
	passed bool
	why    string // "" where the rule does not ask for the check
	err    error

	// due is set by the check of the time. If that check has not passed, it will from then on.
	due time.Time
}

func pass(format string, args ...any) verdict {
	return verdict{passed: true, why: fmt.Sprintf(format, args...)}
}

func spare(format string, args ...any) verdict { return verdict{why: fmt.Sprintf(format, args...)} }

// choose runs the checks until one fails. Those that may send a request come last. It goes on
// after a time that has not come yet, because a group that a later check spares is never due.
func (j *judge) choose(ctx context.Context, group *store.Document) Choice {
	choice := Choice{ID: group.ID.String(), Tags: tagsOf(group)}
	var reasons []string
	timing := verdict{passed: true}
	for _, check := range []func() verdict{
		func() verdict { return j.checkName(group.ID.Name()) },
		func() verdict { return j.checkTags(choice.Tags) },
		func() verdict { return checkID(group.ID) },
		func() verdict { return j.checkTime(ctx, group, choice.Tags) },
		func() verdict { return j.checkManager(ctx, group) },
	} {
		v := check()
		if !v.due.IsZero() {
			timing = v
		} else if !v.passed {
			choice.Why, choice.Err = v.why, v.err
			return choice
		}
		if v.why != "" {
			reasons = append(reasons, v.why)
		}
	}
	choice.Chosen, choice.Why = timing.passed, timing.why
	if choice.Chosen {
		choice.Why = strings.Join(reasons, "; ")
	}
	if due := timing.due.UTC(); due.Year() <= latestYear {
		choice.Due = due
	}
	return choice
}

func checkID(group armid.ID) verdict {
	if !group.Addressable() {
		return spare("its id cannot be addressed safely")
	}
	return verdict{passed: true}
}

func (j *judge) checkName(name string) verdict {
	if pattern := firstMatch(j.rule.Protect, name); pattern != "" {
		return spare("protected by %s", pattern)
	}
	if len(j.rule.Names) == 0 {
		return verdict{passed: true}
	}
	if pattern := firstMatch(j.rule.Names, name); pattern != "" {
		return pass("matches %s", pattern)
	}
	return spare("the name matches no pattern")
}

func (j *judge) checkTags(tags map[string]string) verdict {
	var found []string
	for _, name := range slices.Sorted(maps.Keys(j.rule.Tags)) {
		want := j.rule.Tags[name]
		tag := strings.TrimSuffix(name+"="+want, "=")
		values := tagValues(tags, name)
		differs := func(value string) bool { return want != "" && value != want }
		switch {
		case len(values) > 1 && slices.ContainsFunc(values, differs):
			return spare("not tagged %s in each of its %d tags of that name", tag, len(values))
		case len(values) == 0, differs(values[0]):
			return spare("not tagged %s", tag)
		}
		found = append(found, "tagged "+tag)
	}
	return pass("%s", strings.Join(found, "; "))
}

func (j *judge) checkTime(ctx context.Context, group *store.Document, tags map[string]string) verdict {
	dates := tagValues(tags, j.rule.ExpiryTag)
	switch {
	case j.rule.ExpiryTag != "" && len(dates) > 0:
		return j.checkExpiry(dates)
	case j.rule.OlderThan > 0:
		return j.checkAge(ctx, group)
	case j.rule.ExpiryTag != "":
		return spare("not tagged %s", j.rule.ExpiryTag)
	}
	return verdict{passed: true}
}

// checkExpiry goes by the latest of the dates.
func (j *judge) checkExpiry(dates []string) verdict {
	var latest time.Time
	for _, date := range dates {
		expiry, err := parseExpiry(date)
		if err != nil {
			return spare("%s is %q, which %v", j.rule.ExpiryTag, date, err)
		}
		if expiry.After(latest) {
			latest = expiry
		}
	}
	return j.now.check(latest, func(now time.Time) verdict {
		if now.Before(latest) {
			return spare("expires at %s", formatTime(latest))
		}
		return pass("expired at %s", formatTime(latest))
	})
}

func (j *judge) checkAge(ctx context.Context, group *store.Document) verdict {
	if created, ok := createdTime(group); ok {
		return j.compareAge("created", created)
	}
	contents := j.store.Contents(ctx, group.ID)
	switch {
	case contents.State == store.Unsupported:
		return spare("age unknown: the group was not found when its contents were listed")
	case contents.Err != nil:
		return verdict{why: "age unknown: its contents could not be listed", err: fmt.Errorf("sweep: listing %s: %w", group.ID, contents.Err)}
	case len(contents.Items) == 0:
		return spare("age unknown: the group is empty, and ARM gives no creation time for it")
	}
	var newest time.Time
	for _, r := range contents.Items {
		created, ok := createdTime(r)
		if !ok {
			return spare("age unknown: ARM gives no creation time for its resource %s", r.ID.Name())
		}
		if created.After(newest) {
			newest = created
		}
	}
	return j.compareAge("newest resource created", newest)
}

func (j *judge) compareAge(event string, at time.Time) verdict {
	return j.now.check(at.Add(j.rule.OlderThan), func(now time.Time) verdict {
		age := now.Sub(at)
		if age <= j.rule.OlderThan {
			return spare("too young: %s %s ago", event, roughly(age))
		}
		return pass("%s %s ago", event, roughly(age))
	})
}

// checkManager passes a managed group only if its manager is confirmed to be gone. A manager that is being
// deleted removes the group itself.
func (j *judge) checkManager(ctx context.Context, group *store.Document) verdict {
	manager, _ := group.Body["managedBy"].(string)
	if manager == "" {
		return verdict{passed: true}
	}
	// Some services write the id without its first slash.
	id, err := armid.Parse("/" + strings.Trim(manager, "/"))
	if err != nil {
		return spare("managed by %q, which is not an id that can be read", manager)
	}
	switch reading := j.store.GetConfirmed(ctx, id, store.ExpectEither); reading.Presence {
	case snapshot.Absent:
		return pass("its manager %s is gone", id)
	case snapshot.Unknown:
		return spare("managed by %s, which could not be read (%s)", id, errclass.Classify(reading.Err).Class)
	}
	return spare("managed by %s", id)
}
