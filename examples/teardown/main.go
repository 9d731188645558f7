// Teardown deletes Azure resource groups and resources in the right order, in one run.
//
//	teardown --demo                 watch it work on a simulated estate
//	teardown -g NAME                show the plan, and stop
//	teardown -g NAME --delete       ask, and then delete
//
// It plans and deletes through the library's public API alone. It uses internal packages only to write transcripts and
// to hide secrets. docs/teardown.md is its manual.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/disarm/disarm/examples/teardown/internal/misuse"
	"github.com/disarm/disarm/examples/teardown/internal/render"
	"github.com/disarm/disarm/examples/teardown/internal/signin"
)

// The exit codes. Scripts depend on them.
const (
	exitDone       = 0 // the plan was shown, or all is gone or kept
	exitIncomplete = 1
	exitMisuse     = 2 // the flags or the input are wrong, and nothing was changed
	exitBlockers   = 3 // with --detailed-exitcode: the plan has blockers
)

// system is all that the tool touches outside itself.
type system struct {
	stdin          io.Reader // nil where it is a terminal
	stdout, stderr io.Writer
	screen         func() (columns, rows int) // of stderr; nil where it cannot be drawn on
	openTerminal   func() (io.ReadWriteCloser, error)
	signIn         func(ctx context.Context, auth signin.Source, cloud string) (*signin.Session, error)
}

func main() {
	ctx := untilInterrupted()
	sys := system{stdout: os.Stdout, stderr: os.Stderr, screen: screenOf(os.Stderr), openTerminal: openTerminal, signIn: signin.SignIn}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		sys.stdin = os.Stdin
	}
	os.Exit(run(ctx, sys, os.Args[1:]))
}

// untilInterrupted returns a context that Ctrl-C or SIGTERM ends. The run then puts locks and references back,
// so the process must live on until a person presses Ctrl-C again.
func untilInterrupted() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		signal.Ignore(syscall.SIGPIPE) // Ctrl-C also ends a program that the output is piped to
		cancel(errInterrupted)
		time.Sleep(time.Second) // the timeout command sends its signal twice
		signal.Reset(os.Interrupt)
	}()
	return ctx
}

// These end a run whose output has said all that there is to say.
var (
	errLeft     = errors.New("resources are left")
	errBlockers = errors.New("the plan has blockers")
)

// These are why a job's context ends.
var (
	errInterrupted = errors.New("interrupted")
	errDeadline    = errors.New("the time of --deadline has passed")
)

// run is the whole tool, and returns its exit code.
func run(ctx context.Context, sys system, args []string) int {
	opts, err := parseFlags(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		_, err = io.WriteString(sys.stdout, usage)
	case err != nil:
		err = misuse.Errorf("%s\nteardown --help lists the flags", withoutSecrets(err.Error(), args))
	case opts.version:
		_, err = fmt.Fprintln(sys.stdout, version())
	case opts.demo:
		err = demo(ctx, sys, opts)
	default:
		j := newJob(opts, sys)
		err = j.answer(j.run(ctx))
	}
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errBlockers):
		return exitBlockers
	case !errors.Is(err, errLeft):
		fmt.Fprintln(sys.stderr, "teardown:", render.PrintableLines(err.Error()))
	}
	if misuse.Is(err) {
		return exitMisuse
	}
	return exitIncomplete
}

// unlessCancelled lets Ctrl-C end a read that takes no context. The read ends with the process.
func unlessCancelled[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		var zero T
		return zero, context.Cause(ctx)
	}
}
