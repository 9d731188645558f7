package deleter

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/sharedlist"
)

// classOf returns the style of the box of a step that is expected to have the outcome.
func classOf(expected Outcome) string {
	switch expected {
	case Kept:
		return "keep"
	case Absent:
		return "absent"
	case Deleted:
		return "delete"
	}
	return "blocked"
}

// Mermaid returns the plan as a Mermaid flowchart, whose arrows point from what goes first. Names
// are escaped, so none can add to the diagram.
func (p *Plan) Mermaid() string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	if p == nil {
		return b.String()
	}
	numbers := make(map[string]int)
	box := func(id, class string) string {
		number, drawn := numbers[id]
		if !drawn {
			number, numbers[id] = len(numbers), len(numbers)
			fmt.Fprintf(&b, "  n%d[\"%s\"]:::%s\n", number, mermaidText(label(id)), class)
		}
		return "n" + strconv.Itoa(number)
	}
	expected := p.Outcomes(nil)
	for _, step := range p.Steps {
		box(step.ID, classOf(expected[step.ID]))
	}
	// The steps that come after the same long list get their arrows in one line, as "n0 & n1 --> n2 & n3".
	share, followers := new(sharedlist.Pool[Edge]).Sharer(), make(map[sharedlist.Address[Edge]][]string)
	for _, step := range p.Steps {
		if sharedlist.IsLong(step.After) {
			list := sharedlist.AddressOf(share(step.After))
			followers[list] = append(followers[list], box(step.ID, ""))
		}
	}
	for _, step := range p.Steps {
		self := box(step.ID, "")
		var together []string
		if sharedlist.IsLong(step.After) {
			together = followers[sharedlist.AddressOf(share(step.After))]
		}
		switch {
		case len(together) < 2:
			for _, e := range step.After {
				fmt.Fprintf(&b, "  %s --> %s\n", box(e.ID, "outside"), self)
			}
		case together[0] == self:
			var firsts []string
			for _, e := range step.After {
				firsts = append(firsts, box(e.ID, "outside"))
			}
			fmt.Fprintf(&b, "  %s --> %s\n", strings.Join(firsts, " & "), strings.Join(together, " & "))
		}
		for _, id := range step.With {
			if _, drawn := numbers[id]; !drawn {
				fmt.Fprintf(&b, "  %s -.->|takes along| %s\n", self, box(id, "outside"))
			}
		}
		for _, blocker := range step.Blockers {
			fmt.Fprintf(&b, "  %s ==>|blocks| %s\n", box(blocker.ID, "outside"), self)
		}
	}
	b.WriteString("  classDef keep fill:#d4edda,color:#000\n  classDef blocked fill:#f8d7da,color:#000\n" +
		"  classDef absent opacity:0.5\n  classDef outside stroke-dasharray:4\n")
	return b.String()
}

// relative shortens an id that lies in the same group as another.
func relative(id, to string) string {
	a, _ := armid.Parse(id)
	b, _ := armid.Parse(to)
	if group := a.Group(); !a.IsGroup() && group.Contains(b) {
		return label(id)
	}
	return id
}

// label returns an id from its first type on: "virtualNetworks/hub/subnets/apps".
func label(text string) string {
	id, err := armid.Parse(text)
	if err != nil || id.IsSubscription() {
		return text
	}
	outer := id.Root().Parent()
	segments := strings.Split(text[len(outer.String())+1:], "/")
	if !id.IsGroup() {
		segments = segments[2:] // providers, and the namespace
	}
	return strings.Join(segments, "/")
}

func printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// mermaidText writes all but plain characters as entity codes: in a label, quotes, backticks, "#",
// "%%", "$$", HTML and "fa:" icons each mean something.
func mermaidText(s string) string {
	var b strings.Builder
	for _, r := range printable(s) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" /.-", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
