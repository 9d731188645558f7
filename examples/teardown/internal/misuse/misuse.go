// Package misuse marks the errors that only another command line, input or environment can mend.
package misuse

import (
	"errors"
	"fmt"
)

type marked struct{ error }

// Errorf is [fmt.Errorf] for a misuse.
func Errorf(format string, args ...any) error { return marked{fmt.Errorf(format, args...)} }

// Mark makes an error a misuse. It returns nil for nil.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	return marked{err}
}

// Is reports whether err is a misuse, or wraps one.
func Is(err error) bool {
	_, ok := errors.AsType[marked](err)
	return ok
}
