package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/misuse"
	"github.com/disarm/disarm/examples/teardown/internal/render"
)

// openSummary opens the file of --summary, if there is one, so that a wrong path stops the job before it deletes.
// Writing the result closes it.
func (j *job) openSummary() error {
	if j.opts.summary == "" {
		return nil
	}
	file, err := os.OpenFile(j.opts.summary, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return misuse.Errorf("--summary: %w", err)
	}
	summary, _ := file.Stat()
	if flag := sharedWith(summary, map[string]string{"--from": j.opts.from, "--journal": j.opts.journal, "--trace": j.opts.trace}); flag != "" {
		return errors.Join(misuse.Errorf("--summary names the file of %s, which it would spoil", flag), file.Close())
	}
	j.summary = file
	return nil
}

// result is what a job has to say, in each format.
type result struct {
	name     string // "plan" or "report"
	text     string // "" where only an error is to be told
	markdown func() string
	json     func(io.Writer) error
}

// write gives standard output the result in the chosen format, and the text to standard error if that is another.
func (j *job) write(r result) error {
	j.answered = true
	// The summary comes first, since a write to a closed pipe ends the process.
	summaryErr := j.appendSummary(r.markdown)
	if j.opts.format != formatText {
		fmt.Fprint(j.sys.stderr, r.text)
	}
	var err error
	switch {
	case j.opts.format == formatJSON:
		err = r.json(j.sys.stdout)
	case j.opts.format == formatMarkdown:
		_, err = io.WriteString(j.sys.stdout, r.markdown())
	case r.text == "":
	case j.opts.format == formatMermaid:
		_, err = io.WriteString(j.sys.stdout, j.plan.Mermaid())
	default:
		_, err = io.WriteString(j.sys.stdout, r.text)
	}
	if err != nil {
		err = fmt.Errorf("writing the %s: %w", r.name, err)
	}
	return errors.Join(err, summaryErr)
}

func (j *job) appendSummary(markdown func() string) error {
	if j.summary == nil {
		return nil
	}
	// The empty line ends whatever the file ends in, also if that lacks its line end.
	_, err := j.summary.WriteString("\n\n" + markdown())
	if err = errors.Join(err, j.summary.Close()); err != nil {
		return fmt.Errorf("writing the summary: %w", err)
	}
	return nil
}

// writePlan writes the plan as the result of a job that does not delete. refused says why it may not be run, or is nil.
func (j *job) writePlan(refused error) error {
	text := j.view.PlanText()
	if j.opts.format == formatText && refused == nil && len(j.view.Forecast.Deleted)+len(j.view.Forecast.Purged) > 0 {
		text += "Nothing was deleted: add --delete to carry this out.\n"
	}
	return j.write(result{
		name: "plan", text: text,
		markdown: func() string { return j.view.PlanMarkdown(refused) },
		json:     func(w io.Writer) error { return j.view.WritePlanJSON(w, refused) },
	})
}

// writeReport writes the result of a run. stopped says why it was cut short, or is nil.
func (j *job) writeReport(summary render.Summary, stopped error) error {
	r := j.report(summary, stopped)
	r.text = "\n" + j.view.ReportText(summary, stopped)
	return j.write(r)
}

func (j *job) report(summary render.Summary, stopped error) result {
	return result{
		name:     "report",
		markdown: func() string { return j.view.ReportMarkdown(summary, stopped) },
		json:     func(w io.Writer) error { return j.view.WriteReportJSON(w, summary, stopped) },
	}
}

// answer makes sure that a pipeline which reads the result gets one, however early the job has stopped. It returns
// the job's error, and any of its own.
func (j *job) answer(stopped error) error {
	if j.answered {
		return stopped
	}
	r := j.report(j.view.Summarize(&deleter.Report{Results: j.view.Unread}, nil), stopped)
	if j.view.Plan != nil { // a person wants to see what was refused, such as a plan that passed a limit
		r.markdown = func() string { return j.view.PlanMarkdown(stopped) }
	}
	return errors.Join(stopped, j.write(r))
}
