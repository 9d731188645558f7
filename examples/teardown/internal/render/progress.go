package render

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/disarm/disarm/deleter"
)

const (
	frameInterval = 200 * time.Millisecond
	// An interrupted run that has nothing to put back ends within this time, and needs no explanation.
	undoNoticeAfter = time.Second
)

// Progress writes a line for each event worth keeping. On a terminal it also draws, under those
// lines, the resources that are being worked on.
type Progress struct {
	out    io.Writer
	screen func() (columns, rows int) // nil for plain lines
	began  time.Time
	total  int

	quit    chan struct{}
	drawing sync.WaitGroup

	mu     sync.Mutex
	active map[string]*activity
	ended  int
	log    []logLine // not drawn yet
	live   bool      // lines wait in log for the next frame
}

// activity is a resource that has started and not ended.
type activity struct {
	name    string
	since   time.Time
	waiting string
}

type logLine struct {
	at                 time.Duration
	verb, name, detail string
	note               bool // name is a sentence, which is never clipped
}

// StartProgress begins to show a run of total resources. screen measures out, and is nil for plain lines. The caller must
// call Stop.
func StartProgress(ctx context.Context, out io.Writer, screen func() (columns, rows int), total int) *Progress {
	p := &Progress{
		out: out, screen: screen, began: time.Now(), total: total,
		quit: make(chan struct{}), active: make(map[string]*activity), live: screen != nil,
	}
	if p.screen != nil {
		p.drawing.Go(p.animate)
	}
	p.drawing.Go(func() { p.explainUndoing(ctx) })
	return p
}

// explainUndoing says why an interrupted run has not ended, so that the person does not end it by force.
func (p *Progress) explainUndoing(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-p.quit:
		return
	}
	select {
	case <-time.After(undoNoticeAfter):
	case <-p.quit:
		return
	}
	p.Note("undo", "putting changes back, for up to 30s: ending now would leave them")
}

// Stop leaves only the lasting lines on the screen.
func (p *Progress) Stop() {
	close(p.quit)
	p.drawing.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.live = false
	for _, line := range p.log { // these came after the last frame
		p.write(line)
	}
	p.log = nil
}

// Note writes one lasting line, above the live rows. It is safe for concurrent use, and after Stop.
func (p *Progress) Note(verb, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.write(logLine{at: time.Since(p.began), verb: printable(verb), name: printable(text), note: true})
}

// write needs the lock.
func (p *Progress) write(line logLine) {
	if p.live {
		p.log = append(p.log, line)
	} else {
		fmt.Fprintln(p.out, line)
	}
}

// Observe is the run's OnEvent.
func (p *Progress) Observe(e deleter.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e.Reason = nameFlag(e.Reason)
	line := logLine{at: e.Time.Sub(p.began), verb: string(e.Kind), name: Name(e.ID)}
	routine := false // the live rows tell it, so a terminal needs no lasting line
	switch e.Kind {
	case deleter.EventStart:
		p.active[e.ID], routine = &activity{name: line.name, since: e.Time, waiting: "starting"}, true
	case deleter.EventWait:
		a := p.active[e.ID]
		if line.detail = waitingFor(e); a == nil || a.waiting == line.detail {
			return
		}
		a.waiting, routine = line.detail, e.Wait == 0 || e.Status != ""
	case deleter.EventAction:
		line.verb, line.name, line.detail = string(e.Action.Kind), Name(e.Action.ID), "for "+line.name
	case deleter.EventStep:
		line.detail = printable(shortenAbout(e.Reason, e.Err))
	case deleter.EventEnd:
		if e.Outcome == deleter.Interrupted {
			return // the report follows at once, and tells what was active
		}
		p.ended++
		delete(p.active, e.ID)
		line.verb, line.detail = string(e.Outcome), printable(shortenAbout(e.Reason, e.Err))
	default:
		return
	}
	if p.screen == nil || !routine {
		p.write(line)
	}
}

func waitingFor(e deleter.Event) string {
	text := e.Reason
	if e.Wait == 0 && len(e.BlockedBy) > 0 {
		if text = "waits for " + e.BlockedBy[0]; len(e.BlockedBy) > 1 {
			text += fmt.Sprintf(" and %d more", len(e.BlockedBy)-1)
		}
	}
	return printable(shortenAbout(text, e.Err))
}

func clock(d time.Duration) string {
	return fmt.Sprintf("%2d:%02d", int(d.Minutes()), int(d.Seconds())%60)
}

func (l logLine) head() string { return fmt.Sprintf("%s %-7s ", clock(l.at), l.verb) }

func (l logLine) String() string {
	if l.detail == "" {
		return l.head() + l.name
	}
	return l.head() + l.name + ": " + l.detail
}

func (p *Progress) animate() {
	ticker := time.NewTicker(frameInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			fmt.Fprint(p.out, p.frame(true))
		case <-p.quit:
			fmt.Fprint(p.out, p.frame(false))
			return
		}
	}
}

// frame replaces the live rows. Between frames the cursor rests at their top, so that erasing them
// needs no count of lines, which a resize or an echoed key would falsify.
func (p *Progress) frame(live bool) string {
	columns, rows := p.screen()
	columns-- // some terminals wrap on the last column
	p.mu.Lock()
	defer p.mu.Unlock()

	clip := func(line string) string { return ansi.Truncate(line, columns, "…") }
	var b strings.Builder
	b.WriteString("\r\x1b[K\n\x1b[J\x1b[A") // not from the top left corner, where some save the screen to history
	for _, line := range p.log {
		if line.note {
			b.WriteString(line.String() + "\n")
			continue
		}
		b.WriteString(clip(line.head()+lastColumns(line.name, columns-len(line.head()))) + "\n")
		if line.detail != "" {
			b.WriteString(clip("        "+line.detail) + "\n")
		}
	}
	p.log = nil
	if live {
		lines := p.liveRows(columns, rows)
		for _, line := range lines {
			b.WriteString("\n" + clip(line))
		}
		b.WriteString("\r" + strings.Repeat("\x1b[A", len(lines)))
	}
	return b.String()
}

// liveRows returns the count, and the resources that have been at it longest. They take at most
// two thirds of the screen.
func (p *Progress) liveRows(columns, rows int) []string {
	active := slices.SortedFunc(maps.Values(p.active), func(a, b *activity) int {
		return cmp.Or(a.since.Compare(b.since), cmp.Compare(a.name, b.name))
	})
	lines := []string{fmt.Sprintf("%s %d of %d ended, %d under way", clock(time.Since(p.began)), p.ended, p.total, len(active))}

	narrow, room := columns < 70, rows*2/3-1
	fit := room
	if narrow {
		fit /= 2 // the reason gets a row of its own
	}
	shown := active
	if len(active) > fit {
		shown = active[:max(0, fit-1)]
	}
	nameWidth := 0
	for _, a := range shown {
		nameWidth = max(nameWidth, min(ansi.StringWidth(a.name), columns*2/5))
	}
	for _, a := range shown {
		age := clock(time.Since(a.since)) + " "
		if narrow {
			lines = append(lines, age+lastColumns(a.name, columns-len(age)), "        "+a.waiting)
			continue
		}
		name := lastColumns(a.name, nameWidth)
		lines = append(lines, age+name+strings.Repeat(" ", max(0, nameWidth-ansi.StringWidth(name))+2)+a.waiting)
	}
	if more := len(active) - len(shown); more > 0 {
		lines = append(lines, fmt.Sprintf("      and %d more", more))
	}
	return lines[:min(len(lines), rows-1)]
}
