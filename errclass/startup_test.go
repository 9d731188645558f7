package errclass_test

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	_ "github.com/disarm/disarm/internal/errtext" // so that this binary's start-up includes it
)

// Every program that imports lro pays for these packages before main begins, even if it never sees an error.
func TestStartUpAllocatesLittle(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^$")
	cmd.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	trace, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", trace)

	for name, limit := range map[string]int{"errclass": 200_000, "internal/errtext": 100_000, "internal/errcode": 50_000} {
		line := regexp.MustCompile(`(?m)^init \S+/disarm/` + name + ` @.* (\d+) bytes`).FindSubmatch(trace)
		require.NotNil(t, line, "the trace has no line for %s:\n%s", name, trace)
		allocated, err := strconv.Atoi(string(line[1]))
		require.NoError(t, err)
		assert.Less(t, allocated, limit, "bytes that %s allocates at start-up; is a pattern compiled there?", name)
	}
}
