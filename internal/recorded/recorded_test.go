package recorded

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// replay is a test that notes how it ends.
type replay struct {
	testing.TB
	ended string
}

func (r *replay) Name() string          { return "TestReplay" }
func (r *replay) Skip(...any)           { r.end("skipped") }
func (r *replay) Fatalf(string, ...any) { r.end("failed") }

func (r *replay) end(how string) {
	r.ended = how
	runtime.Goexit()
}

func TestAReplayNeverSkipsUnnoticedInCI(t *testing.T) {
	for name, c := range map[string]struct {
		present, list bool
		ci            string
		ended, listed string
	}{
		"present":                   {present: true, ci: "true", ended: "ran"},
		"present, with a list":      {present: true, ci: "true", list: true, ended: "ran"},
		"absent":                    {ended: "skipped"},
		"absent in CI":              {ci: "true", ended: "failed"},
		"absent in CI, with a list": {ci: "true", list: true, ended: "skipped", listed: "pager TestReplay\n"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			checkout, list := filepath.Join(dir, "main"), filepath.Join(dir, "list")
			require.NoError(t, os.MkdirAll(filepath.Join(checkout, "pager"), 0o700))
			t.Chdir(filepath.Join(checkout, "pager"))
			if c.present {
				require.NoError(t, os.MkdirAll(filepath.Join(dir, "shared", "arm"), 0o700))
			}
			t.Setenv("CI", c.ci)
			t.Setenv("DISARM_SKIPPED_REPLAYS", "")
			if c.list {
				t.Setenv("DISARM_SKIPPED_REPLAYS", list)
			}

			r := &replay{TB: t, ended: "ran"}
			var test sync.WaitGroup
			test.Go(func() { pathBeside(r, checkout, "estates") })
			test.Wait()

			assert.Equal(t, c.ended, r.ended)
			listed, _ := os.ReadFile(list) // it exists only after a skip
			assert.Equal(t, c.listed, string(listed))
		})
	}
}
