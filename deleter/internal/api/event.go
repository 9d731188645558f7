package api

import (
	"time"

	"github.com/disarm/disarm/deleter/internal/outcome"
)

// EventKind says what an [Event] tells.
type EventKind string

// The kinds of event. Package deleter documents them.
const (
	EventStart  EventKind = "start"
	EventWait   EventKind = "wait"
	EventAction EventKind = "action"
	EventStep   EventKind = "step"
	EventEnd    EventKind = "end"
)

// Event tells of one thing that has happened in a run. A field is zero where it does not apply to the kind.
// It implements [slog.LogValuer].
type Event struct {
	Time time.Time
	Kind EventKind
	ID   string // a resource of the graph

	// Reason says why it waits, or why it was not deleted. It may hold ARM's own text: escape it
	// for a terminal or a page.
	Reason    string
	Wait      time.Duration // until the next request; 0 where it waits for other resources
	BlockedBy []string

	// Status is that of the operation which ARM is running for it, such as "InProgress". It is empty
	// for a wait of any other kind.
	Status string

	Action  Action
	Outcome outcome.Outcome

	Err     error // the refusal or failure behind a wait or an end
	Attempt int   // how many writes have been attempted for it so far
}
