// Package input reads what to delete: ids, the output of a query as JSON or CSV, a Terraform state or a saved plan.
// It sends nothing. The wrong file may hold secrets, so an error quotes only what is plainly an id or a column's name.
package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/disarm/disarm/deleter/tfstate"
	"github.com/disarm/disarm/examples/teardown/internal/textfile"
)

// Input is what to delete. At most one of IDs, State and Saved is set. None is for a JSON result with no rows.
type Input struct {
	IDs      []string
	FromJSON bool // the IDs come from JSON, so no other column or comment follows one
	State    *tfstate.State
	Saved    *SavedPlan
}

// FromArguments reads the ids of a command line. where names an argument by its index.
func FromArguments(texts []string, where func(i int) string) (*Input, error) {
	var found idList
	for i, text := range texts {
		found.add(text, func() string { return where(i) })
	}
	return &Input{IDs: found.ids}, found.err()
}

// Named returns the ids that the input names.
func (in *Input) Named() []string {
	named := slices.Clone(in.IDs)
	if in.Saved != nil {
		named = append(named, in.Saved.Request.IDs...)
		for _, step := range in.Saved.Steps {
			named = append(named, step.ID)
		}
	}
	if in.State != nil {
		for _, r := range in.State.Resources {
			named = append(named, r.ID)
		}
	}
	return named
}

// ReadFile reads a file, or standard input if the path is "" or "-". stdin is nil where it is a terminal.
func ReadFile(path string, stdin io.Reader) (*Input, error) {
	if strings.Contains(path, "://") {
		// The URL is not quoted, because that of a remote state may hold a signature.
		return nil, errors.New(`--from takes a file, not a URL; for a remote state, pipe in "terraform state pull"`)
	}
	name, source := "standard input", stdin
	if path != "" && path != "-" {
		file, err := os.Open(path)
		if err != nil && strings.ContainsAny(path, "=?\n") {
			// It is more likely a key or a connection string than a path, so it is not quoted.
			return nil, fmt.Errorf("--from takes the path of a file: %w", errors.Unwrap(err))
		}
		if err != nil {
			return nil, err
		}
		defer file.Close()
		name, source = path, file
	}
	if source == nil {
		return nil, errors.New("nothing to delete: give -g NAME, ids, --from FILE, a pipe, or the flags of a sweep\n" +
			"teardown --help says more, and teardown --demo needs no input")
	}
	in, err := Parse(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return in, nil
}

// Parse reads an input of any form, with any line ends, and tells the form from the text. A list with one id on each
// line may have quotes, comment lines and a heading. A CSV heading may stand below a "#TYPE" or "sep=;" line, but not
// below a title.
func Parse(r io.Reader) (*Input, error) {
	text, err := textfile.Read(r)
	if err != nil {
		return nil, err
	}
	for i, c := range text { // in place, since a copy of the largest input is costly
		if c == '\r' && !bytes.HasPrefix(text[i:], []byte("\r\n")) {
			text[i] = '\n'
		}
	}
	if startsJSON(bytes.TrimSpace(text)) {
		return parseJSON(text)
	}
	var found idList
	if table, ok := findTable(text); ok {
		err = table.addRows(&found)
	} else {
		err = addLines(&found, text)
	}
	if err = errors.Join(found.err(), err); err != nil {
		return nil, err
	}
	if found.ids == nil {
		// More often a command that failed, or a filter with a typo, than a job that is done.
		return nil, errors.New("it holds no ids")
	}
	return &Input{IDs: found.ids}, nil
}

func startsJSON(text []byte) bool { return len(text) > 0 && (text[0] == '[' || text[0] == '{') }

func isBlankOrComment(trimmed []byte) bool { return len(trimmed) == 0 || trimmed[0] == '#' }

// columnHeading is what az, PowerShell and the portal print above a table or CSV file of one column.
var columnHeading = regexp.MustCompile(`(?i)^("?(id|ResourceId|Result|Resource Link)"?|-+)$`)

// addLines reads one id a line.
func addLines(found *idList, text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		switch line = bytes.TrimSpace(line); {
		case found.full():
			return nil
		case isBlankOrComment(line), found.ids == nil && columnHeading.Match(line):
		case startsJSON(line):
			return fmt.Errorf("line %d: JSON starts here, after other text; give either JSON alone, or one id a line", number)
		default:
			found.add(string(line), atLine(number))
		}
	}
	return nil
}

func atLine(number int) func() string {
	return func() string { return fmt.Sprintf("line %d", number) }
}
