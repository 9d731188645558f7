package render

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// glue stands for a space at which a line must not be broken. No name can hold it, since printable escapes it.
const glue = "\u00a0"

// phrase is a part of a line, in both of the forms that a page is written in. Each is safe to write as it is.
type phrase struct{ text, markdown string }

// approvalFlag matches a flag with its value, in a sentence such as a warning.
var approvalFlag = regexp.MustCompile(`--allow (?:'[^']*'|\S+)`)

// say formats a phrase. The format is the tool's own words, and is never made from data. An argument that is neither an
// int nor a phrase may come from anyone, so it is escaped, and is a code span in Markdown. Two such arguments must not touch.
func say(format string, args ...any) phrase {
	texts, markdowns := make([]any, len(args)), make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case int:
			texts[i], markdowns[i] = arg, arg
		case phrase:
			texts[i], markdowns[i] = arg.text, arg.markdown
		default:
			words := strings.Join(strings.Fields(printable(fmt.Sprint(arg))), " ")
			texts[i], markdowns[i] = approvalFlag.ReplaceAllStringFunc(words, glued), codeSpan(words)
		}
	}
	return phrase{fmt.Sprintf(format, texts...), fmt.Sprintf(format, markdowns...)}
}

// own returns words that the tool has put together from constants and numbers.
func own(words string) phrase { return phrase{words, words} }

// whole returns a name, an id or a flag, which stays on one line so that it can be copied.
func whole(s string) phrase {
	s = printable(s)
	return phrase{glued(s), codeSpan(s)}
}

func glued(s string) string { return strings.ReplaceAll(s, " ", glue) }

// String returns the phrase as plain text.
func (p phrase) String() string { return strings.ReplaceAll(p.text, glue, " ") }

// padded returns a label with spaces up to a width, and at least one.
func (p phrase) padded(width int) phrase {
	return phrase{p.text + strings.Repeat(" ", max(1, width-ansi.StringWidth(p.text))), p.markdown + " "}
}

// field returns a label after which the values of an entry line up.
func field(label string) phrase { return own(label).padded(len("blocks: ")) }

// longestFence keeps a code span's fence well below the 80 backticks that GitHub's parser can match.
const longestFence = 32

// codeSpan returns a printable text as a code span. Backslashes would not do: GitHub looks for mentions, issue numbers,
// emoji and e-mail addresses after it has taken those out, and leaves only code alone.
func codeSpan(s string) string {
	if s == "" {
		return ""
	}
	s = strings.ReplaceAll(s, strings.Repeat("`", longestFence), strings.Repeat(`\x60`, longestFence))
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	if strings.Trim(s, "` ") != s {
		s = " " + s + " " // a parser takes one space off each end
	}
	return fence + s + fence
}
