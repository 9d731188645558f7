package render

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWrappingBreaksNoIDOrFlag(t *testing.T) {
	for n := range pageWidth {
		p := newPage(false)
		p.notes.add("%s %s %s", strings.Repeat("機", n/2)+strings.Repeat("x", n%2), whole("a-b/café  alerts-1"), "needs --allow 'unlock=c-d e'")
		text := p.text()
		assert.Contains(t, text, "a-b/café  alerts-1")
		assert.Contains(t, text, "--allow 'unlock=c-d e'")
		for line := range strings.Lines(text) {
			assert.LessOrEqual(t, ansi.StringWidth(line), pageWidth, line)
		}
	}
}

func TestNoTextEndsItsCodeSpan(t *testing.T) {
	for text, want := range map[string]string{
		"a": "`a`", "a`b": "``a`b``", "`a``": "``` `a`` ```", " a": "`  a `", `a\`: "`a\\`", "a\n\n# b": "`a\\n\\n# b`",
		strings.Repeat("`", 97): "`` " + strings.Repeat(`\x60`, 96) + "` ``",
	} {
		assert.Equal(t, want, whole(text).markdown)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	const n = 5000
	build := func(verbose bool) string {
		p := newPage(verbose)
		p.verdict = own("Plan: much.")
		entries, names := p.section("Entries"), make([]string, n)
		for i := range names {
			names[i] = fmt.Sprint("resource-", i)
			entries.add("%s", names[i]).labelled(field("fix:"), whole("--allow delete="+names[i]))
		}
		writeNames(p.section("Names"), allLines, names)
		p.section("Message").add("%s", strings.Repeat("long ", 100*n))
		p.section("Last").add("still here")
		return p.markdown("Teardown plan", errors.New("a limit"))
	}
	cut := build(false)
	assert.LessOrEqual(t, len(cut), commentLimit)
	assert.Greater(t, len(cut), commentLimit*9/10)
	for _, want := range []string{"**Plan: much.**", cutNotice, "`a limit`", "is left out", "### Last\n\n- still here\n"} {
		assert.Contains(t, cut, want)
	}
	counts := regexp.MustCompile(`and (\d+) more`).FindAllStringSubmatch(cut, -1)
	require.Len(t, counts, 2)
	assert.Equal(t, strconv.Itoa(n-strings.Count(cut, "fix:")), counts[0][1])
	assert.Equal(t, n, strings.Count(build(true), "fix:"))
}
