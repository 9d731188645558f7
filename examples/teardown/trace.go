package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/misuse"
	"github.com/disarm/disarm/examples/teardown/internal/render"
	"github.com/disarm/disarm/internal/transcript"
)

// openTrace begins the transcript of --trace, if there is one. Each line is written at once, so an interrupted job
// leaves nothing to flush.
func (j *job) openTrace() error {
	if j.opts.trace == "" {
		return nil
	}
	if err := j.checkTraceIsApart(); err != nil {
		return err
	}
	trace, err := transcript.Create(j.opts.trace)
	if err != nil {
		return misuse.Errorf("--trace: %w", err)
	}
	// Two paths can be compared only once their file exists. A file that fails only now was made just above.
	if err := j.checkTraceIsApart(); err != nil {
		return errors.Join(err, trace.Close(), os.Remove(j.opts.trace))
	}
	j.trace = trace
	// Only the names of the flags are noted. A value can be secret, as that of a tag can.
	trace.Note("start", map[string]any{"tool": version(), "flags": j.opts.given})
	return nil
}

// checkTraceIsApart refuses a file that the job also reads or writes in another way. openSummary makes its own check.
func (j *job) checkTraceIsApart() error {
	trace, err := os.Stat(j.opts.trace)
	if err != nil {
		return nil // creating the file tells what is wrong with the path
	}
	if name := sharedWith(trace, map[string]string{"--from": j.opts.from, "--journal": j.opts.journal}); name != "" {
		return misuse.Errorf("--trace names the file of %s, which it would spoil", name)
	}
	for _, stream := range []any{j.sys.stdout, j.sys.stderr} {
		if file, ok := stream.(*os.File); ok {
			if other, err := file.Stat(); err == nil && os.SameFile(trace, other) {
				return misuse.Errorf("--trace names the file that the output goes to, which is not redacted")
			}
		}
	}
	return nil
}

// sharedWith returns the flag whose path names file, or "".
func sharedWith(file os.FileInfo, paths map[string]string) string {
	for name, path := range paths {
		if other, err := os.Stat(path); err == nil && os.SameFile(file, other) {
			return name
		}
	}
	return ""
}

// traceOutcomes notes what the run made of ARM's answers.
func (j *job) traceOutcomes(report *deleter.Report) {
	if j.trace == nil {
		return
	}
	for _, r := range report.Results {
		j.trace.Note("outcome", map[string]any{"id": r.ID, "outcome": r.Outcome})
	}
}

// closeTrace only warns of a failure. The transcript is a by-product, so it does not change the exit code.
func (j *job) closeTrace() {
	if j.trace == nil {
		return
	}
	if err := j.trace.Close(); err != nil {
		fmt.Fprintln(j.sys.stderr, "teardown: the transcript of --trace is incomplete:", render.PrintableLines(err.Error()))
	}
}
