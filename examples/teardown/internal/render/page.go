package render

import (
	"math"

	"github.com/disarm/disarm/examples/teardown/internal/list"
)

const (
	// shortList is how many lines of text a list may take without -v.
	shortList = 2
	allLines  = math.MaxInt
)

// page is a plan, a report or a prompt, before it is written as text or as Markdown.
type page struct {
	verbose  bool // whole ids, and no list is cut short
	sections []section

	// The text ends with these, where they stay on the screen. The Markdown begins with them.
	notes   *entry
	verdict phrase
}

// section is left out if it has no entries.
type section struct {
	title string
	bare  bool // the text shows its entries without the title
	*entry
}

// entry is one item of a page, with the items under it. That of a section only holds others.
type entry struct {
	label phrase
	items []phrase // one sentence, or the items of a list
	more  int      // how many items of the list are only counted
	under []*entry

	printed bool // the terminal has shown it already, so only the Markdown has it
	margin  int  // the column at which its text starts
	verbose bool
}

func newPage(verbose bool) *page {
	return &page{verbose: verbose, notes: &entry{margin: -indent, verbose: verbose}}
}

func (p *page) section(title string) *entry {
	e := &entry{verbose: p.verbose}
	p.sections = append(p.sections, section{title: title, entry: e})
	return e
}

func (p *page) bareSection(title string) *entry {
	e := &entry{margin: -indent, verbose: p.verbose}
	p.sections = append(p.sections, section{title: title, bare: true, entry: e})
	return e
}

// add puts a sentence under e, and returns its entry. The arguments are those of [say].
func (e *entry) add(format string, args ...any) *entry {
	return e.labelled(phrase{}, say(format, args...))
}

// labelled is add for a sentence with a label, which ends in a space.
func (e *entry) labelled(label, sentence phrase) *entry {
	child := &entry{label: label, items: []phrase{sentence}, margin: e.margin + indent, verbose: e.verbose}
	e.under = append(e.under, child)
	return child
}

// list puts items under e, unless there are none, and returns their entry. Without -v, the items that do not
// fit in maxLines of text are only counted.
func (e *entry) list(label phrase, maxLines int, items []phrase) *entry {
	child := &entry{label: label, items: items, margin: e.margin + indent, verbose: e.verbose}
	if len(items) > 0 {
		e.under = append(e.under, child)
	}
	if !e.verbose && maxLines != allLines {
		child.cutTo(maxLines)
	}
	return child
}

// name returns an id as this page shows it.
func (e *entry) name(id string) phrase {
	if e.verbose {
		return whole(id)
	}
	return shortName(id)
}

func (e *entry) names(resources []string) []phrase { return list.Map(resources, e.name) }
