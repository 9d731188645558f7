// Package tfconfig looks for prevent_destroy in a Terraform configuration, since a state does not record it.
// It searches the text, and does not parse it.
package tfconfig

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/disarm/disarm/examples/teardown/internal/textfile"
)

var (
	configuration = regexp.MustCompile(`\.(tf|tofu)(\.json)?$`)
	comment       = regexp.MustCompile(`^\s*(#|//)`)

	// OpenTofu also takes an expression, so any value but false counts.
	preventDestroy = regexp.MustCompile(`\bprevent_destroy"?\s*[=:]\s*(false\s*($|[#/,}]))?`)

	localModule     = regexp.MustCompile(`\bsource"?\s*[=:]\s*"(\.\.?/[^"]*)"`)
	installedModule = regexp.MustCompile(`"Dir"\s*:\s*"([^"]+)"`)
)

// Folders returns where the configuration of a state is looked for: in the working folder, and beside the state's
// file. stateFile is "" for standard input.
func Folders(stateFile string) []string {
	beside := filepath.Dir(stateFile)
	if workspaces := filepath.Dir(beside); filepath.Base(workspaces) == "terraform.tfstate.d" {
		beside = filepath.Dir(workspaces)
	}
	return []string{".", beside}
}

// FindPreventDestroy returns each place, as FILE:LINE, that sets prevent_destroy in the folders or in the modules that
// they use. A file that cannot be read is an error.
func FindPreventDestroy(folders ...string) ([]string, error) {
	s := search{visited: make(map[string]bool)}
	for _, folder := range folders {
		s.queue = append(s.queue, folder)
		installed, err := os.ReadFile(filepath.Join(folder, ".terraform", "modules", "modules.json"))
		if err != nil && !os.IsNotExist(err) {
			return nil, err
		}
		s.follow(folder, installedModule, installed)
	}
	for len(s.queue) > 0 {
		folder := s.queue[0]
		s.queue = s.queue[1:]
		if err := s.inFolder(folder); err != nil {
			return nil, err
		}
	}
	return s.places, nil
}

type search struct {
	queue   []string
	visited map[string]bool
	places  []string
}

// follow queues the folders that a text names.
func (s *search) follow(from string, reference *regexp.Regexp, text []byte) {
	for _, match := range reference.FindAllSubmatch(text, -1) {
		s.queue = append(s.queue, filepath.Join(from, string(match[1])))
	}
}

func (s *search) inFolder(folder string) error {
	// Other blocks have a source too, which may be a file, or may not exist yet.
	if info, err := os.Stat(folder); os.IsNotExist(err) || err == nil && !info.IsDir() {
		return nil
	}
	key, err := filepath.Abs(folder)
	if err == nil {
		key, err = filepath.EvalSymlinks(key)
	}
	if err != nil || s.visited[key] {
		return err
	}
	s.visited[key] = true
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		// Terraform skips hidden files too, such as an editor's locks.
		if name := entry.Name(); configuration.MatchString(name) && name[0] != '.' && !entry.IsDir() {
			if err := s.inFile(filepath.Join(folder, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *search) inFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := textfile.Read(file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; comment.Match(line) {
			continue
		}
		s.follow(filepath.Dir(path), localModule, line)
		for _, match := range preventDestroy.FindAllSubmatch(line, -1) {
			if isFalse := match[1] != nil; !isFalse {
				s.places = append(s.places, fmt.Sprintf("%s:%d", path, number))
				break
			}
		}
	}
	return nil
}
