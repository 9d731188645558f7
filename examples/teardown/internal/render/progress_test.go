package render

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disarm/disarm/deleter"
)

func TestEachNoteIsOneLastingLine(t *testing.T) {
	for _, screen := range []func() (int, int){nil, func() (int, int) { return 40, 24 }} {
		synctest.Test(t, func(t *testing.T) {
			const text = "Azure is throttling the requests, so the next is sent in 4m0s"
			var out strings.Builder
			p := StartProgress(t.Context(), &out, screen, 1)
			p.Observe(deleter.Event{Kind: deleter.EventStart, ID: disk, Time: time.Now()})
			var notes sync.WaitGroup
			for i := range 10 {
				notes.Go(func() {
					time.Sleep(time.Duration(i) * frameInterval)
					p.Note("wait", text+"\n")
				})
			}
			time.Sleep(5 * frameInterval)
			p.Stop()
			notes.Wait()
			assert.Equal(t, 10, strings.Count(out.String(), " wait    "+text+"\\n\n"))
			assert.NotRegexp(t, "under way[^\r]*throttling", out.String(), "a note is never among the live rows")
		})
	}
}
