package main

import (
	"errors"
	"fmt"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/examples/teardown/internal/render"
)

// writePlan writes the plan as the result of a job that does not delete. refused says why it may not be run, or is nil.
func (j *job) writePlan(refused error) (err error) {
	j.answered = true
	text := j.view.PlanText()
	switch j.opts.format {
	case formatJSON:
		fmt.Fprint(j.sys.stderr, text)
		err = j.view.WritePlanJSON(j.sys.stdout, refused)
	case formatMermaid:
		fmt.Fprint(j.sys.stderr, text)
		_, err = fmt.Fprint(j.sys.stdout, j.plan.Mermaid())
	default:
		if refused == nil && len(j.view.Forecast.Deleted)+len(j.view.Forecast.Purged) > 0 {
			text += "Nothing was deleted: add --delete to carry this out.\n"
		}
		_, err = fmt.Fprint(j.sys.stdout, text)
	}
	if err != nil {
		return fmt.Errorf("writing the plan: %w", err)
	}
	return nil
}

// writeReport writes the result of a run. stopped says why it was cut short, or is nil.
func (j *job) writeReport(result render.Summary, stopped error) (err error) {
	j.answered = true
	if j.opts.format == formatJSON {
		fmt.Fprint(j.sys.stderr, "\n", j.view.ReportText(result))
		err = j.view.WriteReportJSON(j.sys.stdout, result, stopped)
	} else {
		_, err = fmt.Fprint(j.sys.stdout, "\n", j.view.ReportText(result))
	}
	if err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

// answer makes sure that a pipeline which reads the result gets one, however early the job has stopped. It returns
// the job's error, and any of its own.
func (j *job) answer(stopped error) error {
	if j.answered || j.opts.format != formatJSON {
		return stopped
	}
	empty := j.view.Summarize(&deleter.Report{Results: j.view.Unread}, nil)
	return errors.Join(stopped, j.view.WriteReportJSON(j.sys.stdout, empty, stopped))
}
