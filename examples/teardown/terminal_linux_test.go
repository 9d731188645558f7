package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// pseudoTerminal is the side of a terminal at which a person sits.
type pseudoTerminal struct {
	*os.File
	t *testing.T
}

// newPseudoTerminal makes a new terminal the one that cmd runs on.
func newPseudoTerminal(t *testing.T, cmd *exec.Cmd) pseudoTerminal {
	t.Helper()
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	require.NoError(t, err)
	person := os.NewFile(uintptr(fd), "ptmx")
	t.Cleanup(func() { person.Close() })
	require.NoError(t, person.SetDeadline(time.Now().Add(time.Minute)))
	require.NoError(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	require.NoError(t, err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { tty.Close() })
	cmd.Stdin, cmd.SysProcAttr = tty, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	return pseudoTerminal{person, t}
}

func (p pseudoTerminal) press(keys string) {
	p.t.Helper()
	_, err := p.WriteString(keys)
	require.NoError(p.t, err)
}

func (p pseudoTerminal) waitFor(text string) {
	p.t.Helper()
	for shown := new(strings.Builder); !strings.HasSuffix(shown.String(), text); {
		_, err := io.CopyN(shown, p, 1)
		require.NoError(p.t, err, "the terminal shows: %s", shown)
	}
}

func TestOnlyWhatIsTypedAfterThePromptAnswersIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before, after string
		code          int
	}{
		"yes and Enter before": {"yes\r", "\r", exitIncomplete},
		"yes before":           {"yes", "\r", exitIncomplete},
		"yes before, Ctrl-C":   {"yes\r", "\x03", exitIncomplete},
		"yes after":            {"", "yes\r", exitDone},
		"no before, yes after": {"no\rno", "yes\r", exitDone},
	} {
		t.Run(name, func(t *testing.T) {
			throughBinary(t, func(t *testing.T, w *world) {
				var output bytes.Buffer
				cmd := w.command("--delete", vault)
				cmd.Stdout, cmd.Stderr = &output, &output
				terminal := newPseudoTerminal(t, cmd)
				terminal.press(c.before)
				terminal.waitFor(strings.ReplaceAll(c.before, "\r", "\r\n")) // the echo shows that the keys are in the queue
				require.NoError(t, cmd.Start())
				terminal.waitFor("This cannot be undone. Type yes to delete: ")
				terminal.press(c.after)
				_ = cmd.Wait() // its exit code says more
				require.Equal(t, c.code, cmd.ProcessState.ExitCode(), "%s", &output)
				w.exist(c.code != exitDone, vault)
				if c.code != exitDone {
					assert.Contains(t, output.String(), "not confirmed")
					assert.Empty(t, w.writes())
				}
			})
		})
	}
}

func TestNoAnswerIsTakenIfTheFlushFails(t *testing.T) {
	notATerminal, err := os.Open(tempFile(t, []byte("yes\n")))
	require.NoError(t, err)
	defer notATerminal.Close()
	var shown bytes.Buffer
	assert.ErrorIs(t, confirm(t.Context(), console{notATerminal, &shown}, "the plan\n"), unix.ENOTTY)
	assert.Equal(t, "the plan\n", shown.String())
}
