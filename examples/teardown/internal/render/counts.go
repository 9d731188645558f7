package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

// writeCounts writes each group with how many of each type it has among the resources.
func (v *View) writeCounts(e *entry, resources []string, groups []sweptGroup) {
	reasons := make(map[string]string)
	for _, g := range groups {
		if !g.spared {
			reasons[deleter.Key(g.ID)] = g.Why
		}
	}
	for _, subscription := range list.Buckets(resources, ids.Subscription) {
		if subscription.Key != "" {
			e.add("subscription %s", v.subscriptionName(subscription.Key))
		}
		for _, group := range list.Buckets(subscription.Items, ids.Group) {
			contents := slices.DeleteFunc(slices.Clone(group.Items), ids.IsGroup)
			title := say("%d in %s", len(contents), shortName(group.Key))
			switch {
			case group.Key == "":
				title = say("%d in no group", len(contents))
			case len(contents) < len(group.Items):
				title = say("%s, and %d in it", shortName(group.Key), len(contents))
			}
			if why := reasons[deleter.Key(group.Key)]; why != "" {
				title = say("%s (%s)", title, Shorten(why))
			}
			e.add("%s", title).list(phrase{}, allLines, typeCounts(contents))
		}
	}
}

func typeCounts(resources []string) []phrase {
	types := list.Buckets(resources, shortType)
	slices.SortStableFunc(types, func(a, b list.Bucket[string]) int { return len(b.Items) - len(a.Items) })
	return list.Map(types, func(b list.Bucket[string]) phrase { return say("%s (%d)", b.Key, len(b.Items)) })
}

// CountsByType returns items such as "disks (3)", the most frequent first.
func CountsByType(resources []string) []string { return list.Map(typeCounts(resources), phrase.String) }

// count is one part of a tally.
type count struct {
	n    int
	what string
}

// tally returns "3 deleted, 1 kept". It leaves zeros out.
func tally(counts ...count) string {
	var parts []string
	for _, c := range counts {
		if c.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", c.n, c.what))
		}
	}
	return strings.Join(parts, ", ")
}

// Plural returns "1 group" or "2 groups".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// unique returns the first of the items that share a key, in their order.
func unique[T any, K comparable](items []T, keyOf func(T) K) (first []T) {
	seen := make(map[K]bool)
	for _, item := range items {
		if key := keyOf(item); !seen[key] {
			seen[key], first = true, append(first, item)
		}
	}
	return first
}

// where returns the items that are wanted.
func where[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}
