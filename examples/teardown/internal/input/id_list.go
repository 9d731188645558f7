package input

import (
	"errors"
	"fmt"
)

// MaxErrors is how many faults of one input are told. The rest of the input is not looked at.
const MaxErrors = 10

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
