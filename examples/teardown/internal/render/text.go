package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/width"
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

// cells is how many columns of a terminal a printable text takes, at most.
func cells(s string) (n int) {
	for _, r := range s {
		if n++; slices.Contains([]width.Kind{width.EastAsianWide, width.EastAsianFullwidth}, width.LookupRune(r).Kind()) {
			n++
		}
	}
	return n
}

// clip cuts the end off a text that is wider than columns.
func clip(s string, columns int) string {
	if cells(s) <= columns {
		return s
	}
	for i, r := range s {
		if columns -= cells(string(r)); columns < 1 {
			return s[:i] + "…"
		}
	}
	return s
}

// clipStart cuts the start off instead, which suits an id.
func clipStart(s string, columns int) string {
	reverse := func(s string) string {
		runes := []rune(s)
		slices.Reverse(runes)
		return string(runes)
	}
	return reverse(clip(reverse(s), columns))
}
