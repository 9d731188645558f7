// Package journal records a run in a file of JSON lines. Each line is on disk before its method returns, so a
// process that is killed leaves a true record.
//
// A write is recorded once, and not for its retries. What goes along with another resource, such as a server's
// databases, has its id in the outcome's "with", but no body. Once the journal has failed, the run still puts its
// changes back, without a record.
package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/disarm/disarm/deleter"
)

// ownerOnly is the file's mode, since the bodies in it can hold secrets.
const ownerOnly = 0o600

// beginning is how the first line of every journal begins.
const beginning = `{"event":"start"`

// Journal is an open journal. After one line has failed, so does every later one, since the record has a gap.
// A nil Journal records nothing. It is not safe for concurrent use.
type Journal struct {
	file *os.File
	err  error
}

// Open opens a journal to add to it, or creates it. It leaves a file of any other kind as it is, and returns an error.
func Open(path string) (*Journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, ownerOnly)
	if err != nil {
		return nil, err
	}
	if err := prepare(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	// A new file survives a power cut only if its folder is synced too. Windows cannot do that, and need not.
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
	return &Journal{file: file}, nil
}

func prepare(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	last := []byte("\n")
	if info.Size() > 0 {
		first := make([]byte, len(beginning))
		if _, err := file.ReadAt(first, 0); err != nil || string(first) != beginning {
			return errors.New("the file exists, and is not a journal")
		}
		if _, err := file.ReadAt(last, info.Size()-1); err != nil {
			return err
		}
	}
	if err := file.Chmod(ownerOnly); err != nil {
		return err
	}
	if last[0] != '\n' { // a full disk has cut an earlier run's last line short
		_, err = io.WriteString(file, "\n")
	}
	return err
}

// Run says who runs what, and where.
type Run struct {
	Who           string   `json:"who"`
	Host          string   `json:"host"`
	Endpoint      string   `json:"endpoint"`
	Subscriptions []string `json:"subscriptions"`
	Args          []string `json:"args"`
	Version       string   `json:"version"`
}

// head begins each line.
type head struct {
	Event string    `json:"event"`
	Time  time.Time `json:"time"`
}

func now(event string) head { return head{event, time.Now().UTC()} }

// Start records the first line of a run.
func (j *Journal) Start(run Run) error {
	return j.add(struct {
		head
		Run
	}{now("start"), run})
}

// Write records a request that is about to be sent.
func (j *Journal) Write(w deleter.Write) error {
	return j.add(struct {
		head
		Method        string          `json:"method"`
		ID            string          `json:"id"`
		For           string          `json:"for"`
		CorrelationID string          `json:"correlationId"`
		Before        json.RawMessage `json:"before"`
	}{now("write"), w.Method, w.ID, w.For, w.CorrelationID, w.Before})
}

// Outcome records the event that ends the work on a resource. with is what its delete was planned to take along.
func (j *Journal) Outcome(e deleter.Event, with []string) error {
	return j.add(struct {
		head
		ID      string          `json:"id"`
		Outcome deleter.Outcome `json:"outcome"`
		Reason  string          `json:"reason,omitempty"`
		With    []string        `json:"with,omitempty"`
	}{head{"outcome", e.Time.UTC()}, e.ID, e.Outcome, e.Reason, with})
}

// End records the last line of a run, by which a reader tells it from one that was killed. The report tells
// what came of the writes that have no outcome, such as a purge or an undo. Either argument may be nil.
func (j *Journal) End(report *deleter.Report, stopped error) error {
	var text string
	if stopped != nil {
		text = stopped.Error()
	}
	return j.add(struct {
		head
		Error  string          `json:"error,omitempty"`
		Report *deleter.Report `json:"report,omitempty"`
	}{now("end"), text, report})
}

// Close closes the file. Each line is on disk already.
func (j *Journal) Close() {
	if j != nil {
		_ = j.file.Close()
	}
}

func (j *Journal) add(line any) error {
	if j == nil {
		return nil
	}
	if j.err != nil {
		return j.err
	}
	err := json.NewEncoder(j.file).Encode(line) // one write, so that the lines of two runs do not mix
	if err == nil {
		err = j.file.Sync()
	}
	if err != nil {
		j.err = fmt.Errorf("the journal cannot be written: %w", err)
	}
	return j.err
}
