package main

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
)

func TestLiveFramesFitTheScreen(t *testing.T) {
	escapes := regexp.MustCompile(`\x1b\[[AJK]|\r`)
	for _, size := range [][2]int{{80, 24}, {40, 12}, {200, 60}, {1, 1}} {
		inWorld(t, func(t *testing.T, w *world) {
			const crowd = demoGroups + "crowd"
			for i := range 45 {
				w.load(object{"id": fmt.Sprintf("%s/providers/Microsoft.Compute/virtualMachines/%s-%d", crowd, strings.Repeat("機", i), i)})
			}
			require.NoError(t, w.Inject(armtest.Fault{Method: "DELETE", Count: 3, Status: 409, Code: "AnotherOperationInProgress", Message: "\x1b[2J"}))
			w.screen = func() (int, int) { return size[0], size[1] }
			ctx, cancel := context.WithTimeout(w.ctx, 5*time.Second)
			defer cancel()
			w.ctx = ctx
			_, stderr := w.run(exitIncomplete, "--delete", "--yes", crowd)

			stderr, _, _ = strings.Cut(stderr, "teardown: ") // why it stopped
			frames := strings.Split(stderr, "\r\x1b[K")[1:]
			require.NotEmpty(t, frames)
			widest, tallest := 0, 0
			for _, frame := range frames {
				tallest = max(tallest, strings.Count(frame, "\x1b[A"))
				for line := range strings.SplitSeq(escapes.ReplaceAllString(frame, ""), "\n") {
					widest = max(widest, ansi.StringWidth(line))
				}
			}
			assert.LessOrEqual(t, widest, size[0])
			assert.LessOrEqual(t, tallest, size[1])
			assert.NotContains(t, escapes.ReplaceAllString(stderr, ""), "\x1b")
			assert.NotContains(t, frames[len(frames)-1], "under way")
			if size[0] >= 40 {
				assert.Contains(t, stderr, "0 of 46 ended, 45 under way")
				assert.Contains(t, stderr, "the operation is InProgress")
				assert.Regexp(t, `and \d+ more`, stderr)
			}
		})
	}
}
