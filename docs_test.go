package disarm_test

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// files returns the text of each file of the repository that has the extension, by path.
func files(t *testing.T, extension string) map[string]string {
	t.Helper()
	found := make(map[string]string)
	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == extension {
			var data []byte
			data, err = os.ReadFile(path)
			found[path] = string(data)
		}
		return err
	}))
	return found
}

// inModuleZip reports whether the tests run in the zip of this module, which leaves out the nested modules.
func inModuleZip() bool {
	_, err := os.Stat("internal/conformance")
	return err != nil
}

// Each Go block must also be in a Go file, so that it is compiled and cannot go stale. On a page for
// users that file must import no internal package, or a copy of the block might not compile.
func TestCodeInTheDocsIsCompiled(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var all, public []string
	for _, source := range files(t, ".go") {
		all = append(all, squeeze(source))
		if !strings.Contains(source, internalImport) {
			public = append(public, squeeze(source))
		}
	}
	blocks := 0
	for page, text := range files(t, ".md") {
		sources := public
		if page == "CONTRIBUTING.md" || page == "docs/architecture.md" {
			sources = all
		}
		for _, block := range regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllStringSubmatch(text, -1) {
			blocks++
			code := squeeze(block[1])
			if slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, code) }) {
				continue
			}
			if !inModuleZip() { // some pages quote the nested modules
				t.Errorf("%s has code that is in no Go file, or only in one that imports an internal package:\n%s", page, block[1])
			}
		}
	}
	assert.Positive(t, blocks)
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	pages := files(t, ".md")
	for page := range pages {
		if strings.HasPrefix(page, "docs/") {
			assert.Contains(t, pages["README.md"], "]("+page+")")
		}
	}
}

var (
	codeBlock = regexp.MustCompile("(?s)```.*?```")
	link      = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*?)\r?$`)
)

// anchorsOf returns the anchors that GitHub makes of a page's headings.
func anchorsOf(page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestLinksLeadSomewhere(t *testing.T) {
	if inModuleZip() {
		t.Skip("the zip of this module leaves out the nested ones, which some pages link to")
	}
	pages := files(t, ".md")
	for page, text := range pages {
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = path.Join(path.Dir(page), match[1])
			}
			if _, err := os.Stat(target); assert.NoError(t, err, page) && anchor != "" {
				assert.Contains(t, anchorsOf(pages[target]), anchor, "%s links to %s", page, target)
			}
		}
	}
}
