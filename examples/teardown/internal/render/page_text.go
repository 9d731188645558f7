package render

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	pageWidth  = 79                  // some terminals of 80 columns wrap on the last one
	labelWidth = len("    blocks: ") // lines are aligned after a label that ends by this column
	indent     = 2
)

// text writes the page for a terminal. Only an id or a flag passes the right edge.
func (p *page) text() string {
	var parts []string
	for _, s := range p.sections {
		switch body := s.textUnder(); {
		case body == "":
		case s.bare:
			parts = append(parts, body)
		default:
			parts = append(parts, s.title+":\n"+body)
		}
	}
	end := p.notes.textUnder()
	if p.verdict.text != "" {
		end += wrap(p.verdict.text, indent) + "\n"
	}
	return strings.Join(append(parts, end), "\n")
}

func (e *entry) textUnder() string {
	var b strings.Builder
	for _, child := range e.under {
		if !child.printed {
			b.WriteString(child.ownText() + "\n" + child.textUnder())
		}
	}
	return b.String()
}

// ownText returns the lines of the entry itself. A list is broken between its items.
func (e *entry) ownText() string {
	items := make([]string, len(e.items))
	for i, item := range e.items {
		if items[i] = item.text; len(e.items)+e.more > 1 && ansi.StringWidth(item.text) < pageWidth-labelWidth {
			items[i] = glued(item.text)
		}
	}
	if e.more > 0 {
		items = append(items, glued(fmt.Sprintf("and %d more", e.more)))
	}
	margin, body := strings.Repeat(" ", e.margin), strings.Join(items, ", ")
	if column := e.margin + ansi.StringWidth(e.label.text); column <= labelWidth {
		return margin + e.label.String() + wrap(body, column)
	}
	return margin + wrap(e.label.text+body, e.margin+indent)
}

// cutTo leaves as many items as fit in maxLines, and at least one. Its cost does not grow with the list.
func (e *entry) cutTo(maxLines int) {
	items := e.items
	fits := func(shown int) bool {
		e.items, e.more = items[:shown], len(items)-shown
		return strings.Count(e.ownText(), "\n") < maxLines
	}
	if len(items) <= maxLines*pageWidth && fits(len(items)) {
		return
	}
	shown := 1
	for shown < len(items) && fits(shown+1) {
		shown++
	}
	e.items, e.more = items[:shown], len(items)-shown
}

// hardHyphen stands for a hyphen while a text is wrapped, since ansi would break an id or a flag there. It is one
// column wide, and no name can hold it.
const hardHyphen = "\ufdd0"

// wrap breaks a text at its spaces, to fit between a column and the edge. It indents all lines but the first to that column.
func wrap(text string, column int) string {
	wrapped := ansi.Wordwrap(strings.ReplaceAll(text, "-", hardHyphen), pageWidth-column, "")
	wrapped = strings.ReplaceAll(strings.ReplaceAll(wrapped, hardHyphen, "-"), glue, " ")
	return strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", column))
}
