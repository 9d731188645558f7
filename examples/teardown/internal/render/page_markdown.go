package render

import (
	"fmt"
	"math"
	"sort"
	"strings"
)

const (
	// commentLimit is how many characters GitHub takes in a comment. Bytes are counted, which is never fewer.
	commentLimit = 65536
	// bytesPerItem is how long one text may be, for each item that a list may have. So a single huge message is
	// left out before the lists become short.
	bytesPerItem = 200

	cutNotice = "> This is cut short to fit a GitHub comment, and each list says how much it lacks. `-v` shows all.\n\n"
)

// markdown writes the page as GitHub Flavored Markdown. stopped says why the job was cut short, or is nil. Without -v, a
// page that is too long for a comment loses the ends of its longest lists, so that each section is still there.
func (p *page) markdown(title string, stopped error) string {
	top := newPage(p.verbose).notes
	if stopped != nil {
		lines := strings.Split(strings.TrimSpace(stopped.Error()), "\n")
		reason := top.labelled(own("**Stopped:** "), say("%s", lines[0]))
		for _, line := range lines[1:] {
			reason.add("%s", line)
		}
	}
	top.under = append(top.under, p.notes.under...)

	write := func(most int, notice string) string {
		w := markdownWriter{most: most}
		fmt.Fprintf(&w, "## %s\n\n**%s**\n\n%s", title, p.verdict.markdown, notice)
		w.block("", top)
		for _, s := range p.sections {
			w.block("### "+s.title+"\n\n", s.entry)
		}
		return strings.TrimSuffix(w.String(), "\n")
	}
	if full := write(math.MaxInt, ""); p.verbose || len(full) <= commentLimit {
		return full
	}
	most := sort.Search(commentLimit, func(most int) bool { return len(write(most+1, cutNotice)) > commentLimit })
	return write(most, cutNotice)
}

// markdownWriter writes entries as nested lists.
type markdownWriter struct {
	strings.Builder
	most int // how many items of a list, and how many entries under another, are shown
}

func (w *markdownWriter) block(heading string, e *entry) {
	if len(e.under) > 0 {
		w.WriteString(heading)
		w.entries("- ", e.under)
		w.WriteString("\n")
	}
}

func (w *markdownWriter) entries(bullet string, entries []*entry) {
	shown := entries[:min(len(entries), w.most)]
	for _, e := range shown {
		w.WriteString(bullet + w.phrase(e.label) + w.items(e) + "\n")
		w.entries("  "+bullet, e.under)
	}
	if more := len(entries) - len(shown); more > 0 {
		fmt.Fprintf(w, "%sand %d more\n", bullet, more)
	}
}

func (w *markdownWriter) items(e *entry) string {
	var items []string
	for _, item := range e.items[:min(len(e.items), w.most)] {
		items = append(items, w.phrase(item))
	}
	if more := e.more + len(e.items) - len(items); more > 0 {
		items = append(items, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(items, ", ")
}

func (w *markdownWriter) phrase(p phrase) string {
	if len(p.markdown)/bytesPerItem >= w.most {
		return fmt.Sprintf("(a text of %d bytes is left out) ", len(p.markdown))
	}
	return p.markdown
}
