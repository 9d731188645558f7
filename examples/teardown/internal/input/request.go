package input

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/ids"
)

// Request is what a plan was made from. The steps alone tell neither which children were asked for,
// nor all that was to be kept, so a saved plan holds it under the key "teardown".
type Request struct {
	IDs       []string `json:"ids"`
	FromState bool     `json:"fromState,omitempty"`
	KeepRules

	// TakenAlong has the steps that another step's delete removes too. [Request.RecordSteps] sets it.
	TakenAlong []string `json:"takenAlong,omitempty"`
}

// Covers returns a func that reports whether an id is one of the input, or lies in one. A group in a
// state does not stand for its contents.
func (r Request) Covers() func(id string) bool {
	given := ids.SetOf(r.IDs...)
	return func(id string) bool {
		return given.Has(id) || given.Encloses(id) || !r.FromState && given.Has(ids.Group(id))
	}
}

// parseRequest refuses an unknown key, since a keep rule that is misspelled, or that a later release
// has added, would keep nothing.
func parseRequest(data []byte) (stored Request, err error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	if err := dec.Decode(&stored); err != nil {
		return stored, fmt.Errorf("%w; the keys are ids, keep, keepTags, keepTypes, protect, sweptTags, takenAlong and fromState", err)
	}
	seen := ids.Set{}
	for member := range (span{raw: data}).members() {
		if seen.AddNew(member.key) == nil {
			return stored, fmt.Errorf("the key %q stands twice", member.key)
		}
	}
	for _, found := range []struct {
		values []string
		parse  func(string) (string, error)
	}{
		{stored.IDs, ParseID}, {stored.KeepRules.IDs, ParseID}, {stored.Tags, ParseTag}, {stored.Types, ParseType}, {stored.Protect, ParsePattern},
	} {
		for i, text := range found.values {
			if found.values[i], err = found.parse(text); err != nil {
				return stored, err
			}
		}
	}
	stored.rekeySweptTags()
	return stored, nil
}

// rekeySweptTags gives each group's tags the key that [deleter.Key] makes. The second release folded
// ids in another way, which differs outside ASCII, and its plans must still keep a retagged group.
func (r Request) rekeySweptTags() {
	given, stored := ids.SetOf(r.IDs...), maps.Clone(r.SweptTags)
	for _, id := range r.IDs {
		key, oldKey := deleter.Key(id), strings.ToLower(strings.ToUpper(id))
		_, hasKey := stored[key]
		if tags, hasOldKey := stored[oldKey]; hasOldKey && !hasKey {
			if !given[oldKey] { // "kayıt" and "kayit" had one key
				delete(r.SweptTags, oldKey)
			}
			r.SweptTags[key] = tags
		}
	}
}
