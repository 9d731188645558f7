package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/disarm/disarm/deleter/internal/outcome"
	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
)

// MaxCauses limits how many causes one message or one result names.
const MaxCauses = 10

// Result is what became of one resource. It round-trips through JSON, and implements [slog.LogValuer].
type Result struct {
	ID      string
	Outcome outcome.Outcome

	// BlockedBy is what a person can act on: the scale set, not its instance's IP configuration.
	// For Skipped it holds the resources of the graph that are the root causes, ten at most.
	BlockedBy []string

	// KeptFor is, for Kept, the resource that Keep matched: this one, or one that depends on it.
	KeptFor string
	// Why is, for Kept, the holder and the member that holds the reference. It is for people.
	Why string

	Actions []Action // those that were sent for its sake, whatever came of them
	Needs   []Action // those that were found to be needed, if Allow said no to one
	Undone  []Action // those of Actions that were put back

	Err error // nil exactly for Deleted, Absent and Kept

	// BeforeSteps are the changes that were made to the resource itself to prepare its delete, such as
	// "revoke its access signature". They are listed even if the resource then stayed. A step that was
	// put back is followed by "undo: " and its name.
	BeforeSteps []string

	Purged    bool       // Deleter.Purge asked for a purge of it, and that has been confirmed
	Removed   []string   // what else went because of it, outside the graph: by an action, or by a cascade
	Leftovers []Leftover // what it left behind; these do not make the error non-nil
	Unread    []string   // what could not be looked for, such as users or leftovers

	Started, Ended time.Time // of the work on it
}

// TextAfter returns the text of err for a place that has just named id. If the text begins with that id
// too, it begins with "it" instead.
func TextAfter(id string, err error) string {
	text := err.Error()
	if subject := id + " "; len(text) > len(subject) && strings.EqualFold(text[:len(subject)], subject) {
		return "it " + text[len(subject):]
	}
	return text
}

// Leftover is something that a delete leaves behind.
type Leftover struct {
	ID   string       `json:"id"`
	Kind LeftoverKind `json:"kind"`
	Why  string       `json:"why"` // for people
}

// LeftoverKind says what sort of thing a [Leftover] is.
type LeftoverKind string

// The kinds of leftover. Package deleter documents them.
const (
	LeftoverSoftDeleted LeftoverKind = "soft_deleted"
	LeftoverDangling    LeftoverKind = "dangling"
	LeftoverManaged     LeftoverKind = "managed"
	LeftoverWatching    LeftoverKind = "watching"
	LeftoverChanged     LeftoverKind = "changed"
)

type resultJSON struct {
	ID        string          `json:"id"`
	Outcome   outcome.Outcome `json:"outcome"`
	BlockedBy []string        `json:"blockedBy,omitempty"`
	KeptFor   string          `json:"keptFor,omitempty"`
	Why       string          `json:"why,omitempty"`
	Actions   []Action        `json:"actions,omitempty"`
	Needs     []Action        `json:"needs,omitempty"`
	Undone    []Action        `json:"undone,omitempty"`
	Error     *storedError    `json:"error,omitempty"`

	BeforeSteps []string   `json:"beforeSteps,omitempty"`
	Purged      bool       `json:"purged,omitempty"`
	Removed     []string   `json:"removed,omitempty"`
	Leftovers   []Leftover `json:"leftovers,omitempty"`
	Unread      []string   `json:"unread,omitempty"`
	Started     time.Time  `json:"started,omitzero"`
	Ended       time.Time  `json:"ended,omitzero"`
}

// storedError is an error as JSON holds it. It classifies as the original did.
type storedError struct {
	Class   errclass.Class `json:"class"`
	Code    string         `json:"code,omitempty"`
	Message string         `json:"message"`        // ARM's own, or else the whole text
	Text    string         `json:"text,omitempty"` // the whole text, where that says more

	Status        int    `json:"status,omitempty"`
	RequestID     string `json:"requestId,omitempty"`
	CorrelationID string `json:"correlationId,omitempty"`

	RetryAfterSeconds float64 `json:"retryAfterSeconds,omitempty"`
	Guessed           bool    `json:"guessed,omitempty"`
}

func (e *storedError) Error() string { return cmp.Or(e.Text, e.Message) }

func (e *storedError) ErrorInfo() errclass.Info {
	return errclass.Info{
		Class: e.Class, Code: e.Code, Message: e.Message, Status: e.Status,
		RequestID: e.RequestID, CorrelationID: e.CorrelationID,
		RetryAfter: time.Duration(e.RetryAfterSeconds * float64(time.Second)), Guessed: e.Guessed,
	}
}

// MarshalJSON implements [json.Marshaler].
func (r Result) MarshalJSON() ([]byte, error) {
	stored := resultJSON{
		ID: r.ID, Outcome: r.Outcome, BlockedBy: r.BlockedBy, KeptFor: r.KeptFor, Actions: r.Actions, Needs: r.Needs,
		BeforeSteps: r.BeforeSteps, Purged: r.Purged, Removed: r.Removed, Leftovers: r.Leftovers, Started: r.Started, Ended: r.Ended,
		Why: r.Why, Undone: r.Undone, Unread: r.Unread,
	}
	if r.Err != nil {
		info, text := errclass.Classify(r.Err), r.Err.Error()
		stored.Error = &storedError{
			Class: info.Class, Code: info.Code, Message: cmp.Or(errtext.Redact(errors.New(info.Message)).Error(), text), Status: info.Status,
			RequestID: info.RequestID, CorrelationID: info.CorrelationID,
			RetryAfterSeconds: info.RetryAfter.Seconds(), Guessed: info.Guessed,
		}
		if text != stored.Error.Message {
			stored.Error.Text = text
		}
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (r *Result) UnmarshalJSON(data []byte) error {
	var stored resultJSON
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*r = Result{
		ID: stored.ID, Outcome: stored.Outcome, BlockedBy: stored.BlockedBy, KeptFor: stored.KeptFor,
		Actions: stored.Actions, Needs: stored.Needs, Why: stored.Why, Undone: stored.Undone, Unread: stored.Unread,
		BeforeSteps: stored.BeforeSteps, Purged: stored.Purged, Removed: stored.Removed, Leftovers: stored.Leftovers, Started: stored.Started, Ended: stored.Ended,
	}
	if stored.Error != nil {
		r.Err = stored.Error
	}
	return nil
}
