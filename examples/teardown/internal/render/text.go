package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/charmbracelet/x/ansi"
)

// printable escapes all that a terminal could take for a command, or that could reorder a line.
func printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// PrintableLines keeps the lines of a message, and indents them so that none passes for another message.
func PrintableLines(s string) string {
	lines := strings.Split(strings.TrimSpace(s), "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n  ")
}

// writeJSON writes valid JSON indented, and in ASCII: safe for a terminal, and for a shell that
// recodes what it redirects.
func writeJSON(w io.Writer, data []byte) error {
	var indented, out bytes.Buffer
	if err := json.Indent(&indented, data, "", "  "); err != nil {
		return err
	}
	for _, r := range indented.String() + "\n" {
		if r < unicode.MaxASCII {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err := out.WriteTo(w)
	return err
}

// lastColumns cuts the start off a text that is wider than columns, which suits an id.
func lastColumns(s string, columns int) string {
	over := ansi.StringWidth(s) - columns
	if over <= 0 {
		return s
	}
	cut := ansi.TruncateLeft(s, over+1, "…")
	if ansi.StringWidth(cut) > columns { // the cut fell inside a wide character, which ansi keeps
		return ansi.TruncateLeft(s, over+2, "…")
	}
	return cut
}
