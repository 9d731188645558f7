// Package transcript records ARM's requests and answers as JSON Lines that can go into a public bug report.
//
// A list of secret names misses too much, so the rules go the other way: a string is left out unless it is of a kind
// that is known to be harmless. Only free text, such as an error's message, is kept with its secrets cut out.
//
//	policy.go    what is recorded of one attempt
//	headers.go   which headers stay
//	urls.go      which parts of a URL or an id stay
//	members.go   what a member's name says about its value
//	body.go      which strings of a body stay
//	text.go      what is cut out of free text
//	identity.go  stand-ins for GUIDs, addresses, domains and public IP addresses
//	memory.go    what has been hidden or shown so far
//
// docs/transcripts.md describes the format.
package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

const (
	version   = 1
	ownerOnly = 0o600
	// beginning is how the first line of every transcript begins.
	beginning = `{"event":"transcript","time":`
)

// Recorder writes one transcript. It is safe for concurrent use.
type Recorder struct {
	mu     sync.Mutex
	redact *redactor
	w      io.Writer // nil after Close, or after a write has failed
	file   *os.File  // nil unless Create opened it
	err    error
}

// head begins each line.
type head struct {
	Event string    `json:"event"`
	Time  time.Time `json:"time"`
}

// New begins a transcript on w. Each line is one call of Write. Close does not close w.
func New(w io.Writer) *Recorder {
	r := &Recorder{redact: newRedactor(), w: w}
	r.write(func() any {
		return struct {
			head
			Version int `json:"version"`
		}{head{"transcript", time.Now().UTC()}, version}
	})
	return r
}

// Create begins a transcript in a file that only its owner can read. It replaces an earlier transcript or an empty
// file. It leaves any other file as it is, and returns an error.
func Create(path string) (*Recorder, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, ownerOnly)
	if err != nil {
		return nil, err
	}
	if err := takeOver(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	r := New(file)
	r.file = file
	if r.err != nil {
		return nil, r.Close()
	}
	return r, nil
}

func takeOver(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", file.Name())
	}
	if info.Size() > 0 {
		first := make([]byte, len(beginning))
		if _, err := file.ReadAt(first, 0); err != nil || string(first) != beginning {
			return fmt.Errorf("%s exists, and is not a transcript", file.Name())
		}
	}
	if err := file.Chmod(ownerOnly); err != nil {
		return err
	}
	return file.Truncate(0)
}

// Note adds the line {"event": event, "time": …, "value": value}. The strings in value are treated as by
// [Recorder.Text], except under a name such as "password" or "tags", where the rules for a body apply.
func (r *Recorder) Note(event string, value any) {
	now := time.Now().UTC()
	data, err := json.Marshal(value)
	tree, _ := decode(data)
	if err != nil {
		tree = "the value cannot be written as JSON: " + err.Error()
	}
	r.write(func() any {
		return struct {
			head
			Value any `json:"value"`
		}{head{r.redact.text(event), now}, r.redact.note(tree)}
	})
}

// Text returns a free text with the transcript's stand-ins for identities. It cuts out what has the shape of a secret,
// unknown quotations, and what the transcript has left out so far. It also works after Close.
func (r *Recorder) Text(s string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.redact.text(s)
}

// Close ends the transcript, and returns the first error of a write. Later requests are not recorded.
func (r *Recorder) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file != nil {
		if err := r.file.Close(); r.err == nil {
			r.err = err
		}
	}
	r.w, r.file = nil, nil
	return r.err
}

// write adds the line that build returns. The lock is held while build runs, so that it may use the redactor.
// Nothing follows a failed write, since a reader could not tell that a line is missing.
func (r *Recorder) write(build func() any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	line := build() // even if it cannot be written, Text must learn what it hides
	if r.w == nil {
		return
	}
	data, err := encode(line)
	if err == nil {
		_, err = r.w.Write(data)
	}
	if err != nil {
		r.w, r.err = nil, err
	}
}

// encode returns one line of JSON, in which a URL's & stays readable.
func encode(value any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return line.Bytes(), err
}

// decode returns the JSON value that data begins with, and its length. That is 0 if there is none.
func decode(data []byte) (tree any, length int) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil {
		return nil, 0
	}
	return tree, int(decoder.InputOffset())
}
