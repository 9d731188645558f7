package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/disarm/disarm/examples/teardown/internal/ids"
	"github.com/disarm/disarm/examples/teardown/internal/list"
)

const (
	pageWidth  = 79                  // some terminals of 80 columns wrap on the last one
	labelWidth = len("    blocks: ") // a list is aligned after a prefix of up to this length
	allLines   = math.MaxInt
)

// page gathers lines that are safe for a terminal.
type page struct {
	strings.Builder
	verbose bool    // whole ids, and no list is cut short
	title   *string // of a section that has no line yet
}

// section starts a section, which is left out if no line follows. An empty title only separates.
func (p *page) section(title string) { p.title = &title }

// line writes one line as it is, however long: a flag or an id must be fit to copy.
func (p *page) line(format string, args ...any) {
	if p.title != nil {
		if p.Len() > 0 {
			p.WriteString("\n")
		}
		if *p.title != "" {
			p.WriteString(*p.title + "\n")
		}
		p.title = nil
	}
	p.WriteString(printable(fmt.Sprintf(format, args...)) + "\n")
}

// text writes a prefix and a text, which is wrapped between words and indented as far as the prefix.
func (p *page) text(prefix, format string, args ...any) {
	words := strings.Fields(printable(fmt.Sprintf(format, args...)))
	for _, line := range fill(prefix, strings.Repeat(" ", cells(prefix)), words) {
		p.line("%s", line)
	}
}

// list writes a prefix and items with commas, wrapped between items. Unless the page is verbose, the
// items that do not fit in maxLines are only counted.
func (p *page) list(prefix string, maxLines int, items []string) {
	if len(items) == 0 {
		return
	}
	indent := strings.Repeat(" ", len(prefix)-len(strings.TrimLeft(prefix, " "))+2)
	if len(prefix) <= labelWidth {
		indent = strings.Repeat(" ", len(prefix))
	}
	layOut := func(shown int) []string {
		words := list.Map(items[:shown], func(item string) string { return printable(item) + "," })
		words[shown-1] = strings.TrimSuffix(words[shown-1], ",")
		if shown < len(items) {
			words = append(words, fmt.Sprintf("and %d more", len(items)-shown))
		}
		return fill(prefix, indent, words)
	}
	shown := len(items)
	if !p.verbose && len(layOut(shown)) > maxLines {
		for shown = 1; shown < len(items) && len(layOut(shown+1)) <= maxLines; {
			shown++
		}
	}
	for _, line := range layOut(shown) {
		p.line("%s", line)
	}
}

// fill lays words out in lines of the page's width. It never breaks a word.
func fill(prefix, indent string, words []string) (lines []string) {
	line, empty := prefix, true
	for _, word := range words {
		if !empty {
			line += " "
		}
		if cells(line)+cells(word) > pageWidth && cells(line) > len(indent) {
			lines, line = append(lines, strings.TrimRight(line, " ")), indent
		}
		line, empty = line+word, false
	}
	return append(lines, line)
}

// name returns an id as this page shows it.
func (p *page) name(id string) string {
	if p.verbose {
		return id
	}
	return Name(id)
}

func (p *page) names(all []string) []string { return list.Map(all, p.name) }

// countsByGroup writes each group with how many of each type it has among the ids. note returns a
// remark on a group, or "".
func (p *page) countsByGroup(all []string, note func(group string) string) {
	for _, subscription := range list.Buckets(all, ids.Subscription) {
		if subscription.Key != "" {
			p.line("  subscription %s", subscription.Key)
		}
		for _, group := range list.Buckets(subscription.Items, ids.Group) {
			contents := slices.DeleteFunc(slices.Clone(group.Items), ids.IsGroup)
			title := fmt.Sprintf("%d in %s", len(contents), Name(group.Key))
			switch {
			case group.Key == "":
				title = fmt.Sprintf("%d in no group", len(contents))
			case len(contents) < len(group.Items):
				title = fmt.Sprintf("%s, and %d in it", Name(group.Key), len(contents))
			}
			if remark := note(group.Key); remark != "" {
				title += " (" + remark + ")"
			}
			p.text("  ", "%s", title)
			p.list("    ", allLines, CountsByType(contents))
		}
	}
}

// CountsByType returns items such as "disks (3)", the most frequent first.
func CountsByType(all []string) []string {
	types := list.Buckets(all, shortType)
	slices.SortStableFunc(types, func(a, b list.Bucket[string]) int { return len(b.Items) - len(a.Items) })
	return list.Map(types, func(b list.Bucket[string]) string { return fmt.Sprintf("%s (%d)", b.Key, len(b.Items)) })
}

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
