// Package input reads what to delete: ids, the output of a query, a Terraform state or a saved plan. It sends nothing.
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

// MaxErrors is how many faults of one input are told. The rest of the input is not looked at.
const MaxErrors = 10

// Input is what to delete. At most one of IDs, State and Saved is set.
type Input struct {
	IDs      []string
	FromJSON bool // the IDs are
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

// Parse reads an input of any form.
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
	parse := parseLines
	if startsJSON(bytes.TrimSpace(text)) {
		parse = parseJSON
	}
	in, err := parse(text)
	if err != nil {
		return nil, err
	}
	if in.IDs == nil && in.Saved == nil && in.State == nil {
		// More often a command that failed, or a filter with a typo, than a job that is done.
		return nil, errors.New("it holds no ids")
	}
	return in, nil
}

func startsJSON(text []byte) bool { return len(text) > 0 && (text[0] == '[' || text[0] == '{') }

// columnHeading is what az and PowerShell print above a table or CSV file of one column.
var columnHeading = regexp.MustCompile(`(?i)^("?(id|ResourceId|Result)"?|-+)$`)

func parseLines(text []byte) (*Input, error) {
	var found idList
	number := 0
	for line := range bytes.Lines(text) {
		number++
		switch line = bytes.TrimSpace(line); {
		case len(line) == 0, line[0] == '#':
		case found.ids == nil && columnHeading.Match(line):
		case startsJSON(line):
			return nil, fmt.Errorf("line %d: JSON starts here, after other text; give either JSON alone, or one id a line", number)
		default:
			found.add(string(line), func() string { return fmt.Sprintf("line %d", number) })
		}
		if found.full() {
			break
		}
	}
	return &Input{IDs: found.ids}, found.err()
}

// idList gathers the good ids, each once, and the first errors.
type idList struct {
	ids  []string
	seen map[string]bool
	errs []error
}

// add takes where as a func, since finding a line in JSON is too slow to do for each id.
func (l *idList) add(text string, where func() string) {
	if l.seen[text] || l.full() {
		return
	}
	id, err := ParseID(text)
	if err != nil {
		l.fail(err, where)
		return
	}
	if l.seen == nil {
		l.seen = make(map[string]bool)
	}
	if !l.seen[id] {
		l.ids = append(l.ids, id)
	}
	l.seen[id], l.seen[text] = true, true
}

func (l *idList) fail(err error, where func() string) {
	if len(l.errs) < MaxErrors {
		l.errs = append(l.errs, fmt.Errorf("%s: %w", where(), err))
	} else if len(l.errs) == MaxErrors {
		l.errs = append(l.errs, errors.New("and more"))
	}
}

// full reports whether the list has all the errors that it will show.
func (l *idList) full() bool { return len(l.errs) > MaxErrors }

func (l *idList) err() error { return errors.Join(l.errs...) }
