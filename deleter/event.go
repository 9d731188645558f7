package deleter

import "github.com/disarm/disarm/deleter/internal/api"

// EventKind says what an [Event] tells.
type EventKind = api.EventKind

// The kinds of event. More may come: ignore one that you do not know.
const (
	EventStart  EventKind = api.EventStart  // work on the resource begins; one that needs none only ends
	EventWait   EventKind = api.EventWait   // it waits: see Reason, Wait and BlockedBy
	EventAction EventKind = api.EventAction // an allowed Action was sent for its sake
	EventStep   EventKind = api.EventStep   // a before-step was sent for it: see Reason and Result.BeforeSteps
	EventEnd    EventKind = api.EventEnd    // it has an Outcome; once a run has begun, each resource ends once
)

// Event tells [Deleter.OnEvent] of one thing that has happened in a run. [api.Event] documents its fields.
// It implements [log/slog.LogValuer].
type Event = api.Event
