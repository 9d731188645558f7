package input

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	// separators are in the order in which they are preferred. A name of a column is more likely to hold a comma.
	separators = "\t;,"

	// maxRowSize bounds the memory for a row, in which each separator costs dozens of bytes.
	maxRowSize = 1 << 20
)

var (
	// separatorLine is Excel's way to name the separator.
	separatorLine = regexp.MustCompile(`(?i)^"?sep=([\t;,])"?[\t;, ]*\r?\n`)

	holdsID = regexp.MustCompile(`(?i)/(subscriptions|providers)/`)
)

// table is a CSV file from its heading on.
type table struct {
	text       []byte
	linesAbove int
	separator  rune
}

// findTable reports whether a text is a CSV file with a heading of several columns. A first line that
// holds an id is never a heading, since that id would then be skipped.
func findTable(text []byte) (t table, ok bool) {
	t.text = text
	for line := range bytes.Lines(text) {
		if match := separatorLine.FindSubmatch(line); match != nil {
			t.separator = rune(match[1][0])
		} else if trimmed := bytes.TrimSpace(line); len(bytes.Trim(trimmed, separators)) > 0 && !isBlankOrComment(trimmed) {
			if holdsID.Match(trimmed[:min(len(trimmed), maxRowSize)]) {
				return t, false
			}
			if t.separator == 0 && bytes.ContainsAny(trimmed, separators) {
				t.separator = t.likeliestSeparator()
			}
			return t, t.separator != 0
		}
		t.text, t.linesAbove = t.text[len(line):], t.linesAbove+1
	}
	return t, false
}

// likeliestSeparator returns the separator that gives the heading the most columns.
func (t table) likeliestSeparator() rune {
	best, most := ',', 1
	for _, t.separator = range separators {
		if heading, _ := t.reader().next(); len(heading) > most {
			best, most = t.separator, len(heading)
		}
	}
	return best
}

// addRows adds the id of each row.
func (t table) addRows(found *idList) error {
	rows := t.reader()
	heading, err := rows.next()
	if heading == nil {
		return err
	}
	column, onlyLinks, err := t.idColumn(heading)
	if err != nil {
		return err
	}
	for !found.full() {
		row, err := rows.next()
		switch {
		case row == nil:
			return err
		case len(row) != len(heading):
			found.fail(fmt.Errorf("the row has %d cells, and the heading %d; export the file again, or quote each cell that holds a %q",
				len(row), len(heading), t.separator), atLine(rows.line(0)))
		case row[column] == "":
			found.fail(fmt.Errorf("column %d is empty; fill in the id, or take the row out", column+1), atLine(rows.line(column)))
		case onlyLinks && !portalURL.MatchString(row[column]):
			found.fail(fmt.Errorf("column %d is not a resource's link in the portal; the file must have one heading row, and no title", column+1), atLine(rows.line(column)))
		default:
			found.add(row[column], atLine(rows.line(column)))
		}
	}
	return nil
}

// rowReader reads the rows of a table.
type rowReader struct {
	csv        *csv.Reader
	source     *io.LimitedReader
	linesAbove int
}

func (t table) reader() rowReader {
	source := &io.LimitedReader{R: bytes.NewReader(t.text)}
	r := csv.NewReader(source)
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = t.separator, -1, t.separator != '\t'
	return rowReader{r, source, t.linesAbove}
}

// next returns the trimmed cells of the next row that is not empty. They are nil at the end, and with an error.
func (r rowReader) next() ([]string, error) {
	for {
		r.source.N = maxRowSize
		row, err := r.csv.Read()
		if r.source.N == 0 {
			return nil, fmt.Errorf("a row is larger than the limit of %d MiB; export fewer columns", maxRowSize>>20)
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: not valid CSV; look for a stray or missing quote, or a space after one", r.linesAbove+bad.StartLine)
		}
		if err != nil {
			return nil, nil // the text is in memory, so this is its end
		}
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
		if slices.ContainsFunc(row, func(cell string) bool { return cell != "" }) {
			return row, nil
		}
	}
}

// line returns the line of the file on which a cell of the last row starts.
func (r rowReader) line(column int) int {
	line, _ := r.csv.FieldPos(column)
	return r.linesAbove + line
}
