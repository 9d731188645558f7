package deleter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// The versions of the formats. A field may be added without raising one, unless an older reader would
// misread the result. In version 2 of the plan, a child comes before the parent that it is left to.
// Version 3 has blockers that an earlier Apply would not stop for, such as those that need an ActionBreak. It
// also stores a long list only once, however many steps have it.
const (
	planVersion   = 3
	reportVersion = 1
)

type planJSON struct {
	Version  int        `json:"version"`
	Endpoint string     `json:"endpoint,omitempty"`
	Purge    bool       `json:"purge,omitempty"`
	Force    bool       `json:"force,omitempty"`
	Kept     []string   `json:"kept,omitempty"`
	Unread   []string   `json:"unread,omitempty"`
	Steps    []stepJSON `json:"steps"`

	// These hold the lists that several steps have.
	AfterLists [][]Edge   `json:"afterLists,omitempty"`
	UsesLists  [][]string `json:"usesLists,omitempty"`

	TagDigests map[string]string `json:"tagDigests,omitempty"`
}

// MarshalJSON implements [json.Marshaler]. A plan of an earlier release keeps its version.
func (p Plan) MarshalJSON() ([]byte, error) {
	if err := checkSharedLists(p.Steps); err != nil {
		return nil, fmt.Errorf("deleter: %w", err)
	}
	stored := planJSON{
		Version: p.versionToStore(), Endpoint: p.Endpoint, Purge: p.Purge, Force: p.Force, Kept: p.Kept, Unread: p.Unread,
		TagDigests: p.TagDigests,
	}
	stored.setSteps(p.Steps)
	if err := stored.checkExpansion(); err != nil {
		return nil, err // it could not be read again
	}
	return json.Marshal(stored)
}

func (p *Plan) versionToStore() int {
	if p.isOfFirstRelease() {
		return 1
	}
	return cmp.Or(p.storedAs, planVersion)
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
	steps, err := stored.steps()
	if err != nil {
		return err
	}
	read := Plan{
		Steps: steps, Kept: stored.Kept, Unread: stored.Unread, TagDigests: stored.TagDigests,
		Endpoint: stored.Endpoint, Purge: stored.Purge, Force: stored.Force,
	}
	if stored.Version != planVersion {
		read.storedAs = stored.Version
	}
	// To store such a plan again would write the lists out for each step.
	if len(stored.AfterLists)+len(stored.UsesLists) > 0 && read.versionToStore() < firstVersionWithLists {
		return fmt.Errorf(`deleter: a plan of version %d cannot have "afterLists" or "usesLists"`, read.versionToStore())
	}
	*p = read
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
