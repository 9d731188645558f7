package deleter

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/errtext"
)

// The versions of the formats. A field may be added without raising one, unless an older reader would
// misread the result. In version 2 of the plan, a child comes before the parent that it is left to.
const (
	planVersion   = 2
	reportVersion = 1
)

type planJSON struct {
	Version  int      `json:"version"`
	Endpoint string   `json:"endpoint,omitempty"`
	Purge    bool     `json:"purge,omitempty"`
	Force    bool     `json:"force,omitempty"`
	Kept     []string `json:"kept,omitempty"`
	Unread   []string `json:"unread,omitempty"`
	Steps    []Step   `json:"steps"`
}

// MarshalJSON implements [json.Marshaler]. A plan of the first release keeps its version.
func (p Plan) MarshalJSON() ([]byte, error) {
	stored := planJSON{
		Version: planVersion, Endpoint: p.Endpoint, Purge: p.Purge, Force: p.Force, Kept: p.Kept, Unread: p.Unread,
		Steps: append([]Step{}, p.Steps...),
	}
	if p.isOfFirstRelease() {
		stored.Version = 1
	}
	return json.Marshal(stored)
}

func (p *Plan) isOfFirstRelease() bool {
	return p.Endpoint == "" && !slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Expect != "" })
}

// UnmarshalJSON implements [json.Unmarshaler]. It refuses what is no plan, or one of a later version.
func (p *Plan) UnmarshalJSON(data []byte) error {
	var stored planJSON
	if err := json.Unmarshal(data, &stored); err != nil || string(data) == "null" {
		return err
	}
	if err := checkFormat("plan", stored.Version, planVersion, stored.Steps != nil); err != nil {
		return err
	}
	*p = Plan{Steps: stored.Steps, Kept: stored.Kept, Unread: stored.Unread, Endpoint: stored.Endpoint, Purge: stored.Purge, Force: stored.Force}
	return nil
}

type reportJSON struct {
	Version int      `json:"version"`
	Results []Result `json:"results"`
}

// MarshalJSON implements [json.Marshaler].
func (r Report) MarshalJSON() ([]byte, error) {
	return json.Marshal(reportJSON{Version: reportVersion, Results: append([]Result{}, r.Results...)})
}

// UnmarshalJSON implements [json.Unmarshaler]. It refuses what is no report, or one of a later version.
func (r *Report) UnmarshalJSON(data []byte) error {
	var stored reportJSON
	if err := json.Unmarshal(data, &stored); err != nil || string(data) == "null" {
		return err
	}
	if err := checkFormat("report", stored.Version, reportVersion, stored.Results != nil); err != nil {
		return err
	}
	r.Results = stored.Results
	return nil
}

func checkFormat(what string, version, newest int, listed bool) error {
	switch {
	case version > newest:
		return fmt.Errorf("deleter: the %s has version %d, and this release reads up to %d", what, version, newest)
	case version < 1 || !listed:
		return fmt.Errorf("deleter: the JSON is not a %s", what)
	}
	return nil
}

type resultJSON struct {
	ID        string       `json:"id"`
	Outcome   Outcome      `json:"outcome"`
	BlockedBy []string     `json:"blockedBy,omitempty"`
	KeptFor   string       `json:"keptFor,omitempty"`
	Actions   []Action     `json:"actions,omitempty"`
	Needs     []Action     `json:"needs,omitempty"`
	Error     *storedError `json:"error,omitempty"`

	BeforeSteps []string   `json:"beforeSteps,omitempty"`
	Purged      bool       `json:"purged,omitempty"`
	Removed     []string   `json:"removed,omitempty"`
	Leftovers   []Leftover `json:"leftovers,omitempty"`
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
		Actions: stored.Actions, Needs: stored.Needs,
		BeforeSteps: stored.BeforeSteps, Purged: stored.Purged, Removed: stored.Removed, Leftovers: stored.Leftovers, Started: stored.Started, Ended: stored.Ended,
	}
	if stored.Error != nil {
		r.Err = stored.Error
	}
	return nil
}
